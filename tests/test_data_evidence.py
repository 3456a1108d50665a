"""Where a file could be read in two ways, its content decides."""

import logging

import numpy as np
import pytest
from data_helpers import TEST, TRAIN, assert_same, label_names, png, saved, table, write
from scipy.io import savemat

from paddle_mnist.data.importers.sources import data_from_arrays, import_data
from paddle_mnist.data.samples import Samples
from paddle_mnist.errors import UserError


@pytest.fixture(scope="module")
def digits():
    return import_data("mnist").test[1000:1300]


@pytest.fixture(autouse=True)
def messages(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("paddle_mnist"), "propagate", True)
    caplog.set_level(logging.INFO, "paddle_mnist")


@pytest.mark.parametrize("label_at", [0, 784])
@pytest.mark.parametrize(("paper", "noise"), [(0, 0), (0, 4), (0, 30), (200, 10)])
@pytest.mark.parametrize("by_class", [False, True])
def test_the_label_column_is_the_one_unlike_a_pixel(
    tmp_path, digits, label_at, paper, noise, by_class
):
    some = digits[np.argsort(digits.labels)] if by_class else digits
    grain = np.random.default_rng(0).normal(0, noise, some.images.shape)
    images = np.abs(paper - 0.7 * some.images + grain).clip(0, 255).astype(np.uint8)
    rows = np.insert(images.reshape(-1, 784), label_at, some.labels, axis=1)
    np.savetxt(tmp_path / "a.csv", rows, "%d", ",")
    assert_same(import_data(tmp_path).train, Samples(images, some.labels))


def test_a_stray_value_does_not_change_the_range(digits):
    pixels = digits.images / 255
    pixels[0, 0, :2] = -1, 7
    images = data_from_arrays("a", (pixels, digits.labels), None).train.images
    np.testing.assert_array_equal(images[1:], digits.images[1:])
    assert images[0, 0, :2].tolist() == [0, 255]


def test_pale_ink_in_minus_one_to_one_keeps_its_range(digits):
    pale = 255 - digits.images // 3 * 2
    data = data_from_arrays("a", (pale / 127.5 - 1, digits.labels), None)
    np.testing.assert_array_equal(data.train.images, pale)


def folders(samples, pattern, classes=range(10), writers="x"):
    return {
        pattern.format(label=classes[label], who=writers[i % len(writers)], i=i): png(image)
        for i, (image, label) in enumerate(zip(samples.images, samples.labels, strict=True))
    }


@pytest.mark.parametrize(
    "test",
    [
        {"test.npz": saved(np.savez, x=TEST.images, y=np.full(10, -1))},
        {"test.npz": saved(np.savez, x=TEST.images, y=np.full(10, np.nan))},
        {"test.npz": saved(np.savez, x=TEST.images)},
        {"test.csv": table(Samples(TEST.images, np.full(10, "?")))},
        {"test.csv": table(Samples(TEST.images, np.full(10, "")))},
        folders(TEST, "test/images/{i}.png"),
        folders(TEST, "test/unknown/{i}.png"),
    ],
)
def test_a_test_half_with_placeholders_is_left_out(tmp_path, caplog, test):
    trains = {
        "npz": {"train.npz": saved(np.savez, x=TRAIN.images, y=TRAIN.labels)},
        "csv": {"train.csv": table(TRAIN)},
        "png": folders(TRAIN, "train/{label}/{i}.png"),
    }
    data = import_data(write(tmp_path, trains[next(iter(test))[-3:]] | test))
    assert_same(data.train, TRAIN)
    assert (data.test, len(data.class_names)) == (None, 10)
    assert "has no labels" in caplog.text


def test_minus_one_is_a_class_where_it_was_trained():
    data = data_from_arrays("a", (TEST.images, [-1, 1] * 5), (TEST.images, [-1] * 10))
    assert label_names(data, "test") == ["-1"] * 10


WORDS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]


@pytest.mark.parametrize("classes", ["0123456789", WORDS])
@pytest.mark.parametrize("writers", [["amy", "bob", "cy"], ["01", "02"]])
def test_classes_may_be_divided_by_writer(tmp_path, digits, classes, writers):
    files = folders(digits, "{label}/{who}/{i}.png", classes=classes, writers=writers)
    data = import_data(write(tmp_path, files))
    assert label_names(data) == [classes[label] for label in digits.labels]


@pytest.mark.parametrize("classes", ["0123456789", WORDS])
@pytest.mark.parametrize("writers", [["amy", "bob", "cy"], ["1", "2"]])
def test_writers_are_not_taken_for_classes(tmp_path, digits, classes, writers):
    files = folders(digits, "{who}/{label}/{i}.png", classes=classes, writers=writers)
    with pytest.raises(UserError, match="more than one data set"):
        import_data(write(tmp_path, files))


@pytest.mark.parametrize(
    ("names", "first"),
    [("name\ncat\ndog", 0), ("Class names\ncat\ndog", 0), ("Pets:\ncat\ndog", 0), ("cat\ndog", 1)],
)
def test_a_label_list_is_checked_against_the_labels(tmp_path, names, first):
    files = {"0.png": png(TEST.images[0]), "label_list.txt": names}
    files["train_list.txt"] = f"0.png {first + 1}\n0.png {first}\n" * 3
    assert label_names(import_data(write(tmp_path, files))) == ["dog", "cat"] * 3


def test_classes_keep_the_order_that_stored_runs_have():
    names = ["2", "10", "fin", "zéro", "été"]
    assert data_from_arrays("a", (TEST.images, names[::-1] * 2), None).class_names == tuple(names)


def test_a_few_bad_pictures_are_left_out_and_listed(tmp_path, caplog):
    bad = {"3/blank.png": png(np.full((90, 90), 240, np.uint8)), "4/empty.png": b""}
    files = folders(TRAIN, "{label}/{i}.png") | bad
    assert_same(import_data(write(tmp_path, files)).train, TRAIN)
    assert "Left out 2 of 22" in caplog.text
    assert "blank.png is blank" in caplog.text and "empty.png is not a PNG" in caplog.text

    lines = "".join(f"{name} {name[0]}\n" for name in ["5/lost.png", *files])
    assert_same(import_data(write(tmp_path, {"train.txt": lines})).train, TRAIN)
    assert "line 1 names 5/lost.png" in caplog.text


@pytest.mark.parametrize("tint", [(1, 1, 1), (1, 0, 0)])
@pytest.mark.parametrize("as_files", [False, True])
def test_dropping_colour_is_said(tmp_path, caplog, tint, as_files):
    coloured = Samples(TRAIN.images[..., None] * np.uint8(tint), TRAIN.labels)
    arrays = {"a.npz": saved(np.savez, x=coloured.images, y=coloured.labels)}
    data = import_data(
        write(tmp_path, folders(coloured, "{label}/{i}.png") if as_files else arrays)
    )
    luma = TRAIN.images * np.dot(tint, [0.299, 0.587, 0.114])
    assert np.abs(data.train.images - luma).max() <= 1
    assert ("colour is dropped" in caplog.text) == (0 in tint)


@pytest.mark.parametrize("order", ["C", "F"])
def test_matlabs_flat_pictures_come_upright(tmp_path, digits, order):
    rows = np.stack([image.ravel(order) for image in digits.images])
    savemat(tmp_path / "a.mat", {"data": rows.T, "label": digits.labels})
    assert_same(import_data(tmp_path / "a.mat").train, digits)


def test_bold_samples_that_fill_their_frame_stay_as_they_are(tmp_path):
    images = np.zeros((20, 28, 28), np.uint8)
    images[:, :, 10:18] = images[::5, :, :6] = images[::5, :, -6:] = images[::5, :6] = 255
    samples = Samples(images, TRAIN.labels)
    assert_same(import_data(write(tmp_path, folders(samples, "{label}/{i}.png"))).train, samples)
