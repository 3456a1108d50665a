"""Weighing guesses about a model by how they fare on its training samples.

Training fitted the weights to one network and one scaling, so any other has a higher loss.
"""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Generic, TypeVar

import numpy as np

from paddle_mnist.data.samples import Samples
from paddle_mnist.tasks.task import log_sum_exp

Guess = TypeVar("Guess", bound=Hashable)

ROUNDS = (60, 300, 2000)  # Samples. A guess goes on to the next round only if it may yet win.
MOST_KEPT = (24, 8, 8)  # guesses, after each round
CERTAIN, LIKELY = 2.5, 1  # standard errors
HOPELESS, CLOSE = 5, 1.05  # times the best cost
# An odd guess must earn its place: its loss counts so much higher for each point of oddity.
ODDITY_COST = 0.1
# Scores may be too large, as after unscaled pixels or a second softmax, or somewhat too small,
# as after short training. So they are scaled to their best, at the price of these oddities.
FACTORS = np.geomspace(1e-4, 1e2, 57)
FACTOR_ODDITIES = 0.4 * abs(np.log(FACTORS)) + 3 * np.log(FACTORS / 3).clip(min=0)
ALIKE = 0.25  # Guesses are alike if their answers differ less often than this share of the errors,
ALIKE_AT_LEAST = 0.005  # or than this share of all answers.
BETTER_THAN_CHANCE = 0.9  # of the loss of one answer for all pictures


@dataclass(frozen=True)
class Showing:
    """How one guess fared, sample by sample."""

    losses: np.ndarray
    answers: np.ndarray
    oddity: float
    factor: float = 1  # by which the scores were scaled

    @property
    def costs(self) -> np.ndarray:
        return self.losses * np.exp(ODDITY_COST * self.oddity)

    def beats(self, other: "Showing", margin: float = CERTAIN) -> bool:
        gains = other.costs - self.costs
        return other.costs.mean() > HOPELESS * self.costs.mean() or bool(
            gains.mean() > margin * gains.std() / np.sqrt(len(gains))
        )


class Evidence(Generic[Guess]):
    def __init__(
        self,
        outputs: Callable[[Guess, np.ndarray], np.ndarray],
        oddity: Callable[[Guess], float],
        train: Samples,
    ) -> None:
        """`outputs(guess, images)` gives the raw outputs under a guess."""
        self.samples = train[np.random.default_rng(0).permutation(len(train))[: ROUNDS[-1]]]
        self._outputs, self._oddity = outputs, cache(oddity)
        self.trial = cache(self._trial)

    def contenders(self, guesses: Iterable[Guess], favourite: Guess | None = None) -> list[Guess]:
        """The best guess, and then those that it does not clearly beat."""
        left = list(guesses)
        for count, most in zip(ROUNDS, MOST_KEPT, strict=True):
            trials = {guess: self.trial(guess, count) for guess in [*left, favourite] if guess}
            ranked = sorted(trials, key=lambda guess: trials[guess].costs.mean())
            left = [guess for guess in ranked if not trials[ranked[0]].beats(trials[guess])][:most]
        return left

    def rivals(self, best: Guess, others: Iterable[Guess]) -> list[Guess]:
        """The guesses that do about as well, with other answers."""
        ours = self.trial(best, ROUNDS[-1])
        alike = max(ALIKE * (1 - self.accuracy(best)), ALIKE_AT_LEAST)
        trials = {guess: self.trial(guess, ROUNDS[-1]) for guess in others}
        return [
            guess
            for guess, theirs in trials.items()
            if theirs.costs.mean() < CLOSE * ours.costs.mean() and not ours.beats(theirs, LIKELY)
            if (ours.answers != theirs.answers).mean() > alike
        ]

    def accuracy(self, guess: Guess) -> float:
        return float((self.trial(guess, ROUNDS[-1]).answers == self.samples.labels).mean())

    def temperature(self, guess: Guess) -> float:
        """It only ever lowers the confidence, since these samples were trained on."""
        return max(1, 1 / float(self.trial(guess, ROUNDS[-1]).factor))

    def beats_chance(self, guess: Guess, one_output: bool) -> bool:
        labels = self.samples.labels
        shares = np.bincount(labels)[labels] / len(labels)
        by_chance = labels.var() if one_output else -np.log(shares).mean()
        return bool(self.trial(guess, ROUNDS[-1]).losses.mean() < BETTER_THAN_CHANCE * by_chance)

    def judge(self, outputs: np.ndarray, oddity: float) -> Showing:
        """The trial of these outputs for the first samples."""
        labels, scores = self.samples.labels[: len(outputs)], np.nan_to_num(outputs.astype(float))
        if scores.shape[1] == 1:
            answers = scores[:, 0].round().clip(0, self.samples.labels.max())
            return Showing((scores[:, 0] - labels) ** 2, answers, oddity)
        own, answers = scores[np.arange(len(labels)), labels], scores.argmax(axis=1)
        floor = 1 / len(labels)  # Few samples may all be right by luck.
        trials = (
            Showing(log_sum_exp(scores * f)[:, 0] - own * f + floor, answers, oddity + odd, f)
            for f, odd in zip(FACTORS, FACTOR_ODDITIES, strict=True)
        )
        return min(trials, key=lambda trial: trial.costs.mean())

    def _trial(self, guess: Guess, count: int) -> Showing:
        return self.judge(self._outputs(guess, self.samples.images[:count]), self._oddity(guess))
