"""Opening a run or a Paddle export, by its `model.json`."""

from pathlib import Path

from paddle import nn

from paddle_mnist.checkpoint.exports import PROGRAM_FOLDER, ExportPredictor
from paddle_mnist.checkpoint.network import NetworkPredictor
from paddle_mnist.checkpoint.own import own_network
from paddle_mnist.checkpoint.predictor import INFO_FILE, WEIGHTS_FILE, ModelInfo, Predictor
from paddle_mnist.checkpoint.weights import read_weights, set_weights
from paddle_mnist.errors import UserError
from paddle_mnist.models import NETWORKS, build_network


def open_described(info: ModelInfo, folder: Path, own: nn.Layer | str | None) -> Predictor:
    if info.export:
        return ExportPredictor(info, folder)
    if own is not None or info.model in NETWORKS:
        return NetworkPredictor(info, _with_weights(info, folder / WEIGHTS_FILE, own))
    if not (folder / PROGRAM_FOLDER / INFO_FILE).exists():
        raise UserError(
            f"{folder} holds the weights of your own Layer. Name its code with "
            "--model FILE.py:Class, or use pm.load(path, network=YourLayer())."
        )
    return ExportPredictor(info, folder / PROGRAM_FOLDER)


def _with_weights(info: ModelInfo, file: Path, own: nn.Layer | str | None) -> nn.Layer:
    classes, weights = len(info.class_names), read_weights(file)
    if own is not None:
        options = {} if info.model in NETWORKS else info.network
        return own_network(own, weights, classes, info.image_size, options, file)
    network = build_network(info.model, classes, info.image_size, info.network)
    set_weights(network, weights, file)
    network.eval()
    return network
