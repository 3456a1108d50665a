"""From whatever `--checkpoint` names to a Predictor."""

import json
from pathlib import Path
from typing import Any

from paddle import nn

from paddle_mnist.checkpoint.bare import recognise
from paddle_mnist.checkpoint.exports import load_export
from paddle_mnist.checkpoint.predictor import (
    INFO_FILE,
    WEIGHTS_FILE,
    ModelInfo,
    NetworkPredictor,
    Predictor,
)
from paddle_mnist.checkpoint.weights import read_weights, set_weights
from paddle_mnist.config import Scaling
from paddle_mnist.errors import UserError, unknown
from paddle_mnist.models import NETWORKS, build_network
from paddle_mnist.recipes import CUSTOM

BUNDLED_READER = Path(__file__).parents[1] / "assets" / "reader"
RUNS = Path("output")
CONFIG_FILE = "config.yaml"
METRICS_FILE = "metrics.json"  # Written last, so it marks a finished run.


def load_model(
    path: str | Path,
    *,
    network: nn.Layer | None = None,
    scaling: Scaling | None = None,
    dataset: str | Path | None = None,
) -> Predictor:
    """Open a run folder, a `.pdparams` file or an export.

    `network` receives the weights of a user's own Layer. `scaling` and `dataset` say what a bare
    `.pdparams` was trained on.
    """
    path = Path(path).expanduser()
    if not path.exists():
        raise UserError(f"There is no checkpoint at {path}.")
    info_file = _info_file(path)
    if info_file is None:
        return recognise(path, network, scaling, dataset)

    info = ModelInfo.read(info_file)
    if scaling not in (None, info.scaling):
        raise UserError(f"{path} was trained with {info.scaling} scaling. Leave out --scaling.")
    if info.export:
        return load_export(info_file.parent, info)
    if network is None:
        if info.model == CUSTOM:
            raise UserError(
                f"{path} holds the weights of your own Layer. Open it from Python with "
                "pm.load(path, network=YourLayer()). The commands can use its .export()."
            )
        network = build_network(info.model, len(info.class_names), info.image_size, info.network)
    weights_file = path / WEIGHTS_FILE if path.is_dir() else path
    if weights_file == info_file:
        weights_file = info_file.with_name(WEIGHTS_FILE)
    set_weights(network, read_weights(weights_file), weights_file)
    network.eval()
    return NetworkPredictor(info, network)


def is_finished_run(folder: Path) -> bool:
    return (folder / METRICS_FILE).is_file() and (folder / CONFIG_FILE).is_file()


def read_metrics(folder: Path) -> dict[str, Any]:
    """The figures of a finished run."""
    path = folder / METRICS_FILE
    if not is_finished_run(folder):
        raise UserError(
            f"{folder} is not a finished run: it lacks {METRICS_FILE} or {CONFIG_FILE}."
        )
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise UserError(f"{path} is damaged: {error}") from None


def finished_runs() -> list[Path]:
    """The finished runs under `output/`, the newest first."""
    folders = filter(is_finished_run, RUNS.glob("*"))
    return sorted(folders, key=lambda run: (run / METRICS_FILE).stat().st_mtime, reverse=True)


def newest_run(model: str) -> Path:
    """The newest finished run of a model."""
    model = model.lower()
    if model not in NETWORKS:
        raise unknown("model", model, NETWORKS)
    for folder in finished_runs():
        if ModelInfo.read(folder / INFO_FILE).model == model:
            return folder
    raise UserError(f"{RUNS}/ has no finished {model} run. Train one with --model {model}.")


def _info_file(path: Path) -> Path | None:
    """The `model.json` that describes `path`; a bare checkpoint has none."""
    if path.is_dir():
        if (path / INFO_FILE).exists():
            return path / INFO_FILE
        if (path / "checkpoint").is_dir():
            raise UserError(f"The run in {path} has not finished. Go on with --resume {path}.")
        raise UserError(f"{path} has no {INFO_FILE}. Give a run, an export or a .pdparams file.")
    beside = path.with_name(INFO_FILE)
    is_ours = path.name == WEIGHTS_FILE or path.suffix in (
        ".json",
        ".onnx",
        ".pdmodel",
        ".pdiparams",
    )
    return beside if is_ours and beside.exists() else None
