"""Layers with one number per channel: bias and batch normalisation."""

from collections.abc import Sequence

import numpy as np
from paddle import nn

from paddle_mnist.ops.kernel import Backward, Kernel, Share
from paddle_mnist.ops.memory import view


class Rows:
    """An array as long rows in which the channels repeat. numpy is slow on short rows."""

    def __init__(self, x: np.ndarray) -> None:
        self.channels = x.shape[-1]
        self.repeats = x.shape[2] if x.ndim == 4 else 1
        self.values = x.reshape(-1, self.repeats * self.channels)

    def add(self, per_channel: np.ndarray) -> None:
        self.values += self._spread(per_channel)

    def multiply(self, per_channel: np.ndarray) -> None:
        self.values *= self._spread(per_channel)

    def times(self, per_channel: np.ndarray) -> np.ndarray:
        return self.values * self._spread(per_channel)

    def sum(self) -> np.ndarray:
        return self._fold(np.ones(len(self.values), np.float32) @ self.values)

    def dot(self, other: "Rows") -> np.ndarray:
        return self._fold(np.einsum("ij,ij->j", self.values, other.values))

    def _spread(self, per_channel: np.ndarray) -> np.ndarray:
        row = np.empty((self.repeats, self.channels), np.float32)
        row[:] = per_channel
        return row.ravel()

    def _fold(self, row: np.ndarray) -> np.ndarray:
        return row.reshape(-1, self.channels).sum(axis=0, dtype=np.float64)


class Bias(Kernel):
    def prepare(self, samples: int) -> None:
        self.bias = view(self.parameters[0])

    def forward(self, x: np.ndarray, share: Share) -> tuple[np.ndarray, Backward]:
        Rows(x).add(self.bias)
        return x, lambda gradient: (gradient, Rows(gradient).sum())


class Normalisation(Kernel):
    """Batch normalisation. The statistics are those of the whole batch, not of one share."""

    def __init__(self, shape: Sequence[int], layer: nn.Layer) -> None:
        super().__init__(shape, layer.weight, layer.bias)
        self.running = layer._mean, layer._variance
        self.momentum, self.epsilon = layer._momentum, layer._epsilon
        self.training = layer.training
        self.cost *= 4

    def prepare(self, samples: int) -> None:
        self.weight, self.bias = map(view, self.parameters)
        self.running_mean, self.running_variance = map(view, self.running)

    def track(self, mean: np.ndarray, variance: np.ndarray, share: Share) -> None:
        if share.member == 0:
            self.running_mean += (1 - self.momentum) * (mean - self.running_mean)
            self.running_variance += (1 - self.momentum) * (variance - self.running_variance)

    def forward(self, x: np.ndarray, share: Share) -> tuple[np.ndarray, Backward]:
        centred = Rows(x)
        if self.training:
            count, offset, variance = self._centre_and_measure(centred, share)
        else:
            offset, variance = self.running_mean.copy(), self.running_variance
        inverse_deviation = (variance + self.epsilon) ** -0.5
        scale = self.weight * inverse_deviation
        y = centred.times(scale).reshape(x.shape)
        Rows(y).add(self.bias - offset * scale)

        def backward(gradient: np.ndarray) -> tuple:
            rows, scale = Rows(gradient), self.weight * inverse_deviation
            of_bias = rows.sum()
            of_weight = (rows.dot(centred) - offset * of_bias) * inverse_deviation
            rows.multiply(scale)
            if self.training:  # Every input also moved the batch's mean and variance.
                means = share.team.sum(share.member, np.array([of_weight, of_bias])) / count
                slope = scale * inverse_deviation * means[0]
                rows.values -= centred.times(slope)
                rows.add(slope * offset - scale * means[1])
            return gradient, of_weight, of_bias

        return y, backward

    def _centre_and_measure(self, rows: Rows, share: Share) -> tuple[np.ndarray, ...]:
        """Centre this share on its own mean. Return the batch's size, mean from there, variance."""
        own_count = rows.values.size // rows.channels
        own_mean = rows.sum() / own_count
        rows.add(-own_mean)
        squares = rows.dot(rows) / own_count + own_mean**2
        sums = own_count * np.array([np.ones_like(own_mean), own_mean, squares])
        count, total, total_squares = share.team.sum(share.member, sums)
        mean = total / count
        variance = np.maximum(total_squares / count - mean**2, 0)
        self.track(mean, variance, share)
        return count, mean - own_mean, variance
