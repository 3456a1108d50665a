"""One table, flattened, with its rules."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from paddle_mnist.pictures.grids.flattening import Window, fit_warp
from paddle_mnist.pictures.grids.holes import darkness, shorter_side
from paddle_mnist.pictures.grids.lattice import REACH, crossings, open_borders, table_rules
from paddle_mnist.pictures.grids.tracing import Rule, labelled, long_strokes, trace_rules

LARGEST_UNIT = 56  # pixels; a usual cell is flattened to at most this height, ample for reading
WIDEST_STROKE = 0.4  # units
RULE_BAND = 0.2  # units to each side of a rule's middle, within which a long stroke is that rule
MOST_INK = 0.3  # Rules that are thicker than this, in units, are the strokes of a character.
SHARP_EDGE = 80  # of 255: hardly a shadow takes this much light within two pixels
FIRST_ROOM = 3  # units around the holes; enough to see whether the rules run on
GROWTHS = 2  # Each makes the window five times as large, so a few cells lead to all the others.


@dataclass(frozen=True)
class Ruling:
    window: Window
    unit: float  # the height of a usual cell, in the window's pixels
    flat: np.ndarray  # what the window shows
    dark: np.ndarray
    ruled: np.ndarray  # uint8: the rules' own pixels
    across: list[Rule]
    down: list[Rule]

    @cached_property
    def borders(self) -> list[Rule | None]:
        """The undrawn ones: left, right, top and bottom."""
        across, down, unit = self.across, self.down, self.unit
        return open_borders(across, down, unit) + open_borders(down, across, unit)

    @cached_property
    def strength(self) -> float:
        """The darkness of its fainter rules."""
        return float(np.percentile([rule.usual_strength for rule in self.across + self.down], 30))

    @cached_property
    def thickness(self) -> float:
        rules = self.across + self.down
        return float(np.median([rule.usual_weight / rule.usual_strength for rule in rules]))

    @cached_property
    def corners(self) -> np.ndarray:
        """[rows + 1, columns + 1, 2]: where the drawn rules cross in the picture."""
        points = crossings(self.across, self.down)
        return self.window.to_picture(points.reshape(-1, 2)).reshape(points.shape)


def find_ruling(
    grey: np.ndarray, holes: list[np.ndarray], floor: float = 0, growths: int = GROWTHS
) -> Ruling | None:
    """The rules around these holes, counting only what is darker than `floor`."""
    unit = float(np.percentile([shorter_side(hole) for hole in holes], 30))
    ruling = _trace(grey, holes, unit, FIRST_ROOM * unit, floor)
    for _ in range(growths):  # Rules that run on may lead to cells whose holes were not found.
        if not ruling or not any(ruling.borders):
            break
        at = ruling.corners.astype(np.float32)
        cells = np.stack([at[:-1, :-1], at[:-1, 1:], at[1:, 1:], at[1:, :-1]], axis=2)
        room = 2 * float(np.ptp(at, axis=(0, 1)).max())
        larger = _trace(grey, list(cells.reshape(-1, 4, 2)), unit, room, floor)
        if larger and larger.corners.size >= at.size:
            ruling = larger
        if ruling.corners.size == at.size:
            break
    return ruling


def _trace(
    grey: np.ndarray, holes: list[np.ndarray], unit: float, room: float, floor: float
) -> Ruling | None:
    window = _window_on(grey, holes, unit, room)
    unit *= window.zoom
    flat = window.render(grey)
    dark = darkness(flat, round(WIDEST_STROKE * unit))
    dark *= dark > floor
    points = window.from_picture(np.concatenate(holes))
    level, plumb = long_strokes(dark, unit), long_strokes(cv2.transpose(dark), unit)
    if (edges := _colour_edges(flat, points, unit)).any():
        level = cv2.max(level, _only_level(edges, unit))
        plumb = cv2.max(plumb, _only_level(cv2.transpose(edges), unit))
    plumb = cv2.transpose(plumb)
    figure = _figure_at(points, level | plumb, unit)
    across = trace_rules(level * figure, unit)
    down = trace_rules(cv2.transpose(plumb * figure), unit)
    across, down = table_rules(across, down, unit)
    if min(len(across), len(down)) < 2:
        return None
    ruled = _pixels_of(across, level, unit) | _pixels_of(down, plumb.T, unit).T
    ruling = Ruling(window, unit, flat, dark, ruled, across, down)
    return ruling if ruling.thickness <= MOST_INK * unit else None


def _window_on(grey: np.ndarray, holes: list[np.ndarray], unit: float, room: float) -> Window:
    """A flat view of the holes, with as much of the room around them as the picture has."""
    warp = fit_warp(holes)
    points = warp.to_plane(np.concatenate(holes))
    frame = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * grey.shape[::-1]
    frame = (frame - warp.centre) @ warp.axes.T
    low, high = points.min(axis=0), points.max(axis=0)
    low = np.clip(frame.min(axis=0), low - room, low - unit / 2)
    high = np.clip(frame.max(axis=0), high + unit / 2, high + room)
    zoom = min(1, LARGEST_UNIT / unit)
    width, height = ((high - low) * zoom).astype(int).tolist()
    return Window(warp, low, zoom, (width, height))


def _colour_edges(flat: np.ndarray, points: np.ndarray, unit: float) -> np.ndarray:
    """Between the holes, the edge of a dark cell counts as a rule, which it would hide."""
    paper = cv2.morphologyEx(
        flat, cv2.MORPH_CLOSE, np.ones((round(WIDEST_STROKE * unit) | 1,) * 2, np.uint8)
    )
    lighter = cv2.dilate(paper, np.ones((5, 5), np.uint8))
    edges = cv2.divide(cv2.subtract(lighter, paper), lighter, scale=255)
    inside = cv2.fillConvexPoly(np.zeros_like(flat), cv2.convexHull(points.astype(np.int32)), (1,))
    return edges * inside * (edges > SHARP_EDGE)


def _only_level(edges: np.ndarray, unit: float) -> np.ndarray:
    """The edge of a hard shadow runs askew."""
    strokes = long_strokes(edges, unit)
    labels, boxes = labelled(strokes)
    return strokes * (boxes[:, 3] < WIDEST_STROKE * unit)[labels]


def _figure_at(points: np.ndarray, strokes: np.ndarray, unit: float) -> np.ndarray:
    """A mask of the one figure that most of the points lie on."""
    near = cv2.dilate(strokes, np.ones((round(REACH * unit) | 1,) * 2, np.uint8))
    count, labels = cv2.connectedComponents(near)
    xs, ys = np.clip(points.round().astype(int), 0, np.array(labels.shape[::-1]) - 1).T
    return labels == 1 + np.bincount(labels[ys, xs], minlength=count + 1)[1:].argmax()


def _pixels_of(rules: list[Rule], strokes: np.ndarray, unit: float) -> np.ndarray:
    band = np.zeros(strokes.shape, np.uint8)
    reach, xs = round(RULE_BAND * unit), np.arange(strokes.shape[1])
    for rule in rules:
        ys = rule.place.round().astype(int) + np.arange(-reach, reach + 1)[:, None]
        band[np.clip(ys, 0, len(band) - 1), xs] = 1
    return band & (strokes > 0)
