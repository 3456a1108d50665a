"""Switching a network to the fast kernels, and back.

The layers themselves stay as they are, so a copy, a pickle or an export of them is plain Paddle.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import paddle
from paddle import nn

from paddle_mnist.ops.coverage import LAYERS
from paddle_mnist.ops.deferred import call, finish, stock_call
from paddle_mnist.ops.machine import cores_given_to
from paddle_mnist.ops.memory import is_shareable

_blocks: list[frozenset[int]] = []  # For each open block, the ids of its layers.
_changing_blocks = threading.Lock()


@contextmanager
def accelerated(network: nn.Layer, enabled: bool = True) -> Iterator[None]:
    """Inside this block the network uses every core and, if `enabled`, the fast kernels."""
    if _is_switched(network):
        yield  # An outer block has seen to it.
        return
    enabled = (
        enabled and paddle.get_device() == "cpu" and all(map(is_shareable, network.parameters()))
    )
    layers = network.sublayers(include_self=True)
    weighted = [layer for layer in layers if layer.parameters(include_sublayers=False)]
    all_covered = enabled and all(type(layer) in LAYERS for layer in weighted)
    with (
        _switched(layers if enabled else []),
        cores_given_to("kernels" if all_covered else "paddle"),
    ):
        yield


@contextmanager
def _switched(layers: list[nn.Layer]) -> Iterator[None]:
    ids = frozenset(map(id, layers))
    with _changing_blocks:
        _blocks.append(ids)
        nn.Layer.__call__ = _fast_call
    try:
        yield
    finally:
        with _changing_blocks:
            _blocks.remove(ids)
            if not _blocks:
                nn.Layer.__call__ = stock_call


def _is_switched(layer: nn.Layer) -> bool:
    return any(id(layer) in ids for ids in _blocks)


def _fast_call(layer: nn.Layer, /, *inputs: Any, **keywords: Any) -> Any:
    if inputs and _is_switched(layer) and type(layer).__call__ is _fast_call and _is_eager():
        return finish(call(layer, *inputs, **keywords))
    return stock_call(layer, *inputs, **keywords)


def _is_eager() -> bool:
    return paddle.in_dynamic_mode() and not paddle.base.dygraph.base.in_to_static_mode()
