"""The lines that the reader trains on, and their loss."""

import itertools

import cv2
import numpy as np
import paddle
import pytest

from paddle_mnist.config import Config
from paddle_mnist.data.lines import glyphs, workers
from paddle_mnist.data.lines.alphabet import CLASS_NAMES, Spelling, label_row, value_of
from paddle_mnist.data.lines.stock import Stock
from paddle_mnist.data.lines.writer import LineWriter
from paddle_mnist.tasks import Lines


@pytest.fixture(scope="module")
def stock(mnist):
    return Stock(mnist.train[:200])


def text_of(row):
    return "".join(CLASS_NAMES[label] for label in row[1:] if label >= 0)


def test_the_released_class_numbers_stay():
    assert "".join(CLASS_NAMES[:14]) == "0123456789.,-?"


def test_lines_hold_every_class_and_depend_on_their_number_alone(stock):
    writer = LineWriter(stock, [], Spelling.EXACT, 0, 160)
    lines = writer.lines(range(500))
    assert (lines.images.shape, lines.images.dtype) == ((500, 40, 160), np.uint8)
    assert set("".join(map(text_of, lines.labels))) == set(CLASS_NAMES)
    assert np.array_equal(writer.lines([321, 7]).images, lines.images[[321, 7]])


def test_lines_with_real_fields_are_spelled_as_their_labels_are(stock):
    crop = cv2.putText(np.full((40, 60), 230, np.uint8), "4.2", (4, 30), 0, 1, 40, 2)
    lines = LineWriter(stock, [(crop, "42")], Spelling.DIGITS, 1, 160).lines(range(40))
    assert (lines.labels[:, 0] == Spelling.DIGITS).all()
    assert all(text.startswith("42") for text in map(text_of, lines.labels))
    assert set("".join(map(text_of, lines.labels))) <= set("0123456789?")


@pytest.mark.parametrize(
    ("spelling", "counts_as"),
    [
        (Spelling.EXACT, {}),
        (Spelling.POINTS, {",": "."}),
        (Spelling.DIGITS, {",": "", ".": ""}),
    ],
)
def test_the_loss_sums_every_path_that_a_label_allows(spelling, counts_as):
    names, label = ["1", ".", ",", ""], spelling.spell("1.")
    frames = np.random.default_rng(0).dirichlet(np.ones(4), 3).astype(np.float32)
    expected = 0
    for path in itertools.product(range(4), repeat=3):
        said = [counts_as.get(names[each], names[each]) for each in path]
        if "".join(character for character, _ in itertools.groupby(said)) == label:
            expected += frames[range(3), path].prod()
    loss = Lines(names[:3]).loss_function(Config())
    row = label_row(label, spelling, 3, names)
    found = loss(paddle.to_tensor(np.log(frames)[None]), paddle.to_tensor(row[None]))
    assert found.item() == pytest.approx(-np.log(expected), rel=1e-4)


def test_only_what_no_value_depends_on_is_dropped():
    texts = ["120.-", "3,5", "-7", "6/14", "5%", "-"]
    assert list(map(value_of, texts)) == ["120", "3.5", "-7", "6/14", "5%", "-"]


def test_tracing_keeps_the_middle_of_a_stroke():
    bar = cv2.rectangle(np.zeros((28, 28), np.uint8), (12, 4), (15, 23), 255, cv2.FILLED)
    assert np.ptp(glyphs.from_bitmap(bar, thin=True)[:, 0]) < 0.05
    assert np.ptp(glyphs.from_bitmap(bar, thin=False)[:, 0]) == pytest.approx(4 / 20, abs=0.04)


def test_a_style_gives_each_of_its_alternatives():
    shapes = glyphs.from_style("0,0 0,100(! 100,100/)", 1, np.random.default_rng(0))
    assert [round(shape[:, 0].max()) for shape in shapes] == [1, 0]


def test_other_processes_write_the_same_lines(stock, monkeypatch):
    monkeypatch.setattr(workers, "core_count", lambda: 8)
    writer = LineWriter(stock, [], Spelling.EXACT, 0, 160)
    batches = np.arange(2 * (workers.FIRST_BATCHES + 8)).reshape(-1, 2).tolist()
    images = [lines.images for lines in workers.written_ahead(writer, batches)]
    assert np.array_equal(np.concatenate(images), writer.lines(np.ravel(batches)).images)
