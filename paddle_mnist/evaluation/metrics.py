"""A model's answers on labelled samples, and the figures that follow from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from paddle_mnist.checkpoint import Predictor
from paddle_mnist.data.samples import Samples
from paddle_mnist.scores import cross_entropy

MISTAKES_KEPT = 40
THRESHOLDS = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class Evaluation:
    samples: Samples
    probabilities: np.ndarray  # [count, classes]
    class_names: tuple[str, ...]

    @cached_property
    def predictions(self) -> np.ndarray:
        return self.probabilities.argmax(axis=1)

    @property
    def accuracy(self) -> float:
        return float((self.predictions == self.samples.labels).mean())

    @cached_property
    def confusion(self) -> np.ndarray:
        """Counts as [true class, predicted class]."""
        classes = len(self.class_names)
        cells = self.samples.labels * classes + self.predictions
        return np.bincount(cells, minlength=classes**2).reshape(classes, classes)

    @cached_property
    def mistakes(self) -> np.ndarray:
        """The indices of the misread samples, the most confident first."""
        wrong = np.flatnonzero(self.predictions != self.samples.labels)
        return wrong[np.argsort(-self.probabilities[wrong].max(axis=1), kind="stable")]

    def counts_by_threshold(self, label: int) -> tuple[np.ndarray, ...]:
        """True and false positives, then true and false negatives, of one class."""
        is_class, scores = self.samples.labels == label, self.probabilities[:, label]
        fn, tn = (np.searchsorted(np.sort(scores[m]), THRESHOLDS) for m in (is_class, ~is_class))
        return is_class.sum() - fn, (~is_class).sum() - tn, tn, fn

    def figures(self) -> dict[str, Any]:
        """The test figures of `metrics.json`. Lists are in class order."""
        right = self.confusion.diagonal()
        present, predicted = self.confusion.sum(axis=1), self.confusion.sum(axis=0)
        recall = right / np.maximum(present, 1)
        return {
            "test_accuracy": self.accuracy,
            "test_loss": cross_entropy(self.probabilities, self.samples.labels),
            "test_samples": len(self.samples),
            "class_names": list(self.class_names),
            "per_class_accuracy": [
                float(r) if n else None for r, n in zip(recall, present, strict=True)
            ],
            "precision": (right / np.maximum(predicted, 1)).tolist(),
            "recall": recall.tolist(),
            "f1": (2 * right / np.maximum(present + predicted, 1)).tolist(),
            "support": present.tolist(),
            "confusion_matrix": self.confusion.tolist(),
            "mistakes": [
                {
                    "index": int(index),
                    "label": int(self.samples.labels[index]),
                    "predicted": int(self.predictions[index]),
                    "confidence": float(self.probabilities[index].max()),
                }
                for index in self.mistakes[:MISTAKES_KEPT]
            ],
        }


def evaluate(model: Predictor, samples: Samples) -> Evaluation:
    # The reader is tested on lines that hold one character each.
    samples = Samples(samples.images, samples.labels.reshape(len(samples), -1)[:, 0])
    return Evaluation(samples, model.probabilities(samples.images), model.info.class_names)
