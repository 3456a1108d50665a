"""What the readers have in common: the parts of a data set, and what names say about them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from paddle_mnist.data.importers.file import File
from paddle_mnist.data.samples import Kind

if TYPE_CHECKING:
    from paddle_mnist.pictures.style import SampleStyle

SplitName = Literal["train", "validation", "test"]
# "classes" puts text labels in their order, and "names" names the labels 0, 1, 2...
Role = Literal["images", "labels", "classes", "names"]
PartArrays = dict[tuple[SplitName, Role], np.ndarray]

FORMS = (
    "Give IDX, npz, CSV, .mat, HDF5, pickle or Parquet files, the course's mnist.json.gz, a "
    "train_list.txt, a folder with one subfolder of pictures for each class, or a zip or tar of "
    "any of these."
)
_NAMES_OF_SPLITS: dict[SplitName, str] = {
    "train": "train training trainset trainingset traindata trn 训练 训练集 训练数据",
    "validation": "val valid validate validation valset validset dev eval 验证 验证集 验证数据",
    "test": "test testing testset testingset testdata tst t10k 测试 测试集 测试数据",
}
SPLIT_WORDS = {word: split for split, names in _NAMES_OF_SPLITS.items() for word in names.split()}
ROLE_WORDS: dict[str, Role] = {
    **dict.fromkeys(["images", "image", "imgs", "img", "x", "data", "features"], "images"),
    **dict.fromkeys(["labels", "label", "lbls", "y", "targets", "target"], "labels"),
}
FORMAT_WORDS = re.compile(r"idx\d?|u?byte|int|gz|zip|tar|tgz|np[yz]|arr_\d|[ct]sv|txt|list|\(\d\)")
WORD = re.compile(r"(?i:idx\d|t10k|arr_\d|\(\d\))|[A-Z]?[a-z]+|[A-Z]+|\d+|[^\W\d_A-Za-z]+")


@dataclass(frozen=True)
class Wanted:
    """What the parts of a set are read for."""

    kind: Kind = "handwriting"  # Picture files are converted to this kind, size and style.
    size: tuple[int, int] = (28, 28)
    style: "SampleStyle | None" = None
    labelled: bool = True  # Or else every sample, for a model to predict its label.


@dataclass(frozen=True)
class SetPart:
    """A file or folder that holds some of a data set."""

    form: str  # Only parts of one form belong together.
    path: Path
    relative: Path
    files: Sequence[File]
    read: Callable[[Wanted], PartArrays]
    role: Role | None = None  # None where pictures and labels come together

    @property
    def set_name(self) -> tuple[str, frozenset[str]]:
        return self.form, set_words(self.relative)

    @property
    def job(self) -> tuple[SplitName, str]:
        return split_of(self.relative), self.role or ""


def set_words(path: str | Path) -> frozenset[str]:
    """The words of a path that are the same for all parts of one set."""
    own = set(name_words(path)) - SPLIT_WORDS.keys() - ROLE_WORDS.keys()
    return frozenset(word for word in own if not FORMAT_WORDS.fullmatch(word))


def name_words(name: str | Path) -> list[str]:
    """TrainImages.idx3-ubyte gives train, images, idx3, ubyte."""
    return [word.lower() for word in WORD.findall(str(name))]


def names_a_split(name: str) -> bool:
    return not SPLIT_WORDS.keys().isdisjoint(name_words(name))


def split_of(path: Path) -> SplitName:
    """The split that a path names last. Data that names none is for training."""
    named = [SPLIT_WORDS[word] for word in name_words(path) if word in SPLIT_WORDS]
    return named[-1] if named else "train"


def in_order_of_splits(
    images: list[np.ndarray], labels: list[np.ndarray], path: Path
) -> PartArrays:
    """Arrays that have no names: one half, training and test, or all three splits."""
    choices: list[list[SplitName]] = [
        [split_of(path)],
        ["train", "test"],
        ["train", "validation", "test"],
    ]
    splits = next((splits for splits in choices if len(splits) == len(images)), choices[0])
    arrays: PartArrays = {}
    for split, pictures, answers in zip(splits, images, labels, strict=True):
        arrays |= {(split, "images"): pictures, (split, "labels"): answers}
    return arrays


def role_of(name: str) -> Role | None:
    """What an array holds, if its name tells."""
    named = {ROLE_WORDS[word] for word in name_words(name) if word in ROLE_WORDS}
    return "labels" if "labels" in named else next(iter(named), None)


def natural_key(name: str) -> list[str | int]:
    """A sort key that puts 2 before 10. The order of stored runs' classes depends on it."""
    return [int(text) if i % 2 else text for i, text in enumerate(re.split(r"(\d+)", name))]
