"""Fitting a user's own Layer, as it is written, to what the rest of the package expects.

That is pictures [batch, 1, height, width] in, and raw scores [batch, classes] out. Which form a
Layer has is found by trying it on a few pictures.
"""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from inspect import Parameter, signature
from itertools import product
from typing import Any, Literal

import numpy as np
import paddle
from paddle import Tensor, nn
from paddle.nn import functional as F

from paddle_mnist.errors import UserError, explain_failure
from paddle_mnist.models.inspection import copy_of
from paddle_mnist.runtime import without_paddle_warnings

log = logging.getLogger(__name__)

TRIED = 5  # Pictures. A prime, so that no wrong reshape comes out even.
OTHER_SIDES = (32, 64, 224)  # Of LeNet-5's and CIFAR's pictures, and of ImageNet's.
USUAL_BATCHES = (8, 10, 16, 20, 32, 50, 64, 100, 128, 200, 256, 512)
SMALLEST_PROBABILITY = 1e-30  # Its logarithm is still a number.
Layout = Literal["picture", "flat", "rows", "colour", "channels_last"]
LAYOUTS: dict[Layout, str] = {
    "picture": "",
    "flat": "pictures are flattened to [batch, pixels]",
    "rows": "pictures come as [batch, height, width]",
    "colour": "the grey is repeated in three channels",
    "channels_last": "pictures come as [batch, height, width, 1]",
}


@dataclass(frozen=True)
class Fitting:
    """How a Layer is called, and what is done to its result."""

    layout: Layout = "picture"
    side: int | None = None  # Pictures are resized to it.
    label: Literal["none", "zeros"] | None = None  # for a `forward` that demands one
    item: int | str | None = None  # which of several results holds the scores
    outputs: int | None = None  # Only the first so many are used.
    softmax_when: tuple[bool, ...] = ()  # the values of `training` for which it ends in one
    needs_company: bool = False  # It fails on a lone picture, as after a bare `squeeze()`.
    warps: bool = False  # Paddle's `grid_sample` crashes unless its pictures take a gradient.

    def notes(self) -> list[str]:
        notes = {
            LAYOUTS[self.layout]: self.layout != "picture",
            f"pictures are resized to {self.side}×{self.side}": self.side,
            f"`forward` gets {'None' if self.label == 'none' else '0'} for its label": self.label,
            f"the scores are item {self.item!r} of its result": self.item is not None,
            f"only the first {self.outputs} outputs are used": self.outputs,
            "its final softmax is undone, since the loss applies one": self.softmax_when,
            "a lone picture is given twice": self.needs_company,
            "the pictures take a gradient, which `grid_sample` needs": self.warps,
        }
        return [note for note, applies in notes.items() if applies]


class Adapter(nn.Layer):
    def __init__(self, network: nn.Layer, fitting: Fitting) -> None:
        super().__init__()
        self.network, self.fitting = network, fitting

    def forward(self, images: Tensor) -> Tensor:
        # A saved program cannot tell beforehand whether a picture will come alone.
        if self.fitting.needs_company and (not paddle.in_dynamic_mode() or images.shape[0] == 1):
            return self._scores(paddle.concat([images, images[:1]]))[:-1]
        return self._scores(images)

    def _scores(self, images: Tensor) -> Tensor:
        scores = self.call(images)
        if self.fitting.item is not None:
            scores = scores[self.fitting.item]
        scores = scores.unsqueeze(1) if scores.ndim == 1 else scores.flatten(1)
        if self.fitting.outputs:
            scores = scores[:, : self.fitting.outputs]
        if self.network.training in self.fitting.softmax_when:
            scores = paddle.log(scores + SMALLEST_PROBABILITY)
        return scores

    def call(self, images: Tensor) -> Any:
        """What the network itself returns."""
        fitting, x = self.fitting, images
        if fitting.warps and self.network.training:
            x = x.detach()
            x.stop_gradient = False
        if fitting.side:
            x = F.interpolate(x, [fitting.side, fitting.side], mode="bilinear")
        if fitting.layout == "flat":
            x = x.flatten(1)
        elif fitting.layout == "rows":
            x = x.squeeze(1)
        elif fitting.layout == "colour":
            x = paddle.concat([x, x, x], axis=1)
        elif fitting.layout == "channels_last":
            x = x.transpose([0, 2, 3, 1])
        if fitting.label == "zeros":
            return self.network(x, paddle.zeros_like(images[:, 0, 0, :1], "int64"))
        return self.network(x, None) if fitting.label else self.network(x)


def adapt(network: nn.Layer, classes: int, size: tuple[int, int]) -> nn.Layer:
    """The network itself if it has the expected form, or else an Adapter around it."""
    trial = copy_of(network)  # Trying it in training mode would move its running statistics.
    trial.eval()
    images, failures = _noise(TRIED, size), []
    with paddle.no_grad(), without_paddle_warnings():
        for fitting in _ways_to_call(network):
            try:
                result = Adapter(trial, fitting).call(images)
            except Exception as error:  # The user's own `forward` may raise anything.
                failures.append(f"fails on pictures {list(images.shape)}. {explain_failure(error)}")
                continue
            found = _with_scores(fitting, result, classes)
            if isinstance(found, Fitting):
                found = _with_habits(trial, found, images)
                is_plain = found == Fitting() and result.ndim == 2
                return network if is_plain else Adapter(network, found)
            failures.insert(0, found)
        raise UserError(f"The network {_fixed_batch(trial, size, classes) or failures[0]}")


def are_probabilities(rows: np.ndarray) -> bool:
    return rows.shape[1] > 1 and rows.min() >= 0 and np.allclose(rows.sum(axis=1), 1, atol=1e-4)


def _ways_to_call(network: nn.Layer) -> Iterator[Fitting]:
    positional = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
    required = [
        each
        for each in signature(network.forward).parameters.values()
        if each.kind in positional and each.default is each.empty
    ]
    labels: tuple[Any, ...] = ("none", "zeros") if len(required) > 1 else (None,)
    for side, layout, label in product((None, *OTHER_SIDES), LAYOUTS, labels):
        yield Fitting(layout, side, label)


def _with_scores(fitting: Fitting, result: Any, classes: int) -> Fitting | str:
    """The fitting that picks the scores out of this result, or what is wrong with the result."""
    items: Any = {None: result}
    if isinstance(result, Mapping | tuple | list):
        items = result if isinstance(result, Mapping) else dict(enumerate(result))
    widths = {
        key: int(value.size) // TRIED
        for key, value in items.items()
        if isinstance(value, Tensor) and value.shape[:1] == [TRIED]
        if sum(side > 1 for side in value.shape[1:]) <= 1
    }
    for key, width in sorted(widths.items(), key=lambda pair: pair[1] != classes):
        if width in (1, classes):
            return replace(fitting, item=key)
        if width > classes and len(widths) == 1:
            return replace(fitting, item=key, outputs=classes)
    shapes = [list(v.shape) if isinstance(v, Tensor) else type(v).__name__ for v in items.values()]
    return (
        f"returns shape {', '.join(map(str, shapes))} for {TRIED} pictures, "
        f"but {classes} classes need {[TRIED, classes]}."
    )


def _with_habits(trial: nn.Layer, fitting: Fitting, images: Tensor) -> Fitting:
    """The fitting with all else that a network shows once it runs."""
    adapted = Adapter(trial, fitting)
    _warn_of_chance(adapted, images)
    with paddle.set_grad_enabled(True):
        scores = adapted(images)
    return replace(
        fitting,
        warps="GridSampleGradNode" in _backward_steps(scores),
        needs_company=_shape_of(adapted, images[:1]) != [1, scores.shape[1]],
        softmax_when=_softmax_modes(trial, fitting, images),
    )


def _fixed_batch(trial: nn.Layer, size: tuple[int, int], classes: int) -> str | None:
    """What to say if a batch size is written into the network."""
    ways = [Adapter(trial, fitting) for fitting in _ways_to_call(trial) if not fitting.side]
    for batch in USUAL_BATCHES:
        if any(_shape_of(way, _noise(batch, size)) == [batch, classes] for way in ways):
            return (
                f"works only on batches of {batch} pictures. "
                "Where `forward` reshapes to that number, write x.shape[0] instead."
            )
    return None


def _noise(count: int, size: tuple[int, int]) -> Tensor:
    return paddle.to_tensor(np.random.default_rng(0).random((count, 1, *size), np.float32))


def _shape_of(network: nn.Layer, images: Tensor) -> list[int]:
    """Of the result; empty if there is none."""
    try:
        return network(images).shape
    except Exception:
        return []


def _backward_steps(result: Tensor) -> set[str]:
    names, waiting = {}, [result.grad_fn]
    while waiting:
        if (step := waiting.pop()) and step.node_ptr() not in names:
            names[step.node_ptr()] = step.name()
            waiting += step.next_functions
    return set(names.values())


def _warn_of_chance(trial: nn.Layer, images: Tensor) -> None:
    if not np.allclose(trial(images), trial(images), atol=1e-4):
        log.warning(
            "Outside training, the network's answers change from call to call, which lowers its "
            "score. If it calls F.dropout, add training=self.training."
        )


def _softmax_modes(trial: nn.Layer, fitting: Fitting, images: Tensor) -> tuple[bool, ...]:
    modes = []
    for training in (False, True):
        trial.train() if training else trial.eval()
        try:
            scores = Adapter(trial, replace(fitting, outputs=None))(images).numpy()
        except Exception as error:
            raise UserError(f"The network fails in training. {explain_failure(error)}") from error
        if are_probabilities(scores):
            modes.append(training)
    return tuple(modes)
