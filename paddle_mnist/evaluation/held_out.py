"""The samples on which to evaluate a saved model."""

from pathlib import Path

import numpy as np

from paddle_mnist.checkpoint import ModelInfo
from paddle_mnist.data.dataset import load_data
from paddle_mnist.data.samples import Samples
from paddle_mnist.data.splits import checksum, halves
from paddle_mnist.errors import UserError


def samples_for(info: ModelInfo, dataset: str | Path | None) -> Samples:
    """The test half of `dataset`, or of the model's own data, with the model's class numbers."""
    is_reader = info.kind == "lines"
    source = dataset or ("mnist" if is_reader else info.dataset)
    data = load_data(source, None if is_reader else info.kind)
    is_lone_half = data.train is None or data.test is None
    if is_lone_half and checksum(data) == info.data_checksum:
        samples = halves(data)[1]  # The model has trained on the rest.
    elif is_lone_half and dataset is None and info.data_checksum:
        raise UserError(
            f"{source} has changed since the training, so its test samples are no longer known. "
            "Name the data to evaluate on with --dataset."
        )
    else:
        samples = data.any_half

    images = samples.images
    if is_reader and all(np.less_equal(data.image_size, info.image_size)):
        spare = np.subtract(info.image_size, data.image_size)
        images = np.pad(images, [(0, 0), *((each // 2, each - each // 2) for each in spare)])
    if images.shape[1:] != info.image_size:
        raise UserError(
            f"The model reads pictures of {info.image_size}, and {source} has {data.image_size}."
        )
    return Samples(images, _class_numbers(data.class_names, info, source)[samples.labels])


def _class_numbers(names: tuple[str, ...], info: ModelInfo, source: object) -> np.ndarray:
    if set(names) <= set(info.class_names):
        return np.array([info.class_names.index(name) for name in names])
    has_numbers_only = all(name.isdecimal() for name in names)
    if has_numbers_only and max(map(int, names)) < len(info.class_names):
        return np.array(names, int)
    strangers = [name for name in names if name not in info.class_names]
    raise UserError(
        f"{source} has classes that the model does not know: {', '.join(strangers[:5])}. "
        f"The model's are {', '.join(info.class_names[:12])}."
    )
