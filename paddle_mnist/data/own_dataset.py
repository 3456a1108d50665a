"""Training from a user's own `paddle.io.Dataset`."""

import logging
from collections.abc import Mapping, Sequence
from math import isqrt
from typing import Any

import numpy as np
import paddle

from paddle_mnist.config import Scaling
from paddle_mnist.data import limits
from paddle_mnist.data.scaling import factor_and_offset, scaling_between
from paddle_mnist.errors import UserError
from paddle_mnist.randomness import seeded

log = logging.getLogger(__name__)

MOST_ITEMS = 5_000_000  # An IterableDataset may never end.
TRIED_TWICE = 32  # items, to see whether a Dataset repeats itself


class OwnDataset(paddle.io.Dataset):
    """Serves whole batches from a user's Dataset, through its own `__getitem__`.

    It is read once in full, to learn its classes and its range of values. Training then fetches
    each sample anew, so that a random transform does its work in every epoch.
    """

    def __init__(self, dataset: Any) -> None:
        super().__init__()
        self.name = type(dataset).__name__
        self.class_names = getattr(dataset, "class_names", getattr(dataset, "classes", None))
        with seeded(0):
            is_stream = isinstance(dataset, paddle.io.IterableDataset)
            self.items = _drained(dataset) if is_stream else dataset
            if not len(self.items):
                raise UserError(f"{self.name} has no samples.")
            stacked, self.labels = self._fetch(range(len(self.items)))
        self.has_plain_pixels = stacked.dtype == np.uint8
        self.pictures = _as_pictures(stacked, self.name, is_first_look=True)
        self.factor, self.offset = np.float32(1), np.float32(0)

    @property
    def scaling(self) -> Scaling:
        """What black and white are in its pictures."""
        black, white = float(self.pictures.min()), float(self.pictures.max())
        if not black < white < np.inf:
            raise UserError(f"The pictures of {self.name} run from {black:g} to {white:g}.")
        return "raw" if self.has_plain_pixels and white > 1 else scaling_between(black, white)

    def serve_as(self, source: Scaling, target: Scaling) -> None:
        (factor, offset), (new_factor, new_offset) = map(factor_and_offset, (source, target))
        self.factor = np.float32(new_factor / factor)
        self.offset = np.float32(new_offset - offset * new_factor / factor)

    def repeats_itself(self) -> bool:
        """Whether the same seed gives the same samples, as resuming needs."""
        indices = np.arange(len(self.labels))[:TRIED_TWICE]
        with seeded(0):
            first = self[indices]
        with seeded(0):
            return all(map(np.array_equal, first, self[indices]))

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        stacked, labels = self._fetch(indices.tolist())
        return _as_pictures(stacked, self.name) * self.factor + self.offset, labels[:, None]

    def _fetch(self, indices: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        images, labels = [], []
        for index in indices:
            item = self.items[index]
            parts = list(item.values()) if isinstance(item, Mapping) else item
            if not isinstance(parts, tuple | list) or len(parts) < 2:
                raise UserError(f"An item of {self.name} must be a pair (picture, label).")
            images.append(_as_array(parts[0]))
            labels.append(_as_array(parts[1]).ravel())
            if images[-1].shape != images[0].shape or labels[-1].shape != labels[0].shape:
                raise UserError(
                    f"Item {index} of {self.name} has a picture {images[-1].shape} and a label "
                    f"{labels[-1].shape}, unlike item {indices[0]}. Bring them all to one size."
                )
        return np.stack(images), _as_class_numbers(np.stack(labels), self.name)


def _drained(stream: paddle.io.IterableDataset) -> list:
    items = [item for item, _ in zip(stream, range(MOST_ITEMS + 1), strict=False)]
    if len(items) > MOST_ITEMS:
        raise UserError(f"{type(stream).__name__} has more than {MOST_ITEMS:,} samples.")
    return items


def _as_array(value: Any) -> np.ndarray:
    """For a row of a tensor, Paddle's own conversion would first copy the whole tensor."""
    return value.clone().numpy() if isinstance(value, paddle.Tensor) else np.asarray(value)


def _as_pictures(stacked: np.ndarray, name: str, is_first_look: bool = False) -> np.ndarray:
    """float32 [count, 1, height, width]."""
    sides = [side for side in stacked.shape[1:] if side > 1]
    if len(sides) == 1 and isqrt(sides[0]) ** 2 == sides[0]:
        sides = [isqrt(sides[0])] * 2
    channels = [axis for axis in (1, 3) if len(sides) == 3 and sides[axis - 1] in (3, 4)]
    if stacked.dtype.kind not in "fiub" or not (len(sides) == 2 or channels):
        raise UserError(
            f"The items of {name} hold {stacked.dtype} of shape {stacked.shape[1:]}. A picture is "
            "[height, width], with or without channels, or a square number of pixels in a row."
        )
    pictures = stacked.reshape(len(stacked), *sides).astype(np.float32, copy=False)
    if channels:
        colours = np.moveaxis(pictures, channels[0], 0)[:3]
        if is_first_look and not np.array_equal(colours[0], colours[2]):
            log.warning(f"The pictures of {name} are in colour. They are made grey.")
        pictures = colours.mean(axis=0)
    return pictures[:, None]


def _as_class_numbers(labels: np.ndarray, name: str) -> np.ndarray:
    """int64 [count], from numbers or from one-hot rows."""
    if labels.dtype.kind in "fiub" and labels.shape[1] > 1:
        if np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all():
            return labels.argmax(axis=1).astype(np.int64)
    elif labels.dtype.kind in "fiub" and labels.size:
        is_class = (labels % 1 == 0) & (labels >= 0) & (labels < limits.MAX_CLASSES)
        if is_class.all():
            return labels[:, 0].astype(np.int64)
        labels = labels[~is_class.ravel()]
    raise UserError(
        f"{name} has the label {labels[0].tolist()[:12]}. A label must be a class number from 0 to "
        f"{limits.MAX_CLASSES - 1:,}, or a one-hot row."
    )
