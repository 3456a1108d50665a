"""The reader's answers on labelled pictures. A picture counts only if all of it is right."""

from collections import Counter
from difflib import SequenceMatcher
from typing import Any

import numpy as np

from paddle_mnist.checkpoint import Predictor
from paddle_mnist.data.lines.alphabet import UNKNOWN, Spelling, value_of
from paddle_mnist.data.lines.labelled import Examples
from paddle_mnist.errors import UserError
from paddle_mnist.pictures.decode import decode
from paddle_mnist.pictures.filters import thumbnail
from paddle_mnist.reading import Reading, read_all

MISREAD_KEPT = 100
PICTURE_SIDE = 240  # of a misread picture in the report


class FieldEvaluation:
    def __init__(self, model: Predictor, examples: Examples, left_out: int = 0) -> None:
        self.examples, self.class_names, self.left_out = examples, model.info.class_names, left_out
        self.readings = list(read_all(model, (each.picture for each in examples.all)))
        for example, reading in zip(examples.all, self.readings, strict=True):
            if reading.message:
                raise UserError(f"{example.name}: {reading.message}")
        self.labels = [_scored(each.text, examples.spelling) for each in examples.all]
        self.answers = [_scored(each.text, examples.spelling) for each in self.readings]
        self.is_right = np.array(list(map(_agrees, self.labels, self.answers, self.readings)))
        self.is_sure = np.array([each.status != "unsure" for each in self.readings])

    @property
    def accuracy(self) -> float:
        return float(self.is_right.mean())

    @property
    def mistakes(self) -> list[int]:
        """The indices of the misread pictures, the most confident first."""
        wrong = np.flatnonzero(~self.is_right).tolist()
        return sorted(wrong, key=lambda index: -self.readings[index].confidence)

    def figures(self) -> dict[str, Any]:
        """The test figures of `metrics.json`. The lists count characters, in class order."""
        present, predicted = Counter("".join(self.labels)), Counter("".join(self.answers))
        right: Counter[str] = Counter()
        for label, answer in zip(self.labels, self.answers, strict=True):
            for start, _, length in SequenceMatcher(
                None, label, answer, False
            ).get_matching_blocks():
                right.update(label[start : start + length])

        def shares(wholes: Counter[str], factor: int = 1) -> list[float | None]:
            return [
                factor * right[name] / max(wholes[name], 1) if present[name] else None
                for name in self.class_names
            ]

        return {
            "test_accuracy": self.accuracy,
            "right_and_sure": float((self.is_right & self.is_sure).mean()),
            "wrong_yet_sure": float((~self.is_right & self.is_sure).mean()),
            "unsure": float((~self.is_sure).mean()),
            "signs_scored": self.examples.spelling is not Spelling.DIGITS,
            "test_samples": len(self.examples),
            "test_left_out": self.left_out,
            "class_names": list(self.class_names),
            "per_class_accuracy": shares(present),
            "precision": shares(predicted),
            "recall": shares(present),
            "f1": shares(present + predicted, 2),
            "support": [present[name] for name in self.class_names],
            "confusion_matrix": None,
            "confusions": [],
            "misread": [self._described(index) for index in self.mistakes[:MISREAD_KEPT]],
        }

    def misread_pictures(self) -> list[np.ndarray]:
        """In the order of the figures' `misread`."""
        shown = (self.examples.all[index] for index in self.mistakes[:MISREAD_KEPT])
        return [thumbnail(decode(each.picture).pixels, PICTURE_SIDE) for each in shown]

    def _described(self, index: int) -> dict[str, Any]:
        example, reading = self.examples.all[index], self.readings[index]
        return {
            "path": example.name,
            "label": example.text,
            "text": reading.text,
            "status": reading.status,
            "confidence": round(reading.confidence, 4),
        }


def _scored(text: str, spelling: Spelling) -> str:
    return "\n".join(value_of(spelling.spell(line)) for line in text.replace(" ", "").split("\n"))


def _agrees(label: str, answer: str, reading: Reading) -> bool:
    """The label "?" marks a picture with no right answer, so any doubt will do."""
    return answer == label or (label == UNKNOWN and reading.status == "unsure")
