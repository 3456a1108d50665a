"""From a Dataset to batches of tensors. Paddle's DataLoader would fetch them sample by sample."""

from collections.abc import Callable, Iterator
from functools import partial
from math import ceil

import numpy as np
import paddle

from paddle_mnist.data.samples import PIXELS_AT_ONCE

Batch = tuple[paddle.Tensor, paddle.Tensor]
Change = Callable[[np.ndarray, np.random.Generator], np.ndarray]

CPU = paddle.CPUPlace()
FOR_ORDER, FOR_AUGMENTATION = 1, 2  # Keep the random numbers for the two purposes apart.


class StepSampler:
    """Which samples each step trains on. That depends on the seed and the step alone.

    An epoch holds every sample once, in batches whose sizes differ by one at most.
    """

    def __init__(self, indices: np.ndarray, batch_size: int, seed: int) -> None:
        self.indices, self.seed = indices, seed
        self.per_epoch = ceil(len(indices) / batch_size)
        self._epoch, self._order = -1, indices

    def __getitem__(self, step: int) -> np.ndarray:
        epoch, place = divmod(step, self.per_epoch)
        count = len(self.indices)
        if epoch != self._epoch:
            shuffled = np.random.default_rng([self.seed, FOR_ORDER, epoch]).permutation(count)
            self._epoch, self._order = epoch, self.indices[shuffled]
        start, end = (count * edge // self.per_epoch for edge in (place, place + 1))
        return self._order[start:end]


class TrainLoader:
    """Each `for` over it yields the next epoch of `steps`, which may begin or end within one."""

    def __init__(
        self,
        dataset: paddle.io.Dataset,
        sampler: StepSampler,
        steps: range,
        augment: Change | None = None,
        share: slice = slice(None),  # Of each batch, where several processes train together.
    ) -> None:
        self.dataset, self.sampler, self.steps_left = dataset, sampler, steps
        self.augment, self.share = augment, share

    def __len__(self) -> int:
        per_epoch = self.sampler.per_epoch
        return min(per_epoch - self.steps_left.start % per_epoch, len(self.steps_left))

    def __iter__(self) -> Iterator[Batch]:
        steps = self.steps_left[: len(self)]
        for step, (images, labels) in zip(steps, self._fetch(steps), strict=True):
            if self.augment:
                random = np.random.default_rng([self.sampler.seed, FOR_AUGMENTATION, step])
                images = self.augment(images, random)
            yield _as_tensors(images[self.share], labels[self.share])
        self.steps_left = self.steps_left[len(self) :]

    def _fetch(self, steps: range) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        batches = (self.sampler[step] for step in steps)
        if hasattr(self.dataset, "fetch_ahead"):
            return self.dataset.fetch_ahead(batches)
        return (self.dataset[indices] for indices in batches)


class ValidationLoader:
    """These samples in order, as many at once as is quickest."""

    def __init__(self, dataset: paddle.io.Dataset, indices: np.ndarray) -> None:
        at_once = max(1, PIXELS_AT_ONCE // dataset[0][0].size)
        self.dataset = dataset
        self.batches = [indices[at : at + at_once] for at in range(0, len(indices), at_once)]

    def __len__(self) -> int:
        return len(self.batches)

    def __iter__(self) -> Iterator[Batch]:
        return (_as_tensors(*self.dataset[indices]) for indices in self.batches)


def _as_tensors(images: np.ndarray, labels: np.ndarray) -> Batch:
    if paddle.get_device() != "cpu":
        return paddle.to_tensor(images), paddle.to_tensor(labels)
    # These take over the arrays' memory, which `paddle.to_tensor` would copy.
    wrap = partial(paddle.Tensor, place=CPU, zero_copy=True)
    return wrap(value=np.ascontiguousarray(images)), wrap(value=np.ascontiguousarray(labels))
