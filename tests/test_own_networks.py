import json
import shutil
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import paddle
import pytest
import student
from click.testing import CliRunner
from paddle import nn
from support import ENGINES, ROOT, TINY, assert_same_weights, stop_at

import paddle_mnist as pm
from paddle_mnist.cli import main

pytestmark = pytest.mark.usefixtures("without_charts")


@pytest.fixture(autouse=True)
def homework(in_an_empty_folder):
    """It leaves a mark whenever it is imported."""
    source = (ROOT / "tests/student.py").read_text()
    Path("MyNet.py").write_text(f"{source}\nopen('imported', 'w').close()\n")


def call(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result


@pytest.mark.parametrize(
    ("name", "note", "engine"),
    [
        ("Flat", "flattened", "loop"),
        ("Rows", "[batch, height, width]", "fit"),
        ("Probabilities", "softmax", "fit"),
        ("ProbabilitiesOutsideTraining", "softmax", "loop"),
        ("MayGetLabel", "None for its label", "fit"),
        ("MustGetLabel", "item 1", "loop"),
        ("Squeezes", "lone picture", "loop"),
        ("SqueezesEarly", "lone picture", "fit"),
    ],
)
def test_each_style_trains_as_its_plain_form_does(name, note, engine, small):
    settings = {"dataset": small, "steps": 40, "batch_size": 32, "engine": engine}
    settings |= {"optimizer": "sgd", "learning_rate": 0.1}
    plain, styled = (pm.train(f"MyNet.py:{each}", **settings) for each in ("Plain", name))
    assert_same_weights(plain.path, styled.path, tolerance=2e-3)
    assert plain.metrics["adaptations"] == [] and note in " ".join(styled.metrics["adaptations"])
    assert pm.load(styled.path).evaluate().accuracy == styled.test_accuracy > 0.6
    assert pm.load(styled.path).read(ROOT / "img.png").text == plain.read(ROOT / "img.png").text
    weights = paddle.load(str(styled.path / "model.pdparams"))
    assert getattr(student, name)().set_state_dict(weights) == ([], [])


@pytest.mark.parametrize("activation", ["LeakyReLU", "ReLU6", "GELU", "Hardswish", "Mish"])
def test_a_convolution_before_any_activation_is_saved_as_a_program(activation, small):
    layers = nn.Conv2D(1, 4, 5, 3), getattr(nn, activation)(), nn.Flatten(), nn.Linear(256, 10)
    run = pm.train(nn.Sequential(*layers), dataset=small, **TINY)
    assert pm.load(run.path).evaluate().accuracy == run.test_accuracy


@pytest.mark.parametrize("engine", ENGINES)
def test_a_spatial_transformer_learns_its_warp(engine, small):
    run = pm.train(student.Warps(), dataset=small, steps=60, lr=0.02, engine=engine)
    assert abs(run.network.change.numpy()).max() > 0.01
    assert pm.load(run.path).evaluate().accuracy == run.test_accuracy > 0.6


def test_one_output_is_regression(small):
    run = pm.train("MyNet.py:OneOutput", dataset=small, steps=200, batch_size=32)
    assert run.metrics["history"][-1]["loss"] < 6 and 0.12 < run.test_accuracy < 0.4


@pytest.mark.parametrize("name", ["LeNet", pytest.param("resnet18", marks=pytest.mark.slow)])
def test_paddles_own_networks(name, mnist):
    data = [(half.images, half.labels) for half in (mnist.train[:400], mnist.test[:50])]
    run = pm.train(
        f"MyNet.py:{name}", dataset=data[0], test_dataset=data[1], steps=30, batch_size=16
    )
    assert pm.load(run.path).evaluate().accuracy == run.test_accuracy > 0.25


def test_every_command_works_without_the_source_and_imports_nothing(small):
    options = ["--dataset", small, "--lr", 0.02, "--batch-size", 32, "-o", "steps=100"]
    call("train", "--model", "MyNet.py:Probabilities", "-o", "network.channels=8", *options)
    run = pm.load("output/small-Probabilities-1")
    assert run.metrics["parameters"] == 8 * 26 + 16 + 288 * 10 + 10
    Path("imported").unlink()

    formats = ["paddle", *(["onnx"] if find_spec("paddle2onnx") else [])]
    for format in formats:
        call("export", "--checkpoint", run.path, "--format", format, "--output", format)
    for checkpoint in (run.path, *formats):
        figures = json.loads(call("eval", "--checkpoint", checkpoint, "--json").stdout)
        assert figures["test_accuracy"] == run.test_accuracy
    assert "img.png: 7" in call("infer", ROOT / "img.png", "--checkpoint", run.path).stdout
    assert (
        "MyNet.py:Probabilities"
        in call("compare", run.path, pm.train(dataset=small, **TINY).path).stdout
    )
    with pytest.raises(pm.UserError, match=r"--model FILE\.py:Class"):
        pm.train(init=run.path, dataset=small)
    assert not Path("imported").exists()

    tuned = pm.train("MyNet.py:Probabilities", init=run.path, dataset=small, steps=1)
    assert tuned.test_accuracy > run.test_accuracy - 0.1


def test_resuming_needs_the_code_named_again(small, monkeypatch):
    settings = {"model": "MyNet.py:Plain", "dataset": small, "network.channels": 3, **TINY}
    pm.train(output="whole", **settings)
    assert "MyNet.py:Plain" in str(stop_at(5, monkeypatch, output="pieces", **settings))
    Path("imported").unlink()
    with pytest.raises(pm.UserError, match=r"--model FILE\.py:Class"):
        pm.train(resume="pieces")
    assert not Path("imported").exists()
    assert_same_weights("whole", pm.train("MyNet.py:Plain", resume="pieces").path)


def test_a_config_finds_the_file_beside_it(small):
    Path("work").mkdir()
    shutil.move("MyNet.py", "work")
    Path("work/mine.yaml").write_text("model: MyNet.py:Plain\nsteps: 3")
    first = pm.train(config="work/mine.yaml", dataset=small)
    assert_same_weights(first.path, pm.train(config=first.path / "config.yaml").path)


def test_runs_of_one_layer_keep_their_own_weights(small):
    layer = student.Plain()
    first = pm.train(layer, dataset=small, steps=60, learning_rate=0.02)
    assert np.array_equal(layer.out.weight, first.network.out.weight)  # It is trained in place.
    ruin = {"dataset": small, "steps": 2, "learning_rate": 5}
    runs = [first, pm.train(layer, **ruin), pm.train(first.network, **ruin)]
    opened = [pm.load(run.path, network=layer) for run in runs]
    assert first.test_accuracy > runs[1].test_accuracy + 0.2
    for run, again in zip(runs, opened, strict=True):
        assert run.evaluate().accuracy == again.evaluate().accuracy == run.test_accuracy
    assert pm.load(first.export("out")).evaluate().accuracy == first.test_accuracy


class Unsaveable(student.Plain):
    def forward(self, x):
        return super().forward(paddle.to_tensor(np.sqrt(np.array(x.tolist(), "float32"))))


@pytest.mark.parametrize("engine", ENGINES)
def test_a_network_that_paddle_cannot_save_as_a_program_still_trains(engine, small):
    run = pm.train(Unsaveable(), dataset=small, engine=engine, **TINY)
    with pytest.raises(pm.UserError, match="your own Layer"):
        pm.load(run.path)
    assert pm.load(run.path, network=Unsaveable()).evaluate().accuracy == run.test_accuracy


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda: student.Plain(7), r"returns shape \[5, 7\]"),
        (lambda: nn.Linear(500, 10), "fails on pictures"),
        (lambda: student.FixedBatch(), "only on batches of 64"),
        (lambda: nn.Flatten(), "no weights"),
        (lambda: student.Plain, "such as MyNet"),
        (lambda: "MyNet.py:Plane", "Did you mean 'Plain'"),
        (lambda: "MyNet.py", "which class"),
        (lambda: "absent.py:Net", "no file absent.py"),
        (lambda: "broken.py:Net", r"NameError(.|\n)*broken.py, line 2"),
    ],
)
def test_a_network_that_does_not_fit_is_refused_before_anything_is_written(model, message, small):
    Path("broken.py").write_text("import os\nclass Net(nn.Layer): pass")
    with pytest.raises(pm.UserError, match=message):
        pm.train(model(), dataset=small)
    assert not Path("output").exists()


class ForgetsTheMode(student.Plain):
    def forward(self, x):
        return student.Plain.forward(self, nn.functional.dropout(x))


def test_dropout_outside_training_is_pointed_out(small, capfd):
    pm.train(ForgetsTheMode(), dataset=small, lr=0.01, **TINY)
    assert "training=self.training" in capfd.readouterr().err
