"""The whole way from a picture to its writing."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from paddle_mnist.errors import UserError
from paddle_mnist.pictures.boxes import Box, Frame
from paddle_mnist.pictures.clutter import find_marks
from paddle_mnist.pictures.decode import WORKING_PIXELS, Photo, Picture, decode, name_of
from paddle_mnist.pictures.filters import block, border, brightened
from paddle_mnist.pictures.ink import FAINTEST, find_ink
from paddle_mnist.pictures.layout import arrange
from paddle_mnist.pictures.marks import Mark, Marks
from paddle_mnist.pictures.sheet import find_panel, find_sheet
from paddle_mnist.pictures.words import Word

LEGIBLE_HEIGHT = 18  # pixels
MOST_LINES = 100  # More lines of tiny marks are a texture, which is not worth a closer look.
DUST = 8  # pixels, or a sixth of a tiny picture. Nothing so small can be read.
SLENDER = 2  # heights over width: such a "sheet" with nothing on it was a bold 1
SPECK_SIZE, SPECK_INK = 0.15, 0.7  # of the word's height; squares of the pen's width
MOST_PIECES = 16  # A cell, with bits of its borders and neighbours, falls into no more lines.
MAX_GLYPHS = 3000  # A page that is crammed with handwriting has about half as many.


@dataclass(frozen=True)
class Page:
    frame: Frame
    pixels: np.ndarray
    ink: np.ndarray  # all of it, with rules and borders, but without shadows
    found: Marks
    lines: list[list[Word]]

    @property
    def is_close_up(self) -> bool:
        """Whether it may be one field, cut out with its borders or with bits of its neighbours."""
        if len(self.lines) > MOST_PIECES:
            return False
        return bool(border(self.ink).max() > max(self.ink.max() // 4, 2 * FAINTEST))

    def cut_out(self, mark: Mark) -> tuple[np.ndarray, Box]:
        """A mark's own ink at full contrast, and where it was cut."""
        halo = 1 + mark.box.height // 16  # The soft rim of a stroke, and its fainter stretches.
        box = mark.box.grown(halo)
        near = cv2.dilate(self.found.mask(mark, box), block(2 * halo + 1))
        return brightened(self.found.ink[box.window] * near), box


def find_writing(picture: Picture, photo: Photo | None = None) -> Page:
    """Find the lines of a picture. Pass `photo` if it is decoded already."""
    page = _analyse(photo or decode(picture))
    heights = [line[0].height for line in page.lines]
    is_tiny = 0 < len(heights) < MOST_LINES and np.median(heights) < LEGIBLE_HEIGHT
    if is_tiny and page.frame.shrunk_by > 1:
        page = _analyse(decode(picture, 10 * WORKING_PIXELS))
    if sum(len(word.glyphs) for line in page.lines for word in line) > MAX_GLYPHS:
        raise UserError(
            f"{name_of(picture)} has more than {MAX_GLYPHS:,} marks. Crop it to the handwriting."
        )
    smallest = min(DUST, max(page.found.ink.shape) / 6)
    lines = [line for line in page.lines if any(_size(word) >= smallest for word in line)]
    return replace(page, lines=lines)


def _size(word: Word) -> int:
    return max(max(glyph.box.width, glyph.box.height) for glyph in word.glyphs)


def _analyse(photo: Photo) -> Page:
    pixels, frame = photo.pixels, photo.frame
    if panel := find_panel(pixels):
        pixels, frame = pixels[panel.window], frame._replace(origin=(panel.left, panel.top))
    sheet = find_sheet(pixels)
    found, ink = find_marks(find_ink(pixels, sheet), sheet)
    if sheet is not None and not found.marks and _is_slender(sheet):
        found, ink = find_marks(find_ink(pixels, None), None)
    lines = [[*line[:-1], _without_speck(line[-1], found)] for line in arrange(found.marks)]
    return Page(frame, pixels, ink, found, lines)


def _without_speck(word: Word, found: Marks) -> Word:
    """A pale dot after the last digit is dirt; dropping it cannot change the value."""
    bodies, last = word.bodies, word.glyphs[-1]
    is_speck = (
        max(last.box.width, last.box.height) < SPECK_SIZE * word.height and last not in bodies
    )
    if is_speck and (
        last.area < SPECK_INK * bodies[-1].pen ** 2 or found.is_paler(last, bodies[-1])
    ):
        return replace(word, glyphs=word.glyphs[:-1])
    return word


def _is_slender(sheet: np.ndarray) -> bool:
    return bool(sheet.any(axis=1).sum() ** 2 > SLENDER * sheet.sum())
