"""Seeded pictures of handwriting as people have them, for the tests and the timings.

The digits come from MNIST's test set, which the reader was not trained on.
"""

import functools
import io
from itertools import pairwise
from typing import Any

import cv2
import numpy as np
from PIL import Image

from paddle_mnist.data.dataset import read_mnist
from paddle_mnist.data.lines.glyphs import from_bitmap
from paddle_mnist.data.samples import Samples
from paddle_mnist.pictures.filters import cropped, disc, scaled

Colour = tuple[int, int, int]
PAPER, BIRO = (236, 232, 222), (28, 40, 130)
# For 0 to 9, the place of a plainly written one among the test digits.
PLAIN = (10, 14, 35, 30, 4, 182, 21, 0, 110, 12)


def _line(*points: tuple[float, float]) -> np.ndarray:
    return np.vstack([np.linspace(start, end, 90) for start, end in pairwise(points)])


_BOW = np.column_stack([0.22 * np.sin(np.linspace(0, np.pi, 200)), np.linspace(-0.14, 1.2, 200)])
_LOOP = 0.13 * np.column_stack([np.sin(np.arange(70) / 10), np.cos(np.arange(70) / 10)])
SIGNS = {
    ".": _line((0, 0.96), (0.03, 0.97)),
    ",": _line((0.14, 0.9), (0, 1.22)),
    "-": _line((0, 0.52), (0.5, 0.5)),
    "/": _line((0.55, -0.14), (0.27, 0.53), (0, 1.2)),
    ":": np.vstack([_line((0, y), (0.03, y + 0.01)) for y in (0.3, 0.8)]),
    "+": np.vstack([_line((0, 0.52), (0.6, 0.5)), _line((0.31, 0.2), (0.29, 0.82))]),
    "=": np.vstack([_line((0, y + 0.02), (0.6, y)) for y in (0.36, 0.66)]),
    "(": np.add(_BOW * (-1, 1), (0.22, 0)),
    ")": _BOW,
    "%": np.vstack(
        [np.add(_LOOP, (0.13, 0.2)), _line((0.7, 0), (0.1, 1)), np.add(_LOOP, (0.67, 0.8))]
    ),
}


@functools.cache
def _test_digits() -> Samples:
    return read_mnist("t10k")


def glyph(
    character: str, height: int, pen: float, random: np.random.Generator | None
) -> np.ndarray:
    """uint8 ink, with room for a comma's tail. `pen` is a stroke's width over `height`."""
    if character in SIGNS:
        points, pen = SIGNS[character], max(pen, 0.06)
    else:
        test, digit = _test_digits(), int(character)
        index = random.choice(np.flatnonzero(test.labels == digit)) if random else PLAIN[digit]
        points = from_bitmap(test.images[index], thin=True)
    fine = np.zeros((270, int(180 * points[:, 0].max()) + 60), np.uint8)
    for x, y in (180 * points + 30).astype(int).tolist():
        cv2.circle(fine, (x, y), 6, (255,), cv2.FILLED)
    # Blurring smooths the steps of the traced pixels; the threshold then sets the pen's width.
    smooth: np.ndarray = (cv2.GaussianBlur(fine, (0, 0), 4) > 150).astype(np.uint8) * 255
    extra = round(180 * pen) - 10
    smooth = (cv2.dilate if extra > 0 else cv2.erode)(smooth, disc(abs(extra) + 1))
    x, _, width, _ = cv2.boundingRect(smooth)
    return scaled(smooth[:, x : x + width], height / 180)


def write(
    text: str,
    size: tuple[int, int] = (640, 400),
    height: int = 80,
    at: tuple[float, float] = (0.5, 0.5),
    pen: float = 0.07,
    gap: float = 0.25,
    tilt: float = 0,
    random: np.random.Generator | None = None,
) -> np.ndarray:
    """Ink from 0 to 1 on a canvas of width × height, with the middle of the text `at` a place.

    With `random`, each digit is any of its class, and not the plainly written one.
    """
    lines = text.split("\n")
    block = np.zeros((2 * height * len(lines), 2 * height * max(map(len, lines)) + 2), np.uint8)
    for row, line in enumerate(lines):
        left, top = 0, round(1.7 * height * row)
        for character in line:
            if character == " ":
                left += round(1.4 * height)
                continue
            ink = glyph(character, height, pen, random)
            block[top : top + len(ink), left : left + ink.shape[1]] |= ink
            left += ink.shape[1] + round(gap * height)
    block = cropped(block, 0)
    middle = np.array(block.shape[::-1]) // 2
    warp = cv2.getRotationMatrix2D(middle.tolist(), tilt, 1)
    warp[:, 2] += np.multiply(at, size).round() - middle
    return cv2.warpAffine(block, warp, size) / np.float32(255)


def on_paper(ink: np.ndarray, paper: Colour | np.ndarray = PAPER, pen: Colour = BIRO) -> np.ndarray:
    """uint8 RGB."""
    share = ink[..., None]
    return (
        np.asarray(paper, np.float32) * (1 - share) + np.asarray(pen, np.float32) * share
    ).astype(np.uint8)


def ruled(
    size: tuple[int, int] = (640, 400),
    pitch: int = 50,
    squared: bool = False,
    tilt: float = 0,
    colour: Colour = (130, 160, 200),
) -> np.ndarray:
    """A sheet of ruled or squared paper."""
    y, x = np.mgrid[: size[1], : size[0]].astype(np.float32)
    cos, sin = np.cos(np.radians(tilt)), np.sin(np.radians(tilt))
    ways = [y * cos + x * sin, x * cos - y * sin][: 1 + squared]
    distance = np.min([abs(way % pitch - pitch / 2) for way in ways], axis=0)
    return on_paper(np.clip(1 + size[0] / 2000 - distance, 0, 1), pen=colour)


def on_desk(sheet: np.ndarray, desk: Colour = (110, 72, 44), seed: int = 0) -> np.ndarray:
    """The sheet at an angle on grained wood, in a picture of the same size."""
    height, width = sheet.shape[:2]
    random = np.random.default_rng(seed)
    grain = cv2.resize(random.uniform(0.7, 1.15, (height // 3, 8)), (width, height))
    wood = (grain[..., None] * desk).clip(0, 255).astype(np.uint8)
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (width, height)
    moved = 0.7 * corners + random.uniform(0.11, 0.19, (4, 2)) * (width, height)
    warp = cv2.getPerspectiveTransform(corners.astype(np.float32), moved.astype(np.float32))
    return cv2.warpPerspective(
        sheet, warp, (width, height), wood, borderMode=cv2.BORDER_TRANSPARENT
    )


def photographed(
    scene: np.ndarray, shadow: float = 0.35, edge: float = 0.2, seed: int = 0
) -> np.ndarray:
    """Add a camera's noise, and a shadow whose edge is `edge` of the picture wide."""
    height, width = scene.shape[:2]
    random = np.random.default_rng(seed)
    angle = random.uniform(0, 2 * np.pi)
    y, x = np.ogrid[-0.5 : 0.5 : height * 1j, -0.5 : 0.5 : width * 1j]
    across = (x * np.cos(angle) + y * np.sin(angle)).astype(np.float32)
    light = 1 - shadow * (1 + np.tanh(2 * across / edge)) / 2
    noise = 3 * random.standard_normal((height, width), np.float32)
    return (scene * light[..., None] + noise[..., None]).clip(0, 255).astype(np.uint8)


def encoded(picture: np.ndarray | Image.Image, format: str = "PNG", **options: Any) -> bytes:
    file = io.BytesIO()
    image = Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture
    image.save(file, format, **options)
    return file.getvalue()
