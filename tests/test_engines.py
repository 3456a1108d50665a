"""`loop.py` and `fit.py` alone, with nothing but Paddle's own parts around them."""

import numpy as np
import paddle
import pytest
from paddle import nn
from paddle.io import DataLoader, Subset
from paddle.nn import functional as F

import paddle_mnist as pm
from paddle_mnist.tasks.classification import Classification, mean_cross_entropy
from paddle_mnist.training.fit import train_with_fit
from paddle_mnist.training.loop import train_with_loop
from paddle_mnist.training.means import Means


@pytest.mark.parametrize("engine", [train_with_loop, train_with_fit])
def test_an_engine_runs_alone_on_a_stock_loader(engine, small):
    paddle.seed(1)
    network = nn.Sequential(nn.Flatten(), nn.Linear(784, 10))
    schedule = paddle.optimizer.lr.ExponentialDecay(0.01, 0.99)
    validation = Subset(pm.IdxDataset(small, "test"), range(101))  # The last batch has one sample.
    figures = engine(
        network,
        F.cross_entropy,
        paddle.optimizer.Adam(schedule, parameters=network.parameters()),
        Means(mean_cross_entropy, Classification("0123456789").count_right),
        DataLoader(pm.IdxDataset(small), batch_size=100),
        DataLoader(validation, batch_size=50),
        epochs=2,
    )
    images, labels = next(iter(DataLoader(validation, batch_size=101)))
    outputs = network(images)
    assert figures["loss"] == pytest.approx([F.cross_entropy(outputs, labels).item()], rel=1e-5)
    assert figures["acc"] == pytest.approx(paddle.metric.accuracy(outputs, labels).item())
    assert figures["acc"] > 0.8 and schedule.last_epoch == 40


@pytest.mark.parametrize("engine", ["loop", "fit"])
def test_a_run_takes_its_batches_from_the_dataset(engine, small, monkeypatch, without_charts):
    fetch = pm.IdxDataset.__getitem__

    def with_labels_off_by_one(self, index):
        images, labels = fetch(self, index)
        return images, np.minimum(labels + 1, 9)

    monkeypatch.setattr(pm.IdxDataset, "__getitem__", with_labels_off_by_one)
    run = pm.train("softmax", dataset=small, engine=engine, steps=40)
    assert run.metrics["validation_accuracy"] > 0.7 and run.test_accuracy < 0.25
