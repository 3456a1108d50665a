"""What the pad needs for checking a page, and what becomes of the checked pages."""

import csv
import io
import re
import zipfile
from base64 import b64encode
from typing import Any, TypeVar

import cv2
import numpy as np
from pydantic import Base64Bytes, BaseModel, TypeAdapter, ValidationError

from paddle_mnist.errors import UserError
from paddle_mnist.pictures.cuts import Cut
from paddle_mnist.pictures.decode import Photo, decode
from paddle_mnist.reading import Field, Reading, Table
from paddle_mnist.reading.result import UNKNOWN
from paddle_mnist.reading.spreadsheet import sheet_bytes

NUMERIC = re.compile(r"[0-9.,/:+=()%-]+")  # What the reader can learn; anything else is a `?`.
CROP_PIXELS = 100_000  # A cell needs no more.
NOWHERE = (0, 0, 0, 0)

Parsed = TypeVar("Parsed")


def data_url(pixels: np.ndarray, format: str) -> str:
    pixels = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    quality = [cv2.IMWRITE_JPEG_QUALITY, 85] if format == "jpeg" else []
    content = cv2.imencode(f".{format}", pixels, quality)[1].tobytes()
    return f"data:image/{format};base64,{b64encode(content).decode()}"


def page_to_check(reading: Reading, photo: Photo) -> dict[str, Any]:
    """The picture as it was decoded, and grids of cells: one for each table, one for the fields."""

    def cell(field: Field, is_doubt: bool) -> dict[str, Any]:
        assert field.cut
        corners = field.cut.corners().round(1).tolist()
        return {
            "text": field.text,
            "confidence": field.confidence,
            "doubt": is_doubt,
            "corners": corners,
        }

    grids = []
    for table in reading.tables:
        if not table.is_one_field:
            doubts = table.doubts
            rows = [
                [cell(each, (y, x) in doubts) for x, each in enumerate(row)]
                for y, row in enumerate(table.rows)
            ]
            grids.append({"is_table": True, "rows": rows})
    if reading.lines:
        doubts_outside = {id(each) for each in reading.doubtful_fields}
        rows = [[cell(each, id(each) in doubts_outside) for each in line] for line in reading.lines]
        grids.append({"is_table": False, "rows": rows})
    picture = data_url(photo.pixels, "jpeg")
    return {"picture": picture, "size": photo.size, "turned": reading.turned, "grids": grids}


class _Cell(BaseModel):
    text: str
    confidence: float = 1
    picture: Base64Bytes | None = None

    def as_field(self) -> Field:
        cut = Cut(decode(self.picture, CROP_PIXELS).pixels) if self.picture else None
        return Field(self.text, self.confidence, NOWHERE, cut=cut)


class _Grid(BaseModel):
    is_table: bool
    rows: list[list[_Cell]]


class _Page(BaseModel):
    path: str
    page: int
    message: str | None = None
    grids: list[_Grid] = []

    def as_reading(self) -> Reading:
        reading = Reading(self.path, message=self.message, page=self.page)
        for grid in self.grids:
            rows = [[cell.as_field() for cell in row] for row in grid.rows]
            if not grid.is_table:
                reading.lines += rows
            elif len(set(map(len, rows))) == 1:
                reading.tables.append(Table(NOWHERE, rows))
            else:
                raise UserError("Every row of a table needs the same number of cells.")
        return reading


def checked_sheet(pages: bytes, suffix: str) -> bytes:
    """JSON of the pages with their corrections → the file that `infer --output` would write."""
    return sheet_bytes((page.as_reading() for page in _parse(list[_Page], pages)), suffix)


def crops_archive(cells: bytes) -> bytes:
    """JSON of checked cells → a zip of their pictures with a labels.csv, to train the reader on."""
    file, labels = io.BytesIO(), [("path", "label")]
    with zipfile.ZipFile(file, "w") as archive:
        for number, cell in enumerate(_parse(list[_Cell], cells), 1):
            if cut := cell.as_field().cut:
                name, text = f"{number:05}.png", cell.text.replace(" ", "")
                archive.writestr(
                    name, cv2.imencode(".png", Photo(cut.pixels, (0, 0)).grey)[1].tobytes()
                )
                labels.append(
                    (name, text if NUMERIC.fullmatch(text) and text[0] != "=" else UNKNOWN)
                )
        listing = io.StringIO()
        csv.writer(listing).writerows(labels)
        archive.writestr("labels.csv", listing.getvalue())
    return file.getvalue()


def _parse(kind: type[Parsed], content: bytes) -> Parsed:
    try:
        return TypeAdapter(kind).validate_json(content)
    except ValidationError as error:
        raise UserError(f"This is not what the pad sends: {error.errors()[0]['msg']}.") from None
