"""Finding the writing, without a network: a picture for each rule that test_reading.py lacks."""

import cv2
import numpy as np
import pytest

from benchmarks.handwriting import on_desk, on_paper, photographed, ruled, write
from paddle_mnist.pictures.ink import dark_on_light
from paddle_mnist.pictures.leftovers import with_doubts
from paddle_mnist.pictures.page import find_writing


def drawn(ink, *paths, pen=5, shade=1):
    return cv2.polylines(ink, [np.array(path) for path in paths], False, shade, pen)


def spot(ink, centre, radius, shade=1):
    return cv2.circle(ink, centre, radius, shade, cv2.FILLED)


def blank(width=640, height=400):
    return np.zeros((height, width), np.float32)


def page(text="305", **options):
    return on_paper(write(text, **options))


def between_noisy_bars():
    picture = np.pad(page(), [(400, 400), (0, 0), (0, 0)], constant_values=40)
    grain = np.random.default_rng(0).integers(0, 6, picture.shape[:2], np.uint8)
    return picture + grain[..., None]


def pale_between_bars():
    return np.pad(on_paper(write("305"), pen=(180, 176, 170)), [(150, 150), (0, 0), (0, 0)])


def cut_across(ink, gap, shift=0):
    ink[200 : 200 + gap] = 0
    ink[200:] = np.roll(ink[200:], shift, axis=1)
    return ink


def boxed(text, left, top, right, bottom, height=80):
    return cv2.rectangle(write(text, height=height), (left, top), (right, bottom), 1, 4)


def grainy(ink, deviation):
    grain = np.random.default_rng(0).normal(0, deviation, ink.shape)
    return (
        (200 - 170 * ink + cv2.GaussianBlur(grain, (0, 0), 1.5) * 5).clip(0, 255).astype(np.uint8)
    )


def touching_lines():
    ink = write("3086", at=(0.5, 0.39)) + write("2045", at=(0.5, 0.62))
    return drawn(ink.clip(0, 1), [(288, 190), (288, 225)])


ZERO = [(300, 160), (280, 200), (300, 240), (330, 240), (345, 200), (330, 160), (300, 160)]
FIVE = [(75, 62), (70, 100), (105, 95), (125, 120), (110, 152), (70, 150)]

# Each picture, and its words: 0 for a digit, a point for a sign, and ? after a word in doubt.
PICTURES = {
    # The paper
    "between noisy bars": (between_noisy_bars, "000"),
    "between bars of nearly the paper's grey": (
        lambda: np.pad(page()[..., 1], [(150, 150), (0, 0)], constant_values=216),
        "000",
    ),
    "pale writing between bars": (pale_between_bars, "000"),
    "a small photo of a desk": (lambda: on_desk(page(size=(260, 180), height=40)), "000"),
    "a long slip on a desk": (lambda: on_desk(page(size=(900, 220), height=60)), "000"),
    "a pale desk": (lambda: on_desk(page(), desk=(200, 190, 175)), "000"),
    "a sheet that runs out": (lambda: on_desk(page())[85:330, :520], "000"),
    "a shadow on one side": (lambda: photographed(page(at=(0.4, 0.5)), 0.6, 0.005, seed=3), "000"),
    "a bold 1": (lambda: cv2.rectangle(blank(200, 200), (78, 20), (122, 180), 1, cv2.FILLED), "0"),
    "coarse noise": (
        lambda: np.random.default_rng(0).uniform(60, 200, (150, 150)).astype("u1"),
        "",
    ),
    # Rules, frames and underlines
    "a line right across": (
        lambda: drawn(write("305", height=60), [(0, 228), (639, 228)], pen=2),
        "000",
    ),
    "large squares": (
        lambda: on_paper(write("305", height=150), ruled(pitch=60, squared=True)),
        "000",
    ),
    "a short underline": (lambda: drawn(write("30"), [(245, 256), (395, 260)]), "00"),
    "a roomy frame": (lambda: boxed("30", 220, 110, 420, 290, height=40), "00"),
    "a wide frame": (
        lambda: drawn(boxed("3  5", 100, 140, 540, 260), [(320, 140), (320, 200)]),
        "0 0",
    ),
    "a small digit in a frame": (lambda: boxed("3052", 200, 90, 440, 310, height=22), "0000"),
    "a speck in a 0": (lambda: drawn(drawn(blank(), ZERO), [(312, 190), (318, 200)], pen=1), "0"),
    # The rim
    "the edge of a book": (
        lambda: drawn(write("305", at=(0.6, 0.5)), [(10, 100), (18, 170), (10, 200)]),
        "000",
    ),
    "a 1 near the rim": (lambda: write("305", at=(0.25, 0.5)) + write("1", at=(0.06, 0.5)), "0000"),
    "a crumb at the rim": (lambda: drawn(write("305"), [(6, 20), (30, 30), (6, 45)]), "000"),
    "an edge along the foot": (
        lambda: drawn(write("305", at=(0.5, 0.82)), [(0, 399), (80, 362), (300, 398), (639, 370)]),
        "000",
    ),
    "a cable": (lambda: drawn(write("305", height=40), [(0, 30), (150, 150), (90, 330)]), "000"),
    "a large 7 at the rim, and crumbs": (
        lambda: drawn(
            blank(),
            [(150, 2), (450, 2), (280, 398)],
            [(500, 200), (506, 222)],
            [(520, 200), (526, 222)],
        ),
        "0..",
    ),
    "a tall mark beside the writing": (
        lambda: drawn(write("305", height=50, at=(0.25, 0.5)), [(0, 130), (35, 200), (0, 270)]),
        "000",
    ),
    "small writing and a thumb": (
        lambda: drawn(write("305", height=13, pen=0.12), [(0, 150), (40, 200), (0, 250)]),
        "000",
    ),
    "small writing and a cable": (
        lambda: drawn(write("305", height=24), [(0, 30), (150, 150), (90, 330)]),
        "000",
    ),
    # Lines
    "a line of dust": (
        lambda: write("305", height=30) + write("2705", height=7, at=(0.5, 0.7)),
        "000",
    ),
    "a tiny second line": (
        lambda: write("305", height=40) + write("2705", height=16, pen=0.1, at=(0.5, 0.7)),
        "000\n0000",
    ),
    "lines that touch": (touching_lines, "0000\n0000"),
    "a smaller line": (
        lambda: write("305", height=120, at=(0.5, 0.3)) + write("27", height=36, at=(0.5, 0.8)),
        "000\n00",
    ),
    "a steep line": (lambda: write("30527", height=50, tilt=24, gap=1.3), "00000"),
    "digits that grow": (
        lambda: sum(
            write(digit, height=height, at=(x, 0.6 - height / 800))
            for digit, height, x in (("3", 60, 0.4), ("0", 76, 0.5), ("5", 94, 0.62))
        ),
        "000",
    ),
    "a digit broken across": (lambda: cut_across(write("3", height=120), 8), "0"),
    "its halves moved apart": (lambda: cut_across(write("1", height=120), 3, shift=20), "0"),
    "half of a digit apart": (
        lambda: np.hstack([cut_across(write("3052"), 4)[:, :250], write("3052")[:, 250:]]),
        "0000",
    ),
    "a tight column": (
        lambda: sum(write("3", (200, 400), 50, (0.5, 0.1 + row * 0.139)) for row in range(6)),
        "0\n0\n0\n0\n0\n0",
    ),
    "two tight rows": (
        lambda: write("30", at=(0.5, 0.39)) + write("52", at=(0.5, 0.615)),
        "00\n00",
    ),
    "tiny writing in a large photo": (lambda: page(size=(3000, 2000), height=16, pen=0.1), "000"),
    # Glyphs and words
    "slanted neighbours": (
        lambda: drawn(blank(), [(280, 240), (330, 160)], [(305, 240), (355, 160)]),
        "00",
    ),
    "a 5 with a loose top": (lambda: drawn(blank(200, 200), FIVE, [(138, 60), (180, 56)]), "0"),
    "a point in a wide gap": (
        lambda: spot(write("36", at=(0.3, 0.5)) + write("25", at=(0.66, 0.5)), (332, 236), 5),
        "00.00",
    ),
    "a pale dot after the last digit": (lambda: spot(write("305"), (450, 236), 4, 0.45), "000"),
    # What is left out
    "a pale minus, a little low": (
        lambda: drawn(write("305"), [(150, 210), (190, 210)], shade=0.25),
        "000?",
    ),
    "a pale dash above": (lambda: drawn(write("305"), [(150, 165), (190, 165)], shade=0.25), "000"),
    "pencil on rough paper": (
        lambda: grainy(write("305", at=(0.5, 0.3)) + 0.2 * write("27", at=(0.5, 0.7)), 3),
        "000?",
    ),
    "rough paper": (lambda: grainy(write("305"), 16), "000"),
}


def outline(word):
    return "".join(".0"[glyph in word.bodies] for glyph in word.glyphs) + "?" * word.is_doubted


@pytest.mark.parametrize("name", PICTURES)
def test_words_are_found(name):
    picture, expected = PICTURES[name]
    lines = with_doubts(find_writing(picture()))
    assert "\n".join(" ".join(map(outline, line)) for line in lines) == expected


def test_a_text_must_have_each_digit_that_stands_clearly_apart():
    ((word,),) = find_writing(page("305", gap=0.3)).lines
    assert (word.may_read_as("305"), word.may_read_as("35")) == (True, False)


@pytest.mark.parametrize(("count", "is_close_up"), [(8, True), (20, False)])
def test_a_picture_of_many_lines_is_no_single_field(count, is_close_up):
    ink = write("\n".join(["30"] * count), (200, 1200), 30)
    assert find_writing(drawn(ink, [(0, 600), (20, 620)])).is_close_up == is_close_up


@pytest.mark.parametrize("sides", [np.s_[:1], np.s_[:, -2:], np.s_[[0, -1]], np.s_[:, [0, -1]]])
def test_a_dark_border_does_not_turn_pale_pencil_into_chalk(sides):
    cell = on_paper(write("1", (40, 40), 22), (180,) * 3, (150,) * 3)[..., 0].copy()
    cell[sides], cell[:, :1] = 60, 110
    assert np.array_equal(dark_on_light(cell), cell)
    assert np.array_equal(dark_on_light(~cell), cell)
