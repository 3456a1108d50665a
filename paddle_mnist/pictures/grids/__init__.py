"""Finding ruled tables.

holes → ruling (flattening, tracing, lattice) → places → contents; `find_grids` runs these.
Holes only show where a table is and how it lies. Its rows and columns come from its rules, so
a stroke that splits a hole, or a gap that joins two, changes nothing.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from paddle_mnist.pictures.grids.contents import Cell, Contents
from paddle_mnist.pictures.grids.holes import Search
from paddle_mnist.pictures.grids.lattice import crossings
from paddle_mnist.pictures.grids.places import merge, walls
from paddle_mnist.pictures.grids.ruling import Ruling, find_ruling
from paddle_mnist.pictures.grids.stationery import (
    PEN_OVER_PAPER,
    is_stationery,
    patch_of_graph_paper,
)

FEWEST_CELLS = 3  # Two may be one cell with a tall stroke in it, and read well as loose fields.
FEWEST_EMPTY_CELLS = 6  # Fewer, with nothing in them, are a character such as 田, or a window.
USED = 0.25  # An open column with writing in fewer of its cells is the margin of the paper.
DARK_PAGE = 100  # of 255: a blackboard, or a screen in dark mode
FEWEST_DRAWN = 3  # With fewer rows than this, a pen's frame relies on the paper's lines for rows.


@dataclass(frozen=True)
class Grid:
    """A table that has been found, but not yet read."""

    owners: np.ndarray  # [rows, columns]: the key of the cell that covers each place
    cells: dict[int, Cell]
    outline: np.ndarray  # [points, 2], in the picture
    angle: float  # of its rows, in quarter turns clockwise: from -0.5 to 0.5
    is_light_on_dark: bool = False  # Its cells have been made dark on light.


def find_grids(grey: np.ndarray) -> list[Grid]:
    """The tables of a uint8 picture, the largest first."""
    grids = _dark_on_light(grey)
    if not grids and np.median(grey[::8, ::8]) < DARK_PAGE:
        return [replace(grid, is_light_on_dark=True) for grid in _dark_on_light(~grey)]
    return grids


def _dark_on_light(grey: np.ndarray) -> list[Grid]:
    search = Search(grey)
    grids: list[Grid] = []
    tried: list[np.ndarray] = []
    for holes in search.figures() + search.figures(dashed=True):
        if _lies_in(holes[len(holes) // 2], tried):
            continue
        if patch := patch_of_graph_paper(holes):
            tried.append(cv2.convexHull(np.concatenate(holes)))
        ruling = find_ruling(grey, patch, growths=0) if patch else find_ruling(grey, holes)
        if not ruling:
            continue
        tried.append(_rim(ruling.corners))
        for grid in _drawn_over(ruling, search, grey) or filter(None, [_to_grid(ruling)]):
            if not _lies_in(grid.outline, [other.outline for other in grids]):
                grids.append(grid)
    return grids


def _drawn_over(paper: Ruling, search: Search, grey: np.ndarray) -> list[Grid]:
    """Lines that end in no frame may be the paper's own, with tables drawn over them."""
    if not any(paper.borders):
        return []
    floor = PEN_OVER_PAPER * paper.strength
    rulings = (
        find_ruling(grey, holes, floor)
        for holes in search.figures(floor)
        if not patch_of_graph_paper(holes)
    )
    grids = (_to_grid(ruling) for ruling in rulings if ruling)
    return [grid for grid in grids if grid and min(grid.owners.shape) >= FEWEST_DRAWN]


def _to_grid(ruling: Ruling) -> Grid | None:
    """The cells, unless the lines are only those of squared or lined paper."""
    if is_stationery(ruling):
        return None
    left, right, top, bottom = ruling.borders
    across = [rule for rule in (top, *ruling.across, bottom) if rule]
    down = [rule for rule in (left, *ruling.down, right) if rule]
    points = crossings(across, down)
    placed = ruling.window.to_picture(points.reshape(-1, 2)).reshape(points.shape)
    contents = Contents(ruling)
    owners = merge(walls(ruling.dark, across, down), walls(ruling.dark.T, down, across).T)
    cells = {}
    for key in np.unique(owners).tolist():
        ys, xs = np.nonzero(owners == key)
        corners = [ys[0], ys[0], ys[-1] + 1, ys[-1] + 1], [xs[0], xs[-1] + 1, xs[-1] + 1, xs[0]]
        cells[key] = contents.cell(points[corners], placed[corners])

    written = np.isin(owners, [key for key, cell in cells.items() if cell.writing is not None])
    x0, x1 = _used(written.mean(axis=0) > USED, bool(left), bool(right))
    y0, y1 = _used(written.mean(axis=1) > USED, bool(top), bool(bottom))
    owners = owners[y0:y1, x0:x1]
    cells = {key: cells[key] for key in np.unique(owners).tolist()}
    if len(cells) < (FEWEST_CELLS if written.any() else FEWEST_EMPTY_CELLS):
        return None
    x, y = ruling.window.warp.axes[0]
    return Grid(owners, cells, _rim(placed[y0 : y1 + 1, x0 : x1 + 1]), np.arctan2(y, x) * 2 / np.pi)


def _used(written: np.ndarray, starts_open: bool, ends_open: bool) -> tuple[int, int]:
    """The range of columns to keep. An unused open one is only the rules running on."""
    return int(starts_open and not written[0]), len(written) - (ends_open and not written[-1])


def _rim(points: np.ndarray) -> np.ndarray:
    sides = points[0], points[:, -1], points[-1, ::-1], points[::-1, 0]
    return np.concatenate(sides).astype(np.float32)


def _lies_in(shape: np.ndarray, outlines: list[np.ndarray]) -> bool:
    middle = shape.mean(axis=0).tolist()
    return any(cv2.pointPolygonTest(each, middle, measureDist=False) >= 0 for each in outlines)
