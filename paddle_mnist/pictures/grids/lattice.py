"""From traced strokes to the rules of one lattice. Lengths are in units, as in tracing."""

from itertools import compress, pairwise

import numpy as np

from paddle_mnist.pictures.grids.tracing import Rule

REACH = 0.3  # A rule drawn by hand may stop this short of the rule that it means to meet.
UNBROKEN = 0.8  # The share of a long wall that must be seen; writing hides the rest.
SHORT_GAP = 0.12  # All that may be missing of a short wall, lest a tall 1 pass for one.
SWAY = 0.015  # How much more than the other rules a wall may move sideways in half a unit.
LONGER_THAN_WRITING = 2.5  # A 1 may touch the rules above and below it, but goes no further.
KINK = 0.003  # How much more it may bend, which digits one below the other do where they join.
THROUGHOUT = 2 / 3  # A line with walls on this share of the table is a rule, whatever its looks.
ALIKE = 1 / 3  # So is one with this share, if it looks like the others:
SAME_PEN = 1.3  # ... as heavy as they are, within this factor.
SHOWS_THROUGH = 0.12  # What is fainter than this share of the rules is on the back of the page.
MOST_SWAY = 0.03  # Lines that usually sway more are strokes of writing, or the grain of a desk.
LEAST_SEEN = 0.75  # ... as are lines of which less is seen between the first and last crossing.
CREASE = 0.5  # A fold has at most this share of the rules' darkness.
LEAST_OPEN_CELL = 0.8  # Rules that run this far past the last crossing hold one more column.


def crossings(across: list[Rule], down: list[Rule]) -> np.ndarray:
    """[len(across), len(down), 2]: x and y, in whole pixels, of where each pair would cross."""
    ys, xs = (np.rint([rule.place for rule in rules]).astype(int) for rules in (across, down))
    rows, columns = np.ogrid[: len(across), : len(down)]
    x = xs[columns, ys[rows, xs.mean(axis=1).astype(int)[columns]]]
    return np.stack([x, ys[rows, x]], axis=2)


def table_rules(across: list[Rule], down: list[Rule], unit: float) -> tuple[list[Rule], list[Rule]]:
    """Only the rules that part cells. Dropping a stroke may leave another with nothing to meet."""
    while across and down:
        kept = _parting(across, down, unit), _parting(down, across, unit)
        if (len(kept[0]), len(kept[1])) == (len(across), len(down)):
            if not (_are_tidy(across, down, unit) and _are_tidy(down, across, unit)):
                break
            return _without_creases(across, down, unit), _without_creases(down, across, unit)
        across, down = kept
    return [], []


def overhangs(rules: list[Rule], others: list[Rule]) -> np.ndarray:
    """How far the rules usually run on before the first crossing, and after the last."""
    return np.median(_ends(rules, others), axis=0)


def _ends(rules: list[Rule], others: list[Rule]) -> np.ndarray:
    lengths = [
        [np.append(seen, False).argmin() for seen in (rule.seen[:first][::-1], rule.seen[last:])]
        for rule, (first, last) in zip(rules, crossings(rules, others)[:, [0, -1], 0], strict=True)
    ]
    return np.array(lengths)


def _without_creases(rules: list[Rule], others: list[Rule], unit: float) -> list[Rule]:
    """A fold is fainter than the rules and runs on where they stop; show-through is far fainter."""
    runs_on = _ends(rules, others).max(axis=1) > LEAST_OPEN_CELL * unit
    runs_on &= runs_on.mean() < 1 / 2
    strengths = np.array([rule.usual_strength for rule in rules])
    usual = np.percentile(strengths, 40)  # not that of a bold frame
    return list(compress(rules, strengths > usual * np.where(runs_on, CREASE, SHOWS_THROUGH)))


def open_borders(rules: list[Rule], others: list[Rule], unit: float) -> list[Rule | None]:
    """For each end of the rules, the border that was left undrawn there, if any."""
    before, after = overhangs(rules, others)
    borders: list[Rule | None] = []
    for outer, reach in ((others[0], -before), (others[-1], after)):
        place = np.clip(outer.place + reach, 0, len(rules[0].place) - 1)
        borders.append(Rule.unseen(place) if abs(reach) >= LEAST_OPEN_CELL * unit else None)
    return borders


def _parting(rules: list[Rule], others: list[Rule], unit: float) -> list[Rule]:
    """The rules that run from one of the others to the next, and do not look like writing."""
    reach = round(REACH * unit)
    there = np.array([_widened(other.seen, reach) for other in others])
    longest = sorted(others, key=lambda other: other.seen.sum())[len(others) // 2 :]
    most_sway = SWAY * unit + 2 * np.median([_sway(r.place[r.seen], unit) for r in longest])
    most_kink = KINK * unit + 2 * np.median([_kink(r.place[r.seen], unit) for r in longest])
    pen = np.median([rule.usual_weight for rule in longest])
    strength = np.median([rule.usual_strength for rule in longest])
    kept = []
    for rule, (xs, ys) in zip(rules, crossings(rules, others).transpose(0, 2, 1), strict=True):
        seen, extent = rule.seen, max(np.ptp(xs), 1)
        if np.count_nonzero(seen) < UNBROKEN * min(LONGER_THAN_WRITING * unit, ALIKE * extent):
            continue
        met = xs[there[np.arange(len(others)), ys] & _widened(seen, reach)[xs]]
        walls = np.zeros(len(seen), bool)
        for start, end in pairwise(np.unique(met).tolist()):
            missing = end - start - np.count_nonzero(seen[start:end])
            is_whole = missing <= max(SHORT_GAP * unit, (1 - UNBROKEN) * (end - start - unit))
            walls[start:end] = is_whole and _sway(rule.place[start:end], unit) <= most_sway
        share = np.count_nonzero(walls) / extent
        if share > THROUGHOUT:
            kept.append(rule)
        elif share and rule.usual_strength > SHOWS_THROUGH * strength:
            start, end = max(runs(walls), key=np.ptp)
            is_alike = 1 / SAME_PEN < rule.usual_weight / pen < SAME_PEN
            is_long = end - start > LONGER_THAN_WRITING * unit
            if (is_long or (is_alike and share > ALIKE)) and _kink(
                rule.place[start:end], unit
            ) <= most_kink:
                kept.append(rule)
    return kept


def runs(is_on: np.ndarray) -> np.ndarray:
    """[runs, 2]: where each run of ones starts and ends."""
    return np.flatnonzero(np.diff(is_on, prepend=0, append=0)).reshape(-1, 2)


def _kink(places: np.ndarray, unit: float) -> float:
    """How far a line usually is from the middle between its points a third of a unit away."""
    step = min(round(unit / 3), (len(places) - 1) // 2)
    if not step:
        return np.inf
    return float(abs(places[step:-step] - (places[: -2 * step] + places[2 * step :]) / 2).mean())


def _are_tidy(rules: list[Rule], others: list[Rule], unit: float) -> bool:
    ends = crossings(rules, others)[:, [0, -1], 0]
    spans = [np.s_[min(pair) : max(pair) + 1] for pair in ends]
    seen = [rule.seen[span].mean() for rule, span in zip(rules, spans, strict=True)]
    sway = [_sway(rule.place[span], unit) for rule, span in zip(rules, spans, strict=True)]
    return bool(np.median(seen) >= LEAST_SEEN and np.median(sway) <= MOST_SWAY * unit)


def _sway(places: np.ndarray, unit: float) -> float:
    step = min(round(unit / 2), len(places) - 1)
    return float(abs(places[step:] - places[:-step]).mean()) if step else np.inf


def _widened(seen: np.ndarray, reach: int) -> np.ndarray:
    return np.convolve(seen, np.ones(2 * reach + 1))[reach : reach + len(seen)] > 0
