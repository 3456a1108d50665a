"""From whatever `--checkpoint` names to a Predictor."""

import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paddle_mnist.checkpoint.exports import ExportPredictor
from paddle_mnist.checkpoint.predictor import INFO_FILE, WEIGHTS_FILE, ModelInfo, Predictor
from paddle_mnist.config import CUSTOM, MODEL_FILE, Scaling, model_name
from paddle_mnist.errors import UserError, unknown
from paddle_mnist.runtime import on_device

if TYPE_CHECKING:
    from paddle import nn

BUNDLED_READER = Path(__file__).parents[1] / "assets" / "reader"
RUNS = Path("output")
PROGRAM_PARTS = (".json", ".pdmodel", ".pdiparams")
CONFIG_FILE = "config.yaml"
METRICS_FILE = "metrics.json"  # Written last, so it marks a finished run.


def load_model(
    path: str | Path,
    *,
    network: "nn.Layer | str | None" = None,
    scaling: Scaling | None = None,
    dataset: str | Path | None = None,
    device: str = "auto",
) -> Predictor:
    """Open a run folder, a `.pdparams` file or an export.

    `network` is the user's own Layer, or "FILE.py:Class", to put the weights into. `scaling` and
    `dataset` say what a bare `.pdparams` was trained on.
    """
    path = checkpoint_path(path)
    info_file = _info_file(path) if path.exists() else None
    info = info_file and ModelInfo.read(info_file)
    if info and scaling not in (None, info.scaling):
        raise UserError(f"{path} was trained with {info.scaling} scaling. Leave out --scaling.")
    folder = info_file.parent if info_file else None
    model: Predictor
    if info and folder and info.export == "onnx":
        model = ExportPredictor(info, folder)
    else:
        with on_device(device):  # Only now is Paddle needed.
            from paddle_mnist.checkpoint.bare import open_bare
            from paddle_mnist.checkpoint.described import open_described

            if info and folder:
                model = open_described(info, folder, network)
            else:
                model = open_bare(_bare_file(path), network, scaling, dataset)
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
    from paddle_mnist.models import NETWORKS
    from paddle_mnist.models.imported import short_name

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
