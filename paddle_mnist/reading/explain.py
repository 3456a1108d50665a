"""A picture of how a reading came about."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from paddle_mnist.pictures import Picture
from paddle_mnist.pictures.decode import decode
from paddle_mnist.reading.result import Field, Reading

PHOTO_SIDE, PANEL_WIDTH, GAP, ROW, SEEN_HEIGHT = 640, 480, 16, 22, 64
MOST_ITEMS = 100  # The panel lists no more than these; the photo shows every box.
GREEN, ORANGE = "#15803d", "#c2410c"

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont


def explain(picture: Picture, reading: Reading, class_names: Sequence[str]) -> Image.Image:
    """On the left the picture with boxes; on the right what the network saw, and its candidates."""
    font = ImageFont.load_default(16)
    # The built-in font has Latin letters only; other classes go by their numbers.
    names = [name if name.isascii() else f"#{label}" for label, name in enumerate(class_names)]
    photo = _boxed(picture, reading.written, names, font)
    heading = Image.new("RGB", (PANEL_WIDTH, ROW), "white")
    summary = f"{reading.status}, confidence {reading.confidence:.1%}"
    ImageDraw.Draw(heading).text((0, 0), summary, _colour(reading), font)
    panels, listed = [heading], 0
    for field in reading.written:
        if listed < MOST_ITEMS and field.seen:
            panels.append(_panel(field, names, font))
        listed += len(field.items) + 1

    height = max(photo.height + GAP, sum(panel.height + GAP for panel in panels)) + GAP
    sheet = Image.new("RGB", (photo.width + PANEL_WIDTH + 3 * GAP, height), "white")
    sheet.paste(photo, (GAP, GAP))
    top = GAP
    for panel in panels:
        sheet.paste(panel, (photo.width + 2 * GAP, top))
        top += panel.height + GAP
    return sheet


def _colour(read: Reading | Field) -> str:
    return GREEN if read.status == "ok" else ORANGE


def _boxed(picture: Picture, fields: list[Field], names: list[str], font: Font) -> Image.Image:
    photo = decode(picture)
    scale = PHOTO_SIDE / max(photo.size)
    size = max(1, round(photo.size[0] * scale)), max(1, round(photo.size[1] * scale))
    image = Image.fromarray(photo.pixels).convert("RGB").resize(size)
    draw = ImageDraw.Draw(image)
    for item, colour in ((item, _colour(field)) for field in fields for item in field.items):
        x, y, width, height = (side * scale for side in item.box)
        draw.rectangle((x, y, x + width, y + height), outline=colour, width=2)
        corner = x + 2, max(y - ROW + 2, 0)
        draw.text(corner, names[item.label], colour, font, stroke_width=2, stroke_fill="white")
    return image


def _panel(field: Field, names: list[str], font: Font) -> Image.Image:
    items = field.items[:MOST_ITEMS]
    panel = Image.new("RGB", (PANEL_WIDTH, SEEN_HEIGHT + 4 + ROW * len(items)), "white")
    seen = Image.fromarray(np.hstack(field.seen))
    scale = min(SEEN_HEIGHT / seen.height, PANEL_WIDTH / seen.width)
    size = max(1, round(seen.width * scale)), max(1, round(seen.height * scale))
    panel.paste(seen.resize(size, Image.Resampling.NEAREST))
    draw = ImageDraw.Draw(panel)
    for row, item in enumerate(items):
        for rank, label in enumerate(np.argsort(-item.probabilities)[:3]):
            place = rank * PANEL_WIDTH // 3, SEEN_HEIGHT + 4 + row * ROW
            if rank and item.probabilities[label] < 0.0005:
                break
            candidate = f"{names[label]}  ({item.probabilities[label]:.1%})"
            draw.text(place, candidate, "grey" if rank else _colour(field), font)
    return panel
