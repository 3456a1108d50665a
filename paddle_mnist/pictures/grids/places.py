"""The cells of a lattice: which are merged, which hold writing, and a picture of each."""

from dataclasses import dataclass

import cv2
import numpy as np

from paddle_mnist.pictures.cuts import Cut
from paddle_mnist.pictures.grids.lattice import SHOWS_THROUGH, crossings
from paddle_mnist.pictures.grids.tracing import Rule, labelled

# Lengths are in units, as in tracing.
MARGIN = 0.08  # is kept around a cell, for strokes that cross its rules
SPECK = 0.2  # A mark that is shorter both ways is no digit.
TAIL = 0.4  # A mark that hangs from a rule and ends sooner belongs to the cell beyond.
SKIRT = 0.3  # Blur surrounds each stroke; below this share of its darkness it is not ink.
UNDRAWN = 0.3  # A wall with less of its rule's darkness than this is not there.
LEAST_WALL = 0.7  # Nor is one that is seen on less of its length: that is writing in its place.
ROOM = 0.3  # A crop shows this much paper, in heights of the writing, around the writing.


@dataclass(frozen=True)
class Cell:
    cut: Cut
    corners: np.ndarray  # [4, 2]: where its rules cross in the picture
    writing: np.ndarray | None  # uint8, a mask on the cut; None in an empty cell

    def crop(self, quarters: int = 0) -> Cut:
        """The writing, turned, with the rules that are near it but no long stretch of paper."""
        assert self.writing is not None
        x, y, width, height = cv2.boundingRect(np.rot90(self.writing, quarters).copy())
        # A lone dash has no height of its own to go by.
        room = round(ROOM * max(height, min(self.writing.shape) / 2))
        return self.cut.turned(quarters).part((x, y, width, height), room)


def walls(dark: np.ndarray, rules: list[Rule], others: list[Rule]) -> np.ndarray:
    """bool [len(rules), len(others) - 1]: whether each rule is drawn between two crossings."""
    drawn = []
    for rule, xs in zip(rules, crossings(rules, others)[..., 0], strict=True):
        near = np.clip(rule.place.round().astype(int) + np.c_[-2:3], 0, len(dark) - 1)
        along = dark[near, np.arange(dark.shape[1])].max(axis=0)
        # What was traced counts, and so does a stretch that was only too faint to be traced.
        there = rule.seen | (along > UNDRAWN * rule.usual_strength)
        shares = np.diff(np.cumsum(there)[xs]) / np.maximum(np.diff(xs), 1)
        drawn.append(shares > LEAST_WALL)
    return np.array(drawn)


def merge(floors: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """[rows, columns]: a number for each place, shared where no wall parts a rectangle of them.

    `floors` is [rows + 1, columns] and `sides` [rows, columns + 1], as `walls` gives them.
    """
    rows, columns = len(sides), floors.shape[1]
    plan = np.zeros((2 * rows - 1, 2 * columns - 1), np.uint8)
    plan[::2, ::2], plan[1::2, ::2], plan[::2, 1::2] = 1, ~floors[1:-1], ~sides[:, 1:-1]
    rooms = cv2.connectedComponents(plan, connectivity=4)[1][::2, ::2]
    owners = np.arange(rows * columns).reshape(rows, columns)
    for room in np.flatnonzero(np.bincount(rooms.ravel()) > 1):
        ys, xs = np.nonzero(rooms == room)
        if (np.ptp(ys) + 1) * (np.ptp(xs) + 1) == len(ys):
            owners[ys, xs] = owners[ys[0], xs[0]]
    return owners


def loose_ink(dark: np.ndarray, ruled: np.ndarray, unit: float) -> np.ndarray:
    """uint8: the ink that is neither a rule, nor a speck, nor the end of a stroke across a rule."""
    ruled = cv2.dilate(ruled, np.ones((3, 3), np.uint8))
    skirt = cv2.convertScaleAbs(cv2.dilate(dark, np.ones((7, 7), np.uint8)), alpha=SKIRT)
    level = SHOWS_THROUGH * np.percentile(dark[ruled > 0], 80)
    ink = ((dark > np.maximum(skirt, int(level))) & (ruled == 0)).view(np.uint8)
    labels, boxes = labelled(ink)
    count = len(boxes)
    bridges = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((round(TAIL * unit) | 1, 3), np.uint8))
    strokes, stroke_boxes = labelled(ink | cv2.bitwise_and(bridges, ruled))
    inked = np.flatnonzero(ink)
    marks, stroke_of, touches = labels.ravel()[inked], np.zeros(count, int), np.zeros(count, bool)
    stroke_of[marks] = strokes.ravel()[inked]
    touches[marks[cv2.dilate(ruled, np.ones((3, 3), np.uint8)).ravel()[inked] > 0]] = True

    sizes = boxes[:, 2:] / unit
    heights, whole_heights = sizes[:, 1], stroke_boxes[stroke_of, 3] / unit
    is_speck = sizes.max(axis=1) < SPECK
    is_tail = (heights < TAIL) & (whole_heights > 2.5 * heights)
    is_burr = touches & ((heights < SPECK / 2) | ((sizes[:, 0] < SPECK / 2) & (heights < TAIL)))
    ink.ravel()[inked] = ~(is_speck | is_tail | is_burr)[marks]
    return ink


def cut_cell(
    flat: np.ndarray, ink: np.ndarray, corners: np.ndarray, placed: np.ndarray, unit: float
) -> Cell:
    """`corners` go clockwise from the top left; `placed` are the same points in the picture."""
    (left, top), (right, bottom) = (
        np.sort(corners, axis=0).reshape(2, 2, 2).mean(axis=1).astype(int)
    )
    across = (placed[1] + placed[2] - placed[0] - placed[3]) / 2 / max(right - left, 1)
    down = (placed[2] + placed[3] - placed[0] - placed[1]) / 2 / max(bottom - top, 1)
    steps = np.array([across, down])
    origin = placed.mean(axis=0) - corners.mean(axis=0) @ steps
    box, margin = (left, top, right - left, bottom - top), round(MARGIN * unit)
    writing = Cut(ink).part(box, margin)
    inside = np.zeros_like(writing.pixels)
    cv2.fillConvexPoly(inside, (corners - writing.origin).astype(np.int32), (1,))
    inside &= writing.pixels
    is_written = np.count_nonzero(inside) >= SPECK * unit
    return Cell(Cut(flat, origin, steps).part(box, margin), placed, inside if is_written else None)
