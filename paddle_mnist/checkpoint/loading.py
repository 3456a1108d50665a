"""From whatever `--checkpoint` names to a Predictor."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from paddle import nn

from paddle_mnist.checkpoint.bare import open_bare
from paddle_mnist.checkpoint.exports import PROGRAM_FOLDER, ExportPredictor
from paddle_mnist.checkpoint.own import own_network
from paddle_mnist.checkpoint.predictor import (
    INFO_FILE,
    WEIGHTS_FILE,
    ModelInfo,
    NetworkPredictor,
    Predictor,
)
from paddle_mnist.checkpoint.weights import read_weights, set_weights
from paddle_mnist.config import CUSTOM, MODEL_FILE, Scaling, model_name
from paddle_mnist.errors import UserError, unknown
from paddle_mnist.models import NETWORKS, build_network
from paddle_mnist.models.imported import short_name

BUNDLED_READER = Path(__file__).parents[1] / "assets" / "reader"
RUNS = Path("output")
PROGRAM_PARTS = (".json", ".pdmodel", ".pdiparams")
CONFIG_FILE = "config.yaml"
METRICS_FILE = "metrics.json"  # Written last, so it marks a finished run.


def load_model(
    path: str | Path,
    *,
    network: nn.Layer | str | None = None,
    scaling: Scaling | None = None,
    dataset: str | Path | None = None,
) -> Predictor:
    """Open a run folder, a `.pdparams` file or an export, on the current device.

    `network` is the user's own Layer, or "FILE.py:Class", to put the weights into. `scaling` and
    `dataset` say what a bare `.pdparams` was trained on.
    """
    path = checkpoint_path(path)
    info_file = _info_file(path) if path.exists() else None
    if info_file is None:
        return open_bare(_bare_file(path), network, scaling, dataset)

    info, folder = ModelInfo.read(info_file), info_file.parent
    if scaling not in (None, info.scaling):
        raise UserError(f"{path} was trained with {info.scaling} scaling. Leave out --scaling.")
    model: Predictor
    if info.export:
        model = ExportPredictor(info, folder)
    elif network is None and info.model not in NETWORKS:
        if not (folder / PROGRAM_FOLDER / INFO_FILE).exists():
            raise UserError(
                f"{path} holds the weights of your own Layer. Name its code with "
                "--model FILE.py:Class, or use pm.load(path, network=YourLayer())."
            )
        model = ExportPredictor(info, folder / PROGRAM_FOLDER)
    else:
        model = NetworkPredictor(info, _with_weights(info, folder / WEIGHTS_FILE, network))
    model.folder = folder
    return model


def checkpoint_path(name: str | Path) -> Path:
    """`reader` is the bundled reader, unless a model of that name lies here."""
    path = Path(name).expanduser()
    return (
        BUNDLED_READER
        if str(name).lower() == "reader" and not (path / INFO_FILE).exists()
        else path
    )


def _with_weights(info: ModelInfo, file: Path, own: nn.Layer | str | None) -> nn.Layer:
    classes, weights = len(info.class_names), read_weights(file)
    if own is not None:
        options = {} if info.model in NETWORKS else info.network
        return own_network(own, weights, classes, info.image_size, options, file)
    network = build_network(info.model, classes, info.image_size, info.network)
    set_weights(network, weights, file)
    network.eval()
    return network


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
    if (model := model_name(model)) not in (*NETWORKS, CUSTOM) and not MODEL_FILE.fullmatch(model):
        raise unknown("model", model, NETWORKS)
    for folder in finished_runs():
        if ModelInfo.read(folder / INFO_FILE).model == short_name(model):
            return folder
    raise UserError(f"{RUNS}/ has no finished {model} run. Train one with --model {model}.")


def _info_file(path: Path) -> Path | None:
    """The `model.json` that describes `path`. Paddle 3 may give a program of its own that name."""
    is_part = path.name == WEIGHTS_FILE or path.suffix in (".onnx", *PROGRAM_PARTS)
    file = path / INFO_FILE if path.is_dir() else path.with_name(INFO_FILE)
    if not (path.is_dir() or is_part) or not file.exists():
        return None
    with suppress(ValueError):  # What is no JSON at all is ours, and damaged.
        if "format" not in json.loads(file.read_bytes()):
            return None
    return file


def _bare_file(path: Path) -> Path:
    """The weights in a folder, of a program, or under a name that lacks its suffix."""
    if (path / "checkpoint" / "state.json").exists() or (path / CONFIG_FILE).exists():
        raise UserError(f"The run in {path} has not finished. Go on with --resume {path}.")
    if path.is_file():
        return path.with_suffix(".pdiparams") if path.suffix in PROGRAM_PARTS else path
    for suffix in (".pdiparams", ".pdparams"):  # A program says more than weights alone.
        named = path.with_name(path.name + suffix) if path.name else path
        found = sorted(path.glob(f"*{suffix}")) if path.is_dir() else [named] * named.is_file()
        if len(found) > 1:
            raise UserError(f"{path} holds several models. Name one, such as {found[0]}.")
        if found:
            return found[0]
    if path.is_dir():
        raise UserError(f"{path} holds no model. Give a run, an export or a .pdparams file.")
    raise UserError(f"There is no checkpoint at {path}.")
