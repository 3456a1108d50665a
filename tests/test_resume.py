import errno
import json
import os
import random
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import ROOT, TINY, assert_same_weights, running, stop_at, tool, wait_for, write_npz
from visualdl import LogReader

import paddle_mnist as pm
from paddle_mnist.files import new_folder

# Dropout, augmentation, batch norm and a schedule: all that could make a resumed run differ.
RANDOM = {"model": "best", "network": {"stages": [[8], [8]], "dropout": 0.3}, "batch_size": 50}


pytestmark = pytest.mark.usefixtures("without_charts")


def saved_step(run):
    return json.loads(Path(run, "checkpoint/state.json").read_text())["step"]


def logged(run, tag="loss/train"):
    (file,) = Path("log", run).glob("vdlrecords.*")
    return [
        (point.id, point.value) for point in LogReader(file_path=str(file)).get_data("scalar", tag)
    ]


def assert_same_run(one, other):
    assert_same_weights(one, other)
    for key in ("curve", "validations", "test_accuracy"):
        assert pm.load(one).metrics[key] == pm.load(other).metrics[key]
    assert logged(one) == logged(other)


@pytest.mark.parametrize(
    ("engine", "optimizer", "fast_ops"),
    [
        ("loop", "muon", True),
        ("fit", "adam", True),
        ("fit", "muon", False),
        ("loop", "momentum", True),
        ("fit", "adagrad", True),
        ("loop", "rmsprop", True),
        ("fit", "adamw", True),
    ],
)
def test_resume_is_exact(engine, optimizer, fast_ops, small, monkeypatch):
    settings = RANDOM | {"dataset": small, "train_size": 200, "steps": 11, "seed": 7}
    settings |= {"engine": engine, "optimizer": optimizer, "fast_ops": fast_ops}
    pm.train(output="whole", **settings)
    stop_at(3, monkeypatch, output="pieces", **settings)
    stop_at(8, monkeypatch, resume="pieces")  # This one is the end of an epoch.
    assert saved_step("pieces") == 8
    pm.train(resume="pieces")
    assert_same_run("whole", "pieces")


def test_the_best_weights_and_the_patience_outlast_a_stop(small, monkeypatch):
    settings = {"dataset": small, "train_size": 60, "batch_size": 20, "schedule": "constant"}
    settings |= {"epochs": 60, "learning_rate": 0.02, "early_stopping": 3, "keep": "best"}
    whole = pm.train(output="whole", **settings)
    stop_at(whole.metrics["kept_step"] + 4, monkeypatch, output="pieces", **settings)
    stop_at(whole.metrics["steps"], monkeypatch, resume="pieces")
    pm.train(resume="pieces")
    assert_same_run("whole", "pieces")


@pytest.mark.parametrize(
    ("pause", "step", "message"), [(0.02, 5, "and saved"), (1.1, 0, "5 steps")]
)
def test_a_second_ctrl_c_tells_the_truth(pause, step, message, small, monkeypatch):
    def twice():
        signal.raise_signal(signal.SIGINT)
        time.sleep(pause)
        signal.raise_signal(signal.SIGINT)

    stopped = stop_at(5, monkeypatch, twice, model="softmax", dataset=small, output="run", **TINY)
    assert saved_step("run") == step and message in str(stopped)


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["loop", "fit"])
def test_real_kills_at_random_moments(engine, small):
    settings = RANDOM | {"dataset": str(small), "steps": 150, "engine": engine}
    pm.train(output="whole", **settings)
    options = ["-c", "whole/config.yaml", "-o", "save_every_seconds=0.03", "--output", "killed"]
    moments, step = random.Random(engine), -1
    for number in (signal.SIGKILL, signal.SIGTERM, signal.SIGKILL, signal.SIGHUP):
        with running(tool("train", *options), stderr=subprocess.PIPE, text=True) as process:
            wait_for(lambda before=step: saved_step("killed") > before)
            time.sleep(moments.uniform(0, 0.08))
            process.send_signal(number)
            messages = process.communicate()[1]
        assert process.returncode != 0
        assert ("train.py --resume killed" in messages) == (number != signal.SIGKILL)
        options, step = ["--resume", "killed"], saved_step("killed")
    pm.train(resume="killed")
    assert_same_run("whole", "killed")


@pytest.mark.parametrize("failing_write", range(3))
def test_a_full_disk_leaves_the_last_checkpoint_whole(failing_write, small, monkeypatch):
    settings = {"model": "softmax", "dataset": small, "save_every_seconds": 0, **TINY}
    pm.train(output="whole", **settings)
    stop_at(4, monkeypatch, output="full", **settings)
    writes = iter(range(99))

    def fsync(_):
        if next(writes) == failing_write:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(pm.UserError, match="No space left"):
        patch.setattr(os, "fsync", fsync)
        pm.train(resume="full")
    assert saved_step("full") == 4
    pm.train(resume="full")
    assert_same_run("whole", "full")


def test_a_run_killed_before_its_first_save_or_moved_without_its_log(finished):
    Path("early").mkdir()
    shutil.copy(finished.path / "config.yaml", "early")
    shutil.copytree(finished.path, "late")
    Path("late/metrics.json").unlink()
    for run in ("early", "late"):
        pm.train(resume=run)
        assert_same_weights(run, finished.path)
    assert logged("early") == logged("late")


def test_refusals(mnist, monkeypatch):
    data = write_npz("data.npz", mnist.train[:200], mnist.test[:50])
    stop_at(2, monkeypatch, model="softmax", dataset=data, output="run", **TINY)
    with pytest.raises(pm.UserError, match="already holds a run"):
        pm.train("softmax", dataset=data, output="run")
    with pytest.raises(pm.UserError, match="not an empty folder"):
        pm.train("softmax", dataset=data, output="log")
    with pytest.raises(pm.UserError, match="seed cannot change"):
        pm.train(resume="run", seed=5)
    with pytest.raises(pm.UserError, match="has not finished"):
        pm.load("run")
    write_npz(data, mnist.train[1:201], mnist.test[:50])
    with pytest.raises(pm.UserError, match="have changed"):
        pm.train(resume="run")
    moved = write_npz("moved.npz", mnist.train[:200], mnist.test[:50])
    assert pm.train(resume="run", dataset=moved).metrics["steps"] == TINY["steps"]


def test_runs_started_together_never_share_a_folder():
    with ThreadPoolExecutor(8) as pool:
        folders = list(pool.map(lambda _: new_folder(Path("output"), "run"), range(64)))
    assert len(set(folders)) == 64


@pytest.mark.parametrize("stage", ["finished", "stopped"])
@pytest.mark.parametrize("format", [1, 2])
def test_each_format_opens_and_resumes(format, stage):
    """The fixtures are one run, whole and stopped midway. They must never be made anew."""
    fixtures = ROOT / f"tests/fixtures/format_{format}"
    run = pm.train(resume=shutil.copytree(fixtures / stage, "run"))
    assert_same_weights("run", fixtures / "finished", tolerance=1e-4)
    stored = json.loads((fixtures / "finished/metrics.json").read_text())
    assert run.evaluate().accuracy == pytest.approx(stored["test_accuracy"], abs=0.001)
    assert pm.compare(run, fixtures / "finished").rows[0][-1] == "seconds"
