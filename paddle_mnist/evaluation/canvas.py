"""What charts are drawn on. It bypasses pyplot, so it needs no screen and changes no backend."""

import io
from collections.abc import Sequence
from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from paddle_mnist.evaluation.fonts import Lettering

BLUE, ORANGE, GREY = "#3b76b7", "#e07b39", "#777777"
DPI = 120
PANEL = 4.4  # Inches across. Shrunk to a phone's width, its text can still be read.
TITLE_ROOM = 0.4  # inches
CAPTION_ROOM = 1.15  # inches under each picture of a sheet


class Chart(Figure):
    """A matplotlib figure that also shows in a notebook where pyplot was never imported."""

    panels = (1, 1)  # Rows and columns. A report cuts them apart, so that they can wrap.

    def panel(self, left: float, bottom: float, right: float = 0.15, place: int = 0) -> Axes:
        """Axes within margins in inches. Fixed ones spare the extra drawing that a layout needs."""
        (rows, columns), (across, down) = self.panels, self.get_size_inches()
        width, height = across / columns, down / rows
        x, y = place % columns * width + left, (rows - 1 - place // columns) * height + bottom
        size = (width - left - right) / across, (height - bottom - TITLE_ROOM) / down
        axes = self.add_axes((x / across, y / down, *size))
        axes.spines[["top", "right"]].set_visible(False)
        # Told where its labels go, matplotlib need not measure every tick first.
        axes.xaxis.set_label_coords(0.5, (0.22 - bottom) / (size[1] * down))
        axes.yaxis.set_label_coords((0.22 - left) / (size[0] * across), 0.5)
        return axes

    def headline(self, axes: Axes, text: str, letters: Lettering) -> None:
        """A title, centred over the axes with their margins."""
        box, columns = axes.get_position(), self.panels[1]
        middle = (int((box.x0 + box.x1) / 2 * columns) + 0.5) / columns
        axes.set_title(text, x=(middle - box.x0) / box.width, y=1.0, size=11, **letters.style)

    def render(self) -> Image.Image:
        canvas = FigureCanvasAgg(self)
        canvas.draw()
        return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")

    def png(self) -> bytes:
        return as_png(self.render())

    def _repr_png_(self) -> bytes:
        return self.png()


def new_chart(width: float, height: float, rows: int = 1, columns: int = 1) -> Chart:
    """The size, in inches, is that of one panel."""
    chart = Chart(figsize=(width * columns, height * rows), dpi=DPI)
    chart.panels = (rows, columns)
    return chart


def as_png(picture: Image.Image) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, "png", compress_level=2)
    return buffer.getvalue()


def picture_sheet(
    images: np.ndarray, captions: Sequence[str], title: str, letters: Lettering, columns: int = 8
) -> Chart:
    """Captioned uint8 pictures, grey or RGB. They share one image: Axes for each would be slow."""
    height, width = images.shape[1:3]
    rows = max(1, ceil(len(images) / columns))
    caption_lines = max((caption.count("\n") + 1 for caption in captions), default=0)
    across = max(ceil(width * 1.4), width + 2)
    inches_per_pixel = CAPTION_ROOM / across
    down = height + ceil((0.17 * caption_lines + 0.16) / inches_per_pixel)
    sheet = np.full((rows * down, columns * across, 3), 255, np.uint8)
    chart = new_chart(columns * CAPTION_ROOM, len(sheet) * inches_per_pixel + TITLE_ROOM)
    axes = chart.panel(0, 0, 0)
    axes.set_axis_off()
    axes.imshow(_filled(sheet, images, down, across), interpolation="none", aspect="auto")
    for place, caption in enumerate(captions):
        x, y = (place % columns + 0.5) * across - 0.5, place // columns * down + height - 0.5
        y += 0.05 / inches_per_pixel
        axes.text(x, y, caption, ha="center", va="top", size=9, **letters.style)
    chart.headline(axes, title, letters)
    return chart


def _filled(sheet: np.ndarray, images: np.ndarray, down: int, across: int) -> np.ndarray:
    height, width = images.shape[1:3]
    for place, image in enumerate(images):
        row, column = divmod(place, sheet.shape[1] // across)
        top, left = row * down, column * across + (across - width) // 2
        sheet[top : top + height, left : left + width] = np.atleast_3d(image)
    return sheet
