"""Which layers, functions and settings have kernels. Everything else stays with Paddle.

Each rule takes the input's shape in place of the input, and the call's other arguments. It gives
the kernels that do the same, or None.
"""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any

import paddle
from paddle import nn
from paddle.nn import functional as F

from paddle_mnist.ops.channels import Bias, Normalisation
from paddle_mnist.ops.convolution import Convolution
from paddle_mnist.ops.kernel import Kernel
from paddle_mnist.ops.memory import is_shareable
from paddle_mnist.ops.simple import Flattening, MaxPooling, Product, RandomMask, Rectifier

Shape = Sequence[int]
Kernels = list[Kernel] | None


def _relu(shape: Shape, /) -> Kernels:
    return [Rectifier(shape)]


def _max_pool(shape: Shape, /, kernel_size: Any, stride: Any = None, padding: Any = 0) -> Kernels:
    window = _pair(kernel_size)
    if len(shape) != 4 or not window or min(window) < 1 or prod(window) == 1:
        return None
    is_plain = _pair(padding) == (0, 0) and (stride is None or _pair(stride) == window)
    return [MaxPooling(shape, window)] if is_plain else None


def _dropout(shape: Shape, /, p: Any = 0.5, *, training: Any = True) -> Kernels:
    if type(p) not in (int, float) or not 0 <= p < 1:
        return None
    return [RandomMask(shape, p)] if training and p else []


def _flatten(shape: Shape, /, start_axis: Any = 0, stop_axis: Any = -1) -> Kernels:
    if _pair([start_axis, stop_axis]) not in ((1, -1), (1, len(shape) - 1)):
        return None
    return [Flattening(shape)] if len(shape) == 4 else []


def _reshape(old: Shape, /, shape: Any) -> Kernels:
    batch, row = old[0], prod(old[1:])
    is_flat = type(shape) is not int and _pair(shape) in (
        (batch, row), (batch, -1), (-1, row), (0, -1), (0, row),
    )  # fmt: skip
    return _flatten(old, 1) if is_flat else None


def _pair(value: Any) -> tuple[int, ...]:
    """Two plain integers, or nothing."""
    pair = tuple(value) if isinstance(value, list | tuple) else (value, value)
    return pair if list(map(type, pair)) == [int, int] else ()


def _convolution_layer(layer: nn.Conv2D, shape: Shape) -> Kernels:
    weight = layer.weight
    padding, stride = _pair(layer._updated_padding), _pair(layer._stride)
    is_plain = (
        (layer._data_format, layer._padding_mode, layer._groups) == ("NCHW", "zeros", 1)
        and _pair(layer._dilation) == (1, 1)
        and layer._padding_algorithm == "EXPLICIT"
        and padding
        and min(padding) >= 0
    )
    if not (is_plain and len(shape) == 4 and is_shareable(weight) and weight.shape[1] == shape[1]):
        return None
    return _with_bias(Convolution(shape, weight, padding, stride), layer.bias)


def _linear_layer(layer: nn.Linear, shape: Shape) -> Kernels:
    weight = layer.weight
    if not (len(shape) == 2 and is_shareable(weight) and weight.shape[:-1] == [shape[1]]):
        return None
    return _with_bias(Product(shape, weight), layer.bias)


def _with_bias(kernel: Kernel, bias: paddle.Tensor | None) -> Kernels:
    if bias is None:
        return [kernel]
    return [kernel, Bias(kernel.shape, bias)] if _fits(bias, kernel.shape) else None


def _fits(per_channel: Any, shape: Shape) -> bool:
    return is_shareable(per_channel) and per_channel.shape == [shape[1]]


def _norm_layer(layer: nn.Layer, shape: Shape) -> Kernels:
    if type(layer) is nn.BatchNorm:  # Paddle's older layer, which the course still uses.
        special = layer._act or layer._use_global_stats or layer._trainable_statistics
        is_plain = layer._data_layout == "NCHW" and not special
    else:
        is_plain = (
            len(shape) == (4 if type(layer) is nn.BatchNorm2D else 2)
            and layer._data_format.startswith("NC")
            and layer._use_global_stats is None
        )
    values = layer.weight, layer.bias, layer._mean, layer._variance
    if not is_plain or not all(_fits(each, shape) for each in values):
        return None
    # Paddle has rules of its own for one number a channel, and for a half-frozen layer.
    if prod(shape) == shape[1] or layer.weight.stop_gradient != layer.bias.stop_gradient:
        return None
    return [Normalisation(shape, layer)]


def _pool_layer(layer: nn.MaxPool2D, shape: Shape) -> Kernels:
    special = layer.ceil_mode or layer.return_mask or _pair(getattr(layer, "dilation", 1)) != (1, 1)
    if special or layer.data_format != "NCHW":
        return None
    return _max_pool(shape, layer.ksize, layer.stride, layer.padding)


def _dropout_layer(layer: nn.Dropout, shape: Shape) -> Kernels:
    if layer.axis is not None or layer.mode != "upscale_in_train" or vars(layer).get("inplace"):
        return None
    return _dropout(shape, layer.p, training=layer.training)


FUNCTIONS: dict[Callable, Callable[..., Kernels]] = {
    F.relu: _relu,
    F.max_pool2d: _max_pool,
    F.dropout: _dropout,
    paddle.flatten: _flatten,
    paddle.reshape: _reshape,
}
# By exact type, since a subclass may compute something else.
LAYERS: dict[type, Callable[[Any, Shape], Kernels]] = {
    nn.Conv2D: _convolution_layer,
    nn.Linear: _linear_layer,
    nn.BatchNorm: _norm_layer,
    nn.BatchNorm1D: _norm_layer,
    nn.BatchNorm2D: _norm_layer,
    nn.MaxPool2D: _pool_layer,
    nn.Dropout: _dropout_layer,
    nn.ReLU: lambda layer, shape: None if vars(layer).get("_inplace") else _relu(shape),
    nn.Flatten: lambda layer, shape: _flatten(shape, layer.start_axis, layer.stop_axis),
}
