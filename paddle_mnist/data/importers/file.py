"""One file of a data set, on disk or in an archive, gzipped or not."""

import codecs
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, cast

from isal import igzip, isal_zlib

from paddle_mnist.data import limits
from paddle_mnist.errors import UserError

CHUNK = 1 << 20
TAR_SUFFIXES = (".tar.bz2", ".tbz2", ".tar.xz", ".txz")  # Other tars are told by their content.
DAMAGE = (
    igzip.BadGzipFile,
    cast(type[Exception], isal_zlib.error),
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    tarfile.TarError,
)

# How files start that people take for data, and what to tell them.
NOT_DATA = {
    b"version https://git-lfs": "only a Git LFS pointer. Run `git lfs pull`.",
    b"Rar!": "a RAR archive. Unpack it first.",
    b"7z\xbc\xaf": "a 7z archive. Unpack it first.",
    b"BZh9": "compressed with bzip2. Unpack it first.",
    b"\xfd7zXZ": "compressed with xz. Unpack it first.",
    b"%PDF": "a PDF document, not a data set.",
    b"\xd0\xcf\x11\xe0": "an Office document. Save it as CSV.",
    b"SQLite format": "an SQLite database. Export its table as CSV.",
}


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong into a message that names the file."""
    try:
        yield
    except UserError as error:
        if str(error).startswith("Cannot read "):
            raise
        cause = str(error)
    except EOFError:
        cause = "it is cut off. Download or copy it again."
    except DAMAGE as error:
        cause = f"it is damaged or cut off ({error}). Download or copy it again."
    except UnicodeError:
        cause = "its text is in an unknown encoding. Save it as UTF-8."
    except MemoryError:
        cause = "it needs more memory than is free. Use a part of the data."
    except ModuleNotFoundError as error:
        cause = f"this form needs one more library. Run `pip install {error.name}`."
    except OSError as error:
        cause = f"{error.strerror or error}."
    else:
        return
    raise UserError(f"Cannot read {path}: {cause}") from None


@contextmanager
def parsing(form: str) -> Iterator[None]:
    """Around a library that raises nearly anything for a damaged file."""
    try:
        yield
    except (UserError, MemoryError, ModuleNotFoundError):
        raise
    except Exception as error:
        raise UserError(f"it is a damaged or cut-off {form} ({str(error)[:80]}).") from None


@dataclass(frozen=True, eq=False)
class File:
    path: Path  # an archive counts as a folder: data/digits.zip/train.csv
    relative: Path  # the end of that path, without the folder that the user named
    open_raw: Callable[[], IO[bytes]]

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The content, inflated if it is gzipped, whatever the name says."""
        with blaming(self.path), self.open_raw() as raw:
            gzipped = raw.read(2) == b"\x1f\x8b"
            raw.seek(0)
            yield cast(IO[bytes], igzip.open(raw)) if gzipped else raw

    @cached_property
    def start(self) -> bytes:
        """Enough of the content to tell its format."""
        with self.open() as stream:
            return stream.read(512)

    def chunks(self) -> Iterator[bytes]:
        size = 0
        with self.open() as stream:
            while chunk := stream.read(CHUNK):
                size += len(chunk)
                limits.check_size(size, "it expands to")
                yield chunk

    def check_whole(self) -> None:
        """Refuse a damaged or oversized file now, rather than after a long parse."""
        for _ in self.chunks():
            pass

    def refuse_non_data(self) -> None:
        """Name the usual causes of a failed download, and files that are something else."""
        with blaming(self.path):
            if not self.start:
                raise UserError("it is empty. Download or copy it again.")
            if self.start.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"<"):
                raise UserError("it is a web page (HTML), not data. Download it again.")
            for start, what in NOT_DATA.items():
                if self.start.startswith(start) and not self.path.name.lower().endswith(
                    TAR_SUFFIXES
                ):
                    raise UserError(f"it is {what}")

    @property
    def is_text(self) -> bool:
        is_utf16 = self.start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return is_utf16 or not re.search(rb"[\0-\x08]", self.start)

    @contextmanager
    def open_text(self) -> Iterator[IO[str]]:
        with self.open() as stream:
            # The sample must not end within a character.
            sample = stream.read(CHUNK).rstrip(bytes(range(128, 256)))
        with self.open() as stream:
            text = io.TextIOWrapper(stream, encoding_of(sample))
            if text.read(1) != "\ufeff":  # a byte order mark
                text.seek(0)
            yield text

    def lines(self) -> Iterator[tuple[int, str]]:
        """The lines that hold more than separators, with their numbers."""
        with self.open_text() as text:
            for number, line in enumerate(iter(lambda: text.readline(limits.MAX_ROW_LENGTH), "")):
                limits.check_count(number + 1, limits.MAX_ROWS, "lines")
                limits.check_count(len(line) + 1, limits.MAX_ROW_LENGTH, "characters in a line")
                if line.strip(' \t\n,;|"\xa0\x1a'):
                    yield number + 1, line.rstrip("\n\x1a")


def encoding_of(sample: bytes) -> str:
    """Whether text is UTF-8, or in what a Chinese or Western Windows saves instead."""
    from bs4 import UnicodeDammit

    found = UnicodeDammit(sample, user_encodings=["utf-8", "gb18030", "cp1252"])
    return found.original_encoding or "utf-8"
