"""A run's VisualDL log."""

import io
import logging
import os
import time
import warnings
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from paddle import nn

from paddle_mnist.errors import explain_failure
from paddle_mnist.evaluation.metrics import Evaluation
from paddle_mnist.evaluation.origin import as_override, changes_to_recipe
from paddle_mnist.files import claim, new_folder
from paddle_mnist.models.inspection import watching
from paddle_mnist.runs.history import BetweenSteps
from paddle_mnist.runs.setup import Setup
from paddle_mnist.runs.state import Progress
from paddle_mnist.runs.visualdl_graph import GRAPH_FILE, network_graph

with warnings.catch_warnings():
    warnings.simplefilter("ignore", SyntaxWarning)  # when its cloud client is first compiled
    from visualdl import LogWriter
    from visualdl.component.base_component import pr_curve_raw
    from visualdl.proto.record_pb2 import Record

if TYPE_CHECKING:
    from paddle_mnist.evaluation.fields import FieldEvaluation

log = logging.getLogger(__name__)

LOGS = Path("log")
HISTOGRAMS = 10  # for each weight, spread over the run
HISTOGRAM_VALUES = 5000
PICTURES = 64
MISREAD = 12  # One page of VisualDL's.
MOST_PR_CURVES = 64  # classes
EMBEDDINGS = 500
EMBEDDING_WIDTH = 200  # VisualDL garbles wider ones.
# Its parallel coordinates freeze the tab when a name is wider than its column, of 50 pixels.
COLUMNS = {"model": "model", "optimizer": "optim", "learning_rate": "lr", "batch_size": "batch"}


class VisualDLLog(BetweenSteps):
    """It only ever appends, since a running VisualDL stops following a log that is cut.

    After a kill, the steps since the last checkpoint are taken again. They give the same figures,
    so those that are in the log already are passed over.
    """

    def __init__(self, setup: Setup, progress: Progress, folder: Path) -> None:
        super().__init__()
        self.setup, self.progress = setup, progress
        self.path = _log_path(folder, progress)
        logs, run = self.path.parent.resolve(), folder.resolve()
        progress.log_folder = os.path.relpath(logs, run) if logs.drive == run.drive else str(logs)
        self.last_steps, self.first_step = _last_steps(self.path), progress.step
        with redirect_stdout(io.StringIO()):  # It announces that it appends.
            self.writer = LogWriter(str(self.path.parent), file_name=self.path.name)
        self.series = {"train": self.progress.curve, "validation": self.progress.validations}
        self.written = dict.fromkeys(self.series, 0)
        if self._is_new("samples/train", 0):
            self._add_settings()
            self._add_graph()
            self._add_samples()
        self._add_new_points()

    def update(self) -> None:
        self._add_new_points()
        total, step = self.setup.total_steps, self.progress.step
        is_due = step > self.first_step and (total - step) % max(1, total // HISTOGRAMS) == 0
        if is_due and self._is_new("histograms", step):
            self._add_histograms()
            self.flush()

    def add_results(self, evaluation: "Evaluation | FieldEvaluation") -> None:
        """What only the finished model can give."""
        progress = self.progress
        if not self._is_new("accuracy/test", progress.step):
            return
        if isinstance(evaluation, Evaluation):  # Whole fields have no classes to plot.
            self._add_misread(evaluation)
            if len(evaluation.class_names) <= MOST_PR_CURVES:
                self._add_precision_recall(evaluation)
            self._add_embeddings(evaluation)
        if progress.validations:
            kept = progress.best if self.setup.config.keep == "best" else progress.validations[-1]
            self.writer.add_scalar("val", kept and kept["accuracy"], progress.step)
        for tag in ("test", "accuracy/test"):
            self.writer.add_scalar(tag, evaluation.accuracy, progress.step)

    def flush(self) -> None:
        self.writer.flush()

    def close(self) -> None:
        self.writer.close()

    def _is_new(self, tag: str, step: float) -> bool:
        """True once for each step of a tag."""
        last = self.last_steps.get(tag, -1)
        self.last_steps[tag] = max(last, step)
        return step > last

    def _add_new_points(self) -> None:
        for name, points in self.series.items():
            for point in points[self.written[name] :]:
                for key in point.keys() - {"step"}:
                    if self._is_new(f"{key}/{name}", point["step"]):
                        self.writer.add_scalar(f"{key}/{name}", point[key], int(point["step"]))
            self.written[name] = len(points)

    def _add_settings(self) -> None:
        """At the start, so that a run that diverges is listed too."""
        setup, settings = self.setup, self.setup.config.in_effect()
        shown = {"learning_rate": setup.optimizer.get_lr()} | settings | {"model": setup.name}
        changes = changes_to_recipe(setup.config).items()
        other = " ".join(as_override(key, value) for key, value in changes if key not in COLUMNS)
        columns = {name: shown[key] for key, name in COLUMNS.items()}
        self.writer.add_hparams(columns | {"other": other or "-"}, ["val", "test"])
        for tag in ("val", "test"):  # Until the run has finished. No value is drawn as the best.
            self.writer.add_scalar(tag, 0, 0)
        self.writer.add_text(
            "settings", "  ".join(map(as_override, settings, settings.values())), 0
        )

    def _add_graph(self) -> None:
        picture = self.setup.dataset[self.setup.splits.train[:1]][0]
        try:
            graph = network_graph(self.setup.model.network, picture)
        except Exception as error:  # The user's own `forward` may do anything, and still train.
            log.info(f"VisualDL gets no graph of this network. {explain_failure(error)}")
        else:
            self.path.with_name(GRAPH_FILE).write_text(graph)

    def _add_histograms(self) -> None:
        for path, layer in self.setup.model.layer.named_sublayers(include_self=True):
            # In a Sequential, a layer has only a number.
            is_named = path and not path.rpartition(".")[2].isdigit()
            name = path if is_named else f"{type(layer).__name__}_{path}".rstrip("_")
            for key, weight in layer.named_parameters(include_sublayers=False):
                if weight.ndim > 1:
                    values = weight.numpy().ravel()
                    values = values[:: len(values) // HISTOGRAM_VALUES | 1]
                    if np.isfinite(values).all():
                        tag = _tag(f"{name}.{key}")
                        self.writer.add_histogram(tag, values, self.progress.step, buckets=30)

    def _add_samples(self) -> None:
        images = self.setup.first_pictures()[:PICTURES]
        sheet = np.zeros((PICTURES, *images.shape[1:]), np.uint8)
        sheet[: len(images)] = images
        sheet = np.block([list(row) for row in np.split(sheet, 8)])
        self.writer.add_image("samples/train", np.dstack([sheet] * 3), 0)

    def _add_misread(self, evaluation: Evaluation) -> None:
        """A picture has no caption there but its tag."""
        names, samples = evaluation.class_names, evaluation.samples
        for index in evaluation.mistakes[:MISREAD]:
            label, read = names[samples.labels[index]], names[evaluation.predictions[index]]
            enlarged = np.dstack([samples.images[index].repeat(4, 0).repeat(4, 1)] * 3)
            tag = _tag(f"misread/{label} read as {read} (#{index})")
            self.writer.add_image(tag, enlarged, self.progress.step)

    def _add_precision_recall(self, evaluation: Evaluation) -> None:
        """VisualDL's own `add_pr_curve` fails on current numpy, so the counts are made here."""
        for label, name in enumerate(evaluation.class_names):
            if label not in evaluation.samples.labels:
                continue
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
        is_whole = sum(map(len, seen)) == len(samples) * (1 + self.setup.model.info.both_ways)
        features = np.concatenate(seen)[: len(samples)] if is_whole else outputs
        features = features.reshape(len(samples), -1)
        liveliest = np.sort(features.var(axis=0).argsort()[-EMBEDDING_WIDTH:])
        # Names that are all numbers would be coloured as a gradient.
        names = [f"class {evaluation.class_names[label]}" for label in samples.labels]
        self.writer.add_embeddings("features", features[:, liveliest], names)


def _log_path(run: Path, progress: Progress) -> Path:
    """The run's own log, from wherever it is resumed, or else a new one."""
    name, run = progress.log_file, run.resolve()
    # A run of format 1 does not say where its log is. Usually that is beside its `output/`.
    places = [LOGS, *(parent / LOGS for parent in run.parents[:2])] if progress.step else [LOGS]
    folders = [*(each for logs in places for each in logs.glob("*")), run / progress.log_folder]
    if found := next((each for each in folders if os.access(each / name, os.W_OK)), None):
        return found / name
    return (LOGS / run.name if claim(LOGS / run.name) else new_folder(LOGS, run.name)) / name


def _last_steps(path: Path) -> dict[str, float]:
    """Each tag's last step in a log. A record that a kill has left half written is removed."""
    content, at, steps = path.read_bytes() if path.exists() else b"", 0, {}
    while (end := at + 8 + int.from_bytes(content[at : at + 8], "little")) <= len(content):
        for value in Record.FromString(content[at + 8 : end]).values:
            steps["histograms" if value.HasField("histogram") else value.tag] = value.id
        at = end
    if at < len(content):
        os.truncate(path, at)
    return steps


def _tag(name: str) -> str:
    return name.replace("%", "％")  # VisualDL refuses the ASCII sign.
