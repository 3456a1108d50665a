"""From what the user gave as --dataset to its samples."""

import logging
import os
import re
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from paddle_mnist.data.catalog import KNOWN_SETS, KnownSet
from paddle_mnist.data.importers.arrays import given_parts
from paddle_mnist.data.importers.assembly import SPLITS, read_halves, read_parts
from paddle_mnist.data.importers.classes import Halves, number_classes
from paddle_mnist.data.importers.discovery import find_set
from paddle_mnist.data.importers.fetching import fetch
from paddle_mnist.data.importers.file import blaming
from paddle_mnist.data.importers.known import identify_set, standardise
from paddle_mnist.data.importers.parts import SetPart, SplitName, Wanted
from paddle_mnist.data.samples import Data, Kind, Samples
from paddle_mnist.errors import UserError, unknown

if TYPE_CHECKING:
    from paddle_mnist.pictures.style import SampleStyle

log = logging.getLogger(__name__)

PICTURE_FORMS = ("pictures", "list")
DATA_ENDING = re.compile(
    r"(ubyte|\.(idx\d?|np[yz]|[ct]sv|txt|json|mat|h5|hdf5|pkl|pickle|parquet|arrow|zip|tar|t?gz))$"
)


def import_data(source: str | Path, kind: Kind | None = None) -> Data:
    """Read a data set, given its name or its path in any form that docs/data.md lists.

    `kind` says what the pictures show. By default that is handwriting, or what a known set shows.
    """
    name = str(source).strip().lower().replace("_", "-")
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path.expanduser fails on ~typo)
    with blaming(path):
        exists = bool(name) and (path.is_file() or path.is_dir())
    if exists and (isinstance(source, Path) or name not in (*KNOWN_SETS, "lines")):
        return _load_path(path, kind, Wanted(kind or "handwriting"))
    if exists:
        log.info("Using the standard %s. For the folder of that name, write ./%s", name, source)
    if name == "lines":
        raise UserError("model=reader and dataset=lines go together.")
    if name in KNOWN_SETS:
        return _as_known(name, KNOWN_SETS[name], fetch(KNOWN_SETS[name]), kind)
    if re.search(r"[/\\.]", name):
        raise UserError(f"{source} does not exist, or is not a file or folder. Check the path.")
    raise unknown("data set or folder", name, KNOWN_SETS)


def data_from_arrays(
    name: str, train: tuple | None, test: tuple | None, kind: Kind | None = None
) -> Data:
    """A data set from `(images, labels)` for either half or both, checked as files are."""
    pairs: dict[SplitName, tuple | None] = {"train": train, "test": test}
    parts = [part for split, pair in pairs.items() if pair for part in given_parts(split, pair)]
    return _assemble(name, parts, kind, Wanted())


def import_unlabelled(
    path: str | Path,
    image_size: tuple[int, int],
    kind: Kind = "handwriting",
    style: "SampleStyle | None" = None,
) -> np.ndarray:
    """The samples that a model is to label, uint8 [count, height, width] in the file's order.

    Of a set with several splits this is the test set. Any labels are ignored.
    """
    path = Path(path)
    with ExitStack() as cleanup:
        parts = find_set(path, cleanup)
        parts = [part for part in parts if part.path == path] or parts
        last = max(parts, key=lambda part: (part.role != "labels", SPLITS.index(part.job[0])))
        found = read_parts([last], Wanted(kind, image_size, style, labelled=False))
    images = [found[split, "images"][1] for split in SPLITS if (split, "images") in found]
    if not images:
        raise UserError(f"{path} holds labels, not pictures. Give the file of pictures.")
    if images[-1].shape[1:] != tuple(image_size):
        raise UserError(
            f"The samples in {path} are {images[-1].shape[1:]}, but the model was trained on "
            f"{tuple(image_size)}. Use a model that was trained on this set."
        )
    return images[-1]


def holds_samples(path: str | Path) -> bool:
    """Whether a path is a file of samples, as opposed to a picture, a document or a folder."""
    path = Path(path)
    with blaming(path):
        return bool(DATA_ENDING.search(path.name.lower())) and path.is_file()


def restyled(
    data: Data, source: object, size: tuple[int, int], style: "SampleStyle | None"
) -> Data:
    """`data` as a model of this size and style would see it, if it was made of picture files."""
    is_made_so = size == data.image_size and (style is None or style.is_standard(data.kind))
    if is_made_so or not isinstance(source, str | Path) or not data.is_from_pictures:
        return data
    return _load_path(Path(source).expanduser(), data.kind, Wanted(data.kind, size, style))


def form_of(source: str | Path) -> str | None:
    """The form of the set at a path, without reading it. None if there is none."""
    with suppress(UserError, OSError, RuntimeError), ExitStack() as cleanup:
        if source not in KNOWN_SETS:
            return find_set(Path(source).expanduser(), cleanup)[0].form
    return None


def _load_path(path: Path, kind: Kind | None, wanted: Wanted) -> Data:
    stem = path.resolve().name.split(".")[0]
    name = "-".join(re.findall(r"\w+", stem))[:40] or "data"
    with ExitStack() as cleanup:
        return _assemble(name, find_set(path, cleanup), kind, wanted)


def _assemble(name: str, parts: list[SetPart], kind: Kind | None, wanted: Wanted) -> Data:
    halves, found = read_halves(parts, wanted)
    are_pictures = parts[0].form in PICTURE_FORMS
    if known := identify_set(halves, parts):
        log.info("Recognised %s as %s.", name, known.name)
        return replace(_as_known(name, known, halves, kind), is_from_pictures=are_pictures)
    said = {role: array for (_, role), (_, array) in found.items()}
    if "names" in said:
        halves = {half: Samples(s.images, said["names"][s.labels]) for half, s in halves.items()}
    order = said.get("names", said.get("classes", np.empty(0))).tolist()
    halves, class_names = number_classes(halves, order)
    train, test = halves.get("train"), halves.get("test")
    return Data(name, train, test, class_names, kind or "handwriting", are_pictures)


def _as_known(name: str, known: KnownSet, halves: Halves, kind: Kind | None) -> Data:
    halves = {half: standardise(known, samples) for half, samples in halves.items()}
    train, test = halves.get("train"), halves.get("test")
    return Data(name, train, test, known.class_names, kind or known.kind)
