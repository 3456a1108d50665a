"""Making a user's optimizer and its scheduler work under both engines."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from paddle import nn
from paddle.callbacks import Callback, LRScheduler, ReduceLROnPlateau
from paddle.optimizer import Optimizer, lr

from paddle_mnist.errors import UserError


def own_optimizer(given: Any, network: nn.Layer) -> Optimizer:
    """`given` is an optimizer, or a function that makes one from the network's parameters."""
    optimizer = given(parameters=network.parameters()) if isinstance(given, type) else given
    if callable(optimizer):
        optimizer = optimizer(network.parameters())
    if not isinstance(optimizer, Optimizer):
        raise UserError(f"`optimizer` takes a name or a Paddle optimizer, not {given!r}.")
    groups = (p["params"] if isinstance(p, dict) else [p] for p in optimizer._parameter_list or [])
    if not {id(each) for group in groups for each in group} & set(map(id, network.parameters())):
        raise UserError(
            "The optimizer holds none of this network's parameters. Make it from those of the "
            "Layer that you pass, or give a function, as in "
            "optimizer=lambda parameters: paddle.optimizer.Adam(parameters=parameters)."
        )
    return optimizer


def rate_callbacks(optimizer: Optimizer, callbacks: Sequence[Callback]) -> list[Callback]:
    """What must follow the user's callbacks for the learning rate to move as they mean it to."""
    scheduler = optimizer._learning_rate
    if any(isinstance(each, ReduceLROnPlateau) for each in callbacks):
        if isinstance(scheduler, lr.LRScheduler):
            raise UserError(
                "ReduceLROnPlateau sets the learning rate itself, so it cannot go with a "
                'scheduler. Give the optimizer a number, or use schedule="constant".'
            )
        return [ApplyRate()]
    return [StepOnValidation()] if isinstance(scheduler, lr.ReduceOnPlateau) else []


class ApplyRate(Callback):
    """ReduceLROnPlateau changes the number, but not the tensor from which the optimizer works."""

    def on_eval_end(self, logs: dict) -> None:
        self.model._optimizer.set_lr(self.model._optimizer.get_lr())


class StepOnValidation(LRScheduler):
    """The scheduler `ReduceOnPlateau` steps by a figure, which Paddle's callback never passes."""

    def __init__(self) -> None:
        super().__init__(by_step=False)

    def on_eval_end(self, logs: dict) -> None:
        scheduler = self.model._optimizer._learning_rate
        scheduler.step(logs["loss"][0] if scheduler.mode == "min" else logs["acc"])


@contextmanager
def minimizing_by_step(optimizer: Optimizer) -> Iterator[None]:
    """`Model.fit` calls `minimize`, which fails on parameter groups and skips an own `step`."""

    def minimize(loss: object) -> None:
        optimizer.step()
        optimizer.clear_grad(set_to_zero=False)  # As in the loop; it is quicker than zeroing.

    vars(optimizer)["minimize"] = minimize
    try:
        yield
    finally:
        del optimizer.minimize
