"""The places of a lattice: which walls are drawn, and which places make one merged cell."""

import cv2
import numpy as np

from paddle_mnist.pictures.grids.lattice import crossings
from paddle_mnist.pictures.grids.tracing import Rule

UNDRAWN = 0.3  # A wall with less of its rule's darkness than this is not there.
LEAST_WALL = 0.7  # Nor is one that is seen on less of its length: that is writing in its place.
LEAST_STUMP = 0.4  # Less is enough if it starts at a crossing, where nobody writes.


def walls(dark: np.ndarray, rules: list[Rule], others: list[Rule]) -> np.ndarray:
    """bool [len(rules), len(others) - 1]: whether each rule is drawn between two crossings."""
    drawn = []
    for rule, xs in zip(rules, crossings(rules, others)[..., 0], strict=True):
        near = np.clip(rule.place.round().astype(int) + np.arange(-2, 3)[:, None], 0, len(dark) - 1)
        along = dark[near, np.arange(dark.shape[1])].max(axis=0)
        # What was traced counts, and so does a stretch that was only too faint to be traced.
        there = rule.seen | (along > UNDRAWN * rule.usual_strength)
        inked = np.concatenate([[0], np.cumsum(there)])
        starts, ends = xs[:-1], np.maximum(xs[1:], xs[:-1])
        end = (ends - starts) // 4
        whole, first, last = (
            (inked[to] - inked[since]) / np.maximum(to - since, 1)
            for since, to in ((starts, ends), (starts, starts + end), (ends - end, ends))
        )
        is_stump = (np.maximum(first, last) > LEAST_WALL) & (whole > LEAST_STUMP)
        drawn.append((whole > LEAST_WALL) | is_stump)
    return np.array(drawn)


def merge(floors: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """[rows, columns]: a number for each place, shared where no wall parts a rectangle of them.

    `floors` is [rows + 1, columns] and `sides` [rows, columns + 1], as `walls` gives them.
    """
    rows, columns = len(sides), floors.shape[1]
    plan = np.zeros((2 * rows - 1, 2 * columns - 1), np.uint8)
    plan[::2, ::2], plan[1::2, ::2], plan[::2, 1::2] = 1, ~floors[1:-1], ~sides[:, 1:-1]
    rooms = cv2.connectedComponents(plan, connectivity=4)[1][::2, ::2]
    owners = np.arange(rows * columns).reshape(rows, columns)
    for room in np.flatnonzero(np.bincount(rooms.ravel().view(np.int32)) > 1):
        ys, xs = np.nonzero(rooms == room)
        if (np.ptp(ys) + 1) * (np.ptp(xs) + 1) == len(ys):
            owners[ys, xs] = owners[ys[0], xs[0]]
    return owners
