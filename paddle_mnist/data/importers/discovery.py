"""Which files under a path make up a data set."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import zip_longest
from pathlib import Path

from paddle_mnist.data.importers.arrays import array_part
from paddle_mnist.data.importers.course import course_part
from paddle_mnist.data.importers.file import File
from paddle_mnist.data.importers.folders import folder_parts
from paddle_mnist.data.importers.lists import has_list_name, is_picture_list, list_part
from paddle_mnist.data.importers.parts import FORMS, SPLIT_WORDS, Part, set_words, split_of, words
from paddle_mnist.data.importers.tables import looks_like_table, table_part
from paddle_mnist.data.importers.walking import (
    Unpacker,
    has_picture_name,
    is_archive,
    on_disk,
    walk,
)
from paddle_mnist.data.samples import Kind
from paddle_mnist.errors import UserError

log = logging.getLogger(__name__)

TABLE_SUFFIXES = ("", ".csv", ".tsv", ".txt", ".dat", ".data", ".gz", ".train", ".test")


def find_set(path: Path, kind: Kind, cleanup: ExitStack) -> list[Part]:
    """The parts of the one set in a folder or archive, or of the set that a file belongs to."""
    if path.is_dir():
        return _find_among(walk(path), path, kind, cleanup)
    file = on_disk(path, path.parent)
    file.refuse_non_data()
    if is_archive(file):
        return _find_among([file], path, kind, cleanup)
    if array_part(file):
        return _with_companions(file)
    if is_picture_list(file):
        everything = walk(path.parent)
        lists = [f for f in everything if f.path.parent == path.parent and is_picture_list(f)]
        parts = [list_part(f, everything, kind) for f in [file, *lists]]
        return without_copies([part for part in parts if part.set_name == parts[0].set_name])
    if has_picture_name(path):
        raise UserError(f"{path} is one picture, not a data set. {FORMS}")
    return [course_part(file) or table_part(file)]


def _with_companions(file: File) -> list[Part]:
    """The set of an array file: that file and those beside it with matching names."""
    folder = file.path.parent
    beside = [on_disk(path, folder) for path in sorted(folder.glob("[!.]*")) if path.is_file()]
    wanted = set_words(file.relative)
    matching = [other for other in beside if set_words(other.relative) == wanted]
    return without_copies([part for other in matching or [file] if (part := array_part(other))])


def _find_among(files: list[File], path: Path, kind: Kind, cleanup: ExitStack) -> list[Part]:
    unpacker = Unpacker(cleanup)
    everything = [inner for file in files for inner in unpacker.unpack(file)]
    is_picture = {file: has_picture_name(file.path) for file in everything}
    pictures = [file for file in everything if is_picture[file]]
    others = [file for file in everything if not is_picture[file]]
    parts = [part for file in others if (part := _part_of(file, everything, kind))]

    listed = {part.path.parent for part in parts if part.form == "list"}
    unlisted = [file for file in pictures if listed.isdisjoint(file.path.parents)]
    parts += folder_parts(unlisted, kind)
    # Tables of tiny pictures count only alone, since a log of numbers looks the same.
    parts = parts or [table_part(file) for file in others if file.path.suffix.lower() == ".csv"]
    if not parts:
        for file in others:
            if file.path.suffix.lower() in (".gz", ".zip", ".npz", ".tar", ".tgz", ".json"):
                file.refuse_non_data()
        raise UserError(f"There is no data set in {path}. {FORMS}")

    chosen = _only_one([without_copies(parts) for parts in group_into_sets(parts)])
    if chosen[0].form == "pictures":
        used = {file for part in parts for file in part.files}
        if strays := [file.path for file in pictures if file not in used]:
            log.warning("Left out %d pictures in no class folder, as %s.", len(strays), strays[0])
    return chosen


def _part_of(file: File, everything: list[File], kind: Kind) -> Part | None:
    if part := array_part(file) or course_part(file):
        return part
    if has_list_name(file) and is_picture_list(file):
        return list_part(file, everything, kind)
    if file.path.suffix.lower() in TABLE_SUFFIXES and looks_like_table(file):
        return table_part(file)
    if file.path.suffix.lower() in (".csv", ".gz") and SPLIT_WORDS.keys() & words(file.path.name):
        file.refuse_non_data()  # Or a half that failed to download would just go missing.
    return None


def group_into_sets(parts: list[Part]) -> list[list[Part]]:
    return _grouped(parts, lambda part: part.set_name)


def without_copies(parts: list[Part]) -> list[Part]:
    """One part for each job. A file often lies beside its gzipped or archived self."""
    jobs = _grouped(parts, lambda part: (split_of(part.relative), part.role))
    return [_only_one([[copy] for copy in copies])[0] for copies in jobs]


def _grouped(parts: list[Part], key: Callable[[Part], object]) -> list[list[Part]]:
    groups = defaultdict(list)
    for part in parts:
        groups[key(part)].append(part)
    return list(groups.values())


def _only_one(sets: list[list[Part]]) -> list[Part]:
    for other in sets[1:]:
        if not _same_content(_files_of(sets[0]), _files_of(other)):
            raise UserError(
                f"Found more than one data set: {sets[0][0].path} and {other[0].path} differ. "
                "Give the path of just one, or move or delete the other."
            )
    return sets[0]


def _files_of(parts: list[Part]) -> list[File]:
    in_order = sorted(parts, key=lambda part: (split_of(part.relative), part.role or ""))
    return [file for part in in_order for file in part.files]


def _same_content(ours: Sequence[File], theirs: Sequence[File]) -> bool:
    return len(ours) == len(theirs) and all(
        a == b
        for our, their in zip(ours, theirs, strict=True)
        for a, b in zip_longest(our.chunks(), their.chunks())
    )
