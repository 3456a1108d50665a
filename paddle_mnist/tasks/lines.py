"""The network reads a line of writing: [batch, frames, classes + 1]. The last is CTC's blank."""

import numpy as np
import paddle
from paddle.nn import functional as F

from paddle_mnist.config import Config
from paddle_mnist.data.samples import Samples
from paddle_mnist.tasks.task import LossFunction, Task, softmax


class Lines(Task):
    """A label lists a line's characters, but not where they are. It is padded with -1."""

    losses = ("ctc",)
    takes_any_width = True

    def loss_function(self, config: Config) -> LossFunction:
        def ctc(outputs: paddle.Tensor, labels: paddle.Tensor) -> paddle.Tensor:
            batch, frames, _ = outputs.shape
            return F.ctc_loss(
                outputs.transpose([1, 0, 2]),
                labels.clip(min=0).astype("int32"),
                input_lengths=paddle.full([batch], frames, "int64"),
                label_lengths=(labels >= 0).astype("int64").sum(axis=1),
                blank=self.classes,
                reduction="none",
            ).mean()

        return ctc

    def class_scores(self, outputs: np.ndarray) -> np.ndarray:
        """For a lone character: each class at the frame that favours it most."""
        return np.log(softmax(outputs)[:, :, :-1].max(axis=1) + 1e-30)

    def count_right(self, outputs: np.ndarray, labels: np.ndarray) -> int:
        """A line counts only if all of it is right."""
        best = outputs.argmax(axis=2)
        starts = (best != self.classes) & (np.diff(best, prepend=self.classes) != 0)
        lines = zip(best, starts, labels, strict=True)
        return sum(np.array_equal(row[start], label[label >= 0]) for row, start, label in lines)

    def calibrate(self, outputs: np.ndarray, labels: np.ndarray) -> float:
        return 1

    def test_samples(self, samples: Samples, size: tuple[int, int]) -> Samples:
        """Lines that hold one character each."""
        spare = np.subtract(size, samples.images.shape[1:]).clip(min=0)
        margins = [(each // 2, each - each // 2) for each in spare]
        labels = samples.labels.reshape(len(samples), -1)[:, 0]
        lines = Samples(np.pad(samples.images, [(0, 0), *margins]), labels)
        return super().test_samples(lines, size)
