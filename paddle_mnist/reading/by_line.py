"""Reading with the line reader, a word at a time."""

from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from paddle_mnist.pictures import Picture
from paddle_mnist.pictures.leftovers import with_doubts
from paddle_mnist.pictures.marks import merged
from paddle_mnist.pictures.page import find_writing
from paddle_mnist.pictures.strips import Strip, View, to_strip
from paddle_mnist.reading import ctc
from paddle_mnist.reading.recogniser import Recogniser
from paddle_mnist.reading.result import DOUBTED, SIGNS, UNKNOWN, Field, Item
from paddle_mnist.tasks.task import softmax

if TYPE_CHECKING:
    from paddle_mnist.checkpoint import Predictor

HOPELESS, CERTAIN = 0.2, 0.99  # A word whose confidence lies between gets a second look.
SECOND_LOOK = (View(zoom=0.88), View(zoom=1.08, stretch=1.1), View(stretch=0.82), View(slant=0.15))
COLUMNS_AT_ONCE = 4096


class Look(NamedTuple):
    """What the network made of one view of a word."""

    view: View
    image: np.ndarray
    probabilities: np.ndarray  # [frames, classes + 1]
    guesses: dict[ctc.Labels, ctc.Guess]


@dataclass(frozen=True)
class LineRecogniser(Recogniser[Strip]):
    model: "Predictor"

    def find(self, picture: Picture) -> list[list[Strip]]:
        page = find_writing(picture)
        return [[to_strip(page, word) for word in line] for line in with_doubts(page)]

    def read(self, strips: list[Strip], /) -> list[Field]:
        looks = [[look] for look in _look(self.model, [(strip, View()) for strip in strips])]
        doubtful = [
            index
            for index, (first,) in enumerate(looks)
            if HOPELESS < max(first.guesses.values()).probability < CERTAIN
        ]
        again = iter(
            _look(self.model, [(strips[index], view) for index in doubtful for view in SECOND_LOOK])
        )
        for index in doubtful:
            looks[index] += [next(again) for _ in SECOND_LOOK]
        return [
            _decide(*pair, self.model.info.class_names) for pair in zip(strips, looks, strict=True)
        ]


def _look(model: "Predictor", jobs: list[tuple[Strip, View]]) -> list[Look]:
    images = [strip.seen(view) for strip, view in jobs]
    # Only strips of one width share a batch: padding would let other pictures sway an answer.
    by_width = defaultdict(list)
    for index, image in enumerate(images):
        by_width[image.shape[1]].append(index)
    looks = {}
    for width, indices in by_width.items():
        step = COLUMNS_AT_ONCE // width + 1
        for start in range(0, len(indices), step):
            batch = indices[start : start + step]
            logits = model.outputs(np.stack([images[index] for index in batch]))
            for index, rows in zip(batch, softmax(logits), strict=True):
                looks[index] = Look(jobs[index][1], images[index], rows, ctc.search(rows))
    return [looks[index] for index in range(len(jobs))]


def _decide(strip: Strip, looks: list[Look], names: tuple[str, ...]) -> Field:
    votes: dict[ctc.Labels, float] = defaultdict(float)
    for look in looks:
        for labels, guess in look.guesses.items():
            votes[labels] += guess.probability / len(looks)
    unknown = names.index(UNKNOWN)
    # Where digits are at all possible, they are a more useful guess than "?" or nothing.
    labels = max(votes, key=lambda text: votes[text] * (0.02 if unknown in text else bool(text)))
    place = merged(strip.word.glyphs).box.placed(strip.frame)
    if not labels:
        return Field(UNKNOWN, 0, place, [], [looks[0].image])
    text = "".join(names[label] for label in labels)

    agreeing = [(look, look.guesses[labels]) for look in looks if labels in look.guesses]
    rows = np.sum(
        [
            look.probabilities[list(guess.frames), :-1] * guess.probability
            for look, guess in agreeing
        ],
        axis=0,
    )
    look, guess = max(agreeing, key=lambda pair: pair[1].probability)
    frame_width = (
        look.image.shape[1] / len(look.probabilities) / (look.view.zoom * look.view.stretch)
    )
    boxes = strip.boxes([(frame + 0.5) * frame_width for frame in guess.frames])
    items = [
        Item(label, box, row / row.sum())
        for label, box, row in zip(labels, boxes, rows, strict=True)
        if names[label] not in SIGNS
    ]

    confidence = min(votes[labels], 1)
    if UNKNOWN in text:
        confidence = 0
    elif not items or not strip.word.is_clear or strip.word.fewest_characters > len(text):
        confidence = min(confidence, DOUBTED)
    return Field(text, confidence, place, items, [looks[0].image])
