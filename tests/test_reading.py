"""The bundled reader, on generated pictures of each kind that people bring."""

import itertools

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from benchmarks.handwriting import encoded, on_desk, on_paper, photographed, ruled, write
from benchmarks.reading import signs
from paddle_mnist.checkpoint import BUNDLED_READER, load_model
from paddle_mnist.errors import UserError
from paddle_mnist.pictures.filters import cropped
from paddle_mnist.reading import ctc, read, read_all, recogniser_for


@pytest.fixture(scope="module")
def reader():
    return load_model(BUNDLED_READER)


def box_of(ink):
    return cv2.boundingRect((ink > 0.3).view(np.uint8))


def broken(ink):
    y, x = np.indices(ink.shape)
    return ink * ((y + x // 3) % 22 > 3)


def framed(ink):
    x, y, width, height = box_of(ink)
    return cv2.rectangle(ink, (x - 20, y - 16), (x + width + 20, y + height + 16), 1, 2)


def underlined(ink):
    x, y, width, height = box_of(ink)
    return cv2.line(ink, (x - 10, y + height + 10), (x + width + 14, y + height + 13), 1, 4)


def chalked(ink):
    rough = np.random.default_rng(0).uniform(0.4, 1, ink.shape).astype(np.float32)
    return on_paper(ink * rough, (35, 70, 50), (235, 235, 230))


PAPERS = {
    "plain": lambda text: on_paper(write(text)),
    "pencil": lambda text: photographed(on_paper(write(text, pen=0.04), pen=(175, 172, 168))),
    "yellow pen": lambda text: photographed(on_paper(write(text), (250,) * 3, (250, 225, 40))),
    "chalk": lambda text: photographed(chalked(write(text))),
    "hard shadow": lambda text: photographed(on_paper(write(text)), shadow=0.6, edge=0.01),
    "ruled": lambda text: photographed(on_paper(write(text, tilt=4), ruled(tilt=4))),
    "black rules": lambda text: on_paper(write(text), ruled(pitch=70, colour=(40, 40, 40))),
    "squared": lambda text: photographed(on_paper(write(text), ruled(pitch=28, squared=True))),
    "between bars": lambda text: np.pad(on_paper(write(text)), [(150, 150), (0, 0), (0, 0)]),
    "desk": lambda text: photographed(on_desk(on_paper(write(text)))),
    "desk on one side": lambda text: photographed(on_desk(on_paper(write(text)))[85:, :520]),
}
HANDS = {
    "small": lambda text: write(text, (3000, 2000), 30, at=(0.8, 0.2)),
    "tilted": lambda text: write(text, height=60, tilt=-12),
    "broken": lambda text: broken(write(text)),
    "marker": lambda text: write(text, pen=0.18),
    "hairline": lambda text: write(text, (1600, 1000), 230, pen=0.012),
    "cropped tight": lambda text: cropped(write(text, (2400, 1400), 300), 0),
    "framed": lambda text: framed(write(text)),
    "underlined": lambda text: underlined(write(text)),
}
TEXTS = ["7", "-3.68", "9071\n24,5"]


@pytest.mark.parametrize("text", [*TEXTS, ""])
@pytest.mark.parametrize("paper", PAPERS)
def test_any_pen_paper_and_light(reader, paper, text):
    assert read(reader, PAPERS[paper](text)).text == text


@pytest.mark.parametrize("text", TEXTS)
@pytest.mark.parametrize("hand", HANDS)
def test_any_size_and_stroke(reader, hand, text):
    assert read(reader, on_paper(HANDS[hand](text))).text == text


@pytest.mark.parametrize("size", [(400, 64), (900, 400)], ids=["read whole", "searched"])
@pytest.mark.parametrize("text", ["6/24", "20:38", "(20)", "90=79", "3+4", "85%", "2024-07-26"])
def test_signs(reader, text, size):
    reading = read(reader, on_paper(write(text, size, 36)))
    assert (reading.text, reading.status) == (text, "ok")


def test_dates_times_and_sums_in_unseen_digits(reader):
    figures = signs(reader, 100)
    assert figures["right"] >= 0.88
    assert figures["wrong yet ok"] <= 0.03


def in_cell(text, scale=1, dotted=False):
    """Pale pencil between black borders, with the tails of the row above."""
    pencil = write(text, (130, 64), 32, at=(0.5, 0.56)) + write(
        "97", (130, 64), 32, at=(0.5, -0.14)
    )
    cell = on_paper(pencil.clip(0, 1), pen=(150, 150, 150))
    cell[:, [2, 3, -4, -3]] = cell[1:3] = 30
    cell[-9:-7, np.arange(130) % 7 < (3 if dotted else 7)] = 30
    return photographed(cv2.resize(cell, None, fx=scale, fy=scale), shadow=0)


@pytest.mark.parametrize("scale", [0.6, 1, 5])
@pytest.mark.parametrize("dotted", [False, True])
@pytest.mark.parametrize("text", ["7", "205", "36.8"])
def test_a_cell_with_its_borders_and_neighbours(reader, text, dotted, scale):
    assert read(reader, in_cell(text, scale, dotted)).text == text


def test_an_empty_cell_is_blank(reader):
    assert read(reader, in_cell("")).status == "blank"


@pytest.mark.parametrize("top", [30, 75], ids=["boxes", "comb"])
def test_a_digit_to_each_box(reader, top):
    ink = sum(write(d, (440, 120), 44, at=(0.14 + 0.18 * i, 0.5)) for i, d in enumerate("30824"))
    ink[top:96, 22::79] = ink[top:96, 23::79] = ink[94:96, 22:418] = 1
    ink[30:32, 22:418] = top == 30
    assert read(reader, on_paper(ink)).text == "30824"


def test_a_ring_is_no_zero(reader):
    ink = cv2.ellipse(write("4", (240, 240), 70), ((120, 120), (120, 140), 0), 1, 5)
    assert read(reader, on_paper(ink)).text == "4"


def ringed(text, size, room, start):
    """With a ring that is so many pixels clear of the writing, and a little open."""
    ink = write(text, size, 44)
    x, y, width, height = box_of(ink)
    axes = width // 2 + room, height // 2 + room
    return on_paper(
        cv2.ellipse(ink, (x + width // 2, y + height // 2), axes, 0, start, start + 345, 1, 2)
    )


@pytest.mark.parametrize("size", [(220, 140), (640, 400)])
def test_a_ring_around_a_mark_adds_and_takes_nothing(reader, size):
    texts = ["14", "81", "61", "43", "100", "7.5"]
    pictures = [ringed(text, size, 22, 60 * at) for at, text in enumerate(texts)]
    assert [reading.text for reading in read_all(reader, pictures)] == texts


@pytest.mark.parametrize("size", [(220, 140), (640, 400)])
def test_a_ring_that_runs_through_a_mark_makes_it_unsure(reader, size):
    pictures = [ringed(text, size, 3, 90) for text in ("42", "87", "50", "100")]
    assert {reading.status for reading in read_all(reader, pictures)} == {"unsure"}


@pytest.mark.parametrize("size", [(200, 64), (640, 400)])
def test_a_crossed_out_number_is_not_read(reader, size):
    ink = write("3624", size, 36)
    x, y, width, height = box_of(ink)
    cv2.line(ink, (x - 6, y + height // 2 + 4), (x + width + 6, y + height // 2 - 3), 1, 2)
    reading = read(reader, on_paper(ink))
    assert ("?" in reading.text, reading.status) == (True, "unsure")


def test_a_small_picture_of_two_lines_is_no_single_field(reader):
    assert read(reader, on_paper(write("305\n62", (160, 120), 36))).text == "305\n62"


def test_lines_that_touch_are_parted(reader):
    ink = write("3086", at=(0.5, 0.39)) + write("2045", at=(0.5, 0.62))
    cv2.line(ink, (350, 190), (350, 225), 1, 5)
    assert [len(line) for line in read(reader, on_paper(ink.clip(0, 1))).text.split("\n")] == [4, 4]


def test_a_stroke_through_an_empty_row_is_no_field(reader):
    ink = cv2.line(write("275", at=(0.5, 0.3)), (200, 310), (450, 290), 1, 4)
    assert read(reader, on_paper(ink)).text == "275"


@pytest.mark.parametrize("digit", "0123456789")
def test_28_pixels_either_way_round(reader, digit):
    ink = write(digit, (28, 28), 20, pen=0.1)
    for picture in (ink, 1 - ink):
        reading = read(reader, picture)
        assert (reading.text, reading.status) == (digit, "ok")


def test_touching_digits_get_a_box_each(reader):
    reading = read(reader, on_paper(write("2058", gap=-0.04)))
    assert reading.text == "2058"
    lefts = [item.box[0] for item in reading.items]
    assert all(25 < right - left < 100 for left, right in itertools.pairwise(lefts))


def test_a_wide_gap_is_a_space_and_even_spacing_is_not(reader):
    assert read(reader, write("12 345", (900, 200))).text == "12 345"
    assert read(reader, write("12345", (900, 200), gap=0.9)).text == "12345"


def test_each_field_has_its_own_text_status_and_box(reader):
    left, right = write("12", at=(0.25, 0.3)), write("345", at=(0.7, 0.7))
    fields = read(reader, left + right).to_json()["fields"]
    assert [(field["text"], field["status"]) for field in fields] == [("12", "ok"), ("345", "ok")]
    for field, ink in zip(fields, (left, right), strict=True):
        assert field["box"] == pytest.approx(box_of(ink), abs=6)


def test_crops_are_one_field_each_even_if_empty(reader):
    crops = [on_paper(write(text, (160, 60), 36)) for text in ("85", "", "9.5")]
    fields = recogniser_for(reader).read_crops(crops)
    assert [field.text for field in fields] == ["85", "", "9.5"]
    assert [field.status for field in fields] == ["ok", "blank", "ok"]


def test_a_column_of_digits_is_read_downwards(reader):
    assert read(reader, write("1\n7\n1\n4", (300, 700))).text == "1\n7\n1\n4"


def test_a_five_with_a_loose_top_is_one_digit(reader):
    canvas = np.zeros((200, 200), np.uint8)
    body = np.array([(75, 62), (70, 100), (105, 95), (125, 120), (110, 152), (70, 150)])
    cv2.polylines(canvas, [body, np.array([(88, 50), (145, 44)])], False, 255, 6)
    reading = read(reader, canvas)
    assert (reading.text, len(reading.items)) == ("5", 1)


def test_boxes_are_in_the_upright_picture_at_full_size(reader):
    ink = write("4", (4000, 3000), 500, at=(0.7, 0.3))
    tags = Image.Exif()
    tags[0x0112] = 6
    photo = encoded(np.rot90(255 - 255 * ink).astype(np.uint8), "JPEG", exif=tags)
    (item,) = read(reader, photo).items
    assert item.label == 4
    assert item.box == pytest.approx(box_of(ink), abs=12)


@pytest.mark.parametrize("word", ["A", "K", "W", "x", "hello", "12R4"])
def test_letters_are_unsure(reader, word):
    image = Image.new("L", (500, 200), 255)
    ImageDraw.Draw(image).text((40, 30), word, 0, ImageFont.load_default(110))
    assert read(reader, image).status == "unsure"


@pytest.mark.parametrize("seed", range(5))
def test_scribbles_are_unsure(reader, seed):
    points = np.random.default_rng(seed).integers(40, 260, (14, 2))
    scribble = cv2.polylines(np.zeros((300, 300), np.uint8), [points], False, 255, 4)
    assert read(reader, scribble).status == "unsure"


def with_stroke(start, end, darkness):
    ink = write("36 25", (900, 400), at=(0.65, 0.5), gap=0.1)
    x, y, width, height = box_of(ink)
    ends = [(round(x + right * width), round(y + down * height)) for right, down in (start, end)]
    return cv2.line(ink, *ends, darkness, 5)


LEFT_OUT = {
    "pale line": lambda: write("365", at=(0.5, 0.3)) + 0.2 * write("24", at=(0.5, 0.7)),
    "pale digits": lambda: write("36", at=(0.3, 0.5)) + 0.2 * write("24", at=(0.55, 0.5)),
    "small digit": lambda: (
        write("365", height=150, at=(0.5, 0.3)) + write("2", height=30, at=(0.5, 0.8))
    ),
    "pale and small line": lambda: (
        write("365", at=(0.5, 0.3)) + 0.25 * write("206", height=26, at=(0.5, 0.7))
    ),
    "light on dark too": lambda: (
        write("365", at=(0.5, 0.25)) + np.pad(1 - write("977", (300, 150)), [(220, 30), (170, 170)])
    ),
    "pale minus": lambda: with_stroke((-0.2, 0.5), (-0.1, 0.5), 0.25),
    "far minus": lambda: with_stroke((-0.85, 0.5), (-0.75, 0.5), 1),
    "pale point": lambda: with_stroke((0.5, 0.95), (0.5, 0.95), 0.25),
}


@pytest.mark.parametrize("kind", LEFT_OUT)
def test_ink_that_is_left_out_but_may_be_writing_makes_the_result_unsure(reader, kind):
    assert read(reader, photographed(on_paper(LEFT_OUT[kind]()))).status == "unsure"


def test_a_pale_speck_away_from_the_digits_casts_no_doubt(reader):
    reading = read(reader, photographed(on_paper(with_stroke((0.3, 1.6), (0.33, 1.8), 0.25))))
    assert (reading.text, reading.status) == ("36 25", "ok")


def test_a_blot_and_a_lone_dash_are_unsure(reader):
    blot = cv2.circle(np.zeros((200, 200), np.uint8), (100, 100), 25, 255, cv2.FILLED)
    assert read(reader, blot).status == read(reader, write("-")).status == "unsure"


@pytest.mark.parametrize("shade", [0, 128, 255])
@pytest.mark.parametrize("side", [1, 28, 500])
def test_an_empty_page_is_blank(reader, side, shade):
    assert read(reader, np.full((side, side), shade, np.uint8)).status == "blank"


@pytest.mark.parametrize("side", [28, 300])
def test_noise_and_uneven_light_are_blank(reader, side):
    noise = np.random.default_rng(0).normal(200, 7, (side, side)).astype(np.uint8)
    slope = np.tile(np.linspace(80, 250, side), (side, 1)).astype(np.uint8)
    assert read(reader, noise).status == read(reader, slope).status == "blank"


def test_too_many_marks_are_refused(reader):
    with pytest.raises(UserError, match="more than 3,000 marks"):
        read(reader, np.tile(write("0", (16, 24), 12, pen=0.12), (54, 66)))


def test_a_batch_keeps_its_order_and_gives_what_single_readings_give(reader):
    pictures = [write(str(7**power), (500, 90), 40) for power in range(7)] * 10
    pictures[3] = b"no picture"
    readings = list(read_all(reader, iter(pictures)))
    assert [reading.text for reading in readings[:5]] == ["1", "7", "49", "", "2401"]
    assert (readings[3].status, len(readings)) == ("error", 70)
    assert readings[69].confidence == pytest.approx(read(reader, pictures[69]).confidence, abs=1e-3)
    with pytest.raises(UserError, match="is not a PNG"):
        read(reader, pictures[3])


def test_the_search_sums_every_way_of_spelling_a_text():
    frames = np.random.default_rng(0).dirichlet(np.ones(3), 3)
    expected = {}
    for path in itertools.product(range(3), repeat=3):
        text = "".join(str(label) for label, _ in itertools.groupby(path) if label != 2)
        expected[text] = expected.get(text, 0) + frames[range(3), path].prod()
    found = {text: guess.probability for text, guess in ctc.search(frames, "01").items()}
    for text, probability in expected.items():
        assert found.get(text, 0) == pytest.approx(probability, abs=2 * ctc.NEGLIGIBLE)
