"""The first sign of a table: four-cornered holes in one figure of ink."""

import statistics
from collections import defaultdict

import cv2
import numpy as np

FAINTEST = 8  # of 255: a line must take 3% of the paper's light, or it is the paper's grain
ABOVE_NOISE = 2.6  # ... and be this many times as dark as the barer third of the paper nearby.
DIMMEST_PAPER = 96  # On anything darker, such as a desk, noise would pass for lines.
SEARCHED_PIXELS = 1_500_000  # The next four are in pixels of a picture of at most this size.
THICKEST_RULE = 15
DASH_GAP = 7
SMALLEST_CELL = 8  # Nothing smaller holds a digit that can be read.
LEAST_HEIGHTS = 70  # of all holes together; a few small ones are the loops of digits
CORNER_SLACK = 0.12  # How far a side may bulge, as a share of the cell's shorter side.
CURVE = 0.02  # ... or, on curved paper, of its longer side
BLUR = 3  # ... or in pixels
LEAST_BOXY = 0.82  # of the rectangle around it; the loop of a 0 fills 0.79
LEAST_HOLLOW = 0.6  # Writing that touches the rules takes up to 40% of a hole.
LARGEST_CELL = 6  # A hole this many times as high as the usual one is a frame, or the sheet itself.
LEAST_FILLED = 0.15  # Holes that fill less of the space between them are chance, as in a weave.
LEAST_AGREEMENT = 0.7  # of their angles, out of 1; perspective spreads them by some 10 degrees
MOST_FIGURES = 150  # are tried on one page, the largest first


def darkness(grey: np.ndarray, widest: int) -> np.ndarray:
    """uint8: how much light each stroke takes from the paper around it; 0 for grain and noise.

    Shadows and coloured cells are wider than `widest`, and so count as paper.
    """
    grey = cv2.GaussianBlur(grey, (3, 3), 0)  # Noise fades more than a thin rule does.
    paper = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((widest | 1,) * 2, np.uint8))
    dark = cv2.divide(cv2.subtract(paper, grey), paper.clip(DIMMEST_PAPER), scale=255)
    samples = dark[::8, ::8]
    barer = cv2.min(samples, np.roll(samples, 1, axis=0))
    level = cv2.convertScaleAbs(cv2.medianBlur(barer, 11), alpha=ABOVE_NOISE).clip(FAINTEST)
    return dark * (dark > cv2.resize(level, dark.shape[::-1]))


def shorter_side(hull: np.ndarray) -> float:
    return min(cv2.minAreaRect(hull)[1])


class Search:
    """A picture, made small enough to look through quickly."""

    def __init__(self, grey: np.ndarray) -> None:
        shrink = max(1, (grey.size / SEARCHED_PIXELS) ** 0.5)
        size = [max(1, round(side / shrink)) for side in grey.shape[::-1]]
        self._scale = np.divide(grey.shape[::-1], size, dtype=np.float32)
        if shrink > 1.4:  # Sampling alone would skip thin rules, and averaging areas is slow.
            grey = cv2.blur(grey, (round(shrink + 0.1),) * 2)
        small = cv2.resize(grey, size)
        self._dark = darkness(small, THICKEST_RULE)

    def figures(self, floor: float = 0, dashed: bool = False) -> list[list[np.ndarray]]:
        """For each figure darker than `floor` that has several holes, their outlines."""
        ink: np.ndarray = (self._dark > floor).view(np.uint8)
        if dashed:
            ink = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((DASH_GAP,) * 2, np.uint8))
        outlines, family = cv2.findContours(ink, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
        holes = defaultdict(list)
        for index in np.flatnonzero(family[0, :, 3] >= 0).tolist() if outlines else ():
            if (area := cv2.contourArea(outlines[index])) >= SMALLEST_CELL**2:
                hull = cv2.convexHull(outlines[index])
                if area >= LEAST_HOLLOW * cv2.contourArea(hull) and _has_four_corners(hull):
                    points = (hull[:, 0].astype(np.float32) + 0.5) * self._scale - 0.5
                    holes[family[0, index, 3]].append(points)
        alike = map(_without_frames, holes.values())
        several = [hulls for hulls in alike if _may_be_cells(hulls)]
        return sorted(several, key=_area, reverse=True)[:MOST_FIGURES]


def _area(hulls: list[np.ndarray]) -> float:
    return sum(map(cv2.contourArea, hulls))


def _without_frames(hulls: list[np.ndarray]) -> list[np.ndarray]:
    sides = [shorter_side(hull) for hull in hulls]
    most = LARGEST_CELL * statistics.median_low(sides)
    return [hull for hull, side in zip(hulls, sides, strict=True) if side <= most]


def _may_be_cells(hulls: list[np.ndarray]) -> bool:
    """Whether holes are many or large enough, close together, and all turned the same way."""
    boxes = [cv2.minAreaRect(hull) for hull in hulls]
    if len(hulls) < 2 or sum(min(sides) for _, sides, _ in boxes) < LEAST_HEIGHTS:
        return False
    # Four times its angle is the same for each side of a rectangle.
    agreement = abs(np.exp(4j * np.radians([angle for *_, angle in boxes])).mean())
    around = cv2.contourArea(cv2.convexHull(np.concatenate(hulls)))
    return bool(agreement >= LEAST_AGREEMENT and _area(hulls) >= LEAST_FILLED * around)


def _has_four_corners(hull: np.ndarray) -> bool:
    _, sides, _ = cv2.minAreaRect(hull)
    if min(sides) < SMALLEST_CELL or cv2.contourArea(hull) < LEAST_BOXY * sides[0] * sides[1]:
        return False
    slack = max(BLUR, CORNER_SLACK * min(sides), CURVE * max(sides))
    return len(cv2.approxPolyDP(hull, slack, closed=True)) == 4
