"""Ink that was taken for dirt, but that may be writing and so change the value."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from paddle_mnist.pictures.boxes import Box
from paddle_mnist.pictures.ink import FAINTEST, has_both_polarities
from paddle_mnist.pictures.marks import Mark, Marks, connect, merged
from paddle_mnist.pictures.page import Page
from paddle_mnist.pictures.words import BODY, MINUS_SHAPE, Word

MOST_LEFTOVERS = 60  # Only the largest are looked at.
SMALLEST = 0.12  # of the writing's height. No one mixes digits that differ more in size.
PALER_PEN = 0.35  # of the darkest pen: a pencil beside ink
CLEAR_OF_GRAIN = 14  # times the paper's grain
AS_DARK = 0.6  # of the pen
LOWEST = 12  # pixels
DIGIT_SHAPE = (0.3, 3)  # widths over height
ROW_LEVEL = 0.7  # of their height is shared by neighbours in a row
LARGEST = 2.5  # times the writing's height

# Where a sign would stand, in the writing's heights
MINUS_LENGTH = (0.2, 1.5)
MINUS_REACH = 4  # before the first digit
MINUS_LEVEL = 0.2  # from its middle
POINT_REACH = 3  # between two digits
POINT_LEVEL = 0.25  # from their foot


def with_doubts(page: Page) -> list[list[Word]]:
    """The page's lines, with `is_doubted` set on the word nearest to each such mark."""
    lines, found = page.lines, page.found
    if not lines:
        return lines
    words = [(word, line) for line in lines for word in line]
    wholes = [merged(word.glyphs) for word, _ in words]
    boxes = np.array([whole.box for whole in wholes])
    doubted = {id(word) for word, _ in words} if has_both_polarities(page.pixels) else set()
    leftovers = _leftovers(found, merged(wholes))[:MOST_LEFTOVERS]
    for mark in leftovers:
        centre = np.array(mark.box.centre)
        nearest = np.hypot(*(centre - centre.clip(boxes[:, :2], boxes[:, 2:])).T).argmin()
        word, line = words[nearest]
        may_be_sign = _may_be_minus(mark.box, word) or _may_be_point(mark.box, line)
        if may_be_sign or _may_be_digit(mark, word, found, leftovers):
            doubted.add(id(word))
    return [[replace(word, is_doubted=id(word) in doubted) for word in line] for line in lines]


def _leftovers(found: Marks, writing: Mark) -> list[Mark]:
    """The marks that a far paler pen would have made, except those that touch the writing."""
    levels = found.levels
    pale_pen = min(
        levels.pen, max(PALER_PEN * levels.pen, CLEAR_OF_GRAIN * levels.grain, 3 * FAINTEST)
    )
    rest = connect(found.ink, replace(levels, pen=int(pale_pen)))
    touched = np.bincount(rest.labels[writing.box.window][found.mask(writing, writing.box) == 1])
    taken = set(np.flatnonzero(touched).tolist())
    return [mark for mark in rest.marks if mark.labels[0] not in taken]


def _may_be_digit(mark: Mark, word: Word, found: Marks, others: list[Mark]) -> bool:
    """Writing may be pale or small, but what is both is dirt, unless it stands in a row."""
    box, (height, width) = mark.box, found.ink.shape
    is_dark = found.ink[box.window].max() > AS_DARK * found.levels.pen
    is_cut_off = 0 in (box.left, box.top, width - box.right, height - box.bottom)
    return (
        mark.is_drawn
        and not is_cut_off
        and max(LOWEST, (SMALLEST if is_dark or _is_in_row(mark, others) else BODY) * word.height)
        < box.height
        < LARGEST * word.height
        and DIGIT_SHAPE[0] < box.width / box.height < DIGIT_SHAPE[1]
    )


def _is_in_row(mark: Mark, others: list[Mark]) -> bool:
    box = mark.box
    return any(
        other is not mark
        and other.is_drawn
        and box.shared_height(other.box) > ROW_LEVEL * max(box.height, other.box.height)
        and box.shared_width(other.box) > -box.height
        for other in others
    )


def _may_be_minus(box: Box, word: Word) -> bool:
    first = word.bodies[0].box
    return (
        box.width > MINUS_SHAPE * box.height
        and MINUS_LENGTH[0] < box.width / word.height < MINUS_LENGTH[1]
        and 0 < first.left - box.centre[0] < MINUS_REACH * word.height
        and abs(box.centre[1] - first.centre[1]) < MINUS_LEVEL * first.height
    )


def _may_be_point(box: Box, line: list[Word]) -> bool:
    (x, y), height = box.centre, line[0].height
    digits = [body.box for word in line for body in word.bodies]
    return box.width < 2 * box.height < height and any(
        left.right < x < right.left < left.right + POINT_REACH * height
        and abs(y - left.bottom) < POINT_LEVEL * height
        for left, right in pairwise(digits)
    )
