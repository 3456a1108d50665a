"""Doing the same with Paddle's stock layers and with the fast kernels."""

from contextlib import contextmanager

import numpy as np
import paddle
import pytest
from hypothesis import settings

from paddle_mnist.ops import chain, deferred, threads, winograd
from paddle_mnist.ops.accelerate import accelerated

quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)


@contextmanager
def however_small_the_job():
    """Three threads, several blocks and no short cuts. Yields the chains that run."""
    chains, run = [], chain.Chain.run
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(threads, "HANDOVER_COST", 1)
        patch.setattr(threads, "core_count", lambda: 3)
        patch.setattr(deferred, "TINY_PRODUCT", 0)
        patch.setattr(winograd, "BLOCK", 10_000)
        patch.setattr(
            chain.Chain, "run", lambda self: chains.append(len(self.as_written)) or run(self)
        )
        threads._pool.cache_clear()
        yield chains
    threads._pool.cache_clear()


def noise(shape, seed=0):
    return np.random.default_rng(seed).normal(0.5, 1, shape).astype("float32")


def score(y):
    """A loss to which each output matters differently."""
    return (y * paddle.to_tensor(noise(y.shape, seed=1) - 0.5)).sum()


def forward_and_backward(network, x):
    y = network(x)
    score(y).backward()
    return [y]


def compare(network, values, use=forward_and_backward, input_gradient=True):
    """Assert equal results, gradients and state. Return the number of kernels in each chain."""
    start = {key: tensor.numpy() for key, tensor in network.state_dict().items()}
    outcomes = []
    for fast in (False, True):
        network.set_state_dict(start)
        for each in network.parameters():
            each.clear_gradient(False)
        x = paddle.to_tensor(values, stop_gradient=not input_gradient)
        with however_small_the_job() as chains, accelerated(network, fast):
            results = use(network, x)
        gradients = [each.grad for each in (x, *network.parameters())]
        tensors = [*results, *gradients, *network.parameters()]
        outcomes.append([None if each is None else each.numpy() for each in tensors])
    for expected, found in zip(*outcomes, strict=True):
        assert (expected is None) == (found is None)
        if expected is not None:
            assert found.shape == expected.shape
            np.testing.assert_allclose(found, expected, atol=2e-4 * abs(expected).max(initial=1))
    return chains
