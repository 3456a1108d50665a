"""Which files under a path make up a data set."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import zip_longest
from pathlib import Path

from paddle_mnist.data.importers.arrays import array_part, unnamed_array_part
from paddle_mnist.data.importers.bundles import bundle_part
from paddle_mnist.data.importers.course import course_part
from paddle_mnist.data.importers.file import File
from paddle_mnist.data.importers.folders import folder_parts
from paddle_mnist.data.importers.lists import has_list_name, is_picture_list, list_part
from paddle_mnist.data.importers.parquet import is_parquet, parquet_parts
from paddle_mnist.data.importers.parts import (
    FORMS,
    SetPart,
    names_a_split,
    set_words,
)
from paddle_mnist.data.importers.pixel_rows import looks_like_table, table_part
from paddle_mnist.data.importers.walking import (
    Unpacker,
    has_picture_name,
    is_archive,
    on_disk,
    walk,
)
from paddle_mnist.errors import UserError

log = logging.getLogger(__name__)

TABLE_SUFFIXES = ("", ".csv", ".tsv", ".txt", ".dat", ".data", ".gz", ".train", ".test")
ARCHIVE_SUFFIXES = (".gz", ".zip", ".npz", ".tar", ".tgz", ".json", ".rar", ".7z", ".bz2", ".xz")
ZIPS_BY_CONTENT = {
    "workbook.xml": "an Excel workbook. Save it as CSV.",
    "document.xml": "a Word document, not a data set.",
    "data.pkl": "a PyTorch file. Save its arrays with numpy.savez.",
}
TABLE_NAME = re.compile(r"\.csv(\.gz)?$")
WEIGHTS_NAME = re.compile(r"\.pd\w+$|^data\.pkl$")
NUMBER_IN_NAME = re.compile(r"(?i)-[0-9a-f]{16}|t10k|arr_\d|\d+k?")  # A hash is one too.


def find_set(path: Path, cleanup: ExitStack) -> list[SetPart]:
    """The parts of the one set in a folder or archive, or of the set that a file belongs to."""
    if path.is_dir():
        return _find_among(walk(path), path, cleanup)
    file = on_disk(path, path.parent)
    file.refuse_non_data()
    if is_archive(file):
        return _find_among([file], path, cleanup)
    if own := array_part(file) or unnamed_array_part(file):
        return _set_of(own, list(filter(None, map(array_part, _beside(file)))))
    if is_parquet(file):
        parts = parquet_parts([file, *(other for other in _beside(file) if other.path != path)])
        return _set_of(next(part for part in parts if file in part.files), parts)
    if is_picture_list(file):
        everything = walk(path.parent)
        lists = [f for f in everything if f.path.parent == path.parent and is_picture_list(f)]
        return _set_of(list_part(file, everything), [list_part(f, everything) for f in lists])
    if has_picture_name(path):
        raise UserError(f"{path} is one picture, not a data set. {FORMS}")
    return [course_part(file) or bundle_part(file) or table_part(file)]


def _beside(file: File) -> list[File]:
    """The files in the same folder whose names differ only in half, role and numbers."""
    folder = file.path.parent
    beside = [on_disk(path, folder) for path in sorted(folder.glob("[!.]*")) if path.is_file()]
    wanted = _numberless(file.relative)
    return [other for other in beside if _numberless(other.relative) == wanted]


def _set_of(own: SetPart, others: list[SetPart]) -> list[SetPart]:
    others = [part for part in others if part.path != own.path]
    return without_copies(next(s for s in group_into_sets([own, *others]) if own in s))


def _find_among(files: list[File], path: Path, cleanup: ExitStack) -> list[SetPart]:
    unpacker = Unpacker(cleanup)
    everything = [inner for file in files for inner in unpacker.unpack(file)]
    is_picture = {file: has_picture_name(file.path) for file in everything}
    pictures = [file for file in everything if is_picture[file]]
    others = [file for file in everything if not is_picture[file]]
    parts = [part for file in others if (part := _part_of(file, everything))]

    listed = {part.path.parent for part in parts if part.form == "list"}
    unlisted = [file for file in pictures if listed.isdisjoint(file.path.parents)]
    parts += folder_parts(unlisted)
    parts = parts or _doubtful_parts(others)
    if not parts:
        _refuse_what_it_is(others)
        raise UserError(f"There is no data set in {path}. {FORMS}")

    chosen = _only_one([without_copies(parts) for parts in group_into_sets(parts)])
    if chosen[0].form == "pictures":
        used = {file for part in parts for file in part.files}
        if strays := [file.path for file in pictures if file not in used]:
            log.warning("Left out %d pictures in no class folder, as %s.", len(strays), strays[0])
    return chosen


def _part_of(file: File, everything: list[File]) -> SetPart | None:
    if part := array_part(file) or course_part(file):
        return part
    if has_list_name(file) and is_picture_list(file):
        return list_part(file, everything)
    if file.path.suffix.lower() in TABLE_SUFFIXES and looks_like_table(file):
        return table_part(file)
    if file.path.suffix.lower() in (".csv", ".gz") and names_a_split(file.path.name):
        file.refuse_non_data()  # Or a half that failed to download would just go missing.
    return None


def _doubtful_parts(files: list[File]) -> list[SetPart]:
    """Forms that count only where there is no other, since weights and logs look the same."""
    not_weights = [file for file in files if not WEIGHTS_NAME.search(file.path.name)]
    return (
        parquet_parts(files)
        or list(filter(None, map(bundle_part, not_weights)))
        or list(filter(None, map(unnamed_array_part, files)))
        or [table_part(file) for file in files if TABLE_NAME.search(file.path.name.lower())]
    )


def _refuse_what_it_is(files: list[File]) -> None:
    for file in files:
        if file.path.suffix.lower() in ARCHIVE_SUFFIXES:
            file.refuse_non_data()
        if what := ZIPS_BY_CONTENT.get(file.path.name):
            raise UserError(f"Cannot read {file.path.parents[1]}: it is {what}")


def group_into_sets(parts: list[SetPart]) -> list[list[SetPart]]:
    """Names may differ in their numbers, as train_100 and test_10, if the jobs differ too."""
    sets = []
    for alike in _grouped(parts, lambda part: (part.form, _numberless(part.relative))):
        exact = _grouped(alike, lambda part: part.set_name)
        jobs = [job for some in exact for job in {part.job for part in some}]
        sets += [alike] if len(jobs) == len(set(jobs)) else exact
    return sets


def _numberless(path: Path) -> frozenset[str]:
    return set_words(NUMBER_IN_NAME.sub(" ", str(path)))


def without_copies(parts: list[SetPart]) -> list[SetPart]:
    """One part for each job. A file often lies beside its gzipped or archived self."""
    jobs = _grouped(parts, lambda part: part.job)
    return [_only_one([[copy] for copy in copies])[0] for copies in jobs]


def _grouped(parts: list[SetPart], key: Callable[[SetPart], object]) -> list[list[SetPart]]:
    groups = defaultdict(list)
    for part in parts:
        groups[key(part)].append(part)
    return list(groups.values())


def _only_one(sets: list[list[SetPart]]) -> list[SetPart]:
    for other in sets[1:]:
        if not _same_content(_files_of(sets[0]), _files_of(other)):
            raise UserError(
                f"Found more than one data set: {sets[0][0].path} and {other[0].path} differ. "
                "Give or keep just one. If they are parts of one set, name them alike but "
                "for the words train and test."
            )
    return sets[0]


def _files_of(parts: list[SetPart]) -> list[File]:
    in_order = sorted(parts, key=lambda part: part.job)
    return [file for part in in_order for file in part.files]


def _same_content(ours: Sequence[File], theirs: Sequence[File]) -> bool:
    return len(ours) == len(theirs) and all(
        a == b
        for our, their in zip(ours, theirs, strict=True)
        for a, b in zip_longest(our.chunks(), their.chunks())
    )
