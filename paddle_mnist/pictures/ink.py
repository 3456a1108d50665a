"""Pixels → how much ink each holds, whatever the pen, the paper and the light."""

from dataclasses import dataclass

import cv2
import numpy as np

from paddle_mnist.pictures.filters import ROOMY, block, grey, resized, thumbnail

FAINTEST = 14  # of 255: anything paler is a crease or a stain
THUMBNAIL = 256  # Pen and paper are told apart at this size.
GROUND = 25  # pixels of the thumbnail: a median over so many leaves only the ground
TWO_GROUNDS = 120  # of 255: grounds that differ less are light and shadow
ABOVE_GRAIN = 6.5  # times the grain: the palest pen on rough paper
SURELY_INK = 60  # of 255, however rough the paper
NOISY_SIDE = 300  # pixels: a larger picture is a photo
DIMMEST_LIGHT = 64  # of 255
STEEP = 60  # of 255 across three pixels
UNEVEN = 16  # of 255: the middle fifth of the greys spans more in noise than on paper
STANDS_OUT = 20  # times the weight of the calmest edges
TINY = 64  # pixels: such a picture is a sample, cropped tight
BORDER = 0.05  # of a crop: a dark border there would make the paper beside it seem light ink
SAME_GREY = 6  # of 255
CORNER_SHARE = 0.2  # of the picture has the corners' colour, if that is paper and not a border
SOFTEST_STROKE = 12  # of 255 across three pixels
COVERED = 0.7  # of the strokes must be spanned; the rest may be shadows


@dataclass(frozen=True)
class Levels:
    """The darkness of the paper, and above it that of its grain and of the pen."""

    paper: int
    grain: float
    pen: int

    @property
    def is_blank(self) -> bool:
        return self.pen < max(FAINTEST, min(ABOVE_GRAIN * self.grain, SURELY_INK))


def dark_on_light(crop: np.ndarray) -> np.ndarray:
    rim = int(BORDER * min(crop.shape[:2]))
    small = grey(thumbnail(crop[rim : len(crop) - rim, rim : crop.shape[1] - rim], THUMBNAIL))
    return ~crop if _is_light_on_dark(small, _edge_weights(small), may_be_crop=True) else crop


def find_ink(pixels: np.ndarray, sheet: np.ndarray | None) -> np.ndarray:
    """uint8 [height, width]: the share of the paper's light that each pixel lacks."""
    small = thumbnail(pixels, THUMBNAIL)
    edges = _edge_weights(grey(small))
    if _is_featureless(pixels, edges):
        return np.zeros(pixels.shape[:2], np.uint8)
    if sheet is not None:  # The desk has no say in what the pen is like.
        inside = resized(sheet.view(np.uint8), *edges.shape[::-1])
        edges *= cv2.erode(inside, block(5))
        small = small.copy()
        small[inside == 0] = np.median(small[inside == 1], axis=0)
    if _is_light_on_dark(grey(small), edges, may_be_crop=sheet is None):
        pixels, small = ~pixels, ~small
    if min(pixels.shape[:2]) > NOISY_SIDE:
        pixels = cv2.GaussianBlur(pixels, (3, 3), 0)  # Calms the camera's noise.

    # Closing paints over whatever is dark and narrow, which leaves the paper and its shadows.
    reach = _stroke_reach(grey(small), edges) * max(pixels.shape[:2]) / max(small.shape[:2])
    paper = cv2.morphologyEx(pixels, cv2.MORPH_CLOSE, block(round(reach)))
    # Ink in a shadow is as dark in proportion. The floor keeps noise in black parts down.
    light = np.maximum(paper, max(int(small.max()) // 3, DIMMEST_LIGHT))
    ink = cv2.divide(cv2.subtract(paper, pixels), light, scale=255)
    if ink.ndim == 3:  # Each pen shows best in one colour.
        ink = np.maximum.reduce(cv2.split(ink))
    return ink if sheet is None else ink * sheet


def has_both_polarities(pixels: np.ndarray) -> bool:
    """Whether there is dark writing on a light ground, and light writing on a dark one too."""
    small = grey(thumbnail(pixels, THUMBNAIL))
    ground = cv2.medianBlur(small, GROUND)
    darkest, lightest = int(ground.min()), int(ground.max())
    if lightest - darkest < TWO_GROUNDS:
        return False
    middle, step = (darkest + lightest) // 2, TWO_GROUNDS // 2
    is_dark = cv2.dilate(ground, block(GROUND // 2)) < middle
    is_light = cv2.erode(ground, block(GROUND // 2)) > middle
    strokes = (
        is_dark & (cv2.subtract(small, ground) > step),
        is_light & (cv2.subtract(ground, small) > step),
    )
    return all(np.count_nonzero(each) > THUMBNAIL // 4 for each in strokes)


def measure(ink: np.ndarray, sheet: np.ndarray | None) -> Levels:
    mask = None if sheet is None else sheet.view(np.uint8)
    counts = cv2.calcHist([ink], [0], mask, [256], [0, 256]).ravel().cumsum()
    low, paper, high = np.searchsorted(counts, np.multiply((0.1, 0.4, 0.8), counts[-1]))
    grain = max(paper - low, 1)
    if min(ink.shape) >= ROOMY:  # There is paper enough to see that shadows are grainier.
        grain = max(grain, min(high - paper, 2 * grain, 6))
    # A speck covers fewer pixels than most writing does, so it counts for less.
    outliers = np.divide(np.sqrt(counts[-1]), [20, 150])
    many, few = np.searchsorted(counts, counts[-1] - np.maximum(3, outliers))
    pen = max(many - paper, 0.6 * (few - paper))
    return Levels(int(paper), float(grain), int(pen))


def _edge_weights(small: np.ndarray) -> np.ndarray:
    """Large on the sharp edges of strokes, small on grain and shadows."""
    steepness = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, block(3)).astype(np.float32)
    return steepness * steepness


def _is_featureless(pixels: np.ndarray, edges: np.ndarray) -> bool:
    """Whether no edge stands out from the rest, as in noise or in uneven light."""
    if edges.max() >= STANDS_OUT * np.percentile(edges, 5):
        return False
    if edges.max() < STEEP**2:
        return True
    # Steep edges everywhere are noise, unless they are a tiny digit or dense writing on even paper.
    return edges.size > TINY**2 and np.ptp(np.percentile(grey(pixels), (40, 60))) > UNEVEN


def _is_light_on_dark(small: np.ndarray, edges: np.ndarray, may_be_crop: bool) -> bool:
    """Whether the edges of strokes are lighter than what mostly surrounds them."""
    side = max(small.shape)
    surroundings = [cv2.medianBlur(small, max(3, side // part | 1)) for part in (12, 3)]
    # A bold digit that is cropped tight outweighs its paper everywhere but in the corners.
    corners = small[[0, 0, -1, -1], [0, -1, 0, -1]]
    corner = np.full_like(small, np.median(corners))
    is_paper = (cv2.absdiff(small, corner) < SAME_GREY).mean() > CORNER_SHARE
    if may_be_crop and is_paper and (side <= TINY or np.ptp(corners) < 2 * SAME_GREY):
        surroundings += [corner, corner]
    lightness = small.astype(np.float32)
    return sum(float((edges * (lightness - paper)).sum()) for paper in surroundings) > 0


def _stroke_reach(small: np.ndarray, edges: np.ndarray) -> float:
    """A size that spans the widest strokes, but as few shadows as it can."""
    sizes = [max(5, max(small.shape) // part) for part in (40, 20, 10, 5, 3)]
    if edges.max() < SOFTEST_STROKE**2:  # Anything wide and this soft is a shadow.
        return 2 * sizes[0]
    # Continuing the picture outwards keeps a shadow that leaves it from seeming narrow.
    margin = sizes[-1] if min(small.shape) >= 100 else 0
    padded = np.pad(small, margin, "edge")
    inside = np.s_[margin : margin + small.shape[0], margin : margin + small.shape[1]]
    covered = np.array(
        [
            (edges * cv2.morphologyEx(padded, cv2.MORPH_BLACKHAT, block(size))[inside]).sum()
            for size in sizes
        ]
    )
    # On an empty page there is only noise to cover, which is a few levels deep.
    return 2 * sizes[np.argmax(covered >= COVERED * covered[-1] - 2 * edges.sum())]
