"""The layers whose kernels take a few lines each."""

from collections.abc import Sequence
from math import prod

import numpy as np
import paddle

from paddle_mnist.ops.kernel import Backward, Kernel, Share
from paddle_mnist.ops.memory import empty, from_paddle_order, to_paddle_order, view
from paddle_mnist.ops.threads import matmul


class Product(Kernel):
    """`nn.Linear` without its bias. If the batch is not shared out, threads split the weights."""

    def __init__(self, shape: Sequence[int], weight: paddle.Tensor) -> None:
        super().__init__([shape[0], weight.shape[1]], weight)
        self.cost = prod(self.shape) * shape[1]

    def prepare(self, samples: int) -> None:
        self.weight = view(self.parameters[0])

    def forward(self, x: np.ndarray, share: Share) -> tuple[np.ndarray, Backward]:
        is_alone = share.team.size == 1
        multiply = matmul if is_alone else np.matmul

        def backward(gradient: np.ndarray) -> tuple:
            if is_alone:  # Then this is the whole gradient: write it where Paddle will read it.
                of_weight, memory = empty(self.weight.shape)
                matmul(x.T, gradient, out=memory)
            else:
                of_weight = x.T @ gradient
            of_input = multiply(gradient, self.weight.T) if self.needs_input_gradient else None
            return of_input, of_weight

        return multiply(x, self.weight), backward


class RandomMask(Kernel):
    """Dropout. A mask with `sides` (1, 1) drops whole channels."""

    def __init__(self, shape: Sequence[int], sides: Sequence[int], rate: float) -> None:
        super().__init__(shape)
        # Seeded from Paddle, so that `paddle.seed` governs it as it does the stock layer.
        random = np.random.default_rng(paddle.randint(0, 2**31 - 1, [1]).item())
        draws = random.random((*sides, *shape[:2]), np.float32)
        self.mask = (draws >= rate) / np.float32(1 - rate)

    def forward(self, x: np.ndarray, share: Share) -> tuple[np.ndarray, Backward]:
        mask = self.mask[..., share.samples, :]
        x *= mask
        return x, lambda gradient: (np.multiply(gradient, mask, out=gradient),)


class Flattening(Kernel):
    """Pictures to one row each."""

    def __init__(self, shape: Sequence[int]) -> None:
        super().__init__([shape[0], prod(shape[1:])])
        self.picture = shape[1:]

    def forward(self, x: np.ndarray, share: Share) -> tuple[np.ndarray, Backward]:
        rows = np.empty((x.shape[2], self.shape[1]), np.float32)
        to_paddle_order(x, rows)
        return rows, lambda gradient: (from_paddle_order(gradient.reshape(-1, *self.picture)),)
