"""What every task offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from paddle_mnist.config import Config
from paddle_mnist.data.samples import Samples
from paddle_mnist.errors import UserError

Tensor = Any  # Paddle's. It is imported by the losses alone, so that an export reads without it.
LossFunction = Callable[[Tensor, Tensor], Tensor]

TEMPERATURES = np.geomspace(1 / 8, 8, 49)
FEWEST_TO_CALIBRATE = 5  # validation samples


class Task(ABC):
    """Labels come as int64 [batch, 1], or as [batch, longest] for lines."""

    losses: tuple[str, ...]  # The values of the setting `loss` that fit; the first is the usual.
    takes_any_width = False
    fine_tuning: Mapping[str, Any] = {}  # Settings that `init` brings in place of the recipe's.

    def __init__(self, class_names: Sequence[str]) -> None:
        self.classes = len(class_names)

    @abstractmethod
    def loss_function(self, config: Config) -> LossFunction:
        """What training makes small: a mean over the batch."""

    @abstractmethod
    def class_scores(self, outputs: np.ndarray) -> np.ndarray:
        """[batch, classes], highest for the predicted class."""

    def reported_loss(self, config: Config) -> Callable[[np.ndarray, np.ndarray], float]:
        """The mean loss that is shown and logged."""
        return on_arrays(self.loss_function(config))

    def count_right(self, outputs: np.ndarray, labels: np.ndarray) -> int:
        return int(np.count_nonzero(self.class_scores(outputs).argmax(axis=1) == labels.ravel()))

    def probabilities(self, outputs: np.ndarray, temperature: float = 1) -> np.ndarray:
        return softmax(self.class_scores(outputs) / temperature)

    def calibrate(self, outputs: np.ndarray, labels: np.ndarray) -> float:
        """The temperature that makes the probabilities of these samples the most truthful."""
        if len(labels) < FEWEST_TO_CALIBRATE:
            return 1
        scores = self.class_scores(outputs)
        runner_up = np.partition(scores, -2, axis=1)[:, -2:-1]
        # Few samples may all be right by luck. One imagined mistake, shared out among them,
        # keeps that from being taken for certainty (after Platt, 1999).
        doubt = 1 / (len(labels) + 2)
        own = np.take_along_axis(scores, labels.reshape(-1, 1), axis=1)
        wanted = (1 - doubt) * own + doubt * runner_up

        def surprise(temperature: float) -> float:
            return float((log_sum_exp(scores / temperature) - wanted / temperature).mean())

        return min(TEMPERATURES.tolist(), key=surprise)

    def test_samples(self, samples: Samples, size: tuple[int, int]) -> Samples:
        """Labelled pictures as a model for pictures of `size` is scored on them."""
        if samples.images.shape[1:] != size:
            raise UserError(
                f"The model reads pictures of {size}, and these have {samples.images.shape[1:]}."
            )
        return samples

    def grown(self, weight: np.ndarray, shape: Sequence[int]) -> np.ndarray:
        """A trained weight in the shape that a new network wants, if the task knows a way."""
        return weight


def on_arrays(loss_function: LossFunction) -> Callable[[np.ndarray, np.ndarray], float]:
    import paddle

    return lambda outputs, labels: loss_function(*map(paddle.to_tensor, (outputs, labels))).item()


def softmax(scores: np.ndarray) -> np.ndarray:
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def log_sum_exp(scores: np.ndarray) -> np.ndarray:
    """[batch, 1]. A score less this is the logarithm of its softmax."""
    highest = scores.max(axis=1, keepdims=True)
    return highest + np.log(np.exp(scores - highest).sum(axis=1, keepdims=True))
