"""Naming the one thing that a picture shows: a product, a letter, a character."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from paddle_mnist.pictures import Picture
from paddle_mnist.pictures.boxes import Place
from paddle_mnist.pictures.conversion import find_sample
from paddle_mnist.reading.recogniser import Recogniser
from paddle_mnist.reading.result import Field, Item

if TYPE_CHECKING:
    from paddle_mnist.checkpoint import Predictor


@dataclass(frozen=True)
class ObjectRecogniser(Recogniser[tuple[np.ndarray, Place]]):
    model: "Predictor"

    def find(self, picture: Picture) -> list[list[tuple[np.ndarray, Place]]]:
        info = self.model.info
        found = find_sample(picture, info.kind, info.image_size, self.model.style)
        return [[found]] if found else []

    def read(self, found: list[tuple[np.ndarray, Place]], /) -> list[Field]:
        if not found:
            return []
        samples = np.stack([sample for sample, _ in found])
        rows = self.model.probabilities(samples)
        if self.model.info.kind == "product" and not self.model.info.both_ways:
            # Fashion-MNIST's shoes all point left, and a photo's may not. A network is surer of
            # the way round that it knows, so that view counts for more.
            both = np.stack([rows, self.model.probabilities(samples[:, :, ::-1].copy())])
            weights = 1 / (1.01 - both.max(axis=2, keepdims=True))
            rows = (both * weights).sum(axis=0) / weights.sum(axis=0)
        items = [
            Item(int(row.argmax()), box, row) for (_, box), row in zip(found, rows, strict=True)
        ]
        return [
            Field(
                self.model.info.class_names[item.label], item.confidence, item.box, [item], [sample]
            )
            for item, sample in zip(items, samples, strict=True)
        ]
