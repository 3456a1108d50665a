"""Giving one data set's samples the class numbers of another."""

from collections.abc import Sequence

import numpy as np

from paddle_mnist.data.catalog import KNOWN_SETS
from paddle_mnist.data.importers.classes import class_key
from paddle_mnist.data.samples import Data, Samples
from paddle_mnist.errors import UserError

MOST_LISTED = 12  # class names in a message


def renumbered(data: Data, class_names: Sequence[str]) -> Samples:
    """The test set of `data`, or its only half. Classes are matched by name."""
    samples = data.any_half
    names = {label: data.class_names[label] for label in np.unique(samples.labels).tolist()}
    by_key = {class_key(name): number for number, name in enumerate(class_names)}
    numbers = {name: by_key.get(class_key(name), -1) for name in names.values()}
    if not any(name.isdecimal() for name in class_names):
        numbers |= _as_stored_numbers(list(names.values()), class_names)
    if strangers := [name for name in names.values() if numbers[name] < 0]:
        raise UserError(
            f"{data.name} has classes that the model does not know: "
            f"{', '.join(strangers[:MOST_LISTED])}. "
            f"The model's are {', '.join(class_names[:MOST_LISTED])}."
        )
    table = np.zeros(len(data.class_names), np.int64)
    table[list(names)] = [numbers[name] for name in names.values()]
    return Samples(samples.images, table[samples.labels])


def _as_stored_numbers(names: list[str], class_names: Sequence[str]) -> dict[str, int]:
    """For classes with words for names, which files may give by number, as Fashion-MNIST's do."""
    known = [each for each in KNOWN_SETS.values() if each.class_names == tuple(class_names)]
    first = known[0].first_label if known else 0
    numbers = {str(first + number): number for number in range(len(class_names))}
    # Some of the numbers alone would not show whether they count from 0 or from 1.
    return numbers if known or set(names) == set(numbers) else {}
