"""Sharing memory between Paddle and numpy."""

from collections.abc import Sequence
from types import SimpleNamespace

import cv2
import numpy as np
import paddle
from paddle import _C_ops

CPU = paddle.CPUPlace()


def is_shareable(tensor: object) -> bool:
    """Whether `view` works on this value."""
    return (
        isinstance(tensor, paddle.Tensor)
        and tensor.dtype == paddle.float32
        and tensor.is_dense()
        and tensor.place.is_cpu_place()
    )


def view(tensor: paddle.Tensor) -> np.ndarray:
    """A writable array over a float32 CPU tensor's own memory. DLPack would need Paddle 3."""
    owner = tensor.detach()  # It keeps the memory even if the tensor is given another.
    if not owner.is_contiguous():
        owner = owner.contiguous()
    interface = {
        "data": (owner.data_ptr(), False),
        "shape": tuple(owner.shape),
        "typestr": "<f4",
        "version": 3,
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=owner))


def empty(shape: Sequence[int]) -> tuple[paddle.Tensor, np.ndarray]:
    """A new tensor, and the array through which to fill it."""
    tensor = _C_ops.empty(shape, paddle.float32, CPU)  # `paddle.empty` spends longer on checks.
    return tensor, view(tensor)


def from_paddle_order(x: np.ndarray) -> np.ndarray:
    """A copy; [batch, channels, height, width] becomes [height, width, batch, channels]."""
    if x.ndim < 4:
        return x.copy()
    batch, channels, height, width = x.shape
    return cv2.transpose(x.reshape(batch * channels, -1)).reshape(height, width, batch, channels)


def to_paddle_order(x: np.ndarray, out: np.ndarray) -> None:
    if x.ndim < 4:
        out[...] = x
    else:
        pixels = x.shape[0] * x.shape[1]
        cv2.transpose(x.reshape(pixels, -1), dst=out.reshape(-1, pixels))
