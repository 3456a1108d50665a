"""A run of kernels as one step of Paddle's automatic differentiation."""

from collections.abc import Sequence
from math import prod
from typing import Any

import cv2
import numpy as np
import paddle
from paddle import nn

from paddle_mnist.ops.coverage import kernels_for
from paddle_mnist.ops.kernel import Kernel
from paddle_mnist.ops.memory import empty, view
from paddle_mnist.ops.threads import Team, even_parts

COST_PER_PIXEL = 500  # Rough multiply-adds that a second core would take over.


def run_layers(layers: Sequence[nn.Layer], x: paddle.Tensor, shape: Sequence[int]) -> paddle.Tensor:
    """What the layers make of `x`; `shape` is the shape of that."""
    chain = Chain(layers, x, tuple(shape))
    if paddle.is_grad_enabled() and (chain.trainable or not x.stop_gradient):
        return _Differentiable.apply(chain, x, *chain.trainable)
    return chain.forward(x)


class Chain:
    """Each core takes a share of a batch of pictures through all the layers."""

    def __init__(self, layers: Sequence[nn.Layer], x: paddle.Tensor, shape: tuple) -> None:
        self.input_shape, self.output_shape = tuple(x.shape), shape
        self.needs_input_gradient = not x.stop_gradient
        # Dense layers split their weights instead of the batch.
        self.shares = even_parts(shape[0], prod(x.shape) * COST_PER_PIXEL if len(shape) == 4 else 0)
        self.team = Team(len(self.shares))
        self.kernels = [kernels_for(layers) for _ in self.shares]
        for member, kernels in enumerate(self.kernels):
            for kernel in kernels:
                kernel.team, kernel.member = self.team, member
            for kernel in kernels[:1]:
                kernel.needs_input_gradient = self.needs_input_gradient
        self.parameters = [each for kernel in self.kernels[0] for each in kernel.parameters]
        self.trainable = [each for each in self.parameters if not each.stop_gradient]

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        inputs = view(x)
        y, outputs = empty(self.output_shape)

        def carry(member: int) -> None:
            values = _from_paddle_order(inputs[self.shares[member]])
            for kernel in self.kernels[member]:
                values = kernel.forward(values)
            _to_paddle_order(values, outputs[self.shares[member]])

        self.team.run(carry)
        return y

    def backward(self, gradient: paddle.Tensor) -> list[paddle.Tensor | None]:
        """The gradients of the input and of each trainable parameter."""
        incoming = view(gradient)
        of_input, outgoing = empty(self.input_shape) if self.needs_input_gradient else (None, None)

        def carry(member: int) -> list:
            values = _from_paddle_order(incoming[self.shares[member]])
            for kernel in reversed(self.kernels[member]):
                values = kernel.backward(values)
            if outgoing is not None:
                _to_paddle_order(values, outgoing[self.shares[member]])
            return _take_gradients(self.kernels[member])

        by_parameter = zip(self.parameters, *self.team.run(carry), strict=True)
        return [
            of_input,
            *(_total(parts) for each, *parts in by_parameter if not each.stop_gradient),
        ]


class _Differentiable(paddle.autograd.PyLayer):
    @staticmethod
    def forward(context: Any, chain: Chain, x: paddle.Tensor, *_: paddle.Tensor) -> paddle.Tensor:
        context.chain = chain
        return chain.forward(x)

    @staticmethod
    def backward(context: Any, gradient: paddle.Tensor) -> tuple:
        return tuple(context.chain.backward(gradient))


def _take_gradients(kernels: list[Kernel]) -> list:
    return [kernel.gradients.pop(0) for kernel in kernels for _ in kernel.parameters]


def _total(parts: list) -> paddle.Tensor:
    first, *others = parts
    if isinstance(first, paddle.Tensor):
        return first
    total, memory = empty(first.shape)
    memory[...] = sum(others, first)
    return total


def _from_paddle_order(x: np.ndarray) -> np.ndarray:
    """A copy; [batch, channels, height, width] becomes [height, width, batch, channels]."""
    if x.ndim < 4:
        return x.copy()
    batch, channels, height, width = x.shape
    return cv2.transpose(x.reshape(batch * channels, -1)).reshape(height, width, batch, channels)


def _to_paddle_order(x: np.ndarray, out: np.ndarray) -> None:
    if x.ndim < 4:
        out[...] = x
    else:
        pixels = x.shape[0] * x.shape[1]
        cv2.transpose(x.reshape(pixels, -1), dst=out.reshape(-1, pixels))
