"""`inspect`: the course's debugging aids."""

from functools import partial

import click

from paddle_mnist.cli.options import Command, choose_trained, language_option
from paddle_mnist.errors import UserError


@click.command(cls=Command)
@click.argument("picture", required=False)
@click.option("--model", metavar="NAME|FILE.py:Class", help="An untrained network.  [default: fc]")
@click.option("--checkpoint", metavar="PATH", help="A trained network instead.")
@click.option("--dataset", metavar="NAME|PATH", help="[default: the checkpoint's own, or mnist]")
@click.option("--output", metavar="DIR", help="For the charts.  [default: output/inspect-<N>]")
@language_option
def inspect(
    picture: str | None,
    model: str | None,
    checkpoint: str | None,
    dataset: str | None,
    output: str | None,
    language: str | None,
) -> None:
    """Print each layer's shapes and value ranges, and draw what goes on inside the network.

    PICTURE is a file of your own, or the index of a test sample as a report gives it.
    """
    from paddle_mnist import api
    from paddle_mnist.files import results_folder, write_atomically

    network = choose_trained(checkpoint, model, dataset=dataset) if checkpoint else model or "fc"
    chosen = int(picture) if picture and picture.isdecimal() else picture
    inspection = api.inspect(network, dataset, picture=chosen, language=language)
    folder = results_folder(output, "inspect")
    click.echo(inspection)
    plots = {
        "feature_maps": inspection.plot_feature_maps,
        "kernels": inspection.plot_kernels,
        "saliency": inspection.plot_saliency,
    }
    info = None if isinstance(network, str) else network.model.info
    if source := dataset or (info.dataset if info and info.kind != "lines" else "mnist"):
        plots["samples"] = partial(api.show_samples, source, language=language)
    for name, plot in plots.items():
        try:
            write_atomically(folder / f"{name}.png", plot().png())
            click.echo(f"Chart: {folder / name}.png", err=True)
        except UserError as error:
            click.echo(f"No {name}.png. {error}", err=True)
