"""A word, or a picture that is one field → the strip that the line reader sees."""

import math
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from paddle_mnist.pictures.boxes import Box, Frame, Place
from paddle_mnist.pictures.contrast import stretched
from paddle_mnist.pictures.decode import Photo
from paddle_mnist.pictures.filters import (
    ROOMY,
    block,
    disc,
    grey,
    paper_colour,
    resized,
    scaled,
    waist,
)
from paddle_mnist.pictures.ink import Levels, dark_on_light
from paddle_mnist.pictures.marks import connect, merged
from paddle_mnist.pictures.page import Page
from paddle_mnist.pictures.rings import free_rings, is_tangled
from paddle_mnist.pictures.words import Word

ROWS = 80  # Strips are kept at twice the reader's height, so that other views of them stay sharp.
FILLED = 0.72  # A word takes this share of its strip's height, which leaves room for a comma.
MARGIN = 0.25  # of the strip's height, to the left and right of a word
LONGEST = 100  # times the height. Anything longer is squeezed, which bounds the work.
LONGEST_RINGED = 2.5  # times the height. No one circles a longer number.
FEWEST_ROWS = 8  # Nothing lower can be read.
NARROWEST = 0.25  # of the height. A narrower picture is a column, or a bare 1.
THINNEST = 0.035  # of the height. Finer strokes are widened, or shrinking would wipe them out.
BRIGHT = 150  # of 255: grain and patterns stay below this in the reader's view
LETTER = (0.15, 0.25, 0.9)  # of the height: the least width, and the least and most height
STROKE = 90  # of 255: what is brighter in the reader's view counts when boxes are drawn
CORE = (0.1, 0.9)  # The rows between these shares of the ink are the core of the writing.
CLOSE_VIEW = 2.2  # cores high, which leaves room for tails,
CLOSEST = 0.6  # ... but no less of the strip than this


class View(NamedTuple):
    """A way of looking at a strip; by default, as it is."""

    zoom: float = 1
    stretch: float = 1
    is_close: bool = False  # Rows without writing are left out, so small writing grows.


AS_IT_IS = View()


@dataclass(frozen=True)
class Strip:
    """A level cut-out of the picture, with all that lies in it."""

    pixels: np.ndarray  # uint8, grey or RGB, dark on light
    to_page: np.ndarray  # the 2×3 map from `pixels` to the page
    frame: Frame
    word: Word | None = None  # None if the strip is the whole picture
    is_doubted: bool = False  # The ink itself speaks against any reading.

    def seen(self, height: int, view: View = AS_IT_IS) -> np.ndarray:
        """uint8 [height, any width], light on black."""
        pixels, (zoom, stretch, is_close) = self.pixels, view
        if is_close:
            top, bottom = _written_rows(self.seen(height)) * len(pixels)
            pixels = pixels[int(top) : math.ceil(bottom)]
        rows, columns = pixels.shape[:2]
        if zoom != 1:
            warp = np.array([[1, 0, 0], [0, zoom, (1 - zoom) * rows / 2]])
            pixels = cv2.warpAffine(pixels, warp, (columns, rows), borderValue=paper_colour(pixels))
        length = min(zoom * stretch * columns / rows, LONGEST)
        return stretched(resized(pixels, length * height, height))

    def boxes(self, seen: np.ndarray, columns: list[float]) -> list[Place]:
        """Where in the picture the characters are that were read at these columns of `seen`."""
        if self.word and len(columns) == len(self.word.glyphs):
            return [glyph.box.placed(self.frame) for glyph in self.word.glyphs]
        height, width = seen.shape
        ink = _without_borders(seen)
        cuts = [waist(ink, left, right) for left, right in pairwise(columns)]
        ends = max(0, round(columns[0] - height / 2)), round(columns[-1] + height / 2)
        zoom = np.divide(self.pixels.shape[1::-1], (width, height))
        boxes = []
        for start, end in pairwise([ends[0], *cuts, ends[1]]):
            start = min(start, width - 1)
            piece = ink[:, start : max(end, start + 1)]
            x, y, across, down = cv2.boundingRect((piece > STROKE).view(np.uint8))
            across, down = across or piece.shape[1], down or height
            corners = np.add([(0, 0), (across, 0), (0, down), (across, down)], (start + x, y))
            points = np.maximum(corners * zoom @ self.to_page[:, :2].T + self.to_page[:, 2], 0)
            boxes.append(Box(*points.min(axis=0), *points.max(axis=0)).placed(self.frame))
        return boxes

    @property
    def place(self) -> Place:
        if self.word:
            return merged(self.word.glyphs).box.placed(self.frame)
        return 0, 0, self.frame.width, self.frame.height


def has_field_shape(photo: Photo) -> bool:
    width, height = photo.size
    return height >= FEWEST_ROWS and width >= NARROWEST * height


def is_cut_out(photo: Photo) -> bool:
    """Whether a picture is so small that it is most likely one field already."""
    return has_field_shape(photo) and photo.size[1] < ROOMY


def whole_strip(photo: Photo) -> Strip:
    rows, columns = photo.pixels.shape[:2]
    pixels = scaled(photo.pixels, ROWS / rows) if rows > ROWS else photo.pixels
    to_page = np.array([[columns / pixels.shape[1], 0, 0], [0, rows / len(pixels), 0]])
    pixels, is_doubted = _without_ring(dark_on_light(pixels))
    return Strip(pixels, to_page, photo.frame, None, is_doubted)


def _without_ring(pixels: np.ndarray) -> tuple[np.ndarray, bool]:
    """The pixels less any ring around the writing, and whether one would not come off."""
    if pixels.shape[1] > LONGEST_RINGED * len(pixels):
        return pixels, False
    found = connect(stretched(grey(pixels)), Levels(paper=0, grain=0, pen=255))
    if (rings := free_rings(found)) is not None:
        pixels = cv2.inpaint(pixels, rings.view(np.uint8), 2, cv2.INPAINT_TELEA)
    return pixels, is_tangled(found)


def word_strip(page: Page, word: Word) -> Strip:
    cos, sin = math.cos(word.tilt), math.sin(word.tilt)
    turn = np.array([[cos, sin], [-sin, cos]])
    # Digits set the height, so that a comma's tail does not shrink them.
    top, bottom = _span([(turn[1] @ body.box.centre, body.box.height) for body in word.bodies])
    left, right = _span([(turn[0] @ glyph.box.centre, glyph.box.width) for glyph in word.glyphs])
    # A lone dash has next to no height: it must not be blown up into a bar.
    height = max(bottom - top, (right - left) / (10 * len(word.bodies))) / FILLED
    scale = min(1, ROWS / height)
    corner = np.array([left - MARGIN * height, (top + bottom - height) / 2])
    to_strip = scale * np.column_stack([turn, -corner])

    # Shrinking comes first, because warping alone would skip over thin strokes.
    around = merged(word.glyphs).box.grown(round(height / 2))
    near = page.ink[around.window]
    pen = median(body.pen for body in word.bodies)
    if (extra := round(THINNEST * height - pen)) > 0:
        near = cv2.dilate(near, disc(extra + 1))
    near = ~scaled(near, scale)
    warp = np.column_stack([turn, to_strip @ (around.left, around.top, 1)])
    size = math.ceil(scale * (right - left + 2 * MARGIN * height)), math.ceil(scale * height)
    pixels = cv2.warpAffine(near, warp, size, borderValue=paper_colour(near))
    pixels, is_ringed = _without_ring(pixels)
    is_doubted = word.is_doubted or is_ringed
    return Strip(pixels, cv2.invertAffineTransform(to_strip), page.frame, word, is_doubted)


def shows_writing(seen: np.ndarray) -> bool:
    """Whether the reader's view has several marks of a letter's size and shape in its middle."""
    height = len(seen)
    strokes = (_without_borders(seen) > BRIGHT).view(np.uint8)
    _, _, boxes, centres = cv2.connectedComponentsWithStats(strokes)
    across, down = boxes[1:, 2] / height, boxes[1:, 3] / height
    is_letter = (across > LETTER[0]) & (down > LETTER[1]) & (down < LETTER[2])
    return bool((is_letter & (abs(centres[1:, 1] / height - 0.5) < 0.25)).sum() > 1)


def _written_rows(seen: np.ndarray) -> np.ndarray:
    """The top and bottom of a close view, as shares of the height. Ink near the rim counts less."""
    height = len(seen)
    ink = (_without_borders(seen).astype(int) - STROKE).clip(min=0).sum(axis=1) + 1e-3
    so_far = np.cumsum(ink * np.sin(np.pi * (np.arange(height) + 0.5) / height))
    top, bottom = np.searchsorted(so_far, np.multiply(CORE, so_far[-1])) / height
    shown = np.clip(CLOSE_VIEW * (bottom - top), CLOSEST, 1)
    return np.clip((top + bottom - shown) / 2, 0, 1 - shown) + np.array([0, shown])


def _span(pieces: list[tuple[float, int]]) -> tuple[float, float]:
    """From where to where pieces reach, given the middle and the length of each."""
    ends = [middle + side * length / 2 for middle, length in pieces for side in (-1, 1)]
    return min(ends), max(ends)


def _without_borders(seen: np.ndarray) -> np.ndarray:
    """Less the lines that run right across or right down."""
    height, width = seen.shape
    wide = cv2.dilate(seen, block(3))
    lines = [
        cv2.morphologyEx(wide, cv2.MORPH_OPEN, each)
        for each in (block(2 * width, 1), block(1, 2 * height))
    ]
    return cv2.subtract(seen, np.maximum(*lines))
