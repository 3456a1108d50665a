"""`.pdparams` and `.pdopt` files. They are pickles, and `paddle.load` would run code in them."""

import io
import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from paddle import nn

from paddle_mnist.errors import UserError
from paddle_mnist.files import write_atomically
from paddle_mnist.pickles import HoldsCodeError, unpickle

Weights = dict[str, np.ndarray]

LARGEST_FILE = 2 << 30  # bytes


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    """Save tensors or arrays in the form that `paddle.load` reads."""
    buffer = io.BytesIO()
    _Pickler(buffer, protocol=4).dump({key: np.asarray(value) for key, value in arrays.items()})
    write_atomically(path, buffer.getvalue())


def read_arrays(path: Path) -> Weights:
    """The arrays in a file, by name."""
    if not path.is_file():
        raise UserError(f"{path} is missing.")
    if not 0 < (size := path.stat().st_size) <= LARGEST_FILE:
        raise UserError(f"{path} is {'over the limit of 2 GB' if size else 'empty'}.")
    try:
        with path.open("rb") as file:
            content = unpickle(file)
    except HoldsCodeError as error:
        raise UserError(f"{path} holds code ({error}), not just weights. None was run.") from None
    except Exception as error:  # A damaged pickle can raise nearly anything.
        raise UserError(f"{path} is cut off, or is not a Paddle checkpoint.") from error
    if not isinstance(content, dict):
        raise UserError(f"{path} is not a state dict. Save network.state_dict() instead.")
    for key in ("model", "net", "state_dict", "model_state_dict"):  # Saved beside other things.
        content = content[key] if isinstance(content.get(key), dict) else content
    # Paddle writes some tensors as (name, array).
    values = {str(k): v[-1] if isinstance(v, tuple) and v else v for k, v in content.items()}
    return {key: value for key, value in values.items() if isinstance(value, np.ndarray)}


def read_weights(path: Path) -> Weights:
    weights = read_arrays(path)
    optimizer_slots = ("_moment1_", "_moment_", "_velocity_")
    if path.suffix.lower() == ".pdopt" or any(s in key for key in weights for s in optimizer_slots):
        raise UserError(f"{path} holds an optimizer's state. Give the .pdparams file instead.")
    if not weights:
        raise UserError(f"{path} holds no weights.")
    for key, array in weights.items():
        if array.dtype.kind not in "fiub" or not np.isfinite(array).all():
            raise UserError(f"{path} is damaged: {key} holds values that are not numbers.")
    return weights


def set_weights(network: nn.Layer, weights: Weights, origin: object) -> None:
    """Load all of the weights or none. Paddle alone would only warn, and load a part."""
    state = network.state_dict()
    for key in [*state, *weights]:
        has, needs = (
            list(side[key].shape) if key in side else "absent" for side in (weights, state)
        )
        if has != needs:
            raise UserError(
                f"{origin} holds the weights of another network: "
                f"{key} is {has} there, and {needs} in this one."
            )
    for key, tensor in state.items():
        tensor.set_value(np.array(weights[key], tensor.numpy().dtype, order="C"))


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Name no private numpy module, so that numpy 1 opens what numpy 2 wrote."""
        if not isinstance(value, np.ndarray):
            return NotImplemented
        return np.ndarray, ((0,),), (1, value.shape, value.dtype, False, value.tobytes())
