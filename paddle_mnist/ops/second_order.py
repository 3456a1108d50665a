"""The kernels' gradients in Paddle's own operations, so that they have gradients in turn.

Only `paddle.grad(..., create_graph=True)` needs this. Paddle cannot derive them for us here,
because one call of `paddle.grad` cannot run inside another.
"""

from collections.abc import Callable, Sequence

import numpy as np
import paddle
from paddle import Tensor
from paddle.nn import functional as F

from paddle_mnist.ops.activations import HyperbolicTangent, LeakyRectifier, Logistic, Rectifier
from paddle_mnist.ops.channels import Bias, Normalisation
from paddle_mnist.ops.convolution import Convolution
from paddle_mnist.ops.kernel import Kernel
from paddle_mnist.ops.pooling import AveragePooling, MaxPooling
from paddle_mnist.ops.simple import Flattening, Product, RandomMask


def differentiable_gradients(kernels: Sequence[Kernel], x: Tensor, gradient: Tensor) -> list:
    """The gradients of `x` and of each parameter."""
    backwards = []
    of_parameters: list[Tensor] = []
    with paddle.set_grad_enabled(True):
        for kernel in kernels:
            x, backward = _forward(kernel, x)
            backwards.append(backward)
        for backward in reversed(backwards):
            gradient, *own = backward(gradient)
            of_parameters[:0] = own
    return [gradient, *of_parameters]


def _forward(kernel: Kernel, x: Tensor) -> tuple[Tensor, Callable]:
    match kernel:
        case Product(parameters=[weight]):
            return x @ weight, lambda g: (g @ weight.t(), x.t() @ g)
        case Bias(parameters=[bias]):
            return x + _along_channels(bias, x), lambda g: (g, _per_channel(g))
        case Rectifier():
            return _masked(x, (x > 0).astype("float32"))
        case LeakyRectifier(leak=leak):
            return _masked(x, (x > 0).astype("float32") * (1 - leak) + leak)
        case Logistic():
            y = F.sigmoid(x)
            return y, lambda g: (g * y * (1 - y),)
        case HyperbolicTangent():
            y = paddle.tanh(x)
            return y, lambda g: (g * (1 - y * y),)
        case RandomMask(mask=mask):
            return _masked(x, paddle.to_tensor(np.moveaxis(mask, (-2, -1), (0, 1)).copy()))
        case Flattening():
            return x.reshape(kernel.shape), lambda g: (g.reshape(x.shape),)
        case MaxPooling():
            return _pooled(kernel, x)
        case AveragePooling():
            return _averaged(kernel, x)
        case Convolution():
            return _convolved(kernel, x)
        case Normalisation():
            return _normalised(kernel, x)
    raise TypeError(kernel)


def _along_channels(values: Tensor, x: Tensor) -> Tensor:
    return values.reshape([-1, *[1] * (x.ndim - 2)])


def _per_channel(x: Tensor) -> Tensor:
    return x.sum([0, *range(2, x.ndim)])


def _masked(x: Tensor, mask: Tensor) -> tuple[Tensor, Callable]:
    return x * mask, lambda g: (g * mask,)


def _pooled(kernel: MaxPooling, x: Tensor) -> tuple[Tensor, Callable]:
    steps = kernel.window, kernel.stride, list(kernel.padding)
    winners = F.max_pool2d(x.detach(), *steps, return_mask=True)[1].reshape([0, 0, -1])
    flat = x.reshape([0, 0, -1])

    def backward(g: Tensor) -> tuple:
        spread = paddle.put_along_axis(
            paddle.zeros_like(flat), winners, g.reshape([0, 0, -1]), 2, "add"
        )
        return (spread.reshape(x.shape),)

    return paddle.take_along_axis(flat, winners, 2).reshape(kernel.shape), backward


def _averaged(kernel: AveragePooling, x: Tensor) -> tuple[Tensor, Callable]:
    def along(axis: int) -> Tensor:
        """[outputs, inputs] along one side."""
        starts = np.c_[: kernel.shape[2 + axis]] * kernel.stride[axis] - kernel.padding[axis]
        places = np.arange(kernel.picture[axis]) - starts
        is_within = (places >= 0) & (places < kernel.window[axis])
        return paddle.to_tensor(is_within / is_within.sum(axis=1, keepdims=True), "float32")

    down, across = along(0), along(1)
    return down @ x @ across.t(), lambda g: (down.t() @ g @ across,)


def _convolved(kernel: Convolution, x: Tensor) -> tuple[Tensor, Callable]:
    (weight,) = kernel.parameters
    steps = list(kernel.stride), list(kernel.padding)
    dilation, groups = list(kernel.dilation), kernel.groups

    def backward(g: Tensor) -> tuple:
        of_input = F.conv2d_transpose(
            g, weight, None, *steps, dilation=dilation, groups=groups, output_size=x.shape[2:]
        )
        windows = F.unfold(x, weight.shape[2:], *steps, dilation)
        windows = windows.reshape([len(x), groups, kernel.window, -1]).transpose([0, 1, 3, 2])
        of_weight = g.reshape([len(x), groups, -1, windows.shape[2]]) @ windows
        return of_input, of_weight.sum(0).reshape(weight.shape)

    return F.conv2d(x, weight, None, *steps, dilation, groups), backward


def _normalised(kernel: Normalisation, x: Tensor) -> tuple[Tensor, Callable]:
    def mean(values: Tensor) -> Tensor:
        return values.mean([0, *range(2, x.ndim)], keepdim=True)

    weight, bias, centre, variance = (
        _along_channels(each, x) for each in (*kernel.parameters, *kernel.running)
    )
    if kernel.training:
        centre = mean(x)
        variance = mean((x - centre).square())
    inverse_deviation = (variance + kernel.epsilon).rsqrt()
    unit = (x - centre) * inverse_deviation

    def backward(g: Tensor) -> tuple:
        of_unit = g - mean(g) - unit * mean(g * unit) if kernel.training else g
        return of_unit * weight * inverse_deviation, _per_channel(g * unit), _per_channel(g)

    return unit * weight + bias, backward
