"""The figures of docs/reading.md."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import Any

import click
import numpy as np

from benchmarks.handwriting import encoded, on_desk, on_paper, photographed, write
from paddle_mnist.checkpoint import Predictor
from paddle_mnist.cli.options import Command, choose_model, model_options
from paddle_mnist.data.lines.labelled import read_examples
from paddle_mnist.evaluation.fields import FieldEvaluation
from paddle_mnist.reading import Reading, read, read_all
from paddle_mnist.reading.documents import pictures_in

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


def beside_peer(model: Predictor, folder: Path | None = None) -> dict[str, float]:
    """Milliseconds for each field of a folder, beside PP-OCRv6 small without its detection."""
    from rapidocr import RapidOCR

    peer = RapidOCR(params={"Global.log_level": "error"})
    with tempfile.TemporaryDirectory() as scratch:
        if folder is None:
            for index, (_, picture) in enumerate(generated_fields(200)):
                Path(scratch, f"{index}.png").write_bytes(encoded(picture))
        paths = [str(path) for path in pictures_in(folder or scratch)]
        ours = _seconds(lambda: list(read_all(model, paths)), 3)
        theirs = _seconds(lambda: [peer(path, use_det=False, use_cls=False) for path in paths], 3)
    return {
        "a field, ms": 1000 * ours / len(paths),
        "PP-OCRv6, ms": 1000 * theirs / len(paths),
        "ratio": ours / theirs,
    }


def generated_fields(count: int) -> Iterator[tuple[str, np.ndarray]]:
    """Dates, times and sums in MNIST's test digits, drawn by other code than the training lines."""
    random = np.random.default_rng(0)
    for index in range(count):
        day, month, year, hour, minute, a, b = random.integers(1, (29, 13, 40, 24, 60, 99, 99))
        texts = [
            f"{day}/{month}/{2000 + year}",
            f"{2000 + year}-{month:02}-{day:02}",
            f"{hour}:{minute:02}",
            f"{a}+{b}={a + b}",
            f"({a}-{b})" if index % 2 else f"{a}.{b % 10}%",
        ]
        text = texts[index % len(texts)]
        ink = write(text, (42 * len(text), 64), 34, gap=random.uniform(0.12, 0.3), random=random)
        yield text, photographed(on_paper(ink), seed=index)


def accuracy(model: Predictor, path: Path) -> dict[str, float]:
    """Score on pictures with a labels.csv, or on USPS's zip.test(.gz).

    For a model of other things than digits, a label is the class's number.
    """
    if path.name.startswith("zip.test"):
        table = np.loadtxt(path)
        readings = list(read_all(model, list(table[:, 1:].reshape(-1, 16, 16))))
        labels = [str(int(label)) for label in table[:, 0]]
        return _shares([each.text for each in readings], labels, readings)
    examples = read_examples(path)
    if examples is None:
        raise click.BadParameter(f"{path} has no labels.csv.")
    scored = FieldEvaluation(model, examples)
    if model.info.kind == "product":
        answers = [str(each.items[0].label) if each.items else "" for each in scored.readings]
        return _shares(answers, scored.labels, scored.readings)
    return _shares(scored.answers, scored.labels, scored.readings)


def signs(model: Predictor, count: int = 1000) -> dict[str, float]:
    labels, pictures = zip(*generated_fields(count), strict=True)
    readings = list(read_all(model, pictures))
    return _shares([each.text.replace(" ", "") for each in readings], labels, readings)


def _shares(
    answers: Sequence[str], labels: Sequence[str], readings: list[Reading]
) -> dict[str, float]:
    is_right = np.array(answers) == np.array(labels)
    is_ok = np.array([reading.status == "ok" for reading in readings])
    return {
        "pictures": len(labels),
        "right": is_right.mean(),
        "not ok": 1 - is_ok.mean(),
        "right and ok": (is_ok & is_right).mean(),
        "wrong yet ok": (is_ok & ~is_right).mean(),
    }


def _seconds(job: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return median(times)


@click.command(cls=Command)
@click.argument("sets", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--peer", is_flag=True, help="Time the folders SETS beside PP-OCRv6 instead.")
@model_options
def main(sets: tuple[Path, ...], peer: bool, **options: Any) -> None:
    """Measure accuracy on SETS or, without any, speed and generated dates, times and sums."""
    model = choose_model(**options)
    tables = {str(path): (beside_peer if peer else accuracy)(model, path) for path in sets}
    if not sets:
        tables = {"speed": speed(model), "dates, times and sums": signs(model)}
        if find_spec("rapidocr"):
            tables["a folder of fields"] = beside_peer(model)
    for title, figures in tables.items():
        click.echo(title)
        for name, value in figures.items():
            click.echo(f"  {name:32}{value:.4g}")
