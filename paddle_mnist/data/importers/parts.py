"""What the readers have in common: the parts of a data set, and what names say about them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from paddle_mnist.data.importers.file import File

Split = Literal["train", "validation", "test"]
Role = Literal["images", "labels", "classes"]  # "classes" puts text labels in their order.
Arrays = dict[tuple[Split, Role], np.ndarray]

FORMS = (
    "Give IDX, npz or CSV files, the course's mnist.json.gz, a train_list.txt, a folder with one "
    "subfolder of pictures for each class, or a zip or tar of any of these."
)
SPLIT_WORDS: dict[str, Split] = {
    **dict.fromkeys(["train", "training", "trainset", "训练", "训练集"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev", "eval", "验证", "验证集"], "validation"),
    **dict.fromkeys(["test", "testing", "testset", "t10k", "测试", "测试集"], "test"),
}
ROLE_WORDS: dict[str, Role] = {
    **dict.fromkeys(["images", "image", "imgs", "img", "x", "data", "features"], "images"),
    **dict.fromkeys(["labels", "label", "lbls", "y", "targets", "target"], "labels"),
}
FORMAT_WORDS = re.compile(r"idx\d?|u?byte|int|gz|zip|tar|tgz|np[yz]|arr_0|[ct]sv|txt|list|\(\d\)")
WORD = re.compile(r"(?i:idx\d|t10k|arr_0|\(\d\))|[A-Z]?[a-z]+|[A-Z]+|\d+|[^\W\d_A-Za-z]+")


@dataclass(frozen=True)
class Part:
    """A file or folder that holds some of a data set."""

    form: str  # Only parts of one form belong together.
    path: Path
    relative: Path
    files: Sequence[File]
    read: Callable[[], Arrays]
    role: Role | None = None  # None where pictures and labels come together

    @property
    def set_name(self) -> tuple[str, frozenset[str]]:
        return self.form, set_words(self.relative)


def set_words(path: str | Path) -> frozenset[str]:
    """The words of a path that are the same for all parts of one set."""
    own = set(words(path)) - SPLIT_WORDS.keys() - ROLE_WORDS.keys()
    return frozenset(word for word in own if not FORMAT_WORDS.fullmatch(word))


def words(name: str | Path) -> list[str]:
    """TrainImages.idx3-ubyte gives train, images, idx3, ubyte."""
    return [word.lower() for word in WORD.findall(str(name))]


def split_of(path: Path) -> Split:
    """The split that a path names last. Data that names none is for training."""
    named = [SPLIT_WORDS[word] for word in words(path) if word in SPLIT_WORDS]
    return named[-1] if named else "train"


def natural_order(name: str) -> list[str | int]:
    """A sort key that puts 2 before 10."""
    return [int(text) if i % 2 else text for i, text in enumerate(re.split(r"(\d+)", name))]
