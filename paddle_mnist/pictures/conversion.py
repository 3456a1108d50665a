"""One glyph or product → a sample, made the way MNIST or Fashion-MNIST was."""

import cv2
import numpy as np

from paddle_mnist.errors import UserError
from paddle_mnist.pictures.boxes import Place
from paddle_mnist.pictures.decode import Photo, Picture, decode, name_of
from paddle_mnist.pictures.filters import border, brightened, cropped, grey, scaled, thickened
from paddle_mnist.pictures.marks import merged
from paddle_mnist.pictures.page import find_writing
from paddle_mnist.pictures.products import find_product, product_sample


def to_sample(
    picture: Picture, kind: str, size: tuple[int, int] = (28, 28), *, photo: Photo | None = None
) -> np.ndarray:
    """uint8 [height, width], light on black. `kind` is "handwriting" or "product"."""
    found = find_sample(picture, kind, size, photo)
    if found is None:
        raise UserError(f"{name_of(picture)} is blank. Give a picture that shows something.")
    return found[0]


def find_sample(
    picture: Picture, kind: str, size: tuple[int, int], photo: Photo | None = None
) -> tuple[np.ndarray, Place] | None:
    """All that a picture shows as one sample, with its x, y, width and height. None if blank."""
    photo = photo or decode_as(picture, kind)
    if is_sample(photo, size):
        return grey(photo.pixels).copy(), (0, 0, *photo.size)
    if kind == "product":
        product = find_product(photo.pixels)
        return product and (product_sample(product[0], size), product[1].placed(photo.frame))
    page = find_writing(picture, photo)
    if not page.lines:
        return None
    whole = merged([glyph for line in page.lines for word in line for glyph in word.glyphs])
    return glyph_sample(page.cut_out(whole)[0], size), whole.box.placed(page.frame)


def decode_as(picture: Picture, kind: str) -> Photo:
    return decode(picture, backdrop="white" if kind == "product" else None)


def is_sample(photo: Photo, size: tuple[int, int]) -> bool:
    """Whether a picture has the right size already, and is light on black."""
    if photo.size != (size[1], size[0]):
        return False
    pixels = grey(photo.pixels)
    return bool(
        np.percentile(border(pixels), 30) < 16 and pixels.max() > 48 and pixels.mean() < 200
    )


def is_centred(sample: np.ndarray) -> bool:
    """Whether a sample is boxed and centred as MNIST's are."""
    height, width = sample.shape
    x, y = _centre_of_mass(sample)
    filled = max(np.divide(cropped(sample, 0).shape, sample.shape))
    return bool(abs(x - width / 2) < 1 and abs(y - height / 2) < 1 and 0.6 < filled < 0.75)


def glyph_sample(ink: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """As in MNIST: fit into 20×20 of 28×28, then put the centre of mass in the middle."""
    height, width = size
    ink = cropped(ink, 80)
    ink = brightened(scaled(ink, 100 / max(ink.shape)))
    ink = cropped(thickened(ink, 12), 80)  # MNIST's pens are about an eighth of a digit wide.
    ink = brightened(scaled(ink, 20 / 28 * min(height / ink.shape[0], width / ink.shape[1])))
    ink[ink < 24] = 0
    x, y = _centre_of_mass(ink)
    shift = np.array([[1.0, 0, round(width / 2 - x)], [0, 1, round(height / 2 - y)]])
    return cv2.warpAffine(ink, shift, (width, height))


def _centre_of_mass(ink: np.ndarray) -> tuple[float, float]:
    moments = cv2.moments(ink)
    mass = max(moments["m00"], 1)
    return moments["m10"] / mass, moments["m01"] / mass
