"""What the commands share."""

import gc
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from paddle_mnist import runtime
from paddle_mnist.console import shell_words, show_messages
from paddle_mnist.errors import Stopped, UserError

if TYPE_CHECKING:
    from paddle_mnist.checkpoint import Predictor
    from paddle_mnist.results import Trained

INTERRUPTED = 130  # The shell's own exit code for Ctrl-C.


class Command(click.Command):
    """Starts Paddle, and turns a user's mistake into a message."""

    def get_help_option_names(self, ctx: click.Context) -> list[str]:
        return ["-h", "--help"]

    def invoke(self, ctx: click.Context) -> Any:
        try:
            show_messages()
            if not _reads_onnx(ctx):
                with lasting_objects():
                    runtime.start()
                signal.signal(signal.SIGTERM, signal.SIG_DFL)  # Paddle would report it as a crash.
            return super().invoke(ctx)
        except Stopped as stopped:
            code = ["--model", stopped.code] if stopped.code else []
            resume = command_line("train", "--resume", stopped.folder, *code)
            advice = f" To go on:\n  {resume}" if stopped.can_resume else ""
            if runtime.is_writing_rank():
                with suppress(OSError):  # The terminal may be gone.
                    click.echo(f"\n{stopped.summary}{advice}", err=True)
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:
            raise
        except (UserError, OSError) as error:
            raise click.ClickException(str(error)) from None


def _reads_onnx(ctx: click.Context) -> bool:
    path = Path(ctx.params.get("checkpoint") or "").expanduser()
    is_onnx = path.suffix == ".onnx" or (path.name and (path / "inference.onnx").exists())
    return bool(is_onnx) and ctx.command.name in ("infer", "serve")


@contextmanager
def lasting_objects() -> Iterator[None]:
    """Paddle's import makes 200,000 lasting objects; collecting among them only costs time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def command_line(command: str, *arguments: object) -> str:
    """How to call a command in the way that this one was called, safe to paste into a shell."""
    script = Path(sys.argv[0])
    if script.name == "__main__.py":
        start = ["python", "-m", "paddle_mnist", command]
    elif script.suffix == ".py":
        start = ["python", str(script.with_name(f"{command}.py"))]
    else:
        start = ["paddle-mnist", command]
    return shell_words(*start, *arguments)


language_option = click.option(
    "--language",
    type=click.Choice(["en", "zh"], case_sensitive=False),
    help="Of the report and the charts.  [default: your system's]",
)


def model_options(command: Callable) -> Callable:
    """The options that `choose_model` takes."""
    options = [
        click.option(
            "--checkpoint", metavar="PATH", help="A run folder, a .pdparams file or an export."
        ),
        click.option(
            "--model",
            metavar="NAME|FILE.py:Class",
            help="The newest finished run of this model. With --checkpoint: your own network.",
        ),
        click.option(
            "--scaling",
            type=click.Choice(["unit", "signed", "raw", "standard"], case_sensitive=False),
            help="For a bare .pdparams: pixels in 0..1, -1..1, 0..255, or standardised.",
        ),
        click.option(
            "--dataset",
            metavar="NAME|PATH",
            help="What a bare .pdparams was trained on; for eval, the data to evaluate on.",
        ),
        click.option("--device", default="auto", help="cpu, gpu or gpu:N.  [default: GPU if any]"),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def choose_trained(checkpoint: str | None, model: str | None, **options: Any) -> "Trained":
    """Says on stderr which model it is."""
    from paddle_mnist.checkpoint import BUNDLED_READER, newest_run
    from paddle_mnist.config import MODEL_FILE
    from paddle_mnist.using import load

    code = model if model and MODEL_FILE.fullmatch(model) else None
    if checkpoint and model and not code:
        raise UserError("Give --checkpoint or --model NAME, not both.")
    path = Path(checkpoint) if checkpoint else newest_run(model) if model else BUNDLED_READER
    click.echo(f"Model: {'the bundled reader' if path == BUNDLED_READER else path}", err=True)
    return load(path, network=code, **options)


def choose_model(**options: Any) -> "Predictor":
    return choose_trained(**options).model
