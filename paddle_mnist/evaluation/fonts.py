"""Text for charts: in a font that can write it, short enough to fit, and never a formula."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from matplotlib import font_manager
from matplotlib.textpath import text_to_path

from paddle_mnist.data.catalog import CHINESE_NAMES
from paddle_mnist.evaluation.chinese import CHINESE
from paddle_mnist.evaluation.language import Translator

log = logging.getLogger(__name__)

USUAL_FONT = "DejaVu Sans"  # matplotlib brings it along.
SANS_SERIF_FILES = re.compile(r"msyh|pingfang|hei|sans", re.IGNORECASE)  # These match it best.
TEXT_SIZE = 10  # points
LONGEST_NAME = 60  # Characters. No more would fit, so no more are measured.


class Lettering:
    """One chart's language and fonts. Give `**style` to whatever writes text."""

    def __init__(self, language: str | None = None) -> None:
        self.say, self.families = Translator(language), [USUAL_FONT]
        if self.say.language == "zh":
            self.families = list(_chinese_families() or self.families)
            self.say = Translator("zh" if _chinese_families() else "en")

    @property
    def style(self) -> dict[str, Any]:
        return {"fontfamily": self.families, "parse_math": False}

    def names(self, names: Sequence[str], shown: Iterable[int], inches: float) -> dict[int, str]:
        """A different label for each name that is shown. Its number stands in where need be."""
        full = {k: " ".join(class_name(names[k], self.say).split()) for k in shown}
        if families := families_for("".join(sorted(set("".join(full.values()))))):
            self.families = list(dict.fromkeys([*self.families, *families]))
        else:
            full = {k: name if _has(USUAL_FONT, name) else f"#{k}" for k, name in full.items()}
        labels = {}
        for k, name in full.items():
            if self.width([name]) > inches:  # Show where it parts from the most similar name.
                alike = max(_shared_start(name, other) for other in full.values())
                if alike > len(self._cut(name, inches)) // 2:
                    words = list(re.finditer(r"[\W_]", name[:alike]))
                    name = f"…{name[words[-1].end() if words else alike :]}"
            labels[k] = self._cut(name, inches)
        uses = Counter(labels.values())
        return {
            k: label if uses[label] == 1 else self._cut(f"#{k} {label}", inches)
            for k, label in labels.items()
        }

    def width(self, texts: Iterable[str]) -> float:
        """Of the widest, in inches."""
        font = font_manager.FontProperties(family=self.families, size=TEXT_SIZE)
        measure = text_to_path.get_text_width_height_descent
        return max((measure(t[:LONGEST_NAME], font, False)[0] for t in texts), default=0) / 72

    def _cut(self, text: str, inches: float) -> str:
        label = text
        while (width := self.width([label])) > inches and len(label) > 2:
            fitting = int(min(len(label), LONGEST_NAME) * inches / width)
            label = f"{text[: max(1, fitting - 1)]}…"
        return label


def class_name(name: str, say: Translator) -> str:
    """Fashion-MNIST's classes have Chinese names too."""
    return CHINESE_NAMES.get(name, name) if say.language == "zh" else name


@cache
def families_for(text: str) -> list[str]:
    """Font families that together have all of the text; empty if there are none."""
    missing = "".join(character for character in set(text) if not _has(USUAL_FONT, character))
    if not missing:
        return [USUAL_FONT]
    # matplotlib's cached list lacks the fonts that were installed after it was made.
    paths = font_manager.findSystemFonts()
    for path in sorted(paths, key=lambda path: (not SANS_SERIF_FILES.search(path), path)):
        try:
            font = font_manager.get_font(path)
            if all(font.get_char_index(ord(character)) for character in missing):
                font_manager.fontManager.addfont(path)
                return [USUAL_FONT, font.family_name]
        except (OSError, RuntimeError):  # A bitmap or damaged font.
            continue
    return []


@cache
def _chinese_families() -> list[str]:
    if not (families := families_for("".join([*CHINESE.values(), *CHINESE_NAMES.values()]))):
        log.warning("没有找到中文字体，图表改用英文。把一个中文字体文件放进 ~/.fonts/ 即可。")
    return families


def _shared_start(name: str, other: str) -> int:
    """How many characters come before the first that differs; 0 if none does."""
    return next((at for at, (a, b) in enumerate(zip(name, other, strict=False)) if a != b), 0)


def _has(family: str, text: str) -> bool:
    font = font_manager.get_font(font_manager.findfont(family))
    return all(font.get_char_index(ord(character)) for character in text)
