"""Pictures of a network's inside: its feature maps, its first weights, and what decided it."""

from collections.abc import Callable
from math import ceil

import numpy as np
import paddle
from matplotlib import colormaps
from paddle import nn

from paddle_mnist.checkpoint import ModelInfo, Predictor
from paddle_mnist.data.scaling import to_input
from paddle_mnist.errors import UserError
from paddle_mnist.evaluation.canvas import BLUE, ORANGE, TITLE_ROOM, Chart, new_chart, picture_sheet
from paddle_mnist.evaluation.fonts import Lettering
from paddle_mnist.evaluation.language import Translator
from paddle_mnist.models.adapter import adapt
from paddle_mnist.models.inspection import Trace, trace

CHANNELS_SHOWN, VALUES_SHOWN, KERNELS_SHOWN, LAYERS_SHOWN = 10, 128, 32, 24
MOST_NAMED_SCORES = 20
ONLY_RESHAPE = ("Flatten", "Dropout", "Identity")  # In evaluation, they change no value.
PATCH_SHARE = 7  # The patch that is wiped out is a seventh of the picture's side: 4 of 28 pixels.
PATCH_PLACES = 28  # along each side, at most
RED_AND_BLUE = colormaps["RdBu_r"]


class Inspection(Trace):
    """Prints as a table of layers. The plots are of the first picture of the batch."""

    def __init__(
        self,
        network: nn.Layer,
        info: ModelInfo,
        images: np.ndarray,
        predictor: Callable[[], Predictor],
        language: str | None,
    ) -> None:
        self.network, self.images, self.class_names = network, images, info.class_names
        self._predictor, self.language = predictor, Translator(language).language
        inputs = paddle.to_tensor(to_input(images, info.scaling))
        try:
            super().__init__(trace(network, inputs))
        except Exception:  # It takes its pictures in another form.
            adapted = adapt(network, len(info.class_names), images.shape[1:])
            super().__init__(trace(adapted, inputs, network))

    def plot_feature_maps(self, language: str | None = None) -> Chart:
        """A row for each layer: its first channels, or its first values."""
        letters = Lettering(language or self.language)
        layers = [layer for layer in self if layer.kind not in ONLY_RESHAPE]
        chosen = np.unique(np.linspace(0, len(layers) - 1, LAYERS_SHOWN).round().astype(int))
        layers = [layers[k] for k in chosen]
        paths = list(dict.fromkeys(layer.name for layer in layers))  # One may run twice.
        names = letters.names(paths, range(len(paths)), 1.4)
        chart = new_chart(8.8, 0.8 * len(layers) + TITLE_ROOM + 0.3)
        frame = chart.panel(left=1.6, bottom=0.3)
        frame.set_axis_off()
        chart.headline(frame, letters.say("What each layer makes of the picture"), letters)
        for row, layer in enumerate(layers):
            box = (0, 1 - (row + 0.93) / len(layers), 1, 0.86 / len(layers))
            axes, values = frame.inset_axes(box, anchor="W"), layer.first
            name = (
                f"{names[paths.index(layer.name)]}\n{layer.kind}" if row else letters.say("input")
            )
            label = f"{name}\n{'×'.join(map(str, values.shape))}"
            middle = box[1] + box[3] / 2
            frame.text(-0.015, middle, label, ha="right", va="center", size=9, **letters.style)
            axes.set(xticks=[], yticks=[])
            axes.spines[:].set_visible(False)
            if values.ndim > 1:
                maps = values.reshape(-1, *values.shape[-2:])[:CHANNELS_SHOWN]
                axes.imshow(_side_by_side(_coloured(maps)), interpolation="none")
                continue
            values = values.ravel()[:VALUES_SHOWN]
            colours = [ORANGE if value > 0 else BLUE for value in values]
            axes.bar(range(len(values)), values, color=colours)
            axes.set_xlim(-0.6, len(values) - 0.4)
            if layer is layers[-1] and len(values) == len(self.class_names) <= MOST_NAMED_SCORES:
                classes = letters.names(self.class_names, range(len(values)), 6.5 / len(values))
                axes.set_xticks(list(classes), list(classes.values()), **letters.style)
        return chart

    def plot_kernels(self, language: str | None = None) -> Chart:
        """The first convolution's kernels, or a first dense layer's weights as pictures."""
        letters, size = Lettering(language or self.language), self.images.shape[1:]
        layers = dict(self.network.named_sublayers(include_self=True))
        name = next((layer.name for layer in self if layer.parameters), "")
        weight = getattr(layers[name], "weight", None)
        weights: np.ndarray = np.zeros(0) if weight is None else weight.numpy()
        if weights.ndim == 4:
            kernels = weights.sum(axis=1)  # Colour channels all get the same grey.
        elif weights.ndim == 2 and len(weights) == size[0] * size[1]:
            kernels = weights.T.reshape(-1, *size)
        else:
            raise UserError(f"The weights of the first layer, {name}, do not form pictures.")
        shown = range(min(len(kernels), KERNELS_SHOWN))
        is_only_layer = sum(layer.parameters > 0 for layer in self) == 1
        are_templates = is_only_layer and len(kernels) == len(self.class_names)
        captions = letters.names(self.class_names, shown, 1).values() if are_templates else []
        title = letters.say("The first layer's weights: red adds, blue subtracts")
        pictures = _coloured(kernels[: len(shown)])
        enlarged = pictures.repeat(zoom := ceil(28 / kernels.shape[2]), 1).repeat(zoom, 2)
        columns = 5 if len(shown) <= 10 or len(shown) == 20 else 8
        return picture_sheet(enlarged, list(captions), title, letters, columns)

    def plot_saliency(self, language: str | None = None) -> Chart:
        """Which pixels decided the answer, for the first eight pictures."""
        letters, model = Lettering(language or self.language), self._predictor()
        images = self.images[:8]
        if model.outputs(images[:1]).ndim != 2:
            raise UserError("Only a classifier's answer can be traced back to pixels.")
        answers = model.probabilities(images).argmax(axis=1)
        names = letters.names(model.info.class_names, set(answers), 0.95)
        pairs, captions = [], []
        for image, answer in zip(images, answers, strict=True):
            ink = np.abs(image - _paper(image)) / 255  # Wiping bare paper changes nothing.
            colours = _coloured((saliency(model, image) * ink)[None])[0]
            pairs += [np.dstack([image] * 3), colours * (1 - 0.15 * ink[..., None])]
            captions += ["", f"→ {names[answer]}"]
        title = letters.say("Red ink speaks for the answer, blue against it")
        columns = 8 if len(images) > 2 else 4
        return picture_sheet(np.array(pairs, np.uint8), captions, title, letters, columns)


def saliency(model: Predictor, image: np.ndarray) -> np.ndarray:
    """For each pixel, how much of its lead the answer loses when a patch there is wiped out."""
    patch = [max(1, side // PATCH_SHARE) for side in image.shape]
    rows, columns = (
        np.abs(np.arange(side) - np.linspace(0, side - 1, min(side, PATCH_PLACES))[:, None] + 0.25)
        <= width / 2
        for side, width in zip(image.shape, patch, strict=True)
    )
    masks = (rows[:, None, :, None] & columns[None, :, None, :]).reshape(-1, *image.shape)
    wiped = np.where(masks, np.uint8(_paper(image)), image)
    scores = model.task.class_scores(model.outputs(np.concatenate([image[None], wiped])))
    answer = scores[0].argmax()
    leads = scores[:, answer] - np.delete(scores, answer, axis=1).max(axis=1)
    return np.tensordot(leads[0] - leads[1:], masks, 1) / np.maximum(masks.sum(axis=0), 1)


def _paper(image: np.ndarray) -> float:
    return float(np.median(np.concatenate([image[[0, -1]].ravel(), image[:, [0, -1]].ravel()])))


def _coloured(maps: np.ndarray) -> np.ndarray:
    """RGB on one scale: white is 0, red above it and blue below."""
    return RED_AND_BLUE(0.5 + 0.5 * maps / (np.abs(maps).max() or 1), bytes=True)[..., :3]


def _side_by_side(pictures: np.ndarray) -> np.ndarray:
    zoom = ceil(28 / pictures.shape[1])
    enlarged = pictures.repeat(zoom, 1).repeat(zoom, 2)
    gaps = (0, 0), (0, 0), (0, enlarged.shape[1] // 12), (0, 0)
    return np.hstack(list(np.pad(enlarged, gaps, constant_values=255)))
