"""Winograd's convolution (Lavin and Gray, 2016), which needs a third to a fifth of the products.

Convolving is multiplying polynomials. So evaluate each tile of the picture and each filter at a
few points, multiply point by point, and interpolate back. Each of these steps is a matrix
product, and its gradient is the product with the transposed matrix.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import product
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from paddle_mnist.ops.kernel import Backward

POINTS = (0, 1, -1, 2, -2, 0.5, -0.5)  # And infinity. More would lose too much of float32.
BLOCK = 200_000  # So many numbers stay in the cache from one step to the next.
MOST_TILES = 4  # On a side of a block. The cost of a transform grows with their square.


def pays(input_shape: Sequence[int], weight_shape: Sequence[int], padding: Sequence[int]) -> bool:
    """Whether the saved products outweigh the transforms."""
    batch, channels, height, width = input_shape
    kernel = weight_shape[2:]
    return (
        channels >= 8
        and tuple(kernel) != (height, width)
        and height * width * batch >= 256
        and max(kernel) <= len(POINTS)
        and all(side < size for side, size in zip(padding, kernel, strict=True))
    )


class Span(NamedTuple):
    """A stretch of the input or of the output along one axis, and its transform."""

    place: slice
    matrix: np.ndarray  # [points × tiles, length of the stretch]; padding is built in


class Axis:
    """How the height or the width is cut into tiles."""

    def __init__(self, length: int, kernel: int, padding: int) -> None:
        self.length, self.kernel, self.padding = length, kernel, padding
        self.outputs = length + 2 * padding - kernel + 1
        longest_step = len(POINTS) + 2 - kernel if kernel > 1 else 1
        self.tiles = ceil(self.outputs / longest_step)
        self.step = ceil(self.outputs / self.tiles)
        self.points = self.step + kernel - 1
        self.filter = _evaluation(self.points, kernel).astype(np.float32)

    def blocks(self, tiles: int) -> list[tuple[Span, Span]]:
        """The input and the output of each run of so many tiles."""
        blocks = []
        for first in range(0, self.outputs, tiles * self.step):
            end = min(first + tiles * self.step, self.outputs)
            start = first - self.padding
            inputs = slice(max(start, 0), min(end - self.padding + self.kernel - 1, self.length))
            seen = inputs.start - start, inputs.stop - start
            of_input, of_output = _transforms(self.points, self.step, end - first, *seen)
            blocks.append((Span(inputs, of_input), Span(slice(first, end), of_output)))
        return blocks


@cache
def _evaluation(points: int, terms: int) -> np.ndarray:
    finite = np.vander(np.array(POINTS[: points - 1], float), terms, increasing=True)
    return np.vstack([finite, np.eye(terms)[-1]])


@cache
def _transforms(points: int, step: int, outputs: int, start: int, stop: int) -> tuple:
    tiles = ceil(outputs / step)

    def on_every_tile(matrix: np.ndarray, columns: slice) -> np.ndarray:
        tiled = np.zeros((points, tiles, (tiles - 1) * step + points), np.float32)
        for tile in range(tiles):
            tiled[:, tile, tile * step : tile * step + matrix.shape[1]] = matrix
        return tiled[:, :, columns].reshape(points * tiles, -1).copy()

    return (
        on_every_tile(np.linalg.inv(_evaluation(points, points)).T, slice(start, stop)),
        on_every_tile(_evaluation(points, step), slice(outputs)),
    )


@lru_cache(maxsize=256)
def _tiling(input_shape: tuple, weight_shape: tuple, padding: tuple) -> tuple:
    """The two axes, the blocks of tiles and the filters' transform."""
    down, across = map(Axis, input_shape[2:], weight_shape[2:], padding)
    fewer, more = sorted(weight_shape[:2])
    # Each block reads all the filters, so it is no smaller than they are.
    rows = max(BLOCK / (down.points * across.points * more), fewer)
    tiles = max(1, int(rows / input_shape[0]))
    high = min(tiles, down.tiles, MOST_TILES)
    blocks = list(product(down.blocks(high), across.blocks(min(tiles // high, MOST_TILES))))
    transform = np.einsum("jc,ir->jirc", across.filter, down.filter)
    return down, across, blocks, transform.reshape(down.points * across.points, -1)


def _added(new: np.ndarray, total: np.ndarray | None) -> np.ndarray:
    return new if total is None else np.add(total, new, out=total)


class Tiles:
    """A stride-1 convolution. In between, arrays are [point, tile × batch, channel]."""

    def __init__(self, input_shape: tuple, weight: np.ndarray, padding: tuple) -> None:
        tiling = _tiling(input_shape, weight.shape, padding)
        self.down, self.across, self.blocks, self.filter_transform = tiling
        self.weight = weight
        self.filters = self._filters_at_points().swapaxes(1, 2)
        if self.filters.size <= BLOCK:  # Small products run faster on rows than on columns.
            self.filters = np.ascontiguousarray(self.filters)

    def forward(self, x: np.ndarray, needs_input_gradient: bool) -> tuple[np.ndarray, Backward]:
        shape, outputs = x.shape, len(self.weight)
        y = np.empty((self.down.outputs, self.across.outputs, shape[2], outputs), np.float32)
        tiles = []
        for (in_rows, out_rows), (in_columns, out_columns) in self.blocks:
            tiles.append(self._to_points(x, in_rows, in_columns))
            block = y[out_rows.place, out_columns.place]
            self._from_points(tiles[-1] @ self.filters, out_rows, out_columns, block)

        def backward(gradient: np.ndarray) -> tuple:
            of_filters: Any = None
            of_input = np.zeros(shape, np.float32) if needs_input_gradient else None
            filters = self._filters_at_points()
            for spans, seen in zip(self.blocks, tiles, strict=True):
                (in_rows, out_rows), (in_columns, out_columns) = spans
                at_points = self._to_points(gradient, out_rows, out_columns)
                of_filters = _added(at_points.swapaxes(1, 2) @ seen, of_filters)
                if of_input is not None:
                    block = of_input[in_rows.place, in_columns.place]
                    part = np.empty(block.shape, np.float32)
                    self._from_points(at_points @ filters, in_rows, in_columns, part)
                    block += part  # Blocks overlap.
            of_weight = of_filters.reshape(len(filters), -1).T @ self.filter_transform
            return of_input, of_weight.reshape(self.weight.shape)

        return y, backward

    def _filters_at_points(self) -> np.ndarray:
        taps = self.weight.reshape(-1, self.filter_transform.shape[1])
        return (self.filter_transform @ taps.T).reshape(-1, *self.weight.shape[:2])

    def _to_points(self, x: np.ndarray, rows: Span, columns: Span) -> np.ndarray:
        x = x[rows.place, columns.place]
        height, width, _, channels = x.shape
        x = x.reshape(height, width, -1)
        if self.across.points > 1:  # With one point, the transform is the identity.
            x = columns.matrix @ x
        x = x.reshape(height, self.across.points, -1).swapaxes(0, 1)
        if self.down.points > 1:
            x = rows.matrix @ x
        return x.reshape(len(self.filters), -1, channels)

    def _from_points(self, x: np.ndarray, rows: Span, columns: Span, out: np.ndarray) -> None:
        height, width = out.shape[:2]
        x = x.reshape(self.across.points, len(rows.matrix), -1)
        if self.down.points > 1:
            between = np.empty((height, len(x), x.shape[2]), np.float32)
            np.matmul(rows.matrix.T, x, out=between.swapaxes(0, 1))
        else:
            between = x.swapaxes(0, 1)
        between = between.reshape(height, len(columns.matrix), -1)
        if self.across.points > 1:
            np.matmul(columns.matrix.T, between, out=out.reshape(height, width, -1))
        else:
            out[...] = between.reshape(out.shape)
