"""Following the rules of a flattened table. Lengths are in units: the height of a usual cell."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from paddle_mnist.pictures.grids.holes import FAINTEST

SHORTEST_PIECE = 0.75  # of a rule; most strokes of writing bend or end sooner
WIDEST_GAP = 0.12  # between the dots or dashes of one rule
SAME_RULE = 0.28  # Pieces this near each other's line are one rule, as is a double rule.
FOOT = 0.5  # A rule ends, sideways, where it has half its darkness.


@dataclass
class Rule:
    """A line from left to right, with a value for each x. Upright rules are traced transposed."""

    place: np.ndarray  # y; between and beyond its pieces, where it would be
    strength: np.ndarray  # the darkness of its middle; 0 where it is not seen
    weight: np.ndarray  # the sum of its darkness from side to side

    @classmethod
    def unseen(cls, place: np.ndarray) -> "Rule":
        return cls(place, np.zeros_like(place), np.zeros_like(place))

    @property
    def seen(self) -> np.ndarray:
        return self.strength > 0

    @cached_property
    def usual_strength(self) -> float:
        return float(np.median(self.strength[self.seen])) if self.seen.any() else np.inf

    @cached_property
    def usual_weight(self) -> float:
        return float(np.median(self.weight[self.seen]))


def long_strokes(dark: np.ndarray, unit: float) -> np.ndarray:
    """The darkness of only those thin strokes that run far from left to right."""
    wobble = cv2.dilate(dark, np.ones((3, 1), np.uint8))  # A hand's line leaves its row of pixels.
    thickest = _bar(max(9, SAME_RULE * unit)).T
    # Only thin marks count as dashes: else a crossing rule would link the print above and below it.
    dashes = cv2.morphologyEx(wobble, cv2.MORPH_TOPHAT, thickest)
    whole = cv2.max(wobble, cv2.morphologyEx(dashes, cv2.MORPH_CLOSE, _bar(WIDEST_GAP * unit)))
    long = cv2.morphologyEx(whole, cv2.MORPH_OPEN, _bar(SHORTEST_PIECE * unit))
    thin = cv2.morphologyEx(long, cv2.MORPH_TOPHAT, thickest)  # A line of print is a thick band.
    foot = cv2.convertScaleAbs(cv2.dilate(thin, thickest), alpha=FOOT)
    return thin * (thin > np.maximum(foot, FAINTEST))


def trace_rules(strokes: np.ndarray, unit: float) -> list[Rule]:
    """Join the pieces into rules, the longest first. They come back from top to bottom."""
    width = strokes.shape[1]
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(strokes)
    rules: list[Rule] = []
    for label in 1 + np.argsort(-boxes[1:, cv2.CC_STAT_WIDTH]):
        left, top, length, height, _ = boxes[label]
        if length < SHORTEST_PIECE * unit:
            break
        span = np.s_[left : left + length]
        piece = strokes[top : top + height, span] * (labels[top : top + height, span] == label)
        place = top + np.arange(height) @ piece / piece.sum(axis=0)
        distances = [abs(rule.place[span] - place).min() for rule in rules]
        if min(distances, default=np.inf) < SAME_RULE * unit:
            rule = rules[int(np.argmin(distances))]
        else:
            rules.append(rule := Rule.unseen(np.zeros(width)))
        new = ~rule.seen[span]
        rule.place[span][new], rule.strength[span][new] = place[new], piece.max(axis=0)[new]
        rule.weight[span][new] = piece.sum(axis=0)[new]
        known = np.flatnonzero(rule.seen)
        rule.place = np.interp(np.arange(width), known, rule.place[known])
    return sorted(rules, key=lambda rule: rule.place.mean())


def _bar(length: float) -> np.ndarray:
    return np.ones((1, round(length) | 1), np.uint8)
