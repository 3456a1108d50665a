"""How the learning rate changes, as a function of the step alone."""

from functools import partial
from math import ceil, cos, pi

from paddle.optimizer.lr import LambdaDecay

from paddle_mnist.config import Config

USUAL_STAIRS = 3  # Unless `decay_every` is set, the `step` schedule has so many rates.


def rate_factor(config: Config, total_steps: int, steps_per_epoch: int, step: int) -> float:
    """The share of the full learning rate that a step uses."""
    if config.schedule == "constant":
        return 1.0
    if config.schedule == "step":
        every = config.decay_every
        stair = ceil(every * steps_per_epoch if every else total_steps / USUAL_STAIRS)
        return config.decay_factor ** (step // stair)
    rising_steps = round(config.warmup * total_steps) if config.schedule == "one_cycle" else 0
    if step < rising_steps:
        return (step + 1) / rising_steps
    remaining = max(0, total_steps - step) / max(1, total_steps - rising_steps)
    height = (
        (1 - cos(pi * remaining)) / 2 if config.schedule == "cosine" else remaining**config.power
    )
    return config.final_rate + (1 - config.final_rate) * height


def make_schedule(
    config: Config, total_steps: int, steps_per_epoch: int, first_step: int = 0
) -> float | LambdaDecay:
    """What an optimizer takes as its learning rate."""
    if config.schedule == "constant":
        return config.learning_rate
    factor = partial(rate_factor, config, total_steps, steps_per_epoch)
    return LambdaDecay(config.learning_rate, factor, last_epoch=first_step - 1)
