"""The functions of `pm` that train and examine networks. The commands call them too."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from paddle import nn
from paddle.callbacks import Callback

from paddle_mnist.checkpoint.loading import RUNS
from paddle_mnist.checkpoint.network import NetworkPredictor, describe
from paddle_mnist.checkpoint.predictor import Predictor
from paddle_mnist.config import MODEL_FILE, Scaling
from paddle_mnist.data.dataset import load_data
from paddle_mnist.data.samples import Data, Samples
from paddle_mnist.errors import UserError
from paddle_mnist.evaluation.held_out import samples_for
from paddle_mnist.models import build_network
from paddle_mnist.models.adapter import adapt
from paddle_mnist.models.imported import import_network
from paddle_mnist.models.inspection import copy_of
from paddle_mnist.recipes import resolve
from paddle_mnist.results import Run, Trained
from paddle_mnist.using import load

if TYPE_CHECKING:
    from paddle_mnist.evaluation.canvas import Chart
    from paddle_mnist.evaluation.compare import Comparison
    from paddle_mnist.evaluation.insight import Inspection
    from paddle_mnist.pictures import Picture
    from paddle_mnist.runs.given import Given

INSPECTED = 64  # pictures


def train(
    model: str | Path | nn.Layer | None = None,
    *,
    config: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    output: str | Path | None = None,
    resume: str | Path | None = None,
    callbacks: Sequence[Callback] | Callback = (),
    **settings: Any,
) -> Run:
    """Train, test once, and write a run folder.

    `model` is a name, "FILE.py:Class", or your own Layer, which is trained in place. Any setting
    is a keyword, as in `dataset="fashion"` or `network={"hidden": [64]}`. Keywords beat
    `overrides` (the `-o` of the command), which beat the `config` file.

    Four settings also take an object: `dataset` and `test_dataset` any Dataset or a pair
    (images, labels), `loss` a function of (outputs, labels), and `optimizer` one of Paddle's.
    """
    from paddle_mnist.runs.run import resume_run, start_run

    given, settings = _objects_and_settings(model, callbacks, settings)
    model, changes = given.network, [overrides or {}, settings]
    if resume is None:
        folder, trained = start_run(config, changes, given, output)
    elif config or (output and Path(output).resolve() != Path(resume).resolve()):
        raise UserError("A resumed run keeps its own config and folder: leave out -c and --output.")
    else:
        folder, trained = resume_run(Path(resume), changes, given)
    if trained is None:  # It had finished before.
        return Run(folder, load(folder, network=model).model if model is not None else None)
    if model is not None:  # The user may go on to train their Layer, or to load weights into it.
        trained.network = copy_of(trained.network)
    trained.network.eval()
    return Run(folder, trained)


def sweep(
    model: str | Path | nn.Layer | list[str] | None = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    *,
    config: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    output: str | Path = RUNS,
    callbacks: Sequence[Callback] | Callback = (),
    **settings: Any,
) -> "Comparison":
    """Train once for each combination of the values in lists, and rank them by validation.

        pm.sweep("fc", optimizer=["sgd", "adam"], seed=[0, 1, 2], epochs=1)

    `grid` takes more lists, as in `{"network.hidden": [[64], [256]]}`. The rest is as in `train`.
    Runs that `output` already holds are not repeated. A Layer is copied for each run.
    """
    from paddle_mnist.runs.sweep import run_sweep, split_lists

    lists, settings = split_lists({"model": model, **settings})
    given, settings = _objects_and_settings(settings.pop("model", None), callbacks, settings)
    changes = [overrides or {}, settings]
    return run_sweep(config, changes, [*lists.items(), *(grid or {}).items()], given, Path(output))


def compare(*runs: Run | str | Path | list, language: str | None = None) -> "Comparison":
    """A table of several runs, or of those that a pattern such as "output/mnist-*" matches."""
    from paddle_mnist.evaluation.compare import Comparison, expand_runs

    flat = [run for each in runs for run in (each if isinstance(each, list) else [each])]
    folders = expand_runs(run.path if isinstance(run, Run) else run for run in flat)
    return Comparison(folders, language)


def inspect(
    model: str | nn.Layer | Trained,
    dataset: str | Path | None = None,
    scaling: Scaling = "unit",
    *,
    picture: "Picture | int | None" = None,
    language: str | None = None,
) -> "Inspection":
    """Each layer's shape and range of values for 64 training pictures, with plots of its inside.

    `picture` takes their place: one of your own, or a test sample's index as a report gives it.
    """
    from paddle_mnist.evaluation.insight import Inspection

    if isinstance(model, Trained):
        layer, info = model.network, model.model.info
    else:
        data = load_data(dataset := dataset or "mnist")
        layer = _untrained(model, data) if isinstance(model, str) else model
        info = describe(data, str(dataset), "", {}, layer, scaling)

    @cache
    def predictor() -> Predictor:  # Made only if need be: a Layer may be no whole classifier.
        if isinstance(model, Trained):
            return model.model
        return NetworkPredictor(info, adapt(layer, len(info.class_names), info.image_size))

    if picture is None and info.kind != "lines" and (source := dataset or info.dataset):
        data = load_data(source, info.kind)
        images = (data.train or data.any_half).images[:INSPECTED]
    elif isinstance(picture, int | np.integer | None):
        samples = samples_for(predictor(), dataset)[0]
        if not isinstance(samples, Samples):
            raise UserError(
                "This reader was tested on picture files. Give one's path as `picture`."
            )
        images = samples.images
        if picture is not None and not 0 <= picture < len(images):
            raise UserError(f"The test samples are numbered from 0 to {len(images) - 1}.")
        images = images[:INSPECTED] if picture is None else images[picture][None]
    elif seen := Trained(Path(), predictor()).read(picture).seen:
        images = np.stack([each for each in seen if each.shape == seen[0].shape])
    else:
        raise UserError("No writing was found in that picture.")
    return Inspection(layer, info, images, predictor, language)


def show_samples(
    dataset: str | Path = "mnist",
    count: int = 32,
    chinese: bool = False,
    *,
    language: str | None = None,
) -> "Chart":
    """A grid of training samples with their class names."""
    from paddle_mnist.evaluation.charts import samples_chart

    data = load_data(dataset)
    samples = data.train or data.any_half
    chosen = samples[np.random.default_rng(0).permutation(len(samples))[:count]]
    return samples_chart(
        chosen.images, chosen.labels, data.class_names, "zh" if chinese else language
    )


def _untrained(name: str, data: Data) -> nn.Layer:
    if MODEL_FILE.fullmatch(name):
        return import_network(name, len(data.class_names), {})
    if (config := resolve(None, {"model": name})).model == "reader":
        raise UserError("The reader takes whole lines. Inspect a trained one, with --checkpoint.")
    return build_network(config.model, len(data.class_names), data.image_size, config.network)


def _objects_and_settings(
    model: Any, callbacks: Sequence[Callback] | Callback, settings: dict[str, Any]
) -> tuple["Given", dict[str, Any]]:
    from paddle_mnist.runs.given import Given

    if isinstance(model, str | Path):
        settings["model"], model = str(model), None
    elif not isinstance(model, nn.Layer | None):
        raise UserError(f"Give a model's name or a Layer, such as MyNet(), not {model!r}.")
    objects = {
        key: settings.pop(key)
        for key in ("dataset", "test_dataset", "loss", "optimizer")
        if key in settings and not isinstance(settings[key], str | Path)
    }
    listed = (
        list(callbacks) if isinstance(callbacks, Sequence) else [callbacks] if callbacks else []
    )
    return Given(model, callbacks=listed, **objects), settings
