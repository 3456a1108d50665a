"""Looking inside a network: each layer's shapes and value ranges for a batch."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field

import numpy as np
import paddle
from paddle import nn

from paddle_mnist.console import table
from paddle_mnist.models import count_parameters


@dataclass(frozen=True)
class LayerTrace:
    name: str
    kind: str
    shape: tuple[int, ...]
    parameters: int
    lowest: float
    mean: float
    highest: float
    first: np.ndarray = field(compare=False, repr=False)  # the output for the first picture


class Trace(list[LayerTrace]):
    """The layers in the order in which they ran. It prints as a table."""

    def summary(self, ranges: bool = False) -> str:
        rows = [["layer", "kind", "output", "parameters", "min", "mean", "max"]]
        for layer in self:
            values = (f"{value:.3g}" for value in (layer.lowest, layer.mean, layer.highest))
            shape = "×".join(map(str, layer.shape))
            rows.append([layer.name, layer.kind, shape, f"{layer.parameters:,}", *values])
        return table([row if ranges else row[:4] for row in rows])

    def __repr__(self) -> str:
        return self.summary(ranges=True)


def trace(network: nn.Layer, images: paddle.Tensor, inner: nn.Layer | None = None) -> Trace:
    """Run one batch and note what leaves each layer; of `inner`, if the network wraps one."""
    inner = network if inner is None else inner
    names = {layer: name for name, layer in inner.named_sublayers(include_self=True)}
    layers = Trace()

    def note(name: str, kind: str, parameters: int, output: paddle.Tensor) -> None:
        values = output.numpy()
        ranges = float(values.min()), float(values.mean()), float(values.max())
        first = np.atleast_1d(values)[0].copy()
        layers.append(LayerTrace(name, kind, values.shape, parameters, *ranges, first))

    def after(layer: nn.Layer, _: tuple, output: paddle.Tensor | tuple) -> None:
        first = output[0] if isinstance(output, tuple | list) else output
        if isinstance(first, paddle.Tensor):
            note(names[layer], type(layer).__name__, count_parameters(layer), first)

    note("input", "", 0, images)
    with watching(leaf_layers(inner), after), evaluating(network):
        network(images)
    return layers


@contextmanager
def watching(layers: Sequence[nn.Layer], hook: Callable) -> Iterator[None]:
    """Call `hook(layer, inputs, output)` whenever one of the layers has run."""
    handles = [layer.register_forward_post_hook(hook) for layer in layers]
    try:
        yield
    finally:
        for handle in handles:
            handle.remove()


@contextmanager
def evaluating(network: nn.Layer) -> Iterator[None]:
    """No dropout, no change to running statistics and no gradients, for a while."""
    modes = {layer: layer.training for layer in network.sublayers(include_self=True)}
    network.eval()
    try:
        with paddle.no_grad():
            yield
    finally:
        for layer, training in modes.items():
            layer.training = training


def copy_of(network: nn.Layer) -> nn.Layer:
    """The same network with weights of its own."""
    # Paddle refuses to copy a result that `forward` has kept, as in `self.features = x`.
    kept = [
        value
        for layer in network.sublayers(include_self=True)
        for each in (*vars(layer).values(), *layer._buffers.values())
        for value in (each if isinstance(each, list | tuple) else [each])
        if isinstance(value, paddle.Tensor)
    ]
    copies = {id(each): each.detach() for each in kept if not each.is_leaf}
    # An LSTM's empty buffer would, as a copy, be taken for a weight that must be saved.
    return deepcopy(
        network, copies | {id(each): each for each in kept if not each._is_initialized()}
    )


def leaf_layers(layer: nn.Layer) -> list[nn.Layer]:
    children = [] if isinstance(layer, nn.LSTM | nn.GRU | nn.SimpleRNN) else list(layer.children())
    return [leaf for child in children for leaf in leaf_layers(child)] or [layer]
