"""The strokes of signs, in a line whose digits fill the height from 0 to 1."""

import numpy as np

from paddle_mnist.data.lines.chance import Dice

ALONG = np.linspace(0, 1, 140, dtype=np.float32)[:, None]
BLEND = np.hstack([1 - ALONG, ALONG, 4 * ALONG * (1 - ALONG)])
TURNS = np.linspace(0, 4 * np.pi, len(ALONG), dtype=np.float32)
RING = np.column_stack([np.cos(TURNS), np.sin(TURNS)])

Point = tuple[float, float] | np.ndarray


def stroke(start: Point, end: Point, bow: Point = (0, 0)) -> np.ndarray:
    """A line whose middle is moved aside by `bow`."""
    return BLEND @ np.array([start, end, bow], np.float32)


def sign(character: str, is_first: bool, is_last: bool, dice: Dice) -> np.ndarray:
    uniform = dice.uniform
    match character:
        case "-" | "=" if is_last and not is_first:
            return _flourish(2 if character == "=" else 1, dice)
        case ".":
            return _dot(uniform(0.78, 1.02) if dice.chance(0.85) else uniform(0.45, 0.8), dice)
        case ",":
            y, length = uniform(0.76, 1), uniform(0.22, 0.5)
            return stroke((length * uniform(0.1, 0.8), y), (0, y + length), (0.03, 0.01))
        case ":":
            return np.vstack([_dot(uniform(0.1, 0.45), dice), _dot(uniform(0.6, 0.95), dice)])
        case "-":
            y = uniform(0.3, 0.95) if is_first and dice.chance(0.3) else uniform(0.35, 0.7)
            return _dash(y, uniform(0.2, 1.15 if is_first or dice.chance(0.3) else 0.6), dice)
        case "=":
            y, apart, length = uniform(0.25, 0.7), uniform(0.08, 0.2), uniform(0.3, 0.85)
            bars = [_dash(y + side * apart, length * dice.factor(0.15), dice) for side in (-1, 1)]
            return np.vstack(bars)
        case "+":
            y, length, reach = uniform(0.42, 0.62), uniform(0.45, 0.85), uniform(0.22, 0.4)
            x = length * uniform(0.38, 0.62)
            upright = stroke((x + dice.gauss(0, 0.03), y - reach), (x, y + reach))
            return np.vstack([_dash(y, length, dice), upright])
        case "/":
            # What tells it from a 1 is that it is longer than the digits, or leans further.
            is_steep = dice.chance(0.45)
            length = uniform(1.35, 2.2) if is_steep else uniform(1.1, 1.75)
            lean = length * (uniform(-0.12, 0.25) if is_steep else uniform(0.28, 0.65))
            top = (1 - length) * dice.triangular(0.05, 0.95) + dice.gauss(0, 0.04)
            return stroke((lean, top), (0, top + length), (dice.gauss(0, 0.025), 0))
        case _:
            reach, bow = uniform(0.58, 0.82), uniform(0.16, 0.38) * (1 if character == ")" else -1)
            return stroke((dice.gauss(0, 0.05), 0.5 - reach), (0, 0.5 + reach), (bow, 0))


def degree(dice: Dice) -> np.ndarray:
    return RING * np.float32(dice.uniform(0.1, 0.19)) + np.array(
        (0, dice.uniform(-0.1, 0.15)), np.float32
    )


def _dot(y: float, dice: Dice) -> np.ndarray:
    x = dice.gauss(0, 0.02)
    if dice.chance(0.3):  # The pen slid.
        return stroke((x, y), (x + dice.uniform(-0.1, 0.13), y + dice.uniform(-0.06, 0.09)))[::6]
    return (RING * ALONG * dice.uniform(0.02, 0.07))[::5] + np.array((x, y), np.float32)


def _flourish(count: int, dice: Dice) -> np.ndarray:
    """The hasty dashes that close an amount."""
    y, length = dice.uniform(0.3, 1), dice.uniform(0.25, dice.choice((0.7, 1, 2.4)))
    rise, apart = min(length, 1.2) * dice.gauss(-0.1, 0.17), dice.uniform(0.15, 0.35)
    dashes = []
    for level in y - apart * np.arange(count):
        start = dice.gauss(0, 0.1), level - rise / 2
        end = length * dice.factor(0.2), level + rise / 2 + dice.gauss(0, 0.03)
        dashes.append(stroke(start, end, (0, dice.gauss(0, 0.05))))
    return np.vstack(dashes)


def _dash(y: float, length: float, dice: Dice) -> np.ndarray:
    rise = length * dice.gauss(-0.03, 0.08)
    return stroke((0, y - rise / 2), (length, y + rise / 2), (0, dice.gauss(0, 0.02)))
