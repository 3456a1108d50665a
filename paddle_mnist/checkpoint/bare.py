"""A `.pdparams` file on its own, as the course saves it.

The file says neither which network it fits nor how the pixels were scaled, and a wrong guess
only lowers the accuracy. So each possibility is measured on training samples.
"""

import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

from paddle import nn

from paddle_mnist.checkpoint.own import own_network
from paddle_mnist.checkpoint.predictor import NetworkPredictor, describe
from paddle_mnist.checkpoint.weights import Weights, read_weights, set_weights
from paddle_mnist.config import CUSTOM, Scaling, ScalingName
from paddle_mnist.data.dataset import load_data
from paddle_mnist.data.samples import Data, Samples
from paddle_mnist.errors import UserError
from paddle_mnist.models import NETWORKS, build_network, complete_options
from paddle_mnist.models.mlp import MLP, Activation
from paddle_mnist.tasks.classification import mean_cross_entropy

log = logging.getLogger(__name__)

SAMPLES_MEASURED = 1000
CONVINCING_ACCURACY = 0.75


def open_bare(
    path: Path, network: nn.Layer | str | None, scaling: Scaling | None, dataset: str | Path | None
) -> NetworkPredictor:
    weights = read_weights(path)
    source = str(dataset or "mnist")
    data = load_data(source)
    if network is None:
        networks = list(_networks_that_fit(weights, data))
    else:
        own = own_network(network, weights, len(data.class_names), data.image_size, {}, path)
        networks = [(CUSTOM, {}, own)]
    if not networks:
        shapes = ", ".join(f"{key} {list(array.shape)}" for key, array in list(weights.items())[:6])
        raise UserError(
            f"{path} ({shapes}) fits none of the networks for {data.name}. Name its data with "
            "--dataset, or open it from Python with pm.load(path, network=YourLayer())."
        )

    models = [
        NetworkPredictor(describe(data, source, name, options, candidate, each), candidate)
        for name, options, candidate in networks
        for each in ([scaling] if scaling else get_args(ScalingName))
    ]
    model = models[0] if len(models) == 1 else _best_measured(models, data, path)
    model.network.eval()
    log.info(f"{path} is taken as {model.info.model} with {model.info.scaling} scaling.")
    return model


def _networks_that_fit(weights: Weights, data: Data) -> Iterator[tuple[str, dict, nn.Layer]]:
    candidates: list[tuple[str, dict[str, Any]]] = [
        (name, {}) for name, kind in NETWORKS.items() if kind is not MLP and name != "reader"
    ]
    arrays = list(weights.values())
    if len(arrays) > 2 and all(array.ndim == 2 for array in arrays[::2]):
        hidden = [array.shape[1] for array in arrays[:-2:2]]
        candidates += [("fc", {"hidden": hidden, "activation": a}) for a in get_args(Activation)]
    for name, options in candidates:
        with suppress(UserError):  # It does not fit.
            network = build_network(name, len(data.class_names), data.image_size, options)
            set_weights(network, _renamed(weights, list(network.state_dict())), name)
            yield name, complete_options(name, options), network


def _renamed(weights: Weights, names: list[str]) -> Weights:
    """Students name their layers freely, but make them in the order in which they run."""
    same_roles = [key.rpartition(".")[2] for key in weights] == [
        key.rpartition(".")[2] for key in names
    ]
    if set(names) == set(weights) or not same_roles:
        return weights
    return dict(zip(names, weights.values(), strict=True))


def _best_measured(models: list[NetworkPredictor], data: Data, path: Path) -> NetworkPredictor:
    ask = "Say how its pixels were scaled with --scaling unit, signed, raw or standard"
    if data.train is None:
        raise UserError(f"{data.name} has no training half to measure {path} on. {ask}.")
    samples = data.train[:: max(1, len(data.train) // SAMPLES_MEASURED)]
    measured = [(*_measure(model, samples), model) for model in models]
    _, accuracy, best = min(measured, key=lambda each: each[0])
    if accuracy < CONVINCING_ACCURACY and len({model.info.scaling for model in models}) > 1:
        raise UserError(
            f"{path} reads only {accuracy:.0%} of {data.name}, which settles nothing. "
            f"{ask}, or what it was trained on with --dataset."
        )
    log.info(f"Measured on {len(samples):,} training samples of {data.name}: {accuracy:.1%}.")
    return best


def _measure(model: NetworkPredictor, samples: Samples) -> tuple[float, float]:
    """Loss and accuracy. Loss decides: scalings that differ by a factor can tie in accuracy."""
    scores = model.task.class_scores(model.outputs(samples.images))
    accuracy = float((scores.argmax(axis=1) == samples.labels).mean())
    return mean_cross_entropy(scores, samples.labels), accuracy
