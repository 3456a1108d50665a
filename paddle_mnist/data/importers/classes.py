"""From labels as they are written to class names and numbers."""

import logging
import re
from collections import Counter
from unicodedata import normalize

import numpy as np

from paddle_mnist.data.importers.parts import natural_key
from paddle_mnist.data.samples import Samples
from paddle_mnist.errors import UserError

log = logging.getLogger(__name__)

Halves = dict[str, Samples]  # "train", "test" or both


def number_classes(halves: Halves, order: list[str]) -> tuple[Halves, tuple[str, ...]]:
    """Name each class by its label, and count from 0: first in `order`, then alphabetically."""
    written = {half: samples.labels.tolist() for half, samples in halves.items()}
    _check_shared(written)
    counts = Counter(label for labels in written.values() for label in labels)
    name_of: dict[str, str] = {}  # the commonest spelling, but 1 rather than 01
    for label in [*order, *(str(label) for label, _ in counts.most_common())]:
        name = name_of.setdefault(class_key(label), normalize("NFC", label))
        if label.isdecimal() and label != name:
            log.info("The labels %s and %s are taken for one class.", name, label)
            name_of[class_key(label)] = min(name, label, key=len)
    by_name = sorted(sorted(name_of), key=natural_key)
    ordered = dict.fromkeys([*map(class_key, order), *by_name])
    number_of = {key: number for number, key in enumerate(ordered)}
    numbers = {label: number_of[class_key(label)] for label in counts}
    numbered = {
        half: Samples(halves[half].images, np.array([numbers[label] for label in labels], np.int64))
        for half, labels in written.items()
    }
    return numbered, tuple(name_of[key] for key in number_of)


def class_key(label: object) -> str:
    """Cat and cat are one class, and so are 01 and 1, but the letters A and a are two."""
    text = normalize("NFC", str(label))
    if number := re.fullmatch(r"0*([0-9]+)(\.0+)?", text):
        return number[1]
    return re.sub(r"([^\W\d_]{2,})\.?", lambda m: normalize("NFKC", m[1]).casefold(), text)


def _check_shared(written: dict[str, list]) -> None:
    """A test of classes that were never trained could only score nothing."""
    train, test = (set(map(class_key, set(written.get(half, [])))) for half in ("train", "test"))
    if train and test and train.isdisjoint(test):
        raise UserError(
            f"The two sets share no class: training has {', '.join(sorted(train)[:3])} and the "
            f"test has {', '.join(sorted(test)[:3])}. Label both alike, or give one alone."
        )
