"""Parquet and Arrow tables: pandas's, with a column for each pixel, and Hugging Face's."""

import io
import json
import re
from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np

from paddle_mnist.data import limits
from paddle_mnist.data.importers.file import File, blaming, parsing
from paddle_mnist.data.importers.labelling import LABEL_HEADING, columns_by_name, label_column
from paddle_mnist.data.importers.parts import PartArrays, SetPart, Wanted, split_of
from paddle_mnist.data.importers.picture_files import read_pictures
from paddle_mnist.data.importers.values import as_array
from paddle_mnist.errors import UserError

SHARD = re.compile(r"-\d{5}-of-(\d{5})(-[0-9a-f]+)?")  # train-00000-of-00002.parquet
GREY_PNG = re.compile(rb"(?s)\x89PNG.{20}\x08\0")
LARGEST_SAMPLE = 64  # Pictures that are all one size up to this are samples, and not photos.


def is_parquet(file: File) -> bool:
    return file.start.startswith(b"PAR1") or file.path.suffix.lower() in (".parquet", ".arrow")


def parquet_parts(files: list[File]) -> list[SetPart]:
    """One part for each table, which may lie in several files."""
    tables = defaultdict(list)
    for file in sorted(filter(is_parquet, files), key=lambda file: file.path):
        tables[file.relative.with_name(SHARD.sub("", file.path.name))].append(file)
    return [
        SetPart("parquet", shards[0].path, relative, shards, partial(_read, shards))
        for relative, shards in tables.items()
    ]


def _read(shards: list[File], wanted: Wanted) -> PartArrays:
    import pyarrow as pa

    if (shard := SHARD.search(shards[0].path.name)) and int(shard[1]) != len(shards):
        raise UserError(f"{len(shards)} of its {int(shard[1])} files are here. Get the others.")
    with parsing("table"):
        table = pa.concat_tables(map(_load, shards))
        headings = [name.lower() for name in table.column_names]
        packed = [i for i, field in enumerate(table.schema) if _holds_pictures(field.type)]
        if packed:
            others = {i: text for i, text in enumerate(headings) if i not in packed}
            others = {i: t for i, t in others.items() if LABEL_HEADING.fullmatch(t)} or others
        else:
            pixels, others = columns_by_name(headings)
        cells = {i: table.column(i).to_pylist() for i in others if wanted.labelled}
        label = label_column({i: (others[i], cells[i]) for i in cells})
        if label is None and wanted.labelled:
            return {}
        kept: list[int] | slice = slice(None)
        if not packed:
            images = np.column_stack([table.column(i).to_numpy() for i in pixels])
        elif len(packed) > 1:
            names = " and ".join(repr(headings[i]) for i in packed[:2])
            raise UserError(f"both {names} could be the pictures. Keep only one.")
        else:
            images, kept = _pictures(table.column(packed[0]), shards[0], wanted)
        split = split_of(shards[0].relative)
        arrays: PartArrays = {(split, "images"): as_array(images)}
        if label is not None:
            names_of_labels = _class_names(table, label)
            arrays[split, "labels"] = _labels(cells[label], len(names_of_labels))[kept]
            if names_of_labels:
                arrays[split, "names"] = np.array(names_of_labels)
        return arrays


def _load(file: File) -> Any:
    import pyarrow as pa
    import pyarrow.parquet as pq

    file.refuse_non_data()
    content = pa.py_buffer(b"".join(file.chunks()))
    with blaming(file.path), parsing("table"):
        if not file.start.startswith(b"PAR1"):
            is_stream = not file.start.startswith(b"ARROW1")
            return (pa.ipc.open_stream if is_stream else pa.ipc.open_file)(content).read_all()
        table = pq.ParquetFile(content)
        limits.check_count(table.metadata.num_rows, limits.MAX_ROWS, "rows")
        limits.check_size(table.metadata.num_rows * table.metadata.num_columns, "it claims")
        return table.read()


def _holds_pictures(column_type: Any) -> bool:
    """Encoded pictures, or a list of pixels in each cell."""
    return bool(re.search(r"binary|list<.*(int|float|double)|^extension", str(column_type)))


def _pictures(column: Any, file: File, wanted: Wanted) -> tuple[Any, list[int] | slice]:
    if "binary" not in str(column.type):
        return np.array([np.stack(cell) for cell in column.to_numpy()]), slice(None)
    cells = [(c["bytes"] if isinstance(c, dict) else c) or b"" for c in column.to_pylist()]
    if samples := _as_samples(cells):
        return samples
    rows = [
        File(file.path / f"row {i}", file.relative, partial(io.BytesIO, cell))
        for i, cell in enumerate(cells)
    ]
    return read_pictures(rows, wanted)


def _as_samples(cells: list[bytes]) -> tuple[np.ndarray, slice] | None:
    """The pictures as they are, if they are all of one small size."""
    import cv2

    from paddle_mnist.pictures.decode import decode

    samples: list[np.ndarray] = []
    for cell in cells:
        # OpenCV is several times quicker, and safe where the header is that of a good grey PNG.
        is_like_first = samples and cell[:26] == cells[0][:26] and GREY_PNG.match(cell)
        pixels = cv2.imdecode(np.frombuffer(cell, np.uint8), 0) if is_like_first else None
        try:
            samples.append(decode(cell).pixels if pixels is None else pixels)
        except UserError:
            return None
        if samples[-1].shape != samples[0].shape or max(samples[0].shape) > LARGEST_SAMPLE:
            return None
    return np.stack(samples), slice(None)


def _class_names(table: Any, column: int) -> list[str]:
    """Hugging Face keeps them in the table's metadata."""
    facts = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}"))
    features = facts.get("info", {}).get("features", {})
    return [str(name) for name in features.get(table.column_names[column], {}).get("names", [])]


def _labels(cells: list, names: int) -> np.ndarray:
    for row, cell in enumerate(cells):
        if cell is None or (names and cell not in range(names)):
            raise UserError(f"row {row} (counting from 0) has no label. Add it or drop the row.")
    return as_array(cells)
