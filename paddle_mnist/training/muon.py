"""Muon (Jordan et al., 2024): momentum, made orthogonal, so that every direction learns alike."""

from typing import Any

import numpy as np
import paddle
from paddle.optimizer import Optimizer
from paddle.optimizer.lr import LRScheduler

from paddle_mnist.config import Config
from paddle_mnist.ops.in_place import InPlace
from paddle_mnist.ops.memory import view
from paddle_mnist.ops.threads import in_parallel

WORTH_THREADS = 200_000  # weights. With fewer, threads mostly wait for each other's Python code.
Matrix = Any  # A numpy array on the CPU, where that is faster; else a Paddle tensor.


def orthogonalise(matrix: Matrix) -> Matrix:
    """Bring every singular value near 1, by Newton-Schulz steps on the small Gram matrix."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    library: Any = np if isinstance(matrix, np.ndarray) else paddle
    identity = library.eye(matrix.shape[0], dtype="float32")
    gram = matrix @ matrix.T
    size = (gram * gram).sum() ** 0.5 + 1e-20  # No less than the largest eigenvalue.
    gram, product = gram / size, identity / size**0.5
    for steps_left in reversed(range(4)):
        factor = 3.4445 * identity - 4.7750 * gram + 2.0315 * (gram @ gram)
        product = factor @ product
        if steps_left:
            gram = factor @ gram @ factor
    return product @ matrix


class Muon(InPlace):
    """Muon for the hidden layers' weights; `adam` takes the biases, norms and last layer."""

    def __init__(
        self,
        schedule: float | LRScheduler,
        hidden: list,
        adam: Optimizer,
        config: Config,
        in_numpy: bool,
    ) -> None:
        super().__init__(schedule, parameters=[*hidden, *adam._parameter_list])
        self.hidden, self.adam, self.config, self.in_numpy = hidden, adam, config, in_numpy
        self.velocities = {f"{each.name}_velocity_0": paddle.zeros_like(each) for each in hidden}

    @paddle.no_grad()
    def step(self) -> None:
        rate = self.get_lr() * self.config.muon_factor
        jobs = [
            ([weight, weight.grad, velocity], rate * weight.optimize_attr["learning_rate"])
            for weight, velocity in zip(self.hidden, self.velocities.values(), strict=True)
            if weight.grad is not None and not weight.stop_gradient
        ]
        if self.in_numpy:
            jobs = [([view(tensor) for tensor in tensors], rate) for tensors, rate in jobs]
        if self.in_numpy and sum(weight.size for (weight, *_), _ in jobs) > WORTH_THREADS:
            in_parallel(lambda job: self._update(*job), jobs)
        else:
            for job in jobs:
                self._update(*job)
        self.adam.step()

    def set_lr(self, value: float) -> None:
        super().set_lr(value)
        self.adam.set_lr(value)

    def _update(self, job: Any, rate: float) -> None:
        weight, gradient, velocity = job
        momentum = self.config.momentum
        if self.config.weight_decay:
            gradient = gradient + self.config.weight_decay * weight
        velocity[...] = momentum * velocity + gradient
        ahead = (gradient + momentum * velocity).reshape([weight.shape[0], -1])
        # This length makes a step about as large as Adam's at the same rate.
        change = orthogonalise(ahead) * (rate * 0.2 * max(ahead.shape) ** 0.5)
        weight[...] = weight * (1 - rate * self.config.muon_decay) - change.reshape(weight.shape)

    def state_dict(self) -> dict[str, Any]:
        return {**self.adam.state_dict(), **self.velocities}

    def set_state_dict(self, state: dict[str, Any]) -> None:
        for key, velocity in self.velocities.items():
            velocity.set_value(state[key])
        self.adam.set_state_dict(state)
