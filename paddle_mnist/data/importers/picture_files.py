"""From the picture files of a set to samples."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from paddle_mnist.data.importers.file import File
from paddle_mnist.data.importers.parts import Wanted
from paddle_mnist.data.importers.values import COLOUR_DROPPED, has_colour
from paddle_mnist.errors import UserError

if TYPE_CHECKING:
    from paddle_mnist.pictures.style import SampleStyle

log = logging.getLogger(__name__)

MOST_LISTED = 100
Source = File | Callable[[], File]  # Looking for a listed file may fail too.


def read_pictures(sources: Sequence[Source], wanted: Wanted) -> tuple[np.ndarray, list[int]]:
    """The samples and their places in `sources`. A few bad pictures are left out and listed."""
    from tqdm import tqdm

    images = np.empty((len(sources), *wanted.size), np.uint8)
    kept: list[int] = []
    faults, coloured = [], False
    wanted = replace(wanted, style=wanted.style or _style_of_tight_samples(sources, wanted))
    bar = tqdm(sources, "Reading pictures", unit="", delay=1, leave=False, disable=None)
    for i, source in enumerate(bar):
        try:
            images[len(kept)], pixels = convert_file(source, wanted)
        except UserError as error:
            faults.append(str(error))
            # Predictions go by position, and so many faults have some other cause.
            if not wanted.labelled or 2 * len(faults) >= len(sources):
                raise UserError(faults[0]) from None
        else:
            kept.append(i)
            coloured = coloured or (pixels.ndim == 3 and has_colour(pixels[::4, ::4]))
    if faults:
        listed = "\n  ".join(faults[:MOST_LISTED] + ["and more"] * (len(faults) > MOST_LISTED))
        log.warning("Left out %d of %d pictures:\n  %s", len(faults), len(sources), listed)
    if coloured:
        log.info(COLOUR_DROPPED)
    return images[: len(kept)], kept


def _style_of_tight_samples(sources: Sequence[Source], wanted: Wanted) -> "SampleStyle | None":
    """Where samples fill their frames, as notMNIST's do, a light border is ink and not paper."""
    from paddle_mnist.pictures.filters import grey
    from paddle_mnist.pictures.style import measure_style

    unchanged = []
    some = sources[:: 1 + len(sources) // 100]
    for source in some:
        with suppress(UserError):
            sample, pixels = convert_file(source, wanted)
            if pixels.shape[:2] != wanted.size:
                return None
            unchanged += [sample] * np.array_equal(sample, grey(pixels))
    if 2 * len(unchanged) <= len(some) or (style := measure_style(np.stack(unchanged))).fill < 1:
        return None
    return style.model_copy(update={"papers": (0, 255), "fills": (0, 1), "drift": 1})


def convert_file(source: Source, wanted: Wanted) -> tuple[np.ndarray, np.ndarray]:
    """The sample, made exactly as when a model reads the picture, and the picture's pixels."""
    from paddle_mnist.pictures.conversion import decode_as, to_sample

    file = source if isinstance(source, File) else source()
    picture = file.path if file.path.is_file() else b"".join(file.chunks())
    try:
        photo = decode_as(picture, wanted.kind)
        return to_sample(picture, wanted.kind, wanted.size, wanted.style, photo), photo.pixels
    except UserError as error:
        raise UserError(str(error).replace("The picture", str(file.path), 1)) from None
