"""A run's `checkpoint/` folder: all that `--resume` needs.

`state.json` is written last and names the step, so the files that it points to are always whole.
"""

from dataclasses import dataclass
from pathlib import Path

import paddle
from paddle import nn

from paddle_mnist.checkpoint.stored import Stored
from paddle_mnist.checkpoint.weights import read_arrays, read_weights, set_weights, write_arrays

STATE_FILE = "state.json"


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


class Progress(Stored):
    """How far a run has come. With the seed, `step` fixes the rate, the batch and the dropout."""

    data_checksum: str
    log_file: str
    log_bytes: int = 0
    step: int = 0
    seconds: float = 0
    this_epoch: Tally = Tally()
    since_last_point: Tally = Tally()
    history: list[dict[str, float | int]] = []  # one entry for each epoch
    curve: list[dict[str, float | int]] = []  # about a hundred points of training
    validations: list[dict[str, float | int]] = []


def save_state(
    folder: Path, progress: Progress, network: nn.Layer, optimizer: paddle.optimizer.Optimizer
) -> None:
    stem = f"step-{progress.step}"
    write_arrays(folder / f"{stem}.pdparams", network.state_dict())
    slots = _rename(optimizer.state_dict(), {v: k for k, v in _automatic_names(network).items()})
    write_arrays(folder / f"{stem}.pdopt", slots)
    progress.write(folder / STATE_FILE)
    for path in folder.glob("step-*"):
        if path.stem != stem:
            path.unlink()


def read_progress(folder: Path) -> Progress | None:
    """None if the run was killed before its first save."""
    return Progress.read(folder / STATE_FILE) if (folder / STATE_FILE).exists() else None


def restore_state(
    folder: Path, step: int, network: nn.Layer, optimizer: paddle.optimizer.Optimizer
) -> None:
    weights_file = folder / f"step-{step}.pdparams"
    slots = _rename(read_arrays(weights_file.with_suffix(".pdopt")), _automatic_names(network))
    set_weights(network, read_weights(weights_file), weights_file)
    state = {key: paddle.to_tensor(value) for key, value in slots.items()}
    # The schedule is at the right step already, but Paddle 2.6 insists on being given its state.
    optimizer.set_state_dict(state | {"LR_Scheduler": optimizer._learning_rate.state_dict()})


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
