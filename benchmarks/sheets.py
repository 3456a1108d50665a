"""Photos of tables: how many cells are right, and the time beside PP-OCRv6's page mode."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from importlib.util import find_spec
from statistics import median
from typing import TYPE_CHECKING, Any

import click
import cv2

from benchmarks.handwriting import encoded
from benchmarks.measure import header, row
from benchmarks.score_sheets import SHAPES, Form, class_list, marks, sheet_of, snapshot
from paddle_mnist.cli.options import Command, choose_model, model_options

if TYPE_CHECKING:
    from paddle_mnist.checkpoint import Predictor
    from paddle_mnist.reading import Reading

FIRST_SEED = 100  # The tests use smaller ones.
PHONE_PHOTO = 3000, 4000


@click.command(cls=Command)
@click.option("--sheets", default=5, show_default=True, help="Of each kind; 0 for the times alone.")
@click.option("--rounds", default=5, show_default=True, help="0 for the accuracy alone.")
@model_options
def tables(sheets: int, rounds: int, **options: Any) -> None:
    """Read generated score sheets of many kinds, then time a 12-megapixel class list."""
    model = choose_model(**options)
    if sheets:
        _accuracy(model, sheets)
    if rounds:
        _times(model, rounds)


def tally(form: Form, reading: "Reading") -> Counter[str]:
    """A silent error is a wrong cell that is `ok` or `blank`; a lost table is all silent errors."""
    answers = [answer for line in form.answers for answer in line]
    counts = Counter(numbers=sum(answer not in ("", "?") for answer in answers))
    shapes = [(len(table.rows), len(table.rows[0])) for table in reading.tables]
    if shapes != [(len(form.texts), len(form.widths))]:
        return counts + Counter(silent=counts["numbers"], lost=1)
    cells = (cell for line in reading.tables[0].rows for cell in line)
    for answer, cell in zip(answers, cells, strict=True):
        if cell.text != answer:
            counts["silent"] += cell.status != "unsure"
        elif answer not in ("", "?"):
            counts.update(right=1, ok=cell.status == "ok")
    return counts


def class_list_photo() -> bytes:
    scene = snapshot(sheet_of(class_list(FIRST_SEED))[0], angle=4)
    return encoded(cv2.resize(scene, PHONE_PHOTO), "JPEG", quality=90)


def _accuracy(model: "Predictor", sheets: int) -> None:
    from paddle_mnist.reading import read

    def show(name: str, counts: Counter[str]) -> None:
        shares = (f"{counts[key] / counts['numbers']:.1%}" for key in ("right", "ok", "silent"))
        row(name, counts["numbers"], counts["lost"], *shares)

    header("sheets", "numbers", "wrong grids", "right", "right and ok", "silent errors")
    total: Counter[str] = Counter()
    for kind, (name, (looks, view)) in enumerate(SHAPES.items()):
        counts: Counter[str] = Counter()
        for seed in range(FIRST_SEED + kind * sheets, FIRST_SEED + (kind + 1) * sheets):
            form = replace(marks(8, 5, seed), **looks)
            photo = snapshot(sheet_of(form, seed=seed)[0], seed=seed, **view)
            counts += tally(form, read(model, encoded(photo, "JPEG", quality=85)))
        show(name, counts)
        total += counts
    show("all", total)


def _times(model: "Predictor", rounds: int) -> None:
    from paddle_mnist.reading import read

    photo = class_list_photo()
    contestants: dict[str, Callable[[bytes], Any]] = {"ours": lambda photo: read(model, photo)}
    if find_spec("rapidocr"):
        from rapidocr import RapidOCR

        from paddle_mnist.runtime import core_count

        threads = {"EngineConfig.onnxruntime.intra_op_num_threads": core_count()}
        contestants["PP-OCRv6"] = RapidOCR(params={"Global.log_level": "error", **threads})
    seconds: dict[str, list[tuple[float, float]]] = {name: [] for name in contestants}
    for _ in range(1 + rounds):  # The first round warms up.
        for name, contestant in contestants.items():
            wall, cpu = time.perf_counter(), time.process_time()
            contestant(photo)
            seconds[name].append((time.perf_counter() - wall, time.process_time() - cpu))
    header("a 12-megapixel class list", "seconds", "CPU seconds")
    for name, (_, *times) in seconds.items():
        row(name, *(f"{median(column):.2f}" for column in zip(*times, strict=True)))
