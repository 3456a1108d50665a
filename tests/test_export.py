import json
import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import paddle
import pytest
from support import ROOT

import paddle_mnist as pm
from paddle_mnist.checkpoint.exports import program_file
from paddle_mnist.checkpoint.network import NetworkPredictor, describe
from paddle_mnist.deploy.export import export_model
from paddle_mnist.models import NETWORKS, build_network

needs_onnx = pytest.mark.skipif(not find_spec("paddle2onnx"), reason="paddle2onnx is not installed")
FORMATS = ["paddle", pytest.param("onnx", marks=[needs_onnx, pytest.mark.slow])]


def as_model(name, network, mnist):
    return NetworkPredictor(describe(mnist, "mnist", name, {}, network, "signed"), network)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("name", [name for name in NETWORKS if name not in ("reader", "bpnn")])
def test_every_model_exports_for_any_batch_size(name, format, mnist):
    model = as_model(name, build_network(name, 10, (28, 28)), mnist)
    export_model(model, Path("out"), format)
    images = mnist.train.images[:7]
    expected = model.outputs(images)
    found = pm.load("out").model.outputs(images)
    np.testing.assert_allclose(found, expected, atol=2e-4 * abs(expected).max())
    assert Path("out/labels.txt").read_text().split() == list("0123456789")


@pytest.mark.parametrize("format", FORMATS)
def test_the_exported_reader_reads_a_page_alike(format):
    page = ROOT / "docs/images/page.jpg"
    assert pm.load(pm.load().export("out", format)).read(page).text == pm.read(page).text != ""


@pytest.mark.slow
def test_the_command_exports_the_reader_without_remarks_from_paddle():
    command = [sys.executable, ROOT / "tools/export.py", "--output", "out"]
    environment = {key: value for key, value in os.environ.items() if not key.startswith("GLOG")}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=True)
    assert not re.search(r"^[IW]\d{4} ", done.stderr, re.M)


@pytest.mark.parametrize("format", FORMATS)
def test_eval_and_the_lines_in_the_docs_work_on_an_export(format, finished, mnist):
    folder = finished.export({"paddle": "exported", "onnx": "onnx-export"}[format], format)
    assert pm.load(folder).evaluate().accuracy == finished.test_accuracy
    for page in ("docs/deploy.md", "docs/zh-CN/deploy.md"):
        blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S)
        (lines,) = (
            b
            for b in blocks
            if ("onnxruntime" if format == "onnx" else "inference") in b.split("\n")[0]
        )
        names = {"pixels": mnist.test.images[:3, None].astype("float32")}
        exec(lines.replace("inference.json", program_file(folder).name), names)
        assert names["scores"].argmax(axis=1).tolist() == [7, 2, 1]


class DiffersWhenExported(paddle.nn.Linear):
    def forward(self, images):
        return images.flatten(1) @ self.weight * (1 if paddle.in_dynamic_mode() else 1.1)


def test_an_export_that_disagrees_is_not_written(mnist):
    with pytest.raises(pm.UserError, match="differ from the checkpoint's"):
        export_model(as_model("custom", DiffersWhenExported(784, 10), mnist), Path("out"), "paddle")
    assert not list(Path().glob("out/*"))


WITHOUT_PADDLE = """
import sys
sys.modules["paddle"] = None  # Any import of it now fails.
import paddle_mnist as pm
from paddle_mnist.cli import main
from paddle_mnist.deploy.server import make_app

model, page = pm.load("out"), sys.argv[1]
answer = make_app("out", model.model).test_client().post("/predict", data=open(page, "rb").read())
assert answer.json["text"] == model.read(page).text
main(["infer", page, "--checkpoint", "out", "--json"])
"""


@needs_onnx
@pytest.mark.slow
@pytest.mark.parametrize("is_reader", [True, False])
def test_an_onnx_export_reads_photos_without_paddle(is_reader, finished):
    model, page = pm.load() if is_reader else finished, ROOT / "docs/images/page.jpg"
    model.export("out", "onnx")
    command = [sys.executable, "-c", WITHOUT_PADDLE, page]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONPATH": str(ROOT)})
    assert done.returncode == 0, done.stderr.decode()
    found, expected = json.loads(done.stdout), model.read(page)
    assert (found["text"], found["status"]) == (expected.text, expected.status)


@needs_onnx
@pytest.mark.slow
def test_the_quantiser_shrinks_an_onnx_export(finished):
    from onnxruntime.quantization import QuantType, quantize_dynamic

    file = finished.export("out", "onnx") / "inference.onnx"
    before = file.stat().st_size
    quantize_dynamic(file, file, weight_type=QuantType.QUInt8)
    assert file.stat().st_size < before / 3
    assert pm.load("out").evaluate().accuracy == pytest.approx(finished.test_accuracy, abs=0.02)
