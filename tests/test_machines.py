"""What differs on other people's machines. CI runs this file on each supported Paddle."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import paddle
import pytest
from support import ROOT

import paddle_mnist as pm
from paddle_mnist import runtime


def python_lines(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S)


def in_a_new_process(code):
    """Which library is loaded first matters, and pytest has loaded many."""
    shutil.copy(ROOT / "img.png", ".")
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=environment
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_the_readmes_python_lines_and_an_export():
    (lines,) = python_lines("README.md")
    more = "print(pm.load(run.export('out')).read('img.png').text, run.read('img.png').text)"
    assert in_a_new_process(lines + more) == ["7", "7"]


@pytest.mark.slow
def test_the_lines_on_ones_own_code():
    network, training = python_lines("docs/own-code.md")
    Path("mynet.py").write_text(network)
    more = "print(run.test_accuracy, pm.train('mynet.py:Net', steps=200).test_accuracy)"
    assert min(map(float, in_a_new_process(training + more))) > 0.9


def test_paddle_gets_only_ascii_paths_under_a_chinese_user_name(finished, monkeypatch):
    """On Windows it can open no others."""
    for folder in ("张三/Temp", "Public"):
        Path(folder).mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(Path("张三/Temp").resolve()))
    monkeypatch.setenv("PUBLIC", str(Path("Public").resolve()))
    paths, save, configure = [], paddle.jit.save, paddle.inference.Config
    monkeypatch.setattr(paddle.jit, "save", lambda *a: paths.append(a[1]) or save(*a))
    monkeypatch.setattr(paddle.inference, "Config", lambda *a: paths.extend(a) or configure(*a))
    assert pm.load(finished.export("张三/导出")).evaluate().accuracy == finished.test_accuracy
    assert len(paths) == 5 and all(map(str.isascii, paths))


def test_onnx_says_why_it_cannot_work(finished, monkeypatch):
    monkeypatch.setattr(paddle, "__version__", "2.6.2")
    with pytest.raises(pm.UserError, match=r"cannot work here: paddle2onnx .*--format paddle"):
        finished.export("out", "onnx")


@pytest.mark.parametrize(
    ("python", "advice"),
    [((3, 13, 2), "pip install paddlepaddle"), ((3, 15, 1), "Use Python 3.13")],
)
def test_without_paddle_the_advice_can_be_followed(python, advice, monkeypatch):
    monkeypatch.setattr(runtime, "find_spec", lambda _: None)
    monkeypatch.setattr(runtime, "sys", SimpleNamespace(version_info=python))
    with pytest.raises(pm.UserError, match=advice):
        runtime.start.__wrapped__()


def test_a_missing_cuda_library_is_named(monkeypatch):
    def fail(*_):
        raise RuntimeError("(PreconditionNotMet) The library (cudnn64_8.dll) is not configured")

    flags = {}
    monkeypatch.setattr(paddle, "set_flags", flags.update)
    monkeypatch.setattr(paddle.nn.functional, "conv2d", fail)
    with pytest.raises(pm.UserError, match=r"cudnn64_8.dll did not load.*--device cpu"):
        runtime._prepare_gpu()
    assert flags == {"FLAGS_cudnn_deterministic": True}
