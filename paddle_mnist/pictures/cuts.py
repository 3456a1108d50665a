"""A piece of a picture that remembers where it came from, however it is turned or cropped."""

from dataclasses import dataclass, field, replace

import numpy as np

from paddle_mnist.pictures.boxes import Place


@dataclass(frozen=True)
class Cut:
    pixels: np.ndarray
    origin: np.ndarray = field(default_factory=lambda: np.zeros(2))  # x, y of its top left corner
    # How the picture's x and y change with one of these pixels to the right, and with one down.
    steps: np.ndarray = field(default_factory=lambda: np.eye(2))

    @property
    def zoom(self) -> float:
        """How many of the picture's pixels one of these is high."""
        return float(np.hypot(*self.steps[1]))

    def turned(self, quarters: int) -> "Cut":
        """Turned anticlockwise."""
        if quarters % 4 == 0:
            return self
        right, down = self.steps
        origin = self.origin + self.pixels.shape[1] * right
        return Cut(np.rot90(self.pixels), origin, np.array([down, -right])).turned(quarters - 1)

    def scaled(self, factor: float) -> "Cut":
        """The same pixels, placed in a picture that is so many times as large."""
        return Cut(self.pixels, self.origin * factor, self.steps * factor)

    def part(self, box: Place, margin: int = 0) -> "Cut":
        """A copy of a box in these pixels, with as much of the margin as there is."""
        x, y, width, height = box
        left, top = max(x - margin, 0), max(y - margin, 0)
        pixels = self.pixels[top : y + height + margin, left : x + width + margin].copy()
        return replace(self, pixels=pixels, origin=self.origin + np.array([left, top]) @ self.steps)

    def corners(self, box: Place | None = None) -> np.ndarray:
        """In the picture, clockwise from the top left: of a box in these pixels, or of them all."""
        x, y, width, height = box or (0, 0, self.pixels.shape[1], self.pixels.shape[0])
        points = [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]
        return self.origin + np.array(points) @ self.steps


def box_around(points: np.ndarray, size: tuple[int, int]) -> Place:
    """The upright box that holds these points, within a picture of this size."""
    left, top = np.minimum(points.min(axis=0).clip(0), np.subtract(size, 1)).round().tolist()
    right, bottom = np.minimum(points.max(axis=0), size).round().tolist()
    return int(left), int(top), max(int(right - left), 1), max(int(bottom - top), 1)
