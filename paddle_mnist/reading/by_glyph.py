"""Reading numbers with a classifier of single digits, glyph by glyph."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod

import numpy as np

from paddle_mnist.checkpoint import BUNDLED_READER, Predictor, load_model
from paddle_mnist.checkpoint.exports import READER_FOLDER
from paddle_mnist.pictures import Picture
from paddle_mnist.pictures.boxes import Box, Place
from paddle_mnist.pictures.conversion import glyph_sample, ready_sample
from paddle_mnist.pictures.decode import decode
from paddle_mnist.pictures.filters import waist
from paddle_mnist.pictures.leftovers import with_doubts
from paddle_mnist.pictures.marks import Mark
from paddle_mnist.pictures.page import Page, find_writing
from paddle_mnist.pictures.strips import Strip, word_strip
from paddle_mnist.pictures.style import MNIST_STYLE, SampleStyle
from paddle_mnist.pictures.words import Word
from paddle_mnist.reading.by_line import LineRecogniser
from paddle_mnist.reading.recogniser import Recogniser
from paddle_mnist.reading.result import DOUBTED, UNKNOWN, Field, Item

KNOWN = set("0123456789.,-")  # What a classifier, and the shapes of small marks, can tell.

Digit = tuple[np.ndarray, Place]


@dataclass(frozen=True)
class Pieces:
    """A word as samples to classify, with the signs between them."""

    pattern: str  # the text, with {} for each digit
    digits: list[Digit]
    box: Place
    is_clear: bool = True
    strip: Strip | None = None  # for the bundled reader's opinion


@dataclass(frozen=True)
class GlyphRecogniser(Recogniser[Pieces]):
    model: Predictor

    @property
    def adviser(self) -> LineRecogniser:
        """A classifier names a turned digit, a letter or a border as surely as any digit."""
        model = self.model
        own = model.folder / READER_FOLDER if model.info.export and model.folder else None
        return LineRecogniser(_opened(own.absolute() if own and own.is_dir() else BUNDLED_READER))

    def find(self, picture: Picture) -> list[list[Pieces]]:
        photo, size = decode(picture), self.model.info.image_size
        style = self.model.style or MNIST_STYLE
        if (sample := ready_sample(photo, size, style)) is not None:
            box = (0, 0, *photo.size)
            return [[Pieces("{}", [(sample, box)], box)]]
        page = find_writing(picture, photo)
        return [[_pieces(page, word, size, style) for word in line] for line in with_doubts(page)]

    def read(self, words: list[Pieces], /) -> list[Field]:
        samples = [sample for word in words for sample, _ in word.digits]
        rows = iter(self.model.probabilities(np.stack(samples)) if samples else [])
        strange = self._with_other_signs(words)
        fields = []
        for index, word in enumerate(words):
            items = [
                Item(int(row.argmax()), box, row)
                for (_, box), row in zip(word.digits, rows, strict=False)
            ]
            text = word.pattern.format(*(self.model.info.class_names[item.label] for item in items))
            confidence = min(
                prod(item.confidence for item in items),
                1 if word.is_clear and index not in strange else DOUBTED,
            )
            fields.append(
                Field(text, confidence, word.box, items, [sample for sample, _ in word.digits])
            )
        return fields

    def read_crops(self, crops: Sequence[np.ndarray]) -> list[Field]:
        """Among a cell's borders, glyphs are easily lost or gained. The adviser counts them too."""
        fields = super().read_crops(crops)
        for index, advice in enumerate(self.adviser.read_crops(crops)):
            field = fields[index]
            if advice.text == UNKNOWN or (advice.text and not field.text):
                fields[index] = Field(UNKNOWN, 0, field.box)
            elif len(field.text) != len(advice.text):
                fields[index] = replace(field, confidence=min(field.confidence, DOUBTED))
        return fields

    def _with_other_signs(self, words: list[Pieces]) -> set[int]:
        strips = {index: word.strip for index, word in enumerate(words) if word.strip}
        fields = self.adviser.read([*strips.values()]) if strips else []
        return {at for at, field in zip(strips, fields, strict=True) if set(field.text) - KNOWN}


_opened = functools.lru_cache(maxsize=4)(load_model)


def _pieces(page: Page, word: Word, size: tuple[int, int], style: SampleStyle) -> Pieces:
    pattern, digits, is_clear = "", [], word.is_clear
    bodies, signs = word.bodies, dict(word.signs)
    for glyph in word.glyphs:
        if glyph in bodies:
            found = _digits(page, glyph, size, style)
            pattern += "{}" * len(found)
            digits += found
            is_clear &= len(found) == 1
        elif glyph in signs:
            pattern += signs[glyph]
        elif glyph.area > 0.15 * bodies[0].area:  # Neither a digit nor a sign, but no speck.
            is_clear = False
    strip = word_strip(page, word)
    return Pieces(
        pattern,
        digits,
        strip.place,
        is_clear and word.may_read_as(pattern.replace("{}", "0")),
        strip,
    )


def _digits(page: Page, glyph: Mark, size: tuple[int, int], style: SampleStyle) -> list[Digit]:
    """A glyph too wide for one digit is cut at its waists."""
    ink, box = page.cut_out(glyph)
    left, top, right, bottom = glyph.box
    aspect = glyph.box.width / glyph.box.height
    count = round(aspect / 0.8) if 1.45 < aspect < 10 else 1
    pitch = glyph.box.width / count
    middles = left - box.left + pitch * np.arange(1, count)
    cuts = [left, *(box.left + waist(ink, x - pitch / 4, x + pitch / 4) for x in middles)]
    return [
        (
            glyph_sample(
                ink[:, start - box.left : end - box.left] if count > 1 else ink, size, style
            ),
            Box(start, top, end, bottom).placed(page.frame),
        )
        for start, end in zip(cuts, [*cuts[1:], right], strict=True)
        if end > start
    ]
