"""Data that comes from Python as an object: any `paddle.io.Dataset`, or `(images, labels)`."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import isqrt
from pathlib import Path
from typing import Any

import numpy as np
import paddle

from paddle_mnist.config import Scaling
from paddle_mnist.data import limits
from paddle_mnist.data.dataset import IdxDataset, load_data
from paddle_mnist.data.importers.sources import data_from_arrays, restyled
from paddle_mnist.data.matching import renumbered
from paddle_mnist.data.samples import Data, Kind, Samples
from paddle_mnist.data.scaling import factor_and_offset, scaling_between, to_pixels
from paddle_mnist.errors import UserError
from paddle_mnist.randomness import seeded

log = logging.getLogger(__name__)

FORMS = "Give a name, a path, a paddle.io.Dataset or a pair (images, labels)."
MOST_ITEMS = 5_000_000  # An IterableDataset may never end.
TRIED_TWICE = 32  # items, to see whether a Dataset repeats itself
# Training and test pictures that differ by more were not prepared alike.
MOST_SHIFT, MOST_STRETCH = 0.25, 4  # of the mean, as a share of the range; of the range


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
            images.append(np.asarray(parts[0]))
            labels.append(np.asarray(parts[1]).ravel())
            if images[-1].shape != images[0].shape or labels[-1].shape != labels[0].shape:
                raise UserError(
                    f"Item {index} of {self.name} has a picture {images[-1].shape} and a label "
                    f"{labels[-1].shape}, unlike item {indices[0]}. Bring them all to one size."
                )
        return np.stack(images), _as_class_numbers(np.stack(labels), self.name)


def gather_data(
    dataset: Any, test_dataset: Any, kind: Kind | None, scaling: Scaling, scaling_is_set: bool
) -> tuple[Data, OwnDataset | None, Scaling]:
    """A run's data, the user's Dataset to train from if there is one, and the inputs' scaling.

    A Dataset's floats reach the network as they are, unless the user has set a scaling.
    """
    if _is_pair(dataset) and _is_pair(test_dataset):
        return data_from_arrays("arrays", dataset, test_dataset, kind), None, scaling
    if type(dataset) is IdxDataset:
        scaling = scaling if scaling_is_set else dataset.scaling
        if test_dataset is None and dataset.mode == "train" and dataset.data.test:
            test_dataset = IdxDataset(dataset.data, "test", dataset.transform, dataset.scaling)
    own, own_test = (OwnDataset(d) if _is_own(d) else None for d in (dataset, test_dataset))
    if own and own_test:
        _require_alike(own, own_test)
    # Test pictures show the range best: training ones may have had noise added.
    source = (own_test or own).scaling if own else None
    if own and source:
        scaling = scaling if scaling_is_set or own.has_plain_pixels else source
        own.serve_as(source, scaling)

    data = _snapshot(own, own_test, source, kind) if own and source else as_data(dataset, kind)
    if own:
        own.pictures = np.empty(0)  # The snapshot has them in a quarter of the memory.
    if test_dataset is not None and not (own and own_test):
        other = _snapshot(own_test, None, own_test.scaling, kind) if own_test else None
        other = other or as_data(test_dataset, data.kind)
        other = restyled(other, test_dataset, data.image_size, data.style)
        test = renumbered(other, data.class_names)
        if test.images.shape[1:] != data.image_size:
            raise UserError(
                f"The training pictures are {data.image_size}, but the test pictures are "
                f"{test.images.shape[1:]}. Bring them to one size."
            )
        data = replace(data, train=data.train or data.any_half, test=test)
    return data, own, scaling


def as_data(dataset: Any, kind: Kind | None) -> Data:
    """Any form of data, read once."""
    if isinstance(dataset, str | Path):
        return load_data(dataset, kind)
    if _is_pair(dataset):
        return data_from_arrays("arrays", dataset, None, kind)
    if _is_own(dataset):
        own = OwnDataset(dataset)
        return _snapshot(own, None, own.scaling, kind)
    if type(dataset) is not IdxDataset:
        raise UserError(f"A {type(dataset).__name__} is not a data set. {FORMS}")
    samples, data = Samples(dataset.images, dataset.labels), dataset.data
    return replace(data, train=samples, test=None, kind=kind or data.kind)


def _is_pair(dataset: Any) -> bool:
    return isinstance(dataset, tuple | list) and len(dataset) == 2


def _is_own(dataset: Any) -> bool:
    """Whether its samples come from code of the user's."""
    if type(dataset) is IdxDataset:
        return dataset.transform is not None
    return isinstance(dataset, paddle.io.Dataset | list) and not _is_pair(dataset)


def _drained(stream: paddle.io.IterableDataset) -> list:
    items = [item for item, _ in zip(stream, range(MOST_ITEMS + 1), strict=False)]
    if len(items) > MOST_ITEMS:
        raise UserError(f"{type(stream).__name__} has more than {MOST_ITEMS:,} samples.")
    return items


def _snapshot(
    own: OwnDataset, test: OwnDataset | None, scaling: Scaling, kind: Kind | None
) -> Data:
    """The samples as pixels. Label k stays class k, as the user's network and loss expect."""
    halves = [
        Samples(to_pixels(each.pictures, scaling), each.labels) for each in (own, test) if each
    ]
    count = max(int(half.labels.max()) for half in halves) + 1
    origin = getattr(own.items, "data", None)  # An IdxDataset's.
    data = Data(own.name, halves[0], halves[1] if test else None, (), kind or "handwriting")
    if isinstance(origin, Data):
        data = replace(data, name=origin.name, kind=kind or origin.kind)
    if isinstance(own.class_names, tuple | list) and len(own.class_names) >= count:
        return replace(data, class_names=tuple(map(str, own.class_names)))
    pairs = [(half.images, half.labels) for half in halves]
    found = data_from_arrays(data.name, pairs[0], pairs[1] if test else None, kind)
    if found.train and np.array_equal(found.train.labels, own.labels):  # Perhaps a known set.
        return replace(data, class_names=found.class_names, kind=found.kind)
    return replace(data, class_names=tuple(map(str, range(count))))


def _require_alike(train: OwnDataset, test: OwnDataset) -> None:
    if train.pictures.shape[1:] != test.pictures.shape[1:]:
        raise UserError(
            f"The training pictures are {train.pictures.shape[2:]}, but the test pictures are "
            f"{test.pictures.shape[2:]}. Bring them to one size."
        )
    spans = [float(np.ptp(each.pictures)) for each in (train, test)]
    shift = abs(train.pictures.mean() - test.pictures.mean())
    if max(spans) > MOST_STRETCH * min(spans) or shift > MOST_SHIFT * max(spans):
        ranges = [f"{each.pictures.min():g} to {each.pictures.max():g}" for each in (train, test)]
        raise UserError(
            f"The training pictures (values from {ranges[0]}) and the test pictures (from "
            f"{ranges[1]}) are not prepared alike. Give both the same normalisation."
        )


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
