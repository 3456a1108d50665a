"""What is written in each cell, and a picture of it. Lengths are in units, as in tracing."""

from dataclasses import dataclass

import cv2
import numpy as np

from paddle_mnist.pictures.cuts import Cut
from paddle_mnist.pictures.grids.lattice import SHOWS_THROUGH, runs
from paddle_mnist.pictures.grids.ruling import Ruling
from paddle_mnist.pictures.grids.tracing import labelled

MARGIN = 0.1  # is kept around a cell, for strokes that cross its rules
SKIRT = 0.3  # Blur surrounds each stroke; below this share of its darkness it is not ink.
SPECK = 0.2  # A mark that is shorter both ways is no digit.
TAIL = 0.5  # A shorter mark belongs to the cell beyond the rule that it hangs from,
TAIL_SHARE = 0.3  # ... if it is at most this share of the whole stroke's ink.
BOLD, PLAIN_SIZE = 0.35, 0.3  # A mark with this share of the rules' darkness, and this long.
ROOM = 0.3  # A crop shows this much paper, in heights of the writing, around the writing.
APART = 1.3  # So many heights of the writing between two marks: they may be two numbers.


@dataclass(frozen=True)
class Cell:
    cut: Cut
    corners: np.ndarray  # [4, 2]: where its rules cross in the picture
    writing: np.ndarray | None = None  # uint8, a mask on the cut; None in an empty cell
    is_bold: bool = False  # The writing is too plain to be dirt, or the back of the page.
    spills: tuple[bool, bool] = (False, False)  # It runs on to the left or right; up or down.

    def crop(self, quarters: int = 0) -> Cut:
        """The writing, turned, with the rules that are near it but no long stretch of paper."""
        writing = self._turned(quarters)
        x, y, width, height = cv2.boundingRect(writing)
        # A lone dash has no height of its own to go by.
        room = round(ROOM * max(height, min(len(writing), width) / 2))
        # A short minus or a point at either end is too small to count as writing.
        return self.cut.turned(quarters).part((x - room // 2, y, width + room, height), room)

    def is_one_piece(self, quarters: int = 0) -> bool:
        """Whether it holds one line without a wide gap, and all of it."""
        writing = self._turned(quarters)
        lines = runs(writing.max(axis=1))
        heights = np.diff(lines).ravel()
        tall = [
            (left, right)
            for left, right in runs(writing.max(axis=0))
            if 2 * np.count_nonzero(writing[:, left:right].any(axis=1)) > heights.max()
        ]
        gaps = np.diff(np.ravel(tall))[1::2]
        is_one_line = np.count_nonzero(1.5 * heights > heights.max()) == 1
        is_close = gaps.max(initial=0) < APART * heights.max()
        return is_one_line and is_close and not self.spills[quarters % 2]

    def _turned(self, quarters: int) -> np.ndarray:
        assert self.writing is not None
        return np.ascontiguousarray(np.rot90(self.writing, quarters))


class Contents:
    """A table's ink, less its rules, specks, and the ends of strokes that cross a rule."""

    def __init__(self, ruling: Ruling) -> None:
        self._ruling, dark = ruling, ruling.dark
        self._ruled = cv2.dilate(ruling.ruled, np.ones((3, 3), np.uint8))
        skirt = cv2.convertScaleAbs(cv2.dilate(dark, np.ones((7, 7), np.uint8)), alpha=SKIRT)
        floor = np.maximum(skirt, int(SHOWS_THROUGH * ruling.strength))
        self._ink = self._without_scraps(((dark > floor) & (self._ruled == 0)).view(np.uint8))
        self._across, self._down = self._seams(self._ink)

    def cell(self, corners: np.ndarray, placed: np.ndarray) -> Cell:
        """`corners` go clockwise from the top left; `placed` are the same in the picture."""
        ruling = self._ruling
        (left, top), (right, bottom) = np.sort(corners, axis=0).reshape(2, 2, 2).sum(axis=1) // 2
        across = (placed[1] + placed[2] - placed[0] - placed[3]) / 2 / max(right - left, 1)
        down = (placed[2] + placed[3] - placed[0] - placed[1]) / 2 / max(bottom - top, 1)
        steps = np.array([across, down])
        origin = (placed.sum(axis=0) - corners.sum(axis=0) @ steps) / 4
        box, margin = (left, top, right - left, bottom - top), round(MARGIN * ruling.unit)
        cut = Cut(ruling.flat, origin, steps).part(box, margin)

        left, top = max(left - margin, 0), max(top - margin, 0)
        window = np.s_[top : bottom + margin, left : right + margin]
        writing = np.zeros_like(cut.pixels)
        cv2.fillConvexPoly(writing, (corners - (left, top)).astype(np.int32), (1,))
        writing &= self._ink[window]
        if np.count_nonzero(writing) < SPECK * ruling.unit:
            return Cell(cut, placed)
        is_dark = np.max(ruling.dark[window] * writing) > BOLD * ruling.strength
        is_bold = is_dark and max(cv2.boundingRect(writing)[2:]) > PLAIN_SIZE * ruling.unit
        spills = bool(self._across[window].any()), bool(self._down[window].any())
        return Cell(cut, placed, writing, bool(is_bold), spills)

    def _seams(self, ink: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The bits of rule that have ink to their left and right, and those above and below."""
        bar = np.ones((1, round(self._ruling.thickness + 4) | 1), np.uint8)
        across, down = (cv2.morphologyEx(ink, cv2.MORPH_CLOSE, each) for each in (bar, bar.T))
        return cv2.bitwise_and(across, self._ruled), cv2.bitwise_and(down, self._ruled)

    def _without_scraps(self, ink: np.ndarray) -> np.ndarray:
        labels, boxes = labelled(ink)
        across, down = self._seams(ink)
        # A stroke may cross its rule at a slant.
        seams = cv2.bitwise_and(cv2.dilate(across | down, np.ones((3, 3), np.uint8)), self._ruled)
        inked = np.flatnonzero(ink)
        marks = labels.ravel()[inked]
        strokes = cv2.connectedComponents(ink | seams)[1].ravel()[inked].view(np.int32)
        shares, touches = np.ones(len(boxes)), np.zeros(len(boxes), bool)
        shares[marks] = np.bincount(marks)[marks] / np.bincount(strokes)[strokes]
        touches[marks[cv2.dilate(self._ruled, np.ones((3, 3), np.uint8)).ravel()[inked] > 0]] = True

        shorter, longer = np.sort(boxes[:, 2:] / self._ruling.unit).T
        is_tail = (longer < TAIL) & (shares < TAIL_SHARE)
        is_burr = touches & (shorter < SPECK / 2) & (longer < TAIL)
        ink.ravel()[inked] = ~((longer < SPECK) | is_tail | is_burr)[marks]
        return ink
