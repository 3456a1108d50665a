"""The reader's frames → the likeliest texts."""

from collections import defaultdict
from collections.abc import Sequence
from heapq import nlargest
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
    # By the text so far and what its last frame said. Plain tuples are twice as quick as Guesses.
    beam: dict[tuple[str, str], tuple] = {("", ""): (1.0, ())}
    for frame, likely in _likely(probabilities, [*names, ""]).items():
        least = NEGLIGIBLE * max(beam.values())[0] * max(likely)[0]
        grown: dict[tuple[str, str], tuple] = {}
        for (text, last), (probability, frames) in beam.items():
            for chance, character in likely:
                if (both := probability * chance) < least:
                    continue
                if character in ("", last) or text[-1:] + character in ONE_MARK:
                    _add(grown, (text, character), (both, frames))
                else:
                    _add(grown, (text + character, character), (both, (*frames, frame)))
        beam = grown if len(grown) <= BEAM else dict(nlargest(BEAM, grown.items(), itemgetter(1)))
    texts: dict[str, tuple] = {}
    for (text, _), guess in beam.items():
        _add(texts, text, guess)
    return {text: Guess(*guess) for text, guess in texts.items()}


def _likely(probabilities: np.ndarray, characters: list[str]) -> dict[int, list[tuple[float, str]]]:
    """Each frame's chances with their characters, less frames that just repeat a sure one."""
    is_likely = probabilities > NEGLIGIBLE
    is_likely[1:][(is_likely[1:] | is_likely[:-1]).sum(axis=1) == 1] = False
    frames, labels = (each.tolist() for each in is_likely.nonzero())
    likely = defaultdict(list)
    for frame, label, chance in zip(frames, labels, probabilities[is_likely].tolist(), strict=True):
        likely[frame].append((chance, characters[label]))
    return likely


def _add(guesses: dict, key: object, guess: tuple) -> None:
    known = guesses.get(key)
    guesses[key] = (known[0] + guess[0], max(known, guess)[1]) if known else guess
