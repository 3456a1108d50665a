"""Seeded pictures of filled-in tables, of many shapes, for the tests and the timings."""

import functools
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks.handwriting import BIRO, PAPER, Colour, photographed
from paddle_mnist.data.importers.sources import import_data

NAMES = ("Amy", "Chen", "Dana", "Wang", "Hugh", "Mark", "Kate", "Yuan", "Fred", "Ruth")
FILLS = ((250, 230, 140), (170, 205, 235), (180, 220, 170), (190, 190, 190))
# For each kind of sheet: how its `Form` differs, and how its `snapshot` does.
SHAPES: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "perspective": ({}, {"slant": 0.16}),
    "curved": ({}, {"curve": 0.035}),
    "tilted": ({}, {"angle": 33}),
    "sideways": ({}, {"angle": 80}),
    "upside down": ({}, {"angle": 187}),
    "small": ({"thickness": 1}, {"zoom": 0.45}),
    "hand-ruled": ({"wobble": 7, "rule": BIRO, "thickness": 3, "height": 80}, {}),
    "coloured": ({"coloured": True}, {}),
    "open sides": ({"open_sides": True}, {}),
    "faint": ({"rule": (195, 195, 190), "thickness": 1}, {}),
    "dashed": ({"dashed": True, "thickness": 1}, {}),
    "thick": ({"thickness": 8}, {}),
    "writing across the rules": ({"writing": 1.05}, {}),
    "small writing in tall cells": ({"height": 170, "writing": 0.22}, {}),
}


@dataclass
class Form:
    """A table to draw. A text that begins with # is printed, and so is a word."""

    texts: list[list[str]]
    widths: list[int]
    height: int = 64
    merged: list[tuple[int, int, int, int]] = field(default_factory=list)  # row, column, spans
    rule: Colour = (40, 40, 40)
    thickness: int = 2
    wobble: float = 0  # pixels by which a hand's rule strays
    dashed: bool = False
    open_sides: bool = False
    coloured: bool = False
    writing: float = 0.6  # a digit's height as a share of the row's
    pen: Colour = BIRO

    @property
    def answers(self) -> list[list[str]]:
        return [
            ["?" if text[:1].isalpha() else text.lstrip("#") for text in row] for row in self.texts
        ]


def marks(rows: int, columns: int, seed: int = 0, names: bool = True, filled: float = 0.8) -> Form:
    """A heading, a column of names, and marks with gaps."""
    random = np.random.default_rng(seed)

    def mark() -> str:
        half = ".5" * (random.random() < 0.1)
        return f"{random.integers(101)}{half}" if random.random() < filled else ""

    texts = [[mark() for _ in range(columns)] for _ in range(rows)]
    if names:
        texts = [[NAMES[(seed + at) % len(NAMES)], *row[1:]] for at, row in enumerate(texts)]
        texts[0] = ["Name", *(["Math", "Art", "Test", "Exam"] * columns)[: columns - 1]]
    return Form(texts, random.integers(150, 220, columns).tolist())


def class_list(seed: int = 0) -> Form:
    """Forty pupils, with printed student numbers."""
    form = marks(41, 8, seed, filled=0.3)
    for at, row in enumerate(form.texts[1:]):
        row[1] = f"#0{26001 + 7 * at}"
    form.widths, form.height = [190] * 8, 56
    return form


def draw(page: np.ndarray, form: Form, corner: tuple[int, int], seed: int = 0) -> np.ndarray:
    """Draw the form on an RGB page. Gives [rows, columns, 2]: the middle of each place."""
    random = np.random.default_rng(seed)
    xs = corner[0] + np.cumsum([0, *form.widths])
    ys = corner[1] + form.height * np.arange(len(form.texts) + 1)
    owner = np.arange((len(ys) - 1) * len(form.widths)).reshape(-1, len(form.widths))
    for row, column, rows, columns in form.merged:
        owner[row : row + rows, column : column + columns] = owner[row, column]
    if form.coloured:
        for row, column in np.ndindex(owner.shape):
            if row % 2 == 0:
                page[ys[row] : ys[row + 1], xs[column] : xs[column + 1]] = FILLS[row // 2 % 4]
    around = np.pad(owner, 1, constant_values=-1)
    walls = around[1:-1, 1:] != around[1:-1, :-1]
    walls[:, [0, -1]] = not form.open_sides
    for y, drawn in zip(ys.tolist(), around[1:, 1:-1] != around[:-1, 1:-1], strict=True):
        _rule(page, form, y, xs, drawn, random, upright=False)
    for x, drawn in zip(xs.tolist(), walls.T, strict=True):
        _rule(page, form, x, ys, drawn, random, upright=True)
    for row, column in product(range(len(ys) - 1), range(len(xs) - 1)):
        if text := form.texts[row][column]:
            last_row, last_column = np.argwhere(owner == owner[row, column])[-1]
            left, right = xs[column], xs[last_column + 1]
            middle = (left + right) / 2, (ys[row] + ys[last_row + 1]) / 2
            _fill(page, form, text, middle, right - left, random)
    return np.stack(np.meshgrid((xs[1:] + xs[:-1]) / 2, (ys[1:] + ys[:-1]) / 2), axis=2)


def sheet_of(*forms: Form, seed: int = 0, margin: int = 90) -> tuple[np.ndarray, list[np.ndarray]]:
    """A page with the forms one below the other, and the middles of their places."""
    heights = [form.height * len(form.texts) + margin for form in forms]
    size = sum(heights) + margin, max(sum(form.widths) for form in forms) + 2 * margin
    page = np.full((*size, 3), PAPER, np.uint8)
    tops = margin + np.cumsum([0, *heights])
    return page, [draw(page, form, (margin, tops[at]), seed) for at, form in enumerate(forms)]


def snapshot(
    page: np.ndarray,
    angle: float = 0,
    slant: float = 0.05,
    curve: float = 0,
    zoom: float = 1,
    seed: int = 0,
) -> np.ndarray:
    """The page on a desk as a phone sees it: curved, in perspective, turned and in shadow."""
    random = np.random.default_rng(seed)
    height, width = page.shape[:2]
    lift = round(curve * width)
    y, x = np.mgrid[-lift : height + lift, :width].astype(np.float32)
    bow = lift * np.sin(x / width * random.uniform(2.5, 4.5)) * (1 - 0.5 * y / height)
    desk = (120, 92, 64)
    page = cv2.remap(page, x, (y + bow).astype(np.float32), cv2.INTER_LINEAR, borderValue=desk)
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32) * page.shape[1::-1]
    moved = corners + random.uniform(-slant, slant, (4, 2)) * page.shape[1::-1]
    moved = moved @ cv2.getRotationMatrix2D((0, 0), angle, zoom)[:, :2].T
    moved += 30 - moved.min(axis=0)
    warp = cv2.getPerspectiveTransform(corners.astype(np.float32), moved.astype(np.float32))
    size = (moved.max(axis=0) + 30).astype(int).tolist()
    scene = cv2.warpPerspective(cv2.GaussianBlur(page, (0, 0), 0.7), warp, size, borderValue=desk)
    return photographed(scene, seed=seed)


def _rule(
    page: np.ndarray,
    form: Form,
    at: int,
    stops: np.ndarray,
    drawn: np.ndarray,
    random: np.random.Generator,
    upright: bool,
) -> None:
    along = np.arange(stops[0], stops[-1] + 1.0)
    drift, sway, phase = random.uniform(-1, 1, 3)
    stray = drift * np.linspace(-1, 1, len(along)) + sway / 2 * np.sin(along / 90 + 3 * phase)
    early, late = form.wobble * random.uniform(-0.5, 1.5, 2)
    along += np.linspace(-early, late, len(along))
    points = np.stack([along, at + form.wobble * stray], axis=1)[:, :: -1 if upright else 1]
    for start, end in zip(stops[:-1][drawn] - stops[0], stops[1:][drawn] - stops[0], strict=True):
        side = (16 * points[start : end + 1]).astype(np.int32)
        dashes = [side[at : at + 6] for at in range(0, len(side), 11)] if form.dashed else [side]
        cv2.polylines(page, dashes, False, form.rule, form.thickness, cv2.LINE_AA, shift=4)


def _fill(
    page: np.ndarray,
    form: Form,
    text: str,
    middle: tuple[float, float],
    room: int,
    random: np.random.Generator,
) -> None:
    if text[0] == "#" or text[0].isalpha():
        font = ImageFont.load_default(0.5 * form.height)
        image = Image.new("L", (room, form.height))
        ImageDraw.Draw(image).text((room / 2, form.height / 2), text.lstrip("#"), 255, font, "mm")
        ink, colour = np.asarray(image), (30, 30, 30)
    else:
        ink, colour = _by_hand(text, random), form.pen
        scale = min(form.writing * form.height / 20, 0.95 * room / ink.shape[1])
        ink = cv2.resize(ink, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
        ink = cv2.convertScaleAbs(cv2.subtract(ink, np.full_like(ink, 70)), alpha=1.8)
        free = (room - ink.shape[1]) / 3, 0.1 * form.height
        middle = tuple(middle + random.uniform(-1, 1, 2) * free)
    left, top = np.subtract(middle, np.divide(ink.shape[::-1], 2)).astype(int)
    window = page[top : top + ink.shape[0], left : left + ink.shape[1]]
    window[:] = window + (np.array(colour) - window) * (ink[..., None] / 255)


def _by_hand(text: str, random: np.random.Generator) -> np.ndarray:
    """Digits of MNIST's test set side by side, 28 pixels high."""
    parts = []
    for character in text:
        if character == ".":
            glyph = cv2.circle(np.zeros((28, 7), np.uint8), (3, 22), 1, (255,), 2)
        else:
            glyph = random.choice(_samples(int(character)))
        left, _, width, _ = cv2.boundingRect(glyph)
        parts.append(np.pad(glyph[:, left : left + width], ((0, 0), (1, 1))))
    return np.hstack(parts)


@functools.cache
def _samples(digit: int) -> np.ndarray:
    test = import_data("mnist").test
    assert test is not None
    return test.images[test.labels == digit]
