"""Folders of pictures, one for each class."""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from paddle_mnist.data.importers.file import File
from paddle_mnist.data.importers.parts import (
    SPLIT_WORDS,
    PartArrays,
    SetPart,
    Wanted,
    names_a_split,
    natural_key,
    set_words,
    split_of,
)
from paddle_mnist.data.importers.picture_files import convert_file, read_pictures
from paddle_mnist.errors import UserError

ALL_DIGITS = 2
CLEAR_DIFFERENCE = 2  # Chance gives 1, and writers less.
Grid = dict[tuple[str, str], list[File]]  # pictures by the names of their two nearest folders


def folder_parts(pictures: list[File]) -> list[SetPart]:
    """One part for each folder that holds class folders."""
    class_folders = _class_folders(pictures)
    labelled: dict[Path, dict[File, str]] = defaultdict(dict)
    for file in pictures:
        if folder := next((f for f in file.relative.parents if f in class_folders), None):
            labelled[folder.parent][file] = folder.name
    parts = []
    for relative, labels in labelled.items():
        # By file name across the classes: numbered pictures keep the order they were made in.
        files = sorted(labels, key=lambda file: (natural_key(file.path.name), labels[file]))
        path = files[0].path.parents[len(files[0].relative.parts) - len(relative.parts) - 1]
        read = partial(_read, files, [labels[file] for file in files], relative)
        parts.append(SetPart("pictures", path, relative, files, read))
    return parts


def _read(files: list[File], labels: list[str], relative: Path, wanted: Wanted) -> PartArrays:
    split = split_of(relative)
    images, kept = read_pictures(files, wanted)
    return {(split, "images"): images, (split, "labels"): np.array(labels)[kept]}


def _class_folders(pictures: list[File]) -> set[Path]:
    divided = _divided_classes(pictures)
    folders = {
        next((f for f in file.relative.parents if f in divided), file.relative.parent)
        for file in pictures
    } - {Path()}
    below = Counter(parent for folder in folders for parent in folder.parents)
    folders = {folder for folder in folders if below[folder] < 2}  # not those that hold classes
    # "train" is a class beside "car", but not beside "test".
    with_classes = {folder.parent for folder in folders if not names_a_split(folder.name)}
    siblings = Counter(folder.parent for folder in folders)
    return {
        folder
        for folder in folders
        if folder.parent in with_classes
        and (siblings[folder.parent] >= 2 or folder.parent.name.lower() in SPLIT_WORDS)
    }


def _divided_classes(pictures: list[File]) -> set[Path]:
    """The class folders that keep their pictures in subfolders, as in 7/amy/ and 7/bob/."""
    by_folder = defaultdict(list)
    for file in pictures:
        by_folder[file.relative.parent].append(file)
    grids: dict[frozenset[str], Grid] = defaultdict(lambda: defaultdict(list))
    outer_folders = defaultdict(set)
    for inner, files in by_folder.items():
        outer = inner.parent
        if outer.name and not names_a_split(f"{outer.name} {inner.name}"):
            grids[set_words(outer.parent)][outer.name, inner.name] += files  # of both halves
            outer_folders[set_words(outer.parent)].add(outer)
    chosen = [key for key, grid in grids.items() if _outer_are_classes(grid)]
    return {folder for key in chosen for folder in outer_folders[key]}


def _outer_are_classes(grid: Grid) -> bool:
    """The pictures decide. They must do so more clearly where the names do not suggest it."""
    outer, inner = map(set, zip(*grid, strict=True))
    ours, theirs = _like_classes(outer), _like_classes(inner)
    if len(outer) < 2 or theirs == ALL_DIGITS or ours == theirs > 0:
        return False
    if len(grid) == len(outer):  # One subfolder each, as in cat/images/.
        return len(inner) == 1 or ours > theirs
    return _outer_difference(grid) > (1 if ours > theirs else CLEAR_DIFFERENCE)


def _like_classes(names: set[str]) -> int:
    """Most for the ten digits, then for other numbers or single characters."""
    if names == set("0123456789"):
        return ALL_DIGITS
    return int(all(re.fullmatch(r"\d+|.", name) for name in names))


def _outer_difference(grid: Grid) -> float:
    """How many times more the pictures vary between the outer folders than within them."""
    means = defaultdict(list)
    for (outer, _), files in sorted(grid.items())[:200]:
        samples = []
        for file in files[: 1 + 200 // len(grid)]:
            with suppress(UserError):  # It will be listed when the set is read.
                samples.append(convert_file(file, Wanted())[0])
        if samples:
            means[outer].append(np.mean(samples, axis=0))
    everything = [mean for some in means.values() for mean in some]
    if not 1 < len(means) < len(everything):
        return 0
    within = sum(len(some) * np.var(some, axis=0).sum() for some in means.values())
    between = len(everything) * np.var(everything, axis=0).sum() - within
    return float(between / (len(means) - 1) / (1 + within / (len(everything) - len(means))))
