"""What the headings and cells of a table or list say: which column is the label, and is it one."""

import math
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from paddle_mnist.data.importers.parts import natural_key
from paddle_mnist.data.importers.values import is_unlabelled
from paddle_mnist.errors import UserError

LABEL_HEADING = re.compile(r"(label|class|target|digit|category|y)s?|标签|类别")
INDEX_HEADING = re.compile(r"(image.?)?id|index|unnamed: 0|__index_level_0__|序号|")
ID_HEADING = re.compile(r".*(id|no\.?|number|index|idx|row|file|filename|path|编号)")
NO_LABEL = re.compile(r"|#[A-Z/0]+[!?]?|(?i:nan|n/a|total)|[合总]计|.{256,}")
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
LARGEST_ALPHABET = 100  # Up to so many rows may each show another class.


def columns_by_name(headings: list[str]) -> tuple[list[int], dict[int, str]]:
    """The columns of pixels in their order, and those that may be the label."""
    columns = [i for i, text in enumerate(headings) if not INDEX_HEADING.fullmatch(text)]
    labels = [i for i in columns if LABEL_HEADING.fullmatch(headings[i])]
    patterns = {i: re.sub(r"\d+", "0", headings[i]) for i in columns}
    commonest, count = Counter(patterns.values()).most_common(1)[0] if columns else ("", 0)
    if count < len(columns) / 2:
        return [i for i in columns if i not in labels[:1]], {i: headings[i] for i in labels[:1]}
    # The pixels are headed pixel0, pixel1... or 1x1, 1x2...
    pixels = [i for i in columns if patterns[i] == commonest]
    labels = labels or [i for i in columns if patterns[i] != commonest][:10]
    return sorted(pixels, key=lambda i: natural_key(headings[i])), {i: headings[i] for i in labels}


def label_column(columns: dict[int, tuple[str, Sequence]]) -> int | None:
    """Of columns with their headings and cells, the one that holds labels, if any does."""
    labels = [i for i, (heading, cells) in columns.items() if _holds_labels(heading, cells)]
    if len(labels) > 1:
        names = " and ".join(repr(columns[i][0]) for i in labels[:2])
        raise UserError(f"both {names} could be the label. Head only one column 'label'.")
    return next(iter(labels), None)


def _holds_labels(heading: str, cells: Sequence) -> bool:
    """Classes repeat. A column in which nothing does names the samples."""
    different = set(cells)
    if is_unlabelled(np.array(list(different))):
        return False
    if LABEL_HEADING.fullmatch(heading) or len(different) < len(cells):
        return True
    return not ID_HEADING.fullmatch(heading) and len(cells) <= LARGEST_ALPHABET


def check_labels(cells: dict[int, str]) -> None:
    """Refuse an empty cell, a spreadsheet's error or a slip. `cells` go by their line numbers."""
    words = Counter(cell for cell in cells.values() if not NUMBER.fullmatch(cell))
    wrong = set(filter(NO_LABEL.fullmatch, words))
    if 2 * words.total() < len(cells):  # Among numbers, these are slips and not classes.
        wrong |= {w for w, n in words.items() if (n == 1 and len(w) > 1) or w in ("NA", "NULL")}
    for number, cell in cells.items():
        if cell in wrong:
            raise UserError(f"line {number} has no label ({cell[:20]!r}). Add it or drop the row.")


def labels_in(cells: dict[int, str]) -> np.ndarray:
    """Numbers if all are, and else texts."""
    check_labels(cells)
    numbers = np.array([to_number(cell) for cell in cells.values()])
    return np.array(list(cells.values())) if np.isnan(numbers).any() else numbers


def to_number(cell: str) -> float:
    return float(cell.replace(",", ".")) if NUMBER.fullmatch(cell) else math.nan
