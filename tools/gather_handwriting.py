"""Turn the open sets that docs/reading.md names into the bundled reader's data set.

    python tools/gather_handwriting.py SETS FOLDER [READER]

SETS holds cobecore_cells.zip, european_digits.zip, bhmsds_symbols.zip, chinese_numerals.zip and
omniglot.zip, each with a labels.csv, and pendigits.jsonl.gz. The fonts come from Debian's packages.
"""

import csv
import gzip
import io
import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from paddle_mnist.checkpoint import BUNDLED_READER, load_model
from paddle_mnist.data.lines.typesetting import COMMON_CHINESE
from paddle_mnist.reading import recogniser_for

HELD_OUT = {"7796": "validation", "6428": "validation", "6993": "validation", "6554": "test"}
SIDE = 64
LIKE_SIGNS = "一二十千七九"  # By hand, these are -, =, +, a crossed 7 or a 4.
PRINTED = [
    *(f"LiberationSans{style}" for style in ("-Regular", "-Bold", "Narrow-Regular")),
    *(f"LiberationSerif-{style}" for style in ("Regular", "Bold", "Italic")),
    *("LiberationMono-Regular", "Carlito-Regular", "Carlito-Bold"),
    *("wqy-microhei", "gbsn00lp", "gkai00mp", "LXGWWenKai-Light", "LXGWWenKai-Bold"),
]

Glyphs = Iterator[tuple[np.ndarray, str]]


def pictures(archive: Path) -> Glyphs:
    with ZipFile(archive) as files:
        for row in csv.DictReader(io.StringIO(files.read("labels.csv").decode())):
            yield np.asarray(Image.open(files.open(row["path"])).convert("L")), row["label"]


def european_digits(sets: Path) -> Glyphs:
    for image, label in pictures(sets / "european_digits.zip"):
        ink = cv2.normalize(~image, image.copy(), 0, 255, cv2.NORM_MINMAX)
        _, marks, boxes, _ = cv2.connectedComponentsWithStats((ink > 60).view(np.uint8))
        # Some keep a piece of the box that they were written in.
        ends = boxes[:, :2] + boxes[:, 2:4]
        is_inside = (boxes[:, :2] > 0).all(axis=1) & (ends < ink.shape[::-1]).all(axis=1)
        is_kept = is_inside & (boxes[:, 4] > 12)
        if is_kept.any() and boxes[is_kept, 4].sum() > 0.6 * boxes[1:, 4].sum():
            yield is_kept[marks] * np.uint8(255), label


def pen_digits(sets: Path) -> Glyphs:
    """The training writers only."""
    with gzip.open(sets / "pendigits.jsonl.gz", "rt") as file:
        for row in map(json.loads, file):
            if row["path"].startswith("train"):
                points = np.concatenate(row["strokes"])
                scale = 120 / np.ptp(points, axis=0).max()
                paths = [
                    ((s - points.min(axis=0)) * scale + 4).astype(np.int32) for s in row["strokes"]
                ]
                canvas = np.zeros((128, 128), np.uint8)
                yield cv2.polylines(canvas, paths, False, (255,), 4), row["label"]


def not_digits(sets: Path) -> Glyphs:
    for image, label in pictures(sets / "chinese_numerals.zip"):
        if label not in LIKE_SIGNS:
            yield cv2.dilate((image > image.max() // 4) * np.uint8(255), np.ones((2, 2))), "?"
    for image, label in pictures(sets / "bhmsds_symbols.zip"):
        if label in "wx":
            yield ~image, "?"
    for image, label in pictures(sets / "omniglot.zip"):
        _, _, width, height = cv2.boundingRect(~image)
        is_intricate = np.count_nonzero(~image) > 17 * max(width, height)  # So it is no digit.
        if label in "acdefhkmnpruvwxy" or (len(label) > 1 and is_intricate):
            yield from [(~image, "?")] * (5 if len(label) == 1 else 1)


def printed_chinese(font_file: Path) -> Glyphs:
    """Traced and bent like any other glyph, these stand in for written names."""
    font = ImageFont.truetype(font_file, 80)
    for character in COMMON_CHINESE[1::2]:
        image = Image.new("L", (160, 160))
        ImageDraw.Draw(image).text((80, 80), character, 255, font, "mm", stroke_width=1)
        if character not in LIKE_SIGNS:
            yield np.asarray(image), "?"


def boxed(ink: np.ndarray) -> np.ndarray:
    x, y, width, height = cv2.boundingRect((ink > 60).view(np.uint8))
    side = max(width, height)
    square = np.pad(ink[y : y + height, x : x + width], [(0, side - height), (0, side - width)])
    return cv2.resize(
        square, (SIDE, SIDE), interpolation=cv2.INTER_AREA if side > SIDE else cv2.INTER_CUBIC
    )


def as_written(value: str, text: str) -> str | None:
    """The cells' labels are values, so 35 may be written 35,0. A reader's text tells which."""
    if "." in value:
        return value
    if len(text) == len(value) + 2 and text.endswith(".0"):
        return f"{value}.0"
    return value if text == value else None


def main(sets: Path, folder: Path, checkpoint: Path = BUNDLED_READER) -> None:
    fonts = {path.stem: path for path in Path("/usr/share/fonts").rglob("*.[ot]t[fc]")}
    (folder / "fonts").mkdir(parents=True, exist_ok=True)
    for name in PRINTED:
        shutil.copy(fonts[name], folder / "fonts")
    glyphs = [*european_digits(sets), *pen_digits(sets), *not_digits(sets)]
    glyphs += printed_chinese(fonts["LXGWWenKai-Light"])
    images, labels = zip(
        *((boxed(ink), label) for ink, label in glyphs if ink.max() > 60), strict=True
    )
    np.savez_compressed(folder / "glyphs.npz", images=np.stack(images), labels=np.array(labels))

    with ZipFile(sets / "cobecore_cells.zip") as files:
        rows = list(csv.DictReader(io.StringIO(files.read("labels.csv").decode())))
        files.extractall(folder, [row["path"] for row in rows])
    cells = [np.asarray(Image.open(folder / row["path"])) for row in rows]
    fields = recogniser_for(load_model(checkpoint)).read_crops(cells)
    with (folder / "labels.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(("path", "label", "split"))
        for row, field in zip(rows, fields, strict=True):
            if label := as_written(row["label"], field.text.replace(",", ".")):
                table.writerow((row["path"], label, HELD_OUT.get(row["volume"], "train")))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
