import contextlib
import gzip
import io

import idx2numpy
import numpy as np
import pytest
from data_helpers import TEST, TRAIN, idx, idx_files, make_samples, saved, tarred, write, zipped
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from paddle_mnist.data.dataset import load_data
from paddle_mnist.data.idx import read_idx
from paddle_mnist.errors import UserError

ARRAYS = arrays(st.sampled_from(["u1", "i1", "i2", "i4", "f4", "f8"]), array_shapes(max_dims=4))
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


@seeded
@given(ARRAYS)
def test_reads_what_idx2numpy_writes(array):
    result = read_idx(io.BytesIO(idx2numpy.convert_to_string(array)))
    assert result.dtype == array.dtype
    np.testing.assert_array_equal(result, array)


@seeded
@given(ARRAYS, st.integers(0, 23), st.integers(0, 255))
def test_a_mutated_file_is_refused_or_read_as_idx2numpy_reads_it(array, place, value):
    content = bytearray(idx2numpy.convert_to_string(array))
    content[place % len(content)] = value
    with contextlib.suppress(UserError):
        result = read_idx(io.BytesIO(content))
        np.testing.assert_array_equal(result, idx2numpy.convert_from_string(bytes(content)))


def test_every_other_length_is_refused():
    content = idx(np.ones((3, 4, 5)))
    for wrong in [*(content[:length] for length in range(len(content))), content + b"\0"]:
        with pytest.raises(UserError):
            read_idx(io.BytesIO(wrong))


TINY = make_samples(4, side=5)
WHOLE = {
    "set.zip": zipped(idx_files(TINY, TINY)),
    "set.tar": tarred(idx_files(TINY, TINY), "w")[:5120],
    "set.tar.gz": tarred(idx_files(TINY, TINY)),
    "set.tar.xz": tarred(idx_files(TINY, TINY), "w:xz"),
    "set.npz": saved(np.savez, x=TINY.images, y=TINY.labels),
    "set.json": str([[TINY.images.reshape(4, -1).tolist(), TINY.labels.tolist()]]).encode(),
    "set.csv": b"label,p1,p2,p3,p4\n1,0,9,200,0\n2,0,255,7,0\n",
    "set.csv.gz": gzip.compress(b"1,0,9,200,0\n2,0,255,7,0\n"),
}


@pytest.mark.parametrize("name", WHOLE)
def test_damage_in_any_form_never_gives_a_traceback(tmp_path, name):
    random = np.random.default_rng(0)
    load_data(write(tmp_path, {name: WHOLE[name]}) / name)
    for attempt in range(60):
        content = bytearray(WHOLE[name])
        place = random.integers(len(content))
        content[place : place + 1 if attempt % 4 else None] = random.bytes(1)
        with contextlib.suppress(UserError):
            load_data(write(tmp_path, {name: content}) / name)


@pytest.mark.parametrize("element_type", ["u1", "i2", "i4", "f4", "f8"])
def test_any_element_type_gives_the_same_pictures(tmp_path, element_type):
    files = {"images.idx": idx(TRAIN.images, element_type), "labels.idx": idx(TRAIN.labels, "i1")}
    np.testing.assert_array_equal(load_data(write(tmp_path, files)).train.images, TRAIN.images)


def test_qmnist_labels_have_the_class_first(tmp_path):
    labels = np.column_stack([TEST.labels, np.full((10, 7), 2578)])
    files = {
        "q-test-images-idx3-ubyte": idx(TEST.images),
        "q-test-labels-idx2-int": idx(labels, "i4"),
    }
    assert load_data(write(tmp_path, files)).test.labels.tolist() == list(range(10))
