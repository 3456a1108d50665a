"""A run's `checkpoint/` folder: all that `--resume` needs.

`state.json` is written last and names the step, so the files that it points to are always whole.
"""

from pathlib import Path
from typing import Any

import paddle
from paddle import nn
from paddle.optimizer import Optimizer
from paddle.optimizer.lr import LRScheduler
from pydantic import Field

from paddle_mnist.checkpoint.stored import Stored
from paddle_mnist.checkpoint.weights import (
    Weights,
    read_arrays,
    read_weights,
    set_weights,
    write_arrays,
)
from paddle_mnist.runs.networks import grown
from paddle_mnist.tasks import Task
from paddle_mnist.training.means import Tally

STATE_FOLDER, STATE_FILE = "checkpoint", "state.json"
Point = dict[str, float | int]


class Progress(Stored):
    """How far a run has come. With the seed, `step` fixes the rate, the batch and the dropout."""

    data_checksum: str
    log_file: str = Field(pattern=r"^vdlrecords\.\w+\.log$")  # It is appended to, so no other.
    log_folder: str = ""  # as seen from the run folder
    step: int = 0
    is_over: bool = False  # The budget is spent, or the run has stopped early.
    seconds: float = 0
    dropout_seed: int = 0
    scheduler: dict[str, Any] = {}  # its state
    given: dict[str, str] = {}  # a digest of each object that came from Python
    cannot_resume: str | None = None  # the reason
    this_epoch: Tally = Tally()
    since_last_point: Tally = Tally()
    history: list[Point] = []  # one entry for each epoch
    curve: list[Point] = []  # about a hundred points of training
    validations: list[Point] = []

    @property
    def best(self) -> Point | None:
        """The validation with the highest accuracy, and of those the lowest loss."""
        return max(self.validations, key=lambda v: (v["accuracy"], -v["loss"]), default=None)


def save_state(
    folder: Path, progress: Progress, network: nn.Layer, optimizer: Optimizer, best: Weights
) -> None:
    """`best` holds the weights of the best validation, if the run is to end with them."""
    stem = f"step-{progress.step}"
    write_arrays(folder / f"{stem}.pdparams", network.state_dict())
    if best:
        write_arrays(folder / f"{stem}.best.pdparams", best)
    slots = _rename(optimizer.state_dict(), {v: k for k, v in _automatic_names(network).items()})
    write_arrays(folder / f"{stem}.pdopt", slots)
    if isinstance(optimizer._learning_rate, LRScheduler):
        progress.scheduler = optimizer._learning_rate.state_dict()
    progress.write(folder / STATE_FILE)
    for path in folder.glob("step-*"):
        if not path.name.startswith(f"{stem}."):
            path.unlink()


def read_progress(folder: Path) -> Progress | None:
    """None if the run was killed before its first save."""
    return Progress.read(folder / STATE_FILE) if (folder / STATE_FILE).exists() else None


def restore_state(
    folder: Path, progress: Progress, network: nn.Layer, optimizer: Optimizer, task: Task
) -> Weights:
    """Returns the best weights so far, if they were kept. What `task` can grow to fit, it grows."""
    weights_file = folder / f"step-{progress.step}.pdparams"
    slots = _rename(read_arrays(weights_file.with_suffix(".pdopt")), _automatic_names(network))
    for parameter in network.parameters():
        for key in [key for key in slots if key.startswith(f"{parameter.name}_")]:
            if slots[key].size > 1:  # Not one of Adam's powers.
                slots[key] = task.grown(slots[key], parameter.shape)
    set_weights(network, grown(read_weights(weights_file), network, task), weights_file)
    state = {key: paddle.to_tensor(value) for key, value in slots.items()}
    if isinstance(scheduler := optimizer._learning_rate, LRScheduler):
        state["LR_Scheduler"] = scheduler.state_dict() | progress.scheduler
    optimizer.set_state_dict(state)
    best_file = weights_file.with_suffix(".best.pdparams")
    return read_weights(best_file) if best_file.exists() else {}


def _automatic_names(network: nn.Layer) -> dict[str, str]:
    """Paddle names a slot after `linear_7.w_0`, a number that depends on what was built before."""
    return {name: parameter.name for name, parameter in network.named_parameters()}


def _rename(slots: dict, names: dict[str, str]) -> dict:
    renamed = {}
    for key, value in slots.items():
        owners = [name for name in names if key.startswith(f"{name}_")]
        if owner := max(owners, key=len, default=None):
            renamed[names[owner] + key.removeprefix(owner)] = value
    return renamed
