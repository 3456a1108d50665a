"""Charts of a model's answers on the test set."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.ticker import MaxNLocator

from paddle_mnist.evaluation.canvas import (
    BLUE,
    CAPTION_ROOM,
    GREY,
    ORANGE,
    PANEL,
    TITLE_ROOM,
    Chart,
    new_chart,
    picture_sheet,
)
from paddle_mnist.evaluation.fonts import Lettering
from paddle_mnist.evaluation.metrics import Evaluation

Metrics = Mapping[str, Any]  # The content of a metrics.json.
MOST_CLASSES = 64  # EMNIST has 62. Of more than that, a chart shows only what went worst.
WORST_SHOWN = 20
MISTAKES_SHOWN = 24
NAME_ROOM = 1.5  # inches
ROW = 0.22  # inches for a lying bar
UPRIGHT_BARS, UPRIGHT_NAME = 10, 0.3  # So many fit side by side, with names of so many inches.
AXIS_STARTS = (0.99, 0.98, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5)


def per_class_chart(metrics: Metrics, language: str | None = None) -> Chart:
    """A bar for each class, the weakest in orange, and a line at the overall accuracy."""
    letters, accuracies = Lettering(language), metrics["per_class_accuracy"]
    say, overall = letters.say, metrics["test_accuracy"]
    shown: Sequence[int] = range(len(accuracies))
    title = say("Test accuracy by class (overall {})", f"{overall:.2%}")
    if len(accuracies) > MOST_CLASSES:
        shown = weakest_first(metrics)[:WORST_SHOWN]
        counts = len(shown), f"{len(accuracies):,}"
        title = say("The {} weakest of {} classes (overall {})", *counts, f"{overall:.2%}")
    names = list(letters.names(metrics["class_names"], shown, NAME_ROOM).values())
    values = [accuracies[k] for k in shown]
    lowest = min(value for value in values if value is not None)
    # From 0, bars of 98% and 99% would look alike. The weakest keeps a fifth of the axis.
    start = next((at for at in AXIS_STARTS if lowest >= at + (1 - at) / 5), 0)
    limits = start, 1 + (1 - start) * 0.14

    places, lengths = range(len(names)), [value or 0 for value in values]
    colours = [ORANGE if value == lowest < 1 else BLUE for value in values]
    line: dict[str, Any] = {"color": GREY, "linestyle": ":", "linewidth": 1, "zorder": 0}
    upright = len(names) <= UPRIGHT_BARS and letters.width(names) <= UPRIGHT_NAME
    if upright:
        chart = new_chart(PANEL, 3.3)
        axes = chart.panel(left=0.8, bottom=0.35, right=0.05)
        axes.bar(places, lengths, color=colours)
        axes.axhline(overall, **line)
        axes.set(xlim=(-0.6, len(names) - 0.4), ylim=limits)
    else:
        chart = new_chart(PANEL, ROW * len(names) + 0.55 + TITLE_ROOM)
        axes = chart.panel(left=letters.width(names) + 0.25, bottom=0.55)
        axes.barh(places, lengths, color=colours)
        axes.axvline(overall, **line)
        axes.set(xlim=limits, ylim=(len(names) - 0.4, -0.6))
    over_line = {"size": 9, "bbox": {"color": "white", "pad": 0}, **letters.style}
    for place, value in enumerate(values):
        text = say("none") if value is None else f"{100 * value:.1f}"
        end = max(lengths[place], start) + (1 - start) * 0.015
        if upright:
            axes.text(place, end, text, ha="center", va="bottom", **over_line)
        else:
            axes.text(end, place, text, va="center", **over_line)

    name_axis, value_axis = (axes.xaxis, axes.yaxis) if upright else (axes.yaxis, axes.xaxis)
    name_axis.set_ticks(places, names, **letters.style)
    ticks = np.linspace(start, 1, 6)
    value_axis.set_ticks(ticks, [f"{100 * tick:g}%" for tick in ticks])
    label = say("accuracy, from {}", f"{start:.0%}") if start else say("accuracy")
    value_axis.set_label_text(label, **letters.style)
    chart.headline(axes, title, letters)
    return chart


def confusion_chart(metrics: Metrics, language: str | None = None) -> Chart:
    """The confusion matrix or, where that would be too large to read, its largest entries."""
    letters, classes = Lettering(language), len(metrics["class_names"])
    if classes > MOST_CLASSES:
        return _commonest_confusions_chart(metrics, letters)
    names = list(letters.names(metrics["class_names"], range(classes), NAME_ROOM).values())
    counts = np.array(metrics["confusion_matrix"])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    cell = max(0.22, 0.02 + 0.08 * len(str(counts.max())))  # Inches. The longest count fits.
    widest = letters.width(names)
    margin, scale_room = widest + 0.45, 0.6
    side = max(PANEL - margin - scale_room, PANEL / 2, cell * classes)
    is_turned = widest > 0.9 * side / classes
    bottom = margin if is_turned else 0.55
    chart = new_chart(margin + side + scale_room, bottom + side + TITLE_ROOM)
    axes = chart.panel(margin, bottom, scale_room)
    # The root lets a few mistakes show beside a thousand right answers.
    colours: dict[str, Any] = {"cmap": "Blues", "norm": PowerNorm(0.4, 0, 1)}
    axes.pcolormesh(range(classes), range(classes), shares, **colours)
    for row, column in np.argwhere(counts).tolist():
        colour = "white" if shares[row, column] > 0.3 else "black"
        axes.text(column, row, counts[row, column], ha="center", va="center", c=colour, size=8.5)
    axes.set(xlim=(-0.5, classes - 0.5), ylim=(classes - 0.5, -0.5))
    axes.set_xticks(range(classes), names, rotation=90 * is_turned, **letters.style)
    axes.set_yticks(range(classes), names, **letters.style)
    axes.set_xlabel(letters.say("read as"), **letters.style)
    axes.set_ylabel(letters.say("true class"), **letters.style)
    _add_scale(axes, side, colours)
    chart.headline(axes, letters.say("Confusion matrix"), letters)
    return chart


def mistakes_chart(evaluation: Evaluation, language: str | None = None) -> Chart:
    letters, worst = Lettering(language), evaluation.mistakes[:MISTAKES_SHOWN]
    labels, predictions = evaluation.samples.labels[worst], evaluation.predictions[worst]
    names = letters.names(evaluation.class_names, {*labels, *predictions}, CAPTION_ROOM - 0.15)
    arrow = " → " if letters.width(names.values()) <= UPRIGHT_NAME else "\n→ "
    captions = [
        f"{names[label]}{arrow}{names[read]}\n#{index}, {evaluation.confidences[index]:.0%}"
        for index, label, read in zip(worst, labels, predictions, strict=True)
    ]
    title = letters.say("The most confident mistakes: true → read as, index, confidence")
    title = title if len(worst) else letters.say("No mistakes")
    return picture_sheet(evaluation.samples.images[worst], captions, title, letters)


def samples_chart(
    images: np.ndarray, labels: np.ndarray, class_names: Sequence[str], language: str | None = None
) -> Chart:
    letters = Lettering(language)
    names = letters.names(class_names, set(labels), CAPTION_ROOM)
    return picture_sheet(images, [names[k] for k in labels], letters.say("Samples"), letters)


def weakest_first(metrics: Metrics) -> list[int]:
    """The classes that have test samples."""
    accuracies = metrics["per_class_accuracy"]
    tested = (k for k, accuracy in enumerate(accuracies) if accuracy is not None)
    return sorted(tested, key=lambda k: (accuracies[k], -metrics["support"][k]))


def _commonest_confusions_chart(metrics: Metrics, letters: Lettering) -> Chart:
    if "confusions" in metrics:
        found = [
            (each["count"], each["label"], each["predicted"]) for each in metrics["confusions"]
        ]
    else:  # Format 1 has only the matrix.
        counts = np.array(metrics["confusion_matrix"])
        found = [(counts[a, b], a, b) for a, b in np.argwhere(counts) if a != b]
    found = sorted(found, key=lambda each: -each[0])[:WORST_SHOWN]
    involved = {k for _, *pair in found for k in pair}
    names = letters.names(metrics["class_names"], involved, NAME_ROOM * 0.8)
    pairs = [f"{names[label]} → {names[read]}" for _, label, read in found]
    chart = new_chart(PANEL, ROW * max(len(found), 1) + 0.55 + TITLE_ROOM)
    axes = chart.panel(left=letters.width(pairs) + 0.25, bottom=0.55)
    bars = axes.barh(range(len(found)), [count for count, *_ in found], color=BLUE)
    axes.bar_label(bars, padding=2, size=9)
    axes.set_yticks(range(len(found)), pairs, **letters.style)
    axes.set_ylim(len(found) - 0.4, -0.6)
    axes.margins(x=0.12)
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.set_xlabel(letters.say("samples"), **letters.style)
    chart.headline(axes, letters.say("Commonest confusions" if found else "No mistakes"), letters)
    return chart


def _add_scale(axes: Any, side: float, colours: dict[str, Any]) -> None:
    """Swatches to the right of the matrix. A colour bar would take as long as the rest."""
    shares = np.array([0, 0.01, 0.05, 0.2, 0.5, 1])
    edges, x = np.linspace(0, 1, len(shares) + 1), 1 + np.array([0.05, 0.15]) / side
    outside = {"transform": axes.transAxes, "clip_on": False}
    axes.pcolormesh(x, edges, shares[:, None], **colours, **outside)
    for share, y in zip(shares, (edges[1:] + edges[:-1]) / 2, strict=True):
        axes.text(x[1] + 0.03 / side, y, f"{share:.0%}", size=8.5, va="center", **outside)
