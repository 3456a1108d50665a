"""How the samples that a model learnt from look, so that pictures can be made to look the same."""

from typing import Annotated, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

MEASURED_PIXELS = 200_000  # About 250 of MNIST's samples, which settle a median well enough.
INKED = 0.3  # From this share of full ink, a pixel belongs to the writing.
FAINTEST = 24  # Converted pictures hold no paler ink.
WAYS = 8  # to lay a picture down: four turns, and the same of its mirror image

Grey = Annotated[int, Field(ge=0, le=255)]
Portion = Annotated[float, Field(ge=0, le=1)]


class SampleStyle(BaseModel):
    """The defaults are MNIST's. Lengths are shares of the sample's side, unless noted."""

    model_config = ConfigDict(frozen=True)

    paper: Grey = 0
    ink: Grey = 255
    two_tone: bool = False  # no greys between the two
    fill: Portion = 20 / 28  # the writing's extent, where it comes nearest to the frame
    widen: float = Field(default=1, gt=0, le=100)  # how writing was stretched to an oblong frame
    fixed_width: Portion | None = None  # where all writing was stretched to one width
    pen: Portion = 0.12  # the width of a stroke, as a share of the writing's longer side
    by_mass: bool = True  # Whether the centre of mass is placed, or that of the writing's box.
    centre: tuple[Portion, Portion] = (14.5 / 28, 14.5 / 28)  # x, y
    way: int = Field(default=0, ge=0, lt=WAYS)  # in which upright writing is `oriented`

    # How far the samples differ. A picture within these bounds is a sample already.
    papers: tuple[Grey, Grey] = (0, 15)
    fills: tuple[Portion, Portion] = (0.6, 0.75)
    drift: Portion = 1 / 28  # from the centre

    @property
    def has_scenery(self) -> bool:
        """Whether the samples are whole photos, with no backdrop in common."""
        return self.papers[1] - self.papers[0] > 128 and 16 < self.paper < 240

    def is_standard(self, kind: str) -> bool:
        """Whether pictures are drawn in it as MNIST's or Fashion-MNIST's were."""
        drawn = {"paper", "ink", "two_tone", "fill"}
        if kind != "product":
            drawn |= {"widen", "fixed_width", "pen", "by_mass", "centre", "way"}
        standard = STANDARD_STYLES.get(kind, self)
        return self.model_dump(include=drawn) == standard.model_dump(include=drawn)

    def paint(self, sample: np.ndarray) -> np.ndarray:
        """A sample that is white on black, in this style's paper and ink."""
        strength = sample > 127 if self.two_tone else sample / 255
        return np.rint(self.paper + strength * (self.ink - self.paper)).astype(np.uint8)

    def has_tones_of(self, image: np.ndarray) -> bool:
        """Whether a picture has this paper, and some ink that is no stronger than this."""
        paper = _papers(image[None], self.ink > self.paper)[0]
        strongest = self.strength(image).max()
        return bool(self.papers[0] <= paper <= self.papers[1] and 0.19 < strongest < 2)

    def has_layout_of(self, image: np.ndarray) -> bool:
        """Whether a picture in these tones has its writing as large and as central as samples."""
        found = _measure_writing(self.strength(image[None]))
        drift = np.abs((found.mass if self.by_mass else found.middle) - self.centre).max()
        return bool(self.fills[0] <= found.extent.max() <= self.fills[1] and drift < self.drift)

    def strength(self, images: np.ndarray) -> np.ndarray:
        """0 for paper and 1 for ink."""
        return (images.astype(np.float32) - self.paper) / ((self.ink - self.paper) or 1)


MNIST_STYLE = SampleStyle()
STANDARD_STYLES = {"handwriting": MNIST_STYLE, "product": SampleStyle(fill=1)}


def oriented(images: np.ndarray, way: int) -> np.ndarray:
    """Turned by `way` quarters, after mirroring from 4 on. So 5 transposes, and 0 does nothing."""
    return np.ascontiguousarray(np.rot90(images[..., ::-1] if way >= 4 else images, way, (-2, -1)))


def measure_style(images: np.ndarray) -> SampleStyle:
    """The style of uint8 samples [count, height, width], from a seeded choice of them."""
    count = max(64, MEASURED_PIXELS // images[0].size)
    some = images[np.random.default_rng(0).permutation(len(images))[:count]]
    tones = _tones(some)
    strength = tones.strength(some)
    written = strength[strength.max(axis=(1, 2)) > INKED]
    if not len(written):
        return tones
    style = SampleStyle(**tones.model_dump() | _layout(written))
    return _rounded_to_mnist(style)


def _tones(images: np.ndarray) -> SampleStyle:
    is_light = bool(images.mean() >= _borders(images).mean())
    papers = _papers(images, is_light)
    paper = round(np.median(papers))
    ink = round(np.median(images.max(axis=(1, 2)) if is_light else images.min(axis=(1, 2))))
    margin = abs(ink - paper) * 0.06
    low, high = np.clip([papers.min() - margin, papers.max() + margin], 0, 255).round()
    two_tone = bool(((images == paper) | (images == ink)).all())
    return SampleStyle(paper=paper, ink=ink, two_tone=two_tone, papers=(low, high))


def _borders(images: np.ndarray) -> np.ndarray:
    return np.hstack([images[:, 0], images[:, -1], images[:, :, 0], images[:, :, -1]])


def _papers(images: np.ndarray, is_light: bool) -> np.ndarray:
    """The paper of each sample, even where writing covers much of its border."""
    return np.percentile(_borders(images), 30 if is_light else 70, axis=1)


class _Writing(NamedTuple):
    """For each sample an x and a y, as shares of its width and height."""

    extent: np.ndarray
    middle: np.ndarray
    mass: np.ndarray


def _measure_writing(strength: np.ndarray) -> _Writing:
    ink = np.where(strength > INKED * strength.max(axis=(1, 2), keepdims=True), strength, 0)
    along = []
    for profile in (ink.sum(axis=1), ink.sum(axis=2)):
        side = profile.shape[1]
        start, end = (profile > 0).argmax(axis=1), side - (profile > 0)[:, ::-1].argmax(axis=1)
        mass = profile @ (np.arange(side) + 0.5) / profile.sum(axis=1).clip(1e-6)
        along.append(np.array([end - start, (start + end) / 2, mass]) / side)
    return _Writing(*np.stack(along, axis=2))


def _layout(strength: np.ndarray) -> dict:
    _, height, width = strength.shape
    found = _measure_writing(strength)
    pixel = 1 / min(height, width)
    fills = found.extent.max(axis=1)
    by_mass = bool(found.mass.std(axis=0).sum() < found.middle.std(axis=0).sum())
    places = found.mass if by_mass else found.middle
    centre = np.median(places, axis=0)

    # Writing has as many upright edges as lying ones, unless it was stretched to the frame's shape.
    upright, lying = (np.abs(np.diff(strength, axis=axis)).sum() + 1 for axis in (2, 1))
    widen = min(1, width / height, key=lambda w: abs(np.log(upright / lying * w)))
    sizes = found.extent * (width / widen, height)
    pens = _stroke_widths(strength) / np.sqrt(widen) / sizes.max(axis=1)
    smallest, usual = np.percentile(found.extent, [5, 75], axis=0)
    is_stretched = (smallest > 0.9 * usual).all()
    layout: dict = {
        "fill": usual[1] if is_stretched else np.median(fills),
        "widen": widen,
        "fixed_width": usual[0] if is_stretched else None,
        "pen": min(np.median(pens), 1),
        "by_mass": by_mass,
        "centre": tuple(centre),
        "fills": (max(fills.min() - pixel, 0), min(fills.max() + pixel, 1)),
        "drift": min(np.abs(places - centre).max() + pixel / 2, 1),
    }
    # Samples made as MNIST's were, as from picture files, must go on being made just so.
    is_boxed = abs(np.median(fills) - MNIST_STYLE.fill) < pixel * 0.6
    off_centre = np.abs(found.mass - MNIST_STYLE.centre).max(axis=1)
    if (height, width) == (28, 28) and is_boxed and np.percentile(off_centre, 90) < 0.75 * pixel:
        is_converted = FAINTEST <= round(strength[strength > 0].min() * 255) < 255
        pen = MNIST_STYLE.pen if is_converted else layout["pen"]
        return {"pen": pen, "fills": layout["fills"], "drift": off_centre.max() + pixel / 2}
    return layout


def _stroke_widths(strength: np.ndarray) -> np.ndarray:
    """Twice the area over the outline, in pixels. Greys count in part, so any size will do."""
    ink = np.pad(np.where(strength > INKED / 2, strength, 0).clip(0, 1), [(0, 0), (1, 1), (1, 1)])
    outline = np.hypot(np.diff(ink, axis=1)[:, :, 1:], np.diff(ink, axis=2)[:, 1:])
    return 2 * ink.sum(axis=(1, 2)) / outline.sum(axis=(1, 2))


def _rounded_to_mnist(style: SampleStyle) -> SampleStyle:
    """What differs from MNIST only by chance is MNIST's."""
    chance = {"paper": 2, "ink": 5, "fill": 0.02, "pen": 0.015, "centre": 0.01}
    mnist = MNIST_STYLE
    return style.model_copy(
        update={
            name: getattr(mnist, name)
            for name, bound in chance.items()
            if np.abs(np.subtract(getattr(style, name), getattr(mnist, name))).max() <= bound
        }
    )
