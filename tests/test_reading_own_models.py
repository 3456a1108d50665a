"""A user's own classifier reads the same pictures as the bundled reader."""

import cv2
import numpy as np
import pytest
from test_tables import filled_in

from benchmarks.handwriting import on_paper, photographed, ruled, write
from paddle_mnist.checkpoint import ModelInfo, Predictor
from paddle_mnist.data.dataset import load_data
from paddle_mnist.pictures import to_sample
from paddle_mnist.reading import read


def nearest_neighbour(images, labels, names, kind):
    """A real classifier that needs no training."""

    def unit(samples):
        rows = samples.reshape(len(samples), -1).astype(np.float32)
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    known = [unit(images[labels == label]) for label in range(len(names))]
    facts = {"model": "custom", "network": {}, "scaling": "unit", "parameters": 0}
    info = ModelInfo(class_names=names, kind=kind, image_size=(28, 28), **facts)
    return Predictor(info, lambda x: 80 * np.stack([(unit(x) @ k.T).max(axis=1) for k in known], 1))


@pytest.fixture(scope="module")
def mnist():
    return load_data("mnist")


@pytest.fixture(scope="module")
def digits(mnist):
    train = mnist.train[:20_000]
    return nearest_neighbour(train.images, train.labels, mnist.class_names, "handwriting")


def test_a_digit_model_reads_a_page_with_its_signs(digits):
    text = "-3.60\n207,1 6"
    reading = read(digits, photographed(on_paper(write(text), ruled())))
    assert reading.text == text
    assert [item.label for item in reading.items] == [3, 6, 0, 2, 0, 7, 1, 6]
    assert {image.shape for image in reading.seen} == {(28, 28)}


def test_a_point_under_the_bar_of_a_seven_is_not_lost(digits):
    ink = write("71", gap=0.3)
    x, y, width, height = read(digits, ink).items[0].box
    cv2.circle(ink, (x + width - 3, y + height - 3), 4, 1, cv2.FILLED)
    assert read(digits, ink).text == "7.1"


def test_touching_digits_are_cut_apart_but_unsure(digits):
    reading = read(digits, on_paper(write("00", gap=-0.04)))
    assert (reading.text, reading.status) == ("00", "unsure")


@pytest.mark.parametrize("text", ["6/24", "20:38", "(20)", "90=79", "3+4", "85%"])
def test_signs_that_a_digit_model_cannot_know_are_unsure(digits, text):
    assert read(digits, on_paper(write(text))).status == "unsure"
    assert read(digits, on_paper(write("620"))).status == "ok"


@pytest.mark.parametrize("quarters", range(4))
def test_a_digit_model_reads_a_table_any_way_up(digits, quarters):
    marks = [["73", "", "27"], ["", "67", "30"], ["42", "3", "76"]]
    (table,) = read(digits, np.rot90(filled_in(marks)[0], quarters)).tables
    assert table.texts == marks


def test_a_sample_of_mnist_is_classified_as_it_is(digits, mnist):
    for image in mnist.test.images[:20]:
        assert np.array_equal(read(digits, image).seen[0], image)


def test_a_corner_of_28_pixels_is_centred_first(digits):
    assert read(digits, write("7", (28, 28), 14, at=(0.3, 0.3), pen=0.1)).text == "7"


def test_a_character_of_several_strokes_is_answered_by_name():
    def strokes(count):
        canvas = np.full((200, 200), 255, np.uint8)
        for y in np.linspace(50, 150, count).astype(int).tolist():
            cv2.line(canvas, (50, y), (150, y + 4), 0, 8)
        return canvas

    samples = np.stack([to_sample(strokes(count), "handwriting") for count in (2, 3)])
    model = nearest_neighbour(samples, np.arange(2), ("二", "三"), "handwriting")
    assert [read(model, strokes(count)).text for count in (3, 2)] == ["三", "二"]


def test_a_product_is_named_whichever_way_it_points():
    boot, bag = np.full((2, 200, 260), 255, np.uint8)
    boot[40:160, 150:210] = boot[120:160, 40:210] = bag[60:160, 40:210] = 60
    samples = np.stack([to_sample(photo, "product") for photo in (boot, bag)])
    model = nearest_neighbour(samples, np.arange(2), ("Ankle boot", "Bag"), "product")
    assert read(model, boot).items[0].box == (40, 40, 170, 120)
    assert [read(model, p).text for p in (boot[:, ::-1], bag)] == ["Ankle boot", "Bag"]
    assert read(model, np.full((99, 99), 255, np.uint8)).status == "blank"
