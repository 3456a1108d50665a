"""The notebooks, in a real kernel, inside a mock of AI Studio's folders."""

import gzip
import os
import shutil
import subprocess
import sys
import tarfile
import threading
import zipfile
from importlib.util import find_spec
from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from support import ROOT, wait_for

slow = pytest.mark.slow
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
LESSONS = NOTEBOOKS[:-1]
SEED = os.environ.get("LESSON_SEED", "0")  # Try others after changing an experiment.

# What the text of each lesson says of its experiments, in the names of its code.
CLAIMS = {
    "1": """
        "与手算的梯度一致： True" in printed
        3 < np.mean(losses[-600:]) < 4 < np.mean(losses[:600])
        0.15 < accuracy_of(outputs) < 0.3 and accuracy_of(best_outputs) < 0.3
        np.median(groups[0]) > 1 and np.median(groups[9]) < 8 and np.median(groups[8]) < 7
        np.median(groups[4]) > np.median(groups[5])
    """,
    "2": """
        max(scores[False]) < 0.2 and min(scores[True]) > 0.8
        list(by_input.values())[1] < list(by_input.values())[0] - 0.05
        by_input["白纸黑字"] < 0.1 and run.test_accuracy > 0.9
    """,
    "3": """
        abs(by_paddle + np.log(probabilities[0])) < 1e-5
        0.85 < min(results["one layer, squared error"]) and min(results["one layer"]) > 0.87
        max(results["bad start, squared error"]) + 0.15 < min(results["bad start"]) > 0.75
        abs(np.mean(results["two layers, no activation"]) - np.mean(results["one layer"])) < 0.015
        1 - np.mean(results["two layers, ReLU"]) < 0.72 * (1 - np.mean(results["two layers, no activation"]))
        min(results["convolution"]) > max(results["two layers, ReLU"]) + 0.02
        softmax[1].weight.numpy()[14 * 28 + 14, 0] < 0 and "11,274 个参数" in printed
    """,  # noqa: E501
    "4": """
        table[3, 0] > table[:3, 0].max() + 5 and table[:, 3].argmin() == 3
        np.ptp(table.max(axis=1)) < 5 < 10 < np.ptp(table, axis=1).min()
        abs(table[1, 1] - table[0, 2]) < 2
        [trial.settings["weight_decay"] for trial in decay.ranking] == [0.01, 0, 0.3]
        decay.ranking[0].mean() > decay.ranking[1].mean() + 0.004
        (seen := [np.mean([[p["loss"] for p in m["validations"]] for m in t.metrics], 0) for t in decay.ranking])
        seen[1][-1] > 1.1 * seen[1].min() and seen[0][-1] < 0.72 * seen[1][-1] < seen[2][-1]
        any(Path("log/lesson4").iterdir())
    """,  # noqa: E501
    "5": """
        printed.count("True") == 2 and "False" not in printed
        gaps["weights and optimizer"] < 1e-6 and gaps["weights only"] > 0.1
        max(r[2] for r in records["weights only"]) > 1.3 * records["never stopped"][59][2]
        by_scaling["-1～1"] < by_scaling["0～1"] - 0.1
    """,
    "6": """
        costs.pop("unchanged") > 0.97 and max(costs.values()) < 0.7
        (shrunk_answers == labels).mean() < 0.3 and (prepared_answers == labels).mean() > 0.96
        reading.text == str(labels[1]) and number.text == "2047"
    """,
}


@pytest.fixture(autouse=True)
def ai_studio(monkeypatch):
    """The kernel starts in the home folder."""
    for folder in ("work", "data/data1234", "data/datasets/56", "external-libraries"):
        Path(folder).mkdir(parents=True)
    from matplotlib import get_cachedir

    monkeypatch.setenv("MPLCONFIGDIR", get_cachedir())  # Spares each kernel a search for fonts.
    monkeypatch.setenv("HOME", str(Path.cwd()))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def run_and_check(notebook, claims):
    """Each line of `claims` must hold in the kernel afterwards. `printed` is all that it said."""
    client = NotebookClient(notebook, timeout=600)
    with client.setup_kernel():
        for index, cell in enumerate(notebook.cells):
            client.execute_cell(cell, index)
        printed = "".join(output.get("text", "") for output in outputs(notebook))
        checks = [f"assert {claim.strip()}" for claim in claims.strip().splitlines()]
        for source in [f"printed = {printed!r}", *checks]:
            notebook.cells.append(nbformat.v4.new_code_cell(source))
            client.execute_cell(notebook.cells[-1], len(notebook.cells) - 1)
    assert "Traceback" not in printed and printed.count("\n") < 70


@slow
@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_a_lesson_by_itself_shows_what_it_claims(path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))  # as if installed; the project's folder is not here
    notebook = nbformat.read(path, 4)
    for cell in notebook.cells:
        cell.source = cell.source.replace("SEED = 0", f"SEED = {SEED}")
    run_and_check(notebook, f"project is None{CLAIMS[path.name[0]]}")


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_can_be_read_without_running_it(path):
    notebook, text = nbformat.read(path, 4), path.read_text(encoding="utf-8")
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert any("image/png" in output.get("data", {}) for output in outputs(notebook))
    assert path.stat().st_size < 150_000 and "<details>" in text
    assert text.count("visualdl --logdir") == text.count("--disable-telemetry")
    assert not any(part in text for part in ("/tmp/", "/home/", "step/s"))


def idx(array):
    return bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()


@slow
@pytest.mark.parametrize("dataset", ["mnist", "fashion"])
def test_standalone_needs_nothing_of_ours(dataset, mnist):
    """Both sets are attached under the same file names: a zip of .gz, and a tar of plain files."""
    with zipfile.ZipFile("data/datasets/56/a.zip", "w") as zipped:
        for prefix, half in {"train": mnist.train[:6000], "t10k": mnist.test[:1000]}.items():
            for kind, array in {"images-idx3": half.images, "labels-idx1": half.labels}.items():
                name, content = f"{prefix}-{kind}-ubyte", array.astype(np.uint8)
                zipped.writestr(f"mnist/{name}.gz", gzip.compress(idx(content), 1))
                if name == "train-labels-idx1-ubyte":
                    content[:6] = 9, 0, 0, 3, 0, 2  # as Fashion-MNIST begins
                Path("work", name).write_bytes(idx(content))
    with tarfile.open("data/data1234/b.tar", "w") as tar:
        tar.add("work", "files")
    shutil.copy(ROOT / "img.png", ".")

    notebook = nbformat.read(NOTEBOOKS[-1], 4)
    first = notebook.cells[1]
    first.source = first.source.replace('DATASET = "mnist"', f'DATASET = "{dataset}"')
    first.source += "\nimport sys\nsys.modules['paddle_mnist'] = None"
    claims = f"""
        name == "{dataset}" and len(found) == 2 and right.mean() > 0.85
        abs(accuracy - fit_accuracy) < 1e-6 and np.allclose(fitted.fc1.weight, network.fc1.weight)
        answer == "7" or name == "fashion"
        len([*Path("log").glob("*/vdlrecords*")]) == 2 and Path("per_class_accuracy.png").exists()
    """
    run_and_check(notebook, claims)


@slow
def test_an_interrupted_cell_can_be_resumed_and_run_again(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    Path("work/paddle_mnist").symlink_to(ROOT)
    notebook = nbformat.read(NOTEBOOKS[0], 4)
    training = "pm.train('softmax', steps=3000, batch_size=8)"
    cells = [
        "import paddle_mnist as pm; assert project",
        training,
        "pm.train(resume='output/mnist-softmax-1')",
        training,
    ]
    notebook.cells = [notebook.cells[1], *map(nbformat.v4.new_code_cell, cells)]
    client = NotebookClient(notebook, timeout=120, allow_errors=True)

    def interrupt():
        wait_for(Path("output/mnist-softmax-1/checkpoint/state.json").exists)
        os.kill(client.km.provisioner.pid, 2)

    threading.Thread(target=interrupt).start()
    stopped, resumed, again = (cell.outputs[-1] for cell in client.execute().cells[2:])
    assert not notebook.cells[1].outputs
    assert "pm.train(resume='output/mnist-softmax-1')" in stopped.evalue
    accuracies = [each.data["text/plain"].split()[3] for each in (resumed, again)]
    assert accuracies[0] == accuracies[1]
    assert "3000/3000" in "".join(each.get("text", "") for each in notebook.cells[-1].outputs)


def write_wheel(name, version, *requirements):
    info = f"{name}-{version}.dist-info"
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    lines += [f"Requires-Dist: {each}" for each in requirements]
    with zipfile.ZipFile(f"wheels/{name}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{info}/METADATA", "\n".join(lines))
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr(f"{info}/RECORD", "")


@slow
def test_the_set_up_adds_what_is_missing_and_changes_nothing_under_a_kernel(monkeypatch):
    """The real pip, in an environment of its own, on made-up libraries."""
    for folder in ("wheels", "tools", "project/notebooks", "project/paddle_mnist"):
        Path(folder).mkdir(parents=True)
    for name in ("pip", "packaging"):
        Path("tools", name).symlink_to(Path(find_spec(name).origin).parent)
    for name in ("numpy", "flask", "opencv_python", "opencv_python_headless"):
        write_wheel(name, "1")
        write_wheel(name, "2")
    write_wheel("extra", "1", "numpy")
    write_wheel("extra", "2", "numpy>=2")
    wanted = ["numpy>=2", "flask>=2", "opencv-python-headless>=2", "extra>=1"]
    listed = "".join(f'    "{each}",  # "why"\n' for each in wanted)
    Path("project/pyproject.toml").write_text(f"[project]\ndependencies = [\n{listed}]\n")
    Path("project/paddle_mnist/runtime.py").write_text("def start(): pass")
    script = shutil.copy(ROOT / "notebooks/prepare.py", "project/notebooks")
    monkeypatch.setenv("PYTHONPATH", str(Path("tools").resolve()))
    monkeypatch.setenv("PIP_FIND_LINKS", str(Path("wheels").resolve()))
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "env"], check=True)

    def python(*arguments):
        return subprocess.check_output(["env/bin/python", *arguments], text=True)

    def installed():
        return {path.stem for path in Path("env").rglob("*.dist-info")}

    python("-m", "pip", "install", "-q", "numpy==1", "flask==1", "opencv-python==1")
    said = python("-c", f"import runpy; runpy.run_path({script!r})")
    assert installed() == {"numpy-1", "flask-1", "opencv_python-1", "extra-1"}
    assert "flask>=2" in said and "重启内核" in said
    python(script)
    assert installed() == {"numpy-1", "flask-2", "opencv_python-1", "extra-1"}
