"""PaddleClas's train_list.txt: on each line the path of a picture, then its label."""

import csv
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from paddle_mnist.data.importers.file import File, blaming
from paddle_mnist.data.importers.labelling import LABEL_HEADING, check_labels
from paddle_mnist.data.importers.parts import (
    SPLIT_WORDS,
    PartArrays,
    SetPart,
    Wanted,
    name_words,
    split_of,
)
from paddle_mnist.data.importers.picture_files import read_pictures
from paddle_mnist.data.importers.values import is_unlabelled
from paddle_mnist.data.importers.walking import has_picture_name, on_disk
from paddle_mnist.errors import UserError

GAP = r"""["']?[\s,;|，]+["']?"""
ENTRY = re.compile(rf"""[\s"']*(.*?\.[a-zA-Z]{{3,4}})(?:{GAP}([^/\\]*?))?[\s"',;]*""")
NUMBERED_NAME = re.compile(rf"""[\s"']*(\d+)[.:]?{GAP}(.+?)[\s"]*""")
COMMENT = re.compile(r"\s*(#|//)\s*\S")  # A lone # may be a class.
NAMES_HEADING = re.compile(r"((class|label|categor|name)(y|i?e?s)?[ _]?)+|类别|标签|名称|.+[:：]")
CLASS_LIST_WORDS = {"label", "labels", "class", "classes", "classnames"}
TEXT_SUFFIXES = (".txt", ".list", ".lst", ".csv", ".tsv")


def is_picture_list(file: File) -> bool:
    if file.path.suffix.lower() not in TEXT_SUFFIXES:
        return False
    names = re.findall(rb"\.[a-zA-Z]{3,4}\b", file.start.replace(b"\0", b""))
    return any(has_picture_name(Path("_" + name.decode())) for name in names)


def has_list_name(file: File) -> bool:
    return bool({*SPLIT_WORDS, "list", "labels"} & set(name_words(file.path.name)))


def list_part(file: File, everything: list[File]) -> SetPart:
    return SetPart("list", file.path, file.relative, [file], partial(_read, file, everything))


def _read(file: File, everything: list[File], wanted: Wanted) -> PartArrays:
    """The samples, or nothing if the list lacks the labels that are wanted."""
    split = split_of(file.relative)
    finder = PictureFinder(file, everything)
    entries = _entries(file)
    pictures = [partial(finder.find, number, written) for number, written, _ in entries]
    if not wanted.labelled:
        return {(split, "images"): read_pictures(pictures, wanted)[0]}
    if is_unlabelled(np.array([label for _, _, label in entries])):
        return {}
    names = _class_names(file, everything)
    check_labels({number: label for number, _, label in entries})
    for number, _, label in entries:
        if names and label.isdecimal() and label not in names:
            raise UserError(f"line {number} has label {label}, which the label list lacks.")
    images, kept = read_pictures(pictures, wanted)
    return {
        (split, "images"): images,
        (split, "labels"): np.array([names.get(label, label) for _, _, label in entries])[kept],
        (split, "classes"): np.array(list(names.values()), str),
    }


def _entries(file: File) -> list[tuple[int, str, str]]:
    """Each line's number, picture and label."""
    entries: list[tuple[int, str, str]] = []
    split: Callable[[str], tuple[str, str]] = _split_plainly
    for number, line in file.lines():
        if line.lstrip().startswith("#"):
            continue
        written, label = split(line) if len(line) < 1000 else ("", "")
        if has_picture_name(Path(written)):
            is_number = re.fullmatch(r"\d{1,9}(\.0+)?|\d(\.\d+)?[eE]\+0\d", label)
            entries.append((number, written, str(int(float(label))) if is_number else label))
        elif entries or number > 50:  # A title or a header may stand above the first entry.
            raise UserError(f"line {number} is not a picture's path and a label: {line[:60]!r}.")
        else:
            split = _splitter_for(line) or split
    if not entries:
        raise UserError("no line is a picture's path and then a label, like `images/7.png 7`.")
    return entries


def _split_plainly(line: str) -> tuple[str, str]:
    match = ENTRY.fullmatch(line)
    return (match[1], match[2] or "") if match else ("", "")


def _splitter_for(header: str) -> Callable[[str], tuple[str, str]] | None:
    """Under a header that names the label, columns may be many and come in any order."""
    separator = max(",;\t|", key=header.count)

    def cells(line: str) -> list[str]:
        row = next(csv.reader([line[:1000]], delimiter=separator, skipinitialspace=True))
        return [cell.strip() for cell in row]

    labels = [i for i, text in enumerate(cells(header)) if LABEL_HEADING.fullmatch(text.lower())]

    def split(line: str) -> tuple[str, str]:
        row = cells(line)
        picture = next((cell for cell in row if has_picture_name(Path(cell))), "")
        return picture, "".join(row[labels[0] : labels[0] + 1])

    return split if labels and separator in header else None


def _class_names(file: File, everything: list[File]) -> dict[str, str]:
    """From the label list beside the file, if any: `0 cat` on each line, or only `cat`."""
    beside = [other for other in everything if other.path.parent == file.path.parent]
    for other in beside:
        is_named = CLASS_LIST_WORDS & set(name_words(other.path.name))
        if is_named and other.path.suffix.lower() == ".txt" and not is_picture_list(other):
            lines = [line.strip() for _, line in other.lines() if not COMMENT.match(line)]
            numbered = [match for line in lines if (match := NUMBERED_NAME.fullmatch(line[:300]))]
            if 2 * len(numbered) >= len(lines):
                return {str(i): name for i, name in sorted((int(m[1]), m[2]) for m in numbered)}
            lists = [f for f in beside if has_list_name(f) and is_picture_list(f)] or [file]
            used = [int(label) for f in lists for *_, label in _entries(f) if label.isdecimal()]
            with blaming(other.path):
                return _number_names(lines, used)
    return {}


def _number_names(lines: list[str], used: list[int]) -> dict[str, str]:
    """Plain names count from 0, if the labels that the pictures use bear that out."""
    count = len(set(used))
    if len(lines) > count and NAMES_HEADING.fullmatch(lines[0].lower()):
        lines = lines[1:]
    if len(lines) == count and set(used) == set(range(1, count + 1)):
        return {str(i): name for i, name in enumerate(lines, 1)}
    # Among few pictures, a class may well be absent.
    if len(lines) == count + 1 and max(used, default=0) == count - 1 and len(used) >= 2 * count:
        raise UserError(
            f"it has {len(lines)} names for {count} labels, so {lines[0]!r} may be a title or "
            "the name of class 0. Put # before a title, or number the names, as in `0 cat`."
        )
    return {str(i): name for i, name in enumerate(lines)}


class PictureFinder:
    """Finds a listed picture, also where the list was written for another folder or computer."""

    def __init__(self, listing: File, everything: list[File]) -> None:
        self.folder = listing.path.parent
        self.by_path = {file.path: file for file in everything}
        self.by_ending: dict[tuple[str, ...], list[File]] = defaultdict(list)
        self.by_whole: dict[tuple[str, ...], list[File]] = defaultdict(list)
        for file in everything:
            if file.path.is_relative_to(self.folder):
                steps = _steps(file.path.relative_to(self.folder))
                self.by_whole[steps].append(file)
                for i in range(len(steps)):
                    self.by_ending[steps[i:]].append(file)

    def find(self, number: int, written: str) -> File:
        path = Path(written.replace("\\", "/"))
        if file := self.by_path.get(self.folder / path):
            return file
        if os.path.isfile(self.folder / path):  # noqa: PTH113 (Path.is_file fails on long names)
            return on_disk(self.folder / path, (self.folder / path).parent)
        steps = _steps(path)
        # A bare file name is too little to go by: each class may have its own 1.png.
        starts = len(steps) - (steps[-2:-1] != _steps(self.folder.absolute())[-1:])
        endings = (self.by_whole.get(steps[i:]) for i in range(starts))
        matches = self.by_ending.get(steps) or next(filter(None, endings), [])
        if not matches:
            raise UserError(f"line {number} names {written}, which is not in {self.folder}.")
        if len(matches) > 1:
            raise UserError(f"line {number} names {written}, which fits several. Add its folder.")
        return matches[0]


def _steps(path: Path) -> tuple[str, ...]:
    return tuple(unicodedata.normalize("NFC", step).casefold() for step in path.parts)
