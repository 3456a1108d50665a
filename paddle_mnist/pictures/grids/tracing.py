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

    @cached_property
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


def labelled(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A number for each connected mark, and each number's box. OpenCV's own boxes take longer."""
    count, labels = cv2.connectedComponents(mask)
    boxes = np.zeros((count, 4), int)
    outlines, family = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for index in np.flatnonzero(family[0, :, 3] < 0).tolist() if outlines else ():
        x, y = outlines[index][0, 0]
        boxes[labels[y, x]] = cv2.boundingRect(outlines[index])
    return labels, boxes


def trace_rules(strokes: np.ndarray, unit: float) -> list[Rule]:
    """Join the pieces into rules, the longest first. They come back from top to bottom."""
    labels, boxes = labelled(strokes)
    xs = np.arange(strokes.shape[1])
    places = np.zeros((0, len(xs)))
    rules: list[Rule] = []
    for label in np.argsort(-boxes[:, 2]):
        left, top, length, height = boxes[label].tolist()
        if length < SHORTEST_PIECE * unit:
            break
        span, rows = np.s_[left : left + length], np.s_[top : top + height]
        piece = strokes[rows, span] * (labels[rows, span] == label)
        weight = piece.sum(axis=0)
        place = top + np.arange(height) @ piece / weight
        distances = abs(places[:, span][:, ::4] - place[::4]).min(axis=1)
        if rules and distances.min() < SAME_RULE * unit:
            index = int(distances.argmin())
        else:
            index, places = len(rules), np.vstack([places, xs])
            rules.append(Rule.unseen(places[index]))
        rule = rules[index]
        if (new := rule.strength[span] == 0).any():
            places[index, span][new] = place[new]
            rule.strength[span][new], rule.weight[span][new] = piece.max(axis=0)[new], weight[new]
            known = np.flatnonzero(rule.strength)
            rule.place = places[index] = np.interp(xs, known, places[index, known])
    return sorted(rules, key=lambda rule: rule.place.mean())


def _bar(length: float) -> np.ndarray:
    return np.ones((1, round(length) | 1), np.uint8)
