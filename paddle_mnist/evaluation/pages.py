"""Self-contained HTML pages. Each is a file in `templates/` that extends `base.html`."""

from base64 import b64encode
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader
from PIL import Image, ImageChops

from paddle_mnist.evaluation.canvas import DPI, Chart, as_png
from paddle_mnist.evaluation.language import Translator
from paddle_mnist.files import write_atomically

REPORT_FILE = "report.html"


def write_page(folder: Path, template: str, language: str | None, **values: Any) -> None:
    """Besides `values`, the template has `say`, `percent` and `embedded`."""
    say = Translator(language)

    def percent(share: float | None) -> str:
        return say("none") if share is None else f"{share:.2%}"

    helpers = {"say": say, "percent": percent, "embedded": embedded, "name": folder.resolve().name}
    page = _templates().get_template(template).render(helpers | values)
    write_atomically(folder / REPORT_FILE, page)


def save_chart(chart: Chart, path: Path) -> list[dict[str, Any]]:
    """Write it, and return its panels as `base.html` shows them."""
    picture, (rows, columns) = chart.render(), chart.panels
    write_atomically(path, whole := as_png(picture))
    width, height = picture.width // columns, picture.height // rows
    boxes = [
        (x * width, y * height, (x + 1) * width, (y + 1) * height)
        for y, x in np.ndindex(rows, columns)
    ]
    pieces = [as_png(_trimmed(picture.crop(box))) for box in boxes] if len(boxes) > 1 else [whole]
    return [{"source": embedded(piece), "inches": width / DPI} for piece in pieces]


def embedded(picture: bytes | np.ndarray) -> str:
    """A PNG, or uint8 pixels, as the `src` of an image."""
    png = picture if isinstance(picture, bytes) else as_png(Image.fromarray(picture))
    return f"data:image/png;base64,{b64encode(png).decode()}"


def _trimmed(panel: Image.Image) -> Image.Image:
    """Without the empty part under a short legend."""
    *_, bottom = ImageChops.invert(panel).getbbox() or (panel.height,)
    return panel.crop((0, 0, panel.width, min(bottom + DPI // 6, panel.height)))


@cache
def _templates() -> Environment:
    loader = FileSystemLoader(Path(__file__).with_name("templates"))
    environment = Environment(loader=loader, autoescape=True, trim_blocks=True, optimized=False)
    environment.filters["grouped"] = "{:,}".format
    return environment
