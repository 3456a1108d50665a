"""Where a result came from: the settings that matter, and the command that repeats it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from math import prod
from pathlib import Path
from typing import Any

from paddle_mnist.checkpoint.loading import CONFIG_FILE
from paddle_mnist.config import CUSTOM, Config
from paddle_mnist.console import shell_words
from paddle_mnist.models import complete_options
from paddle_mnist.recipes import resolve

PROGRAM = ("python", "-m", "paddle_mnist")  # It works when installed, and in the project's folder.
NO_SAY_IN_THE_RESULT = {"device", "fast_ops", "save_every_seconds", "validate_every"}
BUDGET = {"epochs", "steps", "min_steps"}  # Setting one replaces them all.
SHOWN_EVEN_IF_DEFAULT = {
    *("model", "dataset", "scaling", "loss", "optimizer", "learning_rate", "schedule"),
    *("batch_size", "epochs", "seed", "engine"),
}


@dataclass(frozen=True)
class Origin:
    settings: Mapping[str, Any]
    commands: list[str]

    @classmethod
    def of_run(cls, config: Config, folder: Path) -> "Origin":
        return cls(settings_that_matter(config), [_training_command(config, folder)])


def settings_that_matter(config: Config) -> dict[str, Any]:
    defaults = Config().flat()
    return {
        key: value
        for key, value in config.in_effect().items()
        if key not in NO_SAY_IN_THE_RESULT
        if key in SHOWN_EVEN_IF_DEFAULT or value != defaults.get(key, 0)
    }


def changes_to_recipe(config: Config) -> dict[str, Any]:
    """The `-o` settings that lead from the recipe of its model and data to this config."""
    changes: dict[str, Any] = {}
    for _ in range(2):  # One change may bring another, as `adamw` brings a weight decay.
        reached = resolve(None, {"model": config.model, "dataset": config.dataset}, changes)
        if not config.has_own_network:
            reached.network = complete_options(config.model, reached.network)
        values = reached.flat()
        differing = {key for key, value in config.flat().items() if value != values.get(key)}
        differing |= BUDGET if differing & BUDGET else set()
        changes |= {key: value for key, value in config.in_effect().items() if key in differing}
    return {key: value for key, value in changes.items() if key != "device"}


def as_text(value: Any) -> str:
    """A setting's value as `-o` takes it."""
    if isinstance(value, str):
        return value
    return json.dumps(value, separators=(",", ":")).removesuffix(".0")


def as_override(key: str, value: Any) -> str:
    return f"{key}={as_text(value)}"


def commands_for(runs: Mapping[Path, Config]) -> list[str]:
    """One sweep, if the runs are every combination of some values, or else a command for each."""
    one_by_one = [_training_command(config, folder) for folder, config in runs.items()]
    configs = list(runs.values())
    if len(configs) == 1 or any(c.init or c.from_python or c.model == CUSTOM for c in configs):
        return one_by_one
    keys = dict.fromkeys(["model", "dataset", *(k for c in configs for k in changes_to_recipe(c))])
    rows = [tuple(as_text(config.in_effect().get(key)) for key in keys) for config in configs]
    columns = [list(dict.fromkeys(column)) for column in zip(*rows, strict=True)]
    if len(set(rows)) != prod(map(len, columns)) or any("null" in row for row in rows):
        return one_by_one
    pairs = sorted(zip(keys, columns, strict=True), key=lambda pair: len(pair[1]) > 1)
    words = [("--sweep" if v[1:] else "-o", f"{key}={','.join(v)}") for key, v in pairs]
    return [shell_words(*PROGRAM, "train", *chain(*words))]


def _training_command(config: Config, folder: Path) -> str:
    file = (folder / CONFIG_FILE).as_posix()
    if config.model == CUSTOM or config.from_python:
        layer = ["network"] if config.model == CUSTOM else []
        objects = [f"{name}={name}" for name in config.from_python]
        return f"pm.train({', '.join([*layer, f'config={file!r}', *objects])})"
    if config.init:  # It brings settings of its own, so the recipe is no base to start from.
        return shell_words(*PROGRAM, "train", "-c", file)
    words = [
        "--model",
        config.model,
        *(["--dataset", config.dataset] * (config.dataset != "mnist")),
    ]
    for key, value in changes_to_recipe(config).items():
        words += ["-o", as_override(key, value)]
    return shell_words(*PROGRAM, "train", *words)
