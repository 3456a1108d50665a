"""Which way is up: the way in which the most digits can be read."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from paddle_mnist.errors import UserError
from paddle_mnist.pictures.boxes import enclosing
from paddle_mnist.pictures.cuts import Cut, box_around
from paddle_mnist.pictures.decode import Photo
from paddle_mnist.reading.by_line import LineRecogniser
from paddle_mnist.reading.recogniser import Recogniser
from paddle_mnist.reading.result import DOUBTED, UNKNOWN, Field

Lines = list[list[Field]]

CLEAR_LEAD = 0.7  # About one digit that reads well one way and not the other settles it.
MOST_COUNTED = 3  # digits of one field, so that one long misreading cannot outvote the rest
UNREADABLE = 0.15  # Turned writing reads as "?", or with less confidence than this.
ONE_WAY_UP = set("23457")  # The other digits are digits upside down too.
# Turned, a letter may pass for one digit, so it takes more; upside down, many digits pass.
LEAST_PROOF = {1: 1.2, 2: 1.7, 3: 1.2}
GAIN = 2  # Most pictures are upright: turned, one must read this many times as well.
MOSTLY = 0.75  # So many fields are ok only if upright. Upside down, about a quarter still are.
TALL = 1.2  # Writing that is this many times as high as wide may be a line on its side,
FEWEST_ON_A_PAGE = 3  # ... and so many fields may be several such lines.
MARGIN = 0.25  # of a field's height, is kept around its picture


def legibility(fields: Sequence[Field]) -> float:
    """About how many digits were read rightly. A 0 does not count: it is one every way up."""
    return sum(
        each.confidence * min(sum(digit in "123456789" for digit in each.text), MOST_COUNTED)
        for each in fields
        if UNKNOWN not in each.text
    )


def likely_turns(scores: dict[int, float]) -> list[int]:
    """The turns that no other clearly beats. Of them, leaving the page as it is comes first."""
    close = [turn for turn in scores if scores[turn] > max(scores.values()) - CLEAR_LEAD]
    return sorted(close, key=lambda turn: (turn != 0, -scores[turn]))


def doubted(field: Field) -> Field:
    return replace(field, confidence=min(field.confidence, DOUBTED))


def upright_lines(recogniser: Recogniser, photo: Photo, lines: Lines) -> tuple[Lines, int]:
    """The lines as they were read or, if they only make sense so, turned; and the degrees."""
    page = Cut(photo.pixels).scaled(photo.frame.shrunk_by)
    fields = [each for line in lines for each in line]
    as_read = [[_with_cut(each, page, page.zoom) for each in line] for line in lines]
    if not isinstance(recogniser, LineRecogniser) or not (turns := _worth_trying(fields)):
        return as_read, 0
    ways = {turn: read_cut(recogniser, page.turned(turn), photo.size) for turn in turns}
    scores = {turn: legibility([f for line in ways[turn] for f in line]) for turn in turns}
    best, *rivals = likely_turns(scores)
    # A number on its side falls into single signs, some of which look like digits.
    as_numbers = [each for each in fields if len(each.items) > 1 or best == 2]
    if scores[best] < max(LEAST_PROOF[best], legibility(as_numbers) + CLEAR_LEAD):
        return as_read, 0
    if scores[best] < GAIN * legibility(as_numbers):
        return _all_doubted(as_read), 0
    found = ways[best]
    is_certain = not rivals and any(ONE_WAY_UP & set(f.text) for line in found for f in line)
    return found if is_certain else _all_doubted(found), 90 * best


def _all_doubted(lines: Lines) -> Lines:
    return [list(map(doubted, line)) for line in lines]


def _worth_trying(fields: list[Field]) -> list[int]:
    """The turns that the writing's shape allows, unless it reads well enough as it is."""
    if not fields:
        return []
    sure = [each for each in fields if each.status == "ok"]
    if any(legibility([each]) > 1 for each in sure):  # So the lines run across.
        return [] if len(sure) >= MOSTLY * len(fields) else [2]
    _, _, width, height = enclosing([each.box for each in fields])
    is_lost = min(each.confidence for each in fields) < UNREADABLE
    is_page = len(fields) >= FEWEST_ON_A_PAGE
    is_column = height > TALL * width and (len(fields) > 1 or is_lost)
    sideways = [1, 3] if is_column or (is_lost and is_page) else []
    return [*sideways, 2] if len(fields) > 1 or (is_lost and width > height) else sideways


def read_cut(
    recogniser: Recogniser,
    cut: Cut,
    size: tuple[int, int],
    regroup: Callable[[list[Field]], list[Field]] = list,
) -> Lines:
    """The lines in a turned part of a picture of this size, with their boxes in that picture."""
    try:
        (lines,) = recogniser.read_pages([recogniser.find(np.ascontiguousarray(cut.pixels))])
    except UserError:  # Too many marks to be handwriting.
        return []
    return [[moved(_with_cut(each, cut), cut, size) for each in regroup(line)] for line in lines]


def _with_cut(field: Field, page: Cut, zoom: float = 1) -> Field:
    x, y, width, height = (round(side / zoom) for side in field.box)
    return replace(field, cut=page.part((x, y, width, height), 1 + round(MARGIN * height)))


def moved(field: Field, cut: Cut, size: tuple[int, int]) -> Field:
    """A field that was read in `cut`, with its boxes in the whole picture of this size."""
    items = [replace(item, box=box_around(cut.corners(item.box), size)) for item in field.items]
    return replace(field, box=box_around(cut.corners(field.box), size), items=items)
