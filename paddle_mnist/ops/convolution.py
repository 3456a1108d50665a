"""Convolution as matrix products."""

from collections.abc import Sequence
from math import gcd, prod

import numpy as np
import paddle

from paddle_mnist.ops import winograd
from paddle_mnist.ops.channels import Bias, Normalisation
from paddle_mnist.ops.kernel import PASS_COST, Backward, Kernel, Share, output_sides
from paddle_mnist.ops.memory import view

SMALL_WINDOW = 25  # Up to so many numbers, a window is cheaper to measure than its outputs are.


class Convolution(Kernel):
    """`nn.Conv2D` without its bias, by whichever method suits the input."""

    def __init__(
        self,
        shape: Sequence[int],
        weight: paddle.Tensor,
        padding: tuple,
        stride: tuple,
        dilation: tuple,
    ) -> None:
        outputs, inputs, *kernel = weight.shape
        spans = [(size - 1) * gap + 1 for size, gap in zip(kernel, dilation, strict=True)]
        sides = output_sides(shape[2:], spans, stride, padding)
        super().__init__([shape[0], outputs, *sides], weight)
        self.picture, self.padding = shape[1:], padding
        self.stride, self.dilation = stride, dilation
        self.steps = np.array([*dilation, *stride])  # Within a window, then between windows.
        self.groups = shape[1] // inputs  # One, or one for each channel.
        self.window = inputs * prod(kernel)
        self.cost += prod(self.shape) * self.window * (1 if self.groups == 1 else PASS_COST)

    def prepare(self, samples: int) -> None:
        weight, shape = view(self.parameters[0]), (samples, *self.picture)
        is_dense = self.stride == self.dilation == (1, 1)
        self.method: Depthwise | winograd.Tiles | Patches
        if self.groups > 1:
            self.method = Depthwise(self, weight)
        elif is_dense and winograd.pays(shape, weight.shape, self.padding):
            self.method = winograd.Tiles(shape, weight, self.padding)
        else:
            self.method = Patches(self, weight)

    def forward(self, x: np.ndarray, share: Share) -> tuple[np.ndarray, Backward]:
        return self.method.forward(x, self.needs_input_gradient)


class Patches:
    """Copy each window into a column, then multiply (im2col)."""

    def __init__(self, convolution: Convolution, weight: np.ndarray) -> None:
        self.shape, self.filters = weight.shape, weight.reshape(len(weight), -1)
        self.steps, self.sides = convolution.steps, convolution.shape[2:]
        channels, height, width = convolution.picture
        top, left = convolution.padding
        self.padded_shape = (channels, height + 2 * top, width + 2 * left)
        self.inside = np.s_[:, top : top + height, left : left + width]
        # Thin products are much faster in pieces that fit the cache: up to four for each row.
        is_thin = convolution.window <= SMALL_WINDOW
        self.pieces = self.sides[0] * gcd(self.sides[1], 4) if is_thin else 1

    def forward(self, x: np.ndarray, needs_input_gradient: bool) -> tuple[np.ndarray, Backward]:
        batch = x.shape[2]
        columns = self.windows(self.pad(x)).reshape(self.filters.shape[1], -1)

        def backward(gradient: np.ndarray) -> tuple:
            of_weight = self.correlate(columns, gradient).reshape(self.shape)
            return self._input_gradient(
                gradient, batch
            ) if needs_input_gradient else None, of_weight

        return self.multiply(columns, self.filters), backward

    def pad(self, x: np.ndarray) -> np.ndarray:
        padded = np.zeros((*self.padded_shape, x.shape[2]), np.float32)
        padded[self.inside] = x.transpose(3, 0, 1, 2)
        return padded

    def windows(self, padded: np.ndarray) -> np.ndarray:
        """A view as [channel, kernel row, kernel column, output row, output column, batch]."""
        channel, row, column, sample = padded.strides
        shape = (*self.shape[1:], *self.sides, padded.shape[3])
        strides = (channel, *self.steps * (row, column, row, column), sample)
        return np.ndarray(shape, np.float32, padded, strides=strides)

    def in_pieces(self, columns: np.ndarray) -> np.ndarray:
        return columns.reshape(len(columns), self.pieces, -1).swapaxes(0, 1)

    def multiply(self, columns: np.ndarray, filters: np.ndarray) -> np.ndarray:
        by_tap = np.ascontiguousarray(filters.T) if self.pieces > 1 else filters.T
        y = self.in_pieces(columns).swapaxes(1, 2) @ by_tap
        return y.reshape(*self.sides, -1, len(filters))

    def correlate(self, columns: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        if self.pieces == 1:
            return gradient.reshape(-1, len(self.filters)).T @ columns.T
        parts = self.in_pieces(columns) @ gradient.reshape(self.pieces, -1, len(self.filters))
        return parts.sum(axis=0).T

    def _input_gradient(self, gradient: np.ndarray, batch: int) -> np.ndarray:
        padded = np.zeros((*self.padded_shape, batch), np.float32)
        windows = self.windows(padded)
        columns = (self.filters.T @ gradient.reshape(-1, len(self.filters)).T).reshape(
            windows.shape
        )
        for row, column in np.ndindex(self.shape[2:]):  # Windows overlap: add them in turn.
            windows[:, row, column] += columns[:, row, column]
        return np.ascontiguousarray(padded[self.inside].transpose(1, 2, 3, 0))


class Depthwise:
    """Each channel has a filter of its own, as in MobileNet."""

    def __init__(self, convolution: Convolution, weight: np.ndarray) -> None:
        self.steps, self.sides = convolution.steps, convolution.shape[2:]
        self.padding, self.taps = convolution.padding, weight[:, 0].transpose(1, 2, 0)

    def forward(self, x: np.ndarray, needs_input_gradient: bool) -> tuple[np.ndarray, Backward]:
        height, width, batch, channels = x.shape
        top, left = self.padding
        inside = np.s_[top : top + height, left : left + width]
        padded = np.zeros((height + 2 * top, width + 2 * left, batch, channels), np.float32)
        padded[inside] = x
        windows, taps = self._windows(padded), np.tile(self.taps, batch)

        def backward(gradient: np.ndarray) -> tuple:
            gradient = gradient.reshape(windows.shape[2:])
            of_taps = np.einsum("rchwn,hwn->rcn", windows, gradient)
            of_weight = of_taps.reshape(*taps.shape[:2], batch, 1, channels).sum(axis=2)
            of_input = np.zeros_like(padded)
            for place in np.ndindex(taps.shape[:2]) if needs_input_gradient else ():
                self._windows(of_input)[place] += gradient * taps[place]
            return np.ascontiguousarray(of_input[inside]), of_weight.transpose(3, 2, 0, 1)

        y = np.einsum("rchwn,rcn->hwn", windows, taps)
        return y.reshape(*y.shape[:2], batch, channels), backward

    def _windows(self, padded: np.ndarray) -> np.ndarray:
        """A view as [kernel row, kernel column, output row, output column, batch × channel]."""
        shape = (*self.taps.shape[:2], *self.sides, prod(padded.shape[2:]))
        strides = (*self.steps * (padded.strides[:2] * 2), padded.itemsize)
        return np.ndarray(shape, np.float32, padded, strides=strides)


class NormalisedConvolution(Kernel):
    """A network's first convolution and the batch normalisation after it, as one product.

    The outputs are linear in the windows, so their mean and variance follow from the windows' mean
    and covariance, and normalising them only rescales the filters. There is no input gradient.
    """

    def __init__(self, convolution: Convolution, biases: list[Bias], norm: Normalisation) -> None:
        parts = [convolution, *biases, norm]
        super().__init__(norm.shape, *(each for part in parts for each in part.parameters))
        self.convolution, self.biases, self.norm = convolution, biases, norm
        self.cost = 2 * convolution.cost

    def prepare(self, samples: int) -> None:
        self.patches = Patches(self.convolution, view(self.parameters[0]))
        self.bias = sum(view(bias.parameters[0]) for bias in self.biases)
        self.norm.prepare(samples)

    def forward(self, x: np.ndarray, share: Share) -> tuple[np.ndarray, Backward]:
        patches, norm = self.patches, self.norm
        columns, level = self._columns(x)
        mean, covariance = self._measure(columns, level, share)
        filters = patches.filters.astype(np.float64)
        with_outputs = filters @ covariance  # The covariance of each output and the window.
        variance = np.maximum((with_outputs * filters).sum(axis=1, keepdims=True), 0)
        norm.track(filters @ mean + self.bias, variance[:, 0], share)
        inverse_deviation = (variance + norm.epsilon) ** -0.5
        scaled = filters * (norm.weight[:, None] * inverse_deviation)
        shift = norm.bias - scaled @ (mean - level)
        y = patches.multiply(columns, np.column_stack([scaled, shift]).astype(np.float32))

        def backward(gradient: np.ndarray) -> tuple:
            sums = patches.correlate(columns, gradient)
            of_shift = sums[:, -1]
            of_scaled = sums[:, :-1] - np.outer(of_shift, mean - level)
            of_scale = (of_scaled * filters).sum(axis=1, keepdims=True) * inverse_deviation
            of_filters = of_scaled - of_scale * inverse_deviation * with_outputs
            of_filters *= norm.weight[:, None] * inverse_deviation
            unfelt = [np.zeros_like(of_shift) for _ in self.biases]  # The mean takes a bias away.
            return None, of_filters.reshape(patches.shape), *unfelt, of_scale[:, 0], of_shift

        return y, backward

    def _columns(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The windows above a row of ones, and the level that was taken off them for precision."""
        padded = self.patches.pad(x)
        levels = padded.mean(axis=(1, 2, 3), keepdims=True)
        padded -= levels
        windows = self.patches.windows(padded)
        columns = np.empty((self.convolution.window + 1, prod(windows.shape[3:])), np.float32)
        columns[:-1].reshape(windows.shape)[...] = windows
        columns[-1] = 1
        return columns, levels.repeat(prod(windows.shape[1:3])).astype(np.float64)

    def _measure(self, columns: np.ndarray, level: np.ndarray, share: Share) -> tuple:
        """The mean and the covariance of the whole batch's windows."""
        pieces = self.patches.in_pieces(columns)
        sums = (pieces[:, :-1] @ pieces.swapaxes(1, 2)).sum(axis=0, dtype=np.float64)
        count = columns.shape[1]
        totals = sums[:, -1] + count * level
        products = sums[:, :-1] + np.outer(totals, level) + np.outer(level, sums[:, -1])
        counts = np.full_like(totals, count)
        whole = share.team.sum(share.member, np.vstack([products, totals, counts]))
        mean = whole[-2] / whole[-1]
        return mean, whole[:-2] / whole[-1] - np.outer(mean, mean)
