"""Fresh seeds for each step, so that a resumed run draws the very same dropout."""

from collections.abc import Callable

from paddle.callbacks import Callback

from paddle_mnist.runs.ranks import Ranks
from paddle_mnist.runs.state import Progress


class StepSeeds(Callback):
    """Seeds before the next batch is fetched, as a user's Dataset may draw random numbers too."""

    def __init__(
        self, progress: Progress, ranks: Ranks, seed: Callable[[int, int], object]
    ) -> None:
        super().__init__()
        self.progress, self.ranks, self.seed = progress, ranks, seed

    def on_epoch_begin(self, epoch: int, logs: dict | None = None) -> None:
        self._seed_next_step()

    def on_train_batch_end(self, step: int, logs: dict | None = None) -> None:
        self._seed_next_step()

    def _seed_next_step(self) -> None:
        stream = self.progress.step * self.ranks.count + self.ranks.rank + 1
        self.seed(self.progress.dropout_seed, stream)
