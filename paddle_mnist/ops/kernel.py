"""What the fast layers have in common."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np
import paddle

from paddle_mnist.ops.threads import Team

PASS_COST = 20  # One pass over a number takes about as long as this many multiply-adds.

# From the output's gradient to those of the input and of each parameter.
Backward = Callable[[np.ndarray], tuple[Any, ...]]


def output_sides(
    picture: Sequence[int], span: Sequence[int], stride: tuple, padding: tuple
) -> list:
    """How many windows of this span fit down and across a picture."""
    axes = zip(picture, span, stride, padding, strict=True)
    return [(side + 2 * rim - size) // step + 1 for side, size, step, rim in axes]


class Share(NamedTuple):
    """The part of a batch that one thread carries through the kernels."""

    team: Team
    member: int
    samples: slice
    learns: bool  # Whether a backward pass may follow.


class Kernel:
    """One layer's work on one batch.

    Pictures travel as [height, width, batch, channels], so that every slice along the picture is
    a long stretch of memory. A kernel may overwrite what it is given, and never keeps what it
    returns. Its backward pass can be repeated.
    """

    needs_input_gradient = True

    def __init__(self, shape: Sequence[int], *parameters: paddle.Tensor) -> None:
        self.shape = list(shape)  # Of the whole output, in Paddle's order.
        self.parameters = parameters
        self.cost = prod(shape) * PASS_COST  # Of the forward pass, in multiply-adds.

    def prepare(self, samples: int) -> None:
        """Do once what all shares need. Each has about this many samples."""

    def forward(self, x: np.ndarray, share: Share) -> tuple[np.ndarray, Backward]:
        raise NotImplementedError
