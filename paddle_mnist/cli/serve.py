"""`serve`: the drawing pad and its HTTP endpoint."""

import sys
import webbrowser
from typing import Any

import click

from paddle_mnist.cli.options import Command, choose_model, model_options


@click.command(cls=Command)
@model_options
@click.option("--port", type=click.IntRange(0, 65535), default=8050, show_default=True)
@click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 lets others in.")
@click.option("--open/--no-open", "open_page", default=None, help="Open the page in a browser.")
def serve(port: int, host: str, open_page: bool | None, **options: Any) -> None:
    """Serve a page on which to draw numbers or check photos and PDFs, and POST /predict."""
    from paddle_mnist.deploy.listening import make_server

    name = options["checkpoint"] or options["model"] or "reader"
    server, address = make_server(host, port, name, choose_model(**options))
    click.echo(f"The drawing pad is at {address} (Ctrl-C stops it)", err=True)
    if sys.stdin.isatty() if open_page is None else open_page:
        webbrowser.open(address)
    server.run()
