"""Writing an evaluation into a folder: charts, one self-contained page, and the figures."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import paddle

from paddle_mnist.checkpoint.loading import METRICS_FILE
from paddle_mnist.checkpoint.network import NetworkPredictor
from paddle_mnist.checkpoint.predictor import Predictor
from paddle_mnist.data.scaling import to_input
from paddle_mnist.evaluation import charts
from paddle_mnist.evaluation.curves import curves_chart
from paddle_mnist.evaluation.fonts import class_name
from paddle_mnist.evaluation.language import Translator
from paddle_mnist.evaluation.metrics import Evaluation
from paddle_mnist.evaluation.origin import Origin
from paddle_mnist.evaluation.pages import save_chart, write_page
from paddle_mnist.files import write_json
from paddle_mnist.models.inspection import trace
from paddle_mnist.runtime import on_device

if TYPE_CHECKING:
    from paddle_mnist.evaluation.fields import FieldEvaluation


def write_results(
    folder: Path,
    evaluation: "Evaluation | FieldEvaluation",
    model: Predictor,
    training: Mapping[str, Any],
    origin: Origin,
    language: str | None = None,
) -> dict[str, Any]:
    """`training` is the record of the run, if it is known. Returns what `metrics.json` holds."""
    metrics = {**evaluation.figures(), "parameters": model.info.parameters, **training}
    if isinstance(model, NetworkPredictor):
        metrics["layers"] = layer_table(model)
    if not isinstance(evaluation, Evaluation):
        return _write_field_results(folder, evaluation, metrics, origin, language)
    drawn = {
        "per_class_accuracy": charts.per_class_chart(metrics, language),
        "confusion_matrix": charts.confusion_chart(metrics, language),
        "mistakes": charts.mistakes_chart(evaluation, language),
    }
    if "curve" in metrics:
        drawn["curves"] = curves_chart(metrics, language)

    say, weakest = Translator(language), charts.weakest_first(metrics)
    classes = range(len(evaluation.class_names))
    write_page(
        folder,
        "run.html",
        language,
        metrics=metrics,
        origin=origin,
        inferred=model.info.inferred,
        charts={name: save_chart(chart, folder / f"{name}.png") for name, chart in drawn.items()},
        names=[class_name(name, say) for name in evaluation.class_names],
        weakest=weakest[0],
        untested=len(classes) - len(weakest),
        listed=classes if len(classes) <= charts.MOST_CLASSES else weakest[: charts.WORST_SHOWN],
        wrong=len(evaluation.mistakes),
        mistakes=metrics["mistakes"][: charts.WORST_SHOWN],
        images=evaluation.samples.images,
    )
    write_json(folder / METRICS_FILE, metrics)
    return metrics


def _write_field_results(
    folder: Path,
    evaluation: "FieldEvaluation",
    metrics: dict[str, Any],
    origin: Origin,
    language: str | None,
) -> dict[str, Any]:
    drawn = {"curves": curves_chart(metrics, language)} if "curve" in metrics else {}
    write_page(
        folder,
        "fields.html",
        language,
        metrics=metrics,
        origin=origin,
        charts={name: save_chart(chart, folder / f"{name}.png") for name, chart in drawn.items()},
        wrong=len(evaluation.mistakes),
        pictures=evaluation.misread_pictures(),
    )
    write_json(folder / METRICS_FILE, metrics)
    return metrics


def layer_table(model: NetworkPredictor) -> list[dict[str, Any]]:
    """Each layer's name, kind, output shape for one picture, and number of parameters."""
    with on_device(model.device):
        picture = to_input(np.zeros((1, *model.info.image_size), np.uint8), model.info.scaling)
        layers = trace(model.network, paddle.to_tensor(picture), model.layer)
    return [
        {"name": x.name, "kind": x.kind, "shape": x.shape[1:], "parameters": x.parameters}
        for x in layers
    ]
