"""The functions of `pm` that use a finished model. With an ONNX export, they need no Paddle."""

from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from paddle_mnist.checkpoint import BUNDLED_READER, load_model
from paddle_mnist.checkpoint.loading import checkpoint_path, is_finished_run
from paddle_mnist.config import Scaling
from paddle_mnist.results import Run, Trained

if TYPE_CHECKING:
    from paddle import nn

    from paddle_mnist.pictures import Picture
    from paddle_mnist.reading import Reading


def load(
    checkpoint: str | Path = BUNDLED_READER,
    *,
    network: "nn.Layer | str | None" = None,
    scaling: Scaling | None = None,
    dataset: str | Path | None = None,
    device: str = "auto",
) -> Trained:
    """Open a run folder, a `.pdparams` file or an export; by default, the bundled reader.

    `network` is your own Layer, or "FILE.py:Class", which receives the weights. `scaling` and
    `dataset` say what a bare `.pdparams` was trained on.
    """
    model = load_model(checkpoint, network=network, scaling=scaling, dataset=dataset, device=device)
    path = checkpoint_path(checkpoint)
    return (Run if is_finished_run(path) else Trained)(path, model)


def read(picture: "Picture") -> "Reading":
    """Read a path, a PIL image or an array with the bundled reader."""
    return _reader().read(picture)


def read_all(pictures: "Iterable[Picture] | Picture") -> "Iterator[Reading]":
    """Read every page of pictures, PDFs and folders with the bundled reader."""
    return _reader().read_all(pictures)


@cache
def _reader() -> Trained:
    return load()
