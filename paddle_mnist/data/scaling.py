"""Between pixels from 0 to 255 and the numbers that a network takes."""

import numpy as np

from paddle_mnist.config import Scaling, ScalingName

MNIST_MEAN, MNIST_DEVIATION = 0.1307, 0.3081
# What black and white become.
SCALINGS: dict[ScalingName, tuple[float, float]] = {
    "unit": (0, 1),
    "signed": (-1, 1),
    "raw": (0, 255),
    "standard": (-MNIST_MEAN / MNIST_DEVIATION, (1 - MNIST_MEAN) / MNIST_DEVIATION),
}
FULL_CONTRAST = 192  # Ink that is so much lighter than its paper needs no stretching.
SAME_SCALING = 0.01  # Of the range. Dividing by 256 in place of 255 makes less of a difference.


def factor_and_offset(scaling: Scaling) -> tuple[float, float]:
    """A network's input is pixel × factor + offset."""
    black, white = SCALINGS[scaling] if isinstance(scaling, str) else scaling
    return (white - black) / 255, black


def to_input(images: np.ndarray, scaling: Scaling) -> np.ndarray:
    """uint8 [..., height, width] as the float32 [..., 1, height, width] that networks take."""
    factor, offset = factor_and_offset(scaling)
    scaled = images[..., None, :, :] * np.float32(factor)
    return scaled + np.float32(offset) if offset else scaled


def to_pixels(inputs: np.ndarray, scaling: Scaling) -> np.ndarray:
    """The reverse of `to_input`."""
    factor, offset = factor_and_offset(scaling)
    pixels = (inputs[..., 0, :, :] - np.float32(offset)) / np.float32(factor)
    return pixels.round(out=pixels).clip(0, 255, out=pixels).astype(np.uint8)


def scaling_between(black: float, white: float) -> Scaling:
    """The scaling with these ends, by its name if it has one."""
    for name, ends in SCALINGS.items():
        if np.allclose((black, white), ends, rtol=0, atol=SAME_SCALING * np.ptp(ends)):
            return name
    return black, white


def scaling_for_tones(scaling: Scaling, paper: int, ink: int) -> Scaling:
    """Where ink is dark or faint, the scaling that treats paper as black and ink as white.

    The recipes are made for that: as they are, dark digits on white cost `fc` five points.
    """
    if paper == ink or ink - paper > FULL_CONTRAST:
        return scaling
    factor, black = factor_and_offset(scaling)
    factor *= 255 / (ink - paper)
    return round(black - paper * factor, 4), round(black + (255 - paper) * factor, 4)
