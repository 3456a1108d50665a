"""Random choices. Python's generator is several times quicker than numpy's for single numbers."""

import functools
import math
from collections.abc import Mapping
from random import Random
from typing import TypeVar

import cv2
import numpy as np

Option = TypeVar("Option")


class Dice(Random):
    def chance(self, share: float) -> bool:
        return self.random() < share

    def weighted(self, shares: Mapping[Option, float]) -> Option:
        return self.choices(list(shares), list(shares.values()))[0]

    def factor(self, spread: float) -> float:
        """A number near 1."""
        return math.exp(self.gauss(0, spread))

    def clouds(self, shape: tuple[int, ...], size: float) -> np.ndarray:
        """uint8 noise, which is smooth over about `size` pixels."""
        rows, columns = (min(int(side / size) + 2, 256) for side in shape)
        top, left = self.randrange(256), self.randrange(256)
        return cv2.resize(_noise()[top : top + rows, left : left + columns], shape[::-1])


@functools.cache
def _noise() -> np.ndarray:
    return np.random.default_rng(0).integers(0, 256, (512, 512), np.uint8)
