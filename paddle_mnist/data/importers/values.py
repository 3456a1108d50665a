"""From arrays as they are stored to uint8 pictures and plain labels."""

import math
import re

import numpy as np

from paddle_mnist.errors import UserError

SWAPPED = "Are the images and the labels swapped?"
BLOCK = 1024  # pictures converted at a time, to spare memory


def as_array(values: object) -> np.ndarray:
    """Lists, tensors, Pillow's pictures or pandas's columns, as an array of numbers or texts."""
    try:
        array = np.asarray(values)
        array = np.array(array.tolist()) if array.dtype.kind == "O" else array
    except ValueError:
        raise UserError("its samples differ in size. Make them all one size.") from None
    if array.dtype.kind not in "biufU" or array.ndim == 0 or array.size == 0:
        raise UserError("it holds no samples. Give an array of numbers.")
    return array


def compact(values: np.ndarray) -> np.ndarray:
    """The same values, as bytes if they fit."""
    with np.errstate(invalid="ignore"):
        as_bytes = values.astype(np.uint8)
    return as_bytes if np.array_equal(as_bytes, values) else values


def to_images(array: np.ndarray) -> np.ndarray:
    """uint8 [count, height, width] in 0-255."""
    if array.ndim == 1 or array[0].size == 1 or array.dtype.kind == "U":
        raise UserError(f"it holds labels where pictures should be. {SWAPPED}")
    if array.ndim == 4 and 1 in (array.shape[1], array.shape[3]):
        array = array[:, 0] if array.shape[1] == 1 else array[..., 0]
    if array.ndim == 2 and (side := math.isqrt(array.shape[1])) ** 2 == array.shape[1]:
        array = array.reshape(-1, side, side)
    if array.ndim != 3 or array.size == 0:
        raise UserError(
            f"its samples have the shape {array.shape[1:]}. Pictures must be grey, and either "
            "[height, width] or one row of a square number of pixels."
        )
    if array.dtype == np.uint8 and (array[0].max() > 1 or array.max() > 1):
        return np.ascontiguousarray(array)
    black, scale = _scaling(array)
    images = np.empty(array.shape, np.uint8)
    for start in range(0, len(array), BLOCK):
        block = array[start : start + BLOCK].astype(np.float32)
        images[start : start + BLOCK] = np.rint((block - black) * scale)
    return images


def _scaling(array: np.ndarray) -> tuple[float, float]:
    """The value of black, and the factor that takes white to 255."""
    low, high = float(array.min()), float(array.max())
    if low >= 0 and high <= 1:
        # The course's MNIST was divided by 256, most other copies by 255.
        sample = array[:BLOCK].astype(np.float32)
        error = {n: np.abs(sample * n - np.rint(sample * n)).sum() for n in (255, 256)}
        return 0, 256 if high < 255.5 / 256 and error[256] < error[255] / 2 else 255
    if low >= -1 and high <= 1:
        return -1, 127.5
    # Small fractions above 1 would all round to black.
    if low >= 0 and high <= 255 and (high > 32 or (array[:BLOCK] % 1 == 0).all()):
        return 0, 1
    raise UserError(
        f"its pixels run from {low:g} to {high:g}. Scale them to 0 to 255, 0 to 1 or -1 to 1."
    )


def to_labels(array: np.ndarray) -> np.ndarray:
    """One whole number or one text for each sample."""
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    elif array.ndim == 2 and array.dtype.kind != "U":
        if ((array == 0) | (array == 1)).all() and (array.sum(axis=1) == 1).all():  # one-hot
            array = array.argmax(axis=1)
        elif array.shape[1] == 8:  # QMNIST: the class, then seven facts about the writer
            array = array[:, 0]
    if array.ndim != 1:
        raise UserError(f"it holds {array.shape[1:]} values a sample, not one label. {SWAPPED}")
    if array.dtype.kind == "U":
        numbers = all(re.fullmatch(r"0|[1-9][0-9]{0,8}", text) for text in np.unique(array))
        return array.astype(np.int64) if numbers else array
    with np.errstate(invalid="ignore"):
        whole = array.astype(np.int64)
    if (whole != array).any():
        raise UserError(f"the label {array[whole != array][0]:g} is not a whole number.")
    return whole
