"""The metric that both engines report."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import paddle


@dataclass
class Tally:
    """Sums over samples, from which true means follow whatever the batch sizes."""

    loss: float = 0
    correct: float = 0
    count: float = 0

    def add(self, loss: float, correct: float, count: float) -> None:
        self.loss += loss
        self.correct += correct
        self.count += count

    def means(self) -> dict[str, float]:
        return {"loss": self.loss / self.count, "accuracy": self.correct / self.count}


class Means(paddle.metric.Metric):
    """Loss and accuracy over every sample since `reset`.

    By itself, `Model.fit` reports the last batch's loss. This metric's `loss` takes its place.
    """

    def __init__(
        self,
        mean_loss: Callable[[np.ndarray, np.ndarray], float],
        count_right: Callable[[np.ndarray, np.ndarray], int],
    ) -> None:
        """Both functions get a batch's outputs and labels."""
        super().__init__()
        self.mean_loss, self.count_right = mean_loss, count_right
        self.reset()

    def name(self) -> list[str]:
        return ["loss", "acc"]

    def reset(self) -> None:
        self.tally = Tally()

    def update(self, outputs: np.ndarray, labels: np.ndarray) -> None:
        with np.errstate(all="ignore"):  # A loss that is no number gets a message of its own.
            loss = self.mean_loss(outputs, labels) * len(labels)
        self.last_batch = loss, self.count_right(outputs, labels), len(labels)
        self.tally.add(*self.last_batch)

    def accumulate(self) -> list:
        loss, accuracy = self.tally.means().values()
        return [[loss], accuracy]  # Paddle's callbacks expect the loss in a list.

    def logs(self) -> dict:
        """The figures as callbacks get them."""
        return dict(zip(self.name(), self.accumulate(), strict=True))


class OneLoss(paddle.callbacks.Callback):
    """With `Means`, `Model.fit` lists "loss" twice. Other callbacks would then log it twice."""

    def on_train_begin(self, logs: dict | None = None) -> None:
        self.on_eval_begin(self.params)

    def on_eval_begin(self, logs: dict) -> None:
        logs["metrics"] = list(dict.fromkeys(logs["metrics"]))
