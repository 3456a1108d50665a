"""A run for each combination of some settings."""

import hashlib
import json
import logging
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from functools import cache
from itertools import product
from math import prod
from pathlib import Path
from typing import Any
from uuid import uuid4

from paddle.optimizer import Optimizer

from paddle_mnist.checkpoint.loading import CONFIG_FILE, is_finished_run
from paddle_mnist.config import MODEL_FILE, Config
from paddle_mnist.data.dataset import load_data
from paddle_mnist.data.splits import checksum
from paddle_mnist.errors import UserError
from paddle_mnist.evaluation.compare import DIVERGED_FILE, Comparison, setting_label
from paddle_mnist.files import write_atomically
from paddle_mnist.models.imported import file_and_class, short_name
from paddle_mnist.models.inspection import copy_of
from paddle_mnist.recipes import parse_override
from paddle_mnist.runs.given import Given
from paddle_mnist.runs.history import Diverged
from paddle_mnist.runs.ranks import Ranks
from paddle_mnist.runs.run import resume_run, start_run
from paddle_mnist.runs.settings import Changes, configure
from paddle_mnist.version import __version__

log = logging.getLogger(__name__)

MOST_RUNS = 1000
LONGEST_NAME = 60  # Characters of a run's folder. Windows allows 260 for a whole path.
FLAG_NAMES = {"lr": "learning_rate"}
Grid = Sequence[tuple[str, Sequence[Any]]]  # each setting, with its values to try


def run_sweep(
    file: str | Path | None, changes: Changes, grid: Grid, given: Given, home: Path
) -> Comparison:
    """Runs that `home` already has are kept, or resumed."""
    if Ranks().count > 1:
        raise UserError("A sweep runs in one process. Start it without paddle.distributed.launch.")
    if isinstance(given.optimizer, Optimizer):
        raise UserError(
            "Each run needs a new optimizer. Pass a function that makes one, such as "
            "optimizer=lambda parameters: paddle.optimizer.SGD(0.1, parameters=parameters)."
        )
    choices = _combinations(grid, changes)
    contents = cache(_contents)
    # A digest cannot tell whether objects from Python are as they were, so those runs are new.
    salt = uuid4().hex if given.network is not None or given.names() else ""
    plan: dict[Path, dict[str, Any]] = {}
    digests = set()
    for choice in choices:  # All are checked before the first one trains.
        config = configure(file, [*changes, choice], given).config
        if (digest := _digest(config, contents, salt)) not in digests:
            digests.add(digest)
            found = next(home.glob(f"*-{digest}"), None)
            plan[found or home / f"{_folder_name(config, choice)}-{digest}"] = choice

    for number, (folder, choice) in enumerate(plan.items(), start=1):
        is_done = is_finished_run(folder) or (folder / DIVERGED_FILE).exists()
        described = ", ".join(setting_label(key, value) for key, value in choice.items())
        log.info(f"[{number}/{len(plan)}] {described}{': done before' if is_done else ''}")
        if not is_done:
            _train(file, [*changes, choice], _own_copy(given), folder)

    comparison = Comparison(list(plan), config.language, ranked=True)
    comparison.save(home / f"compare-{_hash(sorted(digests))}")
    return comparison


def parse_sweep(texts: Sequence[str]) -> dict[str, list[Any]]:
    """Each `key=a,b` of `--sweep`. Commas within brackets stay: `network.hidden=[8],[8,4]`."""
    grid: dict[str, list[Any]] = {}
    for text in texts:
        key, equals, values = text.partition("=")
        if not equals:
            raise UserError(f"--sweep takes key=a,b, as in --sweep seed=0,1,2, but got '{text}'.")
        listed = filter(str.strip, re.split(r"[,，](?![^\[]*\])", values))
        grid.setdefault(key.strip(), []).extend(parse_override(f"{key}={v}")[1] for v in listed)
    return grid


def split_lists(settings: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keywords that list values to try, and the others. `scaling=[-2, 2]` is one value."""
    lists = {
        key: value
        for key, value in settings.items()
        if isinstance(value, list | range)
        and not (key == "scaling" and all(isinstance(each, int | float) for each in value))
    }
    return lists, {key: value for key, value in settings.items() if key not in lists}


def _own_copy(given: Given) -> Given:
    """Training changes a Layer, and perhaps a callback."""
    network = None if given.network is None else copy_of(given.network)
    return replace(given, network=network, callbacks=deepcopy(given.callbacks))


def _combinations(grid: Grid, changes: Changes) -> list[dict[str, Any]]:
    keys = [FLAG_NAMES.get(key, key) for key in (k.lower().replace("-", "_") for k, _ in grid)]
    lists = [values for _, values in grid]
    fixed = {key.lower() for each in changes for key in each}
    if not keys:
        raise UserError('Give the values to try, as in pm.sweep("fc", seed=[0, 1, 2]).')
    for key, values in zip(keys, lists, strict=True):
        if key in fixed or keys.count(key) > 1:
            raise UserError(f"{key} is given twice. Give all its values in the sweep alone.")
        if isinstance(values, str) or not isinstance(values, Sequence) or not values:
            raise UserError(f"The sweep needs a list of values for {key}, not {values!r}.")
    if (count := prod(map(len, lists))) > MOST_RUNS:
        raise UserError(f"That would be {count:,} runs. A sweep takes at most {MOST_RUNS:,}.")
    return [dict(zip(keys, values, strict=True)) for values in product(*lists)]


def _train(file: str | Path | None, changes: Changes, given: Given, folder: Path) -> None:
    try:
        with _quietly():
            if (folder / CONFIG_FILE).exists():
                config = configure(file, changes, given).config
                free = {"model": config.model, "device": config.device, "language": config.language}
                resume_run(folder, [free], given)
            else:
                start_run(file, changes, given, folder)
    except Diverged as error:  # That is a result too, when learning rates are tried.
        write_atomically(folder / DIVERGED_FILE, f"{error}\n")
        log.info("  It diverged: the loss became NaN or infinite.")


@contextmanager
def _quietly() -> Iterator[None]:
    """Without each run's layer table and epochs."""
    logger = logging.getLogger("paddle_mnist")
    level = logger.level
    logger.setLevel(max(level, logging.WARNING))
    try:
        yield
    finally:
        logger.setLevel(level)


def _folder_name(config: Config, choice: Mapping[str, Any]) -> str:
    parts = [setting_label(key, value) for key, value in choice.items() if key != "model"]
    name = "-".join([short_name(config.model), *parts]).replace("=", "")
    return re.sub(r"[^\w.-]+", "_", name)[:LONGEST_NAME]


def _digest(config: Config, contents: Callable[[str, str], str], salt: str) -> str:
    """The same for runs that give the same result: it covers the data, code and first weights."""
    settings = config.in_effect()
    for key in ("device", "save_every_seconds"):
        del settings[key]
    paths = [key for key in ("dataset", "test_dataset", "model", "init") if key in settings]
    return _hash([settings, [contents(key, settings[key]) for key in paths], __version__, salt])


def _contents(key: str, source: str) -> str:
    if key == "model":
        source = str(file_and_class(source)[0]) if MODEL_FILE.fullmatch(source) else ""
    if not (path := Path(source)).is_absolute():  # A name. Paths that exist are absolute by now.
        return ""
    if key.endswith("dataset"):
        return checksum(load_data(path))
    files = sorted(path.glob("*.pdparams")) if path.is_dir() else [path] * path.exists()
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def _hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:8]
