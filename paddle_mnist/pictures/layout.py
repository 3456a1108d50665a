"""Marks → lines, in reading order."""

import math
from statistics import median

import numpy as np

from paddle_mnist.pictures.boxes import Box
from paddle_mnist.pictures.marks import MOST_COMPARED, Mark, merged, usual_height
from paddle_mnist.pictures.words import BODY, MINUS_SHAPE, Word, to_glyphs, to_words

TWO_LINES = (1.6, 2.8)  # How many digits high a mark is that two touching lines share.
FLAT = 6  # A mark so many times as wide as high is no digit.
SMALLER_LINE = 0.2  # of the largest writing's height; what is smaller is dirt
SMALLER_DIGIT = 0.3  # the same, for a digit with no neighbour
LOWEST_LINE = 8  # pixels
LEVEL = 0.3  # of a mark's height is level with the line that it continues
WELL_LEVEL = 0.5  # the same, for a stub to join a longer line
STEEPEST = 0.5  # slope of a line
FANNED = 0.1  # Tops and feet whose slopes differ by more show no tilt.

# How far a small mark may stand from its digit, in the digit's heights
BESIDE = 1.3
MINUS_BESIDE = 2.5
ABOVE = 0.3  # or below
GRAIN = (0.7, 0.03)  # of the pen's width and of the height: a mark below both is no point

# A digit that is broken across the middle
TALLEST_WHOLE = 1.6  # times the usual line's height
WIDEST_WHOLE = 0.9  # of its height
BREAK = 0.07  # of its height, between the halves
MOST_BITS = 3  # An open 4 falls into so many.
LIKE_HEIGHT = 0.6  # Digits of one line differ less than this.


def arrange(marks: list[Mark]) -> list[list[Word]]:
    """Lines of words. Marks that belong to no line are dirt."""
    lines: list[list[Mark]] = []
    largest = usual_height(marks) if marks else 0
    marks = [part for mark in marks for part in _parted(mark, marks, largest)]
    while marks:  # Large writing first, then any smaller writing among the marks left over.
        height = usual_height(marks)
        found = _chain([mark for mark in marks if mark.box.height >= BODY * height])
        marks = _attach([mark for mark in marks if mark.box.height < BODY * height], found)
        marks = [
            m
            for m in marks
            if m.is_drawn and m.box.height > max(LOWEST_LINE, SMALLER_LINE * largest)
        ]
        lines += [
            line for line in found if len(line) > 1 or line[0].box.height > SMALLER_DIGIT * largest
        ]
    lines = _join_pieces(_without_rules(lines))
    tilts = [_tilt(line) for line in lines]
    page_tilt = median([tilt for tilt in tilts if tilt] or [0])

    def level(line: list[Mark]) -> float:
        x, y = merged(line).box.centre
        return y - x * math.tan(page_tilt)

    order = sorted(zip(lines, tilts, strict=True), key=lambda pair: level(pair[0]))
    return [to_words(line, tilt) for line, tilt in order]


def _parted(mark: Mark, marks: list[Mark], height: int) -> list[Mark]:
    """Digits of two lines that touch are cut apart, where each half has a digit beside it."""
    box = mark.box
    if not TWO_LINES[0] * height < box.height < TWO_LINES[1] * height:
        return [mark]
    near = [
        other.box
        for other in marks[:MOST_COMPARED]
        if BODY * height < other.box.height < TWO_LINES[0] * height
        and -height < other.box.shared_width(box) < other.box.width / 2
    ]
    above = [other for other in near if abs(other.top - box.top) < height / 3]
    below = [other for other in near if abs(other.bottom - box.bottom) < height / 3]
    if not (above and below) or above[0].shared_height(below[0]) > 0:
        return [mark]
    middle = (above[0].bottom + below[0].top) // 2
    halves = box._replace(bottom=middle), box._replace(top=middle)
    return [Mark(mark.labels, half, mark.area // 2) for half in halves]


def _without_rules(lines: list[list[Mark]]) -> list[list[Mark]]:
    """A long flat stroke on a line of its own is a rule, or strikes out an empty row."""
    written = [
        line
        for line in lines
        if any(
            m.box.width < FLAT * m.box.height
            for m in line
            if m.box.height >= BODY * usual_height(line)
        )
    ]
    if not written:
        return lines
    height = max(map(usual_height, written))
    return [line for line in lines if line in written or merged(line).box.width < 2 * height]


def _chain(bodies: list[Mark]) -> list[list[Mark]]:
    """From left to right, each mark continues the line whose end is most nearly level with it."""
    slope = _slope(bodies)
    lines: list[list[Mark]] = []

    def fit(box: Box, line: list[Mark]) -> float:
        return max(_levelness(box, mark.box, slope) for mark in line[-2:])

    for mark in sorted(bodies, key=lambda mark: mark.box.left):
        fits = [fit(mark.box, line) for line in lines]
        if max(fits, default=0) > LEVEL:
            lines[fits.index(max(fits))].append(mark)
        else:
            lines.append([mark])

    # Half of a broken digit may have started a line of its own, level with a longer one.
    lines.sort(key=len, reverse=True)
    for stub in [line for line in lines[:0:-1] if len(line) <= 2]:
        box = merged(stub).box
        for line in lines[: lines.index(stub)]:
            near = sorted(line, key=lambda mark: -mark.box.shared_width(box))[:3]
            if any(_levelness(box, mark.box, slope) > WELL_LEVEL for mark in near):
                line += stub
                lines.remove(stub)
                break
    return lines


def _levelness(box: Box, other: Box, slope: float) -> float:
    """The share of the shorter box that is level with the other, along a slope."""
    rise = slope * (box.centre[0] - other.centre[0])
    shared = min(box.bottom, other.bottom + rise) - max(box.top, other.top + rise)
    return shared / min(box.height, other.height)


def _slope(bodies: list[Mark]) -> float:
    """The page's slope: the usual direction from a mark to its neighbour on the right."""
    if len(bodies) < 4:
        return 0
    centres = np.array([mark.box.centre for mark in bodies[:MOST_COMPARED]])
    dx, dy = (centres[None] - centres[:, None]).transpose(2, 0, 1)
    distance = np.where(abs(dy) < STEEPEST * dx, dx + 2 * abs(dy), np.inf)
    marks = np.flatnonzero(np.isfinite(distance.min(axis=1)))
    pairs = marks, distance.argmin(axis=1)[marks]
    return float(np.median(dy[pairs] / dx[pairs])) if len(marks) >= 3 else 0


def _attach(small: list[Mark], lines: list[list[Mark]]) -> list[Mark]:
    """Give dots, dashes and loose strokes to the nearest line. Return the marks far from any."""
    owners = [line for line in lines for _ in line]
    bodies = [mark for line in lines for mark in line]
    left, top, right, bottom = np.array([mark.box for mark in bodies]).T
    heights = np.array([usual_height(line) for line in lines]).repeat([len(line) for line in lines])
    rest = []
    for mark in small:
        box = mark.box
        beside = np.maximum(np.maximum(left - box.right, box.left - right), 0)
        apart = np.maximum(np.maximum(top - box.bottom, box.top - bottom), 0)
        reach = MINUS_BESIDE if box.width > MINUS_SHAPE * box.height else BESIDE
        distance = np.hypot(beside / reach, apart / ABOVE) / heights
        nearest = int(distance.argmin())
        if distance[nearest] > 1:
            rest.append(mark)
        elif mark.area > min(GRAIN[0] * bodies[nearest].pen, GRAIN[1] * heights[nearest]) ** 2:
            owners[nearest].append(mark)
    return rest


def _join_pieces(lines: list[list[Mark]]) -> list[list[Mark]]:
    """A digit that is broken across the middle looks like two short lines that nearly touch."""
    joined: list[tuple[Box, list[Mark]]] = []
    # Among many lines, it is known how tall a whole digit is.
    tallest = TALLEST_WHOLE * median(map(usual_height, lines)) if len(lines) > 4 else math.inf
    for box, line in sorted(((merged(line).box, line) for line in lines), key=lambda p: p[0].top):
        for index, (above, marks) in enumerate(joined):
            both = merged([Mark((), above, 0), Mark((), box, 0)]).box
            if (
                min(above.width, box.width) / WIDEST_WHOLE < both.height < tallest
                and box.shared_width(above) > -BREAK * both.height
                and box.shared_height(above) > -BREAK * both.height - 1
                and not _are_rows(marks, line)
            ):
                joined[index] = both, marks + line
                break
        else:
            joined.append((box, line))
    return [line for _, line in joined]


def _are_rows(*lines: list[Mark]) -> bool:
    """Whether the lines have more glyphs side by side than a broken digit has pieces."""
    heights = [np.array([glyph.box.height for glyph in to_glyphs(line)]) for line in lines]
    return sum((each > LIKE_HEIGHT * each.max()).sum() for each in heights) > MOST_BITS


def _tilt(line: list[Mark]) -> float:
    """The angle of a line, if it has enough digits to tell."""
    height = usual_height(line)
    boxes = [glyph.box for glyph in to_glyphs(line) if glyph.box.height > LIKE_HEIGHT * height]
    if len(boxes) < 3:
        return 0
    x = [box.centre[0] for box in boxes]
    if x[-1] - x[0] < height:
        return 0
    # Digits that only grow or shrink along the line move its top or its bottom, not both.
    slopes = np.polyfit(x, [(box.top, box.bottom) for box in boxes], 1)[0]
    return math.atan(median([*slopes, 0]) if abs(slopes[0] - slopes[1]) > FANNED else slopes.mean())
