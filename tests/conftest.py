import os

import pytest
from PIL import Image
from support import TINY, write_npz

import paddle_mnist as pm
from paddle_mnist.data.dataset import load_data

os.environ["LANGUAGE"] = "en"  # Reports would follow the locale.


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    """Runs write to `output/` and `log/` of the working folder."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def mnist():
    return load_data("mnist")


@pytest.fixture(scope="session")
def small(mnist, tmp_path_factory):
    """A file with 2,000 training and 300 test digits."""
    path = tmp_path_factory.mktemp("data") / "small.npz"
    return write_npz(path, mnist.train[:2000], mnist.test[:300])


@pytest.fixture(scope="session")
def finished(small, tmp_path_factory):
    """A finished `fast` run, in `output/` and `log/` of a folder of its own. Leave it unchanged."""
    before = os.getcwd()  # noqa: PTH109
    os.chdir(tmp_path_factory.mktemp("finished"))
    try:
        return pm.train("fast", dataset=small, **TINY | {"steps": 60})
    finally:
        os.chdir(before)


@pytest.fixture
def without_charts(monkeypatch):
    """Drawing takes longer than a tiny run. Tests of training alone can do without."""
    from paddle_mnist.evaluation.canvas import Chart

    monkeypatch.setattr(Chart, "render", lambda chart: Image.new("RGB", (6, 6)))
