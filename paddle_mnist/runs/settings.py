"""From what the user asked for to the config of a run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paddle.callbacks import ReduceLROnPlateau

from paddle_mnist.checkpoint import load_model
from paddle_mnist.checkpoint.loading import CONFIG_FILE
from paddle_mnist.checkpoint.network import NetworkPredictor
from paddle_mnist.config import CUSTOM, MODEL_FILE, REPLACED_BY, Config
from paddle_mnist.data.catalog import KNOWN_SETS
from paddle_mnist.errors import UserError
from paddle_mnist.models import complete_options
from paddle_mnist.models.imported import file_and_class
from paddle_mnist.models.inspection import copy_of
from paddle_mnist.recipes import full_name, read_settings, resolve
from paddle_mnist.runs.given import Given

Changes = Sequence[Mapping[str, Any]]

# Where and how it is computed. The data and the user's code may have moved.
FREE_ON_RESUME = {"device", "engine", "language", "save_every_seconds", "dataset", "test_dataset"}
GENTLER = 5  # A recipe's full learning rate would wipe out what a trained network knows.


@dataclass(frozen=True)
class Request:
    config: Config
    asked: frozenset[str]  # The settings that the user chose, as against a recipe's or defaults.
    given: Given
    start: NetworkPredictor | None = None  # the trained model that `init` names


def configure(file: str | Path | None, changes: Changes, given: Given) -> Request:
    chosen = {full_name(key) for each in changes for key in each}
    asked = chosen | set(read_settings(Path(file)) if file else ())
    if given.network is not None:
        changes = [*changes, {"model": CUSTOM}]
    if "schedule" not in asked and any(isinstance(c, ReduceLROnPlateau) for c in given.callbacks):
        changes = [*changes, {"schedule": "constant"}]
    config, start = resolve(file, *changes), None
    if config.init:
        start = load_start(config, given, scaling_is_set="scaling" in chosen)
        inherited = _inherited(config, start, chosen, keeps_rates=file is not None)
        config = resolve(file, inherited, *changes)
        config.init, asked = _absolute(config.init or ""), asked | {"scaling"}
    if not config.has_own_network:
        config.network = complete_options(config.model, config.network)
    elif config.model != CUSTOM:
        beside = Path(file).parent if file and "model" not in chosen else Path()
        config.model = _absolute_model(config.model, beside)
    _require_given(config.from_python.keys() - chosen, config, given)
    config.from_python = given.names()
    for part in given.names():
        if idle := chosen & set(REPLACED_BY.get(part, ())):
            raise UserError(f"With your own {part}, {min(idle)} has no effect. Leave one out.")
    _make_paths_absolute(config)
    return Request(config, frozenset(asked), given, start)


def configure_resume(folder: Path, changes: Changes, given: Given) -> Request:
    """The run's own config. Only where and how it is computed may change."""
    if not (folder / CONFIG_FILE).is_file():
        raise UserError(f"{folder} is not a run folder: it has no {CONFIG_FILE}.")
    before, config = resolve(folder / CONFIG_FILE), resolve(folder / CONFIG_FILE, *changes)
    _make_paths_absolute(config)
    config.init, free = before.init, set(FREE_ON_RESUME)
    if before.has_own_network and config.has_own_network:
        config.network, free = before.network, {*free, "model"}
        if not any("model" in each for each in changes):
            config.model = CUSTOM  # A run folder has no say in what code is imported.
    elif given.network is not None:
        raise UserError(f"{folder} trains {before.model}, not a Layer of your own.")
    changed = {key for key, value in config.flat().items() if value != before.flat().get(key)}
    if changed := (changed | given.names().keys() - before.from_python.keys()) - free:
        raise UserError(
            f"--resume finishes a run as it began, so {min(changed)} cannot change. "
            f"To train further with other settings, use --init {folder}."
        )
    return Request(config, frozenset(Config.model_fields), given)


def require_given_again(request: Request) -> None:
    _require_given(request.config.from_python.keys(), request.config, request.given)


def load_start(config: Config, given: Given, scaling_is_set: bool) -> NetworkPredictor:
    own = config.model if MODEL_FILE.fullmatch(config.model) else None
    network = own if given.network is None else copy_of(given.network)
    scaling = config.scaling if scaling_is_set else None
    start = load_model(config.init or "", network=network, scaling=scaling, device=config.device)
    if isinstance(start, NetworkPredictor):
        return start
    if start.info.export:
        raise UserError(f"{config.init} is an export. Give --init the run that it came from.")
    raise UserError(f"To train {config.init} further, name its code with --model FILE.py:Class.")


def _inherited(
    config: Config, start: NetworkPredictor, chosen: set[str], keeps_rates: bool
) -> dict[str, Any]:
    """The settings that come with the weights of `init`."""
    info = start.info
    inherited: dict[str, Any] = {"network": info.network, "scaling": info.scaling}
    if not config.has_own_network:
        if "model" in chosen and config.model != info.model:
            raise UserError(
                f"{config.init} holds the weights of another network, {info.model}. "
                "Leave out --model: --init brings its own."
            )
        inherited |= {"model": info.model, "network": complete_options(info.model, info.network)}
    if info.kind == "product" and not config.kind and config.dataset.lower() not in KNOWN_SETS:
        inherited["kind"] = info.kind  # A known set says by itself what it shows.
    if not keeps_rates:
        recipe = resolve(None, {"model": inherited.get("model", CUSTOM)})
        inherited |= {"learning_rate": recipe.learning_rate / GENTLER, "muon_decay": 0}
        inherited |= start.task.fine_tuning
    return inherited


def _require_given(parts: Any, config: Config, given: Given) -> None:
    if missing := sorted(parts - given.names().keys()):
        was = ", ".join(f"{part}={config.from_python[part]}" for part in missing)
        raise UserError(f"That run got {was} from Python. Pass the same to pm.train again.")


def _make_paths_absolute(config: Config) -> None:
    """So that they still hold when the run is resumed or evaluated from another folder."""
    config.dataset = _absolute(config.dataset)
    config.test_dataset = config.test_dataset and _absolute(config.test_dataset)


def _absolute(source: str) -> str:
    path = Path(source).expanduser()
    return str(path.resolve()) if path.exists() and source.lower() not in KNOWN_SETS else source


def _absolute_model(model: str, beside: Path) -> str:
    """A file that a config names is looked for beside that config first."""
    path, name = file_and_class(model)
    found = beside / path if (beside / path).is_file() else path
    return f"{found.resolve() if found.is_file() else found}:{name}".removesuffix(":")
