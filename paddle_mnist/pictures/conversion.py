"""One glyph or product → a sample, for training and for reading alike."""

import math

import cv2
import numpy as np

from paddle_mnist.errors import UserError
from paddle_mnist.pictures.boxes import Place
from paddle_mnist.pictures.decode import Photo, Picture, decode, name_of
from paddle_mnist.pictures.filters import (
    brightened,
    cropped,
    disc,
    grey,
    resized,
    scaled,
    stroke_width,
    thickened,
)
from paddle_mnist.pictures.marks import merged
from paddle_mnist.pictures.page import find_writing
from paddle_mnist.pictures.products import find_product, product_sample
from paddle_mnist.pictures.style import (
    FAINTEST,
    MNIST_STYLE,
    STANDARD_STYLES,
    SampleStyle,
    oriented,
)

Size = tuple[int, int]  # height, width
WORKING_SIDE = 100  # Strokes are given their width at this size, where a pixel is a fine step.
FINEST_SIDE = 28  # Smaller samples are drawn larger and then shrunk, to place them between pixels.
RIM = 80  # Paler ink is a stroke's soft rim.


def to_sample(
    picture: Picture,
    kind: str,
    size: Size = (28, 28),
    style: SampleStyle | None = None,
    photo: Photo | None = None,
) -> np.ndarray:
    """uint8 [height, width]. `kind` is "handwriting" or "product".

    Without a `style` it is made as in MNIST or Fashion-MNIST. Pass `photo` if it is decoded.
    """
    found = find_sample(picture, kind, size, style, photo)
    if found is None:
        raise UserError(f"{name_of(picture)} is blank. Give a picture that shows something.")
    return found[0]


def find_sample(
    picture: Picture, kind: str, size: Size, style: SampleStyle | None, photo: Photo | None = None
) -> tuple[np.ndarray, Place] | None:
    """All that a picture shows as one sample, with its x, y, width and height. None if blank."""
    photo = photo or decode_as(picture, kind)
    if (sample := ready_sample(photo, size, style, any_layout=kind == "product")) is not None:
        return sample, (0, 0, *photo.size)
    style = style or STANDARD_STYLES[kind]
    if kind == "product":
        if style.has_scenery:
            return resized(grey(photo.pixels), size[1], size[0]), (0, 0, *photo.size)
        product = find_product(photo.pixels)
        return product and (product_sample(product[0], size, style), product[1].placed(photo.frame))
    page = find_writing(picture, photo)
    if not page.lines:
        return None
    whole = merged([glyph for line in page.lines for word in line for glyph in word.glyphs])
    return glyph_sample(page.cut_out(whole)[0], size, style), whole.box.placed(page.frame)


def decode_as(picture: Picture, kind: str) -> Photo:
    return decode(picture, backdrop="white" if kind == "product" else None)


def ready_sample(
    photo: Photo, size: Size, style: SampleStyle | None, any_layout: bool = False
) -> np.ndarray | None:
    """The picture itself if it is a sample already: of the right size, and in the style.

    With no style to go by, all that is light on black is one.
    """
    if photo.size != (size[1], size[0]):
        return None
    pixels = grey(photo.pixels).copy()
    light_on_black = MNIST_STYLE.has_tones_of(pixels) and pixels.mean() < 200
    if style is None:
        return pixels if light_on_black else None
    if not style.has_tones_of(pixels):
        if not light_on_black:
            return None
        pixels = style.paint(
            pixels * (255 / pixels.max())
        )  # as when samples of 0 to 16 were saved to be seen
    return pixels if any_layout or style.has_layout_of(pixels) else None


def glyph_sample(ink: np.ndarray, size: Size, style: SampleStyle = MNIST_STYLE) -> np.ndarray:
    """For MNIST: fit into 20×20 of 28×28, then put the centre of mass in the middle."""
    zoom = math.ceil(FINEST_SIDE / max(size))
    height, width = size[0] * zoom, size[1] * zoom
    ink = oriented(cropped(ink, RIM), style.way)
    ink = brightened(scaled(ink, WORKING_SIDE / max(ink.shape)))
    ink = cropped(_with_pen(ink, style.pen), RIM)
    tall, wide = ink.shape[0], ink.shape[1] * style.widen
    if style.fixed_width:
        ink = resized(ink, style.fixed_width * width, style.fill * height)
    else:
        factor = style.fill * min(height / tall, width / wide)
        ink = resized(ink, wide * factor, tall * factor)
    ink = brightened(ink)
    ink[ink < FAINTEST] = 0
    sample = _placed(ink, (height, width), style)
    return style.paint(resized(sample, size[1], size[0]))


def _with_pen(ink: np.ndarray, pen: float) -> np.ndarray:
    """Thin strokes are widened. Bold ones are pared only for a pen finer than MNIST's."""
    excess = round(stroke_width(ink) - pen * WORKING_SIDE)
    if excess < 2 or pen >= MNIST_STYLE.pen:
        return thickened(ink, pen * WORKING_SIDE)
    ink = np.pad(ink, 1)
    # The ridge of each stroke stays, so that none breaks where it is thinner than the rest.
    depth = cv2.distanceTransform((ink > 127).view(np.uint8), cv2.DIST_L2, 3)
    radius = np.maximum(cv2.dilate(depth, disc(2 * excess + 1)) - pen * WORKING_SIDE / 2, 0)
    return np.where(depth > radius, ink, 0).astype(np.uint8)


def _placed(ink: np.ndarray, size: Size, style: SampleStyle) -> np.ndarray:
    frame, box = np.array(size[::-1]), np.array(ink.shape[::-1])
    if style.by_mass:
        moments = cv2.moments(ink)
        mass = np.array([moments["m10"], moments["m01"]]) / max(moments["m00"], 1)
        x, y = np.rint(frame * style.centre - 0.5 - mass)
    else:
        x, y = np.rint(frame * style.centre - box / 2).clip(0, frame - box)
    return cv2.warpAffine(ink, np.array([[1, 0, x], [0, 1, y]]), size[::-1])
