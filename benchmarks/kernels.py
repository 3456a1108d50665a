"""Forward and backward of a student's CNN: the fast kernels, stock Paddle and PyTorch."""

import json
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from statistics import median
from time import perf_counter, process_time
from typing import Any

import click

from benchmarks.measure import Result, header, in_turn, require_torch, row, run_python

BATCH, WARM_UP_STEPS = 128, 5
Step = tuple[Callable[[], None], AbstractContextManager]


@click.command()
@click.option("--rounds", default=5, show_default=True)
@click.option("--steps", default=100, show_default=True, help="Timed steps in each round.")
def kernels(rounds: int, steps: int) -> None:
    """Forward and backward of a CNN that is written with `forward`, against PyTorch."""
    require_torch()

    def run(name: str, _: int) -> Result:
        output = run_python("-m", "benchmarks.kernels", name, steps)["stdout"]
        return json.loads(output.splitlines()[-1])

    results = in_turn({name: partial(run, name) for name in CONTESTANTS}, rounds)
    header("", "a step, ms", "against the first", "processor time, ms")
    for name, series in results.items():
        ratio = series.median("ms") / results["`forward`"].median("ms")
        row(name, series.spread("ms"), f"{ratio:.2f}", series.spread("processor_ms"))


def _paddle_step(as_sequence: bool, fast: bool) -> Step:
    import paddle
    from paddle import nn
    from paddle.nn import functional as F

    from paddle_mnist.ops.accelerate import accelerated

    class Network(nn.Layer):
        def __init__(self) -> None:
            super().__init__()
            self.first, self.norm = nn.Conv2D(1, 16, 3, padding=1), nn.BatchNorm2D(16)
            self.second, self.out = nn.Conv2D(16, 32, 3, padding=1), nn.Linear(32 * 7 * 7, 10)

        def forward(self, x: paddle.Tensor) -> paddle.Tensor:
            x = F.max_pool2d(F.relu(self.norm(self.first(x))), 2)
            x = F.max_pool2d(F.relu(self.second(x)), 2)
            return self.out(paddle.reshape(x, [x.shape[0], -1]))

    network: Any = Network()
    if as_sequence:
        network = nn.Sequential(
            *(network.first, network.norm, nn.ReLU(), nn.MaxPool2D(2)),
            *(network.second, nn.ReLU(), nn.MaxPool2D(2), nn.Flatten(), network.out),
        )
    images, labels = paddle.rand([BATCH, 1, 28, 28]), paddle.randint(0, 10, [BATCH])

    def step() -> None:
        F.cross_entropy(network(images), labels).backward()
        network.clear_gradients()

    return step, accelerated(network, fast)


def _torch_step() -> Step:
    import torch
    from torch import nn

    network = nn.Sequential(
        *(nn.Conv2d(1, 16, 3, padding=1), nn.BatchNorm2d(16), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(16, 32, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(32 * 7 * 7, 10)),
    ).to(memory_format=torch.channels_last)
    images = torch.rand(BATCH, 1, 28, 28).to(memory_format=torch.channels_last)
    labels = torch.randint(0, 10, [BATCH])

    def step() -> None:
        nn.functional.cross_entropy(network(images), labels).backward()
        network.zero_grad()

    return step, nullcontext()


CONTESTANTS: dict[str, Callable[[], Step]] = {
    "`forward`": partial(_paddle_step, as_sequence=False, fast=True),
    "`Sequential`": partial(_paddle_step, as_sequence=True, fast=True),
    "stock Paddle": partial(_paddle_step, as_sequence=False, fast=False),
    "PyTorch": _torch_step,
}


def _time_steps(name: str, steps: int) -> None:
    step, context = CONTESTANTS[name]()
    times = []
    with context:
        for _ in range(WARM_UP_STEPS + steps):
            start, used = perf_counter(), process_time()
            step()
            times.append((perf_counter() - start, process_time() - used))
    wall, processor = (1000 * median(each[WARM_UP_STEPS:]) for each in zip(*times, strict=True))
    print(json.dumps({"ms": wall, "processor_ms": processor}))


if __name__ == "__main__":
    _time_steps(sys.argv[1], int(sys.argv[2]))
