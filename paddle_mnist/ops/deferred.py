"""Collecting the calls that a value passes through, so that their kernels run as one chain.

A rewritten `forward` (see rewriting.py) makes its calls through this module.
"""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from math import prod
from types import FunctionType, MethodType
from typing import Any, NamedTuple

import paddle
from paddle import nn

from paddle_mnist.ops.chain import Chain
from paddle_mnist.ops.convolution import Convolution
from paddle_mnist.ops.coverage import FUNCTIONS, LAYERS, Kernels
from paddle_mnist.ops.kernel import Kernel
from paddle_mnist.ops.memory import is_shareable
from paddle_mnist.ops.pooling import Pooling
from paddle_mnist.ops.rewriting import rewritten
from paddle_mnist.ops.simple import Flattening, Product, RandomMask

TINY_PRODUCT = 1_000_000  # Multiply-adds. Paddle is done with these before a kernel has begun.
MANY_WEIGHTS = 200_000  # Threads do better to split so many than to each read them all.

stock_call = nn.Layer.__call__


class Deferred(NamedTuple):
    """What some calls will make of `x`."""

    x: paddle.Tensor
    shape: Sequence[int]
    kernels: Sequence[Kernel] = ()
    calls: Sequence[Callable] = ()


def finish(value: Any) -> Any:
    """The real value."""
    if type(value) is not Deferred:
        return value
    x = value.x
    if any(map(_beats_paddle, value.kernels)):
        return Chain(value.kernels, x).run()
    for stock in value.calls:
        x = stock(x)
    return x


def call(function: Any, x: Any, /, *arguments: Any, **keywords: Any) -> Any:
    """`function(x, ...)`, put off if it has kernels. Unknown code only ever gets a real value."""
    if isinstance(function, nn.Layer):
        return _call_layer(function, x, *arguments, **keywords)
    if type(function) is MethodType and isinstance(function.__self__, nn.Layer):
        return _call_method(function.__func__, function.__self__, x, *arguments, **keywords)

    def stock(x: Any) -> Any:
        return function(x, *arguments, **keywords)

    def rule(shape: Sequence[int]) -> Kernels:
        try:
            return FUNCTIONS[function](shape, *arguments, **keywords)
        except TypeError:  # An argument that the rule does not know.
            return None

    is_known = any(function is each for each in FUNCTIONS)
    return _extended(x, rule, stock) if is_known else stock(finish(x))


def method(x: Any, name: str, /, *arguments: Any, **keywords: Any) -> Any:
    """`x.name(...)`."""
    if type(x) is Deferred:
        return call(getattr(paddle.Tensor, name), x, *arguments, **keywords)
    return getattr(x, name)(*arguments, **keywords)


def before_loop(x: Any, items: Any) -> Any:
    """`x` may stay deferred only if stepping through `items` runs no unknown code."""
    return x if type(items) in (list, tuple, nn.LayerList, nn.Sequential) else finish(x)


def _call_layer(layer: nn.Layer, x: Any, /, *arguments: Any, **keywords: Any) -> Any:
    kind = type(layer)
    if kind.__call__ is not nn.Layer.__call__:
        return layer(finish(x), *arguments, **keywords)
    if (
        layer._forward_pre_hooks
        or layer._forward_post_hooks
        or "forward" in vars(layer)
        or kind._build_once is not nn.Layer._build_once
        or not isinstance(kind.forward, FunctionType)
    ):
        return stock_call(layer, finish(x), *arguments, **keywords)
    if kind in LAYERS and not arguments and not keywords:
        return _extended(x, partial(LAYERS[kind], layer), layer.forward)
    return _call_method(kind.forward, layer, x, *arguments, **keywords)


def _call_method(function: Any, layer: nn.Layer, x: Any, /, *others: Any, **keywords: Any) -> Any:
    if function is nn.Sequential.forward and not others and not keywords:
        for each in layer._sub_layers.values():  # `children()` skips a layer that stands twice.
            x = call(each, x)
        return x
    if deferring := rewritten(function, sys.modules[__name__]):
        return deferring(layer, x, *others, **keywords)
    return function(layer, finish(x), *others, **keywords)


def _extended(x: Any, rule: Callable[[Sequence[int]], Kernels], stock: Callable) -> Any:
    so_far = x if type(x) is Deferred else Deferred(x, x.shape) if is_shareable(x) else None
    if so_far is None or len(so_far.shape) not in (2, 4) or 0 in so_far.shape:
        return stock(finish(x))
    kernels = rule(so_far.shape)
    if kernels is None or (kernels and min(kernels[0].shape) < 1):
        return stock(finish(x))
    if kernels and isinstance(kernels[0], Flattening) and not so_far.kernels:
        return stock(finish(x))  # Free in Paddle's order.
    if kernels and _starts_a_chain(kernels[0], so_far):
        so_far = Deferred(finish(x), so_far.shape)
    shape = kernels[-1].shape if kernels else so_far.shape
    return Deferred(so_far.x, shape, [*so_far.kernels, *kernels], [*so_far.calls, stock])


def _starts_a_chain(kernel: Kernel, so_far: Deferred) -> bool:
    if not kernel.parameters:
        return False
    weight = kernel.parameters[0]
    if so_far.x.ndim == 4 and isinstance(kernel, Product) and prod(weight.shape) > MANY_WEIGHTS:
        return True
    # Frozen first layers need no backward pass, which one chain with the others would give them.
    earlier = [each for one in so_far.kernels for each in one.parameters]
    are_frozen = earlier and all(each.stop_gradient for each in [so_far.x, *earlier])
    return bool(are_frozen) and not weight.stop_gradient


def _beats_paddle(kernel: Kernel) -> bool:
    if isinstance(kernel, Product):
        return kernel.cost >= TINY_PRODUCT
    return isinstance(kernel, Convolution | Pooling | RandomMask)
