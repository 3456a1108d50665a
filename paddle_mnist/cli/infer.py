"""`infer`: read pictures and documents."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from paddle_mnist.cli.options import Command, choose_model, model_options
from paddle_mnist.console import table
from paddle_mnist.errors import UserError

if TYPE_CHECKING:
    from paddle_mnist.checkpoint import Predictor
    from paddle_mnist.reading import Field, Reading


@click.command(cls=Command)
@click.argument("pictures", nargs=-1, required=True, metavar="PICTURE|PDF|FOLDER|SAMPLES...")
@model_options
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each page.")
@click.option("--output", metavar="FILE", help="Save the results as a .csv or .xlsx spreadsheet.")
@click.option("--overwrite", is_flag=True, help="Let --output replace a file.")
@click.option(
    "--explain",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Save pictures of the boxes, what the network saw and its top candidates.",
)
def infer(
    pictures: tuple[str, ...],
    as_json: bool,
    output: str | None,
    overwrite: bool,
    folder: Path | None,
    **options: Any,
) -> None:
    """Read handwritten numbers, pages and tables, or name what a picture shows.

    A file of unlabelled samples, such as a competition's test.csv, gives ImageId,Label.
    """
    from paddle_mnist.data.importers.sources import holds_samples
    from paddle_mnist.reading.documents import pictures_in
    from paddle_mnist.reading.spreadsheet import free_output, save_sheet

    if output and any(Path(output).resolve() == Path(given).resolve() for given in pictures):
        raise UserError(f"{output} is what you want read. Choose another --output.")
    if len(pictures) == 1 and not as_json and holds_samples(Path(pictures[0])):
        _submit(choose_model(**options), pictures[0], output, overwrite)
        return
    if output:
        free_output(output, overwrite)
    paths = [path for given in pictures for path in pictures_in(given)]
    tally: Counter[str] = Counter()
    readings = _shown(choose_model(**options), paths, as_json, bool(output), folder, tally)
    if output:
        save_sheet(readings, output, overwrite)
        counts = ", ".join(f"{name}: {tally[name]}" for name in ("pages", "tables", "to check"))
        click.echo(f"Saved {click.format_filename(output)} ({counts})", err=True)
    for _ in readings:
        pass
    if tally["errors"]:
        raise SystemExit(1)


def _submit(model: "Predictor", samples: str, output: str | None, overwrite: bool) -> None:
    from paddle_mnist.reading.submission import predict_samples, submission_text

    labels = predict_samples(model, samples, output, overwrite)
    if output:
        click.echo(f"Saved {click.format_filename(output)} ({len(labels):,} samples)", err=True)
    else:
        click.echo("\n".join(submission_text(labels).splitlines()))


def _shown(
    model: "Predictor",
    paths: list[str],
    as_json: bool,
    is_saved: bool,
    folder: Path | None,
    tally: Counter[str],
) -> Iterator["Reading"]:
    """Read the pages, printing and counting each as it passes."""
    from tqdm import tqdm

    from paddle_mnist.reading import read_all

    pages = {path: _length(path) for path in paths}
    total = sum(pages[path] for path in paths)
    with tqdm(total=total, unit="page", leave=False, disable=True if total == 1 else None) as bar:
        for reading in read_all(model, paths):
            path = reading.path or ""
            name = click.format_filename(path) + f", page {reading.page}" * (pages[path] > 1)
            with bar.external_write_mode():
                if as_json:
                    click.echo(json.dumps(reading.to_json()))
                elif reading.message:
                    click.echo(f"Error: {click.format_filename(reading.message)}", err=True)
                elif not is_saved:
                    click.echo(f"{name}: {_describe(reading)}")
                if folder and not reading.message:
                    _explain(model, reading, folder, is_one_of_many=pages[path] > 1)
            tally.update(pages=1, tables=len(reading.tables), errors=bool(reading.message))
            tally["to check"] += sum(
                len(each.doubts) for each in reading.tables if not each.is_one_field
            )
            tally["to check"] += len(reading.doubtful_fields)
            bar.update()
            yield reading


def _length(path: str) -> int:
    from paddle_mnist.pictures.decode import count_pages

    with suppress(UserError):  # Reading it will give the same message, in its place.
        return count_pages(path)
    return 1


def _describe(reading: "Reading") -> str:
    if reading.status == "blank":
        return "(blank)"
    if any(not each.is_one_field for each in reading.tables):
        return "\n  ".join(_describe_tables(reading))
    verdict = f"({'unsure, ' * (reading.status == 'unsure')}confidence {reading.confidence:.1%})"
    if len(reading.lines) == 1:
        return f"{reading.text}  {verdict}"
    return "\n  ".join([verdict, *reading.text.splitlines()])


def _describe_tables(reading: "Reading") -> Iterator[str]:
    def marked(each: "Field") -> str:
        return each.text + "*" * (each.status == "unsure" and each.text != "?")

    yield "(* is unsure, ? is not a number, _ is empty)"
    for number, each in enumerate(reading.tables, 1):
        yield f"table {number}:"
        rows = [[marked(cell) or "_" for cell in row] for row in each.rows]
        yield from (f"  {line}" for line in table(rows).splitlines())
    if reading.lines:
        yield "outside the tables:"
        yield from (f"  {' '.join(map(marked, line))}" for line in reading.lines)


def _explain(model: "Predictor", reading: "Reading", folder: Path, is_one_of_many: bool) -> None:
    from paddle_mnist.pictures.decode import decode
    from paddle_mnist.reading.explain import explain

    path = Path(reading.path or "")
    target = _free_name(folder, path.stem + f"-page{reading.page}" * is_one_of_many)
    explain(decode(path, page=reading.page), reading, model.info.class_names).save(target)
    click.echo(f"Saved {click.format_filename(target)}", err=True)


def _free_name(folder: Path, stem: str) -> Path:
    """Pictures from different folders may share a name; none overwrites another."""
    from paddle_mnist.reading.documents import EXPLAINED

    folder.mkdir(parents=True, exist_ok=True)
    target, number = folder / f"{stem}{EXPLAINED}", 1
    while target.exists():
        number += 1
        target = folder / f"{stem}-{number}{EXPLAINED}"
    return target
