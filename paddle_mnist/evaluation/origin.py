"""Where a result came from: the settings that matter, and the command that repeats it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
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


def as_override(key: str, value: Any) -> str:
    if isinstance(value, float):
        value = int(value) if value.is_integer() else value
    return f"{key}={value if isinstance(value, str) else json.dumps(value, separators=(',', ':'))}"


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
