"""The hand-written training loop."""

from collections.abc import Callable, Sequence

import paddle
from paddle import nn
from paddle.callbacks import Callback
from paddle.hapi.callbacks import CallbackList
from paddle.io import DataLoader
from paddle.optimizer import Optimizer

from paddle_mnist.training.listeners import NOBODY, Listeners
from paddle_mnist.training.means import Means


def train_with_loop(
    network: nn.Layer,
    loss_function: Callable,
    optimizer: Optimizer,
    metric: Means,
    train_loader: DataLoader,
    validation_loader: DataLoader | None,
    epochs: int,
    callbacks: Sequence[Callback] = (),
) -> dict:
    """Train, and return the last validation's loss and accuracy."""
    listeners = Listeners(callbacks, network, optimizer, metric, epochs, len(train_loader))
    if paddle.distributed.get_world_size() > 1:
        network = paddle.DataParallel(network)  # It averages the processes' gradients.

    logs: dict = {}
    validation: dict = {}
    listeners.on_begin("train")
    for epoch in range(epochs):
        listeners.on_epoch_begin(epoch)
        network.train()  # Dropout on; batch normalisation follows the batches.
        metric.reset()
        for step, (images, labels) in enumerate(train_loader):
            listeners.on_batch_begin("train", step, logs)

            outputs = network(images)  # [batch, 1, 28, 28] → [batch, 10]
            loss = loss_function(outputs, labels)  # How wrong they are, as one number.
            loss.backward()  # How the loss changes with each weight: its gradient.
            optimizer.step()  # Move each weight a little against its gradient.
            optimizer.clear_grad(set_to_zero=False)  # Or the next ones would add to these.

            metric.update(outputs.numpy(), labels.numpy())
            logs = metric.logs() | {"step": step, "batch_size": labels.shape[0]}
            listeners.on_batch_end("train", step, logs)  # They move the learning rate on, and log.
        listeners.on_epoch_end(epoch, logs)

        if validation_loader:
            validation = validate(network, validation_loader, metric, listeners)
        if listeners.want_to_stop:
            break
    listeners.on_end("train", logs)
    return validation


@paddle.no_grad()  # Nothing is learnt here, so no gradients are needed.
def validate(
    network: nn.Layer, loader: DataLoader, metric: Means, listeners: CallbackList = NOBODY
) -> dict:
    """Loss and accuracy on samples that the network has not trained on."""
    network.eval()
    metric.reset()
    logs: dict = {}
    listeners.on_begin("eval", {"steps": len(loader), "metrics": metric.name()})
    for step, (images, labels) in enumerate(loader):
        listeners.on_batch_begin("eval", step, logs)
        metric.update(network(images).numpy(), labels.numpy())
        logs = metric.logs() | {"step": step, "batch_size": labels.shape[0]}
        listeners.on_batch_end("eval", step, logs)
    listeners.on_end("eval", logs)
    return metric.logs()
