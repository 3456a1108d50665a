from dataclasses import replace

import cv2
import numpy as np
import pytest

from paddle_mnist.data.dataset import load_data
from paddle_mnist.data.lines import CLASS_NAMES, generate, glyphs


@pytest.fixture(scope="module")
def mnist():
    data = load_data("mnist")
    return replace(data, train=data.train[:100], test=data.test[:20])


@pytest.fixture(scope="module")
def lines(mnist):
    return generate(mnist, 300)


def test_lines_hold_every_class_with_padding_at_the_end(lines):
    images, labels = lines.train.images, lines.train.labels
    assert (images.shape, images.dtype, lines.kind) == ((300, 32, 96), np.uint8, "lines")
    assert set(labels.ravel()) == {-1, *range(len(CLASS_NAMES))}
    assert (labels[:, 0] >= 0).all()
    assert (np.diff((labels >= 0).astype(int)) <= 0).all()
    assert images.max(axis=(1, 2)).min() > 150


def test_the_test_half_is_mnists_and_has_no_part_in_training(mnist, lines):
    assert np.array_equal(lines.test.labels[:, 0], mnist.test.labels)
    assert (lines.test.labels[:, 1:] == -1).all()
    again = generate(replace(mnist, test=mnist.test[:1]), 300)
    assert np.array_equal(again.train.images, lines.train.images)


def test_tracing_keeps_the_middle_of_a_stroke():
    bar = np.zeros((1, 28, 28), np.uint8)
    cv2.line(bar[0], (14, 5), (14, 22), (255,), 3)
    (thin,), (solid,) = glyphs.from_bitmaps(bar, thin=True), glyphs.from_bitmaps(bar, thin=False)
    assert np.ptp(thin[:, 0]) < 0.05
    assert np.ptp(solid[:, 0]) == pytest.approx(0.22, abs=0.04)


def test_a_style_gives_each_of_its_alternatives():
    shapes = glyphs.from_style("0,0 0,100(! 100,100/)", 1, np.random.default_rng(0))
    assert [round(shape[:, 0].max()) for shape in shapes] == [1, 0]
