"""One bar for the whole run, and a line for each epoch."""

import logging
import math

from tqdm import tqdm

from paddle_mnist import console
from paddle_mnist.runs.history import BetweenSteps
from paddle_mnist.runs.state import Point, Progress

log = logging.getLogger(__name__)

EPOCH_LINES = 20  # A tiny data set has hundreds of epochs; only so many get a line.


class ProgressBar(BetweenSteps):
    def __init__(self, progress: Progress, total_steps: int, total_epochs: int) -> None:
        super().__init__()
        self.progress, self.total_epochs = progress, total_epochs
        self.step_shown, self.epochs_shown = progress.step, len(progress.history)
        is_watched = console.stream().isatty() or console.in_notebook()
        self.bar = tqdm(
            total=total_steps,
            initial=progress.step,
            unit="step",
            file=console.stream(),
            mininterval=0.2 if is_watched else 10,
            leave=console.in_notebook() and log.isEnabledFor(logging.INFO),
        )

    def update(self) -> None:
        progress = self.progress
        if progress.curve and progress.curve[-1]["step"] == progress.step:
            self.bar.set_postfix_str(_means(progress.curve[-1]), refresh=False)
        self.bar.update(progress.step - self.step_shown)
        self.step_shown = progress.step
        if len(progress.history) > self.epochs_shown:
            self.epochs_shown += 1
            epochs_left = 0 if progress.is_over else self.total_epochs - self.epochs_shown
            if epochs_left % math.ceil(self.total_epochs / EPOCH_LINES) == 0:
                log.info(self._line(progress.history[-1]))

    def close(self) -> None:
        self.bar.close()

    def _line(self, entry: Point) -> str:
        line = f"epoch {entry['epoch']}/{self.total_epochs}  {_means(entry)}"
        if "validation_loss" in entry:
            line += f"  |  validation {_means(entry, 'validation_')}"
        return f"{line}  |  {entry['seconds']:.1f} s"


def _means(entry: Point, prefix: str = "") -> str:
    return f"loss {entry[f'{prefix}loss']:.4f}  accuracy {entry[f'{prefix}accuracy']:.2%}"
