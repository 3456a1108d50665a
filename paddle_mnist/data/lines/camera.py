"""Spoil a generated field as cameras do, and vary a real one, lest it be learnt by heart."""

import cv2
import numpy as np

from paddle_mnist.data.lines.chance import Dice
from paddle_mnist.pictures.contrast import stretched
from paddle_mnist.pictures.filters import paper_colour, resized


def photographed(ink: np.ndarray, pen: float, size: float, height: int, dice: Dice) -> np.ndarray:
    """What the reader sees of ink whose digits are `pen` dark and `size` pixels high."""
    rows, columns = ink.shape
    luck = dice.random()
    if luck < 0.22:  # A picture of few pixels, perhaps in pure black and white.
        factor = min(1, dice.uniform(12, 26) / size)
        ink = resized(ink, columns * factor, rows * factor)
        if luck < 0.04 and pen > 200:
            ink = cv2.threshold(ink, int(ink.max()) // 4, 255, cv2.THRESH_BINARY)[1]
    elif luck < 0.6:
        ink = cv2.GaussianBlur(ink, (0, 0), dice.uniform(0.5, 0.8 + size / 45))
    ink = resized(ink, columns * height / rows, height)
    paper = dice.uniform(130, 250)
    crop = cv2.addWeighted(ink, -paper / 255, ink, 0, paper)
    if dice.chance(0.2):  # Stains and uneven light.
        clouds, depth = dice.clouds(crop.shape, dice.choice((5, 12, 30))), dice.uniform(0, 0.2)
        crop = cv2.addWeighted(crop, 1, clouds, -depth * pen / 255, 0)
    if dice.chance(0.05):  # The edge of a shadow or of a coloured cell.
        rows, columns = crop.shape
        x, lean = dice.randrange(columns), dice.choice((0, 1)) * dice.gauss(0, 1.5)
        is_shaded = np.arange(columns) - x > lean * np.arange(-rows / 2, rows / 2)[:, None]
        is_shaded ^= dice.chance(0.5)
        crop = np.where(is_shaded, cv2.convertScaleAbs(crop, alpha=dice.uniform(0.5, 0.9)), crop)
    return stretched(_grainy(crop, pen * paper / 255, dice) if dice.chance(0.75) else crop)


def varied(crop: np.ndarray, height: int, dice: Dice) -> np.ndarray:
    """What the reader sees of a real crop, dark on light, after a small change of hand and pen."""
    is_close = dice.chance(0.5)
    crop = _closer(crop, dice) if is_close else crop
    rows, columns = crop.shape[:2]
    wide, tall = 1.1 * dice.factor(0.16), dice.uniform(0.9 if is_close else 0.82, 1.08)
    slant, tilt = dice.gauss(0, 0.13), dice.gauss(0, 0.04) * min(1, rows / columns)
    width = round(columns * wide + abs(slant) * rows / 2)
    turn = np.array([[wide, slant], [tilt, tall]])
    middle = width / 2 + dice.gauss(0, 1), rows / 2 + dice.gauss(0, 0.025 * rows)
    warp = np.column_stack([turn, middle - turn @ (columns / 2, rows / 2)])
    paper = paper_colour(crop)
    crop = cv2.warpAffine(crop, warp, (width, rows), borderValue=paper)
    if dice.chance(0.5):
        ways = [dice.clouds((rows, width), rows / 4) for _ in range(2)]
        x, y = ((way - np.float32(128)) * np.float32(rows / 128 * 0.028) for way in ways)
        x += np.arange(width, dtype=np.float32)
        y += np.arange(rows, dtype=np.float32)[:, None]
        crop = cv2.remap(crop, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    if dice.chance(0.3):  # A broader or a finer pen.
        crop = dice.choice((cv2.erode, cv2.dilate))(crop, np.ones((2, 2), np.uint8))
    crop = resized(crop, width * height / rows, height)
    if crop.ndim == 2 and dice.chance(0.4):
        crop = _grainy(crop, paper[0] - int(crop.min()), dice)
    powers = (np.linspace(0, 1, 256) ** dice.factor(0.2) * 255).astype(np.uint8)
    return cv2.LUT(stretched(crop), powers)


def _closer(crop: np.ndarray, dice: Dice) -> np.ndarray:
    """Less the rows without writing, as a field is cut from a page. Clutter only keeps more."""
    rows, columns = crop.shape
    middle = stretched(crop[:, columns // 8 : columns - columns // 8])
    weights = cv2.subtract(middle, np.full_like(middle, middle.max() // 3)).sum(axis=1) + 1e-3
    weights[: rows // 8] = 0  # A border, or the tails of the row above.
    ends = np.searchsorted(weights.cumsum(), np.multiply((0.12, 0.8), weights.sum()))
    margin = np.ptp(ends) * dice.uniform(0.3, 0.5) + 2
    top, bottom = max(0, round(ends[0] - margin)), round(ends[1] + margin)
    return crop[top:bottom] if min(bottom, rows) - top > 0.45 * rows else crop


def _grainy(crop: np.ndarray, contrast: float, dice: Dice) -> np.ndarray:
    depth = contrast / 255 * dice.choice((0.03, 0.06, 0.12, 0.25)) * dice.factor(0.25)
    grain = dice.clouds(crop.shape, dice.choice((1, 1, 1.6)))
    crop = cv2.addWeighted(crop, 1, grain, -depth, depth * 64)
    if dice.chance(0.12):
        file = cv2.imencode(".jpg", crop, (cv2.IMWRITE_JPEG_QUALITY, dice.randint(35, 85)))[1]
        return np.asarray(cv2.imdecode(file, cv2.IMREAD_GRAYSCALE))
    return crop
