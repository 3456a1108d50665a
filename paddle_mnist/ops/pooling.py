"""Max and average pooling."""

from collections.abc import Iterable, Sequence
from math import prod

import numpy as np

from paddle_mnist.ops.kernel import Backward, Kernel, Share, output_sides


class Pooling(Kernel):
    def __init__(self, shape: Sequence[int], window: tuple, stride: tuple, padding: tuple) -> None:
        height, width = output_sides(shape[2:], window, stride, padding)
        super().__init__([*shape[:2], height, width])
        self.picture, self.window, self.stride, self.padding = shape[2:], window, stride, padding
        self.cost *= prod(window)
        down, across = stride
        self.places = [  # Each is one place in all the windows.
            np.s_[row : row + height * down : down, column : column + width * across : across]
            for row, column in np.ndindex(window)
        ]

    def padded(self, x: np.ndarray, value: float) -> np.ndarray:
        rims = [(rim, rim) for rim in (*self.padding, 0, 0)]
        return np.pad(x, rims, constant_values=value) if any(self.padding) else x

    def spread(self, gradient: np.ndarray, shares: Iterable[np.ndarray]) -> np.ndarray:
        """The input's gradient, from the share of the output's that goes to each place."""
        (height, width), (top, left) = self.picture, self.padding
        sides = height + 2 * top, width + 2 * left
        is_tiled = self.stride == self.window and not np.mod(sides, self.window).any()
        spread = (np.empty if is_tiled else np.zeros)((*sides, *gradient.shape[2:]), np.float32)
        for place, share in zip(self.places, shares, strict=True):
            if self.stride == self.window:
                np.multiply(gradient, share, out=spread[place])
            else:
                spread[place] += gradient * share
        return np.ascontiguousarray(spread[top : top + height, left : left + width])


class MaxPooling(Pooling):
    """As in Paddle, the first of equals wins."""

    def forward(self, x: np.ndarray, share: Share) -> tuple[np.ndarray, Backward]:
        x = self.padded(x, -np.inf)
        first, second, *others = rivals = [x[place] for place in self.places]
        best = np.maximum(first, second)
        for other in others:
            np.maximum(best, other, out=best)
        wins = []
        if share.learns:
            unclaimed = np.ones(best.shape, bool)
            for rival in rivals[:-1]:
                won = rival == best
                won &= unclaimed
                unclaimed ^= won
                wins.append(won)
            wins.append(unclaimed)
        return best, lambda gradient: (self.spread(gradient, wins),)


class AveragePooling(Pooling):
    """As in Paddle, the padding does not count."""

    def prepare(self, samples: int) -> None:
        self.weight = 1 / self._sum(np.ones((*self.picture, 1, 1), np.float32))

    def forward(self, x: np.ndarray, share: Share) -> tuple[np.ndarray, Backward]:
        mean = self._sum(x)
        mean *= self.weight
        return mean, lambda gradient: (self.spread(gradient, [self.weight] * len(self.places)),)

    def _sum(self, x: np.ndarray) -> np.ndarray:
        x = self.padded(x, 0)
        first, second, *others = (x[place] for place in self.places)
        total = first + second
        for other in others:
            total += other
        return total
