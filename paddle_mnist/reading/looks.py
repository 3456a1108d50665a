"""Strips → fields. A doubtful strip is looked at again, a little changed, and the looks vote."""

import re
from collections import defaultdict
from collections.abc import Sequence
from math import ceil
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from paddle_mnist.data.lines.alphabet import SIGNS, UNKNOWN, value_of
from paddle_mnist.pictures.boxes import enclosing
from paddle_mnist.pictures.strips import Strip, View, shows_writing
from paddle_mnist.reading import ctc
from paddle_mnist.reading.result import DOUBTED, Field, Item
from paddle_mnist.tasks.task import softmax

if TYPE_CHECKING:
    from paddle_mnist.checkpoint import Predictor

CERTAIN = 0.9  # A strip whose first look is less sure than this gets the other views too.
VIEWS = (View(zoom=0.85, stretch=1.1), View(stretch=1.15, is_close=True))
ODD = 0.02  # Weighs the votes for an unlikely kind of text. The confidence is not changed by it.
# A slash stands between two numbers, or closes an amount as in "500/-". Any other is a slanted 1.
STRAY_SLASH = re.compile(r"(?<![\d)?])/|/(?![\d(?]|[-=]?$)")
PADDING = 8  # black columns on either side, as between the fields of a training line
WIDTH_STEP = 32  # Strips are padded to a multiple of this, so that many share a batch.


class Look(NamedTuple):
    """What the network made of one view of a strip."""

    image: np.ndarray
    probabilities: np.ndarray  # [frames, classes + 1]
    frame_width: float  # in columns of the image
    guesses: dict[str, ctc.Guess]


def read_strips(model: "Predictor", strips: Sequence[Strip]) -> list[Field]:
    height, names = model.info.image_size[0], model.info.class_names
    looks = [[look] for look in _look(model, [strip.seen(height) for strip in strips])]
    doubtful = [index for index, first in enumerate(looks) if max(_votes(first).values()) < CERTAIN]
    again = iter(_look(model, [strips[at].seen(height, view) for at in doubtful for view in VIEWS]))
    for index in doubtful:
        looks[index] += [next(again) for _ in VIEWS]
    return [_decide(*pair, names) for pair in zip(strips, looks, strict=True)]


def _look(model: "Predictor", images: list[np.ndarray]) -> list[Look]:
    # An image's padding depends on its own width alone, so other pictures cannot sway its answer.
    by_width = defaultdict(list)
    for index, image in enumerate(images):
        by_width[WIDTH_STEP * ceil((image.shape[1] + 2 * PADDING) / WIDTH_STEP)].append(index)
    looks = {}
    for width, indices in by_width.items():
        batch = np.zeros((len(indices), len(images[0]), width), np.uint8)
        for line, index in zip(batch, indices, strict=True):
            line[:, PADDING : PADDING + images[index].shape[1]] = images[index]
        frames = softmax(model.outputs(batch) / model.info.temperature)
        for index, rows in zip(indices, frames, strict=True):
            guesses = ctc.search(rows, model.info.class_names)
            looks[index] = Look(images[index], rows, width / len(rows), guesses)
    return [looks[index] for index in range(len(images))]


def _votes(looks: list[Look]) -> dict[str, float]:
    """The chance of each value. Texts that differ in nothing that matters vote together."""
    votes: dict[str, float] = defaultdict(float)
    for look in looks:
        for text, guess in look.guesses.items():
            votes[value_of(text)] += guess.probability / len(looks)
    return votes


def _prior(text: str) -> float:
    """Digits are a more useful guess than "?", and a bracket without its fellow is mostly a 1."""
    is_odd = UNKNOWN in text or text.count("(") != text.count(")") or STRAY_SLASH.search(text)
    return ODD if is_odd else 1


def _decide(strip: Strip, looks: list[Look], names: tuple[str, ...]) -> Field:
    votes, first = _votes(looks), looks[0]
    value = max(votes, key=lambda value: votes[value] * _prior(value))
    spellings = [
        (guess, text, look)
        for look in looks
        for text, guess in look.guesses.items()
        if value_of(text) == value
    ]
    guess, text, look = max(spellings, key=lambda each: (each[2] is first, each[0].probability))
    confidence = min(votes[value], 1)
    if strip.is_doubted:
        confidence = min(confidence, DOUBTED)
    if not text and shows_writing(first.image):  # The network may pass over a word in silence.
        return Field(UNKNOWN, 0, strip.place, seen=[first.image])
    if not text:
        return Field("", confidence, strip.place, seen=[first.image])

    columns = (np.add(guess.frames, 0.5) * look.frame_width - PADDING) / look.image.shape[1]
    boxes = strip.boxes(first.image, (columns * first.image.shape[1]).tolist())
    rows = np.sum(
        [
            each.probabilities[list(each.guesses[text].frames), :-1]
            * each.guesses[text].probability
            for each in looks
            if text in each.guesses
        ],
        axis=0,
    )
    if STRAY_SLASH.search(text):
        text, confidence = STRAY_SLASH.sub("1", text), min(confidence, DOUBTED)
    items = [
        Item(names.index(character), box, row / row.sum())
        for character, box, row in zip(text, boxes, rows, strict=True)
        if character not in SIGNS
    ]
    if UNKNOWN in text:
        confidence = 0
    elif not items or (strip.word and not strip.word.may_read_as(text)):
        confidence = min(confidence, DOUBTED)
    box = strip.place if strip.word else enclosing(boxes)
    return Field(text, confidence, box, items, [first.image])
