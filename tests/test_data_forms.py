"""The same samples give the same arrays, however they were saved."""

import gzip
import io
import json
import pickle
from functools import partial

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from data_helpers import (
    TEST,
    TRAIN,
    assert_same,
    by_cells,
    idx,
    idx_files,
    inside,
    label_names,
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
from paddle_mnist.data.importers.sources import (
    data_from_arrays,
    holds_samples,
    import_data,
    import_unlabelled,
)
from paddle_mnist.errors import UserError
from paddle_mnist.pictures import to_sample

PLAIN = [name.removesuffix(".gz") for name in IDX_FILES]
DOTTED = [name.replace("-idx", ".idx") for name in PLAIN]
MAC_EXTRAS = {f"__MACOSX/._{name}": b"\0\5\26\7" for name in IDX_FILES} | {".DS_Store": b"\0\0\0\1"}
CSV = {"my_train.csv": table(TRAIN), "my_test.csv": table(TEST)}


def npz(convert=np.asarray, convert_labels=np.asarray):
    return saved(
        np.savez_compressed,
        x_train=convert(TRAIN.images),
        y_train=convert_labels(TRAIN.labels),
        x_test=convert(TEST.images),
        y_test=convert_labels(TEST.labels),
    )


def course_json(divisor, **options):
    splits = [
        [(some.images.reshape(-1, 784) / divisor).round(6).tolist(), some.labels.tolist()]
        for some in (TRAIN[:15], TRAIN[15:], TEST)
    ]
    return gzip.compress(json.dumps(splits, **options).encode(), 1)


def pictures(samples, pattern):
    return {
        pattern.format(label=label, i=i): png(image)
        for i, (image, label) in enumerate(zip(samples.images, samples.labels, strict=True))
    }


def listing(samples, line):
    return "".join(line.format(i=i, label=label) for i, label in enumerate(samples.labels))


FOLDERS = pictures(TRAIN, "train/{label}/{i}.png") | pictures(TEST, "test/{label}/{i}.PNG")
LISTED = pictures(TRAIN, "img/a {i}.png") | pictures(TEST, "img/b{i}.png")


def lists(line):
    return LISTED | {
        "train_list.txt": listing(TRAIN, line.replace("NAME", "a {i}.png")),
        "val_list.txt": listing(TEST, line.replace("NAME", "b{i}.png")),
    }


NAMED = {"x_train": TRAIN.images, "y_train": TRAIN.labels, "x_test": TEST.images}
NAMED["y_test"] = TEST.labels
HALVES = {"train": TRAIN, "test": TEST}
PAIRS = [
    (some.images.reshape(-1, 784) / 255, some.labels) for some in (TRAIN[:15], TRAIN[15:], TEST)
]
# Python 2 wrote the first mnist.pkl.gz, with text in place of bytes.
PYTHON_2_ARRAY = (
    b"cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\0\x85U\1b\x87R(K\1(%bt"
    b"cnumpy\ndtype\nU\2u1K\0K\1\x87R(K\3U\1|NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\0tb"
    b"\x89T%b%btb"
)


def python_2_pickle(*arrays):
    spelt = (
        PYTHON_2_ARRAY
        % (b"".join(b"K%c" % n for n in a.shape), a.size.to_bytes(4, "little"), bytes(np.uint8(a)))
        for a in arrays
    )
    return b"\x80\2(" + b"".join(spelt) + b"t."


def hdf5(stream):
    with h5py.File(stream, "w") as store:
        for half, some in HALVES.items():
            store[f"{half}/data"], store[f"{half}/target"] = some.images / 255, some.labels


def parquet(columns, **metadata):
    return saved(partial(pq.write_table, pa.table(columns, metadata=metadata)))


def hugging_face(samples, names=tuple("0123456789")):
    facts = {"info": {"features": {"label": {"names": names, "_type": "ClassLabel"}}}}
    encoded = [{"bytes": png(image), "path": None} for image in samples.images]
    return parquet({"image": encoded, "label": samples.labels}, huggingface=json.dumps(facts))


FORMS = {
    "idx": idx_files() | {"README.md": "# Digits", "log.csv": "step,loss\n1,0.5\n"},
    "idx unpacked": idx_files(names=PLAIN, pack=bytes),
    "idx unpacked but named gz": idx_files(pack=bytes),
    "idx gzipped but not named so": idx_files(names=PLAIN),
    "idx dotted": idx_files(names=DOTTED, pack=bytes),
    "idx capitals": idx_files(names=[name.upper() for name in IDX_FILES]),
    "idx own names": idx_files(names=["TrainX.bin", "TrainY.bin", "TestX.bin", "TestY.bin"]),
    "idx nested": inside("数据 集/raw", idx_files()),
    "idx in namesakes": idx_files(names=[f"{a}/{b}" for a, b in zip(PLAIN, DOTTED, strict=True)]),
    "idx both ways": idx_files() | idx_files(names=PLAIN, pack=bytes),
    "zip": {"a.zip": zipped(inside("数字", idx_files()) | MAC_EXTRAS)},
    "zip beside its content": {"a.zip": zipped(idx_files())} | inside("b", idx_files()),
    "zip in zip": {"a.zip": zipped({"b.zip": zipped(idx_files())})},
    "tar": {"a.tar": tarred(inside(".", idx_files()) | MAC_EXTRAS, "w")},
    "tar.gz": {"a.tgz": tarred(idx_files(names=PLAIN, pack=bytes))},
    "tar.bz2": {"a.tar.bz2": tarred(idx_files(), "w:bz2")},
    "npz": {"mnist.npz": npz()},
    "npz 0 to 1": {"a.npz": npz(lambda x: np.float32(x[..., None]) / 255)},
    "npz -1 to 1": {"a.npz": npz(lambda x: x[:, None] / 127.5 - 1)},
    "npz flat, one-hot": {"a.npz": npz(lambda x: x.reshape(-1, 784), lambda y: np.eye(10)[y])},
    "npz by columns": {"a.npz": npz(np.asfortranarray, lambda y: y.astype(str))},
    "npz for each array": {
        f"own-{half}-{role}.npz": saved(np.savez, array)
        for half, some in (("train", TRAIN), ("test", TEST))
        for role, array in (("imgs", some.images), ("labels", some.labels))
    },
    "npz in colour": {"a.npz": npz(lambda x: np.stack([x] * 3, axis=1) / 255)},
    "npz from a canvas": {"a.npz": npz(lambda x: np.stack([0 * x] * 3 + [x], axis=3))},
    "npz a little below 0": {"a.npz": npz(lambda x: np.where(x, x / 255, -0.001))},
    "npz a little past 255": {"a.npz": npz(lambda x: np.where(x == 255, 270.0, x))},
    "npz without names": {
        f"{half}.npz": saved(np.savez, some.images, some.labels) for half, some in HALVES.items()
    },
    "pickle": {"mnist.pkl.gz": gzip.compress(pickle.dumps(PAIRS, 2))},
    "pickle with names": {"a.pickle": pickle.dumps(NAMED | {"label_names": ["a"] * 10}, 5)},
    "pickle of lists": {"a.p": pickle.dumps({k: list(v) for k, v in NAMED.items()})},
    "pickle of samples": {
        f"{half}.pkl": pickle.dumps(list(zip(some.images, some.labels, strict=True)))
        for half, some in HALVES.items()
    },
    "pickle from Python 2": {"a.pkl": python_2_pickle(*NAMED.values())},
    "mat": {"a.mat": saved(savemat, NAMED)},
    "mat with samples last": {
        f"{half}_28x28.mat": saved(savemat, {"X": s.images.transpose(1, 2, 0), "y": s.labels})
        for half, s in HALVES.items()
    },
    "pickle for each array": {f"{name}.pkl": pickle.dumps(array) for name, array in NAMED.items()},
    "hdf5": {"usps.h5": saved(hdf5)},
    "parquet from pandas": {
        f"{half}.parquet": saved(pd.read_csv(io.StringIO(table(some))).to_parquet)
        for half, some in HALVES.items()
    },
    "parquet of lists": {
        f"{half}.parquet": parquet({"pixels": some.images.tolist(), "digit": some.labels})
        for half, some in HALVES.items()
    },
    "parquet from Hugging Face": {
        "data/train-00000-of-00002-0a1b2c3d4e5f6a7b.parquet": hugging_face(TRAIN[:5]),
        "data/train-00001-of-00002-1a1b2c3d4e5f6a7c.parquet": hugging_face(TRAIN[5:]),
        "data/test-00000-of-00001-ffffffff12345678.parquet": hugging_face(TEST),
    },
    "idx beside a pickle": idx_files() | {"history.pkl": pickle.dumps({"loss": [0.5]})},
    "csv with sizes in the names": {"a_train_60k.csv": table(TRAIN), "a_test_10.csv": table(TEST)},
    "csv with validate": {"train.csv": table(TRAIN[:15]), "validate.csv": table(TRAIN[15:])}
    | {"test.csv": table(TEST)},
    "folders with leading zeros": pictures(TRAIN, "train/0{label}/{i}.png")
    | pictures(TEST, "test/{label}/{i}.png"),
    "folders with a subfolder each": pictures(TRAIN, "train/{label}/images/{i}.png")
    | pictures(TEST, "test/{label}/images/{i}.png"),
    "lists with more columns": LISTED
    | {
        f"{half}.csv": "writer;Label;file\n" + listing(some, "amy;{label};img/" + name)
        for half, some, name in (("train", TRAIN, "a {i}.png\n"), ("test", TEST, "b{i}.png\n"))
    },
    "json": {"mnist.json.gz": course_json(255)},
    "json over 256, indented": {"mnist.json.gz": course_json(256, indent=1)},
    "csv": CSV | {"sample_submission.csv": "ImageId,Label\n1,0\n"},
    "csv zipped one by one": {f"{name}.zip": zipped({name: text}) for name, text in CSV.items()},
    "folders": FOLDERS | {"train/0/Thumbs.db": b"x", "train/.ipynb_checkpoints/0.png": b""},
    "folders with a preview": inside("data", FOLDERS | {"preview.png": png(TEST.images[0])}),
    "folders zipped": {"a.zip": zipped(FOLDERS)} | inside("a", FOLDERS),
    "folders with validation": pictures(TRAIN, "训练集/{label}/{i}.png")
    | pictures(TEST, "val/{label}/{i}.png"),
    "lists": lists("img/NAME {label}\n"),
    "lists from Windows": lists(".\\IMG\\NAME\t{label}\r\n\r\n"),
    "lists from another computer": lists("/home/aistudio/set/img/NAME {label}\n"),
    "lists without the folder": {"a.zip": zipped(lists('"NAME",{label}\n'))},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_arrays(tmp_path, form):
    folder = write(tmp_path / "我的 set (1)", FORMS[form])
    entries = list(folder.iterdir())
    for path in [folder, *(entries if len(entries) == 1 else [])]:
        data = import_data(str(path))
        assert_same(data.train, TRAIN)
        assert_same(data.test, TEST)
        assert (data.class_names, data.kind) == (tuple("0123456789"), "handwriting")
    assert import_data(folder).name == "我的-set-1"


@pytest.mark.parametrize(
    ("files", "name"), [(idx_files(), IDX_FILES[0]), (FORMS["lists"], "train_list.txt")]
)
def test_one_file_stands_for_its_set(tmp_path, files, name):
    other = idx_files(TEST, TRAIN, [f"other-{name}" for name in IDX_FILES])
    data = import_data(write(tmp_path, files | other) / name)
    assert_same(data.train, TRAIN)
    assert_same(data.test, TEST)


def test_every_picture_below_a_class_folder_counts(tmp_path):
    names = ["car/1.png", "train/2.png", "car/more/3.png", "train/4.png"]
    data = import_data(write(tmp_path, dict.fromkeys(names, png(TRAIN.images[0]))))
    assert label_names(data) == ["car", "train", "car", "train"]


def test_chinese_folder_names_in_a_zip_from_windows(tmp_path):
    archive = zipped({"AA/1.png": png(TRAIN.images[0]), "BB/2.png": png(TRAIN.images[1])})
    archive = archive.replace(b"AA/", "猫/".encode("gbk")).replace(b"BB/", "狗/".encode("gbk"))
    assert label_names(import_data(write(tmp_path, {"a.zip": archive}))) == ["猫", "狗"]


@pytest.mark.parametrize(
    "names",
    [
        "0 狗\n1 big cat\n2 鸟\n",
        "狗\nbig cat\n鸟\n",
        "类别\n狗\nbig cat\n鸟",
        "# 3 pets\n狗\nbig cat\n鸟",
    ],
)
def test_a_label_list_names_and_orders_the_classes(tmp_path, names):
    files = {"train.txt": "img/b0.png 1\nimg/b1.png 0\n", "label_list.txt": names.encode("gbk")}
    data = import_data(write(tmp_path, LISTED | files))
    assert data.class_names == ("狗", "big cat", "鸟")
    assert data.train.labels.tolist() == [1, 0]


@pytest.mark.parametrize("kind", [None, "product"])
def test_photos_are_converted_as_for_reading(tmp_path, kind):
    photo = np.full((120, 160), 240, np.uint8)
    photo[20:100, 40:52] = photo[20:32, 40:90] = 30
    data = import_data(write(tmp_path, {"a/1.png": png(photo), "b/2.png": png(photo.T)}), kind)
    assert data.kind == (kind or "handwriting")
    np.testing.assert_array_equal(data.train.images[0], to_sample(photo, data.kind))


def test_links_are_followed_but_not_in_circles(tmp_path):
    write(tmp_path / "elsewhere", idx_files())
    (tmp_path / "set").mkdir()
    (tmp_path / "set/link").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "set/circle").symlink_to(tmp_path / "set")
    assert_same(import_data(tmp_path / "set").train, TRAIN)


def test_arrays_from_python_are_read_and_checked_as_files_are():
    train = list(TRAIN.images[:, None] / 255), TRAIN.labels[:, None].tolist()
    data = data_from_arrays("mine", train, (TEST.images, TEST.labels.astype(str).astype(object)))
    assert_same(data.train, TRAIN)
    assert_same(data.test, TEST)
    with pytest.raises(UserError, match="20 pictures but the train labels has 10 labels"):
        data_from_arrays("mine", (TRAIN.images, TEST.labels), None)
    with pytest.raises(UserError, match="the test images: its samples differ in size"):
        data_from_arrays("mine", None, ([TEST.images[0], TEST.images[1, 1:]], [0, 1]))


def test_hugging_faces_class_names_keep_their_order(tmp_path):
    files = {"train.parquet": hugging_face(make_samples(4, labels=[2, 0]), ["ox", "cat", "dog"])}
    files["test.parquet"] = hugging_face(make_samples(4, labels=[-1]), ["ox", "cat", "dog"])
    data = import_data(write(tmp_path, files))
    assert (data.class_names, data.test) == (("ox", "cat", "dog"), None)
    assert label_names(data) == ["dog", "ox", "dog", "ox"]


@pytest.mark.parametrize(
    ("files", "name"),
    [
        ({"train.csv": table(TRAIN), "test.csv": by_cells(lambda row, i: row[1:])}, "test.csv"),
        ({"a.csv": by_cells(lambda row, i: [str(i or "id"), *row[1:]])}, "a.csv"),
        ({"a.csv": by_cells(lambda row, i: row[1:], header=False)}, "a.csv"),
        ({"a.csv": table(TRAIN)}, "a.csv"),
        (idx_files(), IDX_FILES[0]),
        ({IDX_FILES[2]: idx(TRAIN.images)}, IDX_FILES[2]),
        ({"a.npy": saved(np.save, TRAIN.images / 255)}, "a.npy"),
        ({"a.npz": saved(np.savez, x=TEST.images, y=TEST.labels, x_test=TRAIN.images)}, "a.npz"),
        ({"a.pkl": pickle.dumps(TRAIN.images)}, "a.pkl"),
        ({"a.parquet": parquet({"image": [png(image) for image in TRAIN.images]})}, "a.parquet"),
        (LISTED | {"test.txt": listing(TRAIN, "img/a {i}.png\n")}, "test.txt"),
    ],
)
def test_samples_to_predict_come_in_the_files_order(tmp_path, files, name):
    path = write(tmp_path, files) / name
    assert holds_samples(path)
    np.testing.assert_array_equal(import_unlabelled(path, (28, 28)), TRAIN.images)


def test_samples_to_predict_must_be_pictures_that_fit_the_model(tmp_path):
    write(tmp_path, idx_files() | LISTED)
    assert not holds_samples(tmp_path / "img/b0.png") and not holds_samples(tmp_path)
    with pytest.raises(UserError, match=r"are \(28, 28\), but the model was trained on \(8, 8\)"):
        import_unlabelled(tmp_path / IDX_FILES[0], (8, 8))
    with pytest.raises(UserError, match="holds labels, not pictures"):
        import_unlabelled(tmp_path / IDX_FILES[1], (28, 28))
