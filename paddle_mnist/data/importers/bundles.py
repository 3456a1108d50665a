"""Files that bundle several arrays: MATLAB's .mat, HDF5 and Python's pickles."""

import io
import logging
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from paddle_mnist.data import limits
from paddle_mnist.data.catalog import KNOWN_SETS
from paddle_mnist.data.importers.file import File, parsing
from paddle_mnist.data.importers.known import is_named
from paddle_mnist.data.importers.parts import (
    PartArrays,
    Role,
    SetPart,
    Wanted,
    in_order_of_splits,
    name_words,
    role_of,
    split_of,
)
from paddle_mnist.data.importers.values import as_array, to_images
from paddle_mnist.errors import UserError
from paddle_mnist.pickles import HoldsCodeError, unpickle

log = logging.getLogger(__name__)

Named = list[tuple[str, np.ndarray]]
PICKLE_STARTS = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
MOST_ARRAYS = 6  # A longer list is one array, of samples.
DEEPEST = 4  # dicts, structs and tuples inside one another


def bundle_part(file: File) -> SetPart | None:
    load: Callable[[File], Named]
    if file.start.startswith((b"\x89HDF", b"MATLAB 7.3")):
        load = _load_hdf5
    elif file.start.startswith(b"MATLAB"):
        load = _load_mat
    elif file.start.startswith(PICKLE_STARTS) or {".pkl", ".pickle"} & set(file.path.suffixes):
        load = _load_pickle
    else:
        return None
    role: Role | None = "labels" if role_of(file.path.name) == "labels" else None
    return SetPart("bundle", file.path, file.relative, [file], partial(_read, file, load), role)


def _read(file: File, load: Callable[[File], Named], _: Wanted) -> PartArrays:
    file.refuse_non_data()
    named = load(file)
    arrays = _by_name(named, file.relative) or _by_shape(named, file.relative)
    for (split, role), images in arrays.items():
        if role == "images" and (labels := arrays.get((split, "labels"))) is not None:
            arrays[split, role], arrays[split, "labels"] = _samples_first(images, labels)
    turned_later = any(k.transposed and is_named(k, file.path) for k in KNOWN_SETS.values())
    if file.start.startswith(b"MATLAB") and not turned_later:
        return _upright(arrays)
    return arrays


def _by_name(named: Named, path: Path) -> PartArrays:
    arrays: PartArrays = {}
    for name, array in named:
        role = role_of(name.rpartition("/")[2])
        if role and not {"names", "mapping"} & set(name_words(name)):
            first = arrays.setdefault((split_of(path / name), role), array)
            # scikit-learn keeps the same pictures both flat and square.
            if not np.array_equal(first.ravel(), array.ravel()):
                raise UserError(f"{name} and another array could both be the {role}.")
    return arrays if any(role == "images" for _, role in arrays) else {}


def _by_shape(named: Named, path: Path) -> PartArrays:
    """As in `(images, labels)` or the tuple of such pairs in mnist.pkl.gz."""
    images = [array for _, array in named if not _looks_like_labels(array)]
    labels = [array for _, array in named if _looks_like_labels(array)]
    if len(named) == 1:
        return {(split_of(path), "images" if images else "labels"): named[0][1]}
    if 1 <= len(images) <= 3 and list(map(len, images)) == list(map(len, labels)):
        return in_order_of_splits(images, labels, path)
    held = ", ".join(f"{name} {array.shape}" for name, array in named[:6])
    raise UserError(
        f"it is not clear which of its arrays ({held or 'none'}) are pictures and labels. "
        "Name them x_train, y_train, x_test and y_test."
    )


def _looks_like_labels(array: np.ndarray) -> bool:
    """One value for each sample, or one-hot rows."""
    return array.size == len(array) or np.count_nonzero(array) == len(array)


def _samples_first(images: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """MATLAB's users often count the samples along the last axis."""
    if labels.ndim == 2 and labels.shape[1] > len(labels) and len(labels) != len(images):
        labels = labels.T
    if len(images) != len(labels) == images.shape[-1]:
        images = np.moveaxis(images, -1, 0)
    return images, labels


def _upright(arrays: PartArrays) -> PartArrays:
    """MATLAB flattens a picture column by column, but files made elsewhere go row by row.

    Handwriting is taller than it is wide, which tells the two apart.
    """
    flat = [key for key in arrays if key[1] == "images" and arrays[key].ndim == 2]
    images = {key: to_images(arrays[key]) for key in flat}
    if not images:
        return arrays
    mean = next(iter(images.values())).mean(axis=0)
    ink = np.abs(mean - mean[0, 0])
    if ink.any() and _spread(ink.sum(axis=0)) > 1.1 * _spread(ink.sum(axis=1)):
        log.info("The pictures were stored column by column, and have been turned upright.")
        images = {key: some.transpose(0, 2, 1) for key, some in images.items()}
    return arrays | images


def _spread(weights: np.ndarray) -> float:
    return math.sqrt(np.cov(np.linspace(0, 1, len(weights)), aweights=weights, bias=True))


def _load_pickle(file: File) -> Named:
    file.check_whole()
    with file.open() as stream, parsing("pickle"):
        try:
            return list(_arrays_in(unpickle(stream)))
        except HoldsCodeError as error:
            raise UserError(
                f"it holds code or objects ({error}), not just arrays. None was run. "
                "Save the arrays with numpy.savez."
            ) from None


def _load_mat(file: File) -> Named:
    from scipy.io import loadmat, whosmat

    content = io.BytesIO(b"".join(file.chunks()))
    with parsing(".mat file"):
        limits.check_size(sum(math.prod(shape) for _, shape, _ in whosmat(content)), "it claims")
        return list(_arrays_in(loadmat(content, simplify_cells=True)))


def _load_hdf5(file: File) -> Named:
    import h5py

    sets: dict[str, Any] = {}
    with file.open() as stream, parsing("HDF5 file"), h5py.File(stream) as store:
        store.visititems(lambda name, item: sets.update({name: item}))
        sets = {name: s for name, s in sets.items() if isinstance(s, h5py.Dataset) and s.shape}
        limits.check_size(sum(s.nbytes for s in sets.values()), "it claims")
        # MATLAB writes the axes in reverse.
        turn: Any = np.transpose if file.start.startswith(b"MATLAB") else np.asarray
        return list(_arrays_in({name: turn(s[...]) for name, s in sets.items()}))


def _arrays_in(value: Any, name: str = "", depth: int = 0) -> Iterator[tuple[str, np.ndarray]]:
    """Each array, with the keys that lead to it."""
    limits.check_count(depth, DEEPEST, "containers inside one another")
    if isinstance(value, dict):
        for key, inner in value.items():
            key = key.decode("latin-1") if isinstance(key, bytes) else str(key)
            yield from _arrays_in(inner, f"{name}/{key}".lstrip("/"), depth + 1)
    elif isinstance(value, list | tuple) and len(value) <= MOST_ARRAYS:
        for inner in value:
            yield from _arrays_in(inner, name, depth + 1)
    elif isinstance(value, list) and all(_is_pair(sample) for sample in value):
        yield from _arrays_in(tuple(zip(*value, strict=True)), name, depth + 1)
    elif isinstance(value, list | tuple | np.ndarray):
        with suppress(UserError):  # A note or a list of file names may lie beside the data.
            yield name, as_array(value)


def _is_pair(value: object) -> bool:
    """Whether it may be a picture and its label."""
    return isinstance(value, list | tuple) and len(value) == 2
