"""Write a text as some person might: choose its glyphs, and space, slant and join them."""

import numpy as np

from paddle_mnist.data.lines import signs
from paddle_mnist.data.lines.chance import Dice
from paddle_mnist.data.lines.stock import Stock

SOURCES = ("mnist", "gathered", "drawn")
MIXES = ((6, 2, 1), (2, 5, 2), (2, 5, 2), (1, 2, 5))  # how much a hand takes from each source
BANDS = 8  # Neighbours are fitted together in this many bands of height.


class Hand:
    """One writer's habits. `pen` is the width of a stroke, as a share of the digits' height."""

    def __init__(self, stock: Stock, dice: Dice, pen: float, is_solid: bool = False) -> None:
        self.stock, self.dice, self.pen, self.is_solid = stock, dice, pen, is_solid
        self.mix = dice.choice(MIXES)
        is_hasty = dice.chance(0.16) and not is_solid  # Slant, joins and flat zeros go together.
        self.width = (1.25 if is_hasty else 1.08) * dice.factor(0.24)
        is_slanted = dice.chance(0.6 if is_hasty else 0.06)
        self.slant = dice.uniform(-1, -0.3) if is_slanted else dice.gauss(-0.1, 0.18)
        self.sloppiness = dice.uniform(0.3, 1.5)
        self.spacing = dice.weighted(
            {-0.12: 2, -0.04: 5, 0.05: 15, 0.14: 28, 0.24: 27, 0.4: 16, 0.75: 6}
        )
        self.spacing = self.spacing * (0.5 if is_hasty else 1) + 0.06 * is_solid + pen / 2
        self.joins = dice.chance(0.7 if is_hasty else 0.18)
        self.zeros = dice.uniform(0.42, 0.85) if dice.chance(0.75 if is_hasty else 0.22) else 1
        self.sign_gap = dice.uniform(0.03, dice.choice((0.15, 0.2, 0.45)))
        self.climb = dice.gauss(0, 0.03)

    def write(self, text: str, pitch: float = 0) -> tuple[np.ndarray, np.ndarray]:
        """The points of a line whose digits are about 1 high, and the pen's pressure at each.

        A `pitch` sets the digits as in boxes.
        """
        dice, parts, before = self.dice, [], np.empty((0, 2), np.float32)
        pressures, touch = [], dice.randint(70, 160) if dice.chance(0.15) else 255
        for index, character in enumerate(text):
            shape = self._shape(text, index)
            if pitch:
                shape[:, 0] *= min(1, 0.85 * pitch / max(np.ptp(shape[:, 0]), 0.1))
                middle = (shape[:, 0].min() + shape[:, 0].max()) / 2
                shape[:, 0] += pitch * (index + 0.5 + dice.gauss(0, 0.08)) - middle
            elif index:
                pair = text[index - 1 : index + 1]
                gap = self.spacing * (1 + 0.4 * self._slip()) + 0.03 * self._slip()
                if not pair.isdigit():
                    gap = max(gap, 0) * dice.random() + self.sign_gap * dice.factor(0.4) + self.pen
                    if "-" in pair and dice.chance(0.2):  # A point that touched would vanish.
                        gap = dice.uniform(-0.03, 0.08)
                    elif ":" in pair and dice.chance(0.25):
                        gap = self.pen * dice.uniform(0.7, 1.5)
                    elif pair[1] in "-=" and index == len(text) - 1:
                        gap += dice.uniform(0, dice.choice((0, 0.3, 1.2)))
                shape[:, 0] += _advance(before, shape) + gap
                shape[:, 1] += self.climb * shape[0, 0]
                joins = 0.8 if pair[0] in "0258" else 0.25
                if self.joins and pair.isdigit() and gap < 0.4 and dice.chance(joins):
                    parts.append(_ligature(before, shape, pair[0], dice))
                    pressures.append(dice.randint(120, 255))
            parts.append(before := shape)
            pressures.append(touch if character in ".,-:" else 255)
        points = np.concatenate(parts)
        # Slow waves bend the strokes; quick ones are the shake of a mouse.
        for wavenumber, depth in [(4, dice.uniform(0.02, 0.05))] + [(16, 0.012)] * dice.chance(0.2):
            waves = np.array([dice.gauss(0, wavenumber) for _ in range(6)], np.float32)
            points += depth * np.sin(points @ waves[:4].reshape(2, 2) + waves[4:])
        return points, np.repeat(pressures, [len(part) for part in parts])

    def _slip(self) -> float:
        return self.dice.gauss(0, self.sloppiness)

    def _shape(self, text: str, index: int) -> np.ndarray:
        dice, character = self.dice, text[index]
        if character not in "0123456789?%":
            shape = signs.sign(character, index == 0, index == len(text) - 1, dice)
            shape[:, 0] += self.slant * shape[:, 1]
            return shape
        if character == "?" and text[index - 1 : index].isdigit() and dice.chance(0.12):
            return signs.degree(dice)
        source = dice.choices(SOURCES, self.mix)[0]
        if self.is_solid and character.isdigit():
            source, shape = "mnist", self.stock.solid(character, dice)
        else:
            shape = self.stock.glyph(character, source, dice.random())
        height = np.exp(0.12 * self._slip()) * (self.zeros if character == "0" else 1)
        # Real glyphs come with a slant of their own.
        is_upright = source == "drawn" or (character == "1" and not self.is_solid)
        lean = self.slant * (1 if is_upright else 0.75) + 0.06 * self._slip()
        if character == "1" and dice.chance(0.1):  # Then only its length tells it from a slash.
            lean = dice.uniform(-0.65, 0.15)
        wide = self.width * np.exp(0.12 * self._slip()) * (height + 1) / 2
        shape = shape @ np.array([[wide, 0.09 * self._slip()], [lean * height, height]], np.float32)
        if character == "1" and dice.chance(0.25):  # And from a bracket.
            shape[:, 0] += dice.gauss(0, 0.07) * np.sin(np.pi * shape[:, 1])
        shape[:, 1] += 0.7 * (1 - height) + 0.06 * self._slip()
        return shape


def _advance(before: np.ndarray, shape: np.ndarray) -> float:
    """How far to move a shape so that it just meets the one before it, slants allowed for."""
    ends, starts = np.full(BANDS, -99, np.float32), np.full(BANDS, 99, np.float32)
    for extreme, edge, points in ((np.maximum, ends, before), (np.minimum, starts, shape)):
        x, y = points[::3].T
        extreme.at(edge, np.minimum(np.abs(y * 6).astype(int), BANDS - 1), x)
    right = ends.max()
    tuck = min(0.25, 0.5 * (right - before[:, 0].min()))
    return float(max((ends - starts).max(), right - starts.min() - tuck))


def _ligature(before: np.ndarray, after: np.ndarray, digit: str, dice: Dice) -> np.ndarray:
    """The pen's trail to the next digit: from the top of a 0, 5 or 8, else from lower down."""
    leaves = (1, -1.5) if digit in "058" else (1, 0.7)
    enters = (-0.6, -1.2)
    if dice.chance(0.25):  # Along the foot of the line.
        leaves, enters = (1, 0.8), (-1, dice.uniform(-0.5, 0.8))
    start, end = before[(before @ leaves).argmax()], after[(after @ enters).argmax()]
    return signs.stroke(start, end, (0, dice.gauss(0.03, 0.05)))
