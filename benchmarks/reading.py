"""The figures of docs/reading.md."""

import csv
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any

import click
import numpy as np

from benchmarks.handwriting import encoded, on_desk, on_paper, photographed, write
from paddle_mnist.checkpoint import Predictor
from paddle_mnist.cli.options import Command, choose_model, model_options
from paddle_mnist.data.dataset import load_data
from paddle_mnist.data.lines import generate
from paddle_mnist.pictures import Picture
from paddle_mnist.reading import Reading, read, read_all
from paddle_mnist.reading.result import SURE

ROOT = Path(__file__).parent.parent


def speed(model: Predictor) -> dict[str, float]:
    """Medians, on generated pictures; decoding is included."""
    page = write("3.1415\n2718\n-40", (4032, 3024), 300, pen=0.05, tilt=3)
    photo = encoded(photographed(on_desk(on_paper(page))), "JPEG", quality=90)
    drawing = encoded(on_paper(write("2026", (600, 300), 150)))
    small = [encoded(on_paper(write(str(digit), (64, 64), 44))) for digit in range(10)] * 100
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "drawing.png")
        path.write_bytes(drawing)
        command = [sys.executable, str(ROOT / "tools" / "infer.py"), str(path)]
        cold = _seconds(lambda: subprocess.run(command, check=True, capture_output=True), 5)
    return {
        "cold start, s": cold,
        "12-megapixel JPEG, s": _seconds(lambda: read(model, photo), 9),
        "600×300 drawing, s": _seconds(lambda: read(model, drawing), 21),
        "64×64 pictures a second": len(small) / _seconds(lambda: list(read_all(model, small)), 3),
    }


def accuracy(model: Predictor, path: Path) -> dict[str, float]:
    """Score on a CSV with the columns `path` and `label`, or on USPS's zip.test(.gz).

    A label gives digits and, as "|", line breaks; signs and spaces are not scored. For a model
    of other things than digits, it is the class's number.
    """
    pictures: Sequence[Picture]
    if path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        pictures = [path.parent / row["path"] for row in rows]
        labels = [row["label"].replace(" ", "") for row in rows]
    else:
        table = np.loadtxt(path)
        pictures = list(table[:, 1:].reshape(-1, 16, 16))
        labels = [str(int(label)) for label in table[:, 0]]
    readings = list(read_all(model, pictures))
    right = np.array([_spelled(reading) for reading in readings]) == labels
    is_ok = np.array([reading.status == "ok" for reading in readings])
    return {
        "pictures": len(labels),
        "right": right.mean(),
        "not ok": 1 - is_ok.mean(),
        "wrong yet ok": (is_ok & ~right).mean(),
    }


def calibration(model: Predictor, count: int = 2000) -> dict[str, float]:
    """How often each level of confidence is right, on lines made from MNIST's test digits."""
    mnist = load_data("mnist")
    lines = generate(replace(mnist, train=mnist.test), count, seed=1).train
    assert lines is not None
    names = np.array(model.info.class_names)
    texts = ["".join(names[row[row >= 0]]) for row in lines.labels]
    known = [index for index, text in enumerate(texts) if "?" not in text]
    readings = list(read_all(model, [lines.images[index] for index in known]))
    right = np.array([reading.text.replace(" ", "") for reading in readings]) == np.take(
        texts, known
    )
    confidence = np.array([reading.confidence for reading in readings])
    figures = {}
    for low, high in pairwise((0, 0.6, SURE, 0.99, 1)):
        chosen = (confidence > low) & (confidence <= high)
        figures[f"mean confidence, {low}–{high}"] = confidence[chosen].mean()
        figures[f"right, {low}–{high}"] = right[chosen].mean()
    return figures


def _spelled(reading: Reading) -> str:
    if any(character.isalpha() for character in reading.text):
        return str(reading.items[0].label)
    return re.sub(r"[^0-9|]", "", reading.text.replace("\n", "|"))


def _seconds(job: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return median(times)


@click.command(cls=Command)
@click.argument("files", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@model_options
def main(files: tuple[Path, ...], **options: Any) -> None:
    """Measure accuracy on FILES or, without any, speed and calibration."""
    model = choose_model(**options)
    tables = {str(path): accuracy(model, path) for path in files}
    for title, figures in (
        tables or {"speed": speed(model), "calibration": calibration(model)}
    ).items():
        click.echo(title)
        for name, value in figures.items():
            click.echo(f"  {name:32}{value:.4g}")
