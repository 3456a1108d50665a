"""Pages of PDFs and TIFFs, and the files of a folder."""

import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, TiffImagePlugin

import paddle_mnist as pm
from benchmarks.handwriting import encoded, on_paper, write
from paddle_mnist.cli.infer import infer
from paddle_mnist.pictures.decode import MAX_PAGES, count_pages, decode

TEXTS = ["1234", "567", "90"]


def document(format, texts=TEXTS, **options):
    first, *rest = (Image.fromarray(on_paper(write(text))) for text in texts)
    return encoded(first, format, save_all=True, append_images=rest, **options)


@pytest.mark.parametrize("format", ["PDF", "TIFF"])
def test_every_page_is_read(format):
    Path("成绩.scan").write_bytes(document(format))
    lines = CliRunner().invoke(infer, ["成绩.scan", "--json"]).stdout.splitlines()
    assert [(each["page"], each["text"]) for each in map(json.loads, lines)] == [
        *enumerate(TEXTS, 1)
    ]
    assert "成绩.scan, page 2: 567" in CliRunner().invoke(infer, ["成绩.scan"]).stdout
    assert [reading.text for reading in pm.read_all(document(format))] == TEXTS
    with pytest.raises(pm.UserError, match="has 3 pages"):
        pm.read("成绩.scan")


def test_a_colour_array_is_one_picture_and_a_stack_is_several():
    pages = np.stack([on_paper(write(text)) for text in ("12", "34")])
    assert [reading.text for reading in pm.read_all(pages[0])] == ["12"]
    for stack in (pages, pages[..., 0]):
        assert [reading.text for reading in pm.read_all(stack)] == ["12", "34"]


def test_a_pdf_counts_as_200_dpi_and_is_drawn_no_larger_than_needed():
    assert decode(document("PDF", resolution=100)).size == (1280, 800)
    poster = decode(document("PDF", resolution=4), pixels=10**6)
    assert poster.size == (32000, 20000) and poster.pixels.size < 3.1e6


def test_thumbnails_and_animations_are_not_pages():
    with TiffImagePlugin.AppendingTiffWriter("scan.tif", True) as file:
        for side, kind in ((50, 0), (10, 1), (60, 0)):
            Image.new("L", (side, side)).save(file, "TIFF", tiffinfo={254: kind})
            file.newFrame()
    assert (count_pages("scan.tif"), decode("scan.tif", page=2).size) == (2, (60, 60))
    assert count_pages(document("GIF")) == 1


@pytest.mark.parametrize("format", ["PDF", "TIFF"])
def test_too_many_pages_are_refused(format):
    page = Image.new("L", (4, 4))
    (reading,) = pm.read_all(encoded(page, format, save_all=True, append_images=[page] * MAX_PAGES))
    assert f"more than {MAX_PAGES} pages" in reading.message


def test_a_broken_pdf_does_not_stop_the_rest():
    broken, good = pm.read_all([document("PDF")[:300], document("PDF", ["7"])])
    assert (broken.status, good.text) == ("error", "7")
    assert "cannot be read" in broken.message


def test_a_pdf_that_needs_a_password_says_so():
    keys = b"/O<%s>/U<%s>" % (b"11" * 32, b"22" * 32)
    lock = b"/Encrypt<</Filter/Standard/V 1/R 2/P -4%s>>/Root" % keys
    (reading,) = pm.read_all(document("PDF").replace(b"/Root", lock))
    assert "needs a password" in reading.message


def test_no_file_of_a_folder_is_skipped_without_a_word(caplog, monkeypatch):
    Path("pile/.cache").mkdir(parents=True)
    Path("pile/b.PDF").write_bytes(document("PDF"))
    for name in ("marks.docx", ".a.png"):
        Path("pile", name).touch()
    monkeypatch.setattr("paddle_mnist.reading.documents.log.handlers", [caplog.handler])
    assert [reading.text for reading in pm.read_all("pile")] == TEXTS
    assert ".a.png, .cache, marks.docx" in caplog.text


def test_pages_are_decoded_only_as_they_are_needed():
    taken = []
    photo = on_paper(write("7", (2000, 1500), 300))
    readings = pm.read_all(taken.append(number) or photo for number in range(100))
    assert next(readings).text == "7"
    assert len(taken) < 12
