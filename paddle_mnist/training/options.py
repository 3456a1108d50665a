"""From what the user asked for to the config of a run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from paddle import nn

from paddle_mnist.checkpoint import load_model
from paddle_mnist.checkpoint.loading import CONFIG_FILE
from paddle_mnist.checkpoint.predictor import NetworkPredictor
from paddle_mnist.config import Config
from paddle_mnist.data.catalog import KNOWN_SETS
from paddle_mnist.errors import UserError
from paddle_mnist.models import complete_options
from paddle_mnist.recipes import CUSTOM, resolve

FREE_ON_RESUME = {"device", "engine", "dataset", "save_every_seconds"}  # The data may have moved.


def configure(
    file: str | Path | None, changes: list[Mapping[str, Any]], own: nn.Layer | None
) -> tuple[Config, NetworkPredictor | None]:
    """The config, and the trained model that `init` names, if any."""
    if own is not None:
        changes = [*changes, {"model": CUSTOM}]
    config = resolve(file, *changes)
    trained = None
    if config.init:
        asked = {key: value for each in changes for key, value in each.items()}
        trained = load_trained(config, own, scaling_is_given="scaling" in asked)
        info = trained.info
        inherited: dict[str, Any] = {
            "model": info.model,
            "network": info.network,
            "scaling": info.scaling,
        }
        if str(asked.get("model", info.model)).lower() != info.model:
            raise UserError(
                f"{config.init} holds the weights of another network, {info.model}. "
                "Leave out --model: --init brings its own."
            )
        if info.kind == "lines" and "dataset" in asked and config.dataset != "lines":
            raise UserError(
                f"{config.init} reads whole lines, and learns only from generated ones. "
                "Give --init a classifier, such as a run of --model fast."
            )
        if file is None:
            inherited |= _gentler(resolve(None, {"model": info.model}))
        config = resolve(file, inherited, *changes)
        config.init = _absolute(config.init or "")
    if config.model != CUSTOM:
        config.network = complete_options(config.model, config.network)
    config.dataset = _absolute(config.dataset)
    return config, trained


def configure_resume(folder: Path, changes: list[Mapping[str, Any]]) -> Config:
    """The run's own config. Only where and how it is computed may change."""
    if not (folder / CONFIG_FILE).is_file():
        raise UserError(f"{folder} is not a run folder: it has no {CONFIG_FILE}.")
    before, config = resolve(folder / CONFIG_FILE), resolve(folder / CONFIG_FILE, *changes)
    config.dataset, config.init = _absolute(config.dataset), before.init
    changed = {key for key, value in config.flat().items() if value != before.flat().get(key)}
    if changed - FREE_ON_RESUME:
        raise UserError(
            f"--resume finishes a run as it began, so {min(changed - FREE_ON_RESUME)} cannot "
            f"change. To train further with other settings, use --init {folder}."
        )
    return config


def load_trained(config: Config, own: nn.Layer | None, scaling_is_given: bool) -> NetworkPredictor:
    scaling = config.scaling if scaling_is_given else None
    trained = load_model(config.init or "", network=own, scaling=scaling)
    if not isinstance(trained, NetworkPredictor):
        raise UserError(f"{config.init} is an export. Give --init the run that it came from.")
    return trained


def _gentler(recipe: Config) -> dict[str, float]:
    """A recipe's full rates would wipe out what a trained network knows."""
    return {
        "learning_rate": recipe.learning_rate / 5,
        "muon_rate": recipe.muon_rate / 5,
        "muon_decay": 0,
    }


def _absolute(source: str) -> str:
    """A path that still holds when the run is resumed or evaluated from another folder."""
    path = Path(source).expanduser()
    return str(path.resolve()) if path.exists() and source.lower() not in KNOWN_SETS else source
