"""Ink → the marks that are writing, without rules, glare, page edges and frames."""

import cv2
import numpy as np

from paddle_mnist.pictures.boxes import Box
from paddle_mnist.pictures.edges import find_edges
from paddle_mnist.pictures.filters import block, stroke_width
from paddle_mnist.pictures.ink import Levels, measure
from paddle_mnist.pictures.marks import MOST_COMPARED, Mark, Marks, connect, mended, merged
from paddle_mnist.pictures.rings import find_boxes, free_rings
from paddle_mnist.pictures.rules import without_rules

ROUNDS = 4  # Each may uncover paler clutter: a desk, then a frame, then an underline.
MOST_CLUTTER = 100  # marks, the largest: a frame or an underline is among them
GLARE_WIDTH = 2.5  # strokes; a patch that is wider and pale is glare or a smudge
GLARE_SHADE = 0.65  # of the pen: up to here such a patch goes wholly
UNDERLINE = 8  # widths over height
LONGER_THAN_BAR = 1.3  # of a digit's height: the foot of a 1 or a 2 is shorter


def find_marks(ink: np.ndarray, sheet: np.ndarray | None) -> tuple[Marks, np.ndarray]:
    """The writing, and the ink less its rings: the reader passes over all other clutter."""
    levels, shown = measure(ink, sheet), ink
    ink = np.maximum(ink, levels.paper) - np.uint8(levels.paper)
    if not levels.is_blank:
        ink = without_rules(_without_glare(ink, levels.pen), levels)
    # Clutter may be far darker than the pen, so the pen is measured again once it is gone.
    for _ in range(ROUNDS):
        found = connect(ink, Levels(0, levels.grain, measure(ink, None).pen))
        if (rings := free_rings(found)) is not None:
            ink, shown = ink * ~rings, np.where(rings, levels.paper, shown).astype(np.uint8)
            continue
        clutter = find_edges(found, sheet) + find_boxes(found) + _underlines(found)
        if not clutter:
            break
        mask = found.mask(merged(clutter), Box(0, 0, *ink.shape[::-1]))
        ink = ink * (cv2.dilate(mask, block(3 + max(ink.shape) // 150)) == 0)
    return mended(found), shown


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
