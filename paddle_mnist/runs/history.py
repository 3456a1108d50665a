"""The record of a run, kept by a callback under either engine."""

import math
import time
from collections.abc import Callable

from paddle import nn
from paddle.callbacks import Callback

from paddle_mnist.checkpoint.weights import Weights
from paddle_mnist.config import Config
from paddle_mnist.errors import UserError
from paddle_mnist.runs.ranks import Ranks
from paddle_mnist.runs.state import Progress
from paddle_mnist.training.means import Means, Tally

CURVE_POINTS = 100


class Diverged(UserError):
    """The loss is no longer a number."""


class BetweenSteps(Callback):
    """Acts when a step is wholly over, its validation included."""

    def update(self) -> None:
        raise NotImplementedError

    def on_train_batch_begin(self, step: int, logs: dict | None = None) -> None:
        self.update()

    def on_train_end(self, logs: dict | None = None) -> None:
        self.update()


class History(Callback):
    """Writes the curves and each epoch's figures into `progress`, and watches the validation."""

    def __init__(
        self,
        progress: Progress,
        config: Config,
        total_steps: int,
        network: nn.Layer,
        metric: Means,
        validate: Callable[[], dict] | None,
        ranks: Ranks,
    ) -> None:
        """`validate` is for `validate_every`; after an epoch, the engine validates by itself."""
        super().__init__()
        self.progress, self.config, self.total_steps = progress, config, total_steps
        self.network, self.metric, self.validate, self.ranks = network, metric, validate, ranks
        self.best_weights: Weights = {}

    def on_train_begin(self, logs: dict | None = None) -> None:
        self.started = time.perf_counter() - self.progress.seconds

    def on_train_batch_begin(self, step: int, logs: dict | None = None) -> None:
        self.rate = self.model._optimizer.get_lr()

    def on_train_batch_end(self, step: int, logs: dict | None = None) -> None:
        progress = self.progress
        sums = self.ranks.sum(self.metric.last_batch)
        progress.step += 1
        progress.seconds = time.perf_counter() - self.started
        self._require_finite(sums[0])
        progress.this_epoch.add(*sums)
        progress.since_last_point.add(*sums)
        if progress.step % math.ceil(self.total_steps / CURVE_POINTS) == 0:
            self._add_curve_point()
        if self.validate and progress.step % (self.config.validate_every or math.inf) == 0:
            self._add_validation(self.validate())

    def on_epoch_end(self, epoch: int, logs: dict | None = None) -> None:
        progress = self.progress
        entry = {"epoch": len(progress.history) + 1, "step": progress.step}
        entry["samples"] = int(progress.this_epoch.count)
        progress.history.append(
            {**entry, "seconds": progress.seconds, **progress.this_epoch.means()}
        )
        progress.this_epoch = Tally()

    def on_eval_end(self, logs: dict) -> None:
        progress = self.progress
        if not progress.validations or progress.validations[-1]["step"] < progress.step:
            self._add_validation(logs)
        for key in ("loss", "accuracy"):
            progress.history[-1][f"validation_{key}"] = progress.validations[-1][key]
        assert progress.best
        since_best = sum(entry["step"] > progress.best["step"] for entry in progress.history)
        if since_best >= (self.config.early_stopping or math.inf):
            self.model.stop_training = True

    def on_train_end(self, logs: dict | None = None) -> None:
        # No later loss would show what the last update did.
        self._require_finite(sum(each.sum().item() for each in self.network.parameters()))
        if self.progress.since_last_point.count:
            self._add_curve_point()
        self.progress.is_over = True

    def _add_curve_point(self) -> None:
        progress = self.progress
        means = progress.since_last_point.means()
        progress.curve.append({"step": progress.step, **means, "learning_rate": self.rate})
        progress.since_last_point = Tally()

    def _add_validation(self, logs: dict) -> None:
        # The ranks' running statistics differ a little, but they must all decide alike.
        sums = self.ranks.sum([logs["loss"][0], logs["acc"]])
        loss, accuracy = (each / self.ranks.count for each in sums)
        self._require_finite(loss)
        point = {"step": self.progress.step, "loss": loss, "accuracy": accuracy}
        self.progress.validations.append(point)
        if self.config.keep == "best" and self.progress.best is point:
            self.best_weights = {k: v.numpy() for k, v in self.network.state_dict().items()}

    def _require_finite(self, loss: float) -> None:
        if not math.isfinite(loss):
            advice = f", such as --lr {self.config.learning_rate / 10:g}"
            raise Diverged(
                f"The loss became NaN or infinite at step {self.progress.step}. Try a smaller "
                f"learning rate{'' if 'optimizer' in self.config.from_python else advice}."
            )
