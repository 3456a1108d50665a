"""The reader's data: lines that are made as they are asked for, and pictures that are held out."""

import hashlib
import io
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import paddle

from paddle_mnist.config import Config
from paddle_mnist.data.dataset import read_mnist
from paddle_mnist.data.lines.alphabet import CLASS_NAMES, Spelling
from paddle_mnist.data.lines.generator import HEIGHT
from paddle_mnist.data.lines.labelled import GENERATED, LABELS_FILE, Examples, read_examples
from paddle_mnist.data.lines.stock import Pictures, Stock
from paddle_mnist.data.lines.workers import written_ahead
from paddle_mnist.data.lines.writer import Crop, LineWriter
from paddle_mnist.data.samples import Data
from paddle_mnist.data.scaling import to_input
from paddle_mnist.data.splits import TEST_SHARE, Splits
from paddle_mnist.errors import UserError
from paddle_mnist.pictures.decode import decode
from paddle_mnist.pictures.filters import grey
from paddle_mnist.pictures.page import find_writing
from paddle_mnist.pictures.strips import is_cut_out, whole_strip, word_strip

log = logging.getLogger(__name__)

WIDTH, WIDEST = 256, 320  # A line is as wide as most of the real crops need, within these.
USUAL_LINES, USUAL_VALIDATION_LINES = 240_000, 500
VALIDATION_SHARE = 10  # One picture in so many.
HELD_OUT_DIGITS = 5000  # of MNIST's training set, for the validation lines


class LineDataset(paddle.io.Dataset):
    """Serves training lines, and has the `data` and `splits` that a run needs besides."""

    def __init__(self, config: Config, seen_before: np.ndarray) -> None:
        super().__init__()
        self.scaling, self.first_line = config.scaling, (config.seed + 1) << 32
        examples = _examples(config.dataset)
        test = _examples(config.test_dataset) if config.test_dataset else None
        train, validation, test = _divide(examples, test, seen_before, config.dataset)
        crops, held_out = _crops(train), _crops(validation)
        if examples and not crops:
            raise UserError(f"{config.dataset} has too few pictures of one field each to train on.")
        widths = [HEIGHT * crop.shape[1] / len(crop) for crop, _ in crops] or [0]
        width = int(np.clip(32 * np.ceil(np.percentile(widths, 90) / 32), WIDTH, WIDEST))

        mnist, spelling = read_mnist("train"), examples.spelling
        stock = Stock(mnist[HELD_OUT_DIGITS:], _glyphs(examples), examples.fonts)
        self.writer = LineWriter(stock, crops, spelling, config.real_share, width)
        checker = LineWriter(Stock(mnist[:HELD_OUT_DIGITS], seed=1), held_out, spelling, 0.5, width)
        count = USUAL_VALIDATION_LINES if config.validation_size is None else config.validation_size
        # `data.train` holds the validation lines, and at least one, which gives the size.
        name = Path(config.dataset).name.split(".")[0] or "data"
        checks = checker.lines(range(max(count, 1)))
        self.data = Data(name, checks, checks[:1], CLASS_NAMES, "lines")

        seen = np.concatenate([seen_before, train.fingerprints, validation.fingerprints])
        unseen = test.where(~np.isin(test.fingerprints, seen))
        if test and not unseen:
            raise UserError(f"The model trains on every test picture of {name}. Give other ones.")
        lines = np.arange(config.train_size or USUAL_LINES)
        tested = unseen if test else read_mnist("t10k")
        self.splits = Splits(lines, np.arange(count), tested, len(test) - len(unseen), seen)
        texts = repr([each.text for each in train.all]).encode()
        self.checksum = hashlib.sha256(seen.tobytes() + texts).hexdigest()
        if examples:
            log.info(f"{name}: {len(crops):,} real fields go into the lines.")

    def repeats_itself(self) -> bool:
        return True

    def __len__(self) -> int:
        return len(self.splits.train)

    def fetch_ahead(self, batches: Iterable[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        numbers = ((indices + self.first_line).tolist() for indices in batches)
        for lines in written_ahead(self.writer, numbers):
            yield to_input(lines.images, self.scaling), lines.labels


def _examples(source: str) -> Examples:
    if source == GENERATED:
        return Examples([], Spelling.EXACT)
    examples = read_examples(source)
    if examples is None:
        raise UserError(
            f"The reader learns from a folder or archive of pictures with a {LABELS_FILE} "
            f"(path,label), and there is none at {source}."
        )
    return examples


def _divide(
    examples: Examples, test: Examples | None, seen_before: np.ndarray, name: str
) -> tuple[Examples, Examples, Examples]:
    """As the `split` column says. Else by the pictures' content, which keeps copies together."""
    splits, marks = np.array([each.split for each in examples.all], "<U10"), examples.fingerprints
    free = np.unique(marks[splits == ""])
    free = free[np.argsort(np.isin(free, seen_before), kind="stable")]  # New pictures test first.
    if test is None and "test" not in splits:
        held_out, free = np.split(free, [max(1, len(free) // TEST_SHARE)])
        splits[np.isin(marks, held_out)] = "test"
    if "validation" not in splits:
        splits[np.isin(marks, free[: len(free) // VALIDATION_SHARE])] = "validation"
    train = examples.where(np.isin(splits, ("", "train")))
    return train, examples.where(splits == "validation"), test or examples.where(splits == "test")


def _crops(examples: Examples) -> list[Crop]:
    """Each field as the reader would be shown it."""
    crops, unmatched = [], []
    for example in examples.all:
        texts = example.text.split("\n")
        try:
            photo = decode(example.picture)
            page = None if is_cut_out(photo) and len(texts) == 1 else find_writing(example.picture)
        except UserError as error:
            raise UserError(f"{example.name}: {error}") from None
        strips = [word_strip(page, word) for line in page.lines for word in line] if page else []
        if page is None or (page.is_close_up and len(strips) != 1 and len(texts) == 1):
            strips = [whole_strip(photo)]
        if len(strips) == len(texts):
            crops += [(grey(strip.pixels), text) for strip, text in zip(strips, texts, strict=True)]
        else:
            unmatched.append(example.name)
    if unmatched:
        log.warning(
            f"{len(unmatched):,} pictures, such as {unmatched[0]}, are left out: their fields do "
            "not match their labels' lines. Crop each to one field."
        )
    return crops


def _glyphs(examples: Examples) -> Pictures:
    if examples.glyphs is None:
        return ()
    with np.load(io.BytesIO(examples.glyphs)) as arrays:
        return list(zip(arrays["images"], arrays["labels"].tolist(), strict=True))
