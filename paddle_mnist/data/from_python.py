"""Data that comes from Python as an object: any `paddle.io.Dataset`, or `(images, labels)`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import paddle

from paddle_mnist.config import Scaling
from paddle_mnist.data.dataset import IdxDataset, load_data
from paddle_mnist.data.importers.sources import data_from_arrays, restyled
from paddle_mnist.data.matching import renumbered
from paddle_mnist.data.own_dataset import OwnDataset
from paddle_mnist.data.samples import Data, Kind, Samples
from paddle_mnist.data.scaling import to_pixels
from paddle_mnist.errors import UserError

FORMS = "Give a name, a path, a paddle.io.Dataset or a pair (images, labels)."
# Training and test pictures that differ by more were not prepared alike.
MOST_SHIFT, MOST_STRETCH = 0.25, 4  # of the mean, as a share of the range; of the range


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
