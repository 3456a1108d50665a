"""Opening a pickle without running the code that it may hold, as `pickle.load` would."""

import pickle
from collections import OrderedDict
from typing import IO, Any

import numpy as np


class HoldsCodeError(Exception):
    """The pickle asks for more than arrays and plain values. The message says what."""


def unpickle(stream: IO[bytes]) -> Any:
    """Arrays and plain values, in lists, tuples and dicts. Damage can raise nearly anything."""
    return _Unpickler(stream, encoding="latin-1").load()  # Python 2 kept arrays' bytes as text.


def _blank_array(*_: object) -> np.ndarray:
    """The pickle's next instruction fills it, from bytes that must really be in the file."""
    return np.empty(0)


def _plain_type(code: str, *_: object) -> np.dtype:
    dtype = np.dtype(code, copy=True)
    if dtype.kind not in "fiubU":
        raise HoldsCodeError(f"arrays of {dtype}")
    return dtype


def _array(content: bytes, dtype: np.dtype, shape: tuple[int, ...], order: Any) -> np.ndarray:
    return np.frombuffer(content, _plain_type(dtype.str)).reshape(shape, order=order)


def _scalar(dtype: np.dtype, content: bytes | str) -> object:
    content = content.encode("latin-1") if isinstance(content, str) else content
    return _array(content, dtype, (), "C").item()


_ALLOWED = {
    "numpy.ndarray": _blank_array,
    "numpy.dtype": _plain_type,
    "numpy.core.multiarray._reconstruct": _blank_array,
    "numpy.core.multiarray.scalar": _scalar,
    "numpy.core.numeric._frombuffer": _array,
    "collections.OrderedDict": OrderedDict,
    "builtins.tuple": tuple,
    # Pickle's protocol 2, which old Paddle versions use, spells bytes and tuple so.
    "_codecs.encode": lambda text, _: text.encode("latin-1"),
    "__builtin__.tuple": tuple,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        wanted = f"{module}.{name}".replace("numpy._core.", "numpy.core.")  # renamed in numpy 2
        if wanted not in _ALLOWED:
            raise HoldsCodeError(f"{module}.{name}")
        return _ALLOWED[wanted]
