"""Putting work that Paddle did not do into its graph of gradients.

`paddle.autograd.PyLayer` is meant for this, but it crashes on a second `backward`, and fails when
`paddle.grad` asks for only some gradients. So Paddle's own operations make the links: they pass
a single number, the token, from the output back to each input, and hooks exchange it for the
real gradients.
"""

import weakref
from collections.abc import Callable
from functools import cache, partial

import numpy as np
import paddle
from paddle import _C_ops

from paddle_mnist.ops.memory import CPU

# From the output's gradient, and whether `create_graph` is on, to the gradient of each input.
Gradients = Callable[[paddle.Tensor, bool], list[paddle.Tensor]]


class _Keeper(np.ndarray):
    """Paddle keeps this array for as long as a backward pass is allowed, and `gradients` in it."""

    gradients: Gradients


def attached(
    y: paddle.Tensor, inputs: list[paddle.Tensor], gradients: Gradients, holds_much: bool
) -> paddle.Tensor:
    """`y` as a result of `inputs`.

    If `gradients` holds much memory, it goes with the last backward pass, and not only with `y`.
    """
    hooks = _Hooks()
    links = [_C_ops.reshape(each, each.shape) for each in inputs]
    for number, link in enumerate(links):
        _disguise(link, _token(), partial(hooks.hand_out, number))
    joined = _C_ops.add_n(links)
    joined._register_grad_hook(hooks.compute)
    if holds_much:
        keeper = _Keeper(1, np.float32)
        keeper.fill(1)
        keeper.gradients, hooks.gradients = gradients, weakref.ref(gradients)
        result = _C_ops.multiply(joined, paddle.Tensor(value=keeper, place=CPU, zero_copy=True))
    else:
        hooks.gradients = lambda: gradients
        result = _C_ops.reshape(joined, [1])
    _disguise(result, y, hooks.receive)
    return _C_ops.reshape(result, y.shape)  # The caller's own hooks must not see the token.


@cache
def _token(stop_gradient: bool = True) -> paddle.Tensor:
    return paddle.to_tensor([1.0], "float32", CPU, stop_gradient)


def _disguise(tensor: paddle.Tensor, values: paddle.Tensor, hook: Callable) -> None:
    """Give the tensor other values, and leave it its place in the graph."""
    values._share_underline_tensor_to(tensor)
    tensor._register_grad_hook(hook)


class _Hooks:
    """In the order in which a backward pass calls them."""

    gradients: Callable[[], Gradients | None]

    def receive(self, gradient: paddle.Tensor) -> paddle.Tensor:
        gradients = self.gradients()  # If it is gone, Paddle refuses this pass before `compute`.
        self.waiting = [partial(gradients, gradient)] if gradients else []
        return _token(stop_gradient=False)  # Its way is recorded only if `create_graph` is on.

    def compute(self, token: paddle.Tensor) -> paddle.Tensor:
        self.results = dict(enumerate(self.waiting.pop()(not token.is_leaf)))
        return _token()

    def hand_out(self, number: int, _: paddle.Tensor) -> paddle.Tensor:
        return self.results.pop(number)
