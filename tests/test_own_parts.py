"""`pm.train` with the user's own Dataset, loss, optimizer, scheduler and callbacks."""

import random
from pathlib import Path

import numpy as np
import paddle
import pytest
from paddle import callbacks, nn
from paddle.nn import functional as F
from paddle.optimizer import SGD, AdamW, RMSProp, lr
from paddle.vision import transforms
from PIL import Image
from support import ENGINES, TINY, assert_same_weights, stop_at
from visualdl import LogReader

import paddle_mnist as pm
from paddle_mnist.data.loader import StepSampler
from paddle_mnist.data.splits import split

pytestmark = pytest.mark.usefixtures("without_charts")
SOFTMAX = {"model": "softmax", "steps": 40, "batch_size": 50}


class Homework(paddle.io.Dataset):
    def __init__(self, samples, picture=lambda x: x[None] / np.float32(255), label=int):
        self.samples, self.picture, self.label = samples, picture, label

    def __len__(self):
        return len(self.samples)

    def __getitem__(self, index):
        assert type(index) is int
        return self.picture(self.samples.images[index]), self.label(self.samples.labels[index])


@pytest.fixture
def halves(mnist):
    return {"dataset": mnist.train[:2000], "test_dataset": mnist.test[:300]}


def dense():
    paddle.seed(1)
    return nn.Sequential(nn.Flatten(), nn.Linear(784, 16), nn.ReLU(), nn.Linear(16, 10))


@pytest.mark.parametrize(
    ("make", "scaling"),
    [
        (Homework, "unit"),
        (lambda s: (s.images.reshape(-1, 784) / 255, list(s.labels)), "unit"),
        (lambda s: Homework(s, Image.fromarray, lambda k: np.eye(10)[k]), "unit"),
        (lambda s: Homework(s, lambda x: x.ravel() / 127.5 - 1, lambda k: [float(k)]), "signed"),
        (lambda s: Homework(s, lambda x: paddle.to_tensor(np.stack([x / 255] * 3))), "unit"),
        (lambda s: paddle.io.TensorDataset([*map(paddle.to_tensor, (s.images, s.labels))]), "unit"),
        (lambda s: Homework(s, lambda x: (x / 255 - 0.5) / 0.25), [-2, 2]),
    ],
)
def test_the_same_samples_give_the_same_run_in_any_form(make, scaling, halves, small):
    run = pm.train(**SOFTMAX, **{key: make(half) for key, half in halves.items()})
    from_file = pm.train(**SOFTMAX, dataset=small, scaling=scaling)
    assert_same_weights(run.path, from_file.path, tolerance=1e-4)
    again = pm.load(run.path)
    assert again.evaluate().accuracy == again.evaluate(small).accuracy == from_file.test_accuracy
    assert again.evaluate(make(halves["test_dataset"])).accuracy == from_file.test_accuracy


@pytest.mark.parametrize("engine", ENGINES)
def test_a_transform_runs_anew_in_each_epoch_and_on_the_test_half(engine, small):
    calls = []
    dataset = pm.IdxDataset(small, transform=lambda x: calls.append(1) or x[:, ::-1])
    run = pm.train("softmax", dataset=dataset, epochs=3, engine=engine)
    assert len(calls) >= 2300 + 3 * 1800
    assert run.metrics["test_samples"] == 300
    assert run.test_accuracy > 0.75 > 0.5 > run.evaluate(small).accuracy


def test_label_k_stays_output_k(mnist):
    some = mnist.train[:900][np.isin(mnist.train.labels[:900], (3, 7))]
    run = pm.train(dense(), dataset=Homework(some), loss=F.cross_entropy, steps=40)
    assert run.test_accuracy > 0.8
    assert [k for k, share in enumerate(run.metrics["recall"]) if share is not None] == [3, 7]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (lambda s: {"dataset": Homework(s, lambda x: x[: 20 + int(x.sum()) % 2])}, "one size"),
        (lambda s: {"dataset": Homework(s, label=str)}, "class number"),
        (lambda s: {"dataset": Homework(s), "test_dataset": Homework(s, np.float32)}, "alike"),
        (lambda s: {"dataset": s.images}, "a pair"),
        (lambda s: {"loss": nn.CrossEntropyLoss}, "such as"),
        (lambda s: {"loss": lambda outputs: 1}, "loss fails"),
        (lambda s: {"optimizer": SGD(parameters=dense().parameters())}, "none of this"),
        (lambda s: {"optimizer": SGD, "learning_rate": 0.1}, "no effect"),
        (lambda s: {"callbacks": [print]}, "Callback"),
        (lambda s: {"callbacks": [callbacks.ReduceLROnPlateau()], "schedule": "cosine"}, "itself"),
    ],
)
def test_what_cannot_work_is_named(options, message, mnist, small):
    with pytest.raises(pm.UserError, match=message):
        pm.train("softmax", **{"dataset": small} | options(mnist.train[:50]))
    assert not Path("output").exists()


def by_hand(small, loss_function, make_optimizer, steps):
    """The same training in plain Paddle, on the same batches."""
    dataset, network = pm.IdxDataset(small), dense()
    sampler = StepSampler(split(dataset.data, 0, None, None).train, 50, 0)
    optimizer = make_optimizer(network.parameters())
    for step in range(steps):
        images, labels = map(paddle.to_tensor, dataset[sampler[step]])
        loss_function(network(images), labels).backward()
        optimizer.step()
        optimizer.clear_grad()
        optimizer._learning_rate.step()
    return network


def in_groups(parameters):
    groups = [{"params": parameters[:2], "learning_rate": 0.5}, {"params": parameters[2:]}]
    return RMSProp(lr.LinearWarmup(lr.StepDecay(0.01, 4), 3, 0, 0.01), parameters=groups)


def clipped(parameters):
    clip = nn.ClipGradByGlobalNorm(0.5)
    return AdamW(lr.CosineAnnealingDecay(0.01, 12), parameters=parameters, grad_clip=clip)


def squared(outputs, labels):
    return F.mse_loss(F.softmax(outputs), F.one_hot(labels.flatten(), 10))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("loss", "as_meant", "optimizer"),
    [
        (nn.CrossEntropyLoss(reduction="sum"), None, in_groups),
        (nn.CrossEntropyLoss(reduction="none"), F.cross_entropy, clipped),
        # With labels [batch, 1], this one would broadcast, and learn nothing.
        (lambda x, y: ((F.softmax(x) - F.one_hot(y, 10)) ** 2).mean(), squared, clipped),
    ],
)
def test_own_loss_and_optimizer_train_as_in_plain_paddle(loss, as_meant, optimizer, engine, small):
    network = dense()
    parts = {"loss": loss, "optimizer": optimizer(network.parameters())}
    run = pm.train(network, dataset=small, engine=engine, fast_ops=False, **parts, **TINY)
    expected = by_hand(small, as_meant or loss, optimizer, TINY["steps"])
    np.testing.assert_allclose(run.network[1].weight, expected[1].weight, atol=1e-4)
    assert run.metrics["history"][0]["loss"] < 3  # A mean, also where the loss is a sum.


class Watch(callbacks.Callback):
    def __init__(self):
        self.events, self.biases = [], []

    def on_epoch_end(self, epoch, logs):
        self.events.append((logs["loss"][0], logs["acc"]))
        self.biases.append(self.model.network.parameters()[-1].numpy())

    def on_eval_end(self, logs):
        self.events.append((logs["loss"][0], logs["acc"]))


@pytest.mark.parametrize("engine", ENGINES)
def test_stock_callbacks_work_and_see_true_means(engine, small):
    watch, stopping = Watch(), callbacks.EarlyStopping(min_delta=100, patience=2, verbose=0)
    used = [
        watch,
        stopping,
        callbacks.VisualDL("mine"),
        callbacks.ModelCheckpoint(save_dir="saved"),
    ]
    run = pm.train("softmax", dataset=small, engine=engine, validation_size=301, callbacks=used)
    history = run.metrics["history"]
    keys = [(f"{half}loss", f"{half}accuracy") for half in ("", "validation_")]
    assert watch.events == [pytest.approx((e[a], e[b])) for e in history for a, b in keys]
    assert len(history) == 3 and Path("saved/final.pdparams").exists()
    logged = LogReader(file_path=str(next(Path("mine").iterdir()))).get_data("scalar", "eval/loss")
    assert [p.value for p in logged] == pytest.approx([e["validation_loss"] for e in history])


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("optimizer", ["momentum", "adam", "muon", "scheduler"])
def test_reducing_the_rate_on_a_plateau_reaches_the_weights(optimizer, engine, small):
    watch, used = Watch(), [callbacks.ReduceLROnPlateau(factor=1e-6, patience=1, min_delta=100)]
    if optimizer == "scheduler":
        plateau = lr.ReduceOnPlateau(0.1, factor=1e-6, patience=0, threshold=0.99)
        optimizer, used = lambda parameters: SGD(plateau, parameters), []
    settings = {"dataset": small, "train_size": 300, "epochs": 3, "optimizer": optimizer}
    pm.train("lenet", engine=engine, callbacks=[watch, *used], **settings)
    before, after = abs(np.diff(watch.biases, axis=0)).max(axis=1)
    assert after < before / 1000


def everything_own(mnist):
    network, to_tensor = dense(), transforms.ToTensor()
    shaken = transforms.Compose([transforms.RandomCrop(28, padding=2), to_tensor])
    return {
        "model": network,
        "dataset": Homework(mnist.train[:200], lambda x: shaken(x[..., None])),
        "test_dataset": Homework(mnist.test[:50], to_tensor),
        "loss": squared,
        "optimizer": in_groups(network.parameters()),
        "callbacks": [callbacks.LRScheduler(by_step=False, by_epoch=True)],
    }


@pytest.mark.parametrize("engine", ENGINES)
def test_resuming_with_the_same_objects_is_exact(engine, mnist, monkeypatch):
    settings = {"steps": 22, "batch_size": 50, "engine": engine}
    state = random.getstate()
    pm.train(output="whole", **everything_own(mnist), **settings)
    assert random.getstate() == state
    stop_at(6, monkeypatch, output="pieces", **(used := everything_own(mnist)), **settings)
    stop_at(12, monkeypatch, resume="pieces", **used)  # As in a notebook, with the used objects.

    with pytest.raises(pm.UserError, match=r"loss=squared.* Pass the same"):
        pm.train(dense(), resume="pieces")
    other = everything_own(mnist)
    for change in ({"loss": F.cross_entropy}, {"optimizer": clipped(other["model"].parameters())}):
        with pytest.raises(pm.UserError, match=f"The {min(change)} is not as it was"):
            pm.train(resume="pieces", **other | change)
    pm.train(resume="pieces", **everything_own(mnist))
    assert_same_weights("whole", "pieces")


class Fading:
    weight = 1.0

    def __call__(self, outputs, labels):
        self.weight *= 0.9
        return self.weight * F.cross_entropy(outputs, labels)


@pytest.mark.parametrize("part", ["callback", "Dataset", "loss"])
def test_resuming_is_refused_where_it_would_not_be_exact(part, mnist, small, monkeypatch):
    noise = np.random.default_rng()
    given = {"dataset": small} | {
        "callback": {"callbacks": [callbacks.EarlyStopping(patience=5)]},
        "Dataset": {"dataset": Homework(mnist.train[:99], lambda x: x + noise.random(x.shape))},
        "loss": {"loss": Fading()},
    }[part]
    stopped = stop_at(3, monkeypatch, model="softmax", output="run", **given, **TINY)
    assert "cannot be resumed" in str(stopped)
    with pytest.raises(pm.UserError, match=f"cannot be resumed exactly: .*{part}"):
        pm.train(resume="run", **given)
