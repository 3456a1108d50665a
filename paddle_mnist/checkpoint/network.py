"""A model that is a `paddle.nn.Layer`."""

from pathlib import Path

import numpy as np
import paddle
from paddle import nn

from paddle_mnist.checkpoint.predictor import (
    INFO_FILE,
    WEIGHTS_FILE,
    ModelInfo,
    Predictor,
    one_at_a_time,
)
from paddle_mnist.checkpoint.weights import write_arrays
from paddle_mnist.config import Scaling
from paddle_mnist.data.samples import Data
from paddle_mnist.data.scaling import to_input
from paddle_mnist.models import count_parameters
from paddle_mnist.models.adapter import Adapter
from paddle_mnist.models.inspection import evaluating
from paddle_mnist.ops.accelerate import accelerated
from paddle_mnist.runtime import on_device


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
        style=None if data.kind == "lines" else data.style,
        parameters=count_parameters(network),
        dataset=source,
    )


class NetworkPredictor(Predictor):
    def __init__(self, info: ModelInfo, network: nn.Layer, fast_ops: bool = True) -> None:
        """`network` is on the current device, and stays there."""
        super().__init__(info, self._forward)
        self.network, self.fast_ops, self.device = network, fast_ops, paddle.get_device()

    @property
    def layer(self) -> nn.Layer:
        """The network as its author wrote it."""
        return self.network.network if isinstance(self.network, Adapter) else self.network

    def outputs(self, images: np.ndarray) -> np.ndarray:
        with (
            one_at_a_time,
            on_device(self.device),
            accelerated(self.network, self.fast_ops),
            evaluating(self.network),
        ):
            return super().outputs(images)

    def save(self, folder: Path) -> None:
        write_arrays(folder / WEIGHTS_FILE, self.layer.state_dict())
        self.info.write(folder / INFO_FILE)

    def _forward(self, images: np.ndarray) -> np.ndarray:
        return self.network(paddle.to_tensor(to_input(images, self.info.scaling))).numpy()
