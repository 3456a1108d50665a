"""A data set for Paddle's own DataLoader and Model.fit."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import numpy as np
import paddle

from paddle_mnist.data.importers.sources import import_data
from paddle_mnist.data.samples import Data, Kind
from paddle_mnist.errors import UserError


class IdxDataset(paddle.io.Dataset):
    """One half of a data set, given by its name or path.

    An item is a float32 picture [1, height, width] in 0-1 and its int64 label [1].
    `transform`, if given, receives that picture and returns the one to use.
    """

    def __init__(
        self,
        source: str | Path = "mnist",
        mode: Literal["train", "test"] = "train",
        transform: Callable[[np.ndarray], Any] | None = None,
    ) -> None:
        super().__init__()
        if mode not in ("train", "test"):
            raise UserError(f'The mode must be "train" or "test", not {mode!r}.')
        data = load_data(source)
        samples = data.train if mode == "train" else data.test
        if samples is None:
            raise UserError(f"{source} has no {mode} half. Use the other mode.")
        self.images = samples.images
        self.labels = samples.labels
        self.class_names = data.class_names
        self.transform = transform

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: int) -> tuple[Any, np.ndarray]:
        image = self.images[index][np.newaxis].astype(np.float32) / 255
        if self.transform is not None:
            image = self.transform(image)
        return image, np.array([self.labels[index]], dtype=np.int64)


def load_data(source: str | Path, kind: Kind | None = None) -> Data:
    return import_data(source, kind)
