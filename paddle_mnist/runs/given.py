"""The objects that `pm.train` may be given, and whether a run with them can be resumed."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from inspect import isfunction, ismethod, signature
from typing import Any

import numpy as np
import paddle
from paddle import callbacks as stock
from paddle import nn
from paddle.optimizer import Optimizer
from paddle.optimizer.lr import LRScheduler

from paddle_mnist.errors import UserError

# These leave the training as it is, or keep all their state in the scheduler.
RESUMABLE_CALLBACKS = (stock.LRScheduler, stock.VisualDL, stock.ProgBarLogger)
DEEPEST_LOOK = 6  # objects within objects


@dataclass(frozen=True)
class Given:
    """What the user passed as an object. Settings stand in for whatever is None."""

    network: nn.Layer | None = None
    dataset: Any = None
    test_dataset: Any = None
    loss: Callable | None = None
    optimizer: Any = None  # or a function from the parameters to one
    callbacks: Sequence[stock.Callback] = ()

    def __post_init__(self) -> None:
        if isinstance(self.loss, type) or not (self.loss is None or callable(self.loss)):
            raise UserError(
                "`loss` takes a name, or a function of (outputs, labels) such as "
                f"nn.CrossEntropyLoss(), not {self.loss!r}."
            )
        for callback in self.callbacks:
            if not isinstance(callback, stock.Callback):
                raise UserError(f"{callback!r} is not an instance of paddle.callbacks.Callback.")

    def names(self) -> dict[str, str]:
        """For `config.yaml` and the report."""
        parts = {
            key: getattr(self, key) for key in ("dataset", "test_dataset", "loss", "optimizer")
        }
        names = {key: _name_of(part) for key, part in parts.items() if part is not None}
        callbacks = ", ".join(map(_name_of, self.callbacks))
        return names | ({"callbacks": callbacks} if callbacks else {})

    def digests(self, optimizer: Optimizer) -> dict[str, str]:
        """Equal for objects that train alike, and unchanged by the state that a checkpoint has."""
        parts = {"loss": self.loss, "optimizer": optimizer if self.optimizer else None}
        parts["callbacks"] = [each.by_step for each in self.callbacks if hasattr(each, "by_step")]
        return {
            key: hashlib.sha256(repr(_settings_of(part)).encode()).hexdigest()
            for key, part in parts.items()
            if part
        }

    def changed_part(self, optimizer: Optimizer, digests: dict[str, str]) -> str | None:
        """The name of an object that no longer has its digest, if there is one."""
        return min(dict(self.digests(optimizer).items() ^ digests.items()), default=None)

    def obstacle_to_resuming(self, optimizer: Optimizer) -> str | None:
        for callback in self.callbacks:
            if type(callback) not in RESUMABLE_CALLBACKS:
                return f"the state of its callback {_name_of(callback)} is not saved"
        if self.optimizer and not type(optimizer).__module__.startswith("paddle.optimizer."):
            return f"its optimizer {_name_of(optimizer)} may have a state that is not saved"
        if isinstance(self.loss, nn.Layer) and self.loss.parameters():
            return "its loss has weights of its own, which are not saved"
        return None


def _name_of(part: Any) -> str:
    return "arrays" if isinstance(part, tuple) else getattr(part, "__name__", type(part).__name__)


def _settings_of(value: Any, depth: int = DEEPEST_LOOK) -> Any:
    """The numbers, texts and code in an object, as plain values."""
    within = partial(_settings_of, depth=depth - 1)
    if value is None or isinstance(value, int | float | str | bytes):
        return value
    if isinstance(value, paddle.Tensor | np.ndarray):
        return np.asarray(value).tobytes() if getattr(value, "stop_gradient", True) else "weights"
    if not depth:
        return None
    if isinstance(value, Mapping):
        return {str(key): within(each) for key, each in value.items() if key != "params"}
    if isinstance(value, list | tuple):
        return [within(each) for each in value]
    return type(value).__name__, within(_parts_of(value))


def _parts_of(value: Any) -> Any:
    if isinstance(value, Optimizer):
        names = [*signature(type(value)).parameters, "regularization", "param_groups"]
        return {name: vars(value).get(f"_{name}", vars(value).get(name)) for name in names}
    if isinstance(value, LRScheduler):
        saved = {*value.state_dict(), "keys", "_var_name"}  # The last two are set on first use.
        return {key: each for key, each in vars(value).items() if key not in saved}
    if isinstance(value, nn.Layer):  # As a loss. A network that it refers to is saved anyway.
        public = {k: v for k, v in vars(value).items() if k[0] != "_" and k != "training"}
        return None if value.parameters() else [public, type(value).forward]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if ismethod(value):
        return [value.__func__, value.__self__]
    if isfunction(value):
        code, around = value.__code__, value.__globals__
        constants = [*code.co_consts, *(around.get(name) for name in code.co_names)]
        constants = [each for each in constants if isinstance(each, int | float | str)]
        closure = [cell.cell_contents for cell in value.__closure__ or ()]
        return [code.co_code, code.co_names, constants, value.__defaults__, closure]
    return None if isinstance(value, type(np)) else dict(getattr(value, "__dict__", {}))
