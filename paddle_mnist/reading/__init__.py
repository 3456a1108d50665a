"""A model and pictures → what each page says."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, cast

from paddle_mnist.errors import UserError
from paddle_mnist.pictures import Picture
from paddle_mnist.pictures.decode import (
    FINE_PIXELS,
    MOST_CHANNELS,
    Photo,
    count_pages,
    decode,
    name_of,
    path_of,
)
from paddle_mnist.pictures.grids import Grid, find_grids
from paddle_mnist.reading.by_glyph import GlyphRecogniser
from paddle_mnist.reading.by_line import LineRecogniser
from paddle_mnist.reading.documents import pictures_in
from paddle_mnist.reading.recogniser import Recogniser
from paddle_mnist.reading.result import Field, Item, Reading, Table
from paddle_mnist.reading.tabular import read_tables
from paddle_mnist.reading.upright import upright_lines
from paddle_mnist.reading.whole import ObjectRecogniser
from paddle_mnist.runtime import core_count

if TYPE_CHECKING:
    from paddle_mnist.checkpoint import Predictor

__all__ = ["Field", "Item", "Reading", "Table", "read", "read_all", "recogniser_for"]

# Small pictures share a batch of the network; a large one is a batch of its own.
PAGES_AT_ONCE, PIXELS_AT_ONCE = 256, 6_000_000
MOST_WORKERS = 8  # More would only hold more pages in memory while they wait for the network.


@dataclass
class _Found:
    """A page, with either its tables or its lines of cut-outs."""

    reading: Reading
    photo: Photo | None = None
    grids: list[Grid] = field(default_factory=list)
    lines: list[list] = field(default_factory=list)


def read(model: "Predictor", picture: Picture) -> Reading:
    """Read a path, bytes, a PIL image or an array. Raises UserError unless it is one page."""
    if (pages := count_pages(picture)) > 1:
        raise UserError(f"{name_of(picture)} has {pages} pages. Use read_all, which gives each.")
    recogniser = recogniser_for(model)
    (reading,) = _read_batch(recogniser, [_find(recogniser, picture, 1)])
    if reading.message:
        raise UserError(reading.message)
    return reading


def read_all(model: "Predictor", pictures: Iterable[Picture] | Picture) -> Iterator[Reading]:
    """Read every page, in order. One that cannot be opened gets the status "error"."""
    recogniser = recogniser_for(model)
    batch, pixels = [], 0
    for found in _find_all(recogniser, _each_picture(pictures)):
        batch.append(found)
        pixels += found.photo.pixels.shape[0] * found.photo.pixels.shape[1] if found.photo else 0
        if len(batch) == PAGES_AT_ONCE or pixels > PIXELS_AT_ONCE:
            yield from _read_batch(recogniser, batch)
            batch, pixels = [], 0
    yield from _read_batch(recogniser, batch)


def recogniser_for(model: "Predictor") -> Recogniser:
    if model.info.kind == "lines":
        return LineRecogniser(model)
    if model.info.kind == "handwriting" and set(model.info.class_names) <= set("0123456789"):
        return GlyphRecogniser(model)
    return ObjectRecogniser(model)


def _each_picture(pictures: Iterable[Picture] | Picture) -> Iterator[Picture]:
    """One picture is a list of one, unless it is a stack of arrays; a folder is its files."""
    shape = list(getattr(pictures, "shape", ()))
    is_stack = len(shape) > 3 or (len(shape) == 3 and shape[2] > MOST_CHANNELS)
    is_one = isinstance(pictures, Picture) and not is_stack
    for picture in cast(Iterable[Picture], [pictures] if is_one else pictures):
        is_folder = isinstance(picture, str | PathLike) and Path(picture).is_dir()
        yield from pictures_in(cast(str, picture)) if is_folder else [picture]


def _find(recogniser: Recogniser, picture: Picture, page: int) -> _Found:
    """The stages that need no network: decode the page, then find its tables or else its lines."""
    reading = Reading(path_of(picture), page=page)
    try:
        if isinstance(recogniser, ObjectRecogniser):
            photo, grids = decode(picture, page=page), []
        else:
            photo = decode(picture, FINE_PIXELS, page=page)
            grids = find_grids(photo.grey)
        return _Found(reading, photo, grids, [] if grids else recogniser.find(photo))
    except UserError as error:
        reading.message = str(error)
        return _Found(reading)


def _read_batch(recogniser: Recogniser, batch: list[_Found]) -> list[Reading]:
    """The stages that do: read what was found, and find out which way up it is."""
    for found, lines in zip(batch, recogniser.read_pages([f.lines for f in batch]), strict=True):
        reading, photo = found.reading, found.photo
        if photo and found.grids:
            reading.tables, reading.lines, reading.turned = read_tables(
                recogniser, photo, found.grids
            )
        elif photo:
            reading.lines, reading.turned = upright_lines(recogniser, photo, lines)
    return [found.reading for found in batch]


def _find_all(recogniser: Recogniser, pictures: Iterable[Picture]) -> Iterator[_Found]:
    """`_find` on every core, in order, and only a few pages ahead, so that memory stays flat."""
    workers = min(core_count(), MOST_WORKERS)
    waiting: deque[Future[_Found]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for picture in pictures:
            try:
                pages = count_pages(picture)
            except UserError as error:
                pages = 0
                waiting.append(pool.submit(_Found, Reading(path_of(picture), message=str(error))))
            for page in range(1, pages + 1):
                waiting.append(pool.submit(_find, recogniser, picture, page))
                while len(waiting) > workers:
                    yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
