"""The networks, in plain `paddle.nn`, and the table of their names."""

from collections.abc import Mapping
from inspect import signature
from typing import Any

from paddle import nn
from pydantic import create_model

from paddle_mnist.config import Strict, validated
from paddle_mnist.errors import UserError, unknown
from paddle_mnist.models.cnn import CNN, CourseCNN, DeepCNN, LeNet
from paddle_mnist.models.lstm import RowLSTM
from paddle_mnist.models.mlp import MLP, LinearRegression, SoftmaxRegression
from paddle_mnist.models.modern import Best, Fast
from paddle_mnist.models.reader import Reader
from paddle_mnist.models.stack import Stack

NETWORKS: dict[str, type[nn.Layer]] = {
    "linear": LinearRegression,
    "softmax": SoftmaxRegression,
    "fc": MLP,
    "bpnn": MLP,
    "cnn": CNN,
    "deep_cnn": DeepCNN,
    "course_cnn": CourseCNN,
    "lenet": LeNet,
    "lstm": RowLSTM,
    "fast": Fast,
    "best": Best,
    "stack": Stack,
    "reader": Reader,
}
FROM_THE_DATA = ("classes", "size")  # Every other constructor argument is a `network.` setting.


def complete_options(name: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options, checked, with the defaults written out so that a saved run never shifts."""
    if name not in NETWORKS:
        raise unknown("model", name, NETWORKS)
    fields: dict[str, Any] = {
        key: (argument.annotation, argument.default)
        for key, argument in signature(NETWORKS[name]).parameters.items()
        if key not in FROM_THE_DATA
    }
    schema = create_model(name, __base__=Strict, **fields)
    return validated(schema, options, prefix="network.").model_dump(mode="json")


def build_network(
    name: str, classes: int, size: tuple[int, int], options: Mapping[str, Any] | None = None
) -> nn.Layer:
    """A new network for `classes` classes of pictures of `size` (height, width)."""
    options = complete_options(name, options or {})
    wanted = signature(NETWORKS[name]).parameters
    facts = zip(FROM_THE_DATA, (classes, size), strict=True)
    try:
        network = NETWORKS[name](**{key: value for key, value in facts if key in wanted}, **options)
        if not all(each.size for each in network.parameters()):
            raise ValueError("a layer would be empty")
        return network
    except (AssertionError, ValueError, ZeroDivisionError) as error:
        raise UserError(
            f"Cannot build {name} with {options} for {size[0]}×{size[1]} pictures: {error}"
        ) from error


def count_parameters(network: nn.Layer) -> int:
    """The learnt numbers; batch normalisation's running statistics are not among them."""
    return sum(int(each.size) for each in network.parameters() if not each.stop_gradient)
