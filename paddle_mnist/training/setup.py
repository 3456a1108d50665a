"""All that the two engines share: data, network, loss, optimizer and schedule."""

from importlib.metadata import version
from uuid import uuid4

import paddle
from paddle import nn

import paddle_mnist
from paddle_mnist.checkpoint.predictor import NetworkPredictor, describe
from paddle_mnist.checkpoint.resume import Progress
from paddle_mnist.config import Config
from paddle_mnist.data.batches import Batches
from paddle_mnist.data.dataset import load_data
from paddle_mnist.data.splits import checksum, split
from paddle_mnist.errors import UserError
from paddle_mnist.ops.machine import prepare_process
from paddle_mnist.runtime import use_device
from paddle_mnist.training.loader import Loader
from paddle_mnist.training.losses import Loss
from paddle_mnist.training.networks import new_network
from paddle_mnist.training.optimizers import make_optimizer, make_schedule
from paddle_mnist.training.ranks import Ranks


class Setup:
    def __init__(
        self, config: Config, own: nn.Layer | None = None, progress: Progress | None = None
    ) -> None:
        """`progress` is that of the run to resume; `own` is a user's own Layer."""
        self.config = config
        self.device = use_device(config.device)
        self.ranks = Ranks()
        prepare_process()

        self.data = load_data(config.dataset, config.kind)
        data_checksum = checksum(self.data)
        if progress and progress.data_checksum != data_checksum:
            raise UserError(
                f"The samples in {config.dataset} have changed since this run began. "
                "Put the old ones back, or start a new run."
            )
        self.progress = progress or Progress(
            data_checksum=data_checksum, log_file=f"vdlrecords.{uuid4().hex}.log"
        )
        self.splits = split(self.data, config.seed, config.train_size, config.validation_size)

        self.network = new_network(config, self.data, own)
        info = describe(
            self.data, config.dataset, config.model, config.network, self.network, config.scaling
        )
        info.data_checksum = data_checksum
        info.versions = {
            "paddle_mnist": paddle_mnist.__version__,
            "paddle": paddle.__version__,
            "numpy": version("numpy"),
        }
        self.model = NetworkPredictor(info, self.network, config.fast_ops)

        self.loss = Loss(config, len(self.data.class_names))
        self.loader = Loader(self._batches(), config, self.progress, self.ranks, self.loss)
        self.schedule = make_schedule(config, self.loader.total_steps, self.progress.step)
        self.optimizer = make_optimizer(config, self.network, self.schedule)

    def _batches(self) -> Batches:
        config, samples = self.config, self.splits.train
        flip = config.augment.flip and self.data.kind == "product"
        limits = config.augment.model_copy(update={"flip": flip})
        batches = Batches(samples, config.batch_size, config.seed, limits)
        if len(samples) // batches.per_epoch < self.ranks.count:
            raise UserError(f"A batch needs a sample for each of the {self.ranks.count} processes.")
        return batches
