import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from PIL import Image

from benchmarks.handwriting import encoded, on_paper, write
from paddle_mnist.cli.infer import infer

ROOT = Path(__file__).parent.parent


def run(*arguments):
    return CliRunner().invoke(infer, [str(argument) for argument in arguments])


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "更多").mkdir()
    for name, text in {"10.png": "10", "2.JPG": "2", "更多/2.png": "", ".hidden.png": "5"}.items():
        (tmp_path / name).write_bytes(encoded(on_paper(write(text))))
    (tmp_path / "notes.txt").write_text("no picture")
    return tmp_path


def test_the_samples_of_the_docs():
    result = run(ROOT / "img.png", ROOT / "docs/images/page.jpg", "--json")
    readings = [json.loads(line) for line in result.stdout.splitlines()]
    assert [reading["text"] for reading in readings] == ["7", "3.1416\n-273\n1908 45"]
    assert list(readings[0]) == [
        "path",
        "status",
        "text",
        "confidence",
        "items",
        "page",
        "fields",
        "tables",
    ]
    assert list(readings[0]["items"][0]) == ["label", "confidence", "box"]
    assert (readings[0]["status"], result.exit_code) == ("ok", 0)
    assert "bundled reader" in result.stderr


def test_a_folder_is_read_in_natural_order(folder):
    lines = [line.removeprefix(str(folder))[1:] for line in run(folder).stdout.splitlines()]
    assert [line.split("  (")[0] for line in lines] == [
        "2.JPG: 2",
        "10.png: 10",
        f"{Path('更多/2.png')}: (blank)",
    ]


def test_an_unreadable_file_gets_its_own_line_and_the_rest_are_read(folder):
    result = run(folder / "notes.txt", folder / "gone.png", folder / "10.png", "--json")
    readings = [json.loads(line) for line in result.stdout.splitlines()]
    assert [reading["status"] for reading in readings] == ["error", "error", "ok"]
    assert "gone.png does not exist" in readings[1]["message"]
    assert result.exit_code == 1


def test_an_empty_folder_is_a_mistake(tmp_path):
    result = run(tmp_path)
    assert "holds no pictures" in result.stderr
    assert result.exit_code == 1


def test_explanations_overwrite_nothing_and_are_not_read_as_input(folder):
    assert run(folder, "--explain", folder).exit_code == 0
    saved = sorted(path.name for path in folder.glob("*.read.png"))
    assert saved == ["10.read.png", "2-2.read.png", "2.read.png"]
    assert Image.open(folder / saved[0]).width > 1000
    assert len(run(folder).stdout.splitlines()) == 3
