"""A network as VisualDL's Graphs page reads it.

VisualDL's `add_graph` needs the program format that Paddle 3 gave up, and takes a second. Here one
picture runs through the network, and its gradients' graph tells what fed each layer.
"""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import paddle
from paddle import nn

from paddle_mnist.models.inspection import copy_of, leaf_layers, watching

GRAPH_FILE = "vdlgraph.0.log"


def network_graph(network: nn.Layer, picture: np.ndarray) -> str:
    """The content of GRAPH_FILE. `picture` is a batch of one."""
    network = copy_of(network)  # It runs on Paddle's own kernels, whose gradients have names.
    network.eval()
    leaf = paddle.to_tensor(picture, stop_gradient=False)
    graph = _Graph(network, leaf * 1)  # A `forward` may change its input, but not a leaf.
    with paddle.enable_grad(), watching(leaf_layers(network), graph.add_layer):
        output = network(graph.pictures)
    graph.add("output", "fetch", graph.sources(output))
    names = [node["name"] for node in graph.nodes]
    root = {"name": "/", "show_name": "", "type": "", "children_node": names, "is_leaf_node": False}
    nodes = [*graph.nodes, _BLANK | root]
    return json.dumps({"version": "1.0.0", "nodes": nodes, "vars": graph.values, "edges": []})


_BLANK: dict[str, Any] = {
    **{key: {} for key in ("input_vars", "output_vars", "attrs", "attr_types")},
    **{"children_node": [], "parent_node": "/", "is_leaf_node": True},
}


class _Graph:
    def __init__(self, network: nn.Layer, pictures: paddle.Tensor) -> None:
        self.names = {layer: name for name, layer in network.named_sublayers(include_self=True)}
        self.nodes: list[dict[str, Any]] = []
        self.values: list[dict[str, Any]] = []
        self.pictures, self.kept = pictures, [pictures]  # Kept, so that no address is used twice.
        self.latest = self.add("pictures", "feed", [], pictures.shape)
        self.made_by: dict[int, str | None] = {pictures.grad_fn.node_ptr(): self.latest}

    def add_layer(self, layer: nn.Layer, inputs: tuple, output: Any) -> None:
        if outputs := list(_tensors(output)):
            name, sources = self.names[layer], self.sources(inputs)
            weights = {
                key: [self._value(f"{name}.{key}", weight.shape, is_weight=True)]
                for key, weight in layer.named_parameters()
                if not weight.stop_gradient
            }
            self.latest = self.add(name, type(layer).__name__, sources, outputs[0].shape, weights)
            self.made_by |= {t.grad_fn.node_ptr(): self.latest for t in outputs if t.grad_fn}
            self.kept += outputs

    def sources(self, tensors: Any) -> list[str]:
        """The values that they stand for. Where no gradient tells, that of the last layer."""
        self.kept += (found := list(_tensors(tensors)))
        values = (self._trace_back(tensor.grad_fn, tensor.shape) for tensor in found)
        return list(filter(None, values)) or [self.latest]

    def add(
        self, name: str, kind: str, sources: list[str], shape: Any = (), weights: dict | None = None
    ) -> str:
        """A node. Returns the name of the value that it makes."""
        path = f"/{name}[{len(self.nodes)}]"
        value = self._value(name if kind == "feed" else path, shape)
        node = {"name": path, "show_name": name, "type": kind, "output_vars": {"Out": [value]}}
        self.nodes.append(_BLANK | node | {"input_vars": {"X": sources, **(weights or {})}})
        return value

    def _trace_back(self, gradient: Any, shape: Any = ()) -> str | None:
        """Adds what was computed between layers, such as `F.relu` or a residual sum."""
        if gradient is None:
            return None
        if (address := gradient.node_ptr()) not in self.made_by:
            sources = list(filter(None, map(self._trace_back, gradient.next_functions)))
            kind = gradient.name().removesuffix("GradNode").lower()
            self.made_by[address] = self.add(kind, kind, sources, shape) if sources else None
        return self.made_by[address]

    def _value(self, name: str, shape: Any, is_weight: bool = False) -> str:
        value = {"name": name, "shape": list(shape), "dtype": "float32", "persistable": is_weight}
        self.values.append(value | {"from_node": name, "to_nodes": []})
        return name


def _tensors(value: Any) -> Iterator[paddle.Tensor]:
    if isinstance(value, paddle.Tensor):
        yield value
    elif isinstance(value, tuple | list):
        for each in value:
            yield from _tensors(each)
