"""A model's answers on labelled samples, and the figures that follow from them."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from paddle_mnist.checkpoint import Predictor
from paddle_mnist.data.samples import Samples

MISTAKES_KEPT = CONFUSIONS_KEPT = 40
THRESHOLDS = np.linspace(0, 1, 101)
# Beyond this, tables of every class against every sample or class would not fit in memory.
MOST_TABLED_CLASSES = 500
SCORES_AT_ONCE = 5_000_000


class Evaluation:
    """`probabilities`, as [count, classes], is there for up to MOST_TABLED_CLASSES classes."""

    def __init__(
        self,
        samples: Samples,
        probabilities: Iterable[np.ndarray],  # in pieces, in the order of the samples
        class_names: tuple[str, ...],
        left_out: int = 0,  # further samples, which the model had been trained on
    ) -> None:
        self.samples, self.class_names, self.left_out = samples, class_names, left_out
        self.is_tabled = len(class_names) <= MOST_TABLED_CLASSES
        pieces, done = [], 0
        for rows in probabilities:
            of_truth = rows[np.arange(len(rows)), samples.labels[done : done + len(rows)]]
            kept = rows if self.is_tabled else rows[:, :0].copy()
            pieces.append((rows.argmax(axis=1), rows.max(axis=1), of_truth, kept))
            done += len(rows)
        joined = map(np.concatenate, zip(*pieces, strict=True))
        self.predictions, self.confidences, self._of_truth, self.probabilities = joined

    @property
    def accuracy(self) -> float:
        return float((self.predictions == self.samples.labels).mean())

    @property
    def loss(self) -> float:
        """The cross-entropy of the calibrated probabilities."""
        return float(-np.log(self._of_truth + 1e-30).mean())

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
        return wrong[np.argsort(-self.confidences[wrong], kind="stable")]

    def counts_by_threshold(self, label: int) -> tuple[np.ndarray, ...]:
        """True and false positives, then true and false negatives, of one class."""
        is_class, scores = self.samples.labels == label, self.probabilities[:, label]
        fn, tn = (np.searchsorted(np.sort(scores[m]), THRESHOLDS) for m in (is_class, ~is_class))
        return is_class.sum() - fn, (~is_class).sum() - tn, tn, fn

    def figures(self) -> dict[str, Any]:
        """The test figures of `metrics.json`. Lists are in class order."""
        labels, predictions, wrong = self.samples.labels, self.predictions, self.mistakes
        present, predicted, right = (
            np.bincount(each, minlength=len(self.class_names))
            for each in (labels, predictions, labels[labels == predictions])
        )
        recall = _shares(right, present, present)
        pairs = Counter(zip(labels[wrong].tolist(), predictions[wrong].tolist(), strict=True))
        return {
            "test_accuracy": self.accuracy,
            "test_loss": self.loss,
            "test_samples": len(self.samples),
            "test_left_out": self.left_out,
            "class_names": list(self.class_names),
            "per_class_accuracy": recall,
            "precision": _shares(right, predicted, present),
            "recall": recall,
            "f1": _shares(2 * right, present + predicted, present),
            "support": present.tolist(),
            "confusion_matrix": self.confusion.tolist() if self.is_tabled else None,
            "confusions": [
                {"label": label, "predicted": read_as, "count": count}
                for (label, read_as), count in pairs.most_common(CONFUSIONS_KEPT)
            ],
            "mistakes": [
                {
                    "index": int(index),
                    "label": int(self.samples.labels[index]),
                    "predicted": int(self.predictions[index]),
                    "confidence": float(self.confidences[index]),
                }
                for index in self.mistakes[:MISTAKES_KEPT]
            ],
        }


def score_model(model: Predictor, samples: Samples, left_out: int = 0) -> Evaluation:
    step = SCORES_AT_ONCE // len(model.info.class_names)
    pieces = (
        model.probabilities(samples.images[at : at + step]) for at in range(0, len(samples), step)
    )
    return Evaluation(samples, pieces, model.info.class_names, left_out)


def _shares(parts: np.ndarray, wholes: np.ndarray, present: np.ndarray) -> list[float | None]:
    """None for a class without test samples."""
    shares = (parts / np.maximum(wholes, 1)).tolist()
    return [share if count else None for share, count in zip(shares, present, strict=True)]
