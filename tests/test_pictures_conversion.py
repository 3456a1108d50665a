import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given, settings, strategies

from benchmarks.handwriting import on_paper, write
from paddle_mnist.data.dataset import load_data
from paddle_mnist.errors import UserError
from paddle_mnist.pictures import to_sample
from paddle_mnist.pictures.filters import cropped, stroke_width


@pytest.mark.parametrize("pen", [0.02, 0.07, 0.14])
def test_a_digit_is_boxed_centred_and_inked_as_in_mnist(pen):
    sample = to_sample(on_paper(write("3", height=200, at=(0.2, 0.4), pen=pen)), "handwriting")
    assert (sample.shape, sample.dtype) == ((28, 28), np.uint8)
    assert max(cropped(sample, 0).shape) == 20
    assert np.abs(np.average(np.argwhere(sample), 0, sample[sample > 0]) - 14).max() <= 0.5
    assert 2 < stroke_width(sample) < 3.5


def test_a_sample_passes_unchanged():
    for image in load_data("mnist").test.images[:200]:
        assert np.array_equal(to_sample(image, "handwriting"), image)


def test_other_sizes_keep_mnists_proportions():
    sample = to_sample(on_paper(write("3")), "handwriting", (56, 42))
    assert sample.shape == (56, 42)
    assert len(cropped(sample, 0)) == 40


@pytest.mark.parametrize(
    ("backdrop", "colour"), [((255,) * 3, (150, 20, 20)), ((30,) * 3, (230,) * 3)]
)
def test_a_product_fills_its_longer_side_and_is_light_on_black(backdrop, colour):
    photo = np.full((300, 400, 3), backdrop, np.uint8)
    photo[40:240, 50:150] = colour
    sample = to_sample(photo, "product")
    assert sample[:, 7:21].min() > 150
    assert not sample[:, :7].any() and not sample[:, 21:].any()


@pytest.mark.parametrize("kind", ["handwriting", "product"])
def test_a_blank_picture_is_refused(kind):
    with pytest.raises(UserError, match="is blank"):
        to_sample(np.full((90, 90), 240, np.uint8), kind)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(*[strategies.sampled_from([1, 2, 5, 16, 70, 230, 900])] * 2, strategies.integers(0, 999))
def test_any_picture_gives_a_sample_or_is_blank(height, width, seed):
    random = np.random.default_rng(seed)
    picture = np.full((height, width), 255, np.uint8)
    for points in random.integers(0, (width, height), (seed % 7, 3, 2), np.int32):
        cv2.polylines(picture, [points], False, (0,), int(random.integers(1, 9)))
    for kind in ("handwriting", "product"):
        try:
            assert to_sample(picture, kind).shape == (28, 28)
        except UserError as error:
            assert "is blank" in str(error)


def test_pictures_need_no_paddle():
    code = "import sys, paddle_mnist.pictures; sys.exit('paddle' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
