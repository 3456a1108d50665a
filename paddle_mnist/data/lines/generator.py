"""One generated field: a text, written or printed, on a form, photographed."""

import cv2
import numpy as np

from paddle_mnist.data.lines import camera, pen, texts
from paddle_mnist.data.lines.chance import Dice
from paddle_mnist.data.lines.forms import Form, paste
from paddle_mnist.data.lines.hand import Hand
from paddle_mnist.data.lines.stock import Stock
from paddle_mnist.pictures.boxes import Box
from paddle_mnist.pictures.filters import resized

HEIGHT = 40  # of what the reader sees
FINE = 2  # Fields are drawn this many times too large, then shrunk.
ROWS = FINE * HEIGHT
NARROWEST = 0.7  # Writing is squeezed this far to fit its room, and no further.
# How often a field stands in each setting, and what share of the height its digits then take.
SETTINGS = {"loose": 46, "tight": 12, "cell": 30, "blank": 7, "boxes": 3.5, "ringed": 1.5}
SIZES = {
    "loose": (0.5, 1),
    "tight": (0.85, 1.12),  # cut out with no paper to spare
    "cell": (0.25, 0.9),
    "blank": (0.27, 0.8),  # on a form's line
    "boxes": (0.36, 0.75),
    "ringed": (0.3, 0.62),
}
EMPTY = {"loose": 0.02, "cell": 0.08, "blank": 0.04, "boxes": 0.02}


def generate_field(stock: Stock, room: int, dice: Dice) -> tuple[np.ndarray, str] | None:
    """uint8 [HEIGHT, up to `room`] and its text, or None if what was written does not fit."""
    setting = dice.weighted(SETTINGS)
    size = ROWS * dice.triangular(*SIZES[setting])
    text = texts.compose(
        min(3 if setting == "ringed" else 99, int(FINE * room / (0.72 * size))), dice
    )
    if setting in ("cell", "tight") and dice.chance(0.3):
        text = texts.mark(dice)
    pitch = size * dice.uniform(0.95, 1.5) if setting == "boxes" else 0
    if pitch:
        count = min(dice.randint(1, 8), max(1, int(FINE * room / pitch - 0.3)))
        text = "".join(dice.choices("0123456789", k=count))
    writing, text, nib = _writing(text, size, pitch, stock, dice)

    spare = FINE * room - writing.shape[1]
    if spare < 0:
        if pitch or FINE * room < NARROWEST * writing.shape[1]:
            return None
        writing, spare = resized(writing, FINE * room, len(writing)), 0
    left, right = (min(_margin(setting, writing, dice), spare // 2) for _ in range(2))
    slack = ROWS - len(writing)
    place = dice.gauss(0.5, 0.1) if setting in ("boxes", "ringed") else dice.triangular(-0.1, 1.1)
    top = round(slack * place + dice.gauss(0, 1))
    box = Box(left, top, left + writing.shape[1], top + len(writing))

    darkness = dice.uniform(40, 130) if dice.chance(0.35) else dice.uniform(130, 255)
    writing = cv2.convertScaleAbs(writing, alpha=darkness / 255)
    form = Form((ROWS, max(box.right + right, 8)), box, darkness, nib, dice)
    if pitch:
        form.boxes(box.centre[0] - pitch * count / 2, pitch, count)
    elif setting == "cell" or (setting == "tight" and dice.chance(0.12)):
        form.cell(writing)
    elif setting == "blank":
        form.baseline()
    elif setting == "ringed":
        form.ring()
    _clutter(form, writing, setting, dice)
    if dice.chance(EMPTY.get(setting, 0)):
        text = ""
    else:
        paste(form.ink, writing, left, top)
    return camera.photographed(form.ink, darkness, size, HEIGHT, dice)[:, :room], text


def _writing(
    text: str, size: float, pitch: float, stock: Stock, dice: Dice
) -> tuple[np.ndarray, str, int]:
    """Ink that is about `size` high, what it should be read as, and the width of its pen."""
    oddity = None if pitch else dice.weighted(ODDITIES)
    if oddity in ("upside down", "sideways"):  # A turned 0, 1, 6, 8 or 9 is still a digit.
        text = "".join(dice.choices("2345723457016", k=min(len(text), 3)))
        text = text[:-1] + dice.choice("347")
    widths = (0.03, 0.04, 0.05, 0.06, 0.07, 0.08, 0.1, 0.13) + (0.17, 0.22) * (len(text) < 3)
    nib = max(2, round(size * dice.choice(widths)))
    if not pitch and dice.chance(0.55 if text.startswith("?") else 0.085):
        ink = stock.fonts.typeset(text, dice)
        if ink.shape[1] > 5 * len(ink) and len(text) == 1:  # 一 has next to no height.
            ink = np.pad(ink, [(ink.shape[1] // 2,) * 2, (0, 0)])
        wide = size / len(ink) * dice.factor(0.12)
        ink, nib = resized(ink, ink.shape[1] * wide, size), max(2, round(size / 10))
    else:
        is_solid = text.isdigit() and dice.chance(0.5 if len(text) == 1 else 0.06)
        nib = max(3, nib // 2) if is_solid else nib
        points, pressures = Hand(stock, dice, nib / size, is_solid).write(text, pitch / size)
        # Slashes and brackets may stick out of the height that the digits were given.
        tall = float(np.ptp(points[:, 1]))
        scale = min((size - nib) / tall**0.6, (max(size, ROWS) - nib) / tall)
        points *= np.array((size if pitch else scale, scale), np.float32)
        ink = pen.inked(points, pressures, nib, dice)
    match oddity:
        case "crossed out":
            ink = pen.crossed_out(ink, nib, dice)
        case "upside down":
            ink = cv2.rotate(ink, cv2.ROTATE_180)
        case "sideways":
            ink = cv2.rotate(
                ink, dice.choice((cv2.ROTATE_90_CLOCKWISE, cv2.ROTATE_90_COUNTERCLOCKWISE))
            )
        case "several lines":
            ink, size = _stacked(ink, len(text), nib, stock, dice), ROWS * dice.uniform(0.6, 0.95)
        case "negative":
            ink = ~np.pad(ink, round(size * dice.uniform(0.1, 0.3)))
        case _:
            return ink, text, nib
    return resized(ink, ink.shape[1] * size / len(ink), size), "?", nib


def _stacked(ink: np.ndarray, length: int, nib: int, stock: Stock, dice: Dice) -> np.ndarray:
    """With more lines above or below, which may be smaller."""
    lines = [ink]
    for _ in range(dice.choice((1, 1, 1, 2, 3))):
        points, pressures = Hand(stock, dice, 0.06).write(texts.compose(length + 1, dice))
        points *= len(ink) * dice.uniform(0.4, 0.9)
        lines.append(pen.inked(points, pressures, nib, dice))
    dice.shuffle(lines)
    width, gap = max(line.shape[1] for line in lines), round(len(ink) * dice.uniform(0.1, 0.6))
    return np.vstack([np.pad(line, [(0, gap), (0, width - line.shape[1])]) for line in lines])[
        :-gap
    ]


# None of these may be read as a number.
ODDITIES = {
    None: 94,
    "crossed out": 2.5,
    "upside down": 1.4,
    "sideways": 1.2,
    "several lines": 1.5,
    "negative": 0.3,
}


def _margin(setting: str, writing: np.ndarray, dice: Dice) -> int:
    if setting == "tight":
        return round(dice.uniform(0, dice.choice((1, 4, 16))))
    if setting == "loose":
        return round(dice.uniform(0, dice.choice((6, 16, 30))))
    least = max(3, (0.7 * ROWS - writing.shape[1]) / 2)  # No cell is much narrower than high.
    return round(least + dice.uniform(0, dice.choice((10, 22, 44))))


def _clutter(form: Form, writing: np.ndarray, setting: str, dice: Dice) -> None:
    is_free = setting in ("loose", "tight")
    if dice.chance(0.25 if is_free else 0.05):
        form.baseline()
    elif dice.chance(0.04):
        form.underline()
    elif dice.chance(0.12) and setting == "loose" and form.box.height < 0.8 * ROWS:
        form.boxes(form.box.left - 10, form.box.width + 20, 1) if dice.chance(0.5) else form.ring()
    if dice.chance(0.3 if setting == "cell" else 0.12):
        form.neighbours(writing)
    if dice.chance(0.09):
        form.ruling()
    elif dice.chance(0.25 if is_free else 0.04):
        form.pattern()
    if dice.chance(0.22):
        form.specks()
    if dice.chance(0.05):
        form.show_through(writing)
