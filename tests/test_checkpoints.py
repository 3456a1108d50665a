import json
import os
import pickle
import pickletools
import shutil
from pathlib import Path

import numpy as np
import paddle
import pytest

import paddle_mnist as pm
from paddle_mnist.checkpoint.weights import read_weights, set_weights
from paddle_mnist.models import build_network


@pytest.fixture
def run(finished):
    return Path(shutil.copytree(finished.path, "run"))


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("ran",)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda good: b"", "empty"),
        (lambda good: good[: len(good) // 2], "cut off"),
        (lambda good: b"<html>Sign in</html>", "not a Paddle checkpoint"),
        (lambda good: pickle.dumps({"0.weight": MakesAFolder()}), "holds code"),
        (lambda good: pickle.dumps({"0.weight": np.array([None])}), "holds code"),
        (lambda good: pickle.dumps([1]), "not a state dict"),
        (lambda good: pickle.dumps({"0.weight": np.ones(3)}), "another network"),
        (lambda good: pickle.dumps(pickle.loads(good) | {"x": np.ones(3)}), "another network"),
        (lambda good: pickle.dumps({"0.weight": np.array([np.nan])}), "not numbers"),
    ],
)
def test_bad_weights_are_refused(run, damage, message):
    path = run / "model.pdparams"
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(pm.UserError, match=message):
        pm.load(run)
    assert not Path("ran").exists()


def test_optimizer_state_is_not_taken_for_weights(run):
    renamed = shutil.copy(next(run.glob("checkpoint/*.pdopt")), "renamed.pdparams")
    with pytest.raises(pm.UserError, match="optimizer's state"):
        pm.load(renamed)


def test_a_newer_format_is_refused(run):
    (run / "model.json").write_text(json.dumps({"format": 3, "layout": "new"}))
    with pytest.raises(pm.UserError, match=r"format 3.*Upgrade"):
        pm.load(run)


def test_a_refused_load_changes_no_weight():
    network = build_network("fc", 10, (28, 28))
    before = network.fc1.weight.numpy()
    other = {
        key: value.numpy() for key, value in build_network("fc", 3, (28, 28)).state_dict().items()
    }
    with pytest.raises(pm.UserError, match=r"fc2.weight is \[256, 3\]"):
        set_weights(network, other, "file")
    assert np.array_equal(network.fc1.weight, before)


def test_files_name_nothing_that_differs_between_numpy_versions(run):
    for path in (run / "model.pdparams", *run.glob("checkpoint/*.pd*")):
        words = {word for _, word, _ in pickletools.genops(path.read_bytes()) if type(word) is str}
        assert {word for word in words if "numpy" in word} == {"numpy"}


@pytest.mark.parametrize("protocol", [2, 4])
def test_files_from_stock_paddle_open(protocol):
    state = build_network("softmax", 10, (28, 28)).state_dict()
    paddle.save(state, "stock.pdparams", protocol=protocol)
    assert np.array_equal(read_weights(Path("stock.pdparams"))["fc.weight"], state["fc.weight"])
