"""Training lines: rows of fields, real and generated, with black between them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paddle_mnist.data.lines import camera
from paddle_mnist.data.lines.alphabet import Spelling, label_row
from paddle_mnist.data.lines.chance import Dice
from paddle_mnist.data.lines.generator import HEIGHT, NARROWEST, generate_field
from paddle_mnist.data.lines.stock import Stock
from paddle_mnist.data.samples import Samples
from paddle_mnist.pictures.filters import resized

SMALLEST_ROOM = 28  # columns
FRAME = 4  # columns for each of the network's answers

Crop = tuple[np.ndarray, str]  # a real field, dark on light, and its text


@dataclass(frozen=True)
class LineWriter:
    """Makes line number n, always the same one. Packing fields leaves few columns idle."""

    stock: Stock
    real: Sequence[Crop]
    spelling: Spelling  # of their texts
    real_share: float  # of the lines
    width: int

    def lines(self, numbers: Sequence[int]) -> Samples:
        images = np.zeros((len(numbers), HEIGHT, self.width), np.uint8)
        labels = [self._fill(line, Dice(int(n))) for line, n in zip(images, numbers, strict=True)]
        return Samples(images, np.stack(labels))

    def _fill(self, line: np.ndarray, dice: Dice) -> np.ndarray:
        is_real = bool(self.real) and dice.chance(self.real_share)
        spelling = self.spelling if is_real else Spelling.EXACT
        text, left, misfits = "", dice.randrange(12), 0
        while (room := self.width - left) >= SMALLEST_ROOM and misfits < 3:
            field = self._real_field(room, not text, dice) if is_real else None
            field = field or generate_field(self.stock, room, dice)
            # CTC needs a frame for each character, and another between two that are alike.
            if field is None or 1.5 * FRAME * len(field[1]) > field[0].shape[1]:
                misfits += 1
                continue
            line[:, left : left + field[0].shape[1]] = field[0]
            text += spelling.spell(field[1])
            left += field[0].shape[1] + dice.randint(8, 16)
        return label_row(text, spelling, self.width // FRAME)

    def _real_field(self, room: int, is_first: bool, dice: Dice) -> tuple[np.ndarray, str] | None:
        crop, text = dice.choice(self.real)
        seen = camera.varied(crop, HEIGHT, dice)
        if not is_first and NARROWEST * seen.shape[1] > room:
            return None
        return (resized(seen, room, HEIGHT) if seen.shape[1] > room else seen), text
