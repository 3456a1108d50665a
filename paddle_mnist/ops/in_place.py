"""SGD and Adam for the CPU. Paddle's own take longer than a dense network's whole backward pass."""

from collections.abc import Iterable, Iterator
from math import sqrt
from typing import Any

import cv2
import numpy as np
import paddle
from paddle.regularizer import L1Decay, L2Decay

from paddle_mnist.ops.memory import is_shareable, view
from paddle_mnist.ops.threads import even_parts, in_parallel

# So many weights and their moments stay in the cache between passes. With smaller blocks, the
# threads spend longer handing the GIL to each other than computing.
BLOCK = 1 << 18
COST_PER_WEIGHT = 50  # In multiply-adds of a matrix product.


def updates_exactly(parameters: Iterable[paddle.Tensor]) -> bool:
    """Whether the optimizers here would do to these parameters just what Paddle's do."""
    return all(
        is_shareable(each)
        and each.is_contiguous()
        and (each.regularizer is None or type(each.regularizer) in (L1Decay, L2Decay))
        for each in parameters
    )


class InPlace(paddle.optimizer.Optimizer):
    """An optimizer that updates the parameters' own memory."""

    def _updates(self, decay: float) -> Iterator[tuple[int, np.ndarray, np.ndarray, float]]:
        """Number, weights, gradient (with decay) and rate of each parameter that was used."""
        rate = self.get_lr()
        for number, parameter in enumerate(self._parameter_list):
            if parameter.stop_gradient or (dense := _dense_gradient(parameter)) is None:
                continue
            weights, gradient = view(parameter).reshape(1, -1), view(dense).reshape(1, -1)
            own = parameter.regularizer  # As in Paddle, it replaces the optimizer's decay.
            if strength := decay if own is None else own._coeff:
                pull = np.sign(weights) if isinstance(own, L1Decay) else weights
                gradient = cv2.scaleAdd(pull, strength, gradient)
            yield number, weights, gradient, rate * parameter.optimize_attr["learning_rate"]


def _dense_gradient(parameter: paddle.Tensor) -> paddle.Tensor | None:
    gradient = parameter.grad
    if gradient is None or not gradient.is_selected_rows():
        return gradient
    dense = np.zeros(parameter.shape, np.float32)  # A sparse embedding lists the rows it used.
    np.add.at(dense, gradient.rows(), gradient.numpy())
    return paddle.to_tensor(dense)


class CpuSGD(InPlace):
    """The updates of `paddle.optimizer.SGD`."""

    def __init__(self, learning_rate: Any, parameters: list, weight_decay: float) -> None:
        super().__init__(learning_rate, parameters)
        self.decay = weight_decay

    def step(self) -> None:
        for _, weights, gradient, rate in self._updates(self.decay):
            cv2.scaleAdd(gradient, -rate, weights, dst=weights)


class CpuAdam(InPlace):
    """The updates of `paddle.optimizer.Adam`, and the same entries in its state dict."""

    epsilon = 1e-8

    def __init__(
        self, learning_rate: Any, beta1: float, beta2: float, parameters: list, weight_decay: float
    ) -> None:
        super().__init__(learning_rate, parameters)
        self.beta1, self.beta2, self.decay = beta1, beta2, weight_decay
        self.slots = [
            {
                "moment1": np.zeros(parameter.shape, np.float32),
                "moment2": np.zeros(parameter.shape, np.float32),
                "beta1_pow_acc": np.array([beta1], np.float32),
                "beta2_pow_acc": np.array([beta2], np.float32),
            }
            for parameter in parameters
        ]

    def step(self) -> None:
        for number, weights, gradient, rate in self._updates(self.decay):
            self._update(weights, gradient, self.slots[number], rate)

    def _update(self, weights: np.ndarray, gradients: np.ndarray, slots: dict, rate: float) -> None:
        mean, square, power1, power2 = slots.values()
        arrays = weights, gradients, mean.reshape(1, -1), square.reshape(1, -1)
        correction = sqrt(1 - power2.item())
        rate *= correction / (1 - power1.item())
        power1[0] = power1.item() * self.beta1
        power2[0] = power2.item() * self.beta2

        def update(part: slice) -> None:
            for start in range(part.start, part.stop, BLOCK):
                block = slice(start, min(start + BLOCK, part.stop))
                weight, gradient, mean, square = [array[:, block] for array in arrays]
                # OpenCV does in one pass what takes numpy two or three.
                work = np.square(gradient)
                cv2.accumulateWeighted(gradient, mean, 1 - self.beta1)
                cv2.accumulateWeighted(work, square, 1 - self.beta2)
                cv2.sqrt(square, dst=work)
                work += self.epsilon * correction
                np.divide(mean, work, out=work)
                cv2.scaleAdd(work, -rate, weight, dst=weight)

        in_parallel(update, even_parts(weights.size, weights.size * COST_PER_WEIGHT))

    def state_dict(self) -> dict[str, np.ndarray]:
        return {
            f"{parameter.name}_{name}_0": array
            for parameter, slots in zip(self._parameter_list, self.slots, strict=True)
            for name, array in slots.items()
        }

    def set_state_dict(self, state: dict[str, Any]) -> None:
        for key, array in self.state_dict().items():
            if key in state:
                array[...] = np.asarray(state[key])
