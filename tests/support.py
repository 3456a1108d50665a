"""What several test files use."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pytest

import paddle_mnist as pm
from paddle_mnist.checkpoint.weights import read_weights
from paddle_mnist.errors import Stopped
from paddle_mnist.runs.history import History

ROOT = Path(__file__).parents[1]
ENGINES = ["loop", "fit"]
TINY = {"steps": 12, "batch_size": 50}
loopback = build_opener(ProxyHandler({}))


def write_npz(path, train=None, test=None):
    halves = {name: half for name, half in {"train": train, "test": test}.items() if half}
    arrays = {f"x_{name}": half.images for name, half in halves.items()}
    np.savez(path, **arrays, **{f"y_{name}": half.labels for name, half in halves.items()})
    return path


def tool(name, *arguments):
    return [sys.executable, str(ROOT / "tools" / f"{name}.py"), *map(str, arguments)]


def run_tool(name, *arguments):
    return subprocess.run(tool(name, *arguments), capture_output=True, text=True, timeout=120)


def assert_same_weights(one, other, tolerance=0):
    one, other = (read_weights(Path(run) / "model.pdparams") for run in (one, other))
    assert one.keys() == other.keys()
    for key in one:
        np.testing.assert_allclose(one[key], other[key], rtol=0, atol=tolerance, err_msg=key)


def stop_at(step, monkeypatch, interrupt=lambda: signal.raise_signal(signal.SIGINT), **options):
    """Train until Ctrl-C arrives during a step."""
    count = History.on_train_batch_end

    def count_and_interrupt(self, *arguments):
        count(self, *arguments)
        if self.progress.step == step:
            interrupt()

    with monkeypatch.context() as patch, pytest.raises(Stopped) as caught:
        patch.setattr(History, "on_train_batch_end", count_and_interrupt)
        pm.train(**options)
    return caught.value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError):
            if result := condition():
                return result
        time.sleep(0.01)
    raise TimeoutError


@contextmanager
def running(command, **options):
    """A process, which is killed with all its children at the end."""
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, 9)


@contextmanager
def serving(folder=None):
    """The address of a running pad, and its process."""
    command = tool("serve", "--port", 0, "--no-open")
    with running(command, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        words = (word for line in process.stderr for word in line.split())
        yield next(word for word in words if "http://" in word), process


@contextmanager
def browser_page():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("there is no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=path, args=[offline]).new_page()
