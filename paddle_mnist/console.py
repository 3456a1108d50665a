"""Messages to the user. They go to stderr, so that stdout carries results alone."""

import logging
import os
import shlex
import subprocess
import sys
from typing import TextIO


def in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def stream() -> TextIO:
    """A notebook paints stderr red, as if something had failed."""
    return sys.stdout if in_notebook() else sys.stderr


class _AboveTheBar(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        tqdm.write(self.format(record), file=stream())


def show_messages() -> None:
    """Print the package's own log, unless the user has set it up in another way."""
    logger = logging.getLogger("paddle_mnist")
    if not logger.handlers:
        logger.addHandler(_AboveTheBar())
        logger.propagate = False
        logger.setLevel(logger.level or logging.INFO)


def table(rows: list[list[str]]) -> str:
    """Rows as aligned text; the first is the header."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return "\n".join(lines)


def shell_words(*words: object) -> str:
    """A command, safe to paste into this system's shell."""
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)([str(w) for w in words])
