"""Undoing a table's tilt, perspective and curve, so that its rules run level and plumb."""

from dataclasses import dataclass

import cv2
import numpy as np

# A point's height in the flat table is y plus a weighted sum of these powers of x and y: the
# first terms undo shear and perspective, the later ones a curve. Likewise across, x for y.
POWERS = np.array([(1, 0), (1, 1), (2, 0), (2, 1), (1, 2), (3, 0), (3, 1), (4, 0)])
STIFFNESS = 0.0007 * (POWERS.sum(axis=1) - 0.9) ** 2  # Paper is flat, until the rules show a curve.
STRAY = 0.03  # radians; a side that is this far off the fit is probably a stroke of writing
ROUNDING = 3  # pixels; a short side snaps to the pixels' rows, and is no stray for that
STEP_WEIGHT = 8  # Blur rounds a small hole's sides, but leaves its middle where it is.
MESH = 16  # The warp is smooth: it is computed at every 16th pixel, and interpolated.


@dataclass(frozen=True)
class Warp:
    """Between the picture and a plane in which the rules are straight. Points are [count, 2]."""

    centre: np.ndarray
    axes: np.ndarray  # rows: the table's two directions
    radius: float
    weights: np.ndarray  # [2, len(POWERS)]

    def to_plane(self, points: np.ndarray) -> np.ndarray:
        level = (points - self.centre) @ self.axes.T / self.radius
        return (level + self._bend(level)) * self.radius

    def to_picture(self, points: np.ndarray) -> np.ndarray:
        level = target = points / self.radius
        for _ in range(12):  # The bend is slight, so guessing and correcting soon settles.
            level = np.clip(target - self._bend(level), -4, 4)
        return level * self.radius @ self.axes + self.centre

    def _bend(self, level: np.ndarray) -> np.ndarray:
        across, down = self.weights
        return np.stack([_terms(level[:, ::-1]) @ across, _terms(level) @ down], axis=1)


def fit_warp(holes: list[np.ndarray]) -> Warp:
    """The warp that makes the holes' sides, and the steps from hole to hole, level or plumb."""
    starts = np.concatenate(holes).astype(float)
    ends = np.concatenate([np.roll(hole, 1, axis=0) for hole in holes]).astype(float)
    sides = (ends - starts) @ (1, 1j)
    # Four times its angle is the same for all four sides of a rectangle.
    angle = np.angle(np.sum(abs(sides) * np.exp(4j * np.angle(sides)))) / 4
    axes = np.array([(np.cos(angle), np.sin(angle)), (-np.sin(angle), np.cos(angle))])
    centre = starts.mean(axis=0)
    starts, ends = (starts - centre) @ axes.T, (ends - centre) @ axes.T
    radius = float(abs(starts).max())
    firsts = np.cumsum([0, *map(len, holes[:-1])])
    low, high = np.minimum.reduceat(starts, firsts), np.maximum.reduceat(starts, firsts)
    weights = []
    for way in (-1, 1):
        steps = np.repeat(_steps(low[:, ::way], high[:, ::way]), STEP_WEIGHT, axis=1)
        lines = np.concatenate([[starts[:, ::way], ends[:, ::way]], steps], axis=1) / radius
        weights.append(_straighten(lines[0], lines[1], radius))
    return Warp(centre, axes, radius, np.array(weights))


def _steps(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """[2, count, 2]: the middles of holes that follow each other along x, and are equally high."""
    middles, sizes = (low + high) / 2, high - low
    found = []
    for middle, (width, height) in zip(middles, sizes, strict=True):
        run, rise = (middles - middle).T
        is_next = (run > width / 2) & (run < 1.5 * width) & (abs(rise) < height / 4)
        found += [
            (middle, each) for each in middles[is_next & (abs(sizes[:, 1] - height) < height / 10)]
        ]
    return np.reshape(found, (-1, 2, 2)).transpose(1, 0, 2)


def _terms(points: np.ndarray) -> np.ndarray:
    x, y = (np.vander(values, POWERS.max() + 1, increasing=True) for values in points.T)
    return x[:, POWERS[:, 0]] * y[:, POWERS[:, 1]]


def _straighten(starts: np.ndarray, ends: np.ndarray, radius: float) -> np.ndarray:
    """Least squares on the slopes of the sides that run along x, with less trust in strays."""
    run, rise = (ends - starts).T
    along = abs(run) > 1.5 * abs(rise)
    run, slopes = run[along], rise[along] / run[along]
    terms = (_terms(ends) - _terms(starts))[along] / run[:, None]
    trust = share = abs(run)
    stray = STRAY + ROUNDING / (share * radius)
    for _ in range(4):
        weighted = terms.T * trust / trust.sum()
        weights = np.linalg.solve(weighted @ terms + np.diag(STIFFNESS), -weighted @ slopes)
        trust = share / (1 + ((terms @ weights + slopes) / stray) ** 2)
    return weights


@dataclass(frozen=True)
class Window:
    """A window on a warp's plane, in pixels of its own."""

    warp: Warp
    corner: np.ndarray
    zoom: float
    size: tuple[int, int]  # width and height

    def from_picture(self, points: np.ndarray) -> np.ndarray:
        return (self.warp.to_plane(points) - self.corner) * self.zoom

    def to_picture(self, points: np.ndarray) -> np.ndarray:
        return self.warp.to_picture(points / self.zoom + self.corner)

    def render(self, grey: np.ndarray) -> np.ndarray:
        """What the window shows. Beyond the picture's edge, it is plain paper."""
        width, height = self.size
        rows, columns = -(-height // MESH), -(-width // MESH)
        mesh = (np.mgrid[:rows, :columns][::-1].reshape(2, -1).T + 0.5) * MESH - 0.5
        sources: np.ndarray = self.to_picture(mesh).reshape(rows, columns, 2).astype(np.float32)
        if (step := int(1 / self.zoom + 0.3)) > 1:  # Sampling alone would skip thin rules.
            grey = cv2.blur(grey, (step | 1,) * 2)
        sources = cv2.resize(sources, None, fx=MESH, fy=MESH)[:height, :width]
        paper = float(np.median(grey[::MESH, ::MESH]))
        return cv2.remap(
            grey, sources[..., 0], sources[..., 1], cv2.INTER_LINEAR, borderValue=(paper,)
        )
