"""Writing a model for deployment, and checking that it still gives the same answers."""

import logging
import os
import shutil
import subprocess
import sys
from contextlib import redirect_stdout, suppress
from importlib.metadata import version
from io import StringIO
from pathlib import Path

import cv2
import numpy as np
import paddle
from paddle import nn
from paddle.static import InputSpec

from paddle_mnist.checkpoint import BUNDLED_READER, load_model
from paddle_mnist.checkpoint.exports import (
    READER_FOLDER,
    STEM,
    ExportPredictor,
    program_file,
    require_onnx,
)
from paddle_mnist.checkpoint.network import NetworkPredictor
from paddle_mnist.checkpoint.predictor import INFO_FILE, Predictor
from paddle_mnist.data.dataset import read_mnist
from paddle_mnist.data.samples import Samples
from paddle_mnist.data.scaling import factor_and_offset
from paddle_mnist.errors import UserError, explain_failure, unknown
from paddle_mnist.evaluation.held_out import SEEN_FILE, samples_for
from paddle_mnist.files import ascii_scratch_folder, empty_folder, write_atomically
from paddle_mnist.models.inspection import copy_of
from paddle_mnist.reading import recogniser_for
from paddle_mnist.reading.by_glyph import GlyphRecogniser
from paddle_mnist.runtime import on_device, without_paddle_warnings

log = logging.getLogger(__name__)

FORMATS = ("paddle", "onnx")
SAMPLES_CHECKED = 200
FIXED_BATCH = 16
TOLERANCE = 1e-3  # Of the largest output. Rounding stays a hundred times below it.


class WithScaling(nn.Layer):
    """Takes pixels from 0 to 255, so that whoever deploys it cannot scale them wrongly."""

    def __init__(self, model: NetworkPredictor) -> None:
        super().__init__()
        self.network = copy_of(model.network)  # Paddle 3.0 rewrites the `forward` that it saves.
        self.factor, self.offset = map(float, factor_and_offset(model.info.scaling))

    def forward(self, pixels: paddle.Tensor) -> paddle.Tensor:
        return self.network(pixels * self.factor + self.offset)


class Untranslated(WithScaling):
    """Paddle first translates a `forward`'s source, and 2.6 often fails at that. This skips it."""

    def forward(self, pixels: paddle.Tensor) -> paddle.Tensor:
        return _call(self.network, pixels * self.factor + self.offset)


@paddle.jit.not_to_static
def _call(network: nn.Layer, inputs: paddle.Tensor) -> paddle.Tensor:
    return network(inputs)


def export_model(model: Predictor, folder: Path, format: str) -> None:
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    if model.info.export == "onnx" or not isinstance(model, ExportPredictor | NetworkPredictor):
        raise UserError("That model is an export already. Give the checkpoint that it came from.")
    if format == "onnx":
        _require_converter()
    empty_folder(folder)
    images = _real_samples(model)
    difference = write_checked(model, folder, format, images)
    if format == "onnx" and isinstance(recogniser_for(model), GlyphRecogniser):
        reader = load_model(BUNDLED_READER)  # Without Paddle, the package's own would not run.
        write_checked(reader, folder / READER_FOLDER, format, _real_samples(reader)[:8])
    if model.folder and (model.folder / SEEN_FILE).exists():
        write_atomically(folder / SEEN_FILE, (model.folder / SEEN_FILE).read_bytes())
    log.info(f"On {len(images)} real samples, the outputs differ by {difference:.1e} at most.")


def write_checked(model: Predictor, folder: Path, format: str, images: np.ndarray) -> float:
    """Nothing reaches `folder` unless it agrees with the model. Returns the largest difference."""
    with ascii_scratch_folder() as draft:
        batch = model.batch if isinstance(model, ExportPredictor) else None
        if isinstance(model, ExportPredictor):
            for path in model.program.glob(f"{STEM}.*"):
                shutil.copy(path, draft)
        elif isinstance(model, NetworkPredictor):
            try:
                _save_program(model, draft, None)
            except UserError:
                _save_program(model, draft, batch := FIXED_BATCH)
                log.info(f"Paddle could save this network only for batches of {batch} pictures.")
        if format == "onnx":
            _convert_to_onnx(draft)
        model.info.model_copy(update={"export": format, "batch": batch}).write(draft / INFO_FILE)
        write_atomically(draft / "labels.txt", "".join(f"{n}\n" for n in model.info.class_names))
        difference = _compare(model, load_model(draft), images[:SAMPLES_CHECKED])
        folder.mkdir(exist_ok=True)
        for path in sorted(draft.iterdir(), key=lambda path: path.name == INFO_FILE):
            write_atomically(folder / path.name, path.read_bytes())
    return difference


def _compare(model: Predictor, exported: Predictor, images: np.ndarray) -> float:
    batches = [images, images[:1]]
    if model.task.takes_any_width:
        batches.append(np.dstack([images[:3], images[:3]]))
    worst = 0.0
    for batch in batches:
        expected = model.outputs(batch)
        try:
            found = exported.outputs(batch)
        except Exception as error:  # Each runtime has exception classes of its own.
            raise UserError(f"The export does not run. {explain_failure(error)}") from error
        difference = abs(expected - found).max() if expected.shape == found.shape else np.inf
        if not difference <= TOLERANCE * abs(expected).max():
            raise UserError(
                f"The export's outputs differ from the checkpoint's by {difference:.3g}, "
                "so it was not written."
            )
        worst = max(worst, difference)
    return worst


def _real_samples(model: Predictor) -> np.ndarray:
    """The model's own test pictures; if they are gone, MNIST's serve the check as well."""
    with suppress(UserError):
        if isinstance(samples := samples_for(model, None)[0], Samples):
            return samples.images[:SAMPLES_CHECKED]
    digits = read_mnist("t10k").images[:SAMPLES_CHECKED]
    return np.stack([cv2.resize(digit, model.info.image_size[::-1]) for digit in digits])


def _save_program(model: NetworkPredictor, folder: Path, batch: int | None) -> None:
    height, width = model.info.image_size
    pixels = InputSpec(
        [batch, 1, height, None if model.task.takes_any_width else width], name="pixels"
    )
    with on_device(model.device), without_paddle_warnings(), redirect_stdout(StringIO()):
        layer = (Untranslated if batch else WithScaling)(model)
        layer.eval()
        _forget_kept_results(layer, paddle.zeros([1, 1, height, width]))
        try:
            paddle.jit.save(layer, str(folder / STEM), [pixels])
        except Exception as error:  # It runs the user's own `forward`.
            message = f"Paddle cannot turn the network into a program. {explain_failure(error)}"
            raise UserError(message) from error
    (folder / f"{STEM}.pdiparams.info").unlink(missing_ok=True)


def _forget_kept_results(network: nn.Layer, pixels: paddle.Tensor) -> None:
    """After `self.features = x` in a `forward`, Paddle would hold x to that batch's shape."""
    before = {layer: dict(layer._buffers) for layer in network.sublayers()}
    with paddle.no_grad():
        network(pixels)
    for layer, buffers in before.items():
        for name in [name for name, now in layer._buffers.items() if now is not buffers.get(name)]:
            delattr(layer, name)


def _require_converter() -> None:
    """Say why paddle2onnx cannot work here, rather than advise an install that would fail."""
    paddle_version = tuple(map(int, paddle.__version__.split(".")[:2]))
    obstacles = {
        "paddle2onnx has no build for Python 3.13 or later": sys.version_info >= (3, 13),
        f"paddle2onnx needs Paddle 3, and this is {paddle.__version__}": paddle_version < (3, 0),
    }
    if obstacle := next((reason for reason, holds in obstacles.items() if holds), None):
        raise UserError(f"ONNX export cannot work here: {obstacle}. --format paddle does.")
    require_onnx("paddle2onnx")
    require_onnx("onnxruntime")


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
        output = done.stdout + done.stderr
        if "DLL load failed" in output:
            raise UserError(
                f"ONNX export cannot work here: on Windows, paddle2onnx {version('paddle2onnx')} "
                f"does not load beside Paddle {paddle.__version__}. Use --format paddle, or export "
                "this run on Linux or in WSL."
            )
        raise UserError(f"paddle2onnx failed:\n{output[-600:]}")
    for path in inputs:
        path.unlink()
    _fold_constants(folder / f"{STEM}.onnx")


def _fold_constants(path: Path) -> None:
    """paddle2onnx stores weights as operations, where no quantiser looks for them."""
    import onnx
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath, options.log_severity_level = str(path), 3
    onnxruntime.InferenceSession(path.read_bytes(), options)
    model = onnx.load(path)
    del model.opset_import[1:]  # The runtime lists its own extensions, though none is used.
    onnx.save(model, path)
