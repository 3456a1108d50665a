"""Any file, bytes, PIL image or array → upright, opaque 8-bit pixels of a workable size."""

import functools
import io
import math
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence, ImageStat, UnidentifiedImageError

from paddle_mnist.errors import UserError
from paddle_mnist.pictures import pdf
from paddle_mnist.pictures.boxes import Frame

SUFFIXES = frozenset(
    {".bmp", ".gif", ".heic", ".heif", ".jfif", ".jpeg", ".jpg", ".mpo", ".pbm", ".pgm", ".png"}
    | {".ppm", ".tif", ".tiff", ".webp"}
)
# Named, because Pillow would hand some other formats to outside programs.
FORMATS = ("PNG", "JPEG", "BMP", "GIF", "WEBP", "TIFF", "HEIF", "PPM")
MAX_PIXELS = 120_000_000
MAX_PAGES = 500
WORKING_PIXELS = 1_300_000
FINE_PIXELS = 6_000_000  # For tables, whose cells are small.
MOST_CHANNELS = 4  # red, green, blue and alpha
HUGE_PIXELS = 25_000_000  # Of larger pictures, only one is held whole at a time.
BAND = 256  # rows
SUBFILE_TYPE, IS_THUMBNAIL = 254, 1  # TIFF's tag, and its flag

_one_huge_picture = threading.Lock()


@dataclass(frozen=True)
class Photo:
    """A decoded picture, or a page of one, shrunk if it was large."""

    pixels: np.ndarray  # uint8 [height, width] or [height, width, 3]
    size: tuple[int, int]  # width and height of the upright picture before shrinking
    source: "Picture | None" = field(default=None, repr=False)  # for a second, finer look
    page: int = 1
    backdrop: str | None = None  # what was put behind it, if it had transparent parts

    @functools.cached_property
    def grey(self) -> np.ndarray:
        pixels = self.pixels
        return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)

    @property
    def frame(self) -> Frame:
        return Frame(*self.size, max(self.size) / max(self.pixels.shape[:2]))


Picture = str | os.PathLike | bytes | Image.Image | np.ndarray | Photo


def path_of(picture: Picture | None) -> str | None:
    if isinstance(picture, Photo):
        return path_of(picture.source)
    return os.fspath(picture) if isinstance(picture, str | os.PathLike) else None


def name_of(picture: Picture) -> str:
    return path_of(picture) or "The picture"


def count_pages(picture: Picture) -> int:
    """A PDF or TIFF may have several. The frames of an animation are not pages."""
    if not isinstance(picture, str | os.PathLike | bytes):
        return 1
    with _plain_errors(picture):
        source = picture if isinstance(picture, bytes) else Path(picture)
        start, count = _start_of(source), 1
        if pdf.is_pdf(start):
            count = pdf.pdf_length(source)
        elif start.startswith((b"II", b"MM")):
            with _open_image(source) as image:
                count = len(_tiff_pages(image, MAX_PAGES + 1))
    if count > MAX_PAGES:
        raise UserError(f"{name_of(picture)} has more than {MAX_PAGES} pages. Split it.")
    return count


def decode(
    picture: Picture, pixels: int = WORKING_PIXELS, backdrop: str | None = None, page: int = 1
) -> Photo:
    """Decode one page to at most about `pixels` pixels.

    Transparent parts become `backdrop`; by default, whichever of black and white shows the rest.
    """
    if not isinstance(picture, Picture):
        raise UserError(
            f"A {type(picture).__name__} is not a picture. Give a path, a PIL image or an array."
        )
    if isinstance(picture, Photo):
        other_backdrop = backdrop and picture.backdrop not in (None, backdrop)
        if picture.source is not None and (other_backdrop or pixels > FINE_PIXELS):
            return decode(picture.source, pixels, backdrop, picture.page)
        return _shrunk(picture, pixels)
    with _plain_errors(picture):
        return replace(_load(picture, pixels, backdrop, page), source=picture, page=page)


def _load(
    picture: str | os.PathLike | bytes | Image.Image | np.ndarray,
    pixels: int,
    backdrop: str | None,
    page: int,
) -> Photo:
    if isinstance(picture, np.ndarray):
        picture = _from_array(picture)
    if isinstance(picture, Image.Image):
        return _prepare(picture, _checked_size(picture), pixels, backdrop)
    source = picture if isinstance(picture, bytes) else Path(picture)
    if pdf.is_pdf(_start_of(source)):
        return Photo(*pdf.render_page(source, page, pixels))
    with _open_image(source) as image:
        if image.format == "TIFF":
            image.seek(_tiff_pages(image, page)[-1])
        size = _checked_size(image)
        step = _step(size, pixels)
        # A JPEG can be decoded straight to a half, a quarter or an eighth of its size.
        image.draft(None, (max(1, size[0] // step), max(1, size[1] // step)))
        is_huge = size[0] * size[1] > HUGE_PIXELS
        with _one_huge_picture if is_huge else nullcontext(), closing(image):
            return _prepare(image, size, pixels, backdrop)


@contextmanager
def _plain_errors(picture: Picture) -> Iterator[None]:
    name = name_of(picture)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # MAX_PIXELS rules.
            yield
    except FileNotFoundError:
        raise UserError(f"{name} does not exist. Check the path.") from None
    except pdf.Locked:
        raise UserError(f"{name} needs a password. Save a copy without one.") from None
    except Image.DecompressionBombError:
        raise UserError(
            f"{name} has more than {MAX_PIXELS // 10**6} megapixels. Crop or shrink it."
        ) from None
    except UnidentifiedImageError:
        raise UserError(
            f"{name} is not a PNG, JPEG, HEIC, WebP, BMP, GIF or TIFF picture, or a PDF. "
            "Save it as one."
        ) from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError) as error:
        raise UserError(f"{name} cannot be read ({error}). Save or copy it again.") from None


def _start_of(source: Path | bytes) -> bytes:
    if isinstance(source, bytes):
        return source[: pdf.HEADER]
    with source.open("rb") as file:
        return file.read(pdf.HEADER)


def _open_image(source: Path | bytes) -> Image.Image:
    _register_heif()
    return Image.open(io.BytesIO(source) if isinstance(source, bytes) else source, formats=FORMATS)


@functools.cache
def _register_heif() -> None:
    import pillow_heif

    pillow_heif.register_heif_opener()


def _tiff_pages(image: Any, most: int) -> list[int]:
    """The numbers of its first frames that are pages, and not thumbnails of them."""
    pages = (
        index
        for index, frame in enumerate(ImageSequence.Iterator(image))
        if not frame.tag_v2.get(SUBFILE_TYPE, 0) & IS_THUMBNAIL  # type: ignore[attr-defined]
    )
    return list(islice(pages, most)) or [0]


def _shrunk(photo: Photo, pixels: int) -> Photo:
    height, width = photo.pixels.shape[:2]
    if (step := _step((width, height), pixels)) == 1:
        return photo
    size = max(1, width // step), max(1, height // step)
    whole_steps = photo.pixels[: size[1] * step, : size[0] * step]  # OpenCV's fast case
    return replace(photo, pixels=cv2.resize(whole_steps, size, interpolation=cv2.INTER_AREA))


def _checked_size(image: Image.Image) -> tuple[int, int]:
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    if not image.width * image.height:
        raise ValueError("it has no pixels")
    return image.size


def _step(size: tuple[int, int], pixels: int) -> int:
    return math.ceil(math.sqrt(size[0] * size[1] / pixels))


def _prepare(image: Image.Image, size: tuple[int, int], pixels: int, backdrop: str | None) -> Photo:
    image.load()  # This turns a TIFF upright.
    orientation = image.getexif().get(ExifTags.Base.Orientation)
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion would clip these at 255.
        step = _step(image.size, HUGE_PIXELS)
        image = Image.fromarray(_eight_bits(np.asarray(image)[::step, ::step]))
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
    small = _reduced(image, mode, _step(image.size, pixels))
    if orientation:  # Turning comes after shrinking, which spares a copy of the whole.
        small.getexif()[ExifTags.Base.Orientation] = orientation
        ImageOps.exif_transpose(small, in_place=True)
    if (small.width > small.height) != (size[0] > size[1]) and small.width != small.height:
        size = size[::-1]
    return _flatten(small, size, backdrop) if mode == "RGBA" else Photo(np.asarray(small), size)


def _reduced(image: Image.Image, mode: str, step: int) -> Image.Image:
    """Converted and shrunk band by band, so that the whole is never copied."""
    small = Image.new(mode, (-(-image.width // step), -(-image.height // step)))
    for top in range(0, small.height, BAND):
        band = image.crop((0, top * step, image.width, min((top + BAND) * step, image.height)))
        small.paste((band if band.mode == mode else band.convert(mode)).reduce(step), (0, top))
    return small


def _flatten(image: Image.Image, size: tuple[int, int], backdrop: str | None) -> Photo:
    alpha = image.getchannel("A")
    if backdrop is None:
        visible = ImageStat.Stat(image.convert("L"), alpha)
        backdrop = "black" if visible.sum[0] > 160 * visible.count[0] else "white"
    flat = Image.new("RGB", image.size, backdrop)
    flat.paste(image, mask=alpha)
    return Photo(np.asarray(flat), size, backdrop=backdrop)


def _from_array(array: np.ndarray) -> Image.Image:
    shape = array.shape
    if array.ndim > 2:
        array = array.squeeze()
    if array.ndim == 3 and array.shape[0] <= MOST_CHANNELS < array.shape[2]:
        array = array.transpose(1, 2, 0)  # Paddle puts channels first.
    is_picture = array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= MOST_CHANNELS)
    if not is_picture or not array.size or array.dtype.kind not in "buif":
        raise UserError(
            f"An array of {array.dtype} with shape {shape} is not a picture. "
            "Give numbers as [height, width] or [height, width, channels]."
        )
    return Image.fromarray(array if array.dtype == np.uint8 else _eight_bits(array))


def _eight_bits(values: np.ndarray) -> np.ndarray:
    """Map 0–1, -1–1, 0–255 or a deeper range onto 0–255."""
    values = np.nan_to_num(values.astype(np.float32), copy=False, posinf=0, neginf=0)
    low, high = min(float(values.min()), 0), max(float(values.max()), 1)
    if low == 0 and high > 16:
        high = max(high, 255)
    values -= low
    values *= 255 / (high - low)
    return values.round(out=values).astype(np.uint8)
