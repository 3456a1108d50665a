"""Which way round a set stores its digits. Arrays from MATLAB or EMNIST are often transposed."""

import numpy as np
from isal import igzip

from paddle_mnist.data.catalog import MNIST_FOLDER
from paddle_mnist.pictures.filters import cropped, resized
from paddle_mnist.pictures.style import INKED, WAYS, oriented

COMPARED = 200  # samples, each with twice as many of MNIST's
SIDE = 8  # At this size, a digit's shape shows, and its writer's hand does not.
FEWEST_DIGITS = 4  # With fewer kinds, other things may resemble turned digits by chance.
# Of the samples, digits of other sets match over 70%, and clothes or letters up to 40%.
LEAST_MATCHED, LEAST_GAIN = 0.5, 0.2


def stored_way(strength: np.ndarray, digits: np.ndarray) -> int:
    """The way to orient upright writing so that it looks like these samples, whose ink is 1."""
    if len(np.unique(digits)) < FEWEST_DIGITS:
        return 0
    images, labels = _first_of_mnist(2 * COMPARED)
    ours, upright = _shapes(strength), _shapes(images / 255)
    matched = []
    for way in range(WAYS):
        nearest = np.einsum("iyx,jyx->ij", ours, oriented(upright, way)).argmax(axis=1)
        matched.append(np.mean(labels[nearest] == digits))
    best = int(np.argmax(matched))
    return best if matched[best] >= max(LEAST_MATCHED, matched[0] + LEAST_GAIN) else 0


def _shapes(strength: np.ndarray) -> np.ndarray:
    """Each sample's writing alone, in a small square, with as much ink as any other."""
    shapes = np.zeros((len(strength), SIDE, SIDE), np.float32)
    for shape, sample in zip(shapes, strength.clip(0, 1), strict=True):
        ink = cropped(sample, INKED)
        square = np.zeros([max(ink.shape)] * 2, np.float32)
        top, left = np.subtract(square.shape, ink.shape) // 2
        square[top : top + ink.shape[0], left : left + ink.shape[1]] = ink
        shape[:] = resized(square, SIDE, SIDE).clip(min=0)
    return np.sqrt(shapes / shapes.sum(axis=(1, 2), keepdims=True).clip(min=1e-6))


def _first_of_mnist(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Without unpacking the other training samples."""

    def elements(name: str, header: int, size: int) -> np.ndarray:
        with igzip.open(MNIST_FOLDER / f"train-{name}-ubyte.gz") as file:
            return np.frombuffer(file.read(header + count * size), np.uint8, offset=header)

    return elements("images-idx3", 16, 784).reshape(-1, 28, 28), elements("labels-idx1", 8, 1)
