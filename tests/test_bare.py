"""Checkpoints that plain Paddle wrote, of networks that plain Paddle trained."""

import json
import shutil
from pathlib import Path

import numpy as np
import paddle
import pytest
import student
from click.testing import CliRunner
from paddle.nn import (
    AvgPool2D,
    BatchNorm2D,
    Conv2D,
    Flatten,
    Linear,
    MaxPool2D,
    ReLU,
    Sequential,
    Sigmoid,
    Softmax,
    Tanh,
)
from paddle.nn import functional as F
from paddle.static import InputSpec
from support import ROOT

import paddle_mnist as pm
from paddle_mnist.cli import main
from paddle_mnist.models import build_network


def train_and_save(make, scaling, small, steps=300, rate=0.003):
    """Returns the network, and its answers on the test samples."""
    paddle.seed(1)
    network, dataset = make(), pm.IdxDataset("mnist", scaling=scaling)
    optimizer = paddle.optimizer.Adam(rate, parameters=network.parameters())
    with pm.accelerated(network):
        for indices in np.random.default_rng(0).integers(60_000, size=(steps, 48)):
            images, labels = map(paddle.to_tensor, dataset[indices])
            outputs = network(images)
            is_number = outputs.shape[1] == 1
            (
                F.mse_loss(outputs, labels.astype("float32"))
                if is_number
                else F.cross_entropy(outputs, labels)
            ).backward()
            optimizer.step()
            optimizer.clear_grad()
    network.eval()
    paddle.save(network.state_dict(), "bare.pdparams")
    images, _ = pm.IdxDataset(small, "test", scaling=scaling)[np.arange(300)]
    outputs = network(paddle.to_tensor(images)).numpy()
    return network, outputs[:, 0].round().clip(0, 9) if is_number else outputs.argmax(axis=1)


NETWORKS = {
    "lenet with ReLU between its dense layers": (
        "unit",
        lambda: Sequential(
            *(Conv2D(1, 6, 3, padding=1), ReLU(), MaxPool2D(2), Conv2D(6, 16, 5), ReLU()),
            *(MaxPool2D(2), Flatten(), Linear(400, 120), ReLU(), Linear(120, 84), ReLU()),
            Linear(84, 10),
        ),
    ),
    "tanh and averages": (
        "standard",
        lambda: Sequential(
            *(Conv2D(1, 4, 5), Tanh(), AvgPool2D(2), Conv2D(4, 8, 5), Tanh(), AvgPool2D(2)),
            *(Flatten(), Linear(128, 10)),
        ),
    ),
    "strides and a norm after the function": (
        "signed",
        lambda: Sequential(
            *(Conv2D(1, 6, 3, 2, 1, bias_attr=False), ReLU(), BatchNorm2D(6)),
            *(Conv2D(6, 8, 3, 2, 1), ReLU(), Flatten(), Linear(392, 10)),
        ),
    ),
    "a weak one with one output": (
        "unit",
        lambda: Sequential(Flatten(), Linear(784, 10), Sigmoid(), Linear(10, 1)),
    ),
    "a softmax of its own": (
        "unit",
        lambda: Sequential(Flatten(), Linear(784, 32), ReLU(), Linear(32, 10), Softmax()),
    ),
}


@pytest.mark.parametrize("name", NETWORKS)
def test_a_chain_is_rebuilt_and_gives_its_true_answers(name, small):
    scaling, make = NETWORKS[name]
    _, answers = train_and_save(make, scaling, small)
    bare = pm.load("bare.pdparams")
    assert bare.model.info.scaling == scaling
    assert np.array_equal(bare.evaluate(small).predictions, answers)


@pytest.mark.parametrize("name", ["course_cnn", "lstm"])
def test_one_of_our_networks_gets_its_name(name, small):
    _, answers = train_and_save(lambda: build_network(name, 10, (28, 28)), "signed", small, 120)
    bare = pm.load("bare")
    assert bare.model.info.inferred[:2] == [f"the network is {name}", "the scaling is signed"]
    assert np.array_equal(bare.evaluate(small).predictions, answers)


def test_a_rebuilt_network_is_reported_and_can_be_trained_further(small):
    train_and_save(NETWORKS["tanh and averages"][1], "unit", small)
    CliRunner().invoke(main, ["eval", "--checkpoint", "bare.pdparams", "--output", "out"])
    assert "C4k5, tanh, A, C8k5" in Path("out/report.html").read_text(encoding="utf-8")
    run = pm.train(init="bare.pdparams", dataset=small, steps=2)
    assert pm.load(run.path).evaluate().accuracy > 0.88


class Residual(paddle.nn.Layer):
    def __init__(self):
        super().__init__()
        self.first, self.second = Conv2D(1, 6, 5), Conv2D(6, 6, 3, padding=1)
        self.out = Linear(216, 10)

    def forward(self, x):
        x = F.max_pool2d(F.relu(self.first(x)), 2)
        return self.out(F.max_pool2d(F.relu(x + self.second(x)), 2).flatten(1))


def test_a_network_that_is_no_chain_is_refused_and_opens_with_its_code(small):
    _, answers = train_and_save(Residual, "signed", small)
    with pytest.raises(pm.UserError, match=r"--model FILE\.py:Class"):
        pm.load("bare.pdparams")
    code = f"{__file__}:Residual"
    assert np.array_equal(
        pm.load("bare.pdparams", network=code).evaluate(small).predictions, answers
    )
    options = ["--checkpoint", "bare.pdparams", "--model", code, "--json"]
    result = CliRunner().invoke(main, ["infer", str(ROOT / "img.png"), *options])
    assert json.loads(result.stdout)["text"] == "7"


def test_scaling_is_asked_for_when_measuring_settles_nothing():
    paddle.save(build_network("lenet", 10, (28, 28)).state_dict(), "bare.pdparams")
    with pytest.raises(pm.UserError, match="--scaling"):
        pm.load("bare.pdparams")
    assert pm.load("bare.pdparams", scaling="signed").model.info.model == "lenet"


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        (lambda: Conv2D(3, 5, 2), "does not end in a dense layer"),
        (lambda: Linear(784, 26), "26 outputs.*--dataset"),
        (lambda: Sequential(Linear(784, 9), Linear(784, 10)), "beside the chain"),
        (lambda: Sequential(Linear(784, 10), paddle.nn.LayerNorm(10)), "no convolution"),
    ],
)
def test_other_weights_are_refused_with_the_reason(layer, message):
    paddle.save(layer().state_dict(), "bare.pdparams")
    with pytest.raises(pm.UserError, match=message):
        pm.load("bare.pdparams")


@pytest.mark.parametrize(
    ("make", "shape"),
    [(student.Plain, [None, 1, 28, 28]), (student.OneOutput, [1, 784])],
)
def test_a_plain_export_opens_by_any_of_its_names(make, shape, small):
    source = make if len(shape) == 4 else lambda: Sequential(Flatten(), make())
    network, answers = train_and_save(source, "signed", small, 150)
    fresh = make()
    fresh.set_state_dict((network if len(shape) == 4 else network[1]).state_dict())
    paddle.jit.save(fresh, "saved/model", [InputSpec(shape)])
    shutil.move("saved", "模型")
    program = next(path for path in Path("模型").iterdir() if path.suffix in (".json", ".pdmodel"))
    for name in ("模型", "模型/model", "模型/model.pdiparams", program):
        assert np.array_equal(pm.load(name).evaluate(small).predictions, answers)

    # Paddle 3 names its program model.json, as we do our description.
    paddle.save(fresh.state_dict(), "模型/model.pdparams")
    beside = pm.load("模型/model.pdparams", network=make())
    assert np.array_equal(beside.evaluate(small).predictions, answers)


def test_an_untrained_export_opens_but_is_never_sure():
    network = Sequential(Flatten(), Linear(784, 10))
    network[1].weight.set_value(network[1].weight * 100)
    paddle.jit.save(network, "untrained", [InputSpec([None, 1, 28, 28])])
    assert pm.load("untrained").read(ROOT / "img.png").status == "unsure"
