"""A run's VisualDL log."""

import io
import os
import time
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
from paddle import nn
from visualdl import LogWriter
from visualdl.component.base_component import pr_curve_raw

from paddle_mnist.evaluation.metrics import Evaluation
from paddle_mnist.files import claim, new_folder
from paddle_mnist.models.inspection import watching
from paddle_mnist.runs.history import BetweenSteps
from paddle_mnist.runs.setup import Setup
from paddle_mnist.runs.state import Progress

LOGS = Path("log")
SHOWN_FIRST = ("model", "optimizer", "learning_rate", "batch_size")
HISTOGRAMS = 10  # for each weight, spread over the run
HISTOGRAM_VALUES = 5000
PICTURES = 64
EMBEDDINGS = 500
EMBEDDING_WIDTH = 256


class VisualDLLog(BetweenSteps):
    def __init__(self, setup: Setup, progress: Progress, folder: Path) -> None:
        super().__init__()
        self.setup, self.progress = setup, progress
        self.step_logged, run_name = progress.step, folder.resolve().name
        self.path = _log_folder(run_name, self.progress.log_file) / self.progress.log_file
        # On resume, cut off what came after the checkpoint: those steps will be taken again.
        is_whole = self.path.exists() and self.path.stat().st_size >= self.progress.log_bytes > 0
        if self.path.exists():
            os.truncate(self.path, self.progress.log_bytes if is_whole else 0)
        with redirect_stdout(io.StringIO()):  # It announces that it appends.
            self.writer = LogWriter(str(self.path.parent), file_name=self.path.name)
        self.series = {"train": self.progress.curve, "validation": self.progress.validations}
        self.written = {name: len(self.series[name]) if is_whole else 0 for name in self.series}
        if not is_whole:
            self._add_pictures("samples/train", setup.dataset.images[setup.sampler[0]])
            self._add_new_points()

    def update(self) -> None:
        self._add_new_points()
        total, step = self.setup.total_steps, self.progress.step
        if step > self.step_logged and (total - step) % max(1, total // HISTOGRAMS) == 0:
            self.step_logged = step
            self._add_histograms()
            self.flush()

    def add_results(self, evaluation: Evaluation) -> None:
        """What only the finished model can give."""
        self.writer.add_scalar("accuracy/test", evaluation.accuracy, self.progress.step)
        self._add_hyper_parameters()
        self._add_pictures("samples/misread", evaluation.samples.images[evaluation.mistakes])
        if evaluation.is_tabled:
            self._add_precision_recall(evaluation)
        self._add_embeddings(evaluation)

    def flush(self) -> int:
        """Write everything out, and return the file's size."""
        self.writer.flush()
        return self.path.stat().st_size

    def close(self) -> None:
        self.writer.close()

    def _add_new_points(self) -> None:
        for name, points in self.series.items():
            for point in points[self.written[name] :]:
                for key in point.keys() - {"step"}:
                    self.writer.add_scalar(f"{key}/{name}", point[key], int(point["step"]))
            self.written[name] = len(points)

    def _add_hyper_parameters(self) -> None:
        settings = dict.fromkeys(SHOWN_FIRST) | self.setup.config.in_effect()
        values = {
            key: value if type(value) in (int, float) else str(value)
            for key, value in settings.items()
            if value is not None
        }
        validated = ["accuracy/validation"] if self.progress.validations else []
        self.writer.add_hparams(values, [*validated, "accuracy/test", "loss/train"])

    def _add_histograms(self) -> None:
        for name, parameter in self.setup.model.layer.named_parameters():
            if parameter.ndim > 1:
                values = parameter.numpy().ravel()
                values = values[:: len(values) // HISTOGRAM_VALUES | 1]
                if np.isfinite(values).all():
                    self.writer.add_histogram(_tag(name), values, self.progress.step, buckets=30)

    def _add_pictures(self, tag: str, images: np.ndarray) -> None:
        if len(images):
            sheet = np.zeros((PICTURES, *images.shape[1:]), np.uint8)
            sheet[: len(images)] = images[:PICTURES]
            sheet = np.block([list(row) for row in np.split(sheet, 8)])
            self.writer.add_image(tag, np.dstack([sheet] * 3), self.progress.step)

    def _add_precision_recall(self, evaluation: Evaluation) -> None:
        """VisualDL's own `add_pr_curve` fails on current numpy, so the counts are made here."""
        for label, name in enumerate(evaluation.class_names):
            counts = evaluation.counts_by_threshold(label)
            tp, fp, _, fn = counts
            precision = np.where(tp + fp > 0, tp / np.maximum(tp + fp, 1), 1)
            lists = [each.tolist() for each in (*counts, precision, tp / np.maximum(tp + fn, 1))]
            now = round(time.time() * 1000)
            record = pr_curve_raw(_tag(f"test/{name}"), *lists, self.progress.step, now)
            self.writer._get_file_writer().add_record(record)

    def _add_embeddings(self, evaluation: Evaluation) -> None:
        """What the last layer sees of each picture."""
        samples = evaluation.samples[:: max(1, len(evaluation.samples) // EMBEDDINGS)]
        dense = [
            layer for layer in self.setup.model.layer.sublayers() if isinstance(layer, nn.Linear)
        ]
        seen: list[np.ndarray] = []
        with watching(dense[-1:], lambda _, inputs, __: seen.append(inputs[0].numpy())):
            outputs = self.setup.model.outputs(samples.images)
        features = np.concatenate(seen) if sum(map(len, seen)) == len(samples) else outputs
        features = features.reshape(len(samples), -1)
        liveliest = np.sort(features.var(axis=0).argsort()[-EMBEDDING_WIDTH:])
        names = [evaluation.class_names[label] for label in samples.labels]
        self.writer.add_embeddings("test", features[:, liveliest], names)


def _log_folder(run_name: str, file_name: str) -> Path:
    """The folder that already has this run's file, or else a new one."""
    if found := next(LOGS.glob(f"*/{file_name}"), None):
        return found.parent
    return LOGS / run_name if claim(LOGS / run_name) else new_folder(LOGS, run_name)


def _tag(name: str) -> str:
    return name.replace("%", "％")  # VisualDL refuses the ASCII sign.
