"""The Dataset that every run trains from, and how MNIST gets from its IDX files into it."""

from collections.abc import Callable
from pathlib import Path
from string import digits
from typing import Any, Literal

import numpy as np
import paddle
from isal import igzip  # As the standard gzip, at twice the speed.

from paddle_mnist.config import Scaling
from paddle_mnist.data.catalog import MNIST_FOLDER
from paddle_mnist.data.idx import read_idx
from paddle_mnist.data.importers.sources import import_data
from paddle_mnist.data.samples import Data, Kind, Samples
from paddle_mnist.data.scaling import to_input
from paddle_mnist.errors import UserError


def read_mnist(prefix: Literal["train", "t10k"]) -> Samples:
    """The training or the test set. Each is a file of pictures and a file of labels."""
    with igzip.open(MNIST_FOLDER / f"{prefix}-images-idx3-ubyte.gz") as file:
        images = read_idx(file)  # uint8 [count, 28, 28]
    with igzip.open(MNIST_FOLDER / f"{prefix}-labels-idx1-ubyte.gz") as file:
        labels = read_idx(file)  # uint8 [count]
    return Samples(images, labels.astype(np.int64))


def load_data(source: str | Path, kind: Kind | None = None) -> Data:
    """A data set, by its name or path. The importers bring every other one into MNIST's form."""
    if source == "mnist" and not Path(source).exists():
        train, test = read_mnist("train"), read_mnist("t10k")
        return Data("mnist", train, test, tuple(digits), kind or "handwriting")
    return import_data(source, kind)


class IdxDataset(paddle.io.Dataset):
    """The training or the test samples of a data set.

    An item is a float32 picture [1, height, width], from 0 to 1 unless `scaling` says otherwise,
    and its int64 label [1]. `transform`, if given, gets that picture and returns the one to use.
    """

    def __init__(
        self,
        source: str | Path | Data = "mnist",
        mode: Literal["train", "test"] = "train",
        transform: Callable[[np.ndarray], Any] | None = None,
        scaling: Scaling = "unit",
    ) -> None:
        super().__init__()
        if mode not in ("train", "test"):
            raise UserError(f'The mode must be "train" or "test", not {mode!r}.')
        self.data = source if isinstance(source, Data) else load_data(source)
        samples = self.data.train if mode == "train" else self.data.test
        if samples is None:
            raise UserError(f"{self.data.name} has no {mode} set. Use the other mode.")
        self.images, self.labels = samples.images, samples.labels
        self.class_names = self.data.class_names
        self.mode, self.transform, self.scaling = mode, transform, scaling

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: int | np.ndarray) -> tuple[Any, np.ndarray]:
        """One sample. An array of indices gets a whole batch, far quicker than one by one."""
        image = to_input(self.images[index], self.scaling)
        label = self.labels[index].reshape(*np.shape(index), -1)
        if self.transform is None:
            return image, label
        if np.ndim(index) == 0:
            return self.transform(image), label
        return np.stack([self.transform(each) for each in image]), label
