"""The same training through Paddle's high-level API."""

from collections.abc import Callable, Sequence

import paddle
from paddle import nn
from paddle.callbacks import Callback
from paddle.io import DataLoader
from paddle.optimizer import Optimizer
from paddle.static import InputSpec

from paddle_mnist.training.means import Means, OneLoss


def train_with_fit(
    network: nn.Layer,
    loss_function: Callable,
    optimizer: Optimizer,
    metric: Means,
    train_loader: DataLoader,
    validation_loader: DataLoader | None,
    epochs: int,
    callbacks: Sequence[Callback] = (),
) -> dict:
    """Train, and return the final weights' validation loss and accuracy."""
    # One input, the pictures. Whatever else is in a batch is taken for the labels.
    model = paddle.Model(network, inputs=InputSpec([None, 1, None, None], "float32", "images"))
    model.prepare(optimizer, loss_function, metric)
    model.fit(
        train_loader,
        eval_data=validation_loader,  # Scored after each epoch.
        epochs=epochs,
        callbacks=[OneLoss(), *callbacks],
        verbose=0,
    )
    return model.evaluate(validation_loader, verbose=0) if validation_loader else {}
