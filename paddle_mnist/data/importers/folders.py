"""Folders of pictures, one for each class."""

from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

import numpy as np

from paddle_mnist.data.importers.file import File
from paddle_mnist.data.importers.parts import (
    SPLIT_WORDS,
    Arrays,
    Part,
    natural_order,
    split_of,
    words,
)
from paddle_mnist.data.samples import Kind
from paddle_mnist.errors import UserError


def folder_parts(pictures: list[File], kind: Kind) -> list[Part]:
    """One part for each folder that holds class folders."""
    class_folders = _class_folders(pictures)
    labelled: dict[Path, dict[File, str]] = defaultdict(dict)
    for file in pictures:
        if folder := next((f for f in file.relative.parents if f in class_folders), None):
            labelled[folder.parent][file] = folder.name
    parts = []
    for relative, labels in labelled.items():
        # By file name across the classes: numbered pictures keep the order they were made in.
        files = sorted(labels, key=lambda file: (natural_order(file.path.name), labels[file]))
        path = files[0].path.parents[len(files[0].relative.parts) - len(relative.parts) - 1]
        read = partial(_read, files, [labels[file] for file in files], relative, kind)
        parts.append(Part("pictures", path, relative, files, read))
    return parts


def _class_folders(pictures: list[File]) -> set[Path]:
    folders = {file.relative.parent for file in pictures} - {Path()}
    below = Counter(parent for folder in folders for parent in folder.parents)
    folders = {folder for folder in folders if below[folder] < 2}  # not those that hold classes
    # "train" is a class beside "car", but not beside "test".
    with_classes = {f.parent for f in folders if not SPLIT_WORDS.keys() & words(f.name)}
    siblings = Counter(folder.parent for folder in folders)
    return {
        folder
        for folder in folders
        if folder.parent in with_classes
        and (siblings[folder.parent] >= 2 or folder.parent.name.lower() in SPLIT_WORDS)
    }


def _read(files: list[File], labels: list[str], relative: Path, kind: Kind) -> Arrays:
    split = split_of(relative)
    return {(split, "images"): read_pictures(files, kind), (split, "labels"): np.array(labels)}


def read_pictures(files: list[File], kind: Kind) -> np.ndarray:
    """Convert pictures exactly as they will be converted when a model reads them."""
    from tqdm import tqdm

    from paddle_mnist.pictures import to_sample

    images = np.empty((len(files), 28, 28), np.uint8)
    bar = tqdm(files, "Reading pictures", unit="", delay=1, leave=False, disable=None)
    for i, file in enumerate(bar):
        picture = file.path if file.path.is_file() else b"".join(file.chunks())
        try:
            images[i] = to_sample(picture, kind, size=(28, 28))
        except UserError as error:
            if str(file.path) in str(error):
                raise
            raise UserError(f"Cannot read {file.path}: {error}") from None
    return images
