"""Ink → the marks that are writing, without rules, glare, page edges and frames."""

import cv2
import numpy as np

from paddle_mnist.pictures.boxes import Box
from paddle_mnist.pictures.edges import find_edges
from paddle_mnist.pictures.filters import block, stroke_width
from paddle_mnist.pictures.ink import Levels, measure
from paddle_mnist.pictures.marks import MOST_COMPARED, Mark, Marks, connect, mended, merged
from paddle_mnist.pictures.rules import without_rules

ROUNDS = 4  # Each may uncover paler clutter: a desk, then a frame, then an underline.
MOST_CLUTTER = 100  # marks, the largest: a frame or an underline is among them
GLARE_WIDTH = 2.5  # strokes; a patch that is wider and pale is glare or a smudge
GLARE_SHADE = 0.65  # of the pen: up to here such a patch goes wholly
UNDERLINE = 8  # widths over height
LONGER_THAN_BAR = 1.3  # of a digit's height: the foot of a 1 or a 2 is shorter

# A frame
FRAMED = 0.25  # of its height is taken by the marks inside, summed
SPECK = 0.04  # of its height: such a mark inside does not count
WIDE_FRAME = 1.8  # widths over height: no 0 is so wide, so its middle need not be empty
HOLLOW = 4  # times its ink, at least, lies within it
ROUND = 0.7  # of its box lies within it; a ring encloses 0.79


def find_marks(ink: np.ndarray, sheet: np.ndarray | None) -> Marks:
    levels = measure(ink, sheet)
    ink = np.maximum(ink, levels.paper) - np.uint8(levels.paper)
    if not levels.is_blank:
        ink = without_rules(_without_glare(ink, levels.pen), levels)
    # Clutter may be far darker than the pen, so the pen is measured again once it is gone.
    for _ in range(ROUNDS):
        found = connect(ink, Levels(0, levels.grain, measure(ink, None).pen))
        clutter = find_edges(found, sheet) + _frames(found) + _underlines(found)
        if not clutter:
            break
        mask = found.mask(merged(clutter), Box(0, 0, *ink.shape[::-1]))
        ink = ink * (cv2.dilate(mask, block(3 + max(ink.shape) // 150)) == 0)
    return mended(found)


def _without_glare(ink: np.ndarray, pen: int) -> np.ndarray:
    """Take away what is pale and far wider than the strokes."""
    width = stroke_width(ink, above=pen * 6 // 10)
    haze = cv2.morphologyEx(ink, cv2.MORPH_OPEN, block(round(GLARE_WIDTH * width) + 4))
    paleness = np.interp(np.arange(256), (GLARE_SHADE * pen, pen), (255, 0)).astype(np.uint8)
    return cv2.subtract(ink, cv2.multiply(haze, cv2.LUT(ink, paleness), scale=1 / 255))


def _underlines(found: Marks) -> list[Mark]:
    """Flat strokes that run below several marks."""
    drawn = [mark.box for mark in found.marks[:MOST_COMPARED] if mark.is_drawn]
    return [
        mark
        for mark in found.marks[:MOST_CLUTTER]
        if mark.box.width > UNDERLINE * mark.box.height
        and sum(_stands_on(box, mark.box) for box in drawn) >= 2
    ]


def _stands_on(box: Box, line: Box) -> bool:
    is_above = box.centre[1] < line.top and line.top - box.bottom < box.height
    return (
        is_above
        and box.shared_width(line) > box.width / 2
        and line.width > LONGER_THAN_BAR * box.height
    )


def _frames(found: Marks) -> list[Mark]:
    """Boxes and rings around writing."""
    drawn = [mark for mark in found.marks[:MOST_COMPARED] if mark.is_drawn]
    frames = []
    for mark in found.marks[:MOST_CLUTTER]:
        box = mark.box
        inside = box.grown(-1)
        heights = [
            other.box.height / box.height
            for other in drawn
            if other.box.within(inside) == other.box and not found.is_paler(other, than=mark)
        ]
        if sum(height for height in heights if height > SPECK) < FRAMED:
            continue
        hull = cv2.contourArea(cv2.convexHull(cv2.findNonZero(found.mask(mark, box))))
        core = box.grown(-min(box.width, box.height) // 3)
        is_hollow = box.width > WIDE_FRAME * box.height or not found.mask(mark, core).any()
        if is_hollow and hull > max(ROUND * box.width * box.height, HOLLOW * mark.area):
            frames.append(mark)
    return frames
