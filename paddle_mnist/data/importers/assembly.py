"""From the parts of a set to its two halves, checked against each other."""

import logging
from pathlib import Path

import numpy as np

from paddle_mnist.data import limits
from paddle_mnist.data.importers.classes import Halves, class_key
from paddle_mnist.data.importers.file import blaming
from paddle_mnist.data.importers.parts import Role, SetPart, SplitName, Wanted, name_words
from paddle_mnist.data.importers.values import is_unlabelled, to_images, to_labels
from paddle_mnist.data.samples import Samples
from paddle_mnist.errors import UserError

log = logging.getLogger(__name__)

Sourced = tuple[Path, np.ndarray]
Found = dict[tuple[SplitName, Role], Sourced]
SPLITS: tuple[SplitName, ...] = ("train", "validation", "test")


def read_parts(parts: list[SetPart], wanted: Wanted) -> Found:
    found: Found = {}
    for part in parts:
        with blaming(part.path):
            arrays = part.read(wanted)
            if not arrays and len(parts) > 1:  # as Kaggle's test.csv
                log.warning("Left out %s, which has no labels.", part.path)
            for (split, role), array in arrays.items():
                if (split, role) in found:
                    raise UserError(f"{found[split, role][0]} has {split} {role} too. Give one.")
                found[split, role] = part.path, to_images(array) if role == "images" else array
    return found


def read_halves(parts: list[SetPart], wanted: Wanted) -> tuple[Halves, Found]:
    """The halves with their labels as stored, and all that they were made from."""
    found = read_parts(parts, wanted)
    _check_one_size([found[key] for key in found if key[1] == "images"])
    splits: dict[SplitName, Samples] = {}
    for split in SPLITS:
        images, labels = found.get((split, "images")), found.get((split, "labels"))
        if images and _lacks_labels(images[0], labels, splits.get("train")):
            log.warning(
                "Left out the %s set in %s, which has no labels%s.",
                split,
                images[0],
                f" but {str(labels[1].flat[0])!r}" if labels else "",
            )
        elif images or labels:
            splits[split] = _paired(images, labels)
    if not splits:
        raise UserError(f"{parts[0].path} has no labels. Give data with a label for each picture.")
    return _as_halves(splits), found


def _lacks_labels(path: Path, labels: Sourced | None, train: Samples | None) -> bool:
    """Whether a split has none, or only a placeholder such as -1 or a folder called images."""
    if labels is None:  # IDX files are published with labels, so there a download has failed.
        return train is not None and "ubyte" not in name_words(path.name)
    if train is None:
        return is_unlabelled(labels[1])
    written = np.unique(labels[1]).tolist()
    known = {class_key(label) for label in np.unique(train.labels).tolist()}
    return len(written) == 1 and class_key(written[0]) not in known


def _paired(images: Sourced | None, labels: Sourced | None) -> Samples:
    if images is None or labels is None:
        (path, _), missing = next(filter(None, (images, labels))), "labels" if images else "images"
        raise UserError(
            f"The {missing} that belong to {path} are missing. Put them beside it, under the "
            f"same name with '{missing}' in it."
        )
    with blaming(labels[0]):
        plain = to_labels(labels[1])
        limits.check_count(len(np.unique(plain)), limits.MAX_CLASSES, "different labels")
    if len(images[1]) != len(plain):
        raise UserError(
            f"{images[0]} has {len(images[1]):,} pictures but {labels[0]} has "
            f"{len(plain):,} labels. Use files that belong together."
        )
    return Samples(images[1], plain)


def _check_one_size(images: list[Sourced]) -> None:
    for path, array in images[1:]:
        if array.shape[1:] != images[0][1].shape[1:]:
            raise UserError(
                f"The pictures in {images[0][0]} are {images[0][1].shape[1:]} but those in "
                f"{path} are {array.shape[1:]}. Use files from the same set."
            )


def _as_halves(splits: dict[SplitName, Samples]) -> Halves:
    """A validation split stands in for a missing test set, or else joins the training set."""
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
