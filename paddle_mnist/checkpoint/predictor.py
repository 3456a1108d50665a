"""A trained network, with all that is needed to use it rightly."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from paddle_mnist.checkpoint.stored import Stored
from paddle_mnist.config import Scaling
from paddle_mnist.data.importers.sources import PICTURE_FORMS, form_of, import_data
from paddle_mnist.data.samples import PIXELS_AT_ONCE, Kind
from paddle_mnist.data.splits import checksum
from paddle_mnist.errors import UserError
from paddle_mnist.pictures.style import SampleStyle
from paddle_mnist.tasks import Task, task_for

WEIGHTS_FILE, INFO_FILE = "model.pdparams", "model.json"

# The fast kernels switch process-wide settings, and Paddle's layers are not made for threads.
one_at_a_time = threading.RLock()


class ModelInfo(Stored):
    """The content of `model.json`."""

    model: str
    network: dict[str, Any]
    class_names: tuple[str, ...]
    scaling: Scaling
    kind: Kind
    image_size: tuple[PositiveInt, PositiveInt]
    style: SampleStyle | None = None  # How its samples look. The first release did not record it.
    parameters: int
    temperature: PositiveFloat = 1.0
    both_ways: bool = False  # Whether a picture and its mirror image answer together.
    dataset: str | None = "mnist"  # Where its test samples are. None if they came from Python.
    data_checksum: str = ""
    versions: dict[str, str] = {}
    inferred: list[str] = []  # What had to be found out, for a file without a `model.json`.
    batch: PositiveInt | None = None  # The only batch size that an export takes, if so.
    export: str | None = None  # The format, if the files beside this one are an export.


class Predictor:
    """Turns uint8 pictures [count, height, width] into the network's answers."""

    def __init__(self, info: ModelInfo, compute: Callable[[np.ndarray], np.ndarray]) -> None:
        self.info, self._compute = info, compute
        self.folder: Path | None = None  # The run or export that it was opened from.

    @cached_property
    def task(self) -> Task:
        picture = np.full((1, *self.info.image_size), 255, np.uint8)
        return task_for(self.outputs(picture).shape, self.info.class_names)

    @cached_property
    def style(self) -> SampleStyle | None:
        """As recorded, or else as measured on the model's own arrays, if they are unchanged."""
        info = self.info
        if info.style or not info.dataset or form_of(info.dataset) in (None, *PICTURE_FORMS):
            return info.style
        with suppress(UserError):
            if checksum(data := import_data(info.dataset, info.kind)) == info.data_checksum:
                return data.style
        return None

    def outputs(self, images: np.ndarray) -> np.ndarray:
        """The network's raw outputs."""
        outputs = self._in_steps(images)
        if self.info.both_ways:
            outputs = (outputs + self._in_steps(images[:, :, ::-1].copy())) / 2
        return outputs

    def _in_steps(self, images: np.ndarray) -> np.ndarray:
        step = max(1, PIXELS_AT_ONCE // images[0].size)
        with one_at_a_time:
            starts = range(0, len(images), step)
            return np.concatenate([self._compute(images[at : at + step]) for at in starts])

    def probabilities(self, images: np.ndarray) -> np.ndarray:
        """[count, classes], calibrated on the run's validation samples."""
        return self.task.probabilities(self.outputs(images), self.info.temperature)
