"""Test accuracy, as a mean over seeds."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np

from benchmarks.forms import write_npz
from benchmarks.measure import Result, header, in_turn, ours, row
from paddle_mnist.data.importers.sources import import_data
from paddle_mnist.recipes import CONFIGS

TUNED = ("linear", "softmax", "fc", "bpnn", "lstm", "lenet", "course_cnn", "cnn", "deep_cnn")


@click.command()
@click.argument("models", nargs=-1)
@click.option("--dataset", default="mnist", show_default=True)
@click.option("--rounds", default=3, show_default=True)
@click.option("--keep", type=click.Path(path_type=Path), help="Keep the runs in this folder.")
def tuned(models: tuple[str, ...], dataset: str, rounds: int, keep: Path | None) -> None:
    """The tuned recipes, in full."""
    recipes = {model: ("--model", model, "--dataset", dataset) for model in models or TUNED}
    _table(recipes, rounds, keep)


@click.command()
@click.argument("names", nargs=-1)
@click.option("--rounds", default=1, show_default=True)
@click.option("--keep", type=click.Path(path_type=Path), help="Keep the runs in this folder.")
def tutorials(names: tuple[str, ...], rounds: int, keep: Path | None) -> None:
    """The tutorials' recipes, in full."""
    names = names or tuple(sorted(path.stem for path in (CONFIGS / "tutorials").glob("*.yaml")))
    _table({name: ("-c", f"tutorials/{name}") for name in names}, rounds, keep)


@click.command()
@click.option("--model", default="fast", show_default=True)
@click.option("--rounds", default=5, show_default=True)
def finetune(model: str, rounds: int) -> None:
    """Ten pictures each of the digits 5-9: from nothing, and from a model that knows only 0-4."""
    mnist = import_data("mnist")
    assert mnist.train and mnist.test
    halves = {"train": mnist.train, "test": mnist.test}
    with TemporaryDirectory() as scratch:
        folder, base = Path(scratch), Path(scratch, "base")
        write_npz(folder, {name: half[half.labels < 5] for name, half in halves.items()})
        ours("--model", model, "--dataset", folder / "mnist.npz", keep=base)

        def train(options: tuple, seed: int) -> Result:
            train, test, random = halves["train"], halves["test"], np.random.default_rng(seed)
            few = [random.permutation(np.flatnonzero(train.labels == n))[:10] for n in range(5, 10)]
            write_npz(folder, {"train": train[np.concatenate(few)], "test": test[test.labels >= 5]})
            return ours(*options, "--dataset", folder / "mnist.npz", "--seed", seed)

        starts = {"from nothing": ("--model", model), "`--init`": ("--init", base)}
        results = in_turn({name: partial(train, each) for name, each in starts.items()}, rounds)
    header(f"`{model}`", "test accuracy", "training, s")
    for name, series in results.items():
        row(name, series.accuracy(), series.spread())


def _table(recipes: Mapping[str, tuple[str, ...]], rounds: int, keep: Path | None) -> None:
    def train(name: str, seed: int) -> Result:
        return ours(*recipes[name], "--seed", seed, keep=keep and keep.resolve() / f"{name}-{seed}")

    header("recipe", "parameters", "test accuracy", "training, s", "command, s", "peak MB")
    for name in recipes:
        (series,) = in_turn({name: partial(train, name)}, rounds).values()
        times = series.spread(), series.spread("command_seconds")
        row(f"`{name}`", f"{series[0]['parameters']:,}", series.accuracy(), *times, series.memory())
