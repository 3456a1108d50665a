"""The functions of `import paddle_mnist as pm`. The commands call them too."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import paddle
from paddle import nn
from paddle.callbacks import Callback

from paddle_mnist.checkpoint import BUNDLED_READER, load_model
from paddle_mnist.checkpoint.loading import is_finished_run
from paddle_mnist.config import MODEL_FILE, Scaling
from paddle_mnist.data.dataset import load_data
from paddle_mnist.data.scaling import to_input
from paddle_mnist.errors import UserError
from paddle_mnist.models import build_network
from paddle_mnist.models.adapter import adapt
from paddle_mnist.models.imported import import_network
from paddle_mnist.models.inspection import Trace, copy_of, trace
from paddle_mnist.recipes import resolve
from paddle_mnist.results import Run, Trained
from paddle_mnist.runtime import on_device

if TYPE_CHECKING:
    from paddle_mnist.evaluation.canvas import Chart
    from paddle_mnist.evaluation.compare import Comparison
    from paddle_mnist.pictures import Picture
    from paddle_mnist.reading import Reading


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
    from paddle_mnist.runs.given import Given
    from paddle_mnist.runs.run import resume_run, start_run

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
    given, changes = Given(model, callbacks=listed, **objects), [overrides or {}, settings]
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


def load(
    checkpoint: str | Path = BUNDLED_READER,
    *,
    network: nn.Layer | str | None = None,
    scaling: Scaling | None = None,
    dataset: str | Path | None = None,
    device: str = "auto",
) -> Trained:
    """Open a run folder, a `.pdparams` file or an export; by default, the bundled reader.

    `network` is your own Layer, or "FILE.py:Class", which receives the weights. `scaling` and
    `dataset` say what a bare `.pdparams` was trained on.
    """
    with on_device(device):
        model = load_model(checkpoint, network=network, scaling=scaling, dataset=dataset)
    path = Path(checkpoint).expanduser()
    return (Run if is_finished_run(path) else Trained)(path, model)


def read(picture: "Picture") -> "Reading":
    """Read a path, a PIL image or an array with the bundled reader."""
    return _reader().read(picture)


def read_all(pictures: "Iterable[Picture] | Picture") -> "Iterator[Reading]":
    """Read every page of pictures, PDFs and folders with the bundled reader."""
    return _reader().read_all(pictures)


def compare(*runs: Run | str | Path | list, language: str | None = None) -> "Comparison":
    """A table of several runs, or of those that a pattern such as "output/mnist-*" matches."""
    from paddle_mnist.evaluation.compare import Comparison, expand_runs

    flat = [run for each in runs for run in (each if isinstance(each, list) else [each])]
    folders = expand_runs(run.path if isinstance(run, Run) else run for run in flat)
    return Comparison(folders, language)


def inspect(
    model: str | nn.Layer, dataset: str | Path = "mnist", scaling: Scaling = "unit"
) -> Trace:
    """Each layer's shape and range of values for a batch of 64 pictures."""
    data = load_data(dataset)
    classes, size = len(data.class_names), data.image_size
    if isinstance(model, str) and MODEL_FILE.fullmatch(model):
        model = import_network(model, classes, {})
    elif isinstance(model, str):
        config = resolve(None, {"model": model})
        model = build_network(config.model, classes, size, config.network)
    images = paddle.to_tensor(to_input((data.train or data.any_half).images[:64], scaling))
    try:
        return trace(model, images)
    except Exception:  # It takes its pictures in another form.
        return trace(adapt(model, classes, size), images, model)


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


@cache
def _reader() -> Trained:
    return load()
