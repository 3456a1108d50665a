"""What is left of a page without its tables, and without the desk that it lies on."""

from dataclasses import dataclass

import cv2
import numpy as np

from paddle_mnist.pictures.cuts import Cut
from paddle_mnist.pictures.decode import WORKING_PIXELS
from paddle_mnist.pictures.grids import Grid

RIM = 0.3  # Strokes from a table's outer cells reach this far beyond it, in cell heights.
STEP = 8  # Paper changes slowly, so every eighth pixel shows it.
GRAIN = 2.5  # A desk is this many times as grainy as the paper, or else
DESK = 0.5  # ... has less than this share of its light. A shadow has neither.
EDGE = 4  # steps of the sheet's edge go with the desk; curled paper is not straight there


@dataclass(frozen=True)
class Surroundings:
    cut: Cut  # the sheet, level with its first table, with bare paper in place of tables and desk
    desk: np.ndarray  # bool, for every STEP-th pixel of the picture

    def touches_desk(self, points: np.ndarray) -> bool:
        xs, ys = np.clip(points // STEP, 0, np.subtract(self.desk.shape[::-1], 1)).astype(int).T
        return bool(self.desk[ys, xs].any())


def find_surroundings(grey: np.ndarray, grids: list[Grid]) -> Surroundings:
    grey = ~grey if grids[0].is_light_on_dark else grey
    size = grey.shape[::-1]
    mask = np.zeros_like(grey)
    for grid in grids:
        heights = [min(cell.cut.pixels.shape) * cell.cut.zoom for cell in grid.cells.values()]
        outline = [grid.outline.astype(np.int32)]
        cv2.fillPoly(mask, outline, (1,))
        cv2.polylines(mask, outline, True, (1,), 1 + round(2 * RIM * np.median(heights)))
    small = np.ascontiguousarray(grey[::STEP, ::STEP])
    paper = cv2.medianBlur(cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)), 11)
    desk = _desk(small, paper, mask[::STEP, ::STEP] > 0)
    paper = _carried_on(paper, desk)
    mask |= cv2.resize(desk.view(np.uint8), size, interpolation=cv2.INTER_NEAREST)
    mask[[0, -1]] = mask[:, [0, -1]] = 1  # Levelling repeats the outermost pixels.
    bare = cv2.copyTo(cv2.resize(paper, size), mask, grey.copy())
    sheet = STEP * np.argwhere(~desk)[:, ::-1]
    return Surroundings(_levelled(bare, sheet, grids[0].angle * np.pi / 2), desk)


def _desk(small: np.ndarray, paper: np.ndarray, tables: np.ndarray) -> np.ndarray:
    """bool: what lies outside the plain, light stretch around the tables."""
    grain = cv2.medianBlur(cv2.absdiff(small, cv2.medianBlur(small, 3)), 11)
    is_plain = grain <= GRAIN * max(1, float(np.percentile(grain[tables], 10)))
    is_paper = (is_plain & (paper > DESK * np.median(paper[tables]))) | tables
    edge = np.ones((2 * EDGE + 1,) * 2, np.uint8)
    # Opening cuts the sheet off from the plain spots of a patterned desk.
    stretches = cv2.connectedComponents(
        cv2.morphologyEx(is_paper.view(np.uint8), cv2.MORPH_OPEN, edge)
    )[1]
    sheet = tables | (np.isin(stretches, np.unique(stretches[tables])) & (stretches > 0))
    hull = cv2.convexHull(cv2.findNonZero(sheet.view(np.uint8)))
    return (cv2.dilate(cv2.fillConvexPoly(np.ones_like(small), hull, (0,)), edge) > 0) & ~tables


def _carried_on(paper: np.ndarray, desk: np.ndarray) -> np.ndarray:
    """The paper, going on over the desk as light as it is at its edge."""
    _, nearest = cv2.distanceTransformWithLabels(
        desk.view(np.uint8), cv2.DIST_L1, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return np.where(desk, cv2.blur(paper[~desk][nearest - 1], (9, 9)), paper)


def _levelled(grey: np.ndarray, points: np.ndarray, angle: float) -> Cut:
    """The part of the picture that holds the points, turned by the angle, at a workable size."""
    axes = np.array([(np.cos(angle), np.sin(angle)), (-np.sin(angle), np.cos(angle))])
    level = points @ axes.T
    sides = np.ptp(level, axis=0) + STEP
    shrink = max(1, np.sqrt(sides.prod() / WORKING_PIXELS))
    origin, steps = level.min(axis=0) @ axes, axes * shrink
    if shrink > 1.5:  # Sampling alone would skip thin strokes.
        grey = cv2.GaussianBlur(grey, (0, 0), shrink / 3)
    pixels = cv2.warpAffine(
        grey,
        np.column_stack([steps.T, origin]),
        (sides / shrink).astype(int).tolist(),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return Cut(pixels, origin, steps)
