"""The benchmark command."""

import click

from benchmarks import accuracy, interfaces, kernels, reading, serving, sheets, speed


@click.group(
    commands={
        "fast": speed.fast,
        "epochs": speed.epochs,
        "engines": speed.engines,
        "kernels": kernels.kernels,
        "tuned": accuracy.tuned,
        "tutorials": accuracy.tutorials,
        "finetune": accuracy.finetune,
        "commands": interfaces.commands,
        "scale": interfaces.scale,
        "data": interfaces.data,
        "reading": reading.main,
        "tables": sheets.tables,
        "serve": serving.serve,
    },
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.pass_context
def benchmark(context: click.Context) -> None:
    """Measure the figures in the docs. Without a command, `fast` runs. Keep the machine quiet."""
    if context.invoked_subcommand is None:
        context.invoke(speed.fast)
