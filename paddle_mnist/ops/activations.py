"""Functions of each number that never fall, so that the largest input stays the largest."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from paddle_mnist.ops.kernel import Backward, Kernel, Share


class Activation(Kernel):
    def forward(self, x: np.ndarray, share: Share) -> tuple[np.ndarray, Backward]:
        slope = self.apply(x, share.learns)
        return x, lambda gradient: (np.multiply(gradient, slope, out=gradient),)

    def apply(self, x: np.ndarray, learns: bool) -> Any:
        """Change `x` in place. If the network learns, return the slope at each number."""
        raise NotImplementedError


class Rectifier(Activation):
    """ReLU."""

    def apply(self, x: np.ndarray, learns: bool) -> Any:
        passed = x > 0 if learns else None
        # numpy compares with a row several times faster than with a single number.
        np.maximum(x, np.zeros(x.shape[x.ndim // 2 :], np.float32), out=x)
        return passed


class LeakyRectifier(Activation):
    def __init__(self, shape: Sequence[int], leak: float) -> None:
        super().__init__(shape)
        self.leak = leak

    def apply(self, x: np.ndarray, learns: bool) -> Any:
        slope = (x > 0).astype(np.float32)
        slope *= 1 - self.leak
        slope += self.leak
        x *= slope
        return slope


class Logistic(Activation):
    """The sigmoid."""

    def apply(self, x: np.ndarray, learns: bool) -> Any:
        with np.errstate(over="ignore", under="ignore"):  # 1 / infinity is rightly 0.
            np.exp(np.negative(x, out=x), out=x)
            x += 1
            np.divide(1, x, out=x)
            return x * (1 - x) if learns else None


class HyperbolicTangent(Activation):
    def apply(self, x: np.ndarray, learns: bool) -> Any:
        np.tanh(x, out=x)
        return 1 - x * x if learns else None
