"""Rectangles on a page."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

Place = tuple[int, int, int, int]  # x, y, width, height


def enclosing(places: Sequence[Place]) -> Place:
    left, top = min(x for x, _, _, _ in places), min(y for _, y, _, _ in places)
    right = max(x + width for x, _, width, _ in places)
    bottom = max(y + height for _, y, _, height in places)
    return left, top, right - left, bottom - top


class Frame(NamedTuple):
    """The size of the upright picture, and how it was shrunk and then cropped to work on."""

    width: int
    height: int
    shrunk_by: float
    origin: tuple[int, int] = (0, 0)


class Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    @property
    def window(self) -> tuple[slice, slice]:
        return np.s_[self.top : self.bottom, self.left : self.right]

    def within(self, other: "Box") -> "Box":
        """The part that two boxes share."""
        left, top = max(self.left, other.left), max(self.top, other.top)
        return Box(left, top, min(self.right, other.right), min(self.bottom, other.bottom))

    def grown(self, margin: int) -> "Box":
        left, top = max(self.left - margin, 0), max(self.top - margin, 0)
        return Box(left, top, self.right + margin, self.bottom + margin)

    def placed(self, frame: Frame) -> Place:
        """The box in the upright picture at its full size."""
        width, height, shrunk_by, origin = frame
        left, top, right, bottom = (round(side * shrunk_by) for side in np.add(self, origin * 2))
        return left, top, min(right, width) - left, min(bottom, height) - top

    def shared_width(self, other: "Box") -> int:
        """How far two boxes overlap from left to right; a gap counts as negative."""
        return min(self.right, other.right) - max(self.left, other.left)

    def shared_height(self, other: "Box") -> int:
        return min(self.bottom, other.bottom) - max(self.top, other.top)
