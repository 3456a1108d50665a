"""`eval`: report and charts for a checkpoint."""

import json
from typing import Any

import click

from paddle_mnist.cli.options import Command, choose_trained, language_option, model_options
from paddle_mnist.console import shell_words, table

# What a run's own record adds to the report.
SHARES = ("test_accuracy", "right_and_sure", "unsure", "wrong_yet_sure")  # A reader has all four.
OF_TRAINING = (
    *("curve", "validations", "validation_accuracy", "train_seconds"),
    *("steps", "kept_step", "adaptations", "layers"),
)


@click.command("eval", cls=Command)
@model_options
@click.option("--json", "as_json", is_flag=True, help="Print the figures as one JSON object.")
@click.option("--output", metavar="DIR", help="For the report.  [default: output/eval-<name>]")
@language_option
def evaluate(as_json: bool, output: str | None, language: str | None, **options: Any) -> None:
    """Evaluate a model on a test set, and write charts and a report."""
    from paddle_mnist.evaluation.origin import PROGRAM, Origin
    from paddle_mnist.evaluation.report import write_results
    from paddle_mnist.files import results_folder
    from paddle_mnist.results import Run

    trained = choose_trained(**options)
    evaluation, info = trained.evaluate(options["dataset"]), trained.model.info
    folder = results_folder(output, f"eval-{trained.path.resolve().stem}")

    origin, training = Origin({"model": info.model, "scaling": info.scaling}, []), {}
    if isinstance(trained, Run):
        origin = Origin.of_run(trained.config, trained.path)
        training = {key: trained.metrics[key] for key in OF_TRAINING if key in trained.metrics}
    asked = {"checkpoint": options["checkpoint"] or trained.path}
    asked |= {key: options[key] for key in ("scaling", "dataset") if options[key]}
    asked |= {"model": options["model"]} if options["model"] and options["checkpoint"] else {}
    flags = [word for key, value in asked.items() for word in (f"--{key}", value)]
    tested = {"test_dataset": options["dataset"]} if options["dataset"] else {}
    origin = Origin(
        {"checkpoint": asked["checkpoint"], **origin.settings, **tested},
        [*origin.commands, shell_words(*PROGRAM, "eval", *flags)],
    )
    write_results(folder, evaluation, trained.model, training, origin, language)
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
    shares = {key: figures[key] for key in SHARES if key in figures}
    totals = (f"{key.replace('_', ' ')} {share:.2%}" for key, share in shares.items())
    return "\n".join([table([header, *rows]), "", *totals])
