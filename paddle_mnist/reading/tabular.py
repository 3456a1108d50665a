"""Reading a page that has tables: its cells, its rows of boxes, and what is written around them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from paddle_mnist.pictures.boxes import enclosing
from paddle_mnist.pictures.cuts import Cut, box_around
from paddle_mnist.pictures.decode import Photo
from paddle_mnist.pictures.grids import Grid
from paddle_mnist.pictures.grids.contents import Cell
from paddle_mnist.pictures.grids.surroundings import find_surroundings
from paddle_mnist.reading.recogniser import Recogniser
from paddle_mnist.reading.result import SURE_IN_TABLE, UNKNOWN, Field, Table, are_words, joined
from paddle_mnist.reading.upright import (
    Lines,
    doubted,
    legibility,
    likely_turns,
    moved,
    read_cut,
)

SAMPLES = (6, 24)  # So many cells are read every way up; the second if the first leave it open.
FEWEST_WORDS = 4  # It takes so many names in a column to doubt a number that reads well.
HOPELESS = 0.1  # confidence
LIKE_ONES, RARE = frozenset("/()"), 1 / 3  # signs, and the share of a column that has them
WIDEST_BOX = 1.35  # A cell that is wider than this many heights is meant for more than a digit.
FEWEST_BOXES = 3

Key = tuple[int, int]  # the numbers of a grid and of a cell in it


def read_tables(
    recogniser: Recogniser, photo: Photo, grids: list[Grid]
) -> tuple[list[Table], Lines, int]:
    """The tables and the loose lines from top to bottom, and the degrees that make them upright."""
    cells, adviser = _Cells(recogniser, photo, grids), recogniser.adviser
    turn, *rivals = (cells if adviser is recogniser else _Cells(adviser, photo, grids)).ways_up()
    tables = [cells.table(index, turn, rivals) for index in range(len(grids))]
    lines = _loose_lines(recogniser, photo, grids, turn)
    if rivals and turn:
        lines = [list(map(doubted, line)) for line in lines]

    down = Cut(photo.pixels).turned(turn).steps[1]

    def depth(thing: Field | Table) -> float:
        x, y, width, height = thing.box
        return (x + width / 2, y + height / 2) @ down

    for index, table in enumerate(tables):
        numbers, is_all = _boxed_numbers(table)
        tables[index] = replace(table, is_one_field=is_all)
        for line in numbers:
            lines.insert(sum(depth(other[0]) < depth(line[0]) for other in lines), line)
    tables = [
        replace(table, after=sum(depth(line[0]) < depth(table) for line in lines))
        for table in sorted(tables, key=depth)
    ]
    return tables, lines, 90 * turn


def _loose_lines(recogniser: Recogniser, photo: Photo, grids: list[Grid], turn: int) -> Lines:
    around, shrunk_by = find_surroundings(photo.grey, grids), photo.frame.shrunk_by
    lines = []
    sheet = around.cut.turned(turn).scaled(shrunk_by)
    for line in read_cut(recogniser, sheet, photo.size, _as_phrases):
        kept = []
        for field in line:
            assert field.cut
            if not around.touches_desk(field.cut.corners() / shrunk_by):
                kept.append(field)
            elif len(field.items) > 1 and field.status == "ok":  # Else it is the sheet's edge.
                kept.append(doubted(field))
        lines.append(kept)
    return [line for line in lines if line]


class _Cells:
    """The cells of one page. Each is read at most once for each way up."""

    def __init__(self, recogniser: Recogniser, photo: Photo, grids: list[Grid]) -> None:
        self.recogniser, self.grids = recogniser, grids
        self.size, self.shrunk_by = photo.size, photo.frame.shrunk_by
        self.written = [
            (index, key)
            for index, grid in enumerate(grids)
            for key, cell in grid.cells.items()
            if cell.writing is not None
        ]
        self._fields: dict[tuple[Key, int], Field] = {}

    def ways_up(self) -> list[int]:
        """The best turn, followed by those that read about as well."""
        turns = [0, 1, 2, 3]
        shuffled = np.random.default_rng(0).permutation(len(self.written))
        for count in SAMPLES:
            keys = [self.written[at] for at in shuffled[:count]]
            self._read(keys, turns)
            scores = {t: legibility([self._fields[key, t] for key in keys]) for t in turns}
            if not any(scores.values()):
                continue
            # A first few cells only rule out the turns that read less than half as well.
            turns = [turn for turn in turns if 2 * scores[turn] + 1 > max(scores.values())]
            if len(turns) == 1:
                break
        return likely_turns({turn: scores[turn] for turn in turns})

    def table(self, index: int, turn: int, rivals: list[int]) -> Table:
        rows = self._rows(index, turn)
        for rival in rivals:  # Where the page could be either way up, so could the answers.
            other = self._rows(index, rival)
            has_numbers = legibility([cell for row in other for cell in row]) > 0
            if has_numbers and _texts(other) != _texts(rows):
                rows = [[doubted(cell) if cell.text else cell for cell in row] for row in rows]
        rows[0] = _as_words(rows[0], doubt=False)
        columns = [
            _as_words(_without_odd_signs(column), doubt=True) for column in zip(*rows, strict=True)
        ]
        outline = self.grids[index].outline * self.shrunk_by
        rows = [list(map(_held_to_more, row)) for row in zip(*columns, strict=True)]
        return Table(box_around(outline, self.size), rows)

    def _rows(self, index: int, turn: int) -> Lines:
        grid, quarters = self.grids[index], self._quarters(index, turn)
        self._read([key for key in self.written if key[0] == index], [turn])
        rows: Lines = []
        done = set()
        for owners in np.rot90(grid.owners, quarters).tolist():
            rows.append([])
            for key in owners:
                cell = grid.cells[key]
                box = box_around(cell.corners * self.shrunk_by, self.size)
                field = None if key in done else self._fields.get(((index, key), turn))
                field = field and self._vetted(field, cell, quarters)
                cut = cell.cut.turned(quarters).scaled(self.shrunk_by)
                rows[-1].append(replace(field or Field("", 1, box), box=box, cut=cut))
                done.add(key)
        return rows

    def _read(self, keys: list[Key], turns: list[int]) -> None:
        jobs = [(key, turn) for key in keys for turn in turns if (key, turn) not in self._fields]
        crops = [self.grids[at].cells[key].crop(self._quarters(at, t)) for (at, key), t in jobs]
        fields = self.recogniser.read_crops([crop.pixels for crop in crops])
        for job, crop, field in zip(jobs, crops, fields, strict=True):
            self._fields[job] = moved(
                _number_or_word(field), crop.scaled(self.shrunk_by), self.size
            )

    def _vetted(self, field: Field, cell: Cell, quarters: int) -> Field:
        """The network sees only a crop. What lies around it may speak against the reading."""
        if not field.text:
            return replace(field, text=UNKNOWN, confidence=0) if cell.is_bold else field
        x, y, width, height = enclosing([item.box for item in field.items] or [field.box])
        right, bottom = self.size
        is_cut_off = min(x, y, right - x - width, bottom - y - height) <= 0
        return field if cell.is_one_piece(quarters) and not is_cut_off else doubted(field)

    def _quarters(self, index: int, turn: int) -> int:
        """Near 45 degrees, two tables of one page may have been flattened a quarter turn apart."""
        return turn + round(self.grids[0].angle - self.grids[index].angle)


def _number_or_word(field: Field) -> Field:
    """On a sheet, digits among letters, and digits that can hardly be made out, are letters."""
    is_word = UNKNOWN in field.text or (field.text and field.confidence < HOPELESS)
    return replace(field, text=UNKNOWN, confidence=0, items=[]) if is_word else field


def _as_phrases(line: list[Field]) -> list[Field]:
    """Words side by side, as in a title, are one `?`."""
    runs = groupby(map(_number_or_word, line), lambda field: field.text == UNKNOWN)
    return [
        each
        for is_word, run in runs
        for each in ([replace(joined(list(run)), text=UNKNOWN)] if is_word else run)
    ]


def _held_to_more(cell: Field) -> Field:
    return replace(cell, sure_from=SURE_IN_TABLE) if cell.text else cell


def _texts(rows: Lines) -> list[list[str]]:
    return [[cell.text for cell in row] for row in rows]


def _without_odd_signs(column: Sequence[Field]) -> list[Field]:
    """Among plain numbers, a rare `2/3` or `(5` is as likely to be 213 or 15."""
    is_odd = [not LIKE_ONES.isdisjoint(cell.text) for cell in column]
    numbers = sum(bool(cell.items) for cell in column)
    is_rare = sum(is_odd) <= RARE * numbers
    return [doubted(c) if odd and is_rare else c for c, odd in zip(column, is_odd, strict=True)]


def _as_words(cells: list[Field], doubt: bool) -> list[Field]:
    """Among words, an unsure number is one more of them; with `doubt`, no number is sure."""
    if not are_words(cells):
        return cells
    doubt &= sum(cell.text == UNKNOWN for cell in cells) >= FEWEST_WORDS

    def revised(cell: Field) -> Field:
        if cell.status == "unsure" and cell.text:
            return replace(cell, text=UNKNOWN, confidence=0, items=[])
        return doubted(cell) if doubt and cell.text else cell

    return list(map(revised, cells))


def _boxed_numbers(table: Table) -> tuple[Lines, bool]:
    """The numbers that are written a digit to a box, and whether the table holds nothing else."""

    def is_boxed(cell: Field) -> bool:
        assert cell.cut
        height, width = cell.cut.pixels.shape
        return cell.status != "blank" and width < WIDEST_BOX * height

    lines, boxed = [], 0
    for row in table.rows:
        runs = [list(run) for is_run, run in groupby(row, is_boxed) if is_run]
        runs = [run for run in runs if _are_digits(run)]
        if sum(map(len, runs)) >= FEWEST_BOXES:
            lines.append([_one_number(run) for run in runs])
            boxed += sum(map(len, runs))
    is_all = boxed == sum(cell.status != "blank" for row in table.rows for cell in row)
    # In a larger table, small marks side by side are not one number.
    return (lines, is_all and boxed > 0) if is_all or len(table.rows) == 1 else ([], False)


def _are_digits(boxes: list[Field]) -> bool:
    return sum(len(box.text) == 1 and box.text.isdigit() for box in boxes) > len(boxes) / 2


def _one_number(boxes: list[Field]) -> Field:
    cuts = [box.cut for box in boxes if box.cut]
    height = min(len(cut.pixels) for cut in cuts)
    pixels = np.hstack([cut.pixels[:height] for cut in cuts])
    length = cuts[-1].corners()[1] - cuts[0].origin
    steps = np.array([length / pixels.shape[1], cuts[0].steps[1]])
    number = replace(joined(boxes), cut=Cut(pixels, cuts[0].origin, steps))
    return number if len(number.text) == len(boxes) else doubted(number)
