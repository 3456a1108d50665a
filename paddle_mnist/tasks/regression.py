"""The network's one output is meant to be the class number itself: [batch, 1]."""

import numpy as np

from paddle_mnist.config import Config
from paddle_mnist.tasks.task import LossFunction, Task, Tensor


class Regression(Task):
    losses = ("squared_error",)

    def loss_function(self, config: Config) -> LossFunction:
        def squared_error(outputs: Tensor, labels: Tensor) -> Tensor:
            errors = outputs - labels.astype("float32")
            return (errors * errors).mean()

        return squared_error

    def class_scores(self, outputs: np.ndarray) -> np.ndarray:
        """The nearest class wins, which is rounding."""
        return -((outputs - np.arange(self.classes, dtype=np.float32)) ** 2) / 2
