"""Random changes to a batch, so that the network never sees the same picture twice."""

import cv2
import numpy as np

from paddle_mnist.config import Augment


def augment(
    images: np.ndarray, limits: Augment, random: np.random.Generator, paper: int = 0
) -> np.ndarray:
    """Changed copies of uint8 pictures [count, height, width]. Gaps get the grey of `paper`."""
    count, height, width = images.shape
    angle = np.radians(random.uniform(-limits.rotate, limits.rotate, count))
    zoom = random.uniform(1 - limits.zoom, 1 + limits.zoom, (count, 1, 2))
    if limits.flip:
        zoom[:, 0, 0] *= random.choice([-1, 1], count)
    cos, sin = np.cos(angle), np.sin(angle)
    linear = np.array([[cos, -sin], [sin, cos]]).transpose(2, 0, 1) * zoom
    centre = (np.array([width, height]) - 1) / 2
    # Whole pixels, so that a shift alone blurs nothing.
    shift = random.integers(-limits.shift, limits.shift, (count, 2), endpoint=True)
    transforms = np.dstack([linear, centre - linear @ centre + shift])

    changed = np.empty_like(images)
    for image, transform, out in zip(images, transforms, changed, strict=True):
        cv2.warpAffine(image, transform, (width, height), dst=out, borderValue=(paper,))
    if limits.erase:
        changed[_random_squares(images.shape, limits.erase, random)] = paper
    return changed


def _random_squares(shape: tuple[int, ...], side: int, random: np.random.Generator) -> np.ndarray:
    count, height, width = shape
    rows, columns = (
        abs(np.arange(length) - random.uniform(0, length, (count, 1))) < side / 2
        for length in (height, width)
    )
    return rows[:, :, None] & columns[:, None, :] & (random.random((count, 1, 1)) < 0.5)
