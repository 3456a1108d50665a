"""Building what an engine is given: data, network, loss, metric and optimizer."""

from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version
from math import ceil
from pathlib import Path

import numpy as np
import paddle
from paddle.io import Dataset

from paddle_mnist.checkpoint.network import NetworkPredictor, describe
from paddle_mnist.data.augment import augment
from paddle_mnist.data.dataset import IdxDataset
from paddle_mnist.data.from_python import gather_data
from paddle_mnist.data.loader import Change, StepSampler, TrainLoader, ValidationLoader
from paddle_mnist.data.scaling import scaling_for_tones, to_input, to_pixels
from paddle_mnist.data.splits import checksum, split, tests_only_repeats
from paddle_mnist.errors import UserError
from paddle_mnist.models.adapter import Adapter, adapt
from paddle_mnist.models.imported import file_and_class, short_name
from paddle_mnist.runs.networks import new_network
from paddle_mnist.runs.ranks import Ranks
from paddle_mnist.runs.settings import Request
from paddle_mnist.tasks import Lines
from paddle_mnist.tasks.task import LossFunction, on_arrays
from paddle_mnist.training.means import Means
from paddle_mnist.training.optimizers import make_optimizer
from paddle_mnist.training.own_loss import fit_own_loss
from paddle_mnist.training.own_optimizer import own_optimizer, rate_callbacks
from paddle_mnist.training.schedules import make_schedule
from paddle_mnist.version import __version__


class Setup:
    """Whatever can be wrong with a request shows here, before anything is written."""

    def __init__(
        self, request: Request, ranks: Ranks, seen_before: np.ndarray, first_step: int = 0
    ) -> None:
        self.config, self.given, self.ranks = request.config, request.given, ranks
        self.adaptations: list[str] = []  # of the user's code, to be told to them
        if self.config.loss in Lines.losses:
            self._prepare_lines(seen_before)
        else:
            self._prepare_data(seen_before, scaling_is_set="scaling" in request.asked)
        self._prepare_batches(first_step)
        self._prepare_network()
        self._prepare_loss(loss_is_set="loss" in request.asked)

        if self.given.optimizer is None:
            rate = make_schedule(self.config, self.total_steps, self.sampler.per_epoch, first_step)
            self.optimizer = make_optimizer(self.config, self.model.layer, rate)
        else:
            self.optimizer = own_optimizer(self.given.optimizer, self.model.layer)
        own = self.given.callbacks
        self.callbacks = [*own, *rate_callbacks(self.optimizer, own)]

    @property
    def name(self) -> str:
        """The network's, as it goes into the run folder's."""
        if not self.config.has_own_network or self.given.network is not None:
            return self.config.model
        path, name = file_and_class(self.config.model)
        return name or Path(path).stem

    def first_pictures(self) -> np.ndarray:
        """Those of the first step. Generated lines are not kept, so validation lines stand in."""
        return self.dataset.images[self.sampler[0] % len(self.dataset)]

    def _prepare_data(self, seen_before: np.ndarray, scaling_is_set: bool) -> None:
        config, given = self.config, self.given
        self.data, self.own_dataset, config.scaling = gather_data(
            config.dataset if given.dataset is None else given.dataset,
            config.test_dataset if given.test_dataset is None else given.test_dataset,
            config.kind,
            config.scaling,
            scaling_is_set,
        )
        is_chosen = scaling_is_set or config.has_own_network or isinstance(given.dataset, Dataset)
        if not is_chosen and self.data.kind != "lines" and not self.data.style.has_scenery:
            style = self.data.style
            config.scaling = scaling_for_tones(config.scaling, style.paper, style.ink)
        sizes = config.train_size, config.validation_size
        repeats = len(self.data.any_half) if tests_only_repeats(self.data) else 0
        if repeats:
            self.data = replace(self.data, test=None)
        splits = split(self.data, config.seed, *sizes, seen_before)
        self.splits = replace(splits, left_out=splits.left_out + repeats)
        self.checksum = checksum(self.data)

    def _prepare_lines(self, seen_before: np.ndarray) -> None:
        from paddle_mnist.data.lines.served import LineDataset

        if self.given.dataset is not None or self.given.test_dataset is not None:
            raise UserError("Give the reader's data as the path of a folder with a labels.csv.")
        lines = LineDataset(self.config, seen_before)
        self.data, self.splits, self.checksum = lines.data, lines.splits, lines.checksum
        self.own_dataset = lines

    def _prepare_batches(self, first_step: int) -> None:
        config, ranks = self.config, self.ranks
        if (config.keep == "best" or config.early_stopping) and not len(self.splits.validation):
            setting = "early_stopping" if config.early_stopping else "keep=best"
            raise UserError(f"{setting} goes by validation. Set validation_size above 0.")
        mode = "train" if self.data.train else "test"
        self.dataset = IdxDataset(self.data, mode, scaling=config.scaling)  # type: ignore[arg-type]
        self.sampler = StepSampler(self.splits.train, config.batch_size, config.seed)
        per_epoch = self.sampler.per_epoch
        if len(self.splits.train) // per_epoch < ranks.count:
            raise UserError(f"A batch needs a sample for each of the {ranks.count} processes.")
        self.total_steps = config.steps or max(
            config.min_steps, round(config.epochs * per_epoch), 1
        )
        self.total_epochs = ceil(self.total_steps / per_epoch)
        self.epochs_left = self.total_epochs - first_step // per_epoch
        self.train_loader = TrainLoader(
            self.own_dataset or self.dataset,
            self.sampler,
            range(first_step, self.total_steps),
            self._augmentation(),
            ranks.share,
        )
        self.validation_loader = ValidationLoader(self.dataset, self.splits.validation) or None

    def _augmentation(self) -> Change | None:
        config = self.config
        flip = config.augment.flip and self.data.kind == "product"
        limits = config.augment.model_copy(update={"flip": flip})
        paper = 0 if self.data.kind == "lines" else self.data.style.paper

        def change(inputs: np.ndarray, random: np.random.Generator) -> np.ndarray:
            changed = augment(to_pixels(inputs, config.scaling), limits, random, paper)
            return to_input(changed, config.scaling)

        return change if any(limits.model_dump().values()) else None

    def _prepare_network(self) -> None:
        config, data = self.config, self.data
        layer = network = new_network(config, data, self.given.network)
        if config.has_own_network:
            network = adapt(layer, len(data.class_names), data.image_size)
        if isinstance(network, Adapter):
            self.adaptations += network.fitting.notes()
        source = config.test_dataset or config.dataset
        info = describe(
            data, source, short_name(config.model), config.network, layer, config.scaling
        )
        if config.from_python.keys() & {"dataset", "test_dataset"}:
            info.dataset = None
        info.data_checksum = self.checksum
        info.both_ways = config.test_both_ways and data.kind == "product"
        info.versions = {
            "paddle_mnist": __version__,
            "paddle": paddle.__version__,
            "numpy": version("numpy"),
        }
        self.model = NetworkPredictor(info, network, config.fast_ops)

    def _prepare_loss(self, loss_is_set: bool) -> None:
        config, task, network = self.config, self.model.task, self.model.network
        if task.takes_any_width != (self.data.kind == "lines"):
            raise UserError("model=reader and loss=ctc go together.")
        is_summed, reported = config.reduction == "sum", None
        if self.given.loss is not None:
            in_softmax = isinstance(network, Adapter) and True in network.fitting.softmax_when
            width = self.model.outputs(self.dataset.images[:1]).shape[-1]
            own = fit_own_loss(self.given.loss, width, task.classes, in_softmax)
            mean_loss: LossFunction = own
            is_summed, reported = own.is_summed, on_arrays(own)
            self.adaptations = [note for note in self.adaptations if "softmax" not in note]
            self.adaptations.append(f"the loss gets its labels as {own.labels_as}")
        else:
            if config.loss not in task.losses:
                if loss_is_set:
                    raise UserError(
                        f"loss={config.loss} does not fit this network's outputs. "
                        f"Use {' or '.join(task.losses)}."
                    )
                config.loss = task.losses[0]  # type: ignore[assignment]
                self.adaptations.append(f"its outputs call for the loss {config.loss}")
            mean_loss = task.loss_function(config)
        self.loss_function = _of_whole_batch(mean_loss, is_summed, self.ranks)
        self.new_metric: Callable[[], Means] = lambda: Means(
            reported or task.reported_loss(config), task.count_right
        )


def _of_whole_batch(mean_loss: LossFunction, is_summed: bool, ranks: Ranks) -> LossFunction:
    """DataParallel averages the ranks' gradients. These weights make that the whole batch's."""
    if ranks.count == 1 and not is_summed:
        return mean_loss

    def loss(outputs: paddle.Tensor, labels: paddle.Tensor) -> paddle.Tensor:
        (whole,) = [1] if is_summed else ranks.sum([len(labels)])
        return mean_loss(outputs, labels) * (len(labels) * ranks.count / whole)

    return loss
