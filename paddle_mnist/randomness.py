"""The random numbers of Paddle, numpy and Python, which a user's own code may draw on too."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import paddle

GOLDEN = 0x9E3779B1  # Its multiples spread evenly over 32 bits, so no two seeds' streams meet.
FIRST_WEIGHTS = 0xFFFFFFFF  # The stream for them. The steps' streams count up from 1.


def seed_paddle(seed: int, stream: int) -> int:
    """Paddle keeps 32 bits of a seed, and takes 0 to mean "at random"."""
    number = (seed * GOLDEN + stream) % 2**32 or GOLDEN
    paddle.seed(number)
    return number


def seed_everything(seed: int, stream: int) -> None:
    number = seed_paddle(seed, stream)
    random.seed(number)
    np.random.seed(number)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed all three. Afterwards, numpy's and Python's go on as if nothing had drawn on them."""
    states = random.getstate(), np.random.get_state()
    seed_everything(seed, FIRST_WEIGHTS)
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
