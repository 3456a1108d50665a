"""Paddle's callbacks, set up for the hand-written loop as `Model.fit` sets them up."""

from collections.abc import Sequence

import paddle
from paddle import nn
from paddle.callbacks import Callback, LRScheduler
from paddle.hapi.callbacks import CallbackList
from paddle.optimizer import Optimizer

from paddle_mnist.training.means import Means

NOBODY = CallbackList([])


class Listeners(CallbackList):
    """Tells each callback what the loop is doing."""

    def __init__(
        self,
        callbacks: Sequence[Callback],
        network: nn.Layer,
        optimizer: Optimizer,
        metric: Means,
        epochs: int,
        steps: int,
    ) -> None:
        steps_the_rate = any(isinstance(callback, LRScheduler) for callback in callbacks)
        super().__init__([*callbacks] if steps_the_rate else [*callbacks, LRScheduler()])
        # A callback reaches the network and the optimizer through its `model`. No more of it runs.
        self.model = paddle.Model(network)
        self.model.prepare(optimizer)
        self.set_model(self.model)
        self.set_params({"epochs": epochs, "steps": steps, "metrics": metric.name(), "verbose": 0})

    @property
    def want_to_stop(self) -> bool:
        return self.model.stop_training
