"""The samples on which to evaluate a saved model: never one that it was trained on."""

import io
import logging
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from paddle_mnist.checkpoint import Predictor
from paddle_mnist.data.dataset import load_data
from paddle_mnist.data.from_python import as_data
from paddle_mnist.data.importers.sources import restyled
from paddle_mnist.data.lines.labelled import GENERATED, Examples, read_examples
from paddle_mnist.data.matching import renumbered
from paddle_mnist.data.samples import Data, Samples
from paddle_mnist.data.splits import (
    NOTHING_SEEN,
    checksum,
    fingerprints,
    split,
    tests_only_repeats,
    without_seen,
)
from paddle_mnist.errors import UserError
from paddle_mnist.evaluation.metrics import Evaluation, score_model
from paddle_mnist.files import write_atomically

if TYPE_CHECKING:
    from paddle_mnist.evaluation.fields import FieldEvaluation

log = logging.getLogger(__name__)

SEEN_FILE = "seen.bin"  # The fingerprint of each training sample, 8 bytes each.
TEST_FILE = "test_samples.npz"  # Kept where the data came from Python, and so has no path.


def samples_for(model: Predictor, dataset: Any) -> tuple[Samples | Examples, int]:
    """The test set of `dataset`, or of the model's own data, and how many were left out of it."""
    info, task = model.info, model.task
    if dataset is None and info.dataset is None:
        return _read_test_samples(model), 0
    if task.takes_any_width:
        return _for_reader(model, dataset)

    source = info.dataset if dataset is None else dataset
    data = as_data(source, info.kind)
    is_own_file = isinstance(dataset, str | Path) and Path(dataset).resolve() == Path(
        info.dataset or ""
    )
    seen = _recorded_or_derived(model, data)
    if seen is None and (dataset is None or is_own_file):
        raise UserError(
            f"{info.dataset} has changed since the training, and this model has no record of "
            "which samples it has seen. Name other data, new to it, with --dataset."
        )
    if seen is None:
        log.warning(f"{info.dataset} is gone or has changed. Samples of it cannot be left out.")
    if seen is not None and len(seen) and tests_only_repeats(data):
        data = replace(data, test=None)  # As in training, where some samples were set aside.
    # The pictures that it learnt from are known again only as they were converted then.
    if seen is None or not np.isin(fingerprints((data.train or data.any_half).images), seen).any():
        data = restyled(data, source, info.image_size, model.style)
    samples = task.test_samples(renumbered(data, info.class_names), info.image_size)
    unseen = without_seen(samples, NOTHING_SEEN if seen is None else seen, data.name)
    if left_out := len(samples) - len(unseen):
        log.info(f"The model was trained on {left_out:,} of these samples. They are left out.")
    return unseen, left_out


def evaluation_of(
    model: Predictor, test: Samples | Examples, left_out: int
) -> "Evaluation | FieldEvaluation":
    if isinstance(test, Samples):
        return score_model(model, test, left_out)
    from paddle_mnist.evaluation.fields import FieldEvaluation

    return FieldEvaluation(model, test, left_out)


def _for_reader(model: Predictor, dataset: Any) -> tuple[Samples | Examples, int]:
    """Labelled fields. Any other data set, and by default MNIST, is scored as lone characters."""
    info = model.info
    source = info.dataset if dataset is None else dataset
    examples = read_examples(source) if isinstance(source, str | Path) else None
    if examples is None:
        if dataset is None and source != GENERATED:
            raise UserError(f"{source} is gone. Name the data to evaluate on with --dataset.")
        data = as_data("mnist" if dataset is None else dataset, None)
        return model.task.test_samples(renumbered(data, info.class_names), info.image_size), 0
    unseen = examples.where(~np.isin(examples.fingerprints, seen_by(model, "")))
    if not unseen:
        raise UserError(f"The model was trained on every picture of {source}. Give other ones.")
    if left_out := len(examples) - len(unseen):
        log.info(f"The model was trained on {left_out:,} of these pictures. They are left out.")
    return unseen, left_out


def seen_by(model: Predictor, dataset: str) -> np.ndarray:
    """The fingerprints of a model's training samples, which is now to train on `dataset`."""
    seen = _recorded_or_derived(model, None)
    if seen is None and dataset == model.info.dataset:
        raise UserError(
            f"{dataset} has changed, and {model.folder} has no record of which samples it has "
            "seen, so a new test could repeat them. Train anew, without --init."
        )
    return NOTHING_SEEN if seen is None else seen


def read_seen(path: Path) -> np.ndarray:
    content = path.read_bytes()
    if len(content) % 8:
        raise UserError(f"{path} is cut off. Copy it again.")
    return np.frombuffer(content, "<u8")


def write_seen(path: Path, seen: np.ndarray) -> None:
    write_atomically(path, seen.astype("<u8").tobytes())


def write_test_samples(folder: Path, samples: Samples) -> None:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, x_test=samples.images, y_test=samples.labels)
    write_atomically(folder / TEST_FILE, buffer.getvalue())


def _read_test_samples(model: Predictor) -> Samples:
    if not (model.folder and (model.folder / TEST_FILE).is_file()):
        raise UserError("This model's data came from Python. Name the test data with --dataset.")
    with np.load(model.folder / TEST_FILE) as arrays:
        return Samples(arrays["x_test"], arrays["y_test"])


def _recorded_or_derived(model: Predictor, at_hand: Data | None) -> np.ndarray | None:
    """Format 1 kept no record; there it follows from the data, if that is as it was."""
    info = model.info
    if model.folder and (model.folder / SEEN_FILE).exists():
        return read_seen(model.folder / SEEN_FILE)
    # Nothing is known of a bare checkpoint, and no picture of a user's is a generated line.
    if not info.data_checksum or info.dataset in (None, GENERATED):
        return NOTHING_SEEN
    if at_hand and checksum(at_hand) == info.data_checksum:
        return split(at_hand, 0, None, 0).seen
    with suppress(UserError):
        if checksum(data := load_data(info.dataset, info.kind)) == info.data_checksum:
            return split(data, 0, None, 0).seen
    return None
