"""Getting a known set: from where it already lies, or else from its mirrors."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from paddle_mnist.data.catalog import MNIST_FOLDER, KnownSet
from paddle_mnist.data.importers.arrays import array_part
from paddle_mnist.data.importers.assembly import read_halves
from paddle_mnist.data.importers.classes import Halves
from paddle_mnist.data.importers.discovery import group_into_sets, without_copies
from paddle_mnist.data.importers.known import identify_set, is_named, is_whole
from paddle_mnist.data.importers.parts import SetPart, Wanted, name_words
from paddle_mnist.data.importers.walking import Unpacker, walk
from paddle_mnist.errors import UserError

log = logging.getLogger(__name__)

DEBIAN_FOLDER = Path("/usr/share/datasets/fashion-mnist")
ARCHIVE_WORDS = {"zip", "tar", "tgz"}
LARGEST_ARCHIVE = 1_000_000_000  # A bigger one holds something else, and is slow to look into.
TIMEOUT = 15  # seconds without an answer


def fetch(known: KnownSet) -> Halves:
    if known.name == "mnist":
        parts = [part for file in walk(MNIST_FOLDER) if (part := array_part(file))]
        return read_halves(parts, Wanted())[0]
    for folder in _usual_places(known):
        if halves := _search(folder, known):
            return halves
    folder = cache_folder(known)
    _download(known, folder)
    if halves := _search(folder, known):
        return halves
    raise UserError(f"{folder} holds other files besides {known.name}. Empty it and try again.")


def cache_folder(known: KnownSet) -> Path:
    root = os.environ.get("PADDLE_MNIST_DATA") or "~/.cache/paddle_mnist"
    return Path(root).expanduser() / known.name.split("-")[0]  # EMNIST's splits share one file.


def _usual_places(known: KnownSet) -> Iterator[Path]:
    yield cache_folder(known)
    if known.name == "fashion":
        yield Path.home() / ".cache/paddle/dataset/fashion-mnist"
        yield DEBIAN_FOLDER
    for attached in ("data/data[0-9]*", "data/datasets/*"):  # AI Studio's older and newer projects
        yield from sorted(Path.home().glob(attached))


def _search(folder: Path, known: KnownSet) -> Halves | None:
    with ExitStack() as cleanup:
        for parts in group_into_sets(list(_idx_parts(folder, known, cleanup))):
            try:
                halves, _ = read_halves(without_copies(parts), Wanted())
            except UserError as error:
                log.warning("Passed over some files while looking for %s. %s", known.name, error)
                continue
            if identify_set(halves, parts) is known and is_whole(known, halves):
                return halves
    return None


def _idx_parts(folder: Path, known: KnownSet, cleanup: ExitStack) -> Iterator[SetPart]:
    def wanted(path: Path) -> bool:
        name = set(name_words(path.name))
        if known.transposed:
            return bool(name & ARCHIVE_WORDS) or is_named(known, path)
        return bool(name & {*ARCHIVE_WORDS, "ubyte"})

    unpacker = Unpacker(cleanup, wanted)
    try:
        files = [f for f in walk(folder) if wanted(f.path)]
    except UserError:  # far too many files to be one of these sets
        return
    for file in files:
        try:
            if file.path.stat().st_size <= LARGEST_ARCHIVE:
                yield from filter(None, map(array_part, unpacker.unpack(file)))
        except UserError as error:
            log.warning("Passed over a file while looking for %s. %s", known.name, error)


def _download(known: KnownSet, folder: Path) -> None:
    import pooch
    import requests

    downloader = pooch.HTTPDownloader(progressbar=True, chunk_size=1 << 16, timeout=TIMEOUT)
    failures = []
    for mirror in known.mirrors:
        try:
            for name, md5 in known.downloads.items():
                # pooch keeps a file only once it is whole and its checksum is right.
                pooch.retrieve(mirror + name, f"md5:{md5}", name, folder, downloader=downloader)
        except requests.HTTPError as error:
            failures.append(str(error))
        except requests.RequestException:
            failures.append(f"{mirror} could not be reached, or stopped sending")
        except ValueError:
            failures.append(f"{mirror} sent something else, such as a login page (wrong checksum)")
        except OSError as error:
            raise UserError(
                f"Cannot save {known.name} in {folder}: {error.strerror or error}. "
                "Set PADDLE_MNIST_DATA to a folder with room."
            ) from None
        else:
            return
    raise UserError(
        f"Cannot download {known.name}:\n  "
        + "\n  ".join(failures)
        + f"\nGet {', '.join(known.downloads)} from there on any computer, and put "
        f"{'them' if len(known.downloads) > 1 else 'it'} in {folder}"
    )
