from pathlib import Path

import numpy as np
import paddle
import pytest
from paddle import nn
from support import ENGINES, TINY, assert_same_weights, write_npz

import paddle_mnist as pm
from paddle_mnist.config import Augment
from paddle_mnist.data.augment import augment
from paddle_mnist.data.loader import StepSampler, TrainLoader
from paddle_mnist.data.scaling import to_input
from paddle_mnist.data.splits import split
from paddle_mnist.models import NETWORKS, build_network
from paddle_mnist.training.muon import orthogonalise

CLASSIFIERS = [name for name in NETWORKS if name != "reader"]
pytestmark = pytest.mark.usefixtures("without_charts")


def trained(dataset, **settings):
    return pm.train(dataset=dataset, overrides=TINY, **settings)


def weights(run):
    return np.concatenate([each.numpy().ravel() for each in run.network.parameters()])


@pytest.fixture(scope="module")
def three_classes(mnist, tmp_path_factory):
    train, test = (half[half.labels < 3] for half in (mnist.train[:2500], mnist.test[:300]))
    return write_npz(tmp_path_factory.mktemp("data") / "three.npz", train, test)


@pytest.mark.parametrize("model", CLASSIFIERS)
def test_each_model_learns_saves_and_reloads(model, three_classes):
    run = pm.train(model, dataset=three_classes, steps=40, batch_size=24)
    assert run.test_accuracy > (0.55 if model in ("linear", "lstm") else 0.85)
    again = pm.load(run.path).evaluate()
    assert again.confusion.tolist() == run.metrics["confusion_matrix"]

    stock = build_network(model, 3, (28, 28), run.model.info.network)
    assert stock.set_state_dict(paddle.load(str(run.path / "model.pdparams"))) == ([], [])
    stock.eval()
    outputs = stock(paddle.to_tensor(to_input(again.samples.images, run.model.info.scaling)))
    np.testing.assert_allclose(outputs, run.model.outputs(again.samples.images), atol=2e-3)


@pytest.mark.parametrize("model", CLASSIFIERS)
def test_the_engines_end_at_the_same_weights(model, small):
    settings = {
        "model": model,
        "train_size": 40,
        "batch_size": 16,
        "steps": 7,
        "validation_size": 9,
    }
    loop, fit = (trained(small, engine=engine, **settings) for engine in ("loop", "fit"))
    np.testing.assert_allclose(weights(fit), weights(loop), rtol=0, atol=1e-5)
    assert [point["loss"] for point in fit.metrics["curve"]] == pytest.approx(
        [point["loss"] for point in loop.metrics["curve"]]
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"optimizer": "sgd", "learning_rate": 0.2, "schedule": "constant"},
        {"optimizer": "momentum", "learning_rate": 0.05, "weight_decay": 0.001},
        {"optimizer": "adagrad", "learning_rate": 0.03, "schedule": "polynomial"},
        {"optimizer": "muon", "muon_factor": 1},
        {"optimizer": "rmsprop", "learning_rate": 0.003, "schedule": "step"},
        {"optimizer": "adamw", "schedule": "cosine"},
        {"loss": "squared_error", "network.activation": "tanh", "scaling": "signed"},
        {"initializer": "truncated_normal", "reduction": "sum", "scaling": "standard"},
    ],
    ids=str,
)
def test_experiments_learn_alike_with_and_without_the_fast_kernels(settings, small):
    settings = {"network.hidden": [48], "steps": 60, "learning_rate": 0.01} | settings
    fast, stock = (trained(small, fast_ops=each, **settings).metrics for each in (True, False))
    assert fast["history"][-1]["validation_accuracy"] > 0.7
    assert fast["history"][-1]["loss"] == pytest.approx(stock["history"][-1]["loss"], rel=0.01)


@pytest.mark.parametrize("engine", ENGINES)
def test_epoch_figures_are_plain_true_means_over_every_sample_once(engine, small, mnist):
    settings = {"learning_rate": 1e-12, "train_size": 103, "validation_size": 301, "epochs": 1}
    run = trained(small, model="softmax", engine=engine, label_smoothing=0.2, **settings)
    splits = split(pm.IdxDataset(small).data, 0, 103, 301)
    for prefix, indices in {"": splits.train, "validation_": splits.validation}.items():
        samples = mnist.train[indices]
        outputs = run.network(paddle.to_tensor(samples.images[:, None] / np.float32(255)))
        loss = nn.functional.cross_entropy(outputs, paddle.to_tensor(samples.labels)).item()
        accuracy = (outputs.numpy().argmax(axis=1) == samples.labels).mean()
        entry = run.metrics["history"][0]
        found = entry[f"{prefix}loss"], entry[f"{prefix}accuracy"]
        assert found == pytest.approx((loss, accuracy), rel=1e-5)
    assert entry["samples"] == 103


@pytest.mark.parametrize("engine", ENGINES)
def test_validation_every_few_steps(engine, small):
    metrics = trained(small, model="softmax", validate_every=5, engine=engine).metrics
    assert [point["step"] for point in metrics["validations"]] == [5, 10, 12]


def test_the_test_half_has_no_say_in_the_model(mnist):
    for name, test in {"a": mnist.test[:50], "b": mnist.test[50:90]}.items():
        pm.train("softmax", dataset=write_npz(f"{name}.npz", mnist.train[:900], test), output=name,
                 validation_size=600, **TINY)  # fmt: skip
    assert_same_weights("a", "b")
    assert pm.load("a").model.info.temperature == pm.load("b").model.info.temperature != 1


def test_the_saved_config_repeats_the_run_in_a_new_folder(finished):
    again = pm.train(config=finished.path / "config.yaml")
    assert again.path != finished.path
    assert_same_weights(again.path, finished.path)


def test_the_seed_decides_the_first_weights(small):
    still = {"model": "softmax", "learning_rate": 1e-12, "optimizer": "sgd"}
    first, again, other = (weights(trained(small, seed=n, **still)) for n in (1, 1, 2))
    assert np.array_equal(first, again)
    assert abs(first - other).mean() > 0.01


def test_the_seed_decides_the_dropout(small):
    def first_draws(seed):
        draws = []

        class Draw(paddle.callbacks.Callback):
            def on_train_batch_begin(self, step, logs):
                draws.append(paddle.rand([1]).item())

        trained(small, model="softmax", seed=seed, callbacks=[Draw()])
        return draws

    assert first_draws(1) == first_draws(1)
    assert len({*first_draws(0), *first_draws(1), *first_draws(2)}) == 3 * TINY["steps"]


@pytest.mark.parametrize("model", CLASSIFIERS)
def test_the_learning_rate_reaches_every_weight(model, three_classes):
    short = {"model": model, "batch_size": 8, "learning_rate": 1e-9, "validation_size": 0}
    one, three = (trained(three_classes, steps=n, **short).network for n in (1, 3))
    for before, after in zip(one.parameters(), three.parameters(), strict=True):
        assert before.stop_gradient or (before - after).abs().max() < 1e-6


def test_muon_leaves_a_weight_whose_rate_is_0(small):
    frozen = nn.Linear(784, 16, weight_attr=paddle.ParamAttr(learning_rate=0))
    before = frozen.weight.numpy()
    trained(small, model=nn.Sequential(frozen, nn.Linear(16, 10)), optimizer="muon", muon_decay=1)
    assert np.array_equal(frozen.weight, before)


OVERFITTING = {"model": "fc", "train_size": 60, "batch_size": 20, "schedule": "constant"}


@pytest.mark.parametrize("engine", ENGINES)
def test_early_stopping_and_keeping_the_best(engine, small):
    settings = OVERFITTING | {"engine": engine, "learning_rate": 0.02}
    run = trained(small, epochs=60, early_stopping=3, keep="best", **settings)
    accuracies = [entry["validation_accuracy"] for entry in run.metrics["history"]]
    assert len(accuracies) < 60 and accuracies[-4] == max(accuracies) > accuracies[-1]
    assert run.metrics["validation_accuracy"] == max(accuracies)
    assert_same_weights(run.path, trained(small, epochs=len(accuracies) - 3, **settings).path)
    with pytest.raises(pm.UserError, match="goes by validation"):
        trained(small, keep="best", validation_size=0)


def test_a_model_of_few_pictures_is_about_as_sure_as_it_is_right(mnist):
    few = write_npz("few.npz", mnist.train[:300], mnist.test[:1000])
    evaluation = pm.train("fast", dataset=few, steps=60, batch_size=64).evaluate()
    assert evaluation.confidences.mean() == pytest.approx(evaluation.accuracy, abs=0.07)


def test_a_loss_that_turns_nan_stops_the_run(small):
    with pytest.raises(pm.UserError, match=r"NaN or infinite at step .* --lr"):
        pm.train("linear", dataset=small, optimizer="sgd", learning_rate=1e6)
    assert not list(Path("output").glob("*/model.pdparams"))


def test_a_lone_half_is_split_and_evaluated_only_on_what_was_held_out(mnist):
    run = pm.train("softmax", dataset=write_npz("lone.npz", test=mnist.test[:600]), **TINY)
    assert run.metrics["test_samples"] == 100
    assert run.evaluate().accuracy == run.evaluate("lone.npz").accuracy == run.test_accuracy
    assert len(run.evaluate(write_npz("other.npz", mnist.train[:70])).samples) == 70


def test_fine_tuning_keeps_the_body_and_replaces_the_head_only_for_other_classes(
    finished, small, three_classes
):
    still = {"steps": 1, "optimizer": "sgd", "learning_rate": 1e-9, "init": finished.path}
    same, other = (pm.train(dataset=data, **still).network for data in (small, three_classes))
    before = finished.network
    np.testing.assert_allclose(same[11].weight, before[11].weight, atol=1e-6)
    np.testing.assert_allclose(other[3].weight, before[3].weight, atol=1e-6)
    assert other[11].weight.shape[1] == 3
    with pytest.raises(pm.UserError, match="another network"):
        pm.train("cnn", dataset=small, init=finished.path)
    with pytest.raises(pm.UserError, match=r"labels\.csv"):
        pm.train(dataset=small, init=pm.load().path)


def test_the_split_is_seeded_balanced_and_disjoint(mnist):
    splits = split(mnist, 3, None, None)
    assert (len(splits.train), len(splits.validation)) == (55_000, 5_000)
    shares = (
        np.bincount(mnist.train.labels[splits.validation]) - np.bincount(mnist.train.labels) / 12
    )
    assert abs(shares).max() <= 1
    assert not {*splits.validation} & {*splits.train}
    assert np.array_equal(split(mnist, 3, None, None).validation, splits.validation)
    assert not np.array_equal(split(mnist, 4, None, None).train, splits.train)


def test_each_epoch_has_every_sample_once_in_a_new_order():
    sampler = StepSampler(np.arange(23), 5, 0)
    loader = TrainLoader(pm.IdxDataset("mnist"), sampler, range(3, 12))
    assert [len(list(loader)) for _ in range(3)] == [2, 5, 2]
    first, second = (np.concatenate([sampler[s] for s in range(n, n + 5)]) for n in (0, 5))
    assert sorted(first) == sorted(second) == list(range(23))
    assert list(first) != list(second)


def test_shifts_and_flips_move_pixels_without_blurring(mnist):
    images = np.pad(mnist.test.images[:40], [(0, 0), (2, 2), (3, 3)])
    moved = augment(images, Augment(shift=2), np.random.default_rng(0))
    assert np.array_equal(*(np.sort(each.reshape(40, -1)) for each in (images, moved)))
    assert not np.array_equal(moved, images)
    flipped = augment(images, Augment(flip=True), np.random.default_rng(0))
    mirrored = (flipped == images[:, :, ::-1]).all(axis=(1, 2))
    assert 10 < mirrored.sum() < 30
    assert np.array_equal(flipped[~mirrored], images[~mirrored])


@pytest.mark.parametrize(("kind", "flips"), [("handwriting", False), ("product", True)])
def test_only_products_are_flipped(kind, flips, small):
    runs = (trained(small, model="softmax", kind=kind, augment={"flip": f}) for f in (True, False))
    assert np.array_equal(*map(weights, runs)) != flips


@pytest.mark.parametrize("kind", ["handwriting", "product"])
def test_only_products_are_tested_both_ways(kind, small):
    run = trained(small, model="softmax", kind=kind, test_both_ways=True)
    data, state = np.load(small), paddle.load(str(run.path / "model.pdparams"))
    images = data["x_test"] / 255
    if kind == "product":  # The model is linear, so the mean of its scores is that of the mean.
        images = (images + images[:, :, ::-1]) / 2
    weight, bias = (each.numpy() for each in state.values())
    answers = (images.reshape(len(images), -1) @ weight + bias).argmax(axis=1)
    expected = pytest.approx((answers == data["y_test"]).mean())
    assert run.test_accuracy == expected and pm.load(run.path).evaluate().accuracy == expected


@pytest.mark.parametrize("shape", [(20, 90), (90, 20)])
def test_muon_evens_out_the_singular_values(shape):
    matrix = np.random.default_rng(0).normal(size=shape).astype("float32")
    matrix[:5] *= 8
    singular = np.linalg.svd(orthogonalise(matrix), compute_uv=False)
    assert singular.min() > 0.6 and singular.max() < 1.25


def test_inspect_lists_shapes_and_ranges():
    layers = {layer.name: layer for layer in pm.inspect("course_cnn", scaling="signed")}
    assert (layers["input"].lowest, layers["input"].highest) == pytest.approx((-1, 1))
    assert (layers["pool2"].shape, layers["pool1"].lowest) == ((64, 20, 7, 7), 0)
    assert sum(layer.parameters for layer in layers.values()) == 20_350


def test_fine_tuning_on_a_few_pictures_does_not_forget(finished, mnist):
    few = write_npz("few.npz", mnist.train[5000:5100], mnist.test[:300])
    assert pm.train(dataset=few, init=finished.path).test_accuracy > finished.test_accuracy - 0.02
