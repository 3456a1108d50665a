"""Comparisons, sweeps, and looking inside a network."""

import re
import shlex
import signal
from pathlib import Path

import numpy as np
import paddle
import pytest
from paddle import nn
from support import ROOT, TINY, assert_same_weights, write_npz
from test_commands import call

import paddle_mnist as pm
from paddle_mnist.evaluation.insight import saliency
from paddle_mnist.evaluation.origin import commands_for
from paddle_mnist.runs.history import History
from paddle_mnist.runs.sweep import parse_sweep

pytestmark = pytest.mark.usefixtures("without_charts")


def trained_at():
    return {path.parent: path.stat().st_mtime_ns for path in Path().glob("*/*/model.pdparams")}


def test_compare_names_and_shows_only_what_differs(small):
    runs = [pm.train("softmax", dataset=small, optimizer=name, **TINY) for name in ("sgd", "adam")]
    comparison = pm.compare(runs)
    header, *rows = comparison.rows
    assert header == ["run", "validation", "test", "parameters", "seconds", "optimizer"]
    assert [(row[0], row[2], row[-1]) for row in rows] == [
        ("small-softmax-1", f"{runs[0].test_accuracy:.2%}", "sgd"),
        ("small-softmax-2", f"{runs[1].test_accuracy:.2%}", "adam"),
    ]
    training, both, _, key = comparison.plot().axes
    assert [text.get_text() for text in key.texts[::2]] == ["sgd", "adam"]
    curves, validations = (
        [[point["loss"] for point in run.metrics[series]] for run in runs]
        for series in ("curve", "validations")
    )
    assert [list(line.get_ydata()) for line in training.lines] == curves
    assert [list(line.get_ydata()) for line in both.lines[::2]] == curves
    assert [list(line.get_ydata()) for line in both.lines[1::2]] == validations
    with pytest.raises(pm.UserError, match="not a finished run"):
        pm.compare(runs[0], "output/mistyped")
    with pytest.raises(pm.UserError, match="would be lost"):
        comparison.save(runs[0].path)

    pm.train("fast", dataset=small, validation_size=0, **TINY)
    Path("output/small-unfinished").mkdir()
    assert [t.label for t in pm.compare("output/small-*").trials] == [
        *("fast, muon", "softmax, sgd", "softmax, adam")
    ]
    assert "fast" in call("compare", "output/small-*").stdout
    Path("output/small-unfinished/config.yaml").touch()
    by_the_shell = call("compare", *Path("output").iterdir())
    assert "fast" in by_the_shell.stdout and "small-unfinished" in by_the_shell.stderr
    assert "not a finished run" in call("compare", "output/small-unfinished").stderr
    assert "No finished run matches" in call("compare", "output/big-*").stderr


def test_own_networks_with_the_same_settings_are_not_taken_for_seeds(small):
    layers = [nn.Linear(784, 10), nn.Sequential(nn.Linear(784, 8), nn.Linear(8, 10))]
    runs = [pm.train(x, dataset=small, seed=seed, **TINY) for seed, x in enumerate(layers)]
    assert len(pm.compare(runs).trials) == 2


def test_a_sweep_ranks_means_over_seeds_and_skips_what_is_done(small):
    settings = {"dataset": small, "optimizer": ["sgd", "adam"], **TINY}
    comparison, before = pm.sweep("softmax", seed=range(2), **settings), trained_at()
    assert len(before) == 4 and [row[0] for row in comparison.rows] == ["run", "adam", "sgd"]
    alone = [
        pm.train("softmax", dataset=small, seed=seed, output=f"alone{seed}", **TINY)
        for seed in range(2)
    ]
    accuracies = [run.metrics["validation_accuracy"] for run in alone]
    spread = 100 * np.std(accuracies, ddof=1)
    assert comparison.rows[1][1] == f"{np.mean(accuracies):.2%} ± {spread:.2f}"
    assert "adam" in comparison.report.read_text(encoding="utf-8")

    pm.sweep("softmax", seed=[0, 1, 2, 2], **settings)
    assert len(trained_at()) == 6 and before.items() <= trained_at().items()


def test_the_command_of_a_sweeps_report_is_that_sweep(small):
    grid = {"network.hidden": [[4], [4, 4]], "lr": [0.1, 1e-5]}
    comparison, before = pm.sweep("fc", grid, dataset=small, **TINY), trained_at()
    (command,) = commands_for({k: v for t in comparison.trials for k, v in t.configs.items()})
    result = call(*shlex.split(command)[3:])
    assert (result.stdout, trained_at()) == (f"{comparison}\n", before)


def test_a_sweep_trains_again_when_the_data_or_the_code_has_changed(mnist):
    code = "from paddle import nn\ndef net(): return nn.Linear(784, 10, bias_attr={})"
    for count, (samples, bias) in enumerate([(200, None), (201, None), (201, False)], start=1):
        Path("mine.py").write_text(code.format(bias))
        write_npz("data.npz", mnist.train[:samples], mnist.test[:50])
        comparison = pm.sweep("mine.py:net", dataset="data.npz", seed=[0], **TINY)
        assert len(trained_at()) == count
    assert comparison.rows[1][3] == "7,840"


def test_a_sweep_outlasts_divergence_and_ctrl_c(small, monkeypatch):
    command = f"train --model linear --dataset {small} -o steps=30 -o optimizer=sgd".split()
    command += ["--sweep", "lr=50, 0.001"]
    count = History.on_train_batch_end

    def count_and_interrupt(self, *arguments):
        count(self, *arguments)
        if self.progress.step == 20:
            signal.raise_signal(signal.SIGINT)

    with monkeypatch.context() as patch:
        patch.setattr(History, "on_train_batch_end", count_and_interrupt)
        stopped = call(*command)
    assert stopped.exit_code == 130 and "the same command again" in stopped.stderr
    _, first, second = call(*command).stdout.splitlines()
    assert first.endswith("0.001") and re.search("diverged.* 50$", second)
    whole = pm.train("linear", dataset=small, steps=30, optimizer="sgd", learning_rate=0.001)
    assert_same_weights(whole.path, *Path("output").glob("linear-lr0.001-*"))


def test_a_layer_is_copied_for_each_run(small):
    layer = nn.Linear(784, 10)
    before = layer.weight.numpy()
    comparison = pm.sweep(layer, dataset=small, scaling=[-2, 2], learning_rate=[1e-9, 0.01], **TINY)
    assert np.array_equal(layer.weight.numpy(), before)
    assert [trial.label for trial in comparison.trials] == ["lr=0.01", "lr=1e-09"]


def test_values_as_people_type_them():
    texts = ["lr = 0.1, 0.2,", "network.hidden=[8],[8, 4]", "optimizer=SGD，adam", "lr=3"]
    assert parse_sweep(texts) == {
        "lr": [0.1, 0.2, 3],
        "network.hidden": [[8], [8, 4]],
        "optimizer": ["SGD", "adam"],
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--sweep seed", "takes key=a,b"),
        ("--sweep seed=", "needs a list"),
        ("--sweep optimiser=sgd,adam", "Did you mean 'optimizer'"),
        ("--sweep optimizer=sgd,adan", "adan"),
        ("--sweep lr=1,2 --lr 3", "given twice"),
        ("--sweep seed=1,2 --resume x", "Leave out --resume"),
        (" ".join(f"--sweep {key}=1,2,3,4,5,6" for key in "abcd"), "1,296 runs"),
    ],
)
def test_a_wrong_sweep_is_refused_before_any_training(arguments, message):
    result = call("train", *arguments.split())
    assert result.exit_code == 1 and message in result.stderr and not Path("output").exists()


def test_the_templates_of_softmax_are_its_weights():
    layer = nn.Sequential(nn.Flatten(), nn.Linear(784, 10))
    weights = np.zeros((28, 28, 10), np.float32)
    weights[:14, :, 3], weights[:, :14, 4] = 1, -1
    layer[1].weight.set_value(weights.reshape(784, 10))
    (axes,) = pm.inspect(layer).plot_kernels().axes
    assert [text.get_text() for text in axes.texts] == list("0123456789")
    red, _, blue = np.moveaxis(axes.images[0].get_array().astype(int), -1, 0)
    (red_rows, red_columns), (blue_rows, blue_columns) = (
        map(set, np.nonzero(lead > 50)) for lead in (red - blue, blue - red)
    )
    assert list(map(len, (red_rows, red_columns, blue_rows, blue_columns))) == [14, 28, 28, 14]
    assert max(red_columns) < min(blue_columns)


def test_saliency_finds_the_pixels_that_decide():
    layer = nn.Linear(784, 10, bias_attr=False)
    weights = np.zeros((28, 28, 10), np.float32)
    weights[8, 8, 1], weights[20, 20, 2] = 3, 1
    layer.weight.set_value(weights.reshape(784, 10))
    image = np.pad(np.full((24, 24), 255, np.uint8), 2)
    found = saliency(pm.inspect(layer)._predictor(), image)
    places = [np.unravel_index(at, found.shape) for at in (found.argmax(), found.argmin())]
    assert places == [(8, 8), (20, 20)] and found[8, 20] == 0


def test_feature_maps_are_of_the_picture_that_is_named(finished, mnist):
    inspection = pm.inspect(finished, picture=7)
    assert np.array_equal(inspection.images[0], mnist.test.images[7])
    with paddle.no_grad():
        scores = finished.network(paddle.to_tensor(inspection.images[None] / 255, "float32"))
    bars = inspection.plot_feature_maps().axes[0].child_axes[-1].patches
    assert [bar.get_height() for bar in bars] == pytest.approx(scores[0].tolist(), abs=1e-4)
    assert pm.inspect(finished, picture=ROOT / "img.png")[-1].first.argmax() == 7
    with pytest.raises(pm.UserError, match="from 0 to 299"):
        pm.inspect(finished, picture=300)


def test_the_reader_can_be_inspected():
    assert pm.inspect(pm.load(), picture=ROOT / "img.png").plot_feature_maps().png()


@pytest.mark.parametrize("model", ["linear", "lstm", "lenet", "best"])
def test_inspect_draws_what_each_network_has(model, small):
    result = call("inspect", "3", "--model", model, "--dataset", small, "--output", "in")
    drawn = {path.stem for path in Path("in").iterdir()} | {"kernels"}
    assert drawn == {"samples", "feature_maps", "saliency", "kernels"}
    assert (
        Path("in/kernels.png").exists()
        == ("No kernels.png" not in result.stderr)
        == (model != "lstm")
    )
