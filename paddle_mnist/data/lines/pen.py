"""Turn points into ink, and cross writing out. Ink is uint8, light on black."""

import functools

import cv2
import numpy as np

from paddle_mnist.data.lines.chance import Dice
from paddle_mnist.pictures.filters import disc

_nib = functools.cache(disc)


def inked(points: np.ndarray, pressures: np.ndarray, nib: int, dice: Dice) -> np.ndarray:
    """Points in pixels, drawn with a pen `nib` wide on a canvas that just holds them."""
    x, y = points.T
    x, y = (x - x.min() + nib / 2).astype(int), (y - y.min() + nib / 2).astype(int)
    ink: np.ndarray = np.zeros((y.max() + nib // 2 + 2, x.max() + nib // 2 + 2), np.uint8)
    ink[y, x] = pressures
    if dice.chance(0.07):  # Gone over twice.
        ink |= np.roll(ink, (dice.randint(-2, 2), dice.randint(-2, 2)), (0, 1))
    is_round = nib > 2 and dice.chance(0.8)
    ink = cv2.dilate(ink, _nib(nib) if is_round else np.ones((nib // 2 + 1, nib), np.uint8))
    if dice.chance(0.3):  # A pen is not equally wide all along a stroke.
        swelling = dice.clouds(ink.shape, 12) > 140
        ink = np.where(swelling, cv2.dilate(ink, _nib(3)), ink)
    if dice.chance(0.6):  # Pressure varies; now and then the pen skips.
        lightest = dice.uniform(0.3, 0.9) if dice.chance(0.85) else dice.uniform(-0.2, 0.3)
        clouds = dice.clouds(ink.shape, dice.choice((2, 5, 10, 20)))
        pressure = cv2.addWeighted(clouds, 1.6 * (1 - lightest), clouds, 0, 255 * lightest)
        ink = cv2.multiply(ink, pressure, scale=1 / 255)
    if dice.chance(0.02):  # Clean breaks, as on a folded or dusty sheet.
        ink[dice.randrange(8) :: dice.randint(10, 20)] = 0
    return ink


def crossed_out(ink: np.ndarray, nib: int, dice: Dice) -> np.ndarray:
    """Struck through, crossed or scribbled over."""
    overshoot = dice.randint(2, len(ink) // 3 + 2)
    ink = np.pad(ink, [(0, 0), (overshoot, overshoot)])
    height, width = ink.shape
    # One stroke through a lone digit may be the bar of a 7 or the slash of a 0.
    fewest = 1 if width - 2 * overshoot > 1.2 * height else 3
    uniform = dice.uniform
    paths: list[list[tuple[float, float]]]
    match dice.choice(("level", "level", "slanted", "cross", "zigzag")):
        case "level":
            count = dice.randint(fewest, fewest + 1)
            paths = [[(0, uniform(0.3, 0.7)), (1, uniform(0.3, 0.7))] for _ in range(count)]
        case "slanted":
            ends = dice.choice(((0.9, 0.1), (0.9, 0.1), (0.1, 0.9)))
            paths = [list(enumerate(y + uniform(-0.2, 0.2) for y in ends)) for _ in range(fewest)]
        case "cross":
            paths = [[(0, uniform(0, 0.2)), (1, 0.95)], [(0, uniform(0.8, 1)), (1, 0.05)]]
        case _:
            turns = dice.randint(5, 12)
            paths = [
                [(turn / turns, turn % 2 * 0.6 + uniform(0, 0.4)) for turn in range(turns + 1)]
            ]
    lines = [np.multiply(path, (width, height)).astype(np.int32) for path in paths]
    return cv2.polylines(ink, lines, False, (255,), max(1, nib - 1), cv2.LINE_AA)
