"""Every file under a path, looking into zip, npz and tar archives too."""

import os
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from typing import IO

from paddle_mnist.data import limits
from paddle_mnist.data.importers.file import TAR_SUFFIXES, File, blaming, encoding_of
from paddle_mnist.errors import UserError

MAX_NESTING = 3
Opener = Callable[[], IO[bytes]]


def on_disk(path: Path, root: Path) -> File:
    return File(path, path.relative_to(root), lambda: path.open("rb"))


def walk(root: Path) -> list[File]:
    """The files in a folder and its subfolders. Links are followed, but not in circles."""
    files: list[File] = []
    entered = {}
    for folder, subfolders, names in os.walk(root, followlinks=True):
        here = Path(folder)
        entered[here] = here.resolve()
        if any(entered.get(parent) == entered[here] for parent in here.parents):
            subfolders.clear()
            continue
        subfolders[:] = sorted(name for name in subfolders if not _is_clutter(name))
        paths = (here / name for name in sorted(names) if not _is_clutter(name))
        files += (on_disk(path, root) for path in paths if path.is_file())
        with blaming(root):
            limits.check_count(len(files), limits.MAX_FILES, "files")
    return files


def is_archive(file: File) -> bool:
    return (
        file.start.startswith(b"PK\3\4")
        or file.start[257:262] == b"ustar"
        or file.path.name.lower().endswith(TAR_SUFFIXES)
    )


class Unpacker:
    """Gives the files inside archives. They stay readable until `cleanup` closes."""

    def __init__(
        self, cleanup: ExitStack, wanted: Callable[[Path], bool] = lambda path: True
    ) -> None:
        self.cleanup = cleanup
        self.wanted = wanted
        self.size = self.count = 0

    def unpack(self, file: File, depth: int = 0) -> Iterator[File]:
        """The wanted files in an archive, or else the file itself."""
        if not self.wanted(file.path):
            return
        if has_picture_name(file.path) or not is_archive(file):
            yield file
            return
        if depth == 0:
            self.size = self.count = 0
        with blaming(file.path):
            limits.check_count(depth + 1, MAX_NESTING, "archives inside one another")
            members = list(self._zip(file) if file.start.startswith(b"PK") else self._tar(file))
        for name, opener in members:
            inner = Path(name.replace("\\", "/").lstrip("/"))
            if not any(map(_is_clutter, inner.parts)):
                member = File(file.path / inner, file.relative / inner, opener)
                yield from self.unpack(member, depth + 1)

    def _zip(self, file: File) -> Iterator[tuple[str, Opener]]:
        # A zip is read from its end, which is slow inside another archive.
        opener = file.open_raw if file.path.is_file() else self._copy(file.open_raw())
        try:
            archive = zipfile.ZipFile(self.cleanup.enter_context(opener()))
        except NotImplementedError as error:
            raise zipfile.BadZipFile(error) from None
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        # Without the UTF-8 flag, names are in their maker's encoding, which zipfile takes as cp437.
        unflagged = {e: e.filename.encode("cp437") for e in entries if not e.flag_bits & 0x800}
        joined = b"\n".join(name for name in unflagged.values() if not name.isascii())
        encoding = encoding_of(joined) if joined else "ascii"
        for entry in entries:
            self._add(entry.file_size)
            name = unflagged[entry].decode(encoding) if entry in unflagged else entry.filename
            yield name, partial(_open_entry, archive, entry)

    def _tar(self, file: File) -> Iterator[tuple[str, Opener]]:
        # A compressed tar can only be read from front to back, so its files are copied out.
        with file.open() as stream, tarfile.open(fileobj=stream) as archive:
            for entry in archive:
                self._add(entry.size)
                wanted = entry.isfile() and self.wanted(Path(entry.name))
                if wanted and (content := archive.extractfile(entry)):
                    yield entry.name, self._copy(content)
            # tarfile takes a cut between two files for the end, which must be a block of zeros.
            if archive.fileobj.tell() < archive.offset + tarfile.BLOCKSIZE:
                raise EOFError

    def _add(self, size: int) -> None:
        self.size += size
        self.count += 1
        limits.check_size(self.size, "it expands to")
        limits.check_count(self.count, limits.MAX_FILES, "files")

    @cached_property
    def _scratch(self) -> Path:
        return Path(self.cleanup.enter_context(tempfile.TemporaryDirectory()))

    def _copy(self, content: IO[bytes]) -> Opener:
        with content, tempfile.NamedTemporaryFile(dir=self._scratch, delete=False) as copy:
            shutil.copyfileobj(content, copy)
        return lambda: Path(copy.name).open("rb")


def has_picture_name(path: Path) -> bool:
    if path.suffix.lower() in ("", ".gz"):  # Spares IDX sets the import of the picture libraries.
        return False
    from paddle_mnist.pictures import SUFFIXES

    return path.suffix.lower() in SUFFIXES


def _open_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    try:
        return archive.open(entry)
    except RuntimeError:
        raise UserError("it has a password or a rare compression. Unpack it first.") from None


def _is_clutter(name: str) -> bool:
    return name.startswith((".", "~$")) or name in ("__MACOSX", "__pycache__")
