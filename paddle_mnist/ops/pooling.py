"""Pooling over windows that neither overlap nor leave gaps."""

from collections.abc import Sequence
from math import prod

import numpy as np

from paddle_mnist.ops.kernel import Backward, Kernel, Share


class Pooling(Kernel):
    def __init__(self, shape: Sequence[int], window: Sequence[int]) -> None:
        super().__init__([*shape[:2], shape[2] // window[0], shape[3] // window[1]])
        self.window = window
        self.cost *= prod(window)
        rows, columns = window
        height, width = self.shape[2] * rows, self.shape[3] * columns
        self.places = [  # Each is one place in all the windows.
            np.s_[row:height:rows, column:width:columns]
            for row in range(rows)
            for column in range(columns)
        ]
        leaves_a_rim = (height, width) != (shape[2], shape[3])
        self.new_gradient = np.zeros if leaves_a_rim else np.empty


class MaxPooling(Pooling):
    """As in Paddle, the first of equals wins."""

    def forward(self, x: np.ndarray, share: Share) -> tuple[np.ndarray, Backward]:
        shape = x.shape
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

        def backward(gradient: np.ndarray) -> tuple:
            spread = self.new_gradient(shape, np.float32)
            for place, won in zip(self.places, wins, strict=True):
                np.multiply(gradient, won, out=spread[place])
            return (spread,)

        return best, backward


class AveragePooling(Pooling):
    def forward(self, x: np.ndarray, share: Share) -> tuple[np.ndarray, Backward]:
        shape = x.shape
        first, second, *others = (x[place] for place in self.places)
        mean = first + second
        for other in others:
            mean += other
        mean /= len(self.places)

        def backward(gradient: np.ndarray) -> tuple:
            spread = self.new_gradient(shape, np.float32)
            gradient /= len(self.places)
            for place in self.places:
                spread[place] = gradient
            return (spread,)

        return mean, backward
