"""A folder or archive of pictures with a labels.csv, as the reader learns from and is scored on."""

import csv
import io
import logging
import re
import unicodedata
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_intdigest

from paddle_mnist.data.importers.file import File, blaming
from paddle_mnist.data.importers.labelling import LABEL_HEADING
from paddle_mnist.data.importers.lists import PictureFinder
from paddle_mnist.data.importers.walking import Unpacker, is_archive, on_disk, walk
from paddle_mnist.data.lines.alphabet import CLASS_NAMES, UNKNOWN, Spelling
from paddle_mnist.errors import UserError

log = logging.getLogger(__name__)

GENERATED = "lines"  # The name of the data set that has no real pictures.
LABELS_FILE = "labels.csv"
PATH_HEADING = re.compile(r"path|file(.?name)?|image|picture|路径|文件名?|图片")
SEPARATORS = ",;\t"
SPLITS = ("train", "validation", "test")
TITLE_LINES = 20  # So many may stand above the header.
LONGEST_LABEL = 2000


@dataclass(frozen=True)
class Example:
    name: str
    picture: bytes  # the file's content
    text: str  # with a newline between lines, and no spaces
    split: str  # one of SPLITS, or "" if the file does not say


@dataclass(frozen=True)
class Examples:
    all: list[Example]
    spelling: Spelling
    # What else the set offers to generate lines from. docs/reading.md describes both.
    glyphs: bytes | None = None
    fonts: tuple[bytes, ...] = ()

    def __len__(self) -> int:
        return len(self.all)

    @property
    def fingerprints(self) -> np.ndarray:
        return np.array([xxh3_64_intdigest(each.picture) for each in self.all], np.uint64)

    def where(self, is_chosen: np.ndarray) -> "Examples":
        return replace(self, all=[self.all[index] for index in np.flatnonzero(is_chosen)])


def read_examples(source: str | Path) -> Examples | None:
    """None if there is no labels.csv in `source`, which may also be that file itself."""
    path = Path(source).expanduser()
    with ExitStack() as cleanup:
        files = _files(path, cleanup)
        tables = [file for file in files if file.path.name.lower() == LABELS_FILE]
        if path.suffix.lower() == ".csv":
            tables = [
                file for file in files if file.path == path and (file in tables or _header(file))
            ]
        if not tables:
            return None
        rows, examples = [], []
        for table in tables:
            finder = PictureFinder(table, files)
            with blaming(table.path):
                for number, row in _rows(table):
                    rows.append(row)
                    examples.append(_example(finder.find(number, row["path"]), number, row))
        if not examples:
            raise UserError(f"{tables[0].path} lists no pictures.")
        if not any(each.text for each in examples):
            raise UserError(f"Every label in {tables[0].path} is empty. Fill them in.")
        glyphs = [_content(file) for file in files if file.path.name == "glyphs.npz"]
        fonts = tuple(_content(file) for file in files if file.path.parent.name == "fonts")

    spelling = Spelling.of(each.text for each in examples)
    if spelling is Spelling.DIGITS and all(row.get("scored") == "text" for row in rows):
        spelling = Spelling.POINTS
    if spelling is Spelling.DIGITS:
        log.info(f"No label in {path} has a sign, so only digits are taught and scored.")
    return Examples(examples, spelling, next(iter(glyphs), None), fonts)


def _files(path: Path, cleanup: ExitStack) -> list[File]:
    if path.is_dir():
        return walk(path)
    if not path.is_file():
        return []
    file = on_disk(path, path.parent)
    if is_archive(file):
        return list(Unpacker(cleanup).unpack(file))
    return walk(path.parent) if path.suffix.lower() == ".csv" else []


def _header(table: File) -> tuple[int, str, list[str]] | None:
    """The header's line number, the separator, and the columns' names as this module has them."""
    for number, line in islice(table.lines(), TITLE_LINES):
        separator = max(SEPARATORS, key=line.count)
        cells = next(csv.reader([line[:1000]], delimiter=separator, skipinitialspace=True))
        names = [_column(cell.strip().lower()) for cell in cells]
        if {"path", "label"} <= set(names):
            return number, separator, names
    return None


def _column(heading: str) -> str:
    if LABEL_HEADING.fullmatch(heading) or heading == "text":
        return "label"
    return "path" if PATH_HEADING.fullmatch(heading) else heading


def _rows(table: File) -> Iterator[tuple[int, dict[str, str]]]:
    header = _header(table)
    if header is None:
        raise UserError("it lacks a header. Begin it with the line: path,label")
    first, separator, names = header
    with table.open_text() as text:
        body = io.StringIO("".join(islice(text, first, None)))
    rows = csv.reader(body, delimiter=separator, skipinitialspace=True)
    for cells in rows:
        number, cells = first + rows.line_num, [cell.strip() for cell in cells]
        if any(cells[len(names) :]):
            raise UserError(f'line {number} has too many cells. Quote a comma, as in "3,5".')
        if any(cells) and cells[: len(names)] != names:
            if len(cells) <= max(names.index("path"), names.index("label")):
                raise UserError(f"line {number} is not a picture's path and a label.")
            yield number, dict(zip(names, cells, strict=False))


def _example(picture: File, number: int, row: dict[str, str]) -> Example:
    split = row.get("split", "").lower()
    if split and split not in SPLITS:
        raise UserError(f"line {number} has the split {split!r}. Use {', '.join(SPLITS)}.")
    if len(row["label"]) > LONGEST_LABEL:
        raise UserError(f"line {number} has a label of more than {LONGEST_LABEL:,} characters.")
    # Full-width digits and signs become plain ones. A leading ' is how a spreadsheet marks text.
    label = unicodedata.normalize("NFKC", row["label"]).removeprefix("'")
    label = label.translate(str.maketrans("|−–。", "\n--.", " \t\r"))
    text = "".join(each if each in (*CLASS_NAMES, "\n") else UNKNOWN for each in label)
    return Example(row["path"], _content(picture), Spelling.EXACT.spell(text), split)


def _content(file: File) -> bytes:
    return b"".join(file.chunks())
