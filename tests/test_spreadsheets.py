"""What is written is opened again with other libraries: csv and openpyxl."""

import csv
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from click.testing import CliRunner
from support import ROOT

import paddle_mnist as pm
from paddle_mnist.cli.infer import infer
from paddle_mnist.pictures.cuts import Cut
from paddle_mnist.reading import Field, Reading, Table

BOX = (0, 0, 90, 30)


def cell(text, confidence=1):
    return Field(text, confidence * (text != "?"), BOX, cut=Cut(np.full((30, 90), 200, np.uint8)))


ROWS = [
    [cell("?"), cell("007"), cell("85"), cell("")],
    [cell("?"), cell("008"), cell("9", 0.5), cell("", 0.5)],
    [cell("?"), cell("009"), cell("?"), cell("92.5")],
]
PAGES = [
    Reading("一班.pdf", [[cell("6/14"), cell("3", 0.4)]], page=2, tables=[Table(BOX, ROWS)]),
    Reading("empty.png"),
    Reading("bad.png", message="bad.png cannot be read"),
]
EXPECTED = """\
file,page,table,row,status,note,c1,c2,c3,c4
一班.pdf,2,1,1,ok,,?,007,85,
一班.pdf,2,1,2,unsure,check c3 c4,?,008,9,
一班.pdf,2,1,3,unsure,check c3,?,009,?,92.5
一班.pdf,2,,1,ok,,6/14,,,
一班.pdf,2,,1,unsure,check c1,3,,,
empty.png,1,,,blank,,,,,
bad.png,1,,,error,bad.png cannot be read,,,,
"""


def opened(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_csv_and_python_get_the_same_rows():
    path = pm.save_sheet(PAGES, "new/marks.CSV")
    assert path.read_text(encoding="utf-8") == "\ufeff" + EXPECTED
    assert [list(map(str, row)) for row in pm.sheet_rows(PAGES)] == opened(path)


def test_xlsx_colours_what_is_unsure_and_shows_what_is_no_number():
    sheet = openpyxl.load_workbook(pm.save_sheet(PAGES, "marks.xlsx")).active
    assert [each.value for each in sheet[2]] == [
        "一班.pdf",
        2,
        1,
        1,
        "ok",
        None,
        "?",
        "007",
        85,
        None,
    ]
    coloured = {each.coordinate for row in sheet for each in row if each.fill.fill_type}
    assert coloured == {"G2", "G3", "G4", "I3", "J3", "I4", "G6"}
    anchors = {(image.anchor._from.row, image.anchor._from.col) for image in sheet._images}
    assert anchors == {(1, 6), (2, 6), (3, 6), (3, 8)}


NUMBERS = {"0": 0, "-273": -273, "92.50": 92.5, "32,1": 32.1, "0.5": 0.5, "7%": 0.07}
NUMBERS |= {
    "85.": 85,
    "43,": 43,
    "120.-": 120,
}
TEXTS = ["007", "13800138000", "110101199003074477", "2024-7-27", "10:18", "1,234", "(20)", "-"]
TEXTS += ["3-", ".", "1.2.2024", "24.12."]
FORMULAS = ["=1+1", "+86", "-1+2", "@SUM(1)", " =1", "\t=1"]


def test_numbers_are_numbers_and_the_rest_stays_as_written():
    texts = [*NUMBERS, *TEXTS, *FORMULAS, "{=1}", "http://localhost/"]
    page = Reading("=A1.png", [[cell(text)] for text in texts])
    sheet = openpyxl.load_workbook(pm.save_sheet(page, "marks.xlsx")).active
    assert [each.value for each in sheet["G"][1:]] == [NUMBERS.get(text, text) for text in texts]
    assert not any(each.data_type == "f" or each.hyperlink for row in sheet for each in row)
    rows = opened(pm.save_sheet(page, "marks.csv"))[1:]
    assert [row[6] for row in rows] == ["'" * (text in FORMULAS) + text for text in texts]
    assert rows[0][0] == "'=A1.png"


def test_nothing_is_overwritten_unasked():
    Path("marks.csv").write_text("last term")
    command = [str(ROOT / "img.png"), "--output", "marks.csv"]
    refused = CliRunner().invoke(infer, command)
    assert (refused.exit_code, Path("marks.csv").read_text()) == (1, "last term")
    assert "exists" in refused.stderr and "Model" not in refused.stderr
    assert CliRunner().invoke(infer, [*command, "--overwrite"]).exit_code == 0
    assert opened("marks.csv")[1][4:] == ["ok", "", "7"]
    with pytest.raises(pm.UserError, match=r"must end in \.csv or \.xlsx"):
        pm.save_sheet(PAGES, "marks.xls")


def test_a_submission_for_unlabelled_samples(finished, mnist):
    header = ",".join(f"pixel{at}" for at in range(784))
    np.savetxt(
        "test.csv", mnist.test.images[:200].reshape(200, -1), "%d", ",", header=header, comments=""
    )
    command = ["test.csv", "--checkpoint", str(finished.path), "--output"]
    assert CliRunner().invoke(infer, [*command, "submission.csv"]).exit_code == 0
    assert Path("submission.csv").read_bytes().startswith(b"ImageId,Label\r\n1,7\r\n")
    ids, labels = zip(*opened("submission.csv")[1:], strict=True)
    assert ids == tuple(str(number) for number in range(1, 201))
    assert np.mean(np.array(labels, int) == mnist.test.labels[:200]) > 0.8
    assert finished.predict("test.csv") == list(labels)
    assert CliRunner().invoke(infer, [*command, "test.csv", "--overwrite"]).exit_code == 1
