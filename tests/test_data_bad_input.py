"""Bad input gets a quick message with the file and the cause, in little memory."""

import gzip
import json
import os
import pickle
import struct
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest
from data_helpers import (
    TEST,
    TRAIN,
    idx,
    idx_files,
    inside,
    make_samples,
    png,
    saved,
    table,
    tarred,
    write,
    zipped,
)
from scipy.io import savemat

from paddle_mnist.data.catalog import IDX_FILES

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="caps memory the Linux way")

IMAGES, LABELS = IDX_FILES[:2]
GOOD = idx_files()
HTML = b"\n<!DOCTYPE html><title>403 Forbidden</title>"
CSV = table(TRAIN)
PICTURE = png(TRAIN.images[0])
COUNTED = make_samples(200, side=8, labels=range(200))
BOTH_ENDS = make_samples(20)
BOTH_ENDS.images[:, -1, -1] = BOTH_ENDS.labels[::-1]
LOAD_EACH = """
import json, resource, sys, time
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
from paddle_mnist.data.importers.sources import import_data
for path in sys.argv[1:]:
    start = time.process_time()
    try:
        outcome = f"loaded {import_data(path).name}"
    except Exception as error:
        outcome = f"{type(error).__name__}: {error}"
    print(json.dumps([outcome, time.process_time() - start]))
"""


def bomb(start, filler, gigabytes):
    return gzip.compress(start) + gzip.compress(filler * (10**7 // len(filler))) * 100 * gigabytes


def header(*shape):
    return b"\0\0\x08\x03" + struct.pack(">3I", *shape)


def images(content):
    return GOOD | {IMAGES: content}


def zip_claiming(size):
    archive = bytearray(zipped(GOOD))
    struct.pack_into("<I", archive, archive.index(b"PK\1\2") + 24, size)
    return archive


def locked_zip():
    archive = bytearray(zipped(GOOD))
    archive[archive.index(b"PK\1\2") + 8] |= 1
    return archive


def tar_claiming(size):
    entry = tarfile.TarInfo(IMAGES)
    entry.size = size
    return bomb(entry.tobuf(), b"\0", size // 10**9)


def npy_claiming(*shape):
    fields = {"descr": "|u1", "fortran_order": False, "shape": shape}
    return {"x.npy": saved(np.lib.format.write_array_header_1_0, fields)}


def npz(x=TRAIN.images, y=TRAIN.labels):
    return {"a.npz": saved(np.savez, x=x, y=y)}


def listed(labels, names):
    lines = "".join(f"1.png {label}\n" for label in labels)
    return {"1.png": PICTURE, "train.txt": lines, "labels.txt": names}


def row(line):
    return {"a.csv": CSV + line}


# name: the files, then what the message must hold
CASES = {
    "cut gzip": (images(GOOD[IMAGES][:5000]), IMAGES, "cut off"),
    "cut idx": (images(idx(TRAIN.images)[:5000]), IMAGES, "cut off"),
    "wrong crc": (images(GOOD[IMAGES][:-8] + bytes(8)), IMAGES, "damaged"),
    "empty": (images(b""), IMAGES, "empty"),
    "html": (images(HTML), IMAGES, "web page"),
    "html as zip": ({"a.zip": HTML}, "a.zip", "web page"),
    "html as half": ({"train.csv": CSV, "test.csv": HTML}, "test.csv", "web page"),
    "lfs": (images(b"version https://git-lfs.github.com/spec/v1"), IMAGES, "git lfs pull"),
    "counts": (GOOD | {LABELS: idx(TEST.labels)}, IMAGES, "20 pictures", LABELS, "10 labels"),
    "swapped": (GOOD | {IMAGES: GOOD[LABELS], LABELS: GOOD[IMAGES]}, IMAGES, "swapped"),
    "no labels file": ({IMAGES: GOOD[IMAGES]}, IMAGES, "labels", "missing"),
    "sizes": (images(idx(TRAIN.images[:, :20])), IMAGES, "(20, 28)", "(28, 28)"),
    "no samples": (images(header(0, 28, 28)), IMAGES, "no samples"),
    "claims 3 GB": (images(header(4_000_000, 28, 28)), IMAGES, "claims 3,136,000,000"),
    "claims terabytes": (images(header(2**32 - 1, 28, 28)), IMAGES, "limit of 4 GB"),
    "endless idx": (images(bomb(header(20, 28, 28), b"\0", 9)), IMAGES, "longer"),
    "beyond memory": (images(bomb(header(2000, 1000, 1000), b"\0", 2)), IMAGES, "memory"),
    "zip bomb": ({"a.zip": zip_claiming(2**32 - 2)}, "a.zip", "limit of 4 GB"),
    "tar bomb": ({"a.tgz": tar_claiming(9 * 10**9)}, "a.tgz", "limit of 4 GB"),
    "csv bomb": ({"a.csv.gz": bomb(CSV.encode(), b"0,", 5)}, "a.csv.gz", "limit of 4 GB"),
    "endless json": ({"a.json.gz": bomb(b"[[[[", b"0,", 1)}, "a.json.gz", "limit"),
    "npy claims": (npy_claiming(10**9, 28, 28), "x.npy", "limit of 4 GB"),
    "nested zips": ({"a.zip": zipped({"b": zipped({"c": zipped({"d": zipped(GOOD)})})})}, "inside"),
    "cut zip": ({"a.zip": zipped(GOOD)[:9000]}, "a.zip", "cut off"),
    "cut tar": ({"a.tar": tarred({"train.csv": bytes(512)}, "w")[:1024]}, "a.tar", "cut off"),
    "password": ({"a.zip": locked_zip()}, "a.zip", "password"),
    "two sets": (inside("a", GOOD) | inside("b", idx_files(TEST)), "more than one", "a/", "b/"),
    "two forms": (GOOD | {"a.csv": CSV}, "more than one", "a.csv"),
    "two copies": (GOOD | {IMAGES[:-3]: idx(TEST.images)}, "more than one", IMAGES),
    "two picture sets": (
        {f"{s}/{c}/{s}.png": png(TRAIN.images[s]) for s in (1, 2) for c in "ab"},
        "more than one",
    ),
    "nothing": ({"notes.txt": "hello"}, "no data set", "subfolder"),
    "no classes": ({"1.png": PICTURE, "2.png": PICTURE}, "no data set", "subfolder"),
    "pickle": (npz(x=np.array([{}, {}])), "a.npz", "Python objects"),
    "five channels": (npz(x=np.zeros((20, 8, 8, 5))), "a.npz", "(8, 8, 5)"),
    "one-hot gap": (npz(y=np.eye(10, 8, dtype=int)[TRAIN.labels]), "a.npz", "row 8", "one-hot"),
    "two-hot": (npz(y=np.eye(20, 10) + np.eye(20, 10, 9)), "a.npz", "row 0", "one-hot"),
    "only -1": (npz(y=TRAIN.labels * 0 - 1), "a.npz", "no labels"),
    "other classes": (
        {"train.csv": CSV, "test.csv": table(make_samples(4, labels=["a", "b"]))},
        "share no class",
    ),
    "sample ids": ({"a.csv": table(TEST).replace("label", "sample_id")}, "a.csv", "no labels"),
    "row numbers": ({"a.csv": table(COUNTED, header=False)}, "a.csv", "no labels"),
    "short header": ({"a.csv": CSV.replace(",pixel783", "")}, "header names 784", "have 785"),
    "long header": ({"a.csv": CSV.replace("\n", ",pixel784\n", 1)}, "header names 786"),
    "unheaded index": ({"a.csv": CSV.replace("\n", "\n7,")[:-2]}, "header names 785"),
    "either end": ({"a.csv": table(BOTH_ENDS, header=False)}, "a.csv", "first or its last"),
    "title or class": (listed([0, 1] * 3, "Animals\ncat\ndog"), "labels.txt", "'Animals'", "#"),
    "deep json": ({"a.json": "[" * 10**6}, "a.json", "uneven"),
    "code": ({"a.pkl": pickle.dumps([TRAIN.images, print])}, "a.pkl", "print", "None was run"),
    "cut pickle": ({"a.pkl": pickle.dumps((TRAIN.images,))[:999]}, "a.pkl", "cut-off pickle"),
    "odd pickle": ({"a.pkl": pickle.dumps({"a": np.ones((3, 4)), "b": np.ones(9)})}, "a (3, 4)"),
    "cut mat": ({"a.mat": saved(savemat, {"x": TRAIN.images})[:999]}, "a.mat", "cut-off"),
    "cut parquet": ({"a.parquet": b"PAR1" + bytes(99)}, "a.parquet", "cut-off"),
    "lost shard": ({"train-00000-of-00002.parquet": b"PAR1"}, "1 of its 2 files"),
    "rar": ({"a.rar": b"Rar!\x1a\7\0"}, "a.rar", "RAR archive"),
    "excel": ({"a.xlsx": zipped({"xl/workbook.xml": "<a/>"})}, "a.xlsx", "Excel"),
    "pytorch": ({"a.pt": zipped({"a/data.pkl": pickle.dumps(1)})}, "a.pt", "PyTorch"),
    "binary": ({"a.csv": bytes(range(256))}, "a.csv", "binary file"),
    "nan": (npz(x=TRAIN.images * np.nan), "a.npz", "nan"),
    "standardised": (npz(x=(TRAIN.images - 33.0) / 78), "a.npz", "0 to 255"),
    "fractions": (npz(y=TRAIN.labels / 2), "a.npz", "0.5 is not a whole number"),
    "ids": (npz(np.zeros((10_001, 2, 2)), np.arange(10_001)), "a.npz", "different labels"),
    "cut json": ({"a.json": "[[[[0, 1, 1, 0], [0, 1"}, "a.json", "cut off"),
    "uneven json": ({"a.json": "[[[[0, 1, 1, 0], [0]], [1, 2]]]"}, "a.json", "uneven"),
    "short row": (row("3,0,0"), "a.csv", "line 22", "cut off"),
    "long row": (row("3" + ",0" * 785), "a.csv", "line 22", "more than"),
    "word": (row("3,0,x" + ",0" * 782), "a.csv", "line 22, column 3", "'x'"),
    "no label": (row(",0" * 784), "a.csv", "line 22", "no label"),
    "label NaN": (row("NaN" + ",0" * 784), "a.csv", "line 22", "no label"),
    "error cell first": ({"a.csv": "#DIV/0!" + table(TRAIN, header=False)[1:]}, "line 1", "DIV"),
    "empty cell first": ({"a.csv": table(TRAIN, header=False)[1:]}, "line 1", "no label"),
    "stray word": (row("about 3" + ",0" * 784), "a.csv", "line 22", "about 3"),
    "just above 1": (npz(x=TRAIN.images / 200), "a.npz", "0 to 1.275"),
    "unlabelled": ({"test.csv": "0," * 783 + "0\n"}, "test.csv", "no labels"),
    "not square": ({"a.csv": "7," * 699 + "0\n"}, "a.csv", "700 columns"),
    "bad picture": ({"a/1.png": PICTURE, "b/2.png": HTML}, "2.png", "not a PNG"),
    "bad zipped picture": ({"a.zip": zipped({"a/1.png": PICTURE, "b/2.png": b""})}, "b/2.png"),
    "lost picture": ({"b/1.png": PICTURE, "train.txt": "\na/1.png 0"}, "line 2", "a/1.png"),
    "moved picture": ({"1.png": PICTURE, "train.txt": "a/1.png 0"}, "line 1", "a/1.png"),
    "listed error": (listed([0, 1, "NaN", 0, 1], "a\nb"), "line 3", "no label"),
    "bad line": ({"1.png": PICTURE, "train.txt": "1.png 0\n2 1"}, "train.txt", "line 2"),
    "unnamed label": ({"1.png": PICTURE, "train.txt": "1.png 2", "labels.txt": "a"}, "label 2"),
}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    root = tmp_path_factory.mktemp("bad")
    folders = [write(root / str(i), files) for i, (files, *_) in enumerate(CASES.values())]
    result = subprocess.run(
        [sys.executable, "-c", LOAD_EACH, *folders],
        cwd=Path(__file__).parents[1],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # Each thread reserves address space.
        stdout=subprocess.PIPE,
        timeout=90,
        check=True,
    )
    return dict(zip(CASES, map(json.loads, result.stdout.splitlines()), strict=True))


@pytest.mark.parametrize("case", CASES)
def test_refused_quickly_with_file_and_cause(outcomes, case):
    message, seconds = outcomes[case]
    assert message.startswith("UserError: ")
    for text in CASES[case][1:]:
        assert text in message
    assert seconds < 10
