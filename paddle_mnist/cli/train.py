"""`train`: train, test once, and write the run folder."""

from os.path import relpath
from typing import Any

import click

from paddle_mnist.cli.options import (
    INTERRUPTED,
    Command,
    command_line,
    language_option,
    lasting_objects,
)
from paddle_mnist.errors import Stopped, UserError
from paddle_mnist.runtime import is_writing_rank

WATCH = "visualdl --logdir log --disable-telemetry"


@click.command(cls=Command)
@click.option(
    "--model",
    metavar="NAME|FILE.py:Class",
    help="linear, softmax, fc (default), bpnn, cnn, deep_cnn, course_cnn, lenet, lstm, fast, best "
    "or reader, with its tuned recipe; or a Layer of your own.",
)
@click.option(
    "--dataset", metavar="NAME|PATH", help="mnist (default), fashion, kmnist, emnist-*, or a path."
)
@click.option("--engine", metavar="loop|fit", help="Our own loop (default), or paddle.Model.fit.")
@click.option("-c", "--config", metavar="FILE", help="A YAML file, in place of the tuned recipe.")
@click.option("-o", "--override", multiple=True, metavar="KEY=VALUE", help="Change one setting.")
@click.option("--epochs", type=float, metavar="N", help="May be a fraction.")
@click.option("--lr", "learning_rate", type=float, metavar="RATE", help="The learning rate.")
@click.option("--batch-size", type=int, metavar="N")
@click.option("--seed", type=int, metavar="N")
@click.option("--device", metavar="D", help="cpu, gpu or gpu:N.  [default: GPU if any]")
@click.option("--output", metavar="DIR", help="The run folder.  [default: output/<run name>]")
@click.option("--resume", metavar="DIR", help="Finish an interrupted run.")
@click.option("--init", metavar="CHECKPOINT", help="Fine-tune a trained model.")
@click.option(
    "--sweep",
    multiple=True,
    metavar="KEY=A,B",
    help="Train once for each value, and compare. Repeat it to try every combination.",
)
@language_option
def train(override: tuple[str, ...], sweep: tuple[str, ...], **flags: Any) -> None:
    """Train a model, test it once, and write a run folder with charts and a report."""
    with lasting_objects():
        import paddle_mnist.runs.run  # noqa: F401 (It brings matplotlib and VisualDL.)
        from paddle_mnist import api
        from paddle_mnist.recipes import parse_override

    given = {name: value for name, value in flags.items() if value is not None}
    given["overrides"] = dict(map(parse_override, override))
    if sweep:
        _sweep(sweep, given)
        return
    run = api.train(**given)
    if is_writing_rank():
        folder = flags["output"] or flags["resume"] or relpath(run.path)
        click.echo(run)
        click.echo(
            f"\nReport:  {folder}/report.html\n"
            f"Watch:   {WATCH}\n"
            f"Read:    {command_line('infer', 'img.png', '--checkpoint', folder)}",
            err=True,
        )


def _sweep(texts: tuple[str, ...], given: dict[str, Any]) -> None:
    from paddle_mnist import api
    from paddle_mnist.runs.sweep import parse_sweep

    if "resume" in given:
        raise UserError("Leave out --resume: the same sweep, run again, goes on where it stopped.")
    try:
        comparison = api.sweep(grid=parse_sweep(texts), **given)
    except Stopped as stopped:
        click.echo(f"\n{stopped.summary} To go on, run the same command again.", err=True)
        raise click.exceptions.Exit(INTERRUPTED) from None
    click.echo(comparison)
    click.echo(f"\nReport:  {comparison.report}\nWatch:   {WATCH}", err=True)
