"""Tables with a label and the pixels of one picture in each row, as on Kaggle."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from paddle_mnist.data.importers.file import CHUNK, File, blaming
from paddle_mnist.data.importers.parts import FORMS, Arrays, Part, natural_order, split_of
from paddle_mnist.data.importers.values import compact
from paddle_mnist.errors import UserError

SEPARATORS = ("\t", ";", "|", ",", " ")  # The comma comes late, as it may be a decimal mark.
LABEL_HEADING = re.compile(r"(label|class|target|digit|category|y)s?|标签|类别")
INDEX_HEADING = re.compile(r"(image.?)?id|index|unnamed: 0|序号|")
NO_LABEL = re.compile(r"|#[A-Z/0]+[!?]?|(?i:nan|n/a|total)|[合总]计|.{256,}")
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
NUMBER_IN_ROW = re.compile(rb"\d[\0\" ]*[,;\t| ]")
Rows = list[tuple[int, str]]  # line numbers and lines


@dataclass(frozen=True)
class Layout:
    separator: str
    first_line: int
    header: str | None
    width: int
    pixels: list[int]  # may still include the label, as its first or last column
    label: int | None


def table_part(file: File) -> Part:
    return Part("table", file.path, file.relative, [file], partial(_read, file))


def looks_like_table(file: File) -> bool:
    """Whether its rows are long enough for pictures, unlike those of a log or a submission."""
    if file.start.lstrip().startswith((b"<", b"{", b"[")):
        return False
    with file.open() as stream:
        lines = stream.read(CHUNK).splitlines()[:50]
    return any(2 * len(NUMBER_IN_ROW.findall(line)) > max(100, len(line) / 30) for line in lines)


def _read(file: File) -> Arrays:
    """The samples, or nothing if the table has no labels."""
    file.refuse_non_data()
    file.check_whole()
    with blaming(file.path):
        layout = _find_layout(file)
        pixels, label = list(layout.pixels), layout.label
        if label is None and _is_square(len(pixels)):
            return {}
        if not _is_square(len(pixels) - (label is None)):
            raise UserError(
                f"line {layout.first_line} has {layout.width} columns. A row must be one label "
                "and a square number of pixels, such as 1 + 784."
            )
        if label is None:
            label = pixels.pop(-1 if _label_is_last(file, layout) else 0)
        images = np.concatenate([_pixels(rows, layout, pixels) for rows in _batches(file, layout)])
        labels = _labels(file, layout, label)
    split = split_of(file.relative)
    return {(split, "images"): images, (split, "labels"): labels}


def _first_row(file: File) -> tuple[int, str, list[str], list[str]]:
    """The first row of numbers: its line number, separator and cells, and the lines above it."""
    above: list[str] = []
    for number, line in islice(file.lines(), 50):
        separator = next((s for s in SEPARATORS if line.count(s) >= 4), ",")
        cells = _cells(line, separator)
        numbers = [cell for cell in cells if NUMBER.fullmatch(cell)]
        counting = [str(n) for n in range(len(numbers) + 1)]  # pandas heads its columns 0, 1, 2...
        counts_up = numbers in (counting[:-1], counting[1:])
        mostly_numbers = len(numbers) >= max(4, sum(map(bool, cells)) / 2)
        if mostly_numbers and not counts_up and not line.startswith("# "):
            return number, separator, cells, above
        above.append(line)
    raise UserError(f"it has no rows of pixels, and is in no other known form. {FORMS}")


def _find_layout(file: File) -> Layout:
    number, separator, cells, above = _first_row(file)
    rows = [_cells(line, separator) for n, line in islice(file.lines(), 60) if n >= number]
    columns = sorted({i for row in rows for i, cell in enumerate(row[: len(cells)]) if cell})
    for header in sorted(above, key=lambda line: -len(set(_cells(line, separator)))):
        headings = [cell.lower() for cell in _cells(header.lstrip("# "), separator)]
        if sum(map(bool, headings)) > len(columns) / 2 and len(headings) > 4:
            width = max(columns[-1], max(i for i, text in enumerate(headings) if text)) + 1
            return Layout(separator, number, header, width, *_columns_by_name(headings))
    return Layout(separator, number, None, columns[-1] + 1, columns, None)


def _columns_by_name(headings: list[str]) -> tuple[list[int], int | None]:
    columns = [i for i, text in enumerate(headings) if not INDEX_HEADING.fullmatch(text)]
    labels = [i for i in columns if LABEL_HEADING.fullmatch(headings[i])]
    patterns = {i: re.sub(r"\d+", "0", headings[i]) for i in columns}
    commonest, count = Counter(patterns.values()).most_common(1)[0] if columns else ("", 0)
    if count < len(columns) / 2:
        return [i for i in columns if i not in labels[:1]], next(iter(labels), None)
    # The pixels are headed pixel0, pixel1... or 1x1, 1x2...
    pixels = [i for i in columns if patterns[i] == commonest]
    labels = labels or [i for i in columns if patterns[i] != commonest]
    if len(labels) > 1:
        names = " and ".join(repr(headings[i]) for i in labels[:2])
        raise UserError(f"both {names} could be the label. Head only one column 'label'.")
    return sorted(pixels, key=lambda i: natural_order(headings[i])), next(iter(labels), None)


def _label_is_last(file: File, layout: Layout) -> bool:
    """Without a heading: a corner pixel is nearly always the same, and a label is not."""

    def varies(column: int) -> bool:
        cells = Counter(cell for _, cell in _column(file, layout, column))
        return max(cells.values()) < 0.9 * cells.total() or not NUMBER.fullmatch(max(cells))

    return not varies(layout.pixels[0]) and varies(layout.pixels[-1])


def _batches(file: File, layout: Layout) -> Iterator[Rows]:
    rows = (
        (number, line)
        for number, line in file.lines()
        if number >= layout.first_line and line != layout.header and not _is_comment(line, layout)
    )
    while batch := list(islice(rows, 1 + CHUNK // layout.width)):
        yield batch


def _is_comment(line: str, layout: Layout) -> bool:
    return line.startswith("#") and line.count(layout.separator) < layout.width - 1


def _pixels(rows: Rows, layout: Layout, columns: list[int]) -> np.ndarray:
    separator = layout.separator
    lines = [line if separator == "," else line.replace(",", ".") for _, line in rows]
    for number, line in rows:
        if line.count(separator) >= layout.width and any(_cells(line, separator)[layout.width :]):
            raise UserError(f"line {number} has more than the {layout.width} columns of the rest.")
    whole = not any(sign in line for line in lines for sign in ".eEnN")  # Those parse faster.
    dtype = np.int64 if whole else np.float32
    load = partial(np.loadtxt, dtype=dtype, comments=None, quotechar='"', ndmin=2)
    try:
        values = load(lines, delimiter=separator.strip(" ") or None, usecols=columns)
        if len(values) == len(rows) and np.isfinite(values).all():
            return compact(values)
    except ValueError:
        pass
    # Cell by cell is slow, but accepts more spellings and can say where a fault is.
    return np.array([[*_numbers(*row, layout, columns)] for row in rows], np.float32)


def _numbers(number: int, line: str, layout: Layout, columns: list[int]) -> Iterator[float]:
    cells = _cells(line, layout.separator)
    if len(cells) <= max(columns):
        raise UserError(f"line {number} has {len(cells)} of {layout.width} columns. Is it cut off?")
    for column in columns:
        if not NUMBER.fullmatch(cell := cells[column]):
            raise UserError(f"line {number}, column {column + 1} is {cell[:20]!r}, not a number.")
        yield float(cell.replace(",", "."))


def _labels(file: File, layout: Layout, column: int) -> np.ndarray:
    cells = dict(_column(file, layout, column))
    words = Counter(cell for cell in cells.values() if not NUMBER.fullmatch(cell))
    wrong = set(filter(NO_LABEL.fullmatch, words))
    if 2 * words.total() < len(cells):  # Among numbers, these are slips and not classes.
        wrong |= {w for w, n in words.items() if (n == 1 and len(w) > 1) or w in ("NA", "NULL")}
    for number, cell in cells.items():
        if cell in wrong:
            raise UserError(f"line {number} has no label ({cell[:20]!r}). Add it or drop the row.")
    if words:
        return np.array(list(cells.values()))
    return np.array([float(cell.replace(",", ".")) for cell in cells.values()])


def _column(file: File, layout: Layout, column: int) -> Iterator[tuple[int, str]]:
    for rows in _batches(file, layout):
        for number, line in rows:
            if line.count('"') % 2:
                raise UserError(f"line {number} has an unclosed quote. Keep each row on one line.")
            if '"' in line or layout.separator == " ":
                cells = _cells(line, layout.separator)
            else:
                cells = line.split(layout.separator, column + 1)
            yield number, cells[column].strip() if column < len(cells) else ""


def _cells(line: str, separator: str) -> list[str]:
    try:
        (cells,) = csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True)
    except csv.Error:  # not text, or one endless cell
        return []
    return [cell.strip() for cell in cells]


def _is_square(count: int) -> bool:
    return count > 1 and math.isqrt(count) ** 2 == count
