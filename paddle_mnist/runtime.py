"""Starting Paddle, and where it runs."""

import logging
import os
import re
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from paddle_mnist.errors import UserError

# Ctrl-C, `kill`, and a terminal that is closed. Windows lacks the last.
STOP_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]
NEWEST_PYTHON = (3, 13)  # for which Paddle has a build


@cache
def start() -> None:
    """Import Paddle without its noise, or say how to install it."""
    if find_spec("paddle") is None:
        if sys.version_info[:2] > NEWEST_PYTHON:
            raise UserError(
                "PaddlePaddle is not installed, and has no build for this Python. "
                "Use Python {}.{}; docs/setup.md says how.".format(*NEWEST_PYTHON)
            )
        raise UserError(
            "PaddlePaddle is not installed. Install one of its two builds:\n"
            "  pip install paddlepaddle       (CPU)\n"
            "  pip install paddlepaddle-gpu   (NVIDIA GPU; see docs/setup.md)"
        )
    os.environ.setdefault("GLOG_minloglevel", "2")  # Of its C++ part's remarks, only errors.
    # Paddle would set up the root logger, unless that seems to have been done.
    logging.root.addHandler(placeholder := logging.NullHandler())
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            import_module("paddle")
    finally:
        logging.root.removeHandler(placeholder)


@contextmanager
def without_paddle_warnings() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"(paddle|visualdl)\.")
        yield


@contextmanager
def on_device(name: str) -> Iterator[None]:
    """Make `name` Paddle's device for a while. `auto` is the GPU where there is one."""
    start()
    import paddle

    before = paddle.get_device()
    if name != before:
        _switch_to(name)
    try:
        yield
    finally:
        if paddle.get_device() != before:
            paddle.set_device(before)


def moved_here(network: Any) -> Any:
    """The Layer, with its weights moved to the current device if they were made on another."""
    import paddle

    here = str(paddle.empty([1]).place)
    if any(str(tensor.place) != here for tensor in network.state_dict().values()):
        empty = [  # An LSTM has such a buffer, and `to` fails on it.
            (layer._buffers, name, layer._buffers.pop(name))
            for layer in network.sublayers(include_self=True)
            for name, buffer in list(layer._buffers.items())
            if buffer is not None and not buffer._is_initialized()
        ]
        network.to(device=paddle.get_device())
        for buffers, name, buffer in empty:
            buffers[name] = buffer
    return network


def _switch_to(name: str) -> None:
    import paddle

    gpus = paddle.device.cuda.device_count() if paddle.is_compiled_with_cuda() else 0
    if name == "auto":
        name = "gpu" if gpus else "cpu"
    if (match := re.fullmatch(r"gpu(?::(\d+))?", name)) and int(match[1] or 0) >= gpus:
        raise UserError(f"Paddle sees {gpus} GPUs. Use --device cpu, or see docs/setup.md.")
    try:
        paddle.set_device(name)
    except ValueError:
        raise UserError(f"Paddle has no device '{name}'. Use cpu, gpu or gpu:N.") from None
    if match:
        _prepare_gpu()


@cache
def _prepare_gpu() -> None:
    """Paddle opens CUDA's libraries only when it needs them, and then fails with a C++ trace."""
    import paddle

    paddle.set_flags({"FLAGS_cudnn_deterministic": True})  # Or resuming would not be exact.
    try:
        ones = paddle.ones([1, 1, 2, 2])
        (paddle.nn.functional.conv2d(ones, ones) @ ones[:, :, :1]).numpy()
    except (RuntimeError, OSError, ValueError) as error:
        missing = re.search(r"[\w-]*(cudnn|cublas|cudart)[\w.]*", str(error))
        raise UserError(
            f"Paddle cannot use the GPU: {missing[0] if missing else 'a library'} did not load. "
            f"This build needs CUDA {paddle.version.cuda()} and cuDNN {paddle.version.cudnn()}; "
            "see docs/setup.md. Meanwhile, --device cpu works."
        ) from error


@cache
def core_count() -> int:
    """The cores that this process may use, shared out among the ranks on this machine."""
    from loky import cpu_count  # Unlike os.cpu_count, it knows a container's quota.

    return max(1, cpu_count() // int(os.environ.get("PADDLE_LOCAL_SIZE", 1)))


def is_writing_rank() -> bool:
    """Of the processes that `paddle.distributed.launch` starts, only the first writes."""
    return int(os.environ.get("PADDLE_TRAINER_ID", 0)) == 0
