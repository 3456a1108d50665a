"""Samples in a table, a row each, as people save one."""

import numpy as np
import pytest
from data_helpers import (
    TRAIN,
    assert_same,
    by_cells,
    idx,
    label_names,
    make_samples,
    saved,
    table,
    write,
)

from paddle_mnist.data.catalog import IDX_FILES
from paddle_mnist.data.importers.sources import (
    import_data,
)

BARE = table(TRAIN, header=False)
TABLES = {
    "no header": BARE,
    "semicolons": table(TRAIN, ";").replace("\n", "\r\n").encode("utf-8-sig"),
    "no header, byte order mark": BARE.encode("utf-8-sig"),
    "Unicode text": table(TRAIN, "\t").encode("utf-16"),
    "Chinese heading": table(TRAIN).replace("label", "标签").encode("gbk"),
    "spaces": table(TRAIN, "  ", header=False),
    "title and empty rows": "Digits, 2024" + "," * 783 + "\n\n" + table(TRAIN) + "," * 784,
    "repeated header": table(TRAIN[:5]) + table(TRAIN[5:]),
    "units row": table(TRAIN).replace("\n", "\n" + "grey," * 784 + "grey\n", 1),
    "numbers as headings": ",".join(map(str, range(785))) + "\n" + BARE,
    "quoted": by_cells(lambda row, i: [f'"{cell}"' for cell in row], separator=", "),
    "trailing separator": by_cells(lambda row, i: [*row, ""], header=False),
    "label last": by_cells(lambda row, i: [*row[1:], row[0]], header=False),
    "ids and an odd heading": by_cells(
        lambda row, i: [f"s{i}", *row] if i else ["sample_id", "answer", *row[1:]]
    ),
    "columns reversed": by_cells(lambda row, i: row[::-1]),
    "index and notes": by_cells(lambda row, i: [str(i or ""), *row, '"a, b; c"' if i else "note"]),
    "decimal commas": by_cells(
        lambda row, i: [row[0], *(f"{int(cell) / 255:.4f}".replace(".", ",") for cell in row[1:])],
        header=False,
        separator=";",
    ),
    "np.savetxt": saved(
        np.savetxt, np.column_stack([TRAIN.labels, TRAIN.images.reshape(20, -1)]), header="digits"
    ),
}


@pytest.mark.parametrize("spelling", TABLES)
def test_tables_as_people_save_them(tmp_path, spelling):
    write(tmp_path, {"digits.csv": TABLES[spelling]})
    for path in (tmp_path, tmp_path / "digits.csv"):
        data = import_data(path)
        assert_same(data.train, TRAIN)
        assert data.test is None


def test_kaggles_unlabelled_half_is_left_out(tmp_path, caplog):
    files = {"train.csv": table(TRAIN), "test.csv": by_cells(lambda row, i: row[1:])}
    data = import_data(write(tmp_path, files))
    assert_same(data.train, TRAIN)
    assert data.test is None
    assert "test.csv, which has no labels" in caplog.text


def test_classes_keep_their_names_when_some_are_absent(tmp_path):
    images = np.arange(3 * 5 * 7).reshape(3, 5, 7)
    files = {IDX_FILES[2]: idx(images), IDX_FILES[3]: idx([26, 1, 3])}
    data = import_data(write(tmp_path, files))
    assert (data.train, data.class_names) == (None, ("1", "3", "26"))
    assert data.test.labels.tolist() == [2, 0, 1]
    np.testing.assert_array_equal(data.test.images, images)


@pytest.mark.parametrize(
    ("word", "encoding"), [("裤子", "gbk"), ("café", "cp1252"), ("Näfé-Maçbägö", "utf-8")]
)
def test_text_labels_in_a_table(tmp_path, word, encoding):
    samples = make_samples(3, labels=[word, "7", "<b>"])
    data = import_data(write(tmp_path, {"a.csv": table(samples).encode(encoding)}))
    assert label_names(data) == [word, "7", "<b>"]


def test_spellings_of_a_word_are_one_class_but_letters_keep_their_case(tmp_path):
    labels = ["cat", "CAT", "cat", "ｃａｔ.", "A", "a", "café", "cafe\u0301"]
    data = import_data(write(tmp_path, {"a.csv": table(make_samples(8, labels=labels))}))
    assert label_names(data) == ["cat"] * 4 + ["A", "a", "café", "café"]
