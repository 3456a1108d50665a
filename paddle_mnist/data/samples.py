"""What every data source is read into."""

from dataclasses import dataclass
from functools import cached_property
from string import digits
from typing import TYPE_CHECKING, Literal

import numpy as np

if TYPE_CHECKING:
    from paddle_mnist.pictures.style import SampleStyle

# How a user's picture must be converted to look like the samples:
#   handwriting  light ink on black, boxed and centred by mass, as in MNIST
#   product      an object cut from its background, as in Fashion-MNIST
#   lines        whole lines of writing, for the reader
Kind = Literal["handwriting", "product", "lines"]

PIXELS_AT_ONCE = 200_000  # About 250 MNIST pictures, whose activations still fit in the cache.


@dataclass(frozen=True)
class Samples:
    """Pictures and their labels."""

    images: np.ndarray  # uint8 [count, height, width]
    labels: np.ndarray  # int64 [count]; for lines [count, longest], padded with -1

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, which: np.ndarray | slice) -> "Samples":
        return Samples(self.images[which], self.labels[which])


@dataclass(frozen=True)
class Data:
    """A data set as it was found. One of the halves may be missing."""

    name: str
    train: Samples | None
    test: Samples | None
    class_names: tuple[str, ...]
    kind: Kind
    is_from_pictures: bool = False  # converted from picture files, as photos will be

    @property
    def any_half(self) -> Samples:
        """The test set if there is one, else the training set."""
        half = self.train if self.test is None else self.test
        assert half is not None
        return half

    @property
    def image_size(self) -> tuple[int, int]:
        height, width = self.any_half.images.shape[1:]
        return height, width

    @cached_property
    def style(self) -> "SampleStyle":
        """How the training samples look."""
        from paddle_mnist.data.orientation import COMPARED, stored_way
        from paddle_mnist.pictures.style import measure_style

        samples = self.train or self.any_half
        style = measure_style(samples.images)
        are_digits = self.kind == "handwriting" and set(self.class_names) <= set(digits)
        if self.is_from_pictures or not are_digits:
            return style
        some = samples[np.random.default_rng(0).permutation(len(samples))[:COMPARED]]
        way = stored_way(style.strength(some.images), np.array(self.class_names, int)[some.labels])
        return style.model_copy(update={"way": way})
