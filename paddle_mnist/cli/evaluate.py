"""`eval`: report and charts for a checkpoint."""

import json
from typing import Any

import click

from paddle_mnist.cli.options import Command, choose_trained, model_options
from paddle_mnist.console import table


@click.command("eval", cls=Command)
@model_options
@click.option("--json", "as_json", is_flag=True, help="Print the figures as one JSON object.")
@click.option("--output", metavar="DIR", help="For the report.  [default: output/eval-<name>]")
def evaluate(
    checkpoint: str | None, model: str | None, as_json: bool, output: str | None, **options: Any
) -> None:
    """Evaluate a model on a test set, and write charts and a report."""
    from paddle_mnist.evaluation.report import write_results
    from paddle_mnist.files import results_folder
    from paddle_mnist.results import Run

    trained = choose_trained(checkpoint, model, **options)
    evaluation, info = trained.evaluate(options["dataset"]), trained.model.info
    folder = results_folder(output, f"eval-{trained.path.resolve().stem}")
    record = trained.metrics if isinstance(trained, Run) else {}
    training = {key: record[key] for key in ("curve", "validations") if record}
    settings = {
        "checkpoint": trained.path,
        "model": info.model,
        "scaling": info.scaling,
        "dataset": options["dataset"] or info.dataset,
    }
    write_results(folder, evaluation, info, training, settings)
    figures = evaluation.figures()
    click.echo(json.dumps(figures) if as_json else _as_text(figures))
    click.echo(f"Report: {folder / 'report.html'}", err=True)


def _as_text(figures: dict[str, Any]) -> str:
    columns = [figures[key] for key in ("class_names", "support", "precision", "recall", "f1")]
    rows = [
        [name, str(count), *("none" if share is None else f"{share:.2%}" for share in shares)]
        for name, count, *shares in zip(*columns, strict=True)
    ]
    header = ["class", "samples", "precision", "recall", "F1"]
    return f"{table([header, *rows])}\n\ntest accuracy {figures['test_accuracy']:.2%}"
