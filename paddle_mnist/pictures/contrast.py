"""A crop → what the reader sees. Training and reading share this one step."""

import cv2
import numpy as np

from paddle_mnist.pictures.filters import block

WIDEST_STROKE = 0.6  # of the crop's height; anything wider and dark is a shadow or a fill
LEAST_CONTRAST = 24  # of 255; stretching a paler crop any further would only show its grain
DARKEST_PAPER = 48  # Dividing by less would blow up the noise in black parts.


def stretched(crop: np.ndarray) -> np.ndarray:
    """A small grey or RGB crop, dark on light, as light on black at full contrast.

    Nothing is erased: rules, borders and specks stay, and the network learns to pass over them.
    """
    paper = cv2.morphologyEx(crop, cv2.MORPH_CLOSE, block(round(WIDEST_STROKE * len(crop))))
    ink = cv2.divide(cv2.subtract(paper, crop), np.maximum(paper, DARKEST_PAPER), scale=255)
    if ink.ndim == 3:  # Each pen shows best in one colour.
        ink = np.maximum.reduce(cv2.split(ink))
    counts = cv2.calcHist([ink], [0], None, [256], [0, 256]).ravel().cumsum()
    bare, dark, darkest = np.searchsorted(counts, np.multiply((0.3, 0.985, 1), ink.size)).tolist()
    contrast = max(dark - bare, 0.7 * (darkest - bare), LEAST_CONTRAST)
    return cv2.addWeighted(ink, 255 / contrast, ink, 0, -bare * 255 / contrast)
