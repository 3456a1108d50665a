"""Which layers, functions and settings have kernels. Everything else stays with Paddle.

Each rule takes the input's shape in place of the input, and the call's other arguments. It gives
the kernels that do the same, or None.
"""

from collections.abc import Callable, Sequence
from functools import partial
from math import prod
from typing import Any

import paddle
from paddle import nn
from paddle.nn import functional as F

from paddle_mnist.ops.activations import HyperbolicTangent, LeakyRectifier, Logistic, Rectifier
from paddle_mnist.ops.channels import Bias, Normalisation
from paddle_mnist.ops.convolution import Convolution
from paddle_mnist.ops.kernel import Kernel
from paddle_mnist.ops.memory import is_shareable
from paddle_mnist.ops.pooling import AveragePooling, MaxPooling, Pooling
from paddle_mnist.ops.simple import Flattening, Product, RandomMask

Shape = Sequence[int]
Kernels = list[Kernel] | None


def _leaky_relu(shape: Shape, /, negative_slope: Any = 0.01) -> Kernels:
    is_rising = type(negative_slope) is float and 0 < negative_slope < 1
    return [LeakyRectifier(shape, negative_slope)] if is_rising else None


def _pool(
    kind: type[Pooling], shape: Shape, /, kernel_size: Any, stride: Any = None, padding: Any = 0
) -> Kernels:
    window, rims = _pair(kernel_size), _pair(padding)
    steps = window if stride is None else _pair(stride)
    if len(shape) != 4 or not (window and steps and rims) or min(*window, *steps) < 1:
        return None
    is_plain = prod(window) > 1 and all(0 <= rims[axis] <= window[axis] / 2 for axis in (0, 1))
    return [kind(shape, window, steps, rims)] if is_plain else None


def _adaptive_pool(shape: Shape, /, output_size: Any) -> Kernels:
    sides = _pair(output_size)
    if len(shape) != 4 or not sides or min(sides) < 1 or shape[2] % sides[0] or shape[3] % sides[1]:
        return None
    return _pool(AveragePooling, shape, (shape[2] // sides[0], shape[3] // sides[1]))


def _dropout(shape: Shape, /, p: Any = 0.5, *, training: Any = True) -> Kernels:
    return _mask(shape, shape[2:], p, training)


def _channel_dropout(shape: Shape, /, p: Any = 0.5, training: Any = True) -> Kernels:
    return _mask(shape, (1, 1), p, training) if len(shape) == 4 else None


def _mask(shape: Shape, sides: Shape, p: Any, training: Any) -> Kernels:
    if type(p) not in (int, float) or not 0 <= p < 1:
        return None
    return [RandomMask(shape, sides, p)] if training and p else []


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
    weight, stride, dilation = layer.weight, _pair(layer._stride), _pair(layer._dilation)
    is_plain = (
        (layer._data_format, layer._padding_mode) == ("NCHW", "zeros") and stride and dilation
    )
    if not (is_plain and len(shape) == 4 and is_shareable(weight)):
        return None
    groups, (outputs, inputs, *kernel) = layer._groups, weight.shape
    if groups * inputs != shape[1] or not (groups == 1 or groups == outputs == shape[1]):
        return None
    padding = _pair(layer._updated_padding)
    if layer._padding_algorithm == "SAME":
        axes = zip(shape[2:], kernel, stride, strict=True)
        totals = [max(size - (side - 1) % step - 1, 0) for side, size, step in axes]
        padding = _pair([total // 2 for total in totals if total % 2 == 0])  # Only even padding.
        dilation = (1, 1)  # With "SAME", Paddle ignores it.
    if not padding or min(padding) < 0:
        return None
    return _with_bias(Convolution(shape, weight, padding, stride, dilation), layer.bias)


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


def _max_pool_layer(layer: nn.MaxPool2D, shape: Shape) -> Kernels:
    special = layer.ceil_mode or layer.return_mask or _pair(getattr(layer, "dilation", 1)) != (1, 1)
    if special or layer.data_format != "NCHW":
        return None
    return _pool(MaxPooling, shape, layer.ksize, layer.stride, layer.padding)


def _average_pool_layer(layer: nn.AvgPool2D, shape: Shape) -> Kernels:
    counts_padding = not layer.exclusive and layer.padding != 0
    special = layer.ceil_mode or layer.divisor is not None or counts_padding
    if special or layer.data_format != "NCHW":
        return None
    return _pool(AveragePooling, shape, layer.ksize, layer.stride, layer.padding)


def _adaptive_pool_layer(layer: nn.AdaptiveAvgPool2D, shape: Shape) -> Kernels:
    return _adaptive_pool(shape, layer._output_size) if layer._data_format == "NCHW" else None


def _relu_layer(layer: nn.ReLU, shape: Shape) -> Kernels:
    return None if vars(layer).get("_inplace") else [Rectifier(shape)]


def _leaky_relu_layer(layer: nn.LeakyReLU, shape: Shape) -> Kernels:
    return None if vars(layer).get("_inplace") else _leaky_relu(shape, layer._negative_slope)


def _dropout_layer(layer: nn.Dropout, shape: Shape) -> Kernels:
    if layer.axis is not None or layer.mode != "upscale_in_train" or vars(layer).get("inplace"):
        return None
    return _dropout(shape, layer.p, training=layer.training)


def _channel_dropout_layer(layer: nn.Dropout2D, shape: Shape) -> Kernels:
    return _channel_dropout(shape, layer.p, layer.training) if layer.data_format == "NCHW" else None


FUNCTIONS: dict[Callable, Callable[..., Kernels]] = {
    F.relu: lambda shape, /: [Rectifier(shape)],
    F.leaky_relu: _leaky_relu,
    F.sigmoid: lambda shape, /: [Logistic(shape)],
    F.tanh: lambda shape, /: [HyperbolicTangent(shape)],
    F.max_pool2d: partial(_pool, MaxPooling),
    F.avg_pool2d: partial(_pool, AveragePooling),
    F.adaptive_avg_pool2d: _adaptive_pool,
    F.dropout: _dropout,
    F.dropout2d: _channel_dropout,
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
    nn.MaxPool2D: _max_pool_layer,
    nn.AvgPool2D: _average_pool_layer,
    nn.AdaptiveAvgPool2D: _adaptive_pool_layer,
    nn.Dropout: _dropout_layer,
    nn.Dropout2D: _channel_dropout_layer,
    nn.ReLU: _relu_layer,
    nn.LeakyReLU: _leaky_relu_layer,
    nn.Sigmoid: lambda layer, shape: [Logistic(shape)],
    nn.Tanh: lambda layer, shape: [HyperbolicTangent(shape)],
    nn.Flatten: lambda layer, shape: _flatten(shape, layer.start_axis, layer.stop_axis),
}
