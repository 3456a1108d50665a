"""Finding the network that a bare state dict belongs to."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
import paddle
from paddle import nn

from paddle_mnist.checkpoint.bare.blocks import Block, Unclear, read_chain
from paddle_mnist.checkpoint.bare.evidence import LIKELY, Evidence
from paddle_mnist.checkpoint.bare.plans import (
    SCALINGS,
    Plan,
    first_plans,
    fitting_geometries,
    neighbours,
)
from paddle_mnist.checkpoint.network import NetworkPredictor, describe
from paddle_mnist.checkpoint.weights import Weights, set_weights
from paddle_mnist.config import Scaling
from paddle_mnist.data.samples import Data, Samples
from paddle_mnist.data.scaling import to_input
from paddle_mnist.errors import UserError
from paddle_mnist.models import NETWORKS, build_network, complete_options
from paddle_mnist.models.inspection import evaluating, watching
from paddle_mnist.models.mlp import ACTIVATIONS
from paddle_mnist.models.stack import Stack

MOST_CHANGES = 8  # to the first plan
# Beyond these, the weights were not trained in the network that was found, but in one like it.
MOST_ODDITY = 3
MOST_DRIFT = 0.35  # deviations, between a batch norm's stored means and those of its inputs
DRIFT_ODDITY = 10  # for each deviation
Named = tuple[str, dict[str, Any], nn.Layer]


class Unlearnt(Unclear):
    """No network does better than chance."""


class UnusualNetwork(Unclear):
    """The best chain does well, but is probably not the true network."""


def rebuild(
    weights: Weights, data: Data, train: Samples, scalings: list[Scaling]
) -> tuple[NetworkPredictor, float, list[Plan]]:
    """The likeliest chain, its accuracy, and its plan followed by any that may be as true."""
    chain, classes = read_chain(weights), len(data.class_names)
    if chain[-1].outputs not in (1, classes):
        raise Unclear(f"has {chain[-1].outputs} outputs, and {data.name} has {classes} classes")
    geometries = fitting_geometries(chain, data.image_size)
    if not geometries:
        raise Unclear(f"has layers that fit no picture of {data.image_size}")
    one_output = chain[-1].outputs == 1
    info = describe(data, data.name, "stack", {}, nn.Layer(), "unit")

    @lru_cache(maxsize=2)
    def network_of(layers: tuple[str, ...]) -> nn.Layer:
        return _filled(Stack(classes, data.image_size, layers, one_output), chain)

    def model_of(plan: Plan) -> NetworkPredictor:
        options = {"layers": plan.layers(chain), "one_output": one_output}
        changed = info.model_copy(update={"scaling": plan.scaling, "network": options})
        return NetworkPredictor(changed, network_of(tuple(plan.layers(chain))))

    def drift(plan: Plan) -> float:
        return _drift(model_of(plan), evidence.samples.images[:128])

    evidence: Evidence[Plan] = Evidence(
        lambda plan, images: model_of(plan).outputs(images),
        lambda plan: (
            plan.oddity + SCALINGS.get(plan.scaling, 0) + DRIFT_ODDITY * min(drift(plan), 2)
        ),
        train,
    )
    best = evidence.contenders(first_plans(chain, geometries, scalings))[0]
    for _ in range(MOST_CHANGES):
        before = best
        best, *others = evidence.contenders(neighbours(best, chain, geometries, scalings), best)
        if best == before:
            break

    model, accuracy = model_of(best), evidence.accuracy(best)
    if not evidence.beats_chance(best, one_output):
        raise Unlearnt(f"reads only {accuracy:.0%} of {data.name} in every network that was tried")
    if (
        best.oddity > MOST_ODDITY
        or drift(best) > MOST_DRIFT
        or _gains_by_a_shortcut(model, evidence)
    ):
        raise UnusualNetwork(
            f"reads {accuracy:.1%} as [{', '.join(best.layers(chain))}], but there are signs that "
            "it was trained as some other network"
        )
    model.info.temperature = evidence.temperature(best)
    return model, accuracy, [best, *evidence.rivals(best, others)]


def named_networks(weights: Weights, data: Data) -> Iterator[Named]:
    """Those of our own networks that these weights fit."""
    candidates: list[tuple[str, dict]] = [
        (name, {}) for name in NETWORKS if name not in ("fc", "bpnn", "lstm", "reader", "stack")
    ]
    arrays = list(weights.values())
    if len(arrays) > 2 and all(array.ndim == 2 for array in arrays[::2]):
        hidden = [array.shape[1] for array in arrays[:-2:2]]
        candidates += [("fc", {"hidden": hidden, "activation": name}) for name in ACTIVATIONS]
    if len(arrays) > 2 and arrays[-2].ndim == 2:
        candidates.append(("lstm", {"hidden": len(arrays[-2])}))
    for name, options in candidates:
        with suppress(UserError):  # It does not fit.
            network = build_network(name, len(data.class_names), data.image_size, options)
            set_weights(network, _renamed(weights, list(network.state_dict())), name)
            network.eval()
            yield name, complete_options(name, options), network


def _filled(network: nn.Layer, chain: list[Block]) -> nn.Layer:
    arrays = [array for block in chain for array in (block.weight, block.bias, *block.norm)]
    set_weights(network, dict(zip(network.state_dict(), arrays, strict=True)), "The file")
    network.eval()
    return network


def _drift(model: NetworkPredictor, images: np.ndarray) -> float:
    drifts = [0.0]

    def note(norm: nn.Layer, inputs: tuple, _: object) -> None:
        means = np.moveaxis(inputs[0].numpy(), 1, 0).reshape(len(norm._mean), -1).mean(axis=1)
        deviations = np.sqrt(norm._variance.numpy() + norm._epsilon)
        drifts.append(float(np.mean(abs(means - norm._mean.numpy()) / deviations)))

    if norms := [layer for layer in model.network.sublayers() if hasattr(layer, "_mean")]:
        with watching(norms, note), evaluating(model.network):
            model.network(paddle.to_tensor(to_input(images, model.info.scaling)))
    return max(drifts)


def _gains_by_a_shortcut(model: NetworkPredictor, evidence: Evidence) -> bool:
    """Whether it does better with a residual sum around one or two of its convolutions."""
    layers = list(model.network)
    places = [k for k, layer in enumerate(layers) if isinstance(layer, nn.Conv2D)]
    images = paddle.to_tensor(to_input(evidence.samples.images[:500], model.info.scaling))

    def through(part: list[nn.Layer], x: paddle.Tensor) -> paddle.Tensor:
        return nn.Sequential(*part)(x) if part else x

    for start, last in [*zip(places, places, strict=True), *pairwise(places)]:
        if layers[start].weight.shape[1] != layers[last].weight.shape[0]:
            continue
        end = last + 1 + isinstance(layers[last + 1], nn.BatchNorm2D)
        with paddle.no_grad():
            before = through(layers[:start], images)
            after = through(layers[start:end], before)
            if before.shape == after.shape:
                outputs = (through(layers[end:], x).numpy() for x in (after + before, after))
                summed, plain = (evidence.judge(each, 0) for each in outputs)
                if summed.beats(plain, LIKELY):
                    return True
    return False


def _renamed(weights: Weights, names: list[str]) -> Weights:
    """Students name their layers freely, but make them in the order in which they run."""
    roles = [[key.rpartition(".")[2] for key in keys] for keys in (weights, names)]
    if set(names) == set(weights) or roles[0] != roles[1]:
        return weights
    return dict(zip(names, weights.values(), strict=True))
