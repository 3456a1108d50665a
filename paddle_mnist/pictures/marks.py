"""Ink → connected marks."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from paddle_mnist.pictures.boxes import Box
from paddle_mnist.pictures.filters import block, stroke_width
from paddle_mnist.pictures.ink import Levels

MAX_MARKS = 5000  # A dense page has about 1,500; beyond this, the smallest are taken for grain.
MOST_COMPARED = 300  # marks, the largest: comparing all pairs of a dense page would be slow
LOWEST_STROKE = 6  # pixels
FLATTEST_STROKE = 12  # widths over height; a flatter mark is a dash or a rule
BLOT = 0.66  # A mark that fills this much of its square is no drawn shape.
SAME_PEN = 0.6  # One pen's palest mark is this dark beside its darkest.

# Each level is so many times the grain, but stays between these shares of the pen.
FAINT = (3.5, 0.2, 0.45)  # A mark reaches this far, so that pale stretches do not break it.
DARK = (7, 0.33, 0.65)  # It must be this dark somewhere, which grain and stains are not.

# A skipping pen
STRAIGHT_BIT = 1.3  # A mark with less ink than so many straight strokes across its box
MOSTLY_BITS = 0.55  # of the ink
SKIP = 0.35  # of the bits' height: the gap that is bridged
MENDED = 1.4  # Joining counts only if it makes the marks so many times as tall.


@dataclass(frozen=True)
class Mark:
    """One connected piece of ink, or several that belong together."""

    labels: tuple[int, ...]
    box: Box
    area: int

    @property
    def pen(self) -> float:
        """Roughly the width of its strokes, if it is a digit."""
        return self.area / (2 * self.box.height + self.box.width)

    @property
    def is_drawn(self) -> bool:
        """Whether it is a stroke with some height, and neither a blot nor a dash."""
        width, height = self.box.width, self.box.height
        return (
            height >= LOWEST_STROKE
            and width < FLATTEST_STROKE * height
            and self.area < BLOT * height * max(height, width)
        )


@dataclass(frozen=True)
class Marks:
    ink: np.ndarray  # uint8; paper is 0
    labels: np.ndarray  # which mark each pixel belongs to
    marks: list[Mark]  # the largest first
    levels: Levels

    def mask(self, mark: Mark, box: Box) -> np.ndarray:
        """uint8: 1 where the mark lies, within a box."""
        labels = self.labels[box.window]
        is_own = labels == mark.labels[0] if len(mark.labels) == 1 else np.isin(labels, mark.labels)
        return is_own.view(np.uint8)

    def is_paler(self, mark: Mark, than: Mark) -> bool:
        """Whether a mark is so much paler than another that the same pen hardly made both."""
        return self._darkness(mark) < SAME_PEN * self._darkness(than)

    def _darkness(self, mark: Mark) -> float:
        return cv2.mean(self.ink[mark.box.window], self.mask(mark, mark.box))[0]


def merged(marks: Sequence[Mark]) -> Mark:
    lefts, tops, rights, bottoms = zip(*(mark.box for mark in marks), strict=True)
    return Mark(
        tuple(label for mark in marks for label in mark.labels),
        Box(min(lefts), min(tops), max(rights), max(bottoms)),
        sum(mark.area for mark in marks),
    )


def connect(ink: np.ndarray, levels: Levels) -> Marks:
    """A mark is a patch of faint ink that is clearly dark somewhere."""
    if levels.is_blank:
        return Marks(ink, np.zeros(ink.shape, np.int32), [], levels)
    faint, dark = (
        min(max(grains * levels.grain, least * levels.pen), most * levels.pen)
        for grains, least, most in (FAINT, DARK)
    )
    count, labels, boxes, _ = cv2.connectedComponentsWithStats((ink > int(faint)).view(np.uint8))
    kept = np.flatnonzero(np.bincount(labels[ink > int(dark)].view(np.int32), minlength=count))
    kept = kept[np.argsort(-boxes[kept, cv2.CC_STAT_AREA])[:MAX_MARKS]]
    marks = [
        Mark((label,), Box(x, y, x + width, y + height), area)
        for label, (x, y, width, height, area) in zip(
            kept.tolist(), boxes[kept].tolist(), strict=True
        )
    ]
    return Marks(ink, labels, marks, levels)


def usual_height(marks: Sequence[Mark]) -> int:
    """The height that holds the middle of the ink; dots and dashes barely count."""
    marks = sorted(marks, key=lambda mark: mark.box.height)
    weights = np.cumsum([mark.area * (1 if mark.is_drawn else 0.1) for mark in marks])
    return marks[np.searchsorted(weights, weights[-1] / 2)].box.height


def mended(found: Marks) -> Marks:
    """Where a skipping pen has left mostly short bits of strokes, join those that nearly meet."""
    if len(found.marks) < 3:
        return found
    whole = merged(found.marks)
    mask = found.mask(whole, whole.box)
    pen = stroke_width(mask, above=0)
    bits = [
        mark
        for mark in found.marks
        if mark.area < STRAIGHT_BIT * pen * math.hypot(mark.box.width, mark.box.height)
    ]
    if sum(mark.area for mark in bits) < MOSTLY_BITS * whole.area:
        return found
    height = usual_height(found.marks)
    gap = round(max(1.5 * pen, SKIP * height))
    _, groups = cv2.connectedComponents(cv2.dilate(mask, block(gap // 2 + 1, gap + 1)))
    group_of = np.zeros(max(whole.labels) + 1, np.int32)
    group_of[found.labels[whole.box.window][mask == 1]] = groups[mask == 1]
    members = defaultdict(list)
    for mark in found.marks:
        members[group_of[mark.labels[0]]].append(mark)
    joined = [merged(marks) for marks in members.values()]
    return replace(found, marks=joined) if usual_height(joined) > MENDED * height else found
