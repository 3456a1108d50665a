"""`compare`: a table and overlaid curves for several runs."""

import click

from paddle_mnist.cli.options import Command, language_option


@click.command(cls=Command)
@click.argument("runs", nargs=-1, required=True, metavar="RUN...")
@click.option("--output", metavar="DIR", help="For the report.  [default: output/compare-<N>]")
@language_option
def compare(runs: tuple[str, ...], output: str | None, language: str | None) -> None:
    """Compare runs: accuracy, size, time, the settings that differ, and their curves.

    A RUN is a run folder, or a pattern such as "output/mnist-*".
    """
    from paddle_mnist import api
    from paddle_mnist.files import results_folder

    comparison = api.compare(*runs, language=language)
    report = comparison.save(results_folder(output, "compare"))
    click.echo(comparison)
    click.echo(f"Report: {report}", err=True)
