"""What is on the paper besides the field: rules, borders, boxes, patterns and neighbours."""

import math

import cv2
import numpy as np

from paddle_mnist.data.lines.chance import Dice
from paddle_mnist.pictures.boxes import Box


class Form:
    """Clutter around writing that lies in `box`, whose pen is `pen` dark and `nib` wide."""

    def __init__(self, shape: tuple[int, int], box: Box, pen: float, nib: int, dice: Dice) -> None:
        self.ink: np.ndarray = np.zeros(shape, np.uint8)
        self.height, self.width = shape
        self.box, self.pen, self.nib, self.dice = box, pen, nib, dice
        # Print may be far darker than a pencil, but must not hide it.
        self.shade = min(255, pen * dice.uniform(0.3, dice.choice((1.2, 3.5))))
        self.thickness = dice.choice((1, 1, 1, 2, 2, 3))
        self.tilt = dice.gauss(0, 0.015)

    def baseline(self) -> None:
        """A rule that the writing stands on, or hangs over a little."""
        y = self.box.bottom + self.box.height * self.dice.uniform(-0.16, 0.22)
        self._across(y, is_dotted=self.dice.chance(0.45))

    def underline(self) -> None:
        box, uniform = self.box, self.dice.uniform
        y, reach = box.bottom + uniform(2, 10), uniform(0, 16)
        for apart in (0, 6)[: self.dice.choice((1, 1, 2))]:
            start, end = (
                (box.left - reach, y + apart),
                (box.right + reach, y + apart + uniform(-4, 4)),
            )
            self._line(start, end, self.pen, max(1, self.nib - 2))

    def cell(self, writing: np.ndarray) -> None:
        """Borders on some sides, and beyond them what reaches in from the next cells."""
        box, dice = self.box, self.dice
        is_dotted, share = dice.chance(0.35), dice.choice((0.4, 0.75, 1, 1))

        def inset(room: float, overlap: float) -> float:
            return dice.uniform(-1, max(0, min(room + overlap, dice.choice((4, 8, 18)))))

        top, bottom = inset(box.top, 2), self.height - inset(self.height - box.bottom, 8)
        for y in (top, bottom):
            if dice.chance(share):
                self._across(y, is_dotted)
        left, right = inset(box.left, 1), self.width - inset(self.width - box.right, 1)
        for x, outwards in ((left, -1), (right, 1)):
            if dice.chance(share):
                thickness = self.thickness + dice.choice((0, 0, 0, 1, 3))
                for place in (x, x + outwards * (thickness + 4))[: dice.choice((1, 1, 1, 1, 2))]:
                    lean = self.height * dice.gauss(-self.tilt, 0.01)
                    self._line((place, 0), (place + lean, self.height), self.shade, thickness)
                if dice.chance(0.15):
                    beyond = x + 5 if outwards > 0 else x - 5 - writing.shape[1]
                    paste(self.ink, writing, beyond, box.top + dice.gauss(0, 4))

    def neighbours(self, writing: np.ndarray) -> None:
        """The tips of the lines above and below."""
        box, dice = self.box, self.dice
        for is_above in (True, False):
            room = box.top if is_above else self.height - box.bottom
            shown = min(dice.uniform(0.08, 0.42) * box.height, room + dice.uniform(-5, 2))
            if dice.chance(0.6):
                y = shown - len(writing) if is_above else self.height - shown
                paste(self.ink, writing[:, ::-1], box.left + dice.gauss(0, 14), y)

    def boxes(self, left: float, pitch: float, count: int) -> None:
        """A box or a tooth of a comb for each digit."""
        box, dice = self.box, self.dice
        top = box.top - dice.uniform(0.08, 0.4) * box.height
        bottom = box.bottom + dice.uniform(0.02, 0.35) * box.height
        is_comb, apart = dice.chance(0.35), dice.choice((0, 0, 0.06 * pitch))
        if is_comb:
            top = bottom - dice.uniform(0.25, 0.6) * box.height
        for index in range(count):
            start, end = left + index * pitch + apart, left + (index + 1) * pitch - apart
            corners = np.array([(start, top), (start, bottom), (end, bottom), (end, top)], np.int32)
            cv2.polylines(self.ink, [corners], not is_comb, (self.shade,), min(self.thickness, 3))

    def ring(self) -> None:
        box, uniform = self.box, self.dice.uniform
        axes = (
            max(box.width, 0.6 * box.height) * uniform(1.3, 1.9) + 8,
            box.height * uniform(1.35, 1.9),
        )
        cv2.ellipse(
            self.ink,
            (box.centre, axes, uniform(-8, 8)),
            (self.pen,),
            max(1, self.nib - self.dice.randint(0, 2)),
        )

    def ruling(self) -> None:
        """Ruled or squared paper, whose lines run through the writing but are finer or paler."""
        dice = self.dice
        pitch = self.box.height * dice.uniform(0.35, 1.6) + 6
        shade = self.pen * dice.uniform(0.15, 1 if self.nib > 3 else 0.55)
        thickness = dice.choice((1, 1, 2)) if shade < 0.5 * self.pen else 1
        rise = self.width * dice.gauss(0, 0.03)
        for y in np.arange(-dice.uniform(0, pitch), self.height + pitch, pitch):
            self._line((0, y), (self.width, y + rise), shade, thickness)
        if dice.chance(0.55):
            for x in np.arange(dice.uniform(0, pitch), self.width, pitch):
                self._line(
                    (x, 0), (x - rise * self.height / self.width, self.height), shade, thickness
                )

    def pattern(self) -> None:
        """The fine waves or dots of security paper."""
        dice = self.dice
        y, x = (np.arange(side, dtype=np.float32) for side in self.ink.shape)
        layers = []
        for _ in range(2):
            angle, wavenumber = dice.uniform(0, math.pi), dice.uniform(0.45, 1.3)
            bend = dice.uniform(0, 30) * np.sin(x / dice.uniform(15, 60) + dice.uniform(0, 7))
            across = wavenumber * (x * math.cos(angle) + bend * dice.chance(0.7))
            layers.append(np.sin(across + wavenumber * math.sin(angle) * y[:, None]))
        waves = np.maximum(*layers) ** 3 if dice.chance(0.6) else layers[0] * layers[1]
        depth = self.pen * dice.uniform(0.08, 0.4)
        self.ink = cv2.add(self.ink, cv2.convertScaleAbs(np.maximum(waves, 0), alpha=depth))

    def specks(self) -> None:
        """Dirt. Where a decimal point might stand, it is much paler than the pen."""
        box, dice = self.box, self.dice
        for _ in range(dice.randint(1, 6)):
            x, y = dice.uniform(0, self.width), dice.uniform(0, self.height)
            is_near = box.top + 0.1 * box.height < y < box.bottom + 0.2 * box.height
            shade = self.pen * dice.uniform(0.1, 0.3 if is_near else 1)
            end = x + dice.gauss(0, 2), y + dice.gauss(0, 2)
            self._line((x, y), end, shade, dice.randint(1, 3))

    def show_through(self, writing: np.ndarray) -> None:
        """Writing on the back of the sheet."""
        faint = cv2.convertScaleAbs(writing[:, ::-1], alpha=self.dice.uniform(0.08, 0.25))
        x, y = self.box.left + self.dice.gauss(0, 20), self.box.top + self.dice.gauss(0, 15)
        paste(self.ink, cv2.blur(faint, (4, 4)), x, y)

    def _across(self, y: float, is_dotted: bool) -> None:
        dice, rise = self.dice, self.tilt * self.width
        if not is_dotted:
            self._line((0, y - rise / 2), (self.width, y + rise / 2), self.shade, self.thickness)
            return
        pitch = dice.uniform(4.5, 13)
        x = np.arange(-dice.uniform(0, pitch), self.width, pitch)
        starts = np.column_stack([x, y + self.tilt * (x - self.width / 2)])
        dashes = np.stack(
            [starts, np.add(starts, (pitch * dice.choice((0, 0.2, 0.45)), 0))], axis=1
        )
        thickness = dice.choice((1, 2, 2))
        cv2.polylines(self.ink, list(dashes.astype(np.int32)), False, (self.shade,), thickness)

    def _line(self, start: tuple, end: tuple, shade: float, thickness: int) -> None:
        ends = [(round(x), round(y)) for x, y in (start, end)]
        cv2.line(self.ink, ends[0], ends[1], (shade,), thickness, cv2.LINE_AA)


def paste(canvas: np.ndarray, ink: np.ndarray, left: float, top: float) -> None:
    """Add ink, of which any part may lie outside the canvas."""
    x, y = round(left), round(top)
    part = ink[max(-y, 0) : max(len(canvas) - y, 0), max(-x, 0) : max(canvas.shape[1] - x, 0)]
    window = canvas[max(y, 0) :, max(x, 0) :][: len(part), : part.shape[1]]
    np.maximum(window, part, out=window)
