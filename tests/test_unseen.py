"""A test score is of samples that the model has never been trained on."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import TINY, write_npz

import paddle_mnist as pm
from paddle_mnist.data.samples import Data, Samples
from paddle_mnist.data.splits import split

pytestmark = pytest.mark.usefixtures("without_charts")


def pictures(samples):
    return set(map(bytes, samples.images))


def train(data, **settings):
    return pm.train("softmax", dataset=data, **TINY, **settings)


def as_format_1(run):
    (run.path / "seen.bin").unlink()
    return pm.load(run.path)


def test_repeats_of_training_samples_are_left_out_and_counted(mnist):
    run = train(write_npz("data.npz", mnist.train[:300], mnist.train[260:360]))
    assert (run.metrics["test_samples"], run.metrics["test_left_out"]) == (60, 40)
    assert pictures(pm.load(run.path).evaluate().samples) == pictures(mnist.train[300:360])
    with pytest.raises(pm.UserError, match="Every test sample"):
        run.evaluate(write_npz("seen.npz", test=mnist.train[:50]))


def test_a_test_set_of_nothing_but_repeats_gives_way_to_samples_set_aside(mnist):
    run = train(write_npz("same.npz", mnist.train[:300], mnist.train[:70]))
    assert (run.metrics["test_samples"], run.metrics["test_left_out"]) == (50, 70)
    again = pm.load(run.path).evaluate()
    assert (len(again.samples), again.accuracy) == (50, run.test_accuracy)


def test_validation_has_no_repeats_either(mnist):
    twice = mnist.train[np.r_[:200, :100]]
    splits = split(
        Data("twice", twice, mnist.test[:9], tuple("0123456789"), "handwriting"), 0, None, 90
    )
    assert len(splits.validation) > 30
    assert not pictures(twice[splits.validation]) & pictures(twice[splits.train])


def test_a_published_set_keeps_its_official_test_half(mnist):
    test = Samples(
        np.concatenate([mnist.train.images[:5], mnist.test.images[5:]]), mnist.test.labels
    )
    splits = split(Data("copy", mnist.train, test, mnist.class_names, mnist.kind), 0, None, None)
    assert (len(splits.test), splits.left_out) == (10_000, 0)


def test_a_file_that_grew(mnist):
    first = train(write_npz("lone.npz", mnist.train[:600]))
    unseen = pictures(first.evaluate().samples) | pictures(mnist.train[600:601])
    first.export("exported")
    write_npz("lone.npz", mnist.train[np.r_[600, :600]])
    for model in (pm.load(first.path), pm.load("exported")):
        for dataset in (None, "lone.npz"):
            assert pictures(model.evaluate(dataset).samples) == unseen
    tuned = pm.train(dataset="lone.npz", init=first.path, **TINY)
    assert tuned.metrics["test_samples"] == 100
    assert pictures(tuned.evaluate().samples) <= unseen


def test_what_the_starting_weights_saw_is_remembered(mnist):
    first = train(write_npz("a.npz", mnist.train[:200], mnist.test[:50]))
    other = write_npz("b.npz", mnist.train[200:400], mnist.test[:50])
    tuned = pm.train(dataset=other, init=first.path, **TINY)
    shutil.rmtree(first.path)
    everything = write_npz("all.npz", mnist.train[:450])
    assert pictures(pm.load(tuned.path).evaluate(everything).samples) == pictures(
        mnist.train[400:450]
    )


def test_halves_that_changed(mnist):
    run = train(write_npz("data.npz", mnist.train[:300], mnist.train[300:400]))
    write_npz("data.npz", mnist.train[50:350], mnist.train[np.r_[:50, 350:400]])
    assert pictures(pm.load(run.path).evaluate().samples) == pictures(mnist.train[350:400])


def test_a_run_without_a_record_goes_by_its_data_or_refuses(mnist):
    old = as_format_1(train(write_npz("lone.npz", mnist.train[:600])))
    grown = write_npz("grown.npz", mnist.train[:620])
    assert (len(old.evaluate().samples), len(old.evaluate(grown).samples)) == (100, 120)
    shutil.move(grown, "lone.npz")
    for attempt in (
        old.evaluate,
        lambda: old.evaluate("lone.npz"),
        lambda: train("lone.npz", init=old.path),
    ):
        with pytest.raises(pm.UserError, match="has changed"):
            attempt()


def test_numbers_are_matched_as_names_and_never_shifted(mnist):
    def digits(half, first):
        return half[(half.labels >= first) & (half.labels < first + 4)]

    run = train(write_npz("1-4.npz", digits(mnist.train[:600], 1)))
    with pytest.raises(pm.UserError, match=r"does not know: 0\."):
        run.evaluate(write_npz("0-3.npz", digits(mnist.test[:200], 0)))


def test_a_class_without_test_samples_shows_as_none(mnist):
    test = mnist.test[:200]
    run = train(write_npz("data.npz", mnist.train[:300], test[test.labels != 4]))
    assert [run.metrics[key][4] for key in ("per_class_accuracy", "precision", "f1")] == [None] * 3
    assert "none" in (run.path / "report.html").read_text(encoding="utf-8")


def test_init_keeps_the_kind(mnist):
    data = write_npz("data.npz", mnist.train[:100])
    tuned = pm.train(dataset=data, init=train(data, kind="product").path, **TINY)
    assert json.loads(Path(tuned.path, "model.json").read_text())["kind"] == "product"
