"""From labels as they are written to class names and numbers."""

import re
from collections import Counter
from unicodedata import normalize

import numpy as np

from paddle_mnist.data.importers.assembly import Halves
from paddle_mnist.data.importers.parts import natural_order
from paddle_mnist.data.samples import Samples


def number_classes(halves: Halves, order: list[str]) -> tuple[Halves, tuple[str, ...]]:
    """Name each class by its label, and count from 0: first in `order`, then alphabetically."""
    written = {half: samples.labels.tolist() for half, samples in halves.items()}
    counts = Counter(label for labels in written.values() for label in labels)
    name_of: dict[str, str] = {}  # the commonest spelling
    for label in [*order, *(str(label) for label, _ in counts.most_common())]:
        name_of.setdefault(_meaning(label), normalize("NFC", label))
    ordered = [*map(_meaning, order), *sorted(sorted(name_of), key=natural_order)]
    number_of = {meaning: number for number, meaning in enumerate(dict.fromkeys(ordered))}
    numbers = {label: number_of[_meaning(str(label))] for label in counts}
    numbered = {
        half: Samples(halves[half].images, np.array([numbers[label] for label in labels], np.int64))
        for half, labels in written.items()
    }
    return numbered, tuple(name_of[meaning] for meaning in number_of)


def _meaning(label: str) -> str:
    """Cat, CAT and cat are one class, but the letters A and a are two."""
    words = r"([^\W\d_]{2,})\.?"
    return re.sub(words, lambda m: normalize("NFKC", m[1]).casefold(), normalize("NFC", label))
