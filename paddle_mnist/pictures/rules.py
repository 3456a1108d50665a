"""Take the lines of ruled and squared paper out of the ink."""

from dataclasses import dataclass

import cv2
import numpy as np

from paddle_mnist.pictures.filters import block
from paddle_mnist.pictures.ink import Levels, measure

SLOPES = np.tan(np.radians(np.arange(-15, 15.1, 0.5)))
SMALLEST_RULED = 64  # pixels: in a smaller picture, a line right across is a stroke
ONE_LINE = 150  # pixels: a picture with a shorter side is a crop of one line
MOST_POINTS = 3000  # of ink suffice to find the slope
VISIBLE = (2.5, 0.1, 6)  # A rule is darker than so many grains, pens and levels.
SHORTEST = (0.9, 0.5)  # of the width: in one line, whose joined digits are long too; on a page
BEND = 40  # A rule may wander by one pixel in so many.
DARKER_STROKE = 1.4  # times the rule's usual darkness, above which ink stays

# Rules, as against the bar of a 7
MANY = 4
SPANNING = 0.97  # of the width
PALER = 0.7  # of the pen
UNDERLINE_LENGTH = 2  # times the height of the writing,
ABOVE_UNDERLINE = 4  # ... which is so many times as high as the line is thick
TRACES = 0.4  # of the rules' darkness: what is left of them after erasing
SQUARE_LINES = 1.2  # Among several upright rules, one is so many times the writing's height.
LONE_WALL = 2.5  # A lone one must be so many, or it may be a 1.


@dataclass(frozen=True)
class Rules:
    """Long, thin, straight lines that run one way."""

    ink: np.ndarray
    lengths: list[int]
    thickness: int


def without_rules(ink: np.ndarray, levels: Levels) -> np.ndarray:
    """Return ink from which the paper's level has been taken, with its rules erased."""
    if max(ink.shape) < SMALLEST_RULED:
        return ink
    visible = int(max(VISIBLE[0] * levels.grain, VISIBLE[1] * levels.pen, VISIBLE[2]))
    across = _find(ink, visible)
    if across is None:
        return ink
    rest = _erase(ink, across)
    down = _find(cv2.transpose(ink), visible)
    bare = rest if down is None else cv2.transpose(_erase(cv2.transpose(rest), down))

    # In a tight crop the bar of a 7 is long, thin and straight too. Rules are many, or paler
    # than the pen, or far longer than the writing is tall.
    pen = measure(bare, None).pen
    _, _, boxes, _ = cv2.connectedComponentsWithStats(
        (bare > max(pen // 2, visible)).view(np.uint8)
    )
    tallest = boxes[1:, cv2.CC_STAT_HEIGHT].max(initial=0)
    width, count = ink.shape[1], len(across.lengths)
    spanning = sum(length > SPANNING * width for length in across.lengths)
    darkness = np.percentile(ink[across.ink > 0], 88)
    if count >= MANY or spanning >= 2 or darkness < PALER * pen:
        if pen < TRACES * darkness:  # Only traces of the rules are left.
            return np.zeros_like(ink)
        is_squared = down is not None and max(down.lengths) > tallest * (
            SQUARE_LINES if len(down.lengths) >= 3 else LONE_WALL
        )
        return bare if is_squared else rest
    is_underline = (count == 1 or spanning) and UNDERLINE_LENGTH * tallest < max(across.lengths)
    return rest if is_underline and tallest > ABOVE_UNDERLINE * across.thickness else ink


def _find(ink: np.ndarray, visible: int) -> Rules | None:
    """The rules that run from left to right, at a slight tilt or none."""
    height, width = ink.shape
    points = cv2.findNonZero((ink > visible).view(np.uint8))
    if points is None:
        return None
    x, y = points.reshape(-1, 2)[:: len(points) // MOST_POINTS + 1].T
    shortest = width * (SHORTEST[0] if min(height, width) < ONE_LINE else SHORTEST[1])
    if np.ptp(x) < shortest:
        return None
    # Seen along the rules, the ink piles up in a few rows.
    rows = (y - SLOPES[:, None] * x + width).astype(int)
    slope = SLOPES[np.argmax([np.square(np.bincount(row)).sum() for row in rows])]
    rise = int(abs(slope) * width) + 2
    shear = np.array([[1, 0, 0], [-slope, 1, rise if slope > 0 else 1]])
    level = cv2.warpAffine(ink, shear, (width, height + rise))

    # Widening first lets a rule bend a little, as it does on a real page.
    play = 3 if width < 600 else 5
    runs = cv2.morphologyEx(
        cv2.dilate(level, block(3, play)), cv2.MORPH_OPEN, block(max(int(shortest / 3.5), 15), 1)
    )
    _, labels, boxes, _ = cv2.connectedComponentsWithStats((runs > visible).view(np.uint8))
    found, lengths, thicknesses = np.zeros(level.shape, np.uint8), [], []
    for label, (left, top, length, depth, area) in enumerate(boxes[1:], 1):
        if length < shortest or area / length > play + 2 + length / BEND:
            continue
        window = np.s_[top : top + depth, left : left + length]
        rule = runs[window] * (labels[window] == label)
        # A stroke that lies along the rule is darker than the rule is elsewhere.
        found[window] |= np.minimum(
            rule, int(min(255, DARKER_STROKE * np.median(rule.max(axis=0))))
        )
        lengths.append(int(length))
        thicknesses.append(area / length)
    if not lengths:
        return None
    tilted = cv2.warpAffine(found, shear, (width, height), flags=cv2.WARP_INVERSE_MAP)
    return Rules(tilted, lengths, int(np.median(thicknesses)))


def _erase(ink: np.ndarray, rules: Rules) -> np.ndarray:
    rest = cv2.addWeighted(ink, 1, rules.ink, -1.1, 0)
    # A stroke that crosses a rule goes on above and below it: join the two ends.
    joined = cv2.morphologyEx(rest, cv2.MORPH_CLOSE, block(1, rules.thickness + 4))
    return np.where(rules.ink > 0, np.minimum(joined, ink), ink)
