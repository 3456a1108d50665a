"""Readings as the rows of a spreadsheet, and those as a CSV or XLSX file."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from paddle_mnist.errors import UserError
from paddle_mnist.files import write_atomically
from paddle_mnist.reading.result import UNKNOWN, Field, Reading

HEADINGS = ("file", "page", "table", "row", "status", "note")
# More than 9 digits are an ID, not an amount. After a comma, three digits may be thousands.
NUMBER = re.compile(r"(-?(?:0|[1-9][0-9]{0,8}))(?:\.([0-9]{1,6})|,([0-9]{1,2}))?(%?)")
FORMULA = re.compile(r"(?!-[0-9]+([.,][0-9]+)?%?\Z)\s*[-=+@].|[\t\r]", re.DOTALL)
UNSURE_FILL = "#FFE699"
PICTURE_SIZE = 150, 28  # pixels on the screen; twice as many are stored, for zooming in


@dataclass(frozen=True)
class _Row:
    place: list[str | int]  # a value for each of the headings
    texts: list[str] = field(default_factory=list)
    unsure: Sequence[int] = ()  # indices into `texts`, as are the keys below
    pictures: dict[int, bytes] = field(default_factory=dict)


def sheet_rows(readings: Iterable[Reading] | Reading) -> list[list[str | int]]:
    """The headings, then a row for each row of a table and for each loose field."""
    return _as_lists(list(_rows(readings, with_pictures=False)))


def save_sheet(
    readings: Iterable[Reading] | Reading, path: str | Path, overwrite: bool = False
) -> Path:
    """Write `sheet_rows` as a .csv or .xlsx file."""
    path = free_output(path, overwrite)
    content = sheet_bytes(readings, path.suffix.lower())
    write_atomically(free_output(path, overwrite), content)  # The reading may have taken long.
    return path


def free_output(
    path: str | Path, overwrite: bool, suffixes: Sequence[str] = (".csv", ".xlsx")
) -> Path:
    path = Path(path).expanduser()
    if path.suffix.lower() not in suffixes:
        raise UserError(f"{path} must end in {' or '.join(suffixes)}.")
    if path.is_dir() or (path.exists() and not overwrite):
        raise UserError(
            f"{path} exists. Choose another name, or ask to overwrite it (--overwrite)."
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def sheet_bytes(readings: Iterable[Reading] | Reading, suffix: str) -> bytes:
    if suffix == ".xlsx":
        return _xlsx(list(_rows(readings, with_pictures=True)))
    # Without the byte order mark, Excel takes the file for GBK or Latin-1.
    return csv_text(sheet_rows(readings)).encode("utf-8-sig")


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    """A text that a spreadsheet program would run as a formula gets a ' before it."""
    file = io.StringIO()
    safe = ([f"'{value}" if FORMULA.match(str(value)) else value for value in row] for row in rows)
    csv.writer(file).writerows(safe)
    return file.getvalue()


def _rows(readings: Iterable[Reading] | Reading, with_pictures: bool) -> Iterator[_Row]:
    def row(place: list[str | int], cells: list[Field], doubts: list[int]) -> _Row:
        is_written = any(cell.text for cell in cells)
        status = "unsure" if doubts else "ok" if is_written else "blank"
        note = f"check {' '.join(f'c{at + 1}' for at in doubts)}" if doubts else ""
        unsure = [at for at, cell in enumerate(cells) if cell.status == "unsure"]
        pictures = {
            at: _png(cell.cut.pixels)
            for at, cell in enumerate(cells)
            if with_pictures and cell.cut and UNKNOWN in cell.text
        }
        return _Row([*place, status, note], [cell.text for cell in cells], unsure, pictures)

    for reading in [readings] if isinstance(readings, Reading) else readings:
        page: list[str | int] = [_printable(reading.path or ""), reading.page]
        tables = [table for table in reading.tables if not table.is_one_field]
        for number, table in enumerate(tables, 1):
            doubts = table.doubts
            for y, cells in enumerate(table.rows):
                columns = [x for x in range(len(cells)) if (y, x) in doubts]
                yield row([*page, number, y + 1], cells, columns)
        for number, line in enumerate(reading.lines, 1):
            for each in line:
                yield row([*page, "", number], [each], [0] * (each.status == "unsure"))
        if not tables and not reading.fields:
            yield _Row([*page, "", "", reading.status, _printable(reading.message or "")])


def _printable(text: str) -> str:
    """A file's name may hold bytes that are no text."""
    return text.encode(errors="replace").decode()


def _as_lists(rows: list[_Row]) -> list[list[str | int]]:
    width = max([1, *(len(row.texts) for row in rows)])
    headings: list[str | int] = [*HEADINGS, *(f"c{at + 1}" for at in range(width))]
    return [headings, *([*r.place, *r.texts, *[""] * (width - len(r.texts))] for r in rows)]


def _png(pixels: np.ndarray) -> bytes:
    image, file = Image.fromarray(pixels), io.BytesIO()
    scale = 2 * min(PICTURE_SIZE[0] / image.width, PICTURE_SIZE[1] / image.height)
    size = max(1, round(scale * image.width)), max(1, round(scale * image.height))
    image.convert("L").resize(size).save(file, "PNG", compress_level=1)
    return file.getvalue()


def _xlsx(rows: list[_Row]) -> bytes:
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet, styles = book.add_worksheet("readings"), {}

        def style(shown: str, is_unsure: bool = False) -> Any:
            if (shown, is_unsure) not in styles:
                fill = {"bg_color": UNSURE_FILL} if is_unsure else {}
                styles[shown, is_unsure] = book.add_format(
                    {"num_format": shown, "valign": "vcenter", **fill}
                )
            return styles[shown, is_unsure]

        headings, *values = _as_lists(rows)
        sheet.write_row(0, 0, headings, book.add_format({"bold": True, "bottom": 1}))
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(rows), len(headings) - 1)
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        for x, column in enumerate(zip(headings, *values, strict=True)):
            longest = min(max(len(str(value).encode("gbk", "replace")) for value in column), 40)
            has_pictures = any(x - len(HEADINGS) in row.pictures for row in rows)
            sheet.set_column_pixels(
                x, x, max(28 + 7 * longest, has_pictures * (PICTURE_SIZE[0] + 4))
            )
        for y, row in enumerate(rows, 1):
            for x, value in enumerate(row.place):
                if value != "":
                    write = sheet.write_number if isinstance(value, int) else sheet.write_string
                    write(y, x, value, style("General"))
            for at, text in enumerate(row.texts):
                x, (number, shown) = len(HEADINGS) + at, _as_number(text)
                write = sheet.write_string if number is None else sheet.write_number
                write = write if text else sheet.write_blank
                write(y, x, text if number is None else number, style(shown, at in row.unsure))
            for at, picture in row.pictures.items():
                sheet.set_row_pixels(y, PICTURE_SIZE[1] + 4)
                options = {"x_scale": 0.5, "y_scale": 0.5, "x_offset": 2, "y_offset": 2}
                # Position 1 makes the picture go with its row when rows are sorted or filtered.
                options |= {"object_position": 1, "image_data": io.BytesIO(picture)}  # type: ignore[dict-item]
                sheet.insert_image(y, len(HEADINGS) + at, "cell.png", options)
    return file.getvalue()


def _as_number(text: str) -> tuple[float | None, str]:
    """Its value, unless that would change what it says; and the format that shows it as written."""
    if not (match := NUMBER.fullmatch(text)):
        # A number that is typed over `?` or into an empty cell must be a number.
        return None, "General" if text in ("", UNKNOWN) else "@"
    whole, decimals, percent = match[1], match[2] or match[3] or "", match[4]
    value = float(f"{whole}.{decimals}0e{-2 if percent else 0}")
    if not percent and not decimals.endswith("0"):
        return value, "General"
    return value, f"0{'.' * bool(decimals)}{'0' * len(decimals)}{percent}"
