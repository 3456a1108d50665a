"""Boxes and rings around writing, as teachers draw them around a mark."""

from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

import cv2
import numpy as np

from paddle_mnist.pictures.boxes import Box
from paddle_mnist.pictures.filters import block, disc, stroke_width
from paddle_mnist.pictures.marks import MOST_COMPARED, Mark, Marks, merged

MOST_FRAMES = 100  # marks, the largest, are looked at
FRAMED = 0.25  # of a frame's height is taken by the marks inside, summed
SPECK = 0.04  # of its height: such a mark inside does not count
FILLS = 0.7  # of its box, at least, lies within it; a true ring encloses 0.79

# A box
WIDE_FRAME = 1.8  # widths over height: no 0 is so wide, so its middle need not be empty
HOLLOW = 4  # times its ink, at least, lies within it

# A ring
STRAIGHT = 0.5  # of its length. A longer straight side is a box's, or a rule.
CLOSED = 0.75  # of its outline is drawn
RIM = 2  # strokes. Ink further in is a digit that touches it,
TOUCHING = 0.25  # ... if it is as long as this share of the ring's height.
THIN = 0.12  # of its height. A bolder mark, or one that is higher than wide, may be an 8.
STRAY = 0.15  # of its ink. With more beside it, it is a round digit among others.


class Ring(NamedTuple):
    mark: Mark
    is_tangled: bool  # It touches the writing, so that neither can be told from the other.


def find_boxes(found: Marks) -> list[Mark]:
    boxes = []
    for mark in _around_writing(found):
        box, hull = mark.box, _hull(found.mask(mark, mark.box))
        core = box.grown(-min(box.width, box.height) // 3)
        is_hollow = box.width > WIDE_FRAME * box.height or not found.mask(mark, core).any()
        least = max(FILLS * box.width * box.height, HOLLOW * mark.area)
        if is_hollow and cv2.contourArea(hull) > least and not _as_ring(mark, found):
            boxes.append(mark)
    return boxes


def free_rings(found: Marks) -> np.ndarray | None:
    """True on and beside the strokes of the rings that touch no writing, if there are any."""
    rings = filter(None, (_as_ring(mark, found) for mark in _around_writing(found)))
    if not (free := [ring.mark for ring in rings if not ring.is_tangled]):
        return None
    own = found.mask(merged(free), Box(0, 0, *found.ink.shape[::-1]))
    return cv2.dilate(own, block(5)) > ((found.labels > 0) & (own == 0))


def is_tangled(found: Marks) -> bool:
    """Whether one field is mostly a ring that touches its writing."""
    if not found.marks:
        return False
    largest, *others = found.marks
    box = largest.box
    outside = sum(each.area for each in others if each.box.within(box) != each.box)
    may_be_ring = box.width > box.height or largest in _around_writing(found)
    ring = _as_ring(largest, found) if may_be_ring and outside < STRAY * largest.area else None
    return bool(ring and ring.is_tangled)


def _as_ring(mark: Mark, found: Marks) -> Ring | None:
    box, own = mark.box, found.mask(mark, mark.box)
    hull = _hull(own)
    corners = cv2.approxPolyDP(hull, max(1, box.height / 100), True)[:, 0]
    longest = np.hypot(*(corners - np.roll(corners, 1, axis=0)).T).max()
    is_round = longest < STRAIGHT * max(box.width, box.height)
    if not is_round or cv2.contourArea(hull) < FILLS * box.width * box.height:
        return None
    pen = stroke_width(own, above=0)
    outline, rim = (
        cv2.polylines(np.zeros_like(own), [hull], True, (1,), width)
        for width in (1, ceil(2 * RIM * pen))
    )
    drawn = cv2.mean(cv2.dilate(own, disc(ceil(2 * pen) | 1)), outline)[0]
    if pen > THIN * box.height or drawn < CLOSED:
        return None
    return Ring(mark, int(np.count_nonzero(own > rim)) > TOUCHING * box.height * pen)


def _around_writing(found: Marks) -> Iterator[Mark]:
    drawn = [mark for mark in found.marks[:MOST_COMPARED] if mark.is_drawn]
    for mark in found.marks[:MOST_FRAMES]:
        inside = mark.box.grown(-1)
        heights = [
            other.box.height / mark.box.height
            for other in drawn
            if other.box.within(inside) == other.box and not found.is_paler(other, than=mark)
        ]
        if sum(height for height in heights if height > SPECK) >= FRAMED:
            yield mark


def _hull(mask: np.ndarray) -> np.ndarray:
    return cv2.convexHull(cv2.findNonZero(mask))
