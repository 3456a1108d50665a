"""Which way is up: the way in which the most digits can be read."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from paddle_mnist.errors import UserError
from paddle_mnist.pictures.cuts import Cut, box_around
from paddle_mnist.pictures.decode import Photo
from paddle_mnist.reading.recogniser import Recogniser
from paddle_mnist.reading.result import DOUBTED, UNKNOWN, Field
from paddle_mnist.reading.whole import ObjectRecogniser

Lines = list[list[Field]]

CLEAR_LEAD = 0.7  # About one digit that reads well one way and not the other settles it.
MOST_COUNTED = 3  # digits of one field, so that one long misreading cannot outvote the rest
UNREADABLE = 0.6  # A picture whose fields average less confidence than this is tried turned.
LEAST_PROOF = 2.4  # Turned, a letter may pass for a digit; but hardly three, or three for sure.
ONE_LINE = 2  # A picture this many times as wide as high is a line of writing, never sideways.
MARGIN = 0.25  # of a field's height, is kept around its picture


def legibility(fields: Sequence[Field]) -> float:
    """About how many digits were read rightly."""
    return sum(
        each.confidence * min(sum(map(str.isdigit, each.text)), MOST_COUNTED)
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
    fields = [each for line in lines for each in line]
    confidence = np.mean([each.confidence for each in fields] or [1])
    if confidence >= UNREADABLE or isinstance(recogniser, ObjectRecogniser):
        return placed_lines(lines, photo), 0
    turns = (2,) if photo.size[0] > ONE_LINE * photo.size[1] else (1, 2, 3)
    ways = {turn: read_turned(recogniser, photo, turn) for turn in turns}
    scores = {turn: legibility([f for line in ways[turn] for f in line]) for turn in turns}
    best, *rivals = likely_turns({0: legibility(fields), **scores})
    if best == 0 or scores[best] < max(LEAST_PROOF, 2 * legibility(fields)):
        return placed_lines(lines, photo), 0
    found = placed_lines(ways[best], photo, best)
    return [list(map(doubted, line)) for line in found] if rivals else found, 90 * best


def read_turned(recogniser: Recogniser, photo: Photo, turn: int) -> Lines:
    """Boxes are those of the turned picture."""
    pixels = np.ascontiguousarray(np.rot90(photo.pixels, turn))
    try:
        found = recogniser.find(Photo(pixels, photo.size[::-1] if turn % 2 else photo.size))
    except UserError:  # Too many marks to be handwriting.
        return []
    return recogniser.read_pages([found])[0]


def placed_lines(lines: Lines, photo: Photo, turn: int = 0) -> Lines:
    """Give each field of a turned picture its cut-out, and its box in the picture as it is."""
    shrunk_by = photo.frame.shrunk_by
    page = Cut(photo.pixels, steps=np.eye(2) * shrunk_by).turned(turn)
    full_size = replace(page, steps=page.steps / shrunk_by)

    def place(field: Field) -> Field:
        x, y, width, height = (round(side / shrunk_by) for side in field.box)
        cut = page.part((x, y, width, height), 1 + round(MARGIN * height))
        return replace(moved(field, full_size, photo.size) if turn else field, cut=cut)

    return [list(map(place, line)) for line in lines]


def moved(field: Field, cut: Cut, size: tuple[int, int]) -> Field:
    """A field that was read in `cut`, with its boxes in the whole picture of this size."""
    items = [replace(item, box=box_around(cut.corners(item.box), size)) for item in field.items]
    return replace(field, box=box_around(cut.corners(field.box), size), items=items)
