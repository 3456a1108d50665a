"""`export`: a model for deployment."""

from typing import Any

import click

from paddle_mnist.cli.options import Command, choose_trained, model_options


@click.command(cls=Command)
@model_options
@click.option(
    "--format",
    type=click.Choice(["paddle", "onnx"], case_sensitive=False),
    default="paddle",
    show_default=True,
)
@click.option("--output", metavar="DIR", required=True, help="A new or empty folder.")
def export(
    checkpoint: str | None, model: str | None, format: str, output: str, **rest: Any
) -> None:
    """Write a Paddle inference model or ONNX, checked against the checkpoint."""
    click.echo(choose_trained(checkpoint, model, **rest).export(output, format))
