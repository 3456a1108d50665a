"""Running an exported model. It takes float32 pixels [batch, 1, height, width] from 0 to 255."""

import shutil
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from paddle_mnist.checkpoint.predictor import INFO_FILE, ModelInfo, Predictor
from paddle_mnist.data.scaling import to_input
from paddle_mnist.errors import UserError
from paddle_mnist.files import ascii_scratch_folder
from paddle_mnist.runtime import core_count

STEM = "inference"  # Not "model": Paddle 3 would write its program over model.json.
READER_FOLDER = "reader"  # In a digit classifier's ONNX export, for its opinion on signs.
PROGRAM_FOLDER = "program"  # The export inside a run of the user's own Layer.
Compute = Callable[[np.ndarray], np.ndarray]


class ExportPredictor(Predictor):
    """A model that runs from a stored program, and so needs no Python code of its network."""

    def __init__(self, info: ModelInfo, program: Path) -> None:
        try:
            compute = _onnx(program) if info.export == "onnx" else _paddle(program)
        except UserError:
            raise
        except Exception as error:  # Each runtime has exception classes of its own.
            raise UserError(f"The export in {program} is damaged or incomplete: {error}") from error
        super().__init__(info, self._in_batches)
        self.program, self._run = program, compute
        self.batch = ModelInfo.read(program / INFO_FILE).batch

    def _in_batches(self, images: np.ndarray) -> np.ndarray:
        pixels, size = to_input(images, "raw"), self.batch or len(images)
        parts = (pixels[at : at + size] for at in range(0, len(pixels), size))
        filled = (np.resize(part, (size, *part.shape[1:])) for part in parts)
        return np.concatenate([self._run(part) for part in filled])[: len(images)]


def program_file(folder: Path) -> Path:
    by_paddle_2 = folder / f"{STEM}.pdmodel"
    return by_paddle_2 if by_paddle_2.exists() else folder / f"{STEM}.json"


def require_onnx(package: str) -> None:
    if find_spec(package) is None:
        raise UserError(f"ONNX needs a package that is not installed: pip install {package}")


def open_program(program: Path, weights: Path) -> Any:
    """A predictor of `paddle.inference`."""
    import paddle

    with ascii_scratch_folder() as scratch:
        files = [
            str(path) if str(path).isascii() else shutil.copy(path, scratch / f"copy{path.suffix}")
            for path in (program.absolute(), weights.absolute())
        ]
        config = paddle.inference.Config(*map(str, files))
        config.disable_glog_info()
        config.disable_mkldnn()  # With it, Paddle 3.3 crashes on a convolution before a leaky ReLU.
        config.set_cpu_math_library_num_threads(core_count())
        return paddle.inference.create_predictor(config)


def _onnx(folder: Path) -> Compute:
    require_onnx("onnxruntime")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = core_count(), 3
    session = onnxruntime.InferenceSession((folder / f"{STEM}.onnx").read_bytes(), options)
    return lambda pixels: session.run(None, {"pixels": pixels})[0]


def _paddle(folder: Path) -> Compute:
    predictor = open_program(program_file(folder), folder / f"{STEM}.pdiparams")

    def compute(pixels: np.ndarray) -> np.ndarray:
        predictor.get_input_handle("pixels").copy_from_cpu(pixels)
        predictor.run()
        return predictor.get_output_handle(predictor.get_output_names()[0]).copy_to_cpu()

    return compute
