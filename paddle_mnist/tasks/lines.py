"""The network reads a line of writing: [batch, frames, classes + 1]. The last is CTC's blank."""

from collections.abc import Sequence

import numpy as np

from paddle_mnist.config import Config
from paddle_mnist.data.lines.alphabet import Spelling
from paddle_mnist.data.samples import Samples
from paddle_mnist.tasks.task import LossFunction, Task, Tensor, on_arrays, softmax

NEVER = 1e-20  # stands in for a probability of 0, whose logarithm would be infinite
LINE_TEMPERATURES = np.geomspace(1 / 2, 2, 15)
FEWEST_LINES = 100  # to calibrate on
FINE_TUNING = {"train_size": 12_000, "batch_size": 32, "real_share": 0.5, "learning_rate": 0.0005}


class Lines(Task):
    """A label is a `Spelling`, then a line's characters but not their places, padded with -1."""

    losses = ("ctc",)
    takes_any_width = True
    fine_tuning = FINE_TUNING

    def __init__(self, class_names: Sequence[str]) -> None:
        super().__init__(class_names)
        # For each spelling, the class that each class counts as. Where labels leave signs out,
        # signs count as blanks, so that nothing teaches the network to overlook them.
        names = [*class_names, ""]
        targets = [[names.index(spelling.spell(name)) for name in names] for spelling in Spelling]
        self._counts_as = np.eye(len(names), dtype=np.float32)[targets]

    def loss_function(self, config: Config) -> LossFunction:
        return self._ctc

    def _ctc(self, outputs: Tensor, labels: Tensor) -> Tensor:
        import paddle
        from paddle.nn import functional as F

        batch, frames, _ = outputs.shape
        counts_as, characters = self._counts_as[labels.numpy()[:, 0]], labels[:, 1:]
        probabilities = F.softmax(outputs) @ paddle.to_tensor(counts_as)
        return F.ctc_loss(
            paddle.log(probabilities + NEVER).transpose([1, 0, 2]),
            characters.clip(min=0).astype("int32"),
            input_lengths=paddle.full([batch], frames, "int64"),
            label_lengths=(characters >= 0).astype("int64").sum(axis=1),
            blank=self.classes,
            reduction="none",
        ).mean()

    def class_scores(self, outputs: np.ndarray) -> np.ndarray:
        """For a lone character: each class at the frame that favours it most."""
        return np.log(softmax(outputs)[:, :, :-1].max(axis=1) + NEVER)

    def count_right(self, outputs: np.ndarray, labels: np.ndarray) -> int:
        """A line counts only if all of it is right."""
        best = (softmax(outputs) @ self._counts_as[labels[:, 0]]).argmax(axis=2)
        starts = (best != self.classes) & (np.diff(best, prepend=self.classes) != 0)
        lines = zip(best, starts, labels[:, 1:], strict=True)
        return sum(np.array_equal(row[start], label[label >= 0]) for row, start, label in lines)

    def calibrate(self, outputs: np.ndarray, labels: np.ndarray) -> float:
        if len(labels) < FEWEST_LINES:
            return 1
        loss = on_arrays(self._ctc)
        return min(LINE_TEMPERATURES.tolist(), key=lambda each: loss(outputs / each, labels))

    def test_samples(self, samples: Samples, size: tuple[int, int]) -> Samples:
        """Pictures of one character each, in the middle of a line."""
        spare = np.subtract(size, samples.images.shape[1:]).clip(min=0)
        margins = [(each // 2, each - each // 2) for each in spare]
        lines = Samples(np.pad(samples.images, [(0, 0), *margins]), samples.labels)
        return super().test_samples(lines, size)

    def grown(self, weight: np.ndarray, shape: Sequence[int]) -> np.ndarray:
        """A reader of format 1 sees fewer rows and knows fewer classes. What it knows is kept."""
        spare = np.subtract(shape, weight.shape)
        if weight.ndim == 4:
            return np.pad(weight, [(each // 2, each - each // 2) for each in spare])
        return np.insert(weight, [-1] * spare[-1], 0, axis=-1)  # The blank stays last.
