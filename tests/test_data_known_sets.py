"""Sets by name: bundled, found where they lie, or downloaded from a server on loopback."""

import hashlib
import subprocess
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from data_helpers import (
    TRAIN,
    assert_same,
    idx_files,
    inside,
    label_names,
    make_samples,
    saved,
    table,
    tarred,
    write,
    zipped,
)
from scipy.io import savemat

from paddle_mnist.data.catalog import IDX_FILES, KNOWN_SETS
from paddle_mnist.data.importers import fetching
from paddle_mnist.data.importers.known import crc_of
from paddle_mnist.data.importers.sources import import_data
from paddle_mnist.data.samples import Samples
from paddle_mnist.errors import UserError

CLOTHES = make_samples(20, seed=2, labels=[9, 0, 0, 3, 0, 2, 7, 2, 5, 5, 0, 9])
CLOTHES_TEST = make_samples(10, seed=3, labels=[9, 2, 1, 1, 6])
FASHION = idx_files(CLOTHES, CLOTHES_TEST)
LETTERS = make_samples(26, labels=range(1, 27))
STORED = Samples(LETTERS.images.transpose(0, 2, 1), LETTERS.labels)
EMNIST_FILES = {
    split: [f"gzip/emnist-{split}-{name.replace('t10k', 'test')}" for name in IDX_FILES]
    for split in ("letters", "digits")
}
EMNIST = zipped(
    idx_files(STORED, STORED[:3], EMNIST_FILES["letters"]) | idx_files(names=EMNIST_FILES["digits"])
)
SERVED = FASHION | {"gzip.zip": EMNIST}


class Mirror(BaseHTTPRequestHandler):
    """Behaves as the first step of the path says."""

    def do_GET(self):
        _, behaviour, name = self.path.split("/")
        self.server.asked.append(name)
        body = b"<html>Please log in</html>" if behaviour == "html" else SERVED[name]
        self.send_response(403 if behaviour == "forbidden" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:100] if behaviour in ("stalls", "drops") else body)
        if behaviour == "stalls":
            self.server.finished.wait(10)

    def log_message(self, *args):
        pass


@pytest.fixture(scope="module")
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.asked, server.finished = [], threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.finished.set()
        server.shutdown()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty home, and a catalogue of tiny sets with no mirrors."""
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.delenv("PADDLE_MNIST_DATA", raising=False)
    monkeypatch.setattr(fetching, "DEBIAN_FOLDER", tmp_path / "debian")
    for name, known in KNOWN_SETS.items():
        monkeypatch.setitem(KNOWN_SETS, name, replace(known, mirrors=(), counts=(20, 10)))
    crc = crc_of({"train": CLOTHES, "test": CLOTHES_TEST})
    change("fashion", checksum=crc, downloads=md5s(FASHION))
    change("emnist-letters", counts=(26, 3), downloads=md5s({"gzip.zip": EMNIST}))
    return tmp_path


def change(name, **fields):
    KNOWN_SETS[name] = replace(KNOWN_SETS[name], **fields)


def md5s(files):
    return {name: hashlib.md5(content).hexdigest() for name, content in files.items()}


def mirrors(server, *behaviours):
    return [f"http://127.0.0.1:{server.server_port}/{behaviour}/" for behaviour in behaviours]


def test_mnist_is_bundled():
    data = import_data("MNIST")
    assert (data.name, data.class_names, data.kind) == ("mnist", tuple("0123456789"), "handwriting")
    arrays = data.train.images, data.train.labels, data.test.images, data.test.labels
    headers = [np.array([0x800 + a.ndim, *a.shape], ">u4").tobytes() for a in arrays]
    files = [h + a.astype(np.uint8).tobytes() for h, a in zip(headers, arrays, strict=True)]
    digests = [hashlib.sha256(file).hexdigest()[:12] for file in files]
    assert digests == ["ba891046e650", "65a50cbbf4e9", "0fa7898d5092", "ff7bcfd416de"]


def test_mnist_needs_no_heavy_import():
    code = (
        "import sys; from paddle_mnist.data.importers.sources import import_data;"
        "import_data('mnist');"
        "assert not {'paddle', 'cv2', 'PIL', 'pooch', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[1], check=True)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("minst", "mnist"), ("Fashion_MNIST", "fashion"), ("emnist-letter", "emnist-letters")],
)
def test_a_misspelt_name_gets_the_nearest(typed, meant):
    with pytest.raises(UserError, match=f"Did you mean '{meant}'\\?"):
        import_data(typed)


@pytest.mark.parametrize("path", ["no/such.zip", "~nobody-at-all/x", "x" * 5000, ""])
def test_a_missing_path_is_a_users_mistake(path):
    with pytest.raises(UserError):
        import_data(path)


@pytest.mark.parametrize(
    "files",
    [
        inside(".cache/paddle_mnist/fashion", FASHION),
        inside(".cache/paddle/dataset/fashion-mnist", FASHION),
        inside("debian", FASHION),
        inside("data/data7", FASHION),
        inside("data/datasets/7", FASHION),
        {"data/data7/upload.zip": zipped(inside("raw", FASHION))},
        {"data/data7/upload.tar.gz": tarred(FASHION)},
    ],
)
def test_fashion_is_found_by_content_among_lookalikes(home, files):
    altered = Samples(255 - CLOTHES.images, CLOTHES.labels)
    write(
        home,
        inside("data/data1", idx_files()) | inside("data/data2", idx_files(altered, CLOTHES_TEST)),
    )
    write(home, {"data/data3/broken.zip": b"PK\3\4"} | files)
    data = import_data("fashion")
    assert_same(data.train, CLOTHES)
    assert (data.name, data.class_names[9], data.kind) == ("fashion", "Ankle boot", "product")


@pytest.mark.parametrize(
    ("files", "first_class"),
    [
        ({"mnist.zip": zipped(FASHION)}, "T-shirt/top"),
        ({"a.npz": saved(np.savez, x=CLOTHES.images / 255, y=CLOTHES.labels)}, "T-shirt/top"),
        ({"fashion-mnist_train.csv": table(TRAIN)}, "T-shirt/top"),
        ({"fashion-mnist/my_digits.csv": table(TRAIN)}, "0"),
        (inside("KMNIST/raw", idx_files()), "o"),
    ],
)
def test_a_path_gets_a_known_sets_classes(home, files, first_class):
    data = import_data(write(home / "upload", files))
    assert data.class_names[0] == first_class
    assert data.kind == ("product" if first_class == "T-shirt/top" else "handwriting")


def test_kmnist_is_told_by_its_checksums(home):
    files = idx_files()
    change("kmnist", downloads=md5s(files))
    write(home / "data/data5", files)
    assert label_names(import_data("kmnist"))[:3] == ["o", "ki", "su"]


def test_emnist_comes_upright_with_letters(home, server):
    change("emnist-letters", mirrors=mirrors(server, "good"))
    table_file = write(home, {"emnist-letters-train.csv": table(STORED, header=False)})
    train = {"images": STORED.images.reshape(26, -1), "labels": STORED.labels}
    savemat(home / "emnist-letters.mat", {"dataset": {"train": train}})
    files = table_file / "emnist-letters-train.csv", home / "emnist-letters.mat"
    for source in ("EMNIST-Letters", *files):
        data = import_data(source)
        np.testing.assert_array_equal(data.train.images, LETTERS.images)
        assert "".join(label_names(data)) == "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    assert len(import_data("emnist-digits").train) == 20  # from the same download


def test_emnist_class_counts():
    splits = "balanced", "byclass", "bymerge", "digits", "letters", "mnist"
    assert [len(KNOWN_SETS[f"emnist-{s}"].class_names) for s in splits] == [47, 62, 47, 10, 26, 10]


def test_downloads_once_from_the_first_mirror_that_works(home, server, capsys):
    write(home / ".cache/paddle_mnist/fashion", {IDX_FILES[0]: b"<html>"})
    change("fashion", mirrors=mirrors(server, "forbidden", "html", "drops", "good"))
    assert_same(import_data("fashion").train, CLOTHES)
    assert "100%" in capsys.readouterr().err
    server.asked.clear()
    assert_same(import_data("fashion").test, CLOTHES_TEST)
    assert not server.asked


def test_failed_downloads_say_why_and_what_to_put_where(home, server, monkeypatch):
    monkeypatch.setattr(fetching, "TIMEOUT", 0.5)
    monkeypatch.setenv("PADDLE_MNIST_DATA", str(home / "sets"))
    change("fashion", mirrors=mirrors(server, "forbidden", "html", "stalls"))
    with pytest.raises(UserError) as refusal:
        import_data("fashion")
    for text in [
        "403",
        "wrong checksum",
        "stopped sending",
        *IDX_FILES,
        str(home / "sets/fashion"),
    ]:
        assert text in str(refusal.value)
    assert not list((home / "sets/fashion").iterdir())
    write(home / "sets/fashion", FASHION)
    assert_same(import_data("fashion").train, CLOTHES)
