"""Train, compare and use handwritten-digit models with PaddlePaddle.

    import paddle_mnist as pm

    run = pm.train("fc")
    pm.read("img.png").text

Paddle is imported when it is first needed, which keeps `--help` quick.
"""

import zlib  # noqa: F401 (Paddle 2.6 brings a zlib of its own, which crashes if it is loaded first.)
from importlib import import_module
from typing import TYPE_CHECKING, Any

from paddle_mnist.errors import UserError
from paddle_mnist.version import __version__

if TYPE_CHECKING:
    from paddle_mnist.api import compare, inspect, show_samples, sweep, train
    from paddle_mnist.data.dataset import IdxDataset
    from paddle_mnist.ops.accelerate import accelerated
    from paddle_mnist.reading.spreadsheet import save_sheet, sheet_rows
    from paddle_mnist.using import load, read, read_all

__all__ = [
    "IdxDataset",
    "UserError",
    "__version__",
    "accelerated",
    "compare",
    "inspect",
    "load",
    "read",
    "read_all",
    "save_sheet",
    "sheet_rows",
    "show_samples",
    "sweep",
    "train",
]
_WITHOUT_PADDLE = {
    **dict.fromkeys(["load", "read", "read_all"], "using"),
    **dict.fromkeys(["save_sheet", "sheet_rows"], "reading.spreadsheet"),
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'paddle_mnist' has no attribute '{name}'")
    import_module("paddle_mnist.console").show_messages()
    module = _WITHOUT_PADDLE.get(name)
    if module is None:
        import_module("paddle_mnist.runtime").start()
        module = {"IdxDataset": "data.dataset", "accelerated": "ops.accelerate"}.get(name, "api")
    return getattr(import_module(f"paddle_mnist.{module}"), name)


def __dir__() -> list[str]:
    return __all__
