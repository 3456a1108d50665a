"""From arrays as they are stored to uint8 pictures and plain labels."""

import logging
import math
import re
from typing import SupportsIndex

import numpy as np

from paddle_mnist.errors import UserError

log = logging.getLogger(__name__)

COLOUR_DROPPED = "Some pictures are in colour. Models see them in grey, so the colour is dropped."
SWAPPED = "Are the images and the labels swapped?"
BLOCK = 1024  # pictures converted at a time, to spare memory
# Resampling overshoots a range a little, and a stray value may lie anywhere. For each distance
# beyond the range, in lengths of it, the share of pixels that may lie further out:
OVERSHOOT = ((0.1, 0.02), (0.3, 0.0001))
PLACEHOLDERS = {"-1", "-1.0", "nan", "NaN", "", "?", "None"}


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
    if array.ndim == 4 and array.shape[1] <= 4 < array.shape[3]:  # Paddle puts channels first.
        array = array.transpose(0, 2, 3, 1)
    if array.ndim == 2 and (side := math.isqrt(array.shape[1])) ** 2 == array.shape[1]:
        array = array.reshape(-1, side, side)
    if array.ndim == 4 and 1 in (array.shape[1], array.shape[3]):
        array = array[:, 0] if array.shape[1] == 1 else array[..., 0]
    if array.ndim == 4 and array.shape[3] in (3, 4) and array.size:
        return _grey(_as_bytes(array))
    if array.ndim != 3 or array.size == 0:
        raise UserError(
            f"its samples have the shape {array.shape[1:]}. Pictures must be [height, width], "
            "with or without 1, 3 or 4 channels, or one row of a square number of pixels."
        )
    return _as_bytes(array)


def has_colour(pixels: np.ndarray) -> bool:
    """Whether RGB pixels differ from grey by more than a JPEG's noise."""
    return bool(np.ptp(pixels[..., :3], axis=-1).max() > 24)


def _grey(images: np.ndarray) -> np.ndarray:
    from paddle_mnist.pictures.filters import grey

    if has_colour(_spread_over(images)):
        log.warning(COLOUR_DROPPED)
    if images.shape[3] == 4 and not np.ptp(images[..., :3]):  # A canvas keeps its ink in alpha.
        return np.ascontiguousarray(images[..., 3])
    return np.stack([grey(image) for image in images])


def _as_bytes(array: np.ndarray) -> np.ndarray:
    if array.dtype == np.uint8 and (array[0].max() > 1 or array.max() > 1):
        return np.ascontiguousarray(array)
    black, scale = _scaling(array)
    images = np.empty(array.shape, np.uint8)
    for start in range(0, len(array), BLOCK):
        block = array[start : start + BLOCK].astype(np.float32)
        images[start : start + BLOCK] = np.rint((block - black) * scale).clip(0, 255)
    return images


def _scaling(array: np.ndarray) -> tuple[float, float]:
    """The value of black, and the factor that takes white to 255."""
    low, high = float(array.min()), float(array.max())
    sample = _spread_over(array).astype(np.float32)

    def lies_in(black: float, white: float) -> bool:
        beyond = np.abs(sample - (black + white) / 2) / (white - black) - 0.5
        fits = all((beyond > far).sum() <= share * sample.size for far, share in OVERSHOOT)
        if fits and (low < black or high > white):
            log.info(f"Pixels run from {low:g} to {high:g}, and were cut to {black} to {white}.")
        return fits

    if math.isfinite(high - low):
        if lies_in(0, 1):
            # The course's MNIST was divided by 256, most other copies by 255.
            first = array[:BLOCK].astype(np.float32)
            error = {n: np.abs(first * n - np.rint(first * n)).sum() for n in (255, 256)}
            return 0, 256 if high < 255.5 / 256 and error[256] < error[255] / 2 else 255
        if lies_in(-1, 1):
            return -1, 127.5
        # Small fractions would all round to black.
        if (high > 32 or (low >= 0 and (sample % 1 == 0).all())) and lies_in(0, 255):
            return 0, 1
    raise UserError(
        f"its pixels run from {low:g} to {high:g}. Scale them to 0 to 255, 0 to 1 or -1 to 1."
    )


def _spread_over(array: np.ndarray) -> np.ndarray:
    return array[:: 1 + len(array) // BLOCK]


def is_unlabelled(labels: np.ndarray) -> bool:
    """Whether these only hold the place of labels, as a competition's test set does."""
    return labels.ndim <= 2 and all(str(label) in PLACEHOLDERS for label in np.unique(labels))


def to_labels(array: np.ndarray) -> np.ndarray:
    """One whole number or one text for each sample."""
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    elif array.ndim == 2 and array.dtype.kind != "U":
        array = _labels_of_rows(array)
    if array.ndim != 1:
        raise UserError(f"it holds {array.shape[1:]} values a sample, not one label. {SWAPPED}")
    if array.dtype.kind == "U":
        numbers = all(re.fullmatch(r"0|[1-9][0-9]{0,8}", text) for text in np.unique(array))
        return array.astype(np.int64) if numbers else array
    with np.errstate(invalid="ignore"):
        whole = array.astype(np.int64)
    if len(wrong := np.flatnonzero(whole != array)):
        raise UserError(f"{_row(wrong[0])}, the label {array[wrong[0]]:g} is not a whole number.")
    return whole


def _labels_of_rows(rows: np.ndarray) -> np.ndarray:
    one_hot = ((rows == 1).sum(axis=1) == 1) & ((rows != 0).sum(axis=1) == 1)
    if one_hot.all():
        return rows.argmax(axis=1)
    if one_hot.any():
        row = one_hot.argmin()
        raise UserError(
            f"its labels are one-hot, but {_row(row)} there is not exactly one 1 among zeros: "
            f"{rows[row, :20].tolist()}. Mend or drop that row."
        )
    is_qmnist = rows.shape[1] == 8 and rows.max() > 1  # the class, then facts about the writer
    return rows[:, 0] if is_qmnist else rows


def _row(index: SupportsIndex) -> str:
    return f"in row {index} (counting from 0)"
