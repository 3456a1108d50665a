"""Sets that keep pictures and labels in separate arrays: IDX, and numpy's npy and npz."""

import math
import tokenize
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from paddle_mnist.data.idx import is_idx, read_elements, read_idx
from paddle_mnist.data.importers.file import File
from paddle_mnist.data.importers.parts import (
    PartArrays,
    Role,
    SetPart,
    SplitName,
    Wanted,
    name_words,
    role_of,
    split_of,
)
from paddle_mnist.data.importers.values import as_array
from paddle_mnist.errors import UserError


def array_part(file: File) -> SetPart | None:
    own_words = set(name_words(file.path.name))
    # A file with an IDX name counts even if its content is wrong, so that the user hears of it.
    idx_name = own_words & {"ubyte", "idx1", "idx3"} and not own_words & {"md", "sha", "py", "txt"}
    if not (is_idx(file.start) or idx_name or file.start.startswith(npy.MAGIC_PREFIX)):
        return None
    if (role := _role_of(file)) is None:
        return None
    return SetPart("arrays", file.path, file.relative, [file], partial(_read, file, role), role)


def given_parts(split: SplitName, pair: tuple) -> list[SetPart]:
    """The parts for `(images, labels)` that were given from Python."""
    if len(pair) != 2:
        raise UserError(f"The {split} data has {len(pair)} items. Give (images, labels).")

    def part(role: Role, values: object) -> SetPart:
        name = Path(f"the {split} {role}")
        return SetPart("given", name, name, [], lambda _: {(split, role): as_array(values)})

    return [part("images", pair[0]), part("labels", pair[1])]


def _role_of(file: File) -> Role | None:
    # An array that was saved without a name goes by the name of its npz.
    name = file.path.parent.name if file.path.name == "arr_0.npy" else file.path.name
    if role := role_of(name):
        return role
    if is_idx(file.start):
        return "labels" if file.start[3] == 1 else "images"
    return None


def unnamed_array_part(file: File) -> SetPart | None:
    """An npy whose name tells nothing, as from `np.savez(path, images, labels)`, goes by shape."""
    if not file.start.startswith(npy.MAGIC_PREFIX):
        return None
    with file.open() as stream:
        role: Role = "labels" if math.prod(_read_header(stream)[0][1:]) == 1 else "images"
    return SetPart("arrays", file.path, file.relative, [file], partial(_read, file, role), role)


def _read(file: File, role: Role, _: Wanted) -> PartArrays:
    file.refuse_non_data()
    with file.open() as stream:
        array = _read_npy(stream) if file.start.startswith(npy.MAGIC_PREFIX) else read_idx(stream)
    return {(split_of(file.relative), role): array}


def _read_npy(stream: IO[bytes]) -> np.ndarray:
    # np.load would believe the header and allocate whatever it claims.
    shape, by_columns, element_type = _read_header(stream)
    if element_type.kind not in "biufU" or not element_type.itemsize:
        raise UserError("it holds Python objects or records. Save it as an array of numbers.")
    if by_columns:
        return read_elements(stream, element_type, shape[::-1]).T
    return read_elements(stream, element_type, shape)


def _read_header(stream: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    try:
        old = npy.read_magic(stream) == (1, 0)
        return (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(stream)
    except (ValueError, SyntaxError, tokenize.TokenError):
        raise UserError("its header is damaged. Save or copy it again.") from None
