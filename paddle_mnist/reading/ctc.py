"""The reader's frames → the likeliest texts."""

from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from paddle_mnist.data.lines.alphabet import UNKNOWN

BEAM = 10
NEGLIGIBLE = 2e-3
# A run of letters is one "?", and a mark that is now a point and now a comma is one mark.
ONE_MARK = (2 * UNKNOWN, ".,", ",.")


class Guess(NamedTuple):
    probability: float  # summed over the ways of spreading the text across the frames
    frames: tuple[int, ...]  # where each character begins, in the likeliest of them


def search(probabilities: np.ndarray, names: Sequence[str]) -> dict[str, Guess]:
    """Beam search over [frames, classes + 1]. Repeats merge unless a blank parts them."""
    characters = [*names, ""]
    beam = {("", ""): Guess(1.0, ())}  # by the text so far, and what its last frame said
    for frame, likely in _likely(probabilities, characters):
        grown: dict[tuple[str, str], Guess] = {}
        for (text, last), (probability, frames) in beam.items():
            for character, chance in likely:
                both = probability * chance
                if character in ("", last) or text[-1:] + character in ONE_MARK:
                    _add(grown, (text, character), Guess(both, frames))
                else:
                    _add(grown, (text + character, character), Guess(both, (*frames, frame)))
        best = sorted(grown.items(), key=itemgetter(1), reverse=True)[:BEAM]
        beam = {key: each for key, each in best if each[0] > NEGLIGIBLE * best[0][1][0]}
    texts: dict[str, Guess] = {}
    for (text, _), guess in beam.items():
        _add(texts, text, guess)
    return texts


def _likely(
    probabilities: np.ndarray, characters: list[str]
) -> Iterator[tuple[int, list[tuple[str, float]]]]:
    """Each frame's characters with their chances, less frames that just repeat a sure one."""
    is_likely = probabilities > NEGLIGIBLE
    is_idle = np.zeros(len(is_likely), bool)
    is_idle[1:] = (is_likely[1:] | is_likely[:-1]).sum(axis=1) == 1
    for frame in np.flatnonzero(~is_idle).tolist():
        labels = np.flatnonzero(is_likely[frame]).tolist()
        yield frame, [(characters[label], probabilities.item(frame, label)) for label in labels]


def _add(guesses: dict, key: object, guess: Guess) -> None:
    known = guesses.get(key)
    guesses[key] = (
        Guess(known.probability + guess.probability, max(known, guess).frames) if known else guess
    )
