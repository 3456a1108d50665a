"""Writing an evaluation into a folder: charts, one self-contained page, and the figures."""

from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Template

from paddle_mnist.checkpoint import ModelInfo
from paddle_mnist.checkpoint.loading import METRICS_FILE
from paddle_mnist.evaluation import charts
from paddle_mnist.evaluation.metrics import Evaluation
from paddle_mnist.files import write_atomically, write_json

TEMPLATE = Path(__file__).with_name("report.html")


def write_results(
    folder: Path,
    evaluation: Evaluation,
    info: ModelInfo,
    training: Mapping[str, Any],
    settings: Mapping[str, Any],
) -> dict[str, Any]:
    """`training` is the record of the run, if it is known. Returns what `metrics.json` holds."""
    metrics = {**evaluation.figures(), "parameters": info.parameters, **training}
    pictures = {
        "per_class_accuracy": charts.per_class_chart(metrics).png(),
        "mistakes": charts.mistakes_chart(evaluation).png(),
    }
    if metrics["confusion_matrix"]:
        pictures["confusion_matrix"] = charts.confusion_chart(metrics).png()
    if "curve" in metrics:
        pictures["curves"] = charts.curves_chart(metrics).png()
    for name, picture in pictures.items():
        write_atomically(folder / f"{name}.png", picture)

    page = Template(TEMPLATE.read_text(encoding="utf-8"), autoescape=True).render(
        name=folder.resolve().name,
        metrics=metrics,
        settings=settings,
        pictures={name: b64encode(picture).decode() for name, picture in pictures.items()},
    )
    write_atomically(folder / "report.html", page)
    write_json(folder / METRICS_FILE, metrics)
    return metrics
