"""An epoch in stock Paddle as the tutorials write it, but on every core of a prepared process."""

import paddle
from paddle.nn import functional as F

from benchmarks.peers.tutorial import Digits, time_an_epoch
from paddle_mnist.models import build_network
from paddle_mnist.ops.machine import prepare_process
from paddle_mnist.runtime import core_count


class PaddleDigits(Digits, paddle.io.Dataset):
    pass


def main() -> None:
    prepare_process()
    paddle.base.core.set_num_threads(core_count())
    digits = PaddleDigits()
    config = digits.config
    network = build_network(config.model, 10, (28, 28), config.network)
    kind = paddle.optimizer.SGD if config.optimizer == "sgd" else paddle.optimizer.Adam
    optimizer = kind(config.learning_rate, parameters=network.parameters())

    def step(images: paddle.Tensor, labels: paddle.Tensor) -> None:
        if config.loss == "squared_error":
            F.mse_loss(network(images), labels.astype("float32")).backward()
        else:
            F.cross_entropy(network(images), labels).backward()
        optimizer.step()
        optimizer.clear_grad()

    time_an_epoch(paddle.io.DataLoader(digits, batch_size=config.batch_size, shuffle=True), step)


if __name__ == "__main__":
    main()
