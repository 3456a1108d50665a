"""Shapes to write lines with.

A glyph is a cloud of points, float32 [count, 2], 1 high and with its top left corner at 0, 0.
Clouds can be bent freely and then inked with any pen, which a bitmap cannot.
"""

import itertools
import re

import numpy as np

from paddle_mnist.pictures.filters import cropped, scaled

SIDE = 64  # Bitmaps are traced at this size, so that their points lie about a pixel apart.


def from_style(style: str, count: int, random: np.random.Generator) -> list[np.ndarray]:
    """About `count` glyphs of one row of styles.py, each by a slightly different hand."""
    parts = [part.split("/") for part in re.split(r"[()]", style)]
    paths = ["".join(choice) for choice in itertools.product(*parts)]
    return [glyph for path in paths for glyph in _drawn(path, count // len(paths) + 1, random)]


def scribble(random: np.random.Generator) -> np.ndarray:
    """A tangle, a zigzag or a coil."""
    count = random.integers(8, 18)
    points = random.uniform(0, 100, (count, 2))
    form = random.integers(3)
    if form:
        turn = np.arange(count) * (np.pi if form == 1 else 1.7)
        points = 0.35 * points + 40 * np.column_stack([np.sin(turn), np.cos(turn)])
        points[:, int(random.random() < 0.25)] += np.arange(count) * random.uniform(3, 12)
    corners = np.full(count, random.random() < 0.3)
    return _unit(_spline(points, corners) @ points, widest=2.5)


def blot(random: np.random.Generator) -> np.ndarray:
    turns = np.arange(900) / 5
    points = np.column_stack([np.cos(turns) * random.uniform(0.8, 1.5), np.sin(turns)])
    return _unit(points * np.sqrt(turns)[:, None] + random.normal(0, 0.5, (900, 2)), widest=1.6)


def character(random: np.random.Generator) -> np.ndarray:
    """A thicket of short strokes, as in a Chinese character."""
    strokes = []
    for _ in range(random.integers(5, 10)):
        way = np.array([(1, -0.1), (0, 1), (-0.6, 0.8), (0.7, 0.7)][random.integers(4)])
        points = random.uniform(15, 85, 2) + np.outer((-1, 0, 1), way) * random.uniform(10, 45)
        points += random.normal(0, 3, (3, 2))
        strokes.append(_spline(points, np.zeros(3, bool)) @ points)
    return _unit(np.concatenate(strokes), widest=1.3)


def from_bitmap(image: np.ndarray, thin: bool) -> np.ndarray:
    """Trace a light-on-black picture: only the middle of each stroke, or all of it."""
    from skimage.morphology import skeletonize

    image = np.pad(cropped(image, 30), 1)
    large = scaled(image, SIDE / max(image.shape))
    ink = large > int(large.max()) * (0.42 if thin else 0.6)
    return _unit(np.argwhere(skeletonize(ink) if thin else ink)[:, ::-1], widest=1.6)


def upright(one: np.ndarray) -> np.ndarray:
    """A 1 that is a bare stroke, without its slant: the hand that borrows it has its own."""
    x, y = one.T
    x = x - np.polyfit(y, x, 1)[0] * y if np.ptp(y) else x
    return np.column_stack([x - x.min(), y]).astype(np.float32) if x.std() < 0.06 else one


def _drawn(path: str, count: int, random: np.random.Generator) -> list[np.ndarray]:
    strokes = [stroke.split() for stroke in path.split("|")]
    shake = random.uniform(1, 4.5, (count, 1, 1))
    curves = []
    for stroke in strokes:
        points = np.array([point.rstrip("!").split(",") for point in stroke], float)
        spline = _spline(points, np.array([point.endswith("!") for point in stroke]))
        moved = points + shake * random.normal(size=(count, len(points), 2))
        curves.append(spline @ (moved + 0.6 * shake * random.normal(size=(count, 1, 2))))
    clouds = np.concatenate(curves, axis=1)
    # The top or the bottom half of a digit may be the larger, the wider or the further right.
    x, y = clouds.transpose(2, 0, 1)
    taper, bow, waist = random.normal(0, np.reshape([0.22, 5, 5], (3, 1, 1)), (3, count, 1))
    arch = np.sin(np.pi * y / 100)
    clouds = np.stack([(x - 30) * (1 + taper * (y / 50 - 1) / 2) + bow * arch, y + waist * arch], 2)
    return [_unit(cloud, widest=1.6) for cloud in clouds]


def _spline(points: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """The matrix that turns these points, or points near them, into a dense Catmull-Rom curve."""
    rows, last = [], len(points) - 1
    for start in range(last):
        end = start + 1
        t = np.linspace(0, 1, int(np.hypot(*(points[end] - points[start])) / 1.3) + 4)
        before = start if corners[start] else max(start - 1, 0)
        after = end if corners[end] else min(end + 1, last)
        weights = np.zeros((len(t), len(points)))
        weights[:, before] += (-(t**3) + 2 * t**2 - t) / 2
        weights[:, start] += (3 * t**3 - 5 * t**2 + 2) / 2
        weights[:, end] += (-3 * t**3 + 4 * t**2 + t) / 2
        weights[:, after] += (t**3 - t**2) / 2
        rows.append(weights)
    return np.vstack(rows)


def _unit(points: np.ndarray, widest: float) -> np.ndarray:
    points = (points - points.min(axis=0)).astype(np.float32)
    width, height = points.max(axis=0)
    return points / np.array([max(height, width / widest, 1), max(height, 1)], np.float32)
