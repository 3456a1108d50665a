"""A network from a list of layer names, such as [C6k5p2, relu, P, D120, relu]."""

import re
from collections.abc import Sequence

from paddle import nn

CONVOLUTION = re.compile(r"C(\d+)k(\d+)(?:s(\d+))?(?:p(\d+))?")  # channels, kernel, stride, padding
POOLING = re.compile(r"([PA])(?:k(\d+)s(\d+))?")  # of the maximum, or of the average
DENSE = re.compile(r"D(\d+)")
FUNCTIONS = {
    "relu": nn.ReLU,
    "sigmoid": nn.Sigmoid,
    "tanh": nn.Tanh,
    "leaky_relu": nn.LeakyReLU,
    "gelu": nn.GELU,
    "silu": nn.Silu,
    "elu": nn.ELU,
}
LENET_5 = ("C6k5p2", "relu", "P", "C16k5", "relu", "P", "D120", "relu", "D84", "relu")


class Stack(nn.Sequential):
    """The named layers, and then a dense one for the classes. `G` averages each whole channel."""

    def __init__(
        self,
        classes: int,
        size: tuple[int, int],
        layers: Sequence[str] = LENET_5,
        one_output: bool = False,
    ) -> None:
        made = []
        shape: tuple[int, ...] = (1, *size)
        for name in [*layers, f"D{1 if one_output else classes}"]:
            if DENSE.fullmatch(name) and len(shape) > 1:
                made.append(nn.Flatten())
                shape = (shape[0] * shape[1] * shape[2],)
            made.append(_layer(name, shape))
            shape = shape_after(name, shape)
            if min(shape) < 1:
                raise ValueError(f"nothing is left of the picture after {name}")
        super().__init__(*made)


def shape_after(name: str, shape: tuple[int, ...]) -> tuple[int, ...]:
    """Shapes are (channels, height, width), or (features,) after a dense layer."""
    if match := DENSE.fullmatch(name):
        return (int(match[1]),)
    if match := CONVOLUTION.fullmatch(name):
        channels, kernel, stride, padding = _convolution_settings(match)
    elif match := POOLING.fullmatch(name):
        channels, kernel, stride, padding = shape[0], int(match[2] or 2), int(match[3] or 2), 0
    else:
        return (shape[0], 1, 1) if name == "G" else shape
    return channels, *((side + 2 * padding - kernel) // stride + 1 for side in shape[1:])


def _layer(name: str, shape: tuple[int, ...]) -> nn.Layer:
    if name in FUNCTIONS:
        return FUNCTIONS[name]()
    if name == "BN":
        return (nn.BatchNorm2D if len(shape) > 1 else nn.BatchNorm1D)(shape[0])
    if match := DENSE.fullmatch(name):
        return nn.Linear(shape[0], int(match[1]))
    if len(shape) == 1:
        raise ValueError(f"'{name}' is no layer that can follow a dense one")
    if match := CONVOLUTION.fullmatch(name):
        return nn.Conv2D(shape[0], *_convolution_settings(match))
    if match := POOLING.fullmatch(name):
        kind = nn.MaxPool2D if match[1] == "P" else nn.AvgPool2D
        return kind(int(match[2] or 2), int(match[3] or 2))
    if name == "G":
        return nn.AdaptiveAvgPool2D(1)
    raise ValueError(f"'{name}' is no layer. Some are {', '.join(LENET_5[:3])}, A, BN and D120")


def _convolution_settings(match: re.Match) -> tuple[int, int, int, int]:
    return int(match[1]), int(match[2]), int(match[3] or 1), int(match[4] or 0)
