"""Small seeded data sets, and ways to save them."""

import gzip
import io
import tarfile
import zipfile

import idx2numpy
import numpy as np
from PIL import Image

from paddle_mnist.data.catalog import IDX_FILES
from paddle_mnist.data.samples import Samples


def make_samples(count, seed=0, side=28, labels=range(10)):
    """Light blots on black, with the labels in turn."""
    images = np.zeros((count, side, side), np.uint8)
    inner = images[:, 2:-2, 2:-2]
    inner[...] = np.random.default_rng(seed).integers(0, 256, inner.shape)
    return Samples(images, np.resize(np.array(labels), count))


TRAIN, TEST = make_samples(20), make_samples(10, seed=1)


def idx(array, element_type=np.uint8):
    return idx2numpy.convert_to_string(np.asarray(array, element_type))


def idx_files(train=TRAIN, test=TEST, names=IDX_FILES, pack=gzip.compress):
    arrays = train.images, train.labels, test.images, test.labels
    return {name: pack(idx(array)) for name, array in zip(names, arrays, strict=True)}


def table(samples, separator=",", header=True):
    pixels = samples.images.reshape(len(samples), -1)
    rows = [[label, *row] for label, row in zip(samples.labels, pixels, strict=True)]
    if header:
        rows.insert(0, ["label", *(f"pixel{i}" for i in range(pixels.shape[1]))])
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def saved(save, *args, **kwargs):
    stream = io.BytesIO()
    save(stream, *args, **kwargs)
    return stream.getvalue()


def png(image):
    return saved(Image.fromarray(image).save, "PNG")


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def tarred(files, mode="w:gz"):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode=mode) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return stream.getvalue()


def inside(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def assert_same(samples, expected):
    assert (samples.images.dtype, samples.labels.dtype) == (np.uint8, np.int64)
    np.testing.assert_array_equal(samples.images, expected.images)
    np.testing.assert_array_equal(samples.labels, expected.labels)


def label_names(data, half="train"):
    return [data.class_names[label] for label in getattr(data, half).labels]


def by_cells(change, header=True, separator=","):
    rows = [line.split(",") for line in table(TRAIN, header=header).splitlines()]
    return "\n".join(separator.join(change(row, i)) for i, row in enumerate(rows))
