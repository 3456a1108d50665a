"""Telling a table from lined or squared paper that has been written on."""

import numpy as np

from paddle_mnist.pictures.grids.lattice import REACH, overhangs
from paddle_mnist.pictures.grids.ruling import Ruling
from paddle_mnist.pictures.grids.tracing import Rule

PEN_OVER_PAPER = 1.6  # A pen is at least this many times as dark as the paper's own lines.
TALLEST_WRITING = 4  # lines of the paper; a pen's stroke across more of them is a column's rule
BETWEEN_MARGINS = 0.75  # Of the closed columns of lined paper, one takes this share of the width,
LONG_LINE = 5  # ... and is this many times as long as it is high.
SQUARE = 1.35  # In perspective, the sides of squared paper's squares differ up to this much,
MOST_ARE_SQUARE = 0.65  # ... over this share of its width; edges and margins cut the rest.
MOST_SQUARES = 15  # A frame around more equal squares than this, both ways, is graph paper.


def is_stationery(ruling: Ruling, points: np.ndarray) -> bool:
    """`points` are all the crossings, those of undrawn borders too."""
    widths = np.median(np.diff(points[..., 0], axis=1), axis=0).clip(1)
    heights = np.median(np.diff(points[..., 1], axis=0), axis=1).clip(1)
    across, down, reach = ruling.across, ruling.down, REACH * ruling.unit
    left, right, top, bottom = map(bool, ruling.borders)
    if (left or right) and _is_lined(across, down, widths[left : len(widths) - right], heights):
        return True
    if (top or bottom) and _is_lined(down, across, heights[top : len(heights) - bottom], widths):
        return True
    side = np.median(np.concatenate([widths, heights]))
    for sides in (widths, heights):
        if np.average(abs(np.log(sides / side)) < np.log(SQUARE), weights=sides) < MOST_ARE_SQUARE:
            return False
    fewest = min(len(widths), len(heights))
    runs_on = max(*overhangs(across, down), *overhangs(down, across)) > reach
    return fewest > MOST_SQUARES or (fewest > 1 and runs_on)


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
