"""A line of marks → glyphs → words."""

from dataclasses import dataclass
from itertools import pairwise

from paddle_mnist.pictures.boxes import Box
from paddle_mnist.pictures.marks import Mark, merged, usual_height

BODY = 0.45  # A mark of this share of the usual height may be a digit; a smaller one is a sign.
CLEAR_GAP = 0.15  # of the height. Marks that are further apart are not one broken digit.
MOST_SIGNS = 2  # More dots and dashes in one word are a dotted rule.

# Signs. Depths are shares of the digit beside them, from its top.
LEAST_SIGN = 0.5  # squares of the pen's width
DASH = 1.8  # widths over height
MINUS_SHAPE = 2.5  # the same, for one that stands apart from its digits
DASH_DEPTH = (0.25, 0.75)
POINT_DEPTH = 0.6
TAIL = 1.3  # heights over width make a point a comma
DOT = 0.2  # of the digit's height, at most

# Two marks are one glyph if they share this much of the narrower one's width.
SIDE_BY_SIDE = 0.75
ABREAST = 0.7  # Those that share so much of their height are side by side, not stacked.
STACKED = 0.4
TUCKED = (0.6, 0.75)  # A dot so far across and down a glyph is a point under the bar of a 7.

# The loose top of a 5, in shares of the digit's height
TOP_BAR_SHAPE = 1.5  # widths over height
TOP_BAR_DEPTH = 0.35
TOP_BAR_GAP = 0.15

# A gap parts two words if it is so many times the usual one, within these shares of the height.
WIDER = 2.2
LEAST_GAP = 0.75
MOST_GAP = 1.6
POINT_SIZE = 0.25  # Beside a mark so small, only the widest gap does.


@dataclass(frozen=True)
class Word:
    """Writing between two wide gaps."""

    glyphs: list[Mark]  # from left to right; marks above one another are one glyph
    height: float  # of the usual digit on its line
    tilt: float  # of its line, in radians
    is_doubted: bool = False  # Ink beside it was left out, but may be writing.

    @property
    def bodies(self) -> list[Mark]:
        """The glyphs that are tall enough to be digits."""
        tallest = max(glyph.box.height for glyph in self.glyphs)
        return [g for g in self.glyphs if g.box.height >= BODY * min(self.height, tallest)]

    @property
    def is_clear(self) -> bool:
        """Whether it is all there, and there is more to it than blots and dashes."""
        return not self.is_doubted and any(glyph.is_drawn for glyph in self.glyphs)

    @property
    def signs(self) -> list[tuple[Mark, str]]:
        """The small glyphs that look like a sign, by their shape and their place beside a digit."""
        return self._signs(least_area=LEAST_SIGN)

    def _signs(self, least_area: float) -> list[tuple[Mark, str]]:
        """`least_area` is in squares of the pen's width."""
        bodies, signs = self.bodies, []
        for glyph in set(self.glyphs) - set(bodies):
            box = glyph.box
            digit = min(bodies, key=lambda body: abs(body.box.centre[0] - box.centre[0]))
            depth = (box.centre[1] - digit.box.top) / digit.box.height
            if glyph.area < least_area * digit.pen**2:
                continue
            if DASH_DEPTH[0] < depth < DASH_DEPTH[1] and box.width > DASH * box.height:
                signs.append((glyph, "-"))
            elif depth > POINT_DEPTH:
                has_tail = box.height > max(TAIL * box.width, DOT * digit.box.height)
                signs.append((glyph, "," if has_tail else "."))
        return signs

    def may_read_as(self, text: str) -> bool:
        """Whether a text has all that stands clearly apart: digits, and a sign that counts."""
        boxes = [body.box for body in self.bodies]
        digits = 1 + sum(a.shared_width(b) < -CLEAR_GAP * self.height for a, b in pairwise(boxes))
        signs = sum(
            glyph.box.left < boxes[-1].left and all(glyph.box.shared_width(b) < 0 for b in boxes)
            for glyph, _ in self._signs(least_area=0)
        )
        has_signs = not text.isdigit() or not 0 < signs <= MOST_SIGNS
        return self.is_clear and len(text) >= digits and has_signs


def to_glyphs(line: list[Mark]) -> list[Mark]:
    glyphs: list[Mark] = []
    for mark in sorted(line, key=lambda mark: mark.box.left):
        if glyphs and _is_one_glyph(glyphs[-1].box, mark.box):
            glyphs[-1] = merged([glyphs[-1], mark])
        else:
            glyphs.append(mark)
    return glyphs


def _is_one_glyph(left: Box, right: Box) -> bool:
    shared, height = left.shared_width(right), max(left.height, right.height)
    if left.shared_height(right) > ABREAST * height:  # Slanted neighbours overlap a little.
        return shared > SIDE_BY_SIDE * min(left.width, right.width)
    across, down = (right.left - left.left) / left.width, (right.top - left.top) / height
    if max(right.width, right.height) < DOT * height and across > TUCKED[0] and down > TUCKED[1]:
        return False
    is_top_bar = (
        right.width > TOP_BAR_SHAPE * right.height
        and right.bottom < left.top + TOP_BAR_DEPTH * height
    )
    return shared > (
        -TOP_BAR_GAP * height if is_top_bar else STACKED * min(left.width, right.width)
    )


def to_words(line: list[Mark], tilt: float) -> list[Word]:
    glyphs = to_glyphs(line)
    height = usual_height(glyphs)
    gaps = [-left.box.shared_width(right.box) for left, right in pairwise(glyphs)]
    usual = sorted(gaps)[(len(gaps) - 1) // 2] if gaps else 0
    wide = min(max(LEAST_GAP * height, WIDER * usual), MOST_GAP * height)
    words = [[glyphs[0]]]
    for index, (gap, glyph) in enumerate(zip(gaps, glyphs[1:], strict=True), 1):
        # A sign cannot be read without a digit beside it to give it a size and a place.
        follows = index < len(gaps) and gaps[index] <= wide
        is_sign = glyph.box.height < BODY * height and not follows
        has_digit = any(other.box.height >= BODY * height for other in words[-1])
        is_near_point = gap < MOST_GAP * height and any(
            max(side.box.width, side.box.height) < POINT_SIZE * height
            for side in (words[-1][-1], glyph)
        )
        if gap > wide and has_digit and not is_sign and not is_near_point:
            words.append([])
        words[-1].append(glyph)
    return [Word(word, height, tilt) for word in words]
