"""Telling a table from lined or squared paper that has been written on."""

import cv2
import numpy as np

from paddle_mnist.pictures.grids.lattice import REACH, crossings, overhangs
from paddle_mnist.pictures.grids.ruling import Ruling
from paddle_mnist.pictures.grids.tracing import Rule

PEN_OVER_PAPER = 1.6  # A pen is at least this many times as dark as the paper's own lines.
TALLEST_WRITING = 4  # lines of the paper; a pen's stroke across more of them is a column's rule
BETWEEN_MARGINS = 0.75  # Of the closed columns of lined paper, one takes this share of the width,
LONG_LINE = 5  # ... and is this many times as long as it is high.
SQUARE = 1.35  # In perspective, the sides of squared paper's squares differ up to this much.
MOSTLY_SQUARES = 0.5  # of its width, where there is no frame; margins and strokes cut up the rest
ONLY_SQUARES = 0.95  # With a frame, one wide column for names makes squares a table.
MOST_SQUARES = 15  # A frame around more equal squares than this, both ways, is graph paper.
WIDE, FEWEST_WIDE = 1.8, 0.01  # A register has a cell this wide, for a name, in every hundred.


def patch_of_graph_paper(holes: list[np.ndarray]) -> list[np.ndarray]:
    """A few of the holes, if they are plainly graph paper: tracing all of it would take long."""
    if len(holes) <= MOST_SQUARES**2:
        return []
    middles, sides, _ = zip(*map(cv2.minAreaRect, holes), strict=True)
    if np.mean(np.max(sides, axis=1) > WIDE * np.min(sides, axis=1)) > FEWEST_WIDE:
        return []
    distances = abs(middles - np.median(middles, axis=0)).max(axis=1)
    return [holes[index] for index in np.argsort(distances)[: MOST_SQUARES**2 // 2]]


def is_stationery(ruling: Ruling) -> bool:
    across, down = ruling.across, ruling.down
    points = crossings(across, down)
    widths = np.median(np.diff(points[..., 0], axis=1), axis=0).clip(1)
    heights = np.median(np.diff(points[..., 1], axis=0), axis=1).clip(1)
    left, right, top, bottom = ruling.borders
    if (left or right) and _is_lined(across, down, widths, heights):
        return True
    if (top or bottom) and _is_lined(down, across, heights, widths):
        return True
    sides = np.concatenate([widths, heights])
    side = np.median(np.repeat(sides, sides.astype(int)))  # Slivers count for little.
    squares = min(
        np.average(abs(np.log(each / side)) < np.log(SQUARE), weights=each)
        for each in (widths, heights)
    )
    fewest = min(len(widths), len(heights))
    if max(*overhangs(across, down), *overhangs(down, across)) > REACH * ruling.unit:
        return fewest > 1 and squares > MOSTLY_SQUARES
    return fewest > MOST_SQUARES and squares > ONLY_SQUARES


def _is_lined(
    lines: list[Rule], walls: list[Rule], widths: np.ndarray, heights: np.ndarray
) -> bool:
    """Whether lines that run on are crossed only by margins, or by strokes of writing."""
    if widths.max() > BETWEEN_MARGINS * widths.sum():
        proportion = widths.max() / np.median(heights)
        if not 1 / 2 < proportion < LONG_LINE:  # Narrower is the gap in a double margin.
            return True
    paper, pen = (np.median([rule.usual_weight for rule in rules]) for rules in (lines, walls))
    return len(lines) - 1 <= (TALLEST_WRITING if pen > PEN_OVER_PAPER * paper else 1)
