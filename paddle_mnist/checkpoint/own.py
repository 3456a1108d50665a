"""Putting saved weights into a user's own Layer."""

from collections.abc import Mapping
from typing import Any

from paddle import nn

from paddle_mnist.checkpoint.weights import Weights, set_weights
from paddle_mnist.models.adapter import adapt
from paddle_mnist.models.imported import import_network
from paddle_mnist.models.inspection import copy_of
from paddle_mnist.runtime import moved_here


def own_network(
    own: nn.Layer | str,
    weights: Weights,
    classes: int,
    size: tuple[int, int],
    options: Mapping[str, Any],
    origin: object,
) -> nn.Layer:
    """The Layer gets the weights. The result is a copy, which no later use of the Layer changes."""
    layer = import_network(own, classes, options) if isinstance(own, str) else own
    set_weights(layer, weights, origin)
    layer.eval()
    network = adapt(moved_here(copy_of(layer)), classes, size)
    network.eval()
    return network
