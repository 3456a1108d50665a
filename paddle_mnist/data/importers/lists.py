"""PaddleClas's train_list.txt: on each line the path of a picture, then its label."""

import os
import re
import unicodedata
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np

from paddle_mnist.data.importers.file import File, blaming
from paddle_mnist.data.importers.folders import read_pictures
from paddle_mnist.data.importers.parts import SPLIT_WORDS, Arrays, Part, split_of, words
from paddle_mnist.data.importers.walking import has_picture_name, on_disk
from paddle_mnist.data.samples import Kind
from paddle_mnist.errors import UserError

GAP = r"""["']?[\s,;|，]+["']?"""
ENTRY = re.compile(rf"""[\s"']*(.*?\.[a-zA-Z]{{3,4}})(?:{GAP}([^/\\]*?))?[\s"',;]*""")
NUMBERED_NAME = re.compile(rf"""[\s"']*(\d+)[.:]?{GAP}(.+?)[\s"]*""")
CLASS_LIST_WORDS = {"label", "labels", "class", "classes", "classnames"}
TEXT_SUFFIXES = (".txt", ".list", ".lst", ".csv", ".tsv")


def is_picture_list(file: File) -> bool:
    if file.path.suffix.lower() not in TEXT_SUFFIXES:
        return False
    names = re.findall(rb"\.[a-zA-Z]{3,4}\b", file.start.replace(b"\0", b""))
    return any(has_picture_name(Path("_" + name.decode())) for name in names)


def has_list_name(file: File) -> bool:
    return bool({*SPLIT_WORDS, "list", "labels"} & set(words(file.path.name)))


def list_part(file: File, everything: list[File], kind: Kind) -> Part:
    return Part("list", file.path, file.relative, [file], partial(_read, file, everything, kind))


def _read(file: File, everything: list[File], kind: Kind) -> Arrays:
    """The samples, or nothing if the list has no labels."""
    split = split_of(file.relative)
    finder = _PictureFinder(file, everything)
    names = _class_names(file, everything)
    pictures, labels = [], []
    with blaming(file.path):
        entries = _entries(file)
        if not any(label for _, _, label in entries):
            return {}
        for number, written, label in entries:
            if not label:
                raise UserError(f"line {number} has no label after the picture's path.")
            if re.fullmatch(r"\d{1,9}(\.0+)?", label):
                label = str(int(float(label)))
                if names and label not in names:
                    raise UserError(f"line {number} has label {label}, which the label list lacks.")
            pictures.append(finder.find(number, written))
            labels.append(names.get(label, label))
    return {
        (split, "images"): read_pictures(pictures, kind),
        (split, "labels"): np.array(labels),
        (split, "classes"): np.array(list(names.values()), str),
    }


def _entries(file: File) -> list[tuple[int, str, str]]:
    entries = []
    for number, line in file.lines():
        match = ENTRY.fullmatch(line) if len(line) < 1000 else None
        if line.lstrip().startswith("#"):
            continue
        if match and has_picture_name(Path(match[1])):
            entries.append((number, match[1], match[2] or ""))
        elif entries or number > 50:  # A title or a header may stand above the first entry.
            raise UserError(f"line {number} is not a picture's path and a label: {line[:60]!r}.")
    if not entries:
        raise UserError("no line is a picture's path and then a label, like `images/7.png 7`.")
    return entries


def _class_names(file: File, everything: list[File]) -> dict[str, str]:
    """From the label list beside the file, if any: `0 cat` on each line, or only `cat`."""
    for other in everything:
        if other.path.suffix.lower() != ".txt" or other.path.parent != file.path.parent:
            continue
        if CLASS_LIST_WORDS & set(words(other.path.name)) and not is_picture_list(other):
            lines = [line.strip() for _, line in other.lines()]
            numbered = [match for line in lines if (match := NUMBERED_NAME.fullmatch(line[:300]))]
            if 2 * len(numbered) >= len(lines):
                return {str(i): name for i, name in sorted((int(m[1]), m[2]) for m in numbered)}
            return {str(i): name for i, name in enumerate(lines)}
    return {}


class _PictureFinder:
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
