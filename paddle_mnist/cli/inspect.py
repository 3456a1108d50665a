"""`inspect`: the course's debugging aids."""

import click

from paddle_mnist.cli.options import Command, choose_trained


@click.command(cls=Command)
@click.option("--model", metavar="NAME|FILE.py:Class", help="An untrained network.  [default: fc]")
@click.option("--checkpoint", metavar="PATH", help="A trained network instead.")
@click.option("--dataset", metavar="NAME|PATH", default="mnist", show_default=True)
@click.option("--output", metavar="DIR", help="For the grid.  [default: output/inspect-<N>]")
def inspect(model: str | None, checkpoint: str | None, dataset: str, output: str | None) -> None:
    """Print each layer's shapes and value ranges for a batch, and draw a grid of samples."""
    from paddle_mnist import api
    from paddle_mnist.files import results_folder, write_atomically

    if checkpoint:
        trained = choose_trained(checkpoint, model, dataset=dataset)
        click.echo(api.inspect(trained.network, dataset, trained.model.info.scaling))
    else:
        click.echo(api.inspect(model or "fc", dataset))
    grid = results_folder(output, "inspect") / "samples.png"
    write_atomically(grid, api.show_samples(dataset).png())
    click.echo(f"Samples: {grid}", err=True)
