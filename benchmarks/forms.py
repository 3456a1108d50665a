"""Writing samples in each form that `--dataset` reads."""

import gzip
import json
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from paddle_mnist.data.samples import Samples


def write_idx(folder: Path, halves: dict[str, Samples]) -> None:
    for name, half in halves.items():
        for part, array in {"images": half.images, "labels": half.labels.astype(np.uint8)}.items():
            head = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
            content = gzip.compress(head + array.tobytes(), compresslevel=1)
            (folder / f"{name}-{part}-idx{array.ndim}-ubyte.gz").write_bytes(content)


def write_npz(folder: Path, halves: dict[str, Samples]) -> None:
    arrays: dict = {f"x_{name}": half.images for name, half in halves.items()}
    arrays |= {f"y_{name}": half.labels for name, half in halves.items()}
    np.savez_compressed(folder / "mnist.npz", **arrays)


def write_csv(folder: Path, halves: dict[str, Samples]) -> None:
    for name, half in halves.items():
        table = np.column_stack([half.labels, half.images.reshape(len(half), -1)])
        np.savetxt(folder / f"{name}.csv", table, fmt="%d", delimiter=",")


def write_json(folder: Path, halves: dict[str, Samples]) -> None:
    parts = halves["train"][:50_000], halves["train"][50_000:], halves["test"]
    texts = (
        json.dumps([(part.images.reshape(len(part), -1) / 255).tolist(), part.labels.tolist()])
        for part in parts
    )
    content = gzip.compress(f"[{', '.join(texts)}]".encode(), compresslevel=1)
    (folder / "mnist.json.gz").write_bytes(content)


def write_pictures(folder: Path, samples: Samples) -> None:
    for index, (image, label) in enumerate(zip(samples.images, samples.labels, strict=True)):
        (folder / str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / f"{label}/{index}.png")


def write_parquet(folder: Path, halves: dict[str, Samples]) -> None:
    """As on Hugging Face, with a PNG in each row."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    for name, half in halves.items():
        pictures = [{"bytes": cv2.imencode(".png", image)[1].tobytes()} for image in half.images]
        table = pa.table({"image": pictures, "label": half.labels})
        pq.write_table(table, folder / f"{name}.parquet")
