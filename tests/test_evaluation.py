import numpy as np
import pytest
from sklearn import metrics as oracle
from support import write_npz

import paddle_mnist as pm
from paddle_mnist.data.samples import Samples
from paddle_mnist.evaluation.metrics import THRESHOLDS, Evaluation
from paddle_mnist.tasks import Lines, Regression


def made_up(names, count=400):
    """Random answers in which the last class never occurs and the first is never chosen."""
    random = np.random.default_rng(0)
    probabilities = random.dirichlet([0.001, *[1] * (len(names) - 1)], count) + 1e-9
    labels = random.integers(len(names) - 1, size=count)
    return Evaluation(
        Samples(np.zeros((count, 8, 8), np.uint8), labels),
        np.array_split(probabilities, 3),
        tuple(names),
    )


def test_figures_agree_with_scikit_learn():
    evaluation = made_up("abcde")
    figures, answers = evaluation.figures(), (evaluation.samples.labels, evaluation.predictions)
    classes = {"labels": range(5)}
    expected = oracle.precision_recall_fscore_support(*answers, **classes, zero_division=0)
    for key, values in zip(("precision", "recall", "f1", "support"), expected, strict=True):
        assert figures[key][:4] == pytest.approx(values[:4])
        assert figures[key][4] == (0 if key == "support" else None)
    assert figures["test_accuracy"] == oracle.accuracy_score(*answers)
    assert figures["confusion_matrix"] == oracle.confusion_matrix(*answers, **classes).tolist()
    assert figures["per_class_accuracy"] == [*figures["recall"][:4], None]

    chosen = evaluation.probabilities[:, 2] >= THRESHOLDS[30]
    tn, fp, fn, tp = oracle.confusion_matrix(evaluation.samples.labels == 2, chosen).ravel()
    assert [each[30] for each in evaluation.counts_by_threshold(2)] == [tp, fp, tn, fn]


def test_mistakes_come_most_confident_first_with_their_test_indices(finished, mnist):
    mistakes = finished.metrics["mistakes"]
    confidences = [mistake["confidence"] for mistake in mistakes]
    assert confidences and confidences == sorted(confidences, reverse=True)
    for mistake in mistakes:
        assert mnist.test.labels[mistake["index"]] == mistake["label"] != mistake["predicted"]


def test_regression_is_scored_by_rounding():
    outputs = np.array([[-3], [0.6], [4.4], [12]], np.float32)
    assert Regression("0123456789").class_scores(outputs).argmax(axis=1).tolist() == [0, 1, 4, 9]


def test_a_line_counts_only_when_all_of_it_is_right():
    frames = np.eye(3)[[[0, 0, 2, 0, 1], [0, 0, 0, 0, 1], [2, 2, 2, 2, 2]]]
    labels = np.array([[0, 0, 0, 1], [0, 0, 0, 1], [0, -1, -1, -1]])  # A spelling comes first.
    assert Lines("ab").count_right(frames, labels) == 2


def test_classes_are_matched_by_name(finished, mnist):
    late = mnist.test[:400][mnist.test.labels[:400] >= 7]
    evaluation = finished.evaluate(write_npz("late.npz", test=late))
    assert np.array_equal(evaluation.samples.labels, late.labels)
    assert evaluation.accuracy > 0.8
    with pytest.raises(pm.UserError, match="does not know: 17"):
        finished.evaluate(write_npz("odd.npz", test=Samples(late.images, late.labels + 10)))
