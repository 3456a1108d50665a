"""The real VisualDL server on real runs' logs, through its API and in a browser."""

import io
import json
import os
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pytest
from paddle import nn
from paddle.nn import functional as F
from PIL import Image
from support import TINY, browser_page, free_port, loopback, running, stop_at, wait_for
from visualdl.component.graph import Model

import paddle_mnist as pm
from paddle_mnist.models import NETWORKS, build_network
from paddle_mnist.runs.visualdl_graph import network_graph

pytestmark = pytest.mark.usefixtures("without_charts")
slow = pytest.mark.slow


class Server:
    def __init__(self, port):
        self.address = f"http://127.0.0.1:{port}/app"

    def __call__(self, path, **query):
        with loopback.open(f"{self.address}/api/{path}?{urlencode(query)}") as response:
            return json.load(response)["data"]


@contextmanager
def serving(home):
    port = free_port()
    command = [sys.executable, "-m", "visualdl.server.app", "--logdir", "log", "--port", str(port)]
    command += ["--host", "127.0.0.1", "--language", "en", "--disable-telemetry"]
    with running([*command, "--cache-timeout", "1"], cwd=home):
        wait_for(lambda: Server(port)("runs"), 30)
        yield Server(port)


@pytest.fixture(scope="module")
def get(finished):
    with serving(finished.path.parents[1]) as server:
        (run,) = server("runs")
        yield lambda path, **query: server(path, run=run, **query)


@slow
def test_scalars(get, finished):
    for key in ("loss", "accuracy", "learning_rate"):
        served = [value for _, _, value in get("scalar/list", tag=f"{key}/train")]
        assert served == pytest.approx([point[key] for point in finished.metrics["curve"]])
    last = get("scalar/list", tag="accuracy/validation")[-1]
    assert last[1:] == pytest.approx([60, finished.metrics["validation_accuracy"]])


@slow
def test_misread_pictures_and_histograms_say_what_they_are(get, finished):
    first = finished.metrics["mistakes"][0]
    misread = f"misread/{first['label']} read as {first['predicted']} (#{first['index']})"
    assert {misread, "samples/train"} <= set(get("image/tags")["tags"][0])
    assert len(get("histogram/list", tag="Conv2D_0.weight")) == 10


@slow
def test_precision_recall_curves(get, finished):
    assert len(get("pr-curve/tags")["tags"][0]) == 10
    ((_, _, _, recall, true_positives, *_),) = get("pr-curve/list", tag="test/7")
    assert (recall[0], true_positives[0]) == (1, finished.metrics["support"][7])


@slow
def test_hyper_parameters(get, finished):
    (row,) = get("hparams/list")
    expected = {"model": "fast", "optim": "muon", "lr": 0.01, "batch": 50, "other": "steps=60"}
    assert row["hparams"] == pytest.approx(expected)
    accuracies = {"val": finished.metrics["validation_accuracy"], "test": finished.test_accuracy}
    assert row["metrics"] == pytest.approx(accuracies)


@slow
def test_the_pages_in_a_browser(small):
    pm.train("fc", dataset=small, **TINY | {"steps": 60})
    with pytest.raises(pm.UserError, match="NaN"):
        pm.train("linear", dataset=small, optimizer="sgd", learning_rate=50, steps=50)
    with serving(Path()) as server, browser_page() as page:
        page.set_viewport_size({"width": 1100, "height": 700})
        page.goto(f"{server.address}/hyper-parameter")
        page.get_by_text("log/small-linear-1").wait_for()
        page.get_by_text("Parallel Coordinates View").click()
        page.locator("svg .indicator.metrics").first.wait_for()
        names = page.locator("svg .indicator text").all_text_contents()
        assert names == ["model", "optim", "lr", "batch", "other", "val", "test"]
        widths = "names => names.map(name => name.getComputedTextLength())"
        assert max(page.locator("svg .indicator text").evaluate_all(widths)) <= 50

        page.goto(f"{server.address}/dynamic_graph")
        nodes = page.frame_locator("iframe").first.locator(".node")
        nodes.filter(has_text="784×512").wait_for()
        nodes.filter(has_text="ReLU").wait_for()

        # This page ends workers while they load, which can leave the next one waiting for ever
        # when Chromium's cache is on. Any route turns the cache off.
        page.route("**/embedding/list", lambda route: route.continue_())
        page.goto(f"{server.address}/high-dimensional")
        page.get_by_text("No color map").first.click()
        page.get_by_text("__metadata__").last.click()

        def hues():
            """How many twelfths of the colour wheel the dots cover, and how many pixels."""
            picture = Image.open(io.BytesIO(page.locator("canvas").first.screenshot()))
            hue, saturation, _ = np.asarray(picture.convert("RGB").convert("HSV")).T
            counts = np.bincount(hue[saturation > 60] // 22)
            return (counts > 100).sum(), counts.sum()

        wait_for(lambda: hues()[0] >= 6 and hues()[1] > 5000, 30)


@slow
def test_a_running_server_follows_a_run_that_is_killed_and_resumed_elsewhere(small, monkeypatch):
    def kill():
        raise MemoryError

    settings = {"model": "softmax", "dataset": small, "batch_size": 50, "steps": 40}
    stop_at(10, monkeypatch, output="runs/of/mine", **settings)
    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        stop_at(25, patch, kill, resume="runs/of/mine")
    home = Path.cwd()
    with serving(home) as server:

        def served():
            return server("scalar/list", run="log/mine", tag="loss/train")

        assert len(served()) == 24
        Path("elsewhere").mkdir()
        os.chdir("elsewhere")
        curve = pm.train(resume="../runs/of/mine").metrics["curve"]
        wait_for(lambda: len(served()) > 24, 10)  # The server keeps an answer for a second.
        assert [step for _, step, _ in served()] == list(range(1, 41))
        assert [value for *_, value in served()] == pytest.approx([p["loss"] for p in curve])
        assert not Path("log").exists()


def test_a_half_written_record_is_dropped(small, monkeypatch):
    from test_resume import logged

    stop_at(5, monkeypatch, model="softmax", dataset=small, output="run", **TINY)
    (file,) = Path("log/run").glob("vdlrecords.*")
    file.write_bytes(file.read_bytes() + (99).to_bytes(8, "little") + b"half")
    pm.train(resume="run")
    assert [step for step, _ in logged("run")] == list(range(1, 13))


def drawn(network):
    """What feeds what, as VisualDL reads the file."""
    text = network_graph(network, np.zeros((1, 1, 28, 28), np.float32))
    graph = Model(json.loads(text)).make_graph()
    makers = {node["outputs"][0]["arguments"][0]["name"]: node["show_name"] for node in graph.nodes}
    return [
        (node["show_name"], [makers.get(x["name"], x["name"]) for x in node["inputs"][0].arguments])
        for node in graph.nodes
    ]


def test_the_graph_has_branches_and_functions():
    class Residual(nn.Layer):
        def __init__(self):
            super().__init__()
            self.first, self.second = nn.Linear(784, 8), nn.Linear(8, 8)

        def forward(self, images):
            x = F.relu(self.first(images.flatten(1)))
            return x + self.second(x)

    assert drawn(Residual()) == [
        ("flatten", ["pictures"]),
        ("first", ["flatten"]),
        ("relu", ["first"]),
        ("second", ["relu"]),
        ("add", ["relu", "second"]),
    ]


@pytest.mark.parametrize("name", sorted(NETWORKS.keys() - {"reader"}))
def test_every_network_has_a_connected_graph(name):
    nodes = drawn(build_network(name, 10, (28, 28)))
    assert [sources for _, sources in nodes] == [["pictures"], *([name] for name, _ in nodes[:-1])]
