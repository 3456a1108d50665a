"""A product photo → a sample, by the steps of the Fashion-MNIST paper (Xiao et al., 2017)."""

import cv2
import numpy as np

from paddle_mnist.pictures.boxes import Box
from paddle_mnist.pictures.filters import block, border, grey, scaled
from paddle_mnist.pictures.style import SampleStyle


def find_product(pixels: np.ndarray) -> tuple[np.ndarray, Box] | None:
    """The product, trimmed and light on black, with its box. None if there is only backdrop."""
    backdrop = np.median(border(pixels), axis=0)
    difference = cv2.absdiff(pixels, np.full_like(pixels, backdrop))
    if difference.ndim == 3:
        difference = np.maximum.reduce(cv2.split(difference))
    # The paper trims what is within 5% of the backdrop; a real wall varies by more.
    tolerance = max(12, 2.5 * np.percentile(border(difference), 70))
    differs = cv2.medianBlur((difference > tolerance).view(np.uint8), 3)
    joined = cv2.morphologyEx(differs, cv2.MORPH_CLOSE, block(max(differs.shape) // 50 + 1))
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(joined)
    areas = boxes[:, cv2.CC_STAT_AREA] * (np.arange(count) > 0)
    if areas.max() < 0.002 * differs.size:
        return None
    is_kept = areas > 0.1 * areas.max()  # Both shoes, but no dust.
    product = is_kept[labels.view(np.int32)].view(np.uint8)
    x, y, width, height = cv2.boundingRect(product)
    box = Box(x, y, x + width, y + height)

    shade = grey(pixels)
    negative = cv2.absdiff(shade, np.full_like(shade, np.median(border(shade))))
    outlines, _ = cv2.findContours(product, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    inside = cv2.drawContours(product, outlines, -1, (1,), cv2.FILLED)
    return (negative * inside)[box.window], box


def product_sample(product: np.ndarray, size: tuple[int, int], style: SampleStyle) -> np.ndarray:
    """Fit the longer side, sharpen, centre, and use the whole range of greys."""
    fits = min(size[0] / product.shape[0], size[1] / product.shape[1])
    small = scaled(product, style.fill * fits)
    sample = np.zeros(size, np.float32)
    top, left = (size[0] - small.shape[0]) // 2, (size[1] - small.shape[1]) // 2
    sample[top : top + small.shape[0], left : left + small.shape[1]] = small
    sharp = np.maximum(sample + 0.8 * (sample - cv2.GaussianBlur(sample, (0, 0), 1)), 0)
    return style.paint((sharp * (255 / max(sharp.max(), 1))).round())
