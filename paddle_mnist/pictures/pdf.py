"""The pages of a PDF as pictures."""

import math
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

DOTS_PER_POINT = 200 / 72  # A page counts as scanned at 200 dpi; boxes are in those pixels.
HEADER = 1024  # The format allows this many bytes before its "%PDF-".

_one_at_a_time = threading.Lock()  # PDFium is not made for threads.


class Locked(Exception):
    """The PDF needs a password."""


def is_pdf(start: bytes) -> bool:
    return b"%PDF-" in start[:HEADER]


def pdf_length(source: Path | bytes) -> int:
    with _opened(source) as document:
        return len(document)


def render_page(source: Path | bytes, page: int, pixels: int) -> tuple[np.ndarray, tuple[int, int]]:
    """A page, counted from 1, as RGB of at most about `pixels` pixels; and its full size."""
    with _opened(source) as document:
        document.init_forms()  # Else what was typed into a form's fields is not drawn.
        sheet = document[page - 1]
        width, height = (math.ceil(side * DOTS_PER_POINT) for side in sheet.get_size())
        scale = DOTS_PER_POINT * min(1, math.sqrt(pixels / (width * height)))
        with closing(sheet.render(scale, rev_byteorder=True)) as bitmap:
            return bitmap.to_numpy()[..., :3].copy(), (width, height)


@contextmanager
def _opened(source: Path | bytes) -> Iterator[Any]:
    import pypdfium2

    with _one_at_a_time:
        try:
            document = pypdfium2.PdfDocument(source)
        except pypdfium2.PdfiumError as error:
            # The code may be that of an earlier file, so this one must say that it is encrypted.
            content = source if isinstance(source, bytes) else source.read_bytes()
            if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD and b"/Encrypt" in content:
                raise Locked from None
            raise
        with closing(document):
            yield document
