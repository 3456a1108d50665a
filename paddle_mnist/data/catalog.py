"""The public data sets that are known by name."""

from dataclasses import dataclass, field
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase, digits

from paddle_mnist.data.samples import Kind

MNIST_FOLDER = Path(__file__).parents[1] / "assets" / "mnist"
CHINESE_NAMES = {
    "T-shirt/top": "T恤",
    "Trouser": "裤子",
    "Pullover": "套衫",
    "Dress": "裙子",
    "Coat": "外套",
    "Sandal": "凉鞋",
    "Shirt": "衬衫",
    "Sneaker": "运动鞋",
    "Bag": "包",
    "Ankle boot": "踝靴",
}
IDX_FILES = (
    "train-images-idx3-ubyte.gz",
    "train-labels-idx1-ubyte.gz",
    "t10k-images-idx3-ubyte.gz",
    "t10k-labels-idx1-ubyte.gz",
)


@dataclass(frozen=True)
class KnownSet:
    name: str
    class_names: tuple[str, ...]
    kind: Kind = "handwriting"
    counts: tuple[int, int] = (60_000, 10_000)  # training and test samples
    first_label: int = 0
    transposed: bool = False

    # How to recognise it. Copies get renamed and recompressed, so content counts first.
    openings: tuple[str, ...] = ()  # the first labels of each half
    checksum: int | None = None  # CRC-32 of the pixels and labels
    name_pattern: str | None = None  # of its files or their folder

    mirrors: tuple[str, ...] = ()
    downloads: dict[str, str] = field(default_factory=dict)  # file name: MD5


def _emnist(split: str, classes: str, counts: tuple[int, int], first_label: int = 0) -> KnownSet:
    return KnownSet(
        f"emnist-{split}",
        tuple(classes),
        counts=counts,
        first_label=first_label,
        transposed=True,
        # Only the published names, since other people's copies may have been turned upright.
        name_pattern=rf"emnist-{split}(-(train|test)(-(images|labels)[-.]idx|\.csv)|\.mat)",
        mirrors=("https://biometrics.nist.gov/cs_links/EMNIST/",),
        downloads={"gzip.zip": "58c8d27c78d21e728a6bc7b3cc06412e"},
    )


_MERGED = digits + ascii_uppercase + "abdefghnqrt"  # The other small letters look like capitals.
_FASHION_MD5 = (
    "8d4fb7e6c68d591d4c3dfef9ec88bf0d",
    "25c81989df183df01b3e8a0aad5dffbe",
    "bef4ecab320f06d8554ea6380940ec79",
    "bb300cfdad3c16e7a12a480ee83cd310",
)
_KMNIST_MD5 = (
    "bdb82020997e1d708af4cf47b453dcf7",
    "e144d726b3acfaa3e44228e80efcd344",
    "5c965bf0a639b31b8f53240b1b52f4d7",
    "7320c461ea6c1c855c0b718fb2a4b134",
)
_SETS = (
    KnownSet("mnist", tuple(digits), openings=("504192131435", "721041495906")),
    KnownSet(
        "fashion",
        tuple(CHINESE_NAMES),
        "product",
        openings=("900302725509", "921161465745"),
        checksum=0xC7A95B27,
        name_pattern=r"fashion[-_ ]?mnist",
        mirrors=(
            "https://dataset.bj.bcebos.com/fashion_mnist/",
            "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
        ),
        downloads=dict(zip(IDX_FILES, _FASHION_MD5, strict=True)),
    ),
    KnownSet(
        "kmnist",
        ("o", "ki", "su", "tsu", "na", "ha", "ma", "ya", "re", "wo"),
        name_pattern=r"(?<![a-z])(k|kuzushiji)[-_ ]?mnist",
        mirrors=("http://codh.rois.ac.jp/kmnist/dataset/kmnist/",),
        downloads=dict(zip(IDX_FILES, _KMNIST_MD5, strict=True)),
    ),
    _emnist("balanced", _MERGED, (112_800, 18_800)),
    _emnist("byclass", digits + ascii_uppercase + ascii_lowercase, (697_932, 116_323)),
    _emnist("bymerge", _MERGED, (697_932, 116_323)),
    _emnist("digits", digits, (240_000, 40_000)),
    _emnist("letters", ascii_uppercase, (124_800, 20_800), first_label=1),
    _emnist("mnist", digits, (60_000, 10_000)),
)
KNOWN_SETS = {known.name: known for known in _SETS}
