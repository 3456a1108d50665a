"""Reading tables with the bundled reader."""

from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import paddle_mnist as pm
from benchmarks.handwriting import on_desk, on_paper, write
from benchmarks.score_sheets import Form, sheet_of, snapshot
from paddle_mnist.cli.infer import infer
from paddle_mnist.reading import by_line
from paddle_mnist.reading.looks import read_strips

MARKS = [["85", "", "73"], ["", "67", "90"], ["557", "4", ""], ["24", "92.5", "3"]]


def filled_in(texts, width=220, height=90, margin=90):
    """A ruled page with plainly written numbers, and the middles of its cells."""
    empty = Form([[""] * len(row) for row in texts], [width] * len(texts[0]), height)
    page, (middles,) = sheet_of(empty, margin=margin)
    for (row, column), text in np.ndenumerate(texts):
        if text:
            page = written_on(page, text, middles[row, column])
    return page, middles


def written_on(page, text, middle, height=44):
    size = page.shape[1::-1]
    return on_paper(write(text, size, height, at=np.divide(middle, size), pen=0.1), page)


def test_cells_keep_their_rows_and_columns():
    page, middles = filled_in(MARKS)
    result = pm.read(page).to_json()
    (table,) = result["tables"]
    assert [[cell["text"] for cell in row] for row in table["rows"]] == MARKS
    assert [cell["status"] for cell in table["rows"][0]] == ["ok", "blank", "ok"]
    assert (result["text"].splitlines()[1], result["fields"]) == ("\t67\t90", [])
    boxes = np.array([[cell["box"] for cell in row] for row in table["rows"]])
    np.testing.assert_allclose(boxes[..., :2] + boxes[..., 2:] / 2, middles, atol=2)
    np.testing.assert_allclose(table["box"], (90, 90, 660, 360), atol=2)


@pytest.mark.parametrize(("angle", "turned"), [(30, 0), (95, 270), (172, 180), (245, 90)])
def test_a_table_is_read_at_any_angle(angle, turned):
    reading = pm.read(snapshot(filled_in(MARKS)[0], angle))
    assert (reading.tables[0].texts, reading.turned) == (MARKS, turned)


def test_boxes_are_in_the_picture_as_it_was_given():
    page, middles = filled_in(MARKS)
    large = Image.fromarray(np.rot90(page, 2)).resize((4 * page.shape[1], 4 * len(page)))
    cell = pm.read(large).tables[0].rows[0][0]
    middle = large.size - 4 * middles[0, 0]
    np.testing.assert_allclose(np.add(cell.box[:2], np.divide(cell.box[2:], 2)), middle, atol=8)
    assert cell.items[0].box[0] > middle[0] - 20 > cell.items[1].box[0]


def test_a_table_that_could_be_either_way_up_is_unsure():
    (table,) = pm.read(filled_in([["88", "808"], ["8", "80"]])[0]).tables
    assert table.texts == [["88", "808"], ["8", "80"]]
    assert {cell.status for row in table.rows for cell in row} == {"unsure"}


def test_words_are_not_digits_and_printed_numbers_are_read():
    texts = [["Name", "Number", "Mark"], ["Wang", "#007", ""], ["Chen", "#20240318", "#75"]]
    form = Form([*texts, ["Dana", "#52", "#43"]], [200] * 3)
    (table,) = pm.read(snapshot(sheet_of(form)[0])).tables
    assert table.texts == form.answers


def test_a_merged_cell_has_its_text_in_its_first_place():
    form = Form([["#12", "#345", ""], ["", "#6", "#7"], ["#25", "#34", "#47"]], [200] * 3)
    page, _ = sheet_of(replace(form, merged=[(0, 0, 2, 1), (0, 1, 1, 2)]))
    assert pm.read(page).tables[0].texts == form.answers


@pytest.mark.parametrize("second", [(130, 0), (0, 62)], ids=["beside", "below"])
def test_two_numbers_in_one_cell_are_not_sure(second):
    page, middles = filled_in([["", "23"], ["47", "5"]], width=300, height=150)
    first = middles[0, 0] - np.divide(second, 2)
    page = written_on(written_on(page, "5", first), "7", first + second)
    assert pm.read(page).tables[0].rows[0][0].status == "unsure"


def test_a_number_across_a_wall_is_not_sure():
    page, middles = filled_in([["", "", "23"], ["47", "5", "72"]])
    left, right, _ = pm.read(written_on(page, "707", middles[0, :2].mean(axis=0))).tables[0].rows[0]
    assert (left.status, right.status) == ("unsure", "unsure")


def test_a_slash_is_doubted_only_among_plain_numbers():
    texts = [["#2/3", "#6/14"], ["#207", "#6/15"], ["#345", "#7/23"], ["#557", "#7/24"]]
    (table,) = pm.read(sheet_of(Form(texts, [200] * 2))[0]).tables
    assert table.doubts == {(0, 0)}


@pytest.mark.parametrize(("confidence", "status"), [(0.9, "unsure"), (0.98, "ok")])
def test_a_cell_needs_more_confidence_than_a_loose_field(confidence, status, monkeypatch):
    def capped(*arguments):
        return [
            replace(f, confidence=min(f.confidence, confidence)) for f in read_strips(*arguments)
        ]

    monkeypatch.setattr(by_line, "read_strips", capped)
    reading = pm.read(filled_in([["", ""], ["247", ""]])[0])
    assert (reading.tables[0].rows[1][0].status, reading.status) == (status, status)
    assert pm.read(on_paper(write("247"))).status == "ok"


def test_a_row_of_boxes_is_also_one_field():
    reading = pm.read(filled_in([[*"310274", ""]], width=95, height=85)[0])
    assert reading.text == reading.fields[0].text == "310274"
    assert reading.tables[0].texts == [[*"310274", ""]]
    assert pm.read(filled_in([[*"310274"]])[0]).fields == []


def test_writing_around_a_table_is_read_but_the_desk_is_not():
    page, _ = filled_in(MARKS, margin=200)
    page = written_on(written_on(page, "2027", (400, 110), 60), "45", (700, 660), 60)
    reading = pm.read(np.rot90(on_desk(page)))
    assert [field.text for field in reading.fields] == ["2027", "45"]
    assert reading.text.split() == ["2027", *filter(None, np.ravel(MARKS)), "45"]


def test_the_command_shows_the_grid_and_explains_it(tmp_path):
    Image.fromarray(filled_in(MARKS)[0]).save("marks.png")
    result = CliRunner().invoke(infer, ["marks.png", "--explain", "seen"])
    assert ["_", "67", "90"] in [line.split() for line in result.stdout.splitlines()]
    assert (tmp_path / "seen/marks.read.png").exists()


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_turned_number_is_read_upright(quarters):
    reading = pm.read(np.rot90(on_paper(write("4723", at=(0.4, 0.3))), quarters))
    assert (reading.text, reading.turned) == ("4723", 360 - 90 * quarters)


@pytest.mark.parametrize("turned", [0, 180])
def test_one_number_that_reads_both_ways_does_not_keep_a_page_upside_down(turned):
    numbers = ["4723", "1901", "375", "2437"]
    page = np.full((560, 600, 3), 235, np.uint8)
    for row, number in enumerate(numbers):
        page = written_on(page, number, (200, 100 + 110 * row), 50)
    reading = pm.read(np.rot90(page, turned // 90))
    assert (reading.text.split(), reading.turned) == (numbers, turned)
