"""Marks at the rim that are no writing: the desk, the edge of a book, a shadow, a thumb."""

import cv2
import numpy as np

from paddle_mnist.pictures.boxes import Box
from paddle_mnist.pictures.filters import ROOMY
from paddle_mnist.pictures.marks import MOST_COMPARED, Mark, Marks

# Depths inside the paper, as shares of its shorter side
TOUCHING = 0.01
MARGIN = 0.12  # A mark that touches the rim and stays this near is along the edge,
ALONG = 0.9  # ... with this share of its ink.
SLIVER_MARGIN = 0.06  # A sliver this near is an edge even if it does not touch.

# What tells an edge from a digit at the rim
SMALLEST_WRITING = 1 / 80  # of the shorter side
LOWEST_INNER, UPRIGHT = 12, 0.8  # pixels; heights over width: a mark that is surely a digit
SLIVER = 4  # times as long as wide
UPRIGHT_EDGE = 8  # times as tall as wide
FULL_HEIGHT = 0.97  # of the picture
TALLER = 1.25  # than the tallest writing
DWARFING = 3  # times the tallest writing: a pen, a cable or a thumb
CRUMB = 12  # times smaller than a mark at the rim: then that mark is the writing
THIN_DIGIT = 0.3  # of its box, at most, is ink
NEIGHBOUR_HEIGHT = 2.2  # times that of the digit beside it, at most
NEIGHBOUR_GAP, NEIGHBOUR_RISE = 2.5, 0.1  # digits' heights beside it, and above or below


def find_edges(found: Marks, sheet: np.ndarray | None) -> list[Mark]:
    height, width = found.ink.shape
    side = min(height, width)
    touching, marginal = _near_rim(found, sheet)
    if not touching and not marginal:
        return []
    writing = [
        mark
        for mark in found.marks[:MOST_COMPARED]
        if mark not in marginal and mark.is_drawn and mark.box.height > SMALLEST_WRITING * side
    ]
    if not writing:
        return [mark for mark in marginal if side >= ROOMY and not _is_small_digit(mark, side)]

    tallest = max(mark.box.height for mark in writing)
    edges = [
        mark
        for mark in marginal
        if mark.box.height
        > max(FULL_HEIGHT * height, TALLER * tallest, UPRIGHT_EDGE * mark.box.width)
        or found.is_paler(mark, than=writing[0])
        or not any(_is_neighbour(mark.box, other.box) for other in writing)
    ]
    # What reaches in from the rim and dwarfs the writing is a table's edge, a pen or a cable.
    inner = [
        mark
        for mark in writing
        if mark not in touching and mark.box.height >= max(LOWEST_INNER, UPRIGHT * mark.box.width)
    ]
    if inner and side >= ROOMY:
        tallest = max(mark.box.height for mark in inner)
        for mark in touching:
            size = max(mark.box.height, mark.box.width / 2)
            are_crumbs = len(inner) < 3 and (
                tallest < size / CRUMB or found.is_paler(inner[0], mark)
            )
            if size > DWARFING * tallest and not are_crumbs:
                edges.append(mark)
    return edges


def _near_rim(found: Marks, sheet: np.ndarray | None) -> tuple[set[Mark], set[Mark]]:
    """The marks that touch the rim of the paper, and the marks that keep close to it."""
    height, width = found.ink.shape
    side = min(height, width)
    # How deep inside the paper each pixel lies, as a share of the picture's shorter side.
    to_sheet = None
    if sheet is not None:
        to_sheet = cv2.distanceTransform(sheet.view(np.uint8), cv2.DIST_C, 3)
    touching, marginal = set(), set()
    for mark in found.marks:
        box = mark.box
        gap = min(box.left, box.top, width - box.right, height - box.bottom)
        if to_sheet is None and gap > SLIVER_MARGIN * side:
            continue
        y, x = np.nonzero(found.mask(mark, box)) + np.array([[box.top], [box.left]])
        depth = np.min([x, y, width - 1 - x, height - 1 - y], axis=0)
        if to_sheet is not None:
            depth = np.minimum(depth, to_sheet[y, x] - 1)
        if depth.min() <= int(TOUCHING * side):
            touching.add(mark)
            if (depth < MARGIN * side).mean() > ALONG:
                marginal.add(mark)
        elif side >= ROOMY and depth.max() < SLIVER_MARGIN * side and _is_sliver(box):
            marginal.add(mark)
    return touching, marginal


def _is_sliver(box: Box) -> bool:
    return max(box.width, box.height) > SLIVER * min(box.width, box.height)


def _is_small_digit(mark: Mark, side: int) -> bool:
    size = mark.box.height
    return mark.box.width / 2 < size < side / 2 and mark.area < THIN_DIGIT * size * mark.box.width


def _is_neighbour(box: Box, other: Box) -> bool:
    """Whether a mark stands where the next digit, a sign or a loose stroke would."""
    return (
        box.height < NEIGHBOUR_HEIGHT * other.height
        and box.shared_height(other) > -NEIGHBOUR_RISE * other.height
        and box.shared_width(other) > -NEIGHBOUR_GAP * other.height
    )
