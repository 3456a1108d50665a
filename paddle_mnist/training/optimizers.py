"""The optimizer that a config names."""

import paddle
from paddle import nn
from paddle.optimizer import SGD, Adagrad, Adam, AdamW, Momentum, Optimizer, RMSProp
from paddle.optimizer.lr import LRScheduler

from paddle_mnist.config import Config
from paddle_mnist.ops.in_place import CpuAdam, CpuSGD, updates_exactly
from paddle_mnist.training.muon import Muon


def make_optimizer(config: Config, network: nn.Layer, schedule: float | LRScheduler) -> Optimizer:
    parameters = [each for each in network.parameters() if not each.stop_gradient]
    in_numpy = config.fast_ops and updates_exactly(parameters)

    def adam(parameters: list[paddle.Tensor]) -> Optimizer:
        settings, decay = (schedule, config.momentum, config.beta2), config.weight_decay
        if in_numpy:
            return CpuAdam(*settings, parameters, decay)
        return Adam(*settings, parameters=parameters, weight_decay=decay or None)

    shared = {"parameters": parameters, "weight_decay": config.weight_decay or None}
    match config.optimizer:
        case "sgd" if in_numpy:
            return CpuSGD(schedule, parameters, config.weight_decay)
        case "sgd":
            return SGD(schedule, **shared)
        case "momentum":
            return Momentum(schedule, config.momentum, **shared)
        case "adagrad":
            return Adagrad(schedule, **shared)
        case "rmsprop":
            return RMSProp(schedule, **shared)
        case "adamw":
            betas, decay = (config.momentum, config.beta2), float(config.weight_decay)
            return AdamW(schedule, *betas, parameters=parameters, weight_decay=decay)
        case "adam":
            return adam(parameters)
        case "muon":
            hidden = [each for each in parameters if each.ndim > 1][:-1]
            hidden = [each for each in hidden if each.regularizer is None]
            others = [each for each in parameters if not any(each is h for h in hidden)]
            return Muon(schedule, hidden, adam(others), config, in_numpy)
