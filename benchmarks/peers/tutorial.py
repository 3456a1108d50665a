"""What the two tutorial-style peers share. Their arguments: a config, and the number of samples."""

import json
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from paddle_mnist.data.importers.sources import import_data
from paddle_mnist.recipes import resolve


class Digits:
    """A data set that hands out one sample at a time."""

    def __init__(self) -> None:
        self.config = resolve(sys.argv[1])
        samples = import_data("mnist").train
        assert samples is not None
        self.samples = samples[: int(sys.argv[2])]

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        image = self.samples.images[index].reshape(1, 28, 28).astype("float32") / 255
        return image, self.samples.labels[index : index + 1]


def time_an_epoch(loader: Iterable, step: Callable[[Any, Any], None]) -> None:
    started = time.perf_counter()
    for images, labels in loader:
        step(images, labels)
    print(json.dumps({"train_seconds": time.perf_counter() - started}))
