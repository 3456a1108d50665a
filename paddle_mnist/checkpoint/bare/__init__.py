"""A model that comes without our `model.json`: a `.pdparams` file, or a plain `paddle.jit.save`.

Such a file does not say how the pixels were scaled, and a state dict does not even say what the
network is. A wrong guess would only lower the accuracy, so guesses are measured.
"""

import logging
from pathlib import Path
from string import digits

import numpy as np
from paddle import nn

from paddle_mnist.checkpoint.bare.blocks import Unclear
from paddle_mnist.checkpoint.bare.evidence import Evidence
from paddle_mnist.checkpoint.bare.plans import SCALINGS
from paddle_mnist.checkpoint.bare.program import PlainProgram
from paddle_mnist.checkpoint.bare.rebuilding import (
    Named,
    Unlearnt,
    UnusualNetwork,
    named_networks,
    rebuild,
)
from paddle_mnist.checkpoint.network import NetworkPredictor, describe
from paddle_mnist.checkpoint.own import own_network
from paddle_mnist.checkpoint.predictor import Predictor
from paddle_mnist.checkpoint.weights import Weights, read_weights
from paddle_mnist.config import CUSTOM, Scaling
from paddle_mnist.data.dataset import load_data, read_mnist
from paddle_mnist.data.samples import Data, Samples
from paddle_mnist.data.scaling import to_input
from paddle_mnist.errors import UserError
from paddle_mnist.models import count_parameters
from paddle_mnist.tasks import Regression

log = logging.getLogger(__name__)

ASK_SCALING = "Say how its pixels were scaled with --scaling unit, signed, raw or standard"
ASK_CODE = "Name its network with --model FILE.py:Class"
ASK_DATA = "or what it was trained on with --dataset"


def open_bare(
    path: Path, network: nn.Layer | str | None, scaling: Scaling | None, dataset: str | Path | None
) -> Predictor:
    data = load_data(source := str(dataset or "mnist"))
    scalings = [scaling] if scaling else list(SCALINGS)
    if path.suffix == ".pdiparams":
        model = _open_program(path, data, scalings)
    elif network is None:
        model = _open_weights(path, read_weights(path), data, scalings)
    else:
        classes, size = len(data.class_names), data.image_size
        own = own_network(network, read_weights(path), classes, size, {}, path)
        model = _with_scaling(path, (CUSTOM, {}, own), data, scalings)
    model.info.dataset = source
    if model.info.inferred:
        log.info(f"Inferred for {path}: {'; '.join(model.info.inferred)}.")
    return model


def _open_weights(path: Path, weights: Weights, data: Data, scalings: list[Scaling]) -> Predictor:
    named = list(named_networks(weights, data))
    try:
        train = _training_samples(path, data)
        model, accuracy, (plan, *rivals) = rebuild(weights, data, train, scalings)
    except Unclear as reason:
        # One of ours may do where measuring cannot: it is no chain, or the user gave the scaling.
        if len(named) != 1 or isinstance(reason, UnusualNetwork):
            raise UserError(f"{path} {reason}. {ASK_CODE}, {ASK_DATA}.") from None
        if isinstance(reason, Unlearnt) and len(scalings) > 1:
            raise UserError(f"{path} {reason}. {ASK_SCALING}, {ASK_DATA}.") from None
        model = _with_scaling(path, named[0], data, scalings)
        model.info.inferred.insert(0, f"the network is {named[0][0]}")
        return model

    layers = f"[{', '.join(model.info.network['layers'])}]"
    if rivals and all(rival.scaling != plan.scaling for rival in rivals):
        raise UserError(f"{path} does as well with two scalings. {ASK_SCALING}.")
    if rivals:
        raise UserError(
            f"{path} reads {accuracy:.1%} as {layers}, but does as well as another network that "
            f"gives other answers. {ASK_CODE}."
        )
    found = f"the layers before the last are {layers}" if layers != "[]" else "it has one layer"
    expected = model.outputs(train.images[:8])
    for name, options, network in named:  # If it is one of ours, it gets that name and recipe.
        ours = NetworkPredictor(describe(data, "", name, options, network, plan.scaling), network)
        if np.allclose(ours.outputs(train.images[:8]), expected, atol=1e-4 * abs(expected).max()):
            ours.info.temperature = model.info.temperature
            model, found = ours, f"the network is {name}"
    model.info.parameters = count_parameters(model.network)
    model.info.inferred = [
        found,
        *_scaling_note(plan.scaling, scalings),
        _accuracy_note(accuracy),
    ]
    return model


def _with_scaling(
    path: Path, named: Named, data: Data, scalings: list[Scaling]
) -> NetworkPredictor:
    name, options, network = named
    model = NetworkPredictor(describe(data, "", name, options, network, scalings[0]), network)
    _choose_scaling(path, model, data, scalings)
    return model


def _open_program(path: Path, data: Data, scalings: list[Scaling]) -> Predictor:
    program = PlainProgram(path, data.image_size, len(data.class_names))
    info = describe(data, "", CUSTOM, {}, nn.Layer(), scalings[0])
    info.export, info.parameters = "paddle", path.stat().st_size // 4
    model = Predictor(info, lambda images: program(to_input(images, info.scaling)))
    _choose_scaling(path, model, data, scalings)
    return model


def _choose_scaling(path: Path, model: Predictor, data: Data, scalings: list[Scaling]) -> None:
    def outputs(scaling: Scaling, images: np.ndarray) -> np.ndarray:
        model.info.scaling = scaling
        return model.outputs(images)

    if len(scalings) == 1:
        return
    evidence = Evidence(outputs, SCALINGS.__getitem__, _training_samples(path, data))
    best, *others = evidence.contenders(scalings)
    accuracy = evidence.accuracy(best)
    if not evidence.beats_chance(best, isinstance(model.task, Regression)):
        # It is untrained, or for other data. Its temperature will keep it from being sure.
        best = scalings[0]
        accuracy = evidence.accuracy(best)
        log.warning(f"{path} has not learnt {data.name}. {ASK_SCALING}, {ASK_DATA}.")
    elif evidence.rivals(best, others):
        raise UserError(f"{path} does as well with two scalings. {ASK_SCALING}.")
    model.info.scaling, model.info.temperature = best, evidence.temperature(best)
    model.info.inferred = [*_scaling_note(best, scalings), _accuracy_note(accuracy)]


def _training_samples(path: Path, data: Data) -> Samples:
    """Test samples never choose anything."""
    if data.train:
        return data.train
    if (data.class_names, data.image_size) == (tuple(digits), (28, 28)):
        return read_mnist("train")
    raise UserError(
        f"{data.name} has no training samples to measure {path} on. {ASK_CODE}. {ASK_SCALING}."
    )


def _scaling_note(scaling: Scaling, scalings: list[Scaling]) -> list[str]:
    name = scaling if isinstance(scaling, str) else f"from {scaling[0]:g} to {scaling[1]:g}"
    return [f"the scaling is {name}"] if len(scalings) > 1 else []


def _accuracy_note(accuracy: float) -> str:
    return f"so it reads {accuracy:.1%} of training samples"
