"""Answers for a file of unlabelled samples, as a competition wants them."""

from pathlib import Path
from typing import TYPE_CHECKING

from paddle_mnist.data.importers.sources import import_unlabelled
from paddle_mnist.files import write_atomically
from paddle_mnist.reading.spreadsheet import csv_text, free_output

if TYPE_CHECKING:
    from paddle_mnist.checkpoint import Predictor


def predict_samples(
    model: "Predictor", samples: str | Path, output: str | Path | None, overwrite: bool = False
) -> list[str]:
    """The class name of each sample, in the file's order. `output` gets them as a CSV file."""
    target = free_output(output, overwrite, (".csv",)) if output else None
    info = model.info
    images = import_unlabelled(Path(samples).expanduser(), info.image_size, info.kind, info.style)
    labels = [model.info.class_names[at] for at in model.probabilities(images).argmax(axis=1)]
    if target:
        text = submission_text(labels)
        # A scoring program may trip over a byte order mark, which only Excel and Chinese need.
        write_atomically(target, text.encode("ascii" if text.isascii() else "utf-8-sig"))
    return labels


def submission_text(labels: list[str]) -> str:
    return csv_text([("ImageId", "Label"), *enumerate(labels, 1)])
