"""The commands and the Python API, on small and large inputs."""

import shutil
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np

from benchmarks import forms
from benchmarks.measure import ROOT, Series, header, ours, row, run_python
from paddle_mnist.data.importers.sources import import_data
from paddle_mnist.data.samples import Samples

TIMED = "import time; {}; started = time.perf_counter(); {}; print(time.perf_counter() - started)"


@click.command()
@click.option("--rounds", default=3, show_default=True)
def commands(rounds: int) -> None:
    """Each command from a cold start, and each Python call once Paddle is imported."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        ours("--model", "fast", keep=folder / "run")
        shutil.copy(ROOT / "img.png", folder)
        forms.write_pictures(folder / "pictures", import_data("mnist").any_half[:1000])
        with_onnx = ["infer img.png --checkpoint onnx"] if find_spec("paddle2onnx") else []
        if with_onnx:
            run_python(ROOT / "tools/export.py", "--format=onnx", "--output=onnx", folder=folder)
        header("command", "seconds", "peak MB")
        for line in (
            "train --help",
            "infer img.png",
            *with_onnx,
            "infer pictures",
            "infer pictures --checkpoint run",
            "eval --checkpoint run",
            "compare run",
            "export --checkpoint run --output out",
        ):
            name, *options = line.split()
            series = Series()
            for _ in range(rounds):
                shutil.rmtree(folder / "out", ignore_errors=True)
                series.append(run_python(ROOT / f"tools/{name}.py", *options, folder=folder))
            row(f"`{line}`", series.spread("command_seconds"), series.memory())

        header("call", "seconds", "peak MB")
        for call in ('pm.train("fast")', 'pm.load("run").evaluate()', 'pm.read("img.png")'):
            _time_call(f"`{call}`", "import paddle_mnist as pm; pm.train", call, rounds, folder)


@click.command()
@click.option("--model", default="fast", show_default=True)
def scale(model: str) -> None:
    """One epoch on MNIST, and on MNIST ten times over."""
    header("training / test samples", "training, s", "command, s", "peak MB")
    for times in (1, 10):
        with TemporaryDirectory() as folder:
            halves = _mnist(times)
            forms.write_idx(Path(folder), halves)
            series = Series([ours("--model", model, "--dataset", folder, "--epochs", 1)])
        sizes = " / ".join(f"{len(half):,}" for half in halves.values())
        row(sizes, series.spread(), series.spread("command_seconds"), series.memory())


@click.command()
@click.option("--rounds", default=3, show_default=True)
def data(rounds: int) -> None:
    """Loading MNIST from each form."""
    halves = _mnist(1)
    writers: dict[str, Callable[[Path], object]] = {
        "gzipped IDX": lambda folder: forms.write_idx(folder, halves),
        "compressed npz": lambda folder: forms.write_npz(folder, halves),
        "CSV": lambda folder: forms.write_csv(folder, halves),
        "the course's JSON": lambda folder: forms.write_json(folder, halves),
        "Parquet of PNGs": lambda folder: forms.write_parquet(folder, halves),
        "10,000 PNG files": lambda folder: forms.write_pictures(folder, halves["test"]),
    }
    header("form", "seconds", "peak MB")
    for name, write in writers.items():
        with TemporaryDirectory() as folder:
            write(Path(folder))
            imports = "from paddle_mnist.data.importers.sources import import_data"
            _time_call(name, imports, "import_data('.')", rounds, Path(folder))


def _time_call(name: str, imports: str, call: str, rounds: int, folder: Path) -> None:
    results = (run_python("-c", TIMED.format(imports, call), folder=folder) for _ in range(rounds))
    series = Series(result | {"call": float(result["stdout"])} for result in results)
    row(name, series.spread("call"), series.memory())


def _mnist(times: int) -> dict[str, Samples]:
    mnist = import_data("mnist")
    halves = {"train": mnist.train, "test": mnist.test}
    return {
        name: half[np.tile(np.arange(len(half)), times)] for name, half in halves.items() if half
    }
