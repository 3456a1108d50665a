"""Charts. They bypass pyplot, so they need no screen and leave the user's backend alone."""

import io
from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from PIL import Image

from paddle_mnist.evaluation.fonts import writable
from paddle_mnist.evaluation.metrics import Evaluation

BLUE, ORANGE = "#3b76b7", "#e07b39"
LONGEST_NAME = 16  # characters
MOST_NAMED_CLASSES = 100
Metrics = Mapping[str, Any]  # The content of a metrics.json.


class Chart(Figure):
    """A matplotlib figure that also shows in a notebook where pyplot was never imported."""

    def png(self) -> bytes:
        canvas = FigureCanvasAgg(self)
        canvas.draw()
        buffer = io.BytesIO()
        picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        picture.save(buffer, "png", compress_level=2)
        return buffer.getvalue()

    def _repr_png_(self) -> bytes:
        return self.png()


class Names:
    """Class or run names, fit for drawing: short, in a font that has them, and never formulas."""

    def __init__(
        self, names: Sequence[str], chinese: bool = False, most: int = LONGEST_NAME
    ) -> None:
        drawn, families = writable(names, chinese)
        self.text = [name if len(name) <= most else f"…{name[1 - most :]}" for name in drawn]
        self.style: dict[str, Any] = {"fontfamily": families, "parse_math": False}
        longest = max(map(len, self.text))
        self.room = 0.3 + 0.085 * longest  # inches
        self.slant = (
            {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if longest > 2 else {}
        )

    def on(self, axis: Any, slanted: bool = True) -> None:
        if len(self.text) <= MOST_NAMED_CLASSES:
            slant = self.slant if slanted else {}
            axis.set_ticks(range(len(self.text)), self.text, **self.style, **slant)


def per_class_chart(metrics: Metrics, chinese: bool = False) -> Chart:
    names = Names(metrics["class_names"], chinese)
    values, count = metrics["per_class_accuracy"], len(names.text)
    width = min(max(7, 0.42 * count + 1), 30)
    chart, (axes,) = _chart(width, 3.4, left=0.8, bottom=names.room * 0.75 + 0.1)
    heights = [value or 0 for value in values]
    axes.bar(range(count), heights, color=BLUE)
    for place, value in enumerate(values if count <= MOST_NAMED_CLASSES else []):
        text = "none" if value is None else f"{100 * value:.1f}"
        axes.text(place, heights[place] + 0.012, text, ha="center", size=9)
    names.on(axes.xaxis)
    axes.set(xlim=(-0.7, count - 0.3), ylim=(0, 1.08), ylabel="accuracy")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    _title(axes, f"Test accuracy by class (overall {metrics['test_accuracy']:.2%})")
    return chart


def confusion_chart(metrics: Metrics, chinese: bool = False) -> Chart:
    names = Names(metrics["class_names"], chinese)
    counts = np.array(metrics["confusion_matrix"])
    side = min(max(4.8, 0.2 * len(counts)), 16)
    chart, (axes,) = _chart(side, side, left=names.room + 0.3, bottom=names.room * 0.75 + 0.35)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", norm=PowerNorm(0.4, 0, 1), interpolation="none")
    for row, column in np.argwhere(counts) if len(counts) <= 20 else []:
        colour = "white" if shares[row, column] > 0.3 else "black"
        size = 9 if len(counts) <= 12 else 6
        axes.text(column, row, counts[row, column], ha="center", va="center", c=colour, size=size)
    names.on(axes.xaxis)
    names.on(axes.yaxis, slanted=False)
    axes.set(xlabel="read as", ylabel="true class")
    _title(axes, "Confusion matrix")
    return chart


def curves_chart(metrics: Metrics) -> Chart:
    chart, panels = _chart(3.4, 2.8, left=0.75, bottom=0.55, columns=3)
    for axes, key in zip(panels, ("loss", "accuracy", "learning_rate"), strict=True):
        _plot(axes, metrics["curve"], key, color=BLUE, label="training")
        if key != "learning_rate" and metrics["validations"]:
            _plot(axes, metrics["validations"], key, color=ORANGE, label="validation", marker=".")
        _finish_panel(axes, key, key.replace("_", " "))
    panels[0].legend(frameon=False, loc="upper right")
    return chart


def comparison_chart(runs: Mapping[str, Metrics]) -> Chart:
    names = Names(list(runs), most=40)
    chart, panels = _chart(3.8, 3.2, left=0.75, bottom=0.7 + 0.22 * ceil(len(runs) / 3), columns=3)
    shown = [("curve", "loss"), ("curve", "accuracy"), ("validations", "accuracy")]
    for axes, (series, key) in zip(panels, shown, strict=True):
        for metrics in runs.values():
            _plot(axes, metrics[series], key, marker="." if series == "validations" else "")
        _finish_panel(axes, key, f"{'training' if series == 'curve' else 'validation'} {key}")
    legend = chart.legend(panels[0].lines, ["run"] * len(runs), loc="lower center", ncols=3)
    legend.set_frame_on(False)
    for text, name in zip(legend.get_texts(), names.text, strict=True):
        text.set(text=name, **names.style)
    return chart


def mistakes_chart(evaluation: Evaluation, chinese: bool = False, count: int = 24) -> Chart:
    names = Names(evaluation.class_names, chinese)
    worst = evaluation.mistakes[:count]
    separator = "\n→ " if names.slant else " → "
    captions = [
        f"{names.text[evaluation.samples.labels[index]]}{separator}"
        f"{names.text[evaluation.predictions[index]]}\n"
        f"#{index}, {evaluation.confidences[index]:.0%}"
        for index in worst
    ]
    title = "The most confident mistakes: true → read as, index, confidence"
    images = evaluation.samples.images[worst]
    return _sheet(images, captions, names, title if len(worst) else "No mistakes")


def samples_chart(
    images: np.ndarray, labels: np.ndarray, class_names: Sequence[str], chinese: bool = False
) -> Chart:
    names = Names(class_names, chinese)
    return _sheet(images, [names.text[label] for label in labels], names, "Samples")


def _sheet(images: np.ndarray, captions: list[str], names: Names, title: str) -> Chart:
    """Captioned pictures. They share one image: an Axes for each would take a second to draw."""
    columns, (height, width) = 8, images.shape[1:]
    rows = max(1, ceil(len(images) / columns))
    caption_lines = max((caption.count("\n") + 1 for caption in captions), default=1)
    across = ceil(width * 1.35)
    down = height + ceil(across * (0.15 * caption_lines + 0.14))
    sheet = np.full((rows * down, columns * across), 255, np.uint8)
    chart, (axes,) = _chart(8.8, 8.8 * len(sheet) / sheet.shape[1], left=0.25, bottom=0.05)
    for place, (image, caption) in enumerate(zip(images, captions, strict=True)):
        top, left = place // columns * down, place % columns * across + (across - width) // 2
        sheet[top : top + height, left : left + width] = image
        axes.text(
            left + width / 2,
            top + height + 1,
            caption,
            ha="center",
            va="top",
            size=9,
            **names.style,
        )
    axes.imshow(np.dstack([sheet] * 3), interpolation="none")
    axes.set_axis_off()
    _title(axes, title)
    return chart


def _chart(
    width: float, height: float, left: float, bottom: float, columns: int = 1
) -> tuple[Chart, list[Axes]]:
    """Panels of a size in inches. Fixed margins spare the extra drawing that a layout needs."""
    across, down = columns * (left + width) + 0.25, bottom + height + 0.45
    chart = Chart(figsize=(across, down), dpi=100)
    starts = (left + column * (left + width) for column in range(columns))
    panels = [
        chart.add_axes((start / across, bottom / down, width / across, height / down))
        for start in starts
    ]
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    return chart, panels


def _title(axes: Axes, text: str) -> None:
    axes.set_title(text, y=1.01)  # Given a height, matplotlib need not measure every tick first.


def _plot(axes: Axes, points: Sequence[Mapping[str, float]], key: str, **style: Any) -> None:
    style.setdefault("marker", "." if len(points) == 1 else "")
    axes.plot([point["step"] for point in points], [point[key] for point in points], **style)


def _finish_panel(axes: Axes, key: str, title: str) -> None:
    _title(axes, title)
    axes.set_xlabel("step")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.yaxis.set_major_locator(MaxNLocator(5))
    if key == "accuracy":
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.25)
