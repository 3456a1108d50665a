"""A trained network, with all that is needed to use it rightly."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import paddle
from paddle import nn
from pydantic import PositiveFloat, PositiveInt

from paddle_mnist.checkpoint.stored import Stored
from paddle_mnist.checkpoint.weights import write_arrays
from paddle_mnist.config import Scaling
from paddle_mnist.data.batches import to_input
from paddle_mnist.data.samples import Data, Kind
from paddle_mnist.models import count_parameters
from paddle_mnist.models.inspection import evaluating
from paddle_mnist.ops.accelerate import accelerated
from paddle_mnist.scores import class_scores, softmax

WEIGHTS_FILE, INFO_FILE = "model.pdparams", "model.json"
PIXELS_AT_ONCE = 200_000  # About 250 MNIST pictures, whose activations still fit in the cache.

# The fast kernels switch process-wide settings, and Paddle's layers are not made for threads.
_one_at_a_time = threading.RLock()


class ModelInfo(Stored):
    """The content of `model.json`."""

    model: str
    network: dict[str, Any]
    class_names: tuple[str, ...]
    scaling: Scaling
    kind: Kind
    image_size: tuple[PositiveInt, PositiveInt]
    parameters: int
    temperature: PositiveFloat = 1.0
    dataset: str = "mnist"
    data_checksum: str = ""
    versions: dict[str, str] = {}
    export: str | None = None  # The format, if the files beside this one are an export.


def describe(
    data: Data, source: str, name: str, options: dict, network: nn.Layer, scaling: Scaling
) -> ModelInfo:
    """What `model.json` says of a network for this data."""
    return ModelInfo(
        model=name,
        network=options,
        class_names=data.class_names,
        scaling=scaling,
        kind=data.kind,
        image_size=data.image_size,
        parameters=count_parameters(network),
        dataset=source,
    )


class Predictor:
    """Turns uint8 pictures [count, height, width] into the network's answers."""

    def __init__(self, info: ModelInfo, compute: Callable[[np.ndarray], np.ndarray]) -> None:
        self.info, self._compute = info, compute

    def outputs(self, images: np.ndarray) -> np.ndarray:
        """The network's raw outputs."""
        step = max(1, PIXELS_AT_ONCE // images[0].size)
        with _one_at_a_time:
            starts = range(0, len(images), step)
            return np.concatenate([self._compute(images[at : at + step]) for at in starts])

    def probabilities(self, images: np.ndarray) -> np.ndarray:
        """[count, classes], calibrated on the run's validation samples."""
        scores = class_scores(self.outputs(images), len(self.info.class_names))
        return softmax(scores / self.info.temperature)


class NetworkPredictor(Predictor):
    """A model that is a `paddle.nn.Layer`, as opposed to an export."""

    def __init__(self, info: ModelInfo, network: nn.Layer, fast_ops: bool = True) -> None:
        super().__init__(info, self._forward)
        self.network, self.fast_ops = network, fast_ops

    def outputs(self, images: np.ndarray) -> np.ndarray:
        with _one_at_a_time, accelerated(self.network, self.fast_ops), evaluating(self.network):
            return super().outputs(images)

    def save(self, folder: Path) -> None:
        write_arrays(folder / WEIGHTS_FILE, self.network.state_dict())
        self.info.write(folder / INFO_FILE)

    def _forward(self, images: np.ndarray) -> np.ndarray:
        return self.network(paddle.to_tensor(to_input(images, self.info.scaling))).numpy()
