"""Find the paper: a sheet on a desk, a board on a wall, a picture within plain margins."""

import cv2
import numpy as np

from paddle_mnist.pictures.boxes import Box
from paddle_mnist.pictures.filters import block, border, grey, thumbnail

FLAT_COLOUR = 6  # of 255: a screenshot's bars vary less
LEAST_CONTENT = 30  # of 255: the range of greys in a panel that holds anything
SMALLEST_SCENE = 100  # pixels: a smaller picture shows no desk
LONGEST_SCENE = 8  # times as long as wide: a longer one is a cut-out line
SEARCH_SIDE = 160  # pixels
LEAST_SHARE = 0.05  # of the picture, for the sheet and for the desk
LEAST_STEP = 25  # of 255, between sheet and desk
RUNS_OUT = 0.3  # of the picture's border
OTHER_HUE = 0.45  # the spread of the colours' log ratios, which a shadow keeps near 0

# A sheet's outline
ONE_PIECE = 0.7  # of the region
CONVEX = 0.92  # of its hull
CORNERED = 0.9  # of it lies within its corners
SOLID = 0.85  # of its inside is paper
MOST_OUTSIDE = 0.25  # of the rest of the picture may look like it


def find_panel(pixels: np.ndarray) -> Box | None:
    """The picture proper, if it lies between bars or margins of one colour, as in a screenshot."""
    shade = grey(pixels)
    differs = cv2.absdiff(shade, np.full_like(shade, shade[0, 0])) > FLAT_COLOUR
    x, y, width, height = cv2.boundingRect(differs.view(np.uint8))
    if (height, width) == shade.shape or min(width, height) < max(16, min(shade.shape) / 4):
        return None
    panel = Box(x, y, x + width, y + height).grown(-1 - min(width, height) // 100)
    is_filled = border(differs[panel.window]).mean() > 0.9 and differs[panel.window].mean() > 0.7
    # With nothing in it, such a rectangle is a stroke.
    return panel if is_filled and np.ptp(shade[panel.grown(-2).window]) > LEAST_CONTENT else None


def find_sheet(pixels: np.ndarray) -> np.ndarray | None:
    """A mask of the sheet, or None if the paper fills the picture."""
    height, width = pixels.shape[:2]
    if min(height, width) < SMALLEST_SCENE or max(height, width) > LONGEST_SCENE * min(
        height, width
    ):
        return None
    small = thumbnail(pixels, SEARCH_SIDE)
    # Paper is light in every colour; wood is dark in blue.
    plain = cv2.medianBlur(np.atleast_3d(small).min(axis=2), 5)
    steepness = cv2.morphologyEx(plain, cv2.MORPH_GRADIENT, block(5))
    middle = _parting(plain)
    # Where a shadow lies across the sheet, the desk is only the darker part of what is dark.
    for region in (plain > _parting(plain[plain <= middle]), plain > middle, plain <= middle):
        if not LEAST_SHARE < region.mean() < 1 - LEAST_SHARE:
            continue
        contrast = abs(plain[region].mean() - plain[~region].mean())
        # What runs out of the picture may be just the part that no shadow covers.
        if contrast < LEAST_STEP or (
            border(region).mean() > RUNS_OUT and not _is_other_stuff(small, region)
        ):
            continue
        hull = _four_cornered(region.view(np.uint8))
        if hull is None:
            continue
        mask = cv2.fillConvexPoly(np.zeros_like(plain), hull, (255,))
        inside = cv2.erode(mask, block(5))
        # The edge of a pool of light is soft; that of a sheet is sharp.
        edge = steepness[mask > cv2.erode(mask, block(3))]
        if inside.any() and edge.size and np.percentile(edge, 15) > contrast / 3:
            return cv2.resize(inside, (width, height)) > 127
    return None


def _parting(greys: np.ndarray) -> float:
    return cv2.threshold(greys, 0, 1, cv2.THRESH_OTSU)[0] if greys.size else 0


def _is_other_stuff(small: np.ndarray, region: np.ndarray) -> bool:
    """Whether what lies around a region has another hue or a coarser grain, as no shadow has."""
    grain = cv2.absdiff(grey(small), cv2.medianBlur(grey(small), 5))
    if np.percentile(grain[~region], 60) > 2 + 2 * np.percentile(grain[region], 60):
        return True
    inside, outside = (np.median(small[part], axis=0) + 20 for part in (region, ~region))
    return bool(np.ptp(np.log(inside / outside)) > OTHER_HUE)


def _four_cornered(region: np.ndarray) -> np.ndarray | None:
    """The region's outline, if it is one solid piece with about four corners."""
    solid = cv2.morphologyEx(region, cv2.MORPH_OPEN, block(5))
    outlines, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not outlines:
        return None
    outline = max(outlines, key=cv2.contourArea)
    area, hull = cv2.contourArea(outline), cv2.convexHull(outline)
    corners = cv2.approxPolyDP(hull, 0.02 * cv2.arcLength(hull, True), True)
    filled = cv2.fillConvexPoly(np.zeros_like(region), hull, (1,))
    is_sheet = (
        area
        > max(LEAST_SHARE * region.size, ONE_PIECE * solid.sum(), CONVEX * cv2.contourArea(hull))
        and 4 <= len(corners) <= 6
        and cv2.contourArea(corners) > CORNERED * area
        and region[filled == 1].mean() > SOLID  # A bold 0 has such an outline too, but is hollow.
        # The same paper on both sides of the outline means that a stroke drew it.
        and region[filled == 0].sum() < MOST_OUTSIDE * np.count_nonzero(filled == 0)
    )
    return hull if is_sheet else None
