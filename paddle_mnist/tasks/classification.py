"""The network gives one score to each class: [batch, classes]."""

from collections.abc import Callable

import numpy as np

from paddle_mnist.config import Config
from paddle_mnist.tasks.task import LossFunction, Task, Tensor, log_sum_exp


class Classification(Task):
    losses = ("cross_entropy", "squared_error")

    def loss_function(self, config: Config) -> LossFunction:
        import paddle
        from paddle.nn import functional as F

        smoothing = config.label_smoothing

        def targets(labels: Tensor) -> Tensor:
            """One-hot, but for a little that is spread over all classes."""
            one_hot = F.one_hot(labels.flatten(), self.classes)
            return paddle.scale(one_hot, 1 - smoothing, smoothing / self.classes)

        def cross_entropy(outputs: Tensor, labels: Tensor) -> Tensor:
            if smoothing:
                return F.cross_entropy(outputs, targets(labels), soft_label=True)
            # As F.cross_entropy(outputs, labels), in half the time.
            return F.nll_loss(F.log_softmax(outputs), labels.flatten())

        def squared_error(outputs: Tensor, labels: Tensor) -> Tensor:
            return (F.softmax(outputs) - targets(labels)).square().sum(axis=1).mean()

        return cross_entropy if config.loss == "cross_entropy" else squared_error

    def reported_loss(self, config: Config) -> Callable[[np.ndarray, np.ndarray], float]:
        """Without label smoothing, which would add about 0.5 to the course's figures."""
        if config.loss == "cross_entropy":
            return mean_cross_entropy
        return super().reported_loss(config.model_copy(update={"label_smoothing": 0}))

    def class_scores(self, outputs: np.ndarray) -> np.ndarray:
        return outputs


def mean_cross_entropy(scores: np.ndarray, labels: np.ndarray) -> float:
    own = scores[np.arange(len(labels)), labels.ravel()]
    by_class = np.ascontiguousarray(scores.T).T  # numpy sums along short rows slowly.
    return float(log_sum_exp(by_class).sum() - own.sum()) / len(labels)
