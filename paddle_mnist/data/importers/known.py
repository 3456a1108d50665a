"""Telling a known set from its content or, failing that, from the names of its files."""

import hashlib
import re
from pathlib import Path

import numpy as np
from isal import isal_zlib

from paddle_mnist.data.catalog import KNOWN_SETS, KnownSet
from paddle_mnist.data.importers.classes import Halves
from paddle_mnist.data.importers.parts import SetPart, set_words
from paddle_mnist.data.samples import Samples


def identify_set(halves: Halves, parts: list[SetPart]) -> KnownSet | None:
    fitting = [known for known in KNOWN_SETS.values() if _fits(known, halves)]
    if not fitting:
        return None
    openings = ["".join(map(str, samples.labels[:12])) for samples in halves.values()]
    md5s = {_md5(part) for part in parts if part.role == "labels"}
    by_content = (
        known
        for known in fitting
        if set(openings) & set(known.openings) or md5s & set(known.downloads.values())
    )
    by_name = (known for known in fitting if is_named(known, parts[0].path))
    return next(by_content, None) or next(by_name, None)


def is_named(known: KnownSet, path: Path) -> bool:
    # Only the nearest telling name counts: a project called fashion-mnist may hold any data.
    telling = (name for name in reversed(path.absolute().parts) if set_words(name) - {"raw"})
    return bool(known.name_pattern and re.search(known.name_pattern, next(telling, "").lower()))


def is_whole(known: KnownSet, halves: Halves) -> bool:
    """Whether these are all of the set's samples, unchanged as far as can be told."""
    if tuple(map(len, halves.values())) != known.counts:
        return False
    return known.checksum is None or known.checksum == crc_of(halves)


def crc_of(halves: Halves) -> int:
    crc = 0
    for samples in halves.values():
        crc = isal_zlib.crc32(samples.images.data, crc)
        crc = isal_zlib.crc32(samples.labels.astype(np.uint8).data, crc)
    return crc


def standardise(known: KnownSet, samples: Samples) -> Samples:
    """Upright, with labels from 0."""
    images = samples.images.transpose(0, 2, 1) if known.transposed else samples.images
    return Samples(np.ascontiguousarray(images), samples.labels - known.first_label)


def _fits(known: KnownSet, halves: Halves) -> bool:
    return all(
        samples.images.shape[1:] == (28, 28)
        and samples.labels.dtype.kind == "i"
        and samples.labels.min() >= known.first_label
        and samples.labels.max() < known.first_label + len(known.class_names)
        for samples in halves.values()
    )


def _md5(part: SetPart) -> str:
    with part.files[0].open_raw() as raw:
        return hashlib.md5(raw.read(1 << 20), usedforsecurity=False).hexdigest()
