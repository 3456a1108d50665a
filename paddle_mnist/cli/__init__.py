"""The commands: option parsing and printing. Each imports its work only when it runs."""

import click

from paddle_mnist.cli import compare, evaluate, export, infer, inspect, serve, train
from paddle_mnist.version import __version__

main = click.Group(
    "paddle-mnist",
    [
        train.train,
        evaluate.evaluate,
        infer.infer,
        compare.compare,
        inspect.inspect,
        export.export,
        serve.serve,
    ],
    help="Train, compare and use handwritten-digit models with PaddlePaddle.",
    context_settings={"help_option_names": ["-h", "--help"]},
)
click.version_option(__version__)(main)
