"""The recipe of tuomaso/train_mnist_fast, with `channels_last` and fused Adam. Argument: seed."""

import json
import sys
import time
from math import ceil

import torch
from torch import nn

from paddle_mnist.data.importers.sources import import_data
from paddle_mnist.data.samples import Samples

BATCH_SIZE = 256


def as_tensors(samples: Samples | None) -> tuple[torch.Tensor, torch.Tensor]:
    assert samples is not None
    images = (torch.tensor(samples.images[:, None]) / 255 - 0.1307) / 0.3081
    return images.contiguous(memory_format=torch.channels_last), torch.tensor(samples.labels)


def main(seed: int) -> None:
    torch.manual_seed(seed)
    data = import_data("mnist")
    images, labels = as_tensors(data.train)
    network = nn.Sequential(
        *(nn.Conv2d(1, 24, 5), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Conv2d(24, 32, 3), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(800, 256), nn.ReLU(), nn.Linear(256, 10)),
    ).to(memory_format=torch.channels_last)
    optimizer = torch.optim.Adam(network.parameters(), betas=(0.7, 0.9), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, 0.01, total_steps=ceil(len(labels) / BATCH_SIZE), cycle_momentum=False
    )

    started = time.perf_counter()
    for batch in torch.randperm(len(labels)).split(BATCH_SIZE):
        nn.functional.cross_entropy(network(images[batch]), labels[batch]).backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    seconds = time.perf_counter() - started

    images, labels = as_tensors(data.test)
    with torch.no_grad():
        answers = torch.cat([network(batch).argmax(1) for batch in images.split(BATCH_SIZE)])
    accuracy = (answers == labels).float().mean().item()
    print(json.dumps({"train_seconds": seconds, "test_accuracy": accuracy}))


if __name__ == "__main__":
    main(int(sys.argv[1]))
