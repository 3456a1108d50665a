"""Readings as the rows of a spreadsheet, and those as a CSV or XLSX file."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageOps

from paddle_mnist.errors import UserError
from paddle_mnist.files import write_atomically
from paddle_mnist.reading.result import UNKNOWN, Field, Reading

HEADINGS = ("file", "page", "table", "row", "status", "note")
# More than 9 digits are an ID, not an amount. After a comma, three digits may be thousands.
NUMBER = re.compile(r"(-?(?:0|[1-9][0-9]{0,8}))(?:\.([0-9]{1,6})|,([0-9]{1,2}))?(%?)")
# A whole number may close as "85." or "120.-" do. As text, a sum would pass it over.
FLOURISH = re.compile(r"^(-?[0-9]+)[.,][-=]?$")
FORMULA = re.compile(r"(?!-[0-9]+([.,][0-9]+)?%?\Z)\s*[-=+@].|[\t\r]", re.DOTALL)
TO_CHECK, WORDS = "#FFE066", "#FFF8DC"  # Unsure cells are yellow; names and headings, pale.
PICTURE_SIZE, PADDING = (160, 32), 3  # pixels on the screen
SHARPNESS = 2  # So many times as many are stored, for zooming in.
MOST_LETTERS = 50  # A column is no wider.


class _Picture(NamedTuple):
    png: bytes
    width: int


@dataclass(frozen=True)
class _Row:
    place: list[str | int]  # a value for each of the headings
    texts: list[str] = field(default_factory=list)
    fills: dict[int, str] = field(default_factory=dict)  # by index into `texts`, as below
    pictures: dict[int, _Picture] = field(default_factory=dict)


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
        fills = {at: WORDS for at, cell in enumerate(cells) if cell.status == "unsure"}
        fills |= dict.fromkeys(doubts, TO_CHECK)
        pictures = {
            at: _thumbnail(cell.cut.pixels)
            for at, cell in enumerate(cells)
            if with_pictures and cell.cut and UNKNOWN in cell.text
        }
        return _Row([*place, status, note], [cell.text for cell in cells], fills, pictures)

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


def _thumbnail(pixels: np.ndarray) -> _Picture:
    image, file = Image.fromarray(pixels).convert("L"), io.BytesIO()
    scale = min(PICTURE_SIZE[0] / image.width, PICTURE_SIZE[1] / image.height)
    width, height = (max(1, round(scale * side)) for side in image.size)
    sharp = image.resize((SHARPNESS * width, SHARPNESS * height))
    ImageOps.autocontrast(sharp, cutoff=(1, 40)).save(file, "PNG", compress_level=1)
    return _Picture(file.getvalue(), width)


def _xlsx(rows: list[_Row]) -> bytes:
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:

        @cache
        def style(shown: str = "General", fill: str | None = None, bold: bool = False) -> Any:
            looks = {"num_format": shown, "align": "center", "valign": "vcenter", "bold": bold}
            return book.add_format(looks | ({"bg_color": fill} if fill else {}))

        sheet = book.add_worksheet("readings")
        headings, widths = _as_lists(rows)[0], _widths(rows)
        sheet.write_row(0, 0, headings, style(bold=True))
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(rows), len(headings) - 1)
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        for x, width in enumerate(widths):
            sheet.set_column_pixels(x, x, width)
        for y, row in enumerate(rows, 1):
            for x, value in enumerate(row.place):
                _write(sheet, y, x, value, style())
            for at, text in enumerate(row.texts):
                number, shown = _as_number(text)
                content = text if number is None else number
                _write(sheet, y, len(HEADINGS) + at, content, style(shown, row.fills.get(at)))
            for at, picture in row.pictures.items():
                x = len(HEADINGS) + at
                sheet.set_row_pixels(y, PICTURE_SIZE[1] + 2 * PADDING)
                placing = {
                    "image_data": io.BytesIO(picture.png),
                    "x_scale": 1 / SHARPNESS,
                    "y_scale": 1 / SHARPNESS,
                    "x_offset": (widths[x] - picture.width) // 2,
                    "y_offset": PADDING,
                    "object_position": 1,  # It goes with its row when rows are sorted or filtered.
                }
                sheet.insert_image(y, x, "cell.png", placing)
    return file.getvalue()


def _write(sheet: Any, y: int, x: int, value: str | float, style: Any) -> None:
    """XlsxWriter's own `write` would make formulas and links of some texts."""
    if value == "":
        sheet.write_blank(y, x, None, style)
    else:
        (sheet.write_string if isinstance(value, str) else sheet.write_number)(y, x, value, style)


def _widths(rows: list[_Row]) -> list[int]:
    """In pixels, with room for the filter's button. A Chinese character is two letters wide."""
    columns = zip(*_as_lists(rows), strict=True)
    letters = [max(len(str(value).encode("gbk", "replace")) for value in each) for each in columns]
    widths = [24 + 7 * min(count, MOST_LETTERS) for count in letters]
    for row in rows:
        for at, picture in row.pictures.items():
            x = len(HEADINGS) + at
            widths[x] = max(widths[x], picture.width + 2 * PADDING)
    return widths


def _as_number(text: str) -> tuple[float | None, str]:
    """Its value, unless that would change what it says; and the format that shows it as written."""
    if not (match := NUMBER.fullmatch(FLOURISH.sub(r"\1", text))):
        # A number that is typed over `?` or into an empty cell must be a number.
        return None, "General" if text in ("", UNKNOWN) else "@"
    whole, decimals, percent = match[1], match[2] or match[3] or "", match[4]
    value = float(f"{whole}.{decimals}0e{-2 if percent else 0}")
    if not percent and not decimals.endswith("0"):
        return value, "General"
    return value, f"0{'.' * bool(decimals)}{'0' * len(decimals)}{percent}"
