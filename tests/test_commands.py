import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from support import ROOT, run_tool

from paddle_mnist.cli import main

RUN_FILES = {
    *(
        "model.pdparams",
        "model.json",
        "seen.bin",
        "config.yaml",
        "metrics.json",
        "checkpoint",
        "report.html",
    ),
    *("per_class_accuracy.png", "confusion_matrix.png", "curves.png", "mistakes.png"),
}


def call(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def python(code):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=environment
    )


def test_train_then_the_command_that_it_prints():
    shutil.copy(ROOT / "img.png", ".")
    done = run_tool("train", "--model", "fast", "-o", "steps=40", "--output", "my run; 一")
    assert {path.name for path in Path("my run; 一").iterdir()} == RUN_FILES
    assert done.stdout.count("\n") == 1 and "test accuracy 9" in done.stdout
    assert (
        "warn" not in done.stderr.lower()
        and "visualdl --logdir log --disable-telemetry" in done.stderr
    )

    _, *infer = shlex.split(done.stderr.split("Read:")[1])
    read = subprocess.run([sys.executable, *infer, "--json"], capture_output=True, text=True)
    assert (
        json.loads(read.stdout)["text"]
        == json.loads(call("infer", "img.png", "--json").stdout)["text"]
    )


def test_eval_repeats_the_runs_figures(finished):
    figures = json.loads(call("eval", "--checkpoint", finished.path, "--json").stdout)
    assert figures == {key: finished.metrics[key] for key in figures}
    (folder,) = Path("output").iterdir()
    assert {path.name for path in folder.iterdir()} == {
        name for name in RUN_FILES if name.endswith((".png", ".html", "metrics.json"))
    }


def test_model_picks_the_newest_finished_run(finished):
    for name in ("old", "new", "unfinished"):
        shutil.copytree(finished.path, f"output/{name}", copy_function=shutil.copy)
    os.utime("output/old/metrics.json", (0, 0))
    Path("output/unfinished/metrics.json").unlink()
    assert "Model: output/new" in call("infer", ROOT / "img.png", "--model", "fast").stderr


def test_compare_and_inspect_print_a_table_and_draw_a_chart(finished):
    assert f"{finished.test_accuracy:.2%}" in call("compare", finished.path, "--output", "a").stdout
    assert "64×20×7×7" in call("inspect", "--model", "course_cnn", "--output", "b").stdout
    assert all(Path(path).read_bytes()[1:4] == b"PNG" for path in ("a/curves.png", "b/samples.png"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train --model cnnn", "Did you mean 'cnn'"),
        ("train --device gpu:7", "--device cpu"),
        ("train --device abacus", "no device"),
        ("train -c nothing.yaml", "no config file"),
        ("train --resume nothing", "not a run folder"),
        ("train -o validation_size=60000", "too few"),
        ("train -o network.hidden=[0]", "hidden"),
        ("train --model linear -o loss=cross_entropy", "Use squared_error"),
        ("eval --checkpoint nothing", "no checkpoint"),
        ("eval --model cnn", "no finished cnn run"),
    ],
)
def test_a_mistake_gets_a_message(arguments, message):
    result = call(*arguments.split())
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


def test_help_imports_nothing_heavy():
    done = python(
        "import sys; from paddle_mnist.cli import main\n"
        "for name in main.commands: main([name, '--help'], standalone_mode=False)\n"
        "assert not {'paddle', 'numpy', 'pydantic', 'matplotlib'} & set(sys.modules)"
    )
    assert done.returncode == 0, done.stderr


def test_without_paddle_a_command_says_how_to_install_it():
    hide = "import sys; sys.modules['paddle'] = None"
    done = python(f"{hide}; from paddle_mnist.cli import main; main(['infer', 'img.png'])")
    assert "pip install paddlepaddle" in done.stderr and "Traceback" not in done.stderr


def test_importing_changes_nothing_global():
    done = python(
        "import logging, random, warnings, matplotlib, numpy\n"
        "state = lambda: (list(warnings.filters), random.getstate(), list(logging.root.handlers),\n"
        "    numpy.random.get_state()[1].tolist(), dict(dict.items(matplotlib.rcParams)))\n"
        "before = state()\n"
        "import paddle_mnist as pm; pm.train; pm.IdxDataset\n"
        "assert state() == before"
    )
    assert (done.returncode, done.stderr) == (0, "")
