"""Writing a model for deployment, and checking that it still gives the same answers."""

import logging
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import paddle
from paddle import nn
from paddle.static import InputSpec

from paddle_mnist.checkpoint import load_model
from paddle_mnist.checkpoint.exports import STEM, program_file, require_onnx
from paddle_mnist.checkpoint.predictor import INFO_FILE, NetworkPredictor
from paddle_mnist.data.batches import SCALINGS
from paddle_mnist.data.dataset import load_data
from paddle_mnist.errors import UserError, unknown
from paddle_mnist.evaluation.held_out import samples_for
from paddle_mnist.files import empty_folder, write_atomically
from paddle_mnist.runtime import without_paddle_warnings

log = logging.getLogger(__name__)

FORMATS = ("paddle", "onnx")
SAMPLES_CHECKED = 200
TOLERANCE = 1e-3  # Of the largest output. Rounding stays a hundred times below it.


class WithScaling(nn.Layer):
    """Takes pixels from 0 to 255, so that whoever deploys it cannot scale them wrongly."""

    def __init__(self, model: NetworkPredictor) -> None:
        super().__init__()
        self.network = model.network
        self.factor, self.offset = map(float, SCALINGS[model.info.scaling])

    def forward(self, pixels: paddle.Tensor) -> paddle.Tensor:
        return self.network(pixels * self.factor + self.offset)


def export(model: NetworkPredictor, folder: Path, format: str) -> None:
    """Nothing reaches `folder` unless it has passed the check."""
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    if format == "onnx":
        require_onnx("paddle2onnx")
    empty_folder(folder)
    with TemporaryDirectory() as scratch:
        draft = Path(scratch)
        _save_program(model, draft)
        if format == "onnx":
            _convert_to_onnx(draft)
        model.info.model_copy(update={"export": format}).write(draft / INFO_FILE)
        write_atomically(draft / "labels.txt", "".join(f"{n}\n" for n in model.info.class_names))
        check_export(model, draft)
        for path in sorted(draft.iterdir(), key=lambda path: path.name == INFO_FILE):
            write_atomically(folder / path.name, path.read_bytes())


def check_export(model: NetworkPredictor, folder: Path) -> None:
    exported, images = load_model(folder), _real_samples(model)
    batches = [images, images[:1]]
    if model.info.kind == "lines":  # Lines come in any length.
        batches.append(np.dstack([images[:3], images[3:6]]))
    worst = 0.0
    for batch in batches:
        expected, found = model.outputs(batch), exported.outputs(batch)
        difference = abs(expected - found).max() if expected.shape == found.shape else np.inf
        if not difference <= TOLERANCE * abs(expected).max():
            raise UserError(
                f"The export's outputs differ from the checkpoint's by {difference:.3g}, "
                "so it was not written. Try the other --format."
            )
        worst = max(worst, difference)
    log.info(f"On {len(images)} real samples, the outputs differ by {worst:.1e} at most.")


def _real_samples(model: NetworkPredictor) -> np.ndarray:
    """The model's own test pictures; if they are gone, MNIST's serve the check as well."""
    try:
        return samples_for(model.info, None).images[:SAMPLES_CHECKED]
    except UserError:
        digits = load_data("mnist").any_half.images[:SAMPLES_CHECKED]
        return np.stack([cv2.resize(digit, model.info.image_size[::-1]) for digit in digits])


def _save_program(model: NetworkPredictor, folder: Path) -> None:
    height, width = model.info.image_size
    shape = [None, 1, height, None if model.info.kind == "lines" else width]
    layer = WithScaling(model)
    layer.eval()
    with without_paddle_warnings():
        paddle.jit.save(layer, str(folder / STEM), [InputSpec(shape, "float32", "pixels")])
    (folder / f"{STEM}.pdiparams.info").unlink(missing_ok=True)


def _convert_to_onnx(folder: Path) -> None:
    """In a process of its own, since paddle2onnx prints freely and exits on failure."""
    inputs = [program_file(folder), folder / f"{STEM}.pdiparams"]
    code = (
        "import sys, paddle2onnx; "
        "paddle2onnx.export(*sys.argv[1:], opset_version=13, optimize_tool=None)"
    )
    command = [sys.executable, "-c", code, *map(os.fspath, [*inputs, folder / f"{STEM}.onnx"])]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode or not (folder / f"{STEM}.onnx").exists():
        raise UserError(f"paddle2onnx failed:\n{(done.stdout + done.stderr)[-600:]}")
    for path in inputs:
        path.unlink()
