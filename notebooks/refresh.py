"""Run notebooks and store their outputs, so that they can be read without running them.

python notebooks/refresh.py [NOTEBOOK ...]
"""

import io
import os
import re
import sys
import tempfile
from base64 import b64decode, b64encode
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from PIL import Image

PROJECT = Path(__file__).resolve().parents[1]
COLOURS = 64  # A palette makes a chart a quarter of its size.
PROGRESS_BAR = re.compile(r"\r[^\r\n]*(?:step/s|s/step)[^\r\n]*\n?|\r +\r|\r")


def refresh(path: Path) -> None:
    notebook = nbformat.read(path, 4)
    with tempfile.TemporaryDirectory() as home:
        Path(home, "data").symlink_to(PROJECT / "paddle_mnist/assets")
        client = NotebookClient(notebook, record_timing=False, coalesce_streams=False)
        client.execute(cwd=home, env=os.environ | {"PYTHONPATH": str(PROJECT)})
    notebook.metadata.language_info = {"name": "python"}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = compact(cell.outputs)
    nbformat.write(notebook, path)


def compact(outputs: list) -> list:
    """Without progress bars and the libraries' warnings, and with small pictures."""
    kept: list = []
    for output in outputs:
        if output.get("name") == "stdout" and kept and kept[-1].get("name") == "stdout":
            kept[-1].text += output.text
        elif output.get("name") != "stderr":
            kept.append(output)
    for output in kept:
        if "text" in output:
            output.text = PROGRESS_BAR.sub("", output.text)
        elif "image/png" in output.data:
            picture = Image.open(io.BytesIO(b64decode(output.data["image/png"]))).convert("RGB")
            buffer = io.BytesIO()
            picture.quantize(COLOURS, Image.Quantize.FASTOCTREE).save(buffer, "png", optimize=True)
            output.data = {"image/png": b64encode(buffer.getvalue()).decode()}
    return kept


if __name__ == "__main__":
    for name in sys.argv[1:] or sorted((PROJECT / "notebooks").glob("*.ipynb")):
        refresh(Path(name))
