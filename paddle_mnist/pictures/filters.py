"""Small picture operations that several steps share."""

import cv2
import numpy as np

ROOMY = 200  # A picture with a shorter side is a crop, whose writing may well touch the rim.


def resized(image: np.ndarray, width: float, height: float) -> np.ndarray:
    size = max(1, round(width)), max(1, round(height))
    method = cv2.INTER_AREA if size[1] <= image.shape[0] else cv2.INTER_CUBIC
    return cv2.resize(image, size, interpolation=method)


def scaled(image: np.ndarray, factor: float) -> np.ndarray:
    return resized(image, image.shape[1] * factor, image.shape[0] * factor)


def thumbnail(image: np.ndarray, side: int) -> np.ndarray:
    """Shrink until the longer side is at most `side`."""
    while max(image.shape[:2]) >= 2 * side:  # Halving is OpenCV's fast case.
        image = scaled(image, 0.5)
    return scaled(image, min(1, side / max(image.shape[:2])))


def grey(image: np.ndarray) -> np.ndarray:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def block(width: int, height: int | None = None) -> np.ndarray:
    """A rectangle for morphology, with odd sides so that it shifts nothing."""
    return np.ones(((height or width) | 1, width | 1), np.uint8)


def disc(diameter: int) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (diameter, diameter))


def border(image: np.ndarray) -> np.ndarray:
    """The outermost pixels."""
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def paper_colour(pixels: np.ndarray) -> tuple[float, ...]:
    """The colour of the paper in a crop that is dark on light."""
    step = len(pixels) // 16 + 1
    return tuple(cv2.mean(cv2.dilate(pixels[::step, ::step], block(3))))


def cropped(ink: np.ndarray, above: float) -> np.ndarray:
    """The smallest rectangle that holds every pixel brighter than `above`."""
    x, y, width, height = cv2.boundingRect((ink > above).view(np.uint8))
    return ink[y : y + height, x : x + width] if width else ink


def waist(ink: np.ndarray, start: float, end: float) -> int:
    """The column between two others where writing is least tall, the middle one for choice."""
    columns = np.arange(int(start), int(end) + 1).clip(0, ink.shape[1] - 1)
    strokes = ink[:, columns] > 100
    heights = (len(ink) - strokes.argmax(axis=0) - strokes[::-1].argmax(axis=0)) * strokes.any(
        axis=0
    )
    return int(columns[np.argmin(heights + 0.5 * abs(columns - (start + end) / 2))])


def brightened(ink: np.ndarray) -> np.ndarray:
    """Stretch the contrast until the cores of strokes are white."""
    strokes = np.sort(ink[ink > ink.max() // 3], kind="stable")
    if not len(strokes):
        return ink
    return cv2.convertScaleAbs(ink, alpha=255 / int(strokes[len(strokes) * 4 // 5]))


def stroke_width(ink: np.ndarray, above: int = 100) -> float:
    """The mean width of the strokes: twice their area over their outline."""
    strokes = cv2.copyMakeBorder((ink > above).view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    count = np.count_nonzero
    steps = count(strokes[1:] != strokes[:-1]) + count(strokes[:, 1:] != strokes[:, :-1])
    return float(2 * count(strokes) / max(0.8 * steps, 1))  # Steps overstate a curve by a quarter.


def thickened(ink: np.ndarray, width: float) -> np.ndarray:
    """Widen strokes that are thinner than `width`."""
    extra = round(width - stroke_width(ink))
    if extra < 1:
        return ink
    padded = cv2.copyMakeBorder(ink, extra, extra, extra, extra, cv2.BORDER_CONSTANT)
    return cv2.dilate(padded, disc(extra + 1))
