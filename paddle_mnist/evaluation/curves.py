"""Charts of training: one run's curves, and those of several runs laid over each other."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, PercentFormatter

from paddle_mnist.evaluation.canvas import BLUE, ORANGE, PANEL, Chart, new_chart
from paddle_mnist.evaluation.charts import Metrics
from paddle_mnist.evaluation.fonts import Lettering

MOST_CURVES = 10  # That many colours can be told apart.
FEW_POINTS = 30  # These get a marker each.


def curves_chart(metrics: Metrics, language: str | None = None) -> Chart:
    letters, chart = Lettering(language), new_chart(PANEL - 0.6, 2.9, columns=3)
    for place, key in enumerate(("loss", "accuracy", "learning_rate")):
        axes = _panel(chart, place, letters.say(key.replace("_", " ")), letters)
        _plot(axes, [metrics["curve"]], key, color=BLUE, label=letters.say("training"))
        if key != "learning_rate" and metrics["validations"]:
            label = letters.say("validation")
            _plot(axes, [metrics["validations"]], key, color=ORANGE, label=label)
    chart.axes[0].legend(frameon=False, loc="upper right", prop={"family": letters.families})
    chart.axes[1].yaxis.set_major_formatter(PercentFormatter(1))
    return chart


def comparison_chart(
    groups: Sequence[tuple[str, str, Sequence[Metrics]]], title: str, letters: Lettering
) -> Chart:
    """Each group is a name, its result and its runs: a line at their mean, in their range."""
    say, chart = letters.say, new_chart(PANEL, 3.1, rows=2, columns=2)
    names = letters.names([name for name, *_ in groups], range(len(groups)), PANEL - 1.9)
    training = _panel(chart, 0, say("training loss"), letters)
    both = _panel(chart, 2, say("loss: validation (solid), training (dashed)"), letters)
    accuracy = _panel(chart, 3, say("validation accuracy"), letters)
    for number, (_, _, runs) in enumerate(groups):
        curves, validations = ([run[key] for run in runs] for key in ("curve", "validations"))
        colour = f"C{number}"
        _plot(training, curves, "loss", color=colour)
        _plot(both, curves, "loss", band=False, color=colour, linestyle="--", linewidth=0.8)
        _plot(both, validations, "loss", color=colour)
        _plot(accuracy, validations, "accuracy", color=colour)
    accuracy.yaxis.set_major_formatter(PercentFormatter(1))
    _spread_small_losses(training)
    # The first steps' high losses would squeeze what this panel is for: a validation that turns up.
    later = [y for line in both.lines[1::2] for y in _without_start(line.get_ydata())]
    both.set_ylim(0, 1.5 * max(later, default=0) or None)

    key = chart.panel(0.1, 0.1, place=1)
    key.set_axis_off()
    chart.headline(key, title, letters)
    key.set(xlim=(0, 1), ylim=(MOST_CURVES, -0.7))
    for row, (_, result, _) in enumerate(groups):
        key.plot([0.01, 0.08], [row, row], color=f"C{row}", linewidth=3)
        key.text(0.1, row, names[row], va="center", **letters.style)
        key.text(1, row, result, ha="right", va="center")
    return chart


def _panel(chart: Chart, place: int, title: str, letters: Lettering) -> Axes:
    axes = chart.panel(left=0.7, bottom=0.55, place=place)
    chart.headline(axes, title, letters)
    axes.set_xlabel(letters.say("step"), **letters.style)
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.grid(alpha=0.25)
    return axes


def _plot(
    axes: Axes, runs: Sequence[Sequence[Mapping]], key: str, band: bool = True, **style: Any
) -> None:
    """The steps that all the runs have; one of them may have stopped early."""
    by_step = [{point["step"]: point[key] for point in points} for points in runs]
    steps = [step for step in by_step[0] if all(step in each for each in by_step)]
    values = np.array([[each[step] for step in steps] for each in by_step])
    marker = "." if band and len(steps) <= FEW_POINTS else ""
    axes.plot(steps, values.mean(axis=0), marker=marker, **style)
    if band and len(runs) > 1:
        lowest, highest = values.min(axis=0), values.max(axis=0)
        axes.fill_between(steps, lowest, highest, color=style["color"], alpha=0.15, linewidth=0)


def _without_start(values: Any) -> Any:
    return values[len(values) // 10 :]


def _spread_small_losses(axes: Axes) -> None:
    """A logarithmic axis, if the losses span more than a factor of ten."""
    lowest, highest = axes.dataLim.intervaly
    if 0 < 10 * lowest < highest:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1,) if highest > 1000 * lowest else (1, 3)))
        axes.yaxis.set_minor_locator(NullLocator())
        axes.yaxis.set_major_formatter("{x:g}")
