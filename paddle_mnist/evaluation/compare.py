"""Several runs side by side."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from paddle_mnist.checkpoint.loading import CONFIG_FILE, read_metrics
from paddle_mnist.config import REPLACED_BY
from paddle_mnist.console import table
from paddle_mnist.errors import UserError
from paddle_mnist.evaluation.charts import Chart, comparison_chart
from paddle_mnist.recipes import resolve

DEPENDENT = {key for keys in REPLACED_BY.values() for key in keys}


class Comparison:
    """Prints as a table; `plot()` overlays the curves."""

    def __init__(self, folders: Sequence[Path]) -> None:
        folders = list(dict.fromkeys(folders))
        if not folders:
            raise UserError("Name the runs to compare.")
        names = [folder.resolve().name for folder in folders]
        if len(set(names)) < len(names):
            names = [str(folder) for folder in folders]
        self.metrics = dict(zip(names, map(read_metrics, folders), strict=True))
        settings = [resolve(folder / CONFIG_FILE).in_effect() for folder in folders]
        keys = dict.fromkeys(key for each in settings for key in each)
        differing = [key for key in keys if _differs(key, settings)]

        self.rows = [["run", "validation", "test", "parameters", "seconds", *differing]]
        for (name, metrics), each in zip(self.metrics.items(), settings, strict=True):
            validation = metrics["validation_accuracy"]
            figures = [
                "–" if validation is None else f"{validation:.2%}",
                f"{metrics['test_accuracy']:.2%}",
                f"{metrics['parameters']:,}",
                f"{metrics['train_seconds']:.1f}",
            ]
            values = ("–" if each.get(key) is None else str(each[key]) for key in differing)
            self.rows.append([name, *figures, *values])

    def plot(self) -> Chart:
        return comparison_chart(self.metrics)

    def __repr__(self) -> str:
        return table(self.rows)

    def _repr_html_(self) -> str:
        header, *rows = ([escape(cell) for cell in row] for row in self.rows)
        body = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows)
        return f"<table><tr><th>{'</th><th>'.join(header)}</th></tr>{body}</table>"


def _differs(key: str, settings: list[dict]) -> bool:
    """That Adam has a `beta2` and SGD has none is no difference of its own."""
    values = [each.get(key) for each in settings if key in each or key not in DEPENDENT]
    return any(value != values[0] for value in values)
