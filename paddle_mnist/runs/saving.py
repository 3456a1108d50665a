"""Saving a run as it goes, and when it is asked to stop."""

import ctypes
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from paddle_mnist.config import CUSTOM, MODEL_FILE, Config
from paddle_mnist.errors import Stopped
from paddle_mnist.runs.history import BetweenSteps
from paddle_mnist.runs.ranks import Ranks
from paddle_mnist.runs.state import Progress
from paddle_mnist.runtime import STOP_SIGNALS

SAME_PRESS = 1  # seconds. A second Ctrl-C within it is a bounce, or a launcher passing it on.
WINDOW_CLOSED, WINDOWS_PATIENCE = 2, 5  # Its CTRL_CLOSE_EVENT; the seconds that it then waits.


class Saver(BetweenSteps):
    def __init__(
        self,
        save: Callable[[], None],
        config: Config,
        progress: Progress,
        folder: Path,
        ranks: Ranks,
    ) -> None:
        super().__init__()
        self.save, self.config = save, config
        self.progress, self.folder, self.ranks = progress, folder, ranks
        self.saved_step, self.saved_at = progress.step, time.monotonic()
        self.asked_at: float | None = None

    def update(self) -> None:
        (stopping,) = self.ranks.sum([self.asked_at is not None])
        is_due = time.monotonic() - self.saved_at >= self.config.save_every_seconds
        if self.progress.step > self.saved_step and (stopping or is_due or self.progress.is_over):
            self.save()
            self.saved_step, self.saved_at = self.progress.step, time.monotonic()
        if stopping:
            raise self._stopped()

    @contextmanager
    def catching_signals(self) -> Iterator[None]:
        """A request to stop waits for the end of the step. A later Ctrl-C does not."""

        def ask_to_stop(number: int, _: object = None) -> None:
            if self.asked_at is None:
                self.asked_at = time.monotonic()
            elif number == signal.SIGINT and time.monotonic() - self.asked_at > SAME_PRESS:
                raise self._stopped()

        on_main_thread = threading.current_thread() is threading.main_thread()
        # `nohup` means to go on when the terminal is closed.
        wanted = [
            n
            for n in STOP_SIGNALS
            if n in STOP_SIGNALS[:2] or signal.getsignal(n) != signal.SIG_IGN
        ]
        previous = {n: signal.signal(n, ask_to_stop) for n in wanted if on_main_thread}
        try:
            with _on_window_closed(lambda: ask_to_stop(signal.SIGTERM)):
                yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler or signal.SIG_DFL)

    def _stopped(self) -> Stopped:
        config, steps_lost = self.config, self.progress.step - self.saved_step
        code = config.model if MODEL_FILE.fullmatch(config.model) else None
        objects = [*(["model"] if config.model == CUSTOM else []), *config.from_python]
        return Stopped(self.folder, steps_lost, self.progress.cannot_resume, code, objects)


@contextmanager
def _on_window_closed(action: Callable[[], None]) -> Iterator[None]:
    """Windows sends no signal. It calls a handler, and ends the process when that returns."""
    if sys.platform != "win32":
        yield
        return
    done = threading.Event()

    @ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_ulong)
    def handler(event: int) -> int:
        if event == WINDOW_CLOSED:
            action()
            done.wait(WINDOWS_PATIENCE)
        return 0  # Python's own handler sees to Ctrl-C.

    ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, 1)
    try:
        yield
    finally:
        done.set()
        ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, 0)
