"""A model reads photos the way it was trained, however its samples look."""

import json

import cv2
import numpy as np
import pytest
from data_helpers import png
from data_helpers import write as write_files
from hypothesis import given, settings, strategies
from sklearn.datasets import load_digits
from support import TINY, assert_same_weights, stop_at, write_npz

import paddle_mnist as pm
from benchmarks.handwriting import on_paper, write
from paddle_mnist.config import Augment
from paddle_mnist.data.augment import augment
from paddle_mnist.data.importers.sources import data_from_arrays, import_data
from paddle_mnist.data.samples import Samples
from paddle_mnist.pictures import to_sample
from paddle_mnist.pictures.filters import cropped, disc
from paddle_mnist.pictures.style import SampleStyle, measure_style

DIGITS = import_data("mnist").train[:600]


def sized(image, width, height):
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)


def tight(image, side):
    ink = cropped(cv2.resize(image, (112, 112)), 60)
    gaps = [max(ink.shape) - length for length in ink.shape]
    return sized(np.pad(ink, [(gap // 2, gap - gap // 2) for gap in gaps]), side, side)


LAYOUTS = {
    "as MNIST": lambda x: x,
    "tight": lambda x: tight(x, 28),
    "tight 8×8": lambda x: tight(x, 8),
    "stretched": lambda x: sized(cropped(cv2.resize(x, (112, 112)), 60), 16, 16),
    "in a corner": lambda x: np.pad(sized(x, 18, 18), [(0, 10), (10, 0)]),
    "squeezed": lambda x: sized(x, 18, 28),
    "padded": lambda x: np.pad(x, [(0, 0), (10, 10)]),
    "bold": lambda x: cv2.dilate(x, disc(3)),
    "fine": lambda x: sized(cv2.erode(cv2.resize(x, (112, 112)), disc(5)), 28, 28),
}
TONES = [(0, 255), (255, 0), (0, 16), (16, 0), (190, 70), (60, 200)]


def toned(images, paper, ink):
    return np.rint(paper + np.array(images) / 255 * (ink - paper)).astype(np.uint8)


def distance(ours, theirs):
    """Between the mean pictures, blurred so that a pixel's difference counts little."""
    means = [cv2.GaussianBlur(some.mean(axis=0), (0, 0), 1) for some in (ours, theirs)]
    return np.abs(means[0] - means[1]).sum() / np.abs(means[1] - means[1][0, 0]).sum()


@pytest.fixture(scope="module")
def photos():
    """The same digits, large and off centre, in pen on paper."""
    large = (np.pad(cv2.resize(x, (84, 84)), [(5, 30), (50, 5)]) for x in DIGITS.images[:30])
    return [on_paper(ink / np.float32(255)) for ink in large]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("draw", range(2))
def test_photos_come_to_look_like_the_samples(photos, layout, draw):
    tones = TONES[(list(LAYOUTS).index(layout) + 3 * draw) % len(TONES)]
    samples = toned([LAYOUTS[layout](image) for image in DIGITS.images], *tones)
    size = samples.shape[1:]
    style = SampleStyle.model_validate_json(measure_style(samples).model_dump_json())
    made = np.stack([to_sample(photo, "handwriting", size, style) for photo in photos])
    assert distance(made, samples[:30]) < 0.25
    nearest = [np.linalg.norm(samples - np.float32(one), axis=(1, 2)).argmin() for one in made]
    assert np.mean(DIGITS.labels[nearest] == DIGITS.labels[:30]) >= 0.85

    passed = [np.array_equal(to_sample(x, "handwriting", size, style), x) for x in samples[-100:]]
    assert sum(passed) >= 98


@pytest.mark.parametrize("pen", [0.02, 0.2])
@pytest.mark.parametrize("texts", ["0123456789", "11", "08", ["2024", "1999"]])
def test_a_model_of_picture_files_converts_photos_as_its_training_did(texts, pen):
    pictures = [on_paper(write(text, pen=pen)) for text in texts]
    samples = np.stack([to_sample(picture, "handwriting") for picture in pictures])
    style = measure_style(samples)
    again = [to_sample(picture, "handwriting", style=style) for picture in pictures]
    np.testing.assert_array_equal(again, samples)


def test_mnists_style_is_the_default():
    assert import_data("mnist").style.is_standard("handwriting")


def test_a_sample_that_was_brightened_to_be_seen_gets_its_greys_back():
    bright = np.stack([tight(image, 8) for image in DIGITS.images])
    samples = toned(bright, 0, 16)
    sample = to_sample(bright[0], "handwriting", (8, 8), measure_style(samples))
    assert np.abs(sample - np.int16(samples[0])).max() <= 2


def test_a_product_gets_the_samples_backdrop_and_margin():
    samples = np.full((20, 32, 32), 255, np.uint8)
    samples[:, 8:24, 12:20] = 40
    photo = np.full((300, 400), 250, np.uint8)
    photo[40:240, 50:150] = 90
    sample = to_sample(photo, "product", (32, 32), measure_style(samples))
    np.testing.assert_array_equal(sample < 200, samples[0] < 200)


def test_a_model_of_whole_photos_gets_the_whole_photo():
    random = np.random.default_rng(0)
    scenes = np.stack(
        [cv2.resize(random.integers(0, 256, (2, 2), np.uint8), (32, 32)) for _ in range(99)]
    )
    photo = np.kron(scenes[0], np.ones((5, 5), np.uint8))
    np.testing.assert_array_equal(
        to_sample(photo, "product", (32, 32), measure_style(scenes)), scenes[0]
    )


@settings(max_examples=60, deadline=None, derandomize=True)
@given(*[strategies.sampled_from([1, 2, 9, 28, 70])] * 3, strategies.sampled_from([1, 2, 256]))
def test_any_samples_have_a_style_that_can_be_stored_and_drawn(count, height, width, greys):
    samples = np.random.default_rng(0).integers(0, greys, (count, height, width), np.uint8)
    style = SampleStyle.model_validate_json(measure_style(samples).model_dump_json())
    for kind in ("handwriting", "product"):
        sample = to_sample(on_paper(write("3")), kind, (height, width), style)
        assert sample.shape == (height, width)


@pytest.mark.parametrize("names", ["0123456789", "abcdefghij"])
def test_a_run_reads_photos_in_the_style_of_its_data(tmp_path, monkeypatch, photos, names):
    monkeypatch.chdir(tmp_path)
    labels = np.array(list(names))[DIGITS.labels]
    dark = Samples(toned([tight(image, 16) for image in DIGITS.images], 230, 20), labels)
    run = pm.train("fc", dataset=write_npz(tmp_path / "dark.npz", dark), augment={"shift": 1})

    def right():
        model = pm.load(run.path)
        return np.mean([model.read(photo).text for photo in photos] == labels[:30])

    assert right() >= 0.8
    write_files(tmp_path, {f"photos/{labels[i]}/{i}.png": png(p) for i, p in enumerate(photos)})
    assert pm.load(run.path).evaluate("photos").accuracy == pytest.approx(right())

    # As the first release wrote it:
    info = json.loads((run.path / "model.json").read_bytes())
    del info["style"]
    (run.path / "model.json").write_text(json.dumps(info))
    assert right() >= 0.8


TURNS = {
    "transposed": lambda images: images.transpose(0, 2, 1),
    "mirrored": lambda images: images[:, :, ::-1],
    "bottom up": lambda images: 255 - images[:, ::-1],
    "on its side": lambda images: np.pad(images, [(0, 0), (6, 6), (0, 0)])[:, ::-1].swapaxes(1, 2),
}


@pytest.mark.parametrize("turn", TURNS)
def test_a_run_on_turned_digits_reads_upright_photos(turn, photos, without_charts):
    run = pm.train("fc", dataset=(TURNS[turn](DIGITS.images), DIGITS.labels))
    readings = pm.load(run.path).read_all(photos)
    assert np.mean([each.text for each in readings] == DIGITS.labels[:30].astype(str)) >= 0.8


def test_what_does_not_look_like_turned_digits_is_left_as_it_is():
    small = load_digits()
    shuffled = np.random.default_rng(0).permutation(10)[DIGITS.labels]
    for pair in ((small.images, small.target), (DIGITS.images.swapaxes(1, 2), shuffled)):
        assert data_from_arrays("arrays", pair, None).style.way == 0


def test_picture_files_are_not_turned_since_photos_will_be_as_they_are(tmp_path):
    pairs = enumerate(zip(DIGITS.images[:100], DIGITS.labels, strict=False))
    write_files(tmp_path, {f"{label}/{at}.png": png(image.T) for at, (image, label) in pairs})
    assert import_data(tmp_path).style.way == 0


def test_augmentation_fills_gaps_with_paper():
    blank = np.full((50, 28, 28), 200, np.uint8)
    limits = Augment(rotate=30, zoom=0.2, shift=3, erase=9)
    assert (augment(blank, limits, np.random.default_rng(0), paper=200) == 200).all()


def test_dark_on_white_trains_as_light_on_black_does(tmp_path, monkeypatch, without_charts):
    monkeypatch.chdir(tmp_path)
    light = write_npz(tmp_path / "light.npz", DIGITS[1:])
    dark = write_npz(tmp_path / "dark.npz", Samples(255 - DIGITS.images, DIGITS.labels)[1:])
    stopped = stop_at(5, monkeypatch, model="softmax", dataset=dark, **TINY)
    runs = pm.train(resume=stopped.folder), pm.train("softmax", dataset=light, **TINY)
    assert_same_weights(*(run.path for run in runs), tolerance=1e-4)
    assert pm.train("softmax", dataset=dark, scaling="unit", steps=1).model.info.scaling == "unit"
