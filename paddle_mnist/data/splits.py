"""Dividing a data set into training, validation and test samples."""

import hashlib
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from xxhash import xxh3_64_intdigest

from paddle_mnist.data.catalog import KNOWN_SETS
from paddle_mnist.data.samples import Data, Samples
from paddle_mnist.errors import UserError

if TYPE_CHECKING:
    from paddle_mnist.data.lines.labelled import Examples


USUAL_VALIDATION_SIZE = 5000  # Or a tenth of a smaller set.
TEST_SHARE = 6  # One sample in so many is set aside, where a set has no test set.
NOTHING_SEEN = np.empty(0, np.uint64)


@dataclass(frozen=True)
class Splits:
    """`train` and `validation` are indices into the training set, or into the only half."""

    train: np.ndarray
    validation: np.ndarray
    test: "Samples | Examples"
    left_out: int  # test samples that training had seen
    seen: np.ndarray  # the fingerprints of all that no test may use


def split(
    data: Data,
    seed: int,
    train_size: int | None,
    validation_size: int | None,
    seen_before: np.ndarray = NOTHING_SEEN,
) -> Splits:
    """Validation comes out of the training set, so that the test set never selects anything.

    `seen_before` holds the fingerprints of what the starting weights were trained on.
    """
    source = data.train or data.any_half
    marks = fingerprints(source.images)
    pool, test = np.arange(len(source)), data.any_half
    if data.train is None or data.test is None:
        pool, held_out = _divide(data, was_seen=np.isin(marks, seen_before))
        test = source[held_out]
    if validation_size is None:
        validation_size = min(USUAL_VALIDATION_SIZE, len(pool) // 10)
    if validation_size + (train_size or 1) > len(pool):
        raise UserError(
            f"{data.name} has {len(pool):,} samples to train on, too few for "
            f"validation_size={validation_size} and train_size={train_size or 'the rest'}."
        )
    order = pool[_balanced_order(source.labels[pool], seed)]
    end = validation_size + train_size if train_size else None
    train, validation = order[validation_size:end], order[:validation_size]

    seen = marks[pool]
    if _is_published(data):  # It is scored on its official test set, so that figures compare.
        seen = seen[~np.isin(seen, fingerprints(test.images))]
    else:
        validation = validation[~np.isin(marks[validation], marks[train])]
    seen = np.concatenate([seen_before, seen])
    unseen = without_seen(test, seen, data.name)
    return Splits(train, validation, unseen, len(test) - len(unseen), seen)


def tests_only_repeats(data: Data) -> bool:
    """Whether its test set is a mere part of its training set, and so as good as none."""
    if data.train is None or data.test is None or _is_published(data):
        return False
    return bool(np.isin(fingerprints(data.test.images), fingerprints(data.train.images)).all())


def fingerprints(images: np.ndarray) -> np.ndarray:
    """A number for each picture, by which it is known again in any file."""
    return np.fromiter(map(xxh3_64_intdigest, np.ascontiguousarray(images)), np.uint64)


def without_seen(samples: Samples, seen: np.ndarray, name: object) -> Samples:
    """The samples that a model can fairly be tested on."""
    was_seen = np.isin(fingerprints(samples.images), seen)
    if was_seen.all():
        raise UserError(
            f"Every test sample of {name} is also among the model's training samples, so a score "
            "would mean nothing. Remove the copies, or give other test samples."
        )
    return samples[~was_seen] if was_seen.any() else samples


def checksum(data: Data) -> str:
    """The same for the same samples, whatever files they came from."""
    digest = hashlib.sha256(repr(data.class_names).encode())
    for half in (data.train, data.test):
        for array in () if half is None else (half.images, half.labels):
            digest.update(repr(array.shape).encode())
            digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _divide(data: Data, was_seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A lone half's training and test indices, the same for every seed. New samples test first."""
    whole = data.any_half
    if len(whole) < 2:
        raise UserError(f"{data.name} has one sample, too few both to train and to test on.")
    order = _balanced_order(whole.labels, seed=0)
    order = order[np.argsort(was_seen[order], kind="stable")]
    held_out = max(1, len(whole) // TEST_SHARE)
    return np.sort(order[held_out:]), np.sort(order[:held_out])


def _is_published(data: Data) -> bool:
    counts = len(data.train or ()), len(data.test or ())
    return any(
        (known.class_names, known.counts) == (data.class_names, counts)
        for known in KNOWN_SETS.values()
    )


def _balanced_order(labels: np.ndarray, seed: int) -> np.ndarray:
    """A random order in which every stretch holds each class in its true proportion."""
    order = np.random.default_rng(seed).permutation(len(labels))
    labels = labels.reshape(len(labels), -1)[order, 0]
    by_class = np.argsort(labels, kind="stable")
    _, firsts, counts = np.unique(labels[by_class], return_index=True, return_counts=True)
    place_in_class = np.arange(len(labels)) - np.repeat(firsts, counts)
    position = np.empty(len(labels))
    position[by_class] = (place_in_class + 0.5) / np.repeat(counts, counts)
    return order[np.argsort(position, kind="stable")]
