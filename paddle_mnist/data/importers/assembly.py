"""From the parts of a set to its two halves, checked against each other."""

import logging
from pathlib import Path

import numpy as np

from paddle_mnist.data import limits
from paddle_mnist.data.importers.file import blaming
from paddle_mnist.data.importers.parts import Part, Role, Split
from paddle_mnist.data.importers.values import to_images, to_labels
from paddle_mnist.data.samples import Samples
from paddle_mnist.errors import UserError

log = logging.getLogger(__name__)

Halves = dict[str, Samples]  # "train", "test" or both
SPLITS: tuple[Split, ...] = ("train", "validation", "test")


def read_halves(parts: list[Part]) -> tuple[Halves, list[str]]:
    """The halves with their labels as stored, and the order of classes if the set gives one."""
    found: dict[tuple[Split, Role], tuple[Path, np.ndarray]] = {}
    order: list[str] = []
    unlabelled = []
    for part in parts:
        with blaming(part.path):
            arrays = part.read()
            for (split, role), array in arrays.items():
                if role == "classes":
                    order += array.tolist()
                else:
                    convert = to_images if role == "images" else to_labels
                    found[split, role] = part.path, convert(array)
        if not arrays:
            unlabelled.append(part.path)
    if not found:
        raise UserError(f"{unlabelled[0]} has no labels. Give data with a label for each picture.")
    for path in unlabelled:  # as Kaggle's test.csv
        log.warning("Left out %s, which has no labels.", path)

    _check_one_size([found[key] for key in found if key[1] == "images"])
    splits = {
        split: _paired(found.get((split, "images")), found.get((split, "labels")))
        for split in SPLITS
        if (split, "images") in found or (split, "labels") in found
    }
    return _as_halves(splits), order


def _paired(
    images: tuple[Path, np.ndarray] | None, labels: tuple[Path, np.ndarray] | None
) -> Samples:
    if images is None or labels is None:
        (path, _), missing = next(filter(None, (images, labels))), "labels" if images else "images"
        raise UserError(
            f"The {missing} that belong to {path} are missing. Put them beside it, under the "
            f"same name with '{missing}' in it."
        )
    if len(images[1]) != len(labels[1]):
        raise UserError(
            f"{images[0]} has {len(images[1]):,} pictures but {labels[0]} has "
            f"{len(labels[1]):,} labels. Use files from the same half of the same set."
        )
    with blaming(labels[0]):
        limits.check_count(len(set(labels[1].tolist())), limits.MAX_CLASSES, "different labels")
    return Samples(images[1], labels[1])


def _check_one_size(images: list[tuple[Path, np.ndarray]]) -> None:
    for path, array in images[1:]:
        if array.shape[1:] != images[0][1].shape[1:]:
            raise UserError(
                f"The pictures in {images[0][0]} are {images[0][1].shape[1:]} but those in "
                f"{path} are {array.shape[1:]}. Use files from the same set."
            )


def _as_halves(splits: dict[Split, Samples]) -> Halves:
    """A validation split stands in for a missing test half, or else joins the training half."""
    if "validation" in splits and "test" not in splits:
        splits["test"] = splits.pop("validation")
    training = [splits[split] for split in SPLITS[:2] if split in splits]
    halves = {}
    if training:
        halves["train"] = training[0] if len(training) == 1 else _joined(training)
    if "test" in splits:
        halves["test"] = splits["test"]
    return halves


def _joined(samples: list[Samples]) -> Samples:
    images = np.concatenate([some.images for some in samples])
    return Samples(images, np.concatenate([some.labels for some in samples]))
