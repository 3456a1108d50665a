"""Printed numbers, words and Chinese."""

import functools
import io
from collections.abc import Sequence
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from paddle_mnist.data.lines.chance import Dice
from paddle_mnist.pictures.filters import cropped

# These ship with matplotlib, under the DejaVu and SIL Open Font licences.
USUAL_FONTS = ("DejaVuSans", "DejaVuSans-Bold", "DejaVuSansMono", "DejaVuSerif", "STIXGeneral")
SIZE = 48
LETTERS = "ABCDEFGHKLMNPRTUVWXYacdefhkmnpruvwxy#&@$¥°×*"  # None is drawn like a digit.
# The 3,755 commonest characters are the first level of GB 2312.
COMMON_CHINESE = b"".join(
    bytes((row, place)) for row in range(0xB0, 0xD8) for place in range(0xA1, 0xFF)
).decode("gb2312", "ignore")[:3755]
HEADINGS = "一二三四五六七八九十总分题号得姓名学成绩班级年月日元人"


class Fonts:
    def __init__(self, more: Sequence[bytes]) -> None:
        self.more = tuple(more)  # An open font could not be sent to another process.

    def typeset(self, text: str, dice: Dice) -> np.ndarray:
        """Light on black, cropped tight. Each "?" becomes a letter or a Chinese character."""
        fonts, chinese = _opened(self.more)
        if chinese and "?" in text and dice.chance(0.65):
            font = dice.choice(chinese)
            others = [dice.choice((COMMON_CHINESE, COMMON_CHINESE, HEADINGS)) for _ in text]
        else:
            font, others = dice.choice(fonts), [LETTERS] * len(text)
            if text.startswith("??"):  # Within a word, even o, l and s are letters.
                text += "?" * dice.randrange(4)
                others = [dice.choice((ascii_uppercase, ascii_lowercase, ascii_lowercase))]
                others = others * (len(text) - 1) + [LETTERS[:36]]
        pieces = [
            _letter(font, dice.choice(other) if character == "?" else character)
            for character, other in zip(text, others, strict=True)
        ]
        gap = np.zeros((len(pieces[0]), dice.choice((0, 0, 0, 2, 6))), np.uint8)
        return cropped(np.hstack([part for piece in pieces for part in (piece, gap)]), 60)


@functools.lru_cache(maxsize=2)
def _opened(more: tuple[bytes, ...]) -> tuple[list[ImageFont.FreeTypeFont], ...]:
    """All the fonts, and those of them that have Chinese."""
    import matplotlib

    usual = [Path(matplotlib.get_data_path(), f"fonts/ttf/{name}.ttf") for name in USUAL_FONTS]
    files = [*(path.read_bytes() for path in usual), *more]
    fonts = [ImageFont.truetype(io.BytesIO(file), SIZE) for file in files]
    # A font draws the same empty box for every character that it lacks.
    return fonts, [f for f in fonts if not np.array_equal(_letter(f, "总"), _letter(f, "题"))]


@functools.lru_cache(maxsize=30_000)
def _letter(font: ImageFont.FreeTypeFont, character: str) -> np.ndarray:
    width = max(font.getlength(character), font.getbbox(character)[2] - 2, 1)
    image = Image.new("L", (round(width), SIZE * 4 // 3))
    ImageDraw.Draw(image).text((0, SIZE), character, 255, font, anchor="ls")
    return np.asarray(image)
