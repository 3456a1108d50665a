"""Finding tables, without reading them. The right answer is the form that was drawn."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from benchmarks.handwriting import BIRO, on_desk, on_paper, photographed, ruled, write
from benchmarks.score_sheets import SHAPES, Form, draw, marks, sheet_of, snapshot
from paddle_mnist.pictures.grids import find_grids
from paddle_mnist.pictures.grids.surroundings import find_surroundings


def grids_of(picture):
    return find_grids(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY))


def written(grid):
    """Which places hold writing; of a merged cell, only the first."""
    places = np.zeros(grid.owners.size, bool)
    for key, first in zip(*np.unique(grid.owners, return_index=True), strict=True):
        places[first] = grid.cells[key].writing is not None
    return places.reshape(grid.owners.shape).tolist()


def filled(form):
    return [[bool(text) for text in row] for row in form.texts]


def with_merged_cells(form):
    form.texts[0], form.texts[1][0] = ["Name", "Marks", "", "", "Sum"], ""
    form.texts[-1][:4] = ["Total", "", "", ""]
    return replace(form, merged=[(0, 1, 1, 3), (0, 0, 2, 1), (len(form.texts) - 1, 0, 1, 4)])


@pytest.mark.parametrize("seed", [11, 12])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_cell_is_in_its_place(shape, seed):
    looks, view = SHAPES[shape]
    form = replace(marks(7, 5, seed), **looks)
    (grid,) = grids_of(snapshot(sheet_of(form, seed=seed)[0], seed=seed, **view))
    expected = np.rot90(filled(form), round(view.get("angle", 0) / 90))
    assert grid.owners.shape == expected.shape and len(grid.cells) == expected.size
    assert np.all(written(grid) >= expected)
    # A long stroke from the next cell may count as writing; the reader then judges it.
    assert np.sum(written(grid) > expected) <= (form.writing > 1)


@pytest.mark.parametrize("size", [(1, 5), (6, 1), (2, 2)])
def test_the_smallest_tables(size):
    form = marks(*size, names=False, filled=1)
    (grid,) = grids_of(snapshot(sheet_of(form)[0], slant=0.02))
    assert written(grid) == filled(form)


def test_a_register_of_many_square_cells():
    form = replace(marks(20, 20, filled=0), widths=[150] + [44] * 19, height=44)
    form.texts[0] = [""] * 20
    (grid,) = grids_of(sheet_of(form)[0])
    assert written(grid) == filled(form)


def test_merged_cells():
    form = with_merged_cells(marks(7, 5))
    (grid,) = grids_of(snapshot(sheet_of(form)[0]))
    assert written(grid) == filled(form)
    assert len(grid.cells) == 35 - 2 - 1 - 3


def bold_frame(page):
    return cv2.rectangle(page, (90, 90), (page.shape[1] - 90, len(page) - 90), (0, 0, 0), 4)


def crease(page):
    page[:, 330:332] = 0.88 * page[:, 330:332]
    return page


PAGES = {
    "a bold frame around faint rules": ({"rule": (190, 190, 185), "thickness": 1}, bold_frame),
    "a crease": ({}, crease),
    "a hard shadow": ({}, lambda page: photographed(page, 0.55, 0.004, seed=2)),
    "chalk on a board": ({}, lambda page: 255 - page),
    "its frame cropped off": ({}, lambda page: page[94:-94, 94:-94]),
    "very few pixels": ({}, lambda page: cv2.resize(page, None, None, 0.28, 0.28, cv2.INTER_AREA)),
}


@pytest.mark.parametrize("kind", PAGES)
def test_what_happens_to_pages(kind):
    looks, change = PAGES[kind]
    form = replace(marks(7, 5, filled=1), **looks)
    (grid,) = grids_of(change(sheet_of(form)[0]))
    assert written(grid) == filled(form)


def test_a_dark_heading_does_not_swallow_the_first_row():
    form = marks(7, 5, filled=1)
    page, (middles,) = sheet_of(form)
    page[92:153, 92:-91] = (255 - page[92:153, 92:-91]) * 0.7 + (20, 40, 70)
    (grid,) = grids_of(page)
    found = [grid.cells[key].corners.mean(axis=0) for key in grid.owners[-6]]
    np.testing.assert_allclose(found, middles[1], atol=4)


def test_a_dense_register():
    form = replace(marks(50, 14), widths=[110] * 14, height=44, thickness=1)
    (grid,) = grids_of(snapshot(sheet_of(form)[0], zoom=0.7))
    assert written(grid) == filled(form)


def test_tall_ones_below_each_other_are_not_a_rule():
    page, _ = sheet_of(Form([[""] * 3] * 12, [200] * 3))
    for row, (top, bottom) in enumerate([(392, 390), (391, 388), (389, 391), (392, 390)], 2):
        cv2.line(page, (top, 90 + 64 * row), (bottom, 154 + 64 * row), BIRO, 2, cv2.LINE_AA)
    (grid,) = grids_of(page)
    assert grid.owners.shape == (12, 3) and np.sum(written(grid)) == 4


def test_several_tables_and_where_their_cells_are():
    page, middles = sheet_of(marks(6, 4, 1), marks(3, 5, 2))
    for grid, expected in zip(grids_of(page), middles, strict=True):
        found = [[grid.cells[key].corners.mean(axis=0) for key in row] for row in grid.owners]
        np.testing.assert_allclose(found, expected, atol=2)


@pytest.mark.parametrize("squared", [False, True])
def test_a_table_drawn_over_the_lines_of_the_paper(squared):
    form = replace(marks(5, 4), wobble=2, rule=BIRO, height=90)
    page = ruled((1100, 760), 37, squared, colour=(170, 190, 215))
    draw(page, form, (150, 130))
    (grid,) = grids_of(snapshot(page))
    assert written(grid) == filled(form)


def test_small_writing_that_sits_on_a_rule_is_not_lost():
    page, _ = sheet_of(Form([[""] * 3] * 3, [200] * 3, height=120))
    ink = write("42", page.shape[1::-1], height=30, at=(0.5, 315 / len(page)))
    (grid,) = grids_of(on_paper(ink, page))
    assert written(grid) == [[False] * 3, [False, True, False], [False] * 3]


@pytest.mark.parametrize("squared", [False, True])
@pytest.mark.parametrize("pitch", [14, 24, 45, 80])
def test_lined_and_squared_paper_are_not_tables(pitch, squared):
    page = on_paper(write("3.1411\n1908 41"), ruled(pitch=pitch, squared=squared, tilt=2))
    assert grids_of(photographed(on_desk(page))) == []
    page[:, 50:52] = page[:, 64:66] = page[:, 590:592] = (200, 90, 90)  # margins
    assert grids_of(photographed(page)) == []


@pytest.mark.parametrize("size", [(1, 1), (2, 900), (28, 28)])
def test_tiny_pictures(size):
    assert find_grids(np.random.default_rng(0).integers(256, size=size, dtype=np.uint8)) == []


def test_around_a_table_only_loose_writing_is_left():
    page, _ = sheet_of(marks(5, 4), margin=200)
    page = on_paper(write("42", page.shape[1::-1], at=(0.5, 0.15)), page)
    photo = cv2.cvtColor(on_desk(page), cv2.COLOR_RGB2GRAY)
    rest = find_surroundings(photo, find_grids(photo)).cut.pixels
    _, _, width, height = cv2.boundingRect((rest < 150).astype(np.uint8))
    assert 50 < width < 150 and 40 < height < 90
