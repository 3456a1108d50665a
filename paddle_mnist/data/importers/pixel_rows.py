"""Tables with a label and the pixels of one picture in each row, as on Kaggle."""

import csv
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from paddle_mnist.data.importers.file import CHUNK, File, blaming
from paddle_mnist.data.importers.labelling import (
    NUMBER,
    columns_by_name,
    label_column,
    labels_in,
    to_number,
)
from paddle_mnist.data.importers.parts import (
    FORMS,
    PartArrays,
    SetPart,
    Wanted,
    split_of,
)
from paddle_mnist.data.importers.values import compact
from paddle_mnist.errors import UserError

SEPARATORS = ["\t", ";", "|", ",", " "]
NUMBER_IN_ROW = re.compile(rb"\d[\0\" ]*[,;\t| ]")
NumberedLines = list[tuple[int, str]]  # line numbers and lines


@dataclass(frozen=True)
class TableColumns:
    separator: str
    first_line: int
    header: str | None
    width: int
    pixels: list[int]  # may still include the label, as its first or last column
    others: dict[int, str]  # the headings of the columns that may be the label


def table_part(file: File) -> SetPart:
    return SetPart("table", file.path, file.relative, [file], partial(_read, file))


def looks_like_table(file: File) -> bool:
    """Whether its rows are long enough for pictures, unlike those of a log or a submission."""
    if file.start.lstrip().startswith((b"<", b"{", b"[")):
        return False
    with file.open() as stream:
        lines = stream.read(CHUNK).splitlines()[:50]
    return any(2 * len(NUMBER_IN_ROW.findall(line)) > max(100, len(line) / 30) for line in lines)


def _read(file: File, wanted: Wanted) -> PartArrays:
    """The samples, or nothing if the table lacks the labels that are wanted."""
    file.refuse_non_data()
    file.check_whole()
    split = split_of(file.relative)
    with blaming(file.path):
        if not file.is_text:
            raise UserError(f"it is a binary file in no known form. {FORMS}")
        layout = _find_layout(file)
        pixels, others = list(layout.pixels), layout.others
        if not others and _is_square(len(pixels) - 1):
            others = {pixels.pop(-1 if _label_is_last(file, layout) else 0): ""}
        if not _is_square(len(pixels)):
            raise UserError(
                f"line {layout.first_line} has {layout.width} columns. A row must be one label "
                "and a square number of pixels, such as 1 + 784."
            )
        cells = {i: dict(_column(file, layout, i)) for i in others if wanted.labelled}
        label = label_column({i: (others[i], list(cells[i].values())) for i in cells})
        if label is None and wanted.labelled:
            return {}
        images = np.concatenate([_pixels(rows, layout, pixels) for rows in _batches(file, layout)])
        if label is None:
            return {(split, "images"): images}
        return {(split, "images"): images, (split, "labels"): labels_in(cells[label])}


def _first_row(file: File) -> tuple[int, str, list[str], list[str]]:
    """The first row of numbers: its line number, separator and cells, and the lines above it."""
    from clevercsv import Sniffer  # The csv module's own takes a decimal comma for the separator.

    above: list[str] = []
    for number, line in islice(file.lines(), 50):
        dialect = Sniffer().sniff(line[:2000], SEPARATORS)
        separator = (dialect and dialect.delimiter) or ","
        cells = _cells(line, separator)
        numbers = [cell for cell in cells if NUMBER.fullmatch(cell)]
        counting = [str(n) for n in range(len(numbers) + 1)]  # pandas heads its columns 0, 1, 2...
        counts_up = numbers in (counting[:-1], counting[1:])
        mostly_numbers = len(numbers) >= max(4, sum(map(bool, cells)) / 2)
        if mostly_numbers and not counts_up and not line.startswith("# "):
            return number, separator, cells, above
        above.append(line)
    raise UserError(f"it has no rows of pixels, and is in no other known form. {FORMS}")


def _find_layout(file: File) -> TableColumns:
    number, separator, cells, above = _first_row(file)
    rows = [_cells(line, separator) for n, line in islice(file.lines(), 60) if n >= number]
    columns = sorted({i for row in rows for i, cell in enumerate(row[: len(cells)]) if cell})
    for header in sorted(above, key=lambda line: -len(set(_cells(line, separator)))):
        headings = [cell.lower() for cell in _cells(header.lstrip("# "), separator)]
        if sum(map(bool, headings)) > len(columns) / 2 and len(headings) > 4:
            named = max(i for i, text in enumerate(headings) if text) + 1
            pixels, others = columns_by_name(headings)
            _check_header(named, max([*pixels, *others], default=0) + 1, rows)
            return TableColumns(
                separator, number, header, max(columns[-1] + 1, named), pixels, others
            )
    return TableColumns(separator, number, None, columns[-1] + 1, columns, {})


def _check_header(named: int, needed: int, rows: list[list[str]]) -> None:
    """Where the rows agree with each other and not with the header, the header is at fault."""
    too_short = all(any(map(NUMBER.fullmatch, row[named:])) for row in rows)
    too_long = len(rows) > 1 and all(len(row) < needed for row in rows)
    if too_short or too_long:
        raise UserError(
            f"its header names {named} columns, but its rows have {len(rows[0])}. "
            "Give each column one heading."
        )


def _label_is_last(file: File, layout: TableColumns) -> bool:
    """Without a heading: a corner pixel takes the values that its neighbour does, a label not."""
    ends = [*layout.pixels[:2], *layout.pixels[:-3:-1]]
    # Rows from all over the file, which may be sorted by class.
    lines = (line for rows in _batches(file, layout) for _, line in rows[:: 1 + len(rows) // 100])
    cells = (_cells(line, layout.separator) for line in lines)
    values = np.array([[to_number(row[i]) for i in ends] for row in cells if len(row) > ends[2]]).T
    first, last = _unlikeness(*values[:2]), _unlikeness(*values[2:])
    if last < 0.1 or first > 2 * last:
        return False
    if last > 2 * first:
        return True
    raise UserError(
        "it has no header, and either its first or its last column could be the label. "
        "Add a header row that calls that column 'label'."
    )


def _unlikeness(values: np.ndarray, pixels: np.ndarray) -> float:
    """From 0 to 1, as in the Kolmogorov-Smirnov test. Text is no pixel; zeros and fractions are."""
    if np.isnan(values).mean() > 0.5:
        return np.inf
    if not values.any() or (values % 1 > 0).mean() > 0.1:
        return 0
    levels = np.union1d(values, pixels)
    below = [np.searchsorted(np.sort(some), levels, "right") for some in (values, pixels)]
    return float(np.abs(below[0] - below[1]).max() / len(values))


def _batches(file: File, layout: TableColumns) -> Iterator[NumberedLines]:
    rows = (
        (number, line)
        for number, line in file.lines()
        if number >= layout.first_line and line != layout.header and not _is_comment(line, layout)
    )
    while batch := list(islice(rows, 1 + CHUNK // layout.width)):
        yield batch


def _is_comment(line: str, layout: TableColumns) -> bool:
    return line.startswith("#") and line.count(layout.separator) < layout.width - 1


def _pixels(rows: NumberedLines, layout: TableColumns, columns: list[int]) -> np.ndarray:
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


def _numbers(number: int, line: str, layout: TableColumns, columns: list[int]) -> Iterator[float]:
    cells = _cells(line, layout.separator)
    if len(cells) <= max(columns):
        raise UserError(f"line {number} has {len(cells)} of {layout.width} columns. Is it cut off?")
    for column in columns:
        if not NUMBER.fullmatch(cell := cells[column]):
            raise UserError(f"line {number}, column {column + 1} is {cell[:20]!r}, not a number.")
        yield to_number(cell)


def _column(file: File, layout: TableColumns, column: int) -> Iterator[tuple[int, str]]:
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
