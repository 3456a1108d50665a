"""The glyphs and fonts that fields are written with."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from paddle_mnist.data.lines import glyphs, styles
from paddle_mnist.data.lines.chance import Dice
from paddle_mnist.data.lines.typesetting import Fonts
from paddle_mnist.data.samples import Samples

VARIANTS = 2000  # drawn glyphs for each digit

Pictures = Iterable[tuple[np.ndarray, str]]  # light on black, each with its character or "?"


class Stock:
    """Sources of glyphs by name: "mnist", "drawn" from styles.py, and any "gathered" pictures."""

    def __init__(
        self, mnist: Samples, gathered: Pictures = (), fonts: Sequence[bytes] = (), seed: int = 0
    ) -> None:
        self.fonts = Fonts(fonts)
        self._sources: dict[tuple[str, str], list[np.ndarray]] = defaultdict(list)
        self._traced: dict[tuple[str, str, int], np.ndarray] = {}
        for image, label in zip(mnist.images, mnist.labels.tolist(), strict=True):
            self._sources["mnist", str(label)].append(image)
        for image, character in gathered:
            self._sources["gathered", character].append(image)
        for character, shapes in _drawn(np.random.default_rng(seed)).items():
            self._sources["drawn", character] = shapes

    def glyph(self, character: str, source: str, luck: float) -> np.ndarray:
        """`luck`, from 0 to 1, picks among the source's glyphs; "drawn" has every character."""
        if (source, character) not in self._sources:
            source = "drawn"
        choices = self._sources[source, character]
        index = int(luck * len(choices))
        if source == "drawn":
            return choices[index]
        key = source, character, index
        if key not in self._traced:  # On first use, so that a short run starts at once.
            shape = glyphs.from_bitmap(choices[index], thin=True)
            self._traced[key] = glyphs.upright(shape) if character == "1" else shape
        return self._traced[key]

    def solid(self, digit: str, dice: Dice) -> np.ndarray:
        """One of MNIST's digits with its strokes at their own width."""
        shape = glyphs.from_bitmap(dice.choice(self._sources["mnist", digit]), thin=False)
        return shape[::2]


def _drawn(random: np.random.Generator) -> dict[str, list[np.ndarray]]:
    drawn: dict[str, list[np.ndarray]] = defaultdict(list)
    for digit, rows in styles.DIGITS.items():
        shares = np.append(np.linspace(1, 0.7, len(rows) - 1), 0.15)
        for row, share in zip(rows, shares / shares.sum(), strict=True):
            drawn[digit] += glyphs.from_style(row, int(VARIANTS * share), random)
    for row in styles.PERCENT:
        drawn["%"] += glyphs.from_style(row, VARIANTS // 10, random)
    for row in styles.OTHERS:
        drawn["?"] += glyphs.from_style(row, VARIANTS // 80, random)
    for make in (glyphs.scribble, glyphs.character):
        drawn["?"] += [make(random) for _ in range(VARIANTS // 8)]
    drawn["?"] += [glyphs.blot(random) for _ in range(VARIANTS // 50)]
    return drawn
