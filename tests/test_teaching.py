"""Teaching the reader from pictures with a labels.csv, and scoring it on them."""

import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from support import assert_same_weights, stop_at

import paddle_mnist as pm
from benchmarks.handwriting import encoded, on_paper, write
from paddle_mnist.checkpoint import BUNDLED_READER
from paddle_mnist.checkpoint.weights import read_arrays, write_arrays
from paddle_mnist.cli import main
from paddle_mnist.data.dataset import read_mnist
from paddle_mnist.data.lines import served
from paddle_mnist.data.lines.labelled import read_examples
from paddle_mnist.errors import UserError
from paddle_mnist.models.reader import Reader

BRIEF = {"init": "reader", "steps": 4, "batch_size": 4, "validation_size": 4}


def labelled(folder, pictures, header="path,label"):
    """`pictures` holds pairs of a picture and its label."""
    Path(folder).mkdir()
    rows = [header]
    for index, (picture, label) in enumerate(pictures):
        Path(folder, f"{index}.png").write_bytes(encoded(picture))
        rows.append(f"{index}.png,{label}")
    Path(folder, "labels.csv").write_text("\n".join(rows), encoding="utf-8")
    return folder


def field(text):
    return on_paper(write(text, (40 * len(text) + 20, 56), 36))


def with_own_three(before, after):
    """In a hand whose 3 is a triangle."""
    ink = write(f"{before} {after}", (150, 56), 36, gap=0.1)
    cv2.polylines(ink, [np.array([(62, 45), (76, 10), (90, 45)])], True, 1, 2)
    return on_paper(ink), f"{before}3{after}"


@pytest.fixture
def numbers():
    return labelled("numbers", [(field(str(n)), n) for n in range(20, 32)])


def test_it_learns_a_new_hand_and_keeps_the_rest(without_charts):
    pairs = [(a, b) for a in "024567" for b in "024567"]
    labelled("train", [with_own_three(*pair) for pair in pairs[::2]])
    labelled("test", [with_own_three(*pair) for pair in pairs[1::2]])
    assert pm.load("reader").evaluate("test").accuracy < 0.3
    run = pm.train(**BRIEF | {"steps": 60, "batch_size": 16}, dataset="train", test_dataset="test")
    assert run.test_accuracy > 0.9
    texts = ["35", "-0.78", "6/24"]
    assert [run.read(field(text)).text for text in texts] == texts


def test_a_run_is_scored_only_on_pictures_that_it_has_not_seen(numbers, without_charts):
    run = pm.train(**BRIEF, dataset=numbers)
    again = run.evaluate(shutil.make_archive("copy", "zip", numbers)).figures()
    assert (run.metrics["test_samples"], again["test_samples"], again["test_left_out"]) == (
        2,
        2,
        10,
    )
    assert pm.load(run.export("exported")).read(field("25")).text == "25"
    with pytest.raises(UserError, match=r"report\.html"):
        run.plot_mistakes()


def test_a_stopped_run_resumes_exactly(numbers, monkeypatch, without_charts):
    whole = pm.train(**BRIEF, dataset=numbers)
    stop_at(2, monkeypatch, **BRIEF, dataset=numbers, output="stopped")
    assert_same_weights(whole.path, pm.train(resume="stopped").path)


def test_eval_scores_whole_fields_and_shows_the_misread():
    pictures = [
        (field("7.5"), "7.5"),
        (field("20"), "2.0"),
        (field("4,6"), "4.6"),
        (field("8"), "<b>"),
    ]
    options = ["--checkpoint", "reader", "--dataset", labelled("set", pictures), "--output", "out"]
    result = CliRunner().invoke(main, ["eval", *options])
    assert "test accuracy 50.00%" in result.output
    metrics = json.loads(Path("out/metrics.json").read_text(encoding="utf-8"))
    assert {(each["path"], each["text"]) for each in metrics["misread"]} == {
        ("1.png", "20"),
        ("3.png", "8"),
    }
    assert metrics["wrong_yet_sure"] == 0.5
    assert Path("out/report.html").read_text(encoding="utf-8").count("data:image/png") == 2


@pytest.mark.parametrize(
    "content",
    [
        b'path,label\n0.png,"3,5"\n1.png,007\n',
        "My marks\r\n\r\nLabel; Path\r\n3,5; 0.png\r\n;\r\n'007;1.PNG\r\n".encode("utf-8-sig"),
        "文件\t标签\t备注\n0.png\t３，５\t\n.\\1.png\t0 0 7\t好\n".encode("gbk"),
    ],
)
def test_labels_as_people_save_them(numbers, content):
    Path(numbers, "labels.csv").write_bytes(content)
    assert [each.text for each in read_examples(numbers).all] == ["3,5", "007"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("0.png,20", "lacks a header"),
        ("path,label", "lists no pictures"),
        ("path,label\n0.png,3,5", "line 2 has too many cells"),
        ("path,label\n0.png", "line 2 is not a picture's path and a label"),
        ("path,label\ngone.png,3", "line 2 names gone.png"),
        ("path,label\n0.png,20", "too few pictures"),
        ("path,label,split\n0.png,20,exam", "line 2 has the split 'exam'"),
    ],
)
def test_bad_labels_are_refused_by_name(numbers, content, message):
    Path(numbers, "labels.csv").write_text(content, encoding="utf-8")
    with pytest.raises(UserError, match=message):
        pm.train(**BRIEF, dataset=numbers)
    assert not Path("output").exists()


def test_a_set_of_classes_is_no_set_of_fields():
    with pytest.raises(UserError, match=r"labels\.csv"):
        pm.train(**BRIEF, dataset="mnist")


def test_a_reader_of_format_1_opens_reads_and_learns(numbers, without_charts):
    info = json.loads((BUNDLED_READER / "model.json").read_text(encoding="utf-8"))
    info = {key: info[key] for key in ("model", "scaling", "kind", "parameters", "dataset")}
    info |= {"format": 1, "network": {}, "class_names": [*"0123456789.,-?"], "image_size": [32, 96]}
    Path("old").mkdir()
    Path("old/model.json").write_text(json.dumps(info), encoding="utf-8")
    weights = Reader(14, (32, 96)).state_dict()
    weights["head.bias"].set_value(50 * np.eye(15, dtype=np.float32)[7])  # It says 7 to everything.
    write_arrays(Path("old/model.pdparams"), weights)
    reading = pm.load("old").read(field("25"))
    assert (reading.text, len(reading.seen[0])) == ("7", 32)
    taught = pm.train(**BRIEF | {"init": "old"}, dataset=numbers)
    assert (len(taught.model.info.class_names), taught.read(field("25")).text) == (21, "7")


def test_a_stopped_reader_of_format_1_resumes(monkeypatch, without_charts):
    network = {"depth": 1, "context": 2, "overview": 0}
    brief = {"model": "reader", "network": network, "steps": 4, "batch_size": 2}
    stop_at(2, monkeypatch, **brief, validation_size=2, output="old")
    # Format 1 had lines of 32 rows and 14 classes, and other training lines.
    old = Reader(14, (32, 96))
    old.head.bias.set_value(50 * np.eye(15, dtype=np.float32)[7])  # It says 7 to everything.
    write_arrays(Path("old/checkpoint/step-2.pdparams"), old.state_dict())
    slots = read_arrays(Path("old/checkpoint/step-2.pdopt"))
    for name, parameter in old.named_parameters():
        for key in [key for key in slots if key.startswith(f"{name}_") and slots[key].size > 1]:
            slots[key] = np.ones(parameter.shape, np.float32)
    write_arrays(Path("old/checkpoint/step-2.pdopt"), slots)
    state = json.loads(Path("old/checkpoint/state.json").read_bytes())
    Path("old/checkpoint/state.json").write_text(
        json.dumps(state | {"format": 1, "data_checksum": "other"})
    )
    few = {"train": read_mnist("train"), "t10k": read_mnist("t10k")[:20]}
    monkeypatch.setattr(served, "read_mnist", few.get)
    run = pm.train(resume="old")
    assert (run.metrics["steps"], run.read(field("25")).text) == (4, "7")
