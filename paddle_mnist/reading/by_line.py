"""Reading with the line reader: a picture that is one field whole, any other word by word."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import prod
from typing import TYPE_CHECKING

import numpy as np

from paddle_mnist.data.lines.alphabet import UNKNOWN
from paddle_mnist.pictures import Picture
from paddle_mnist.pictures.boxes import Place
from paddle_mnist.pictures.decode import decode
from paddle_mnist.pictures.leftovers import with_doubts
from paddle_mnist.pictures.page import Page, find_writing
from paddle_mnist.pictures.strips import Strip, has_field_shape, is_cut_out, whole_strip, word_strip
from paddle_mnist.pictures.words import LEAST_GAP
from paddle_mnist.reading.looks import read_strips
from paddle_mnist.reading.recogniser import Recogniser
from paddle_mnist.reading.result import DOUBTED, SURE, Field

if TYPE_CHECKING:
    from paddle_mnist.checkpoint import Predictor

Lines = list[list[Field]]

PLAUSIBLE = 0.3  # A picture that reads with less confidence as one field is searched for words.
RIM = 0.2  # of an empty cell's height, at its top and bottom


@dataclass(frozen=True)
class Whole:
    """A picture that may be one field. If it reads as none, its words are read instead."""

    strip: Strip
    words: Callable[[], list[list[Strip]]]
    is_likely: bool = True  # A large picture may hold writing too small to show in its strip.


@dataclass(frozen=True)
class LineRecogniser(Recogniser[Strip | Whole]):
    model: "Predictor"

    def find(self, picture: Picture) -> list[list[Strip | Whole]]:
        photo = decode(picture)
        if is_cut_out(photo):
            return [[Whole(whole_strip(photo), lambda: _words(find_writing(picture, photo)))]]
        page = find_writing(picture, photo)
        words = _words(page)
        if has_field_shape(photo) and page.is_close_up:
            return [[Whole(whole_strip(photo), lambda: words, is_likely=False)]]
        return [list(line) for line in words]

    def read(self, pieces: list[Strip | Whole], /) -> list[Field]:
        strips = [piece.strip if isinstance(piece, Whole) else piece for piece in pieces]
        return read_strips(self.model, strips)

    def read_pages(self, found: Sequence[list[list[Strip | Whole]]]) -> list[Lines]:
        pages = super().read_pages(found)
        firsts = enumerate(lines[0][0] if lines else None for lines in found)
        unsettled = {
            index: whole
            for index, whole in firsts
            if isinstance(whole, Whole) and not (whole.is_likely and _settles(pages[index][0][0]))
        }
        again = super().read_pages(
            [[[*line] for line in each.words()] for each in unsettled.values()]
        )
        for (index, whole), lines in zip(unsettled.items(), again, strict=True):
            pages[index] = _better(pages[index][0][0], _written(lines), whole.is_likely)
        return [_written(lines) for lines in pages]

    def read_crops(self, crops: Sequence[np.ndarray]) -> list[Field]:
        strips = [whole_strip(decode(crop)) for crop in crops]
        fields = zip(read_strips(self.model, strips), strips, strict=True)
        return [replace(field, box=strip.place) for field, strip in fields]


def _words(page: Page) -> list[list[Strip]]:
    return [[word_strip(page, word) for word in line] for line in with_doubts(page)]


def _settles(whole: Field) -> bool:
    """Whether a picture that was read whole needs no search for its words."""
    boxes = [item.box for item in whole.items]
    if not boxes or whole.confidence < PLAUSIBLE:
        return False
    gaps = (right[0] - left[0] - left[2] for left, right in pairwise(boxes))
    height = max(box[3] for box in boxes)
    return len(whole.text.lstrip("-")) > len(boxes) or max(gaps, default=0) < LEAST_GAP * height


def _better(whole: Field, lines: Lines, is_likely: bool) -> Lines:
    """The picture as one field, or its words."""
    words = [field for line in lines for field in line]
    if whole.status == "blank":  # Then what was found at its rim is a border, or a neighbour.
        return [line for line in lines if not all(_is_at_rim(w.box, whole.box) for w in line)]
    if not whole.text or whole.text == "".join(word.text for word in words):
        return lines
    if UNKNOWN in whole.text:  # So it reads if it has several lines, or very small writing.
        return lines if len(lines) != 1 or _confidence(words) >= SURE else [[whole]]
    has_lost_one = any(word.status == "ok" and word.text not in whole.text for word in words)
    is_hopeless = whole.confidence < PLAUSIBLE and not (is_likely and words)
    if len(lines) != 1 and (has_lost_one or is_hopeless):
        return lines
    # A search may lose digits and be sure of the rest, so it wins only with no fewer of them.
    has_all = sum(len(word.items) for word in words) >= len(whole.items)
    rival = _confidence(words) if words and has_all else 0
    if rival > whole.confidence:
        return [[_at_most(1 - whole.confidence, word) for word in line] for line in lines]
    return [[_at_most(1 - rival, whole)]]


def _is_at_rim(box: Place, picture: Place) -> bool:
    height = picture[3]
    return (
        box[1] + box[3] < RIM * height or box[1] > (1 - RIM) * height or box[3] > (1 - RIM) * height
    )


def _confidence(fields: list[Field]) -> float:
    return prod(field.confidence for field in fields)


def _at_most(confidence: float, field: Field) -> Field:
    return replace(field, confidence=min(field.confidence, confidence))


def _written(lines: Lines) -> Lines:
    """Less what turned out to be bare rules or dirt. What may be more than that becomes "?"."""
    kept = [
        [field for field in line if field.text or field.confidence <= DOUBTED] for line in lines
    ]
    return [
        [field if field.text else replace(field, text=UNKNOWN, confidence=0) for field in line]
        for line in kept
        if line
    ]
