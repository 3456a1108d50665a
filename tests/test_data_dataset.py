import numpy as np
import paddle
import pytest
from data_helpers import TEST, TRAIN, idx_files, table, write

from paddle_mnist.data.dataset import IdxDataset
from paddle_mnist.errors import UserError


def test_a_stock_loader_batches_it(tmp_path):
    dataset = IdxDataset(write(tmp_path, idx_files()), "test", transform=lambda x: 1 - x)
    images, labels = next(iter(paddle.io.DataLoader(dataset, batch_size=4)))
    assert (images.dtype, labels.dtype) == (paddle.float32, paddle.int64)
    np.testing.assert_allclose(images.numpy(), 1 - TEST.images[:4, None] / 255, atol=1e-6)
    assert labels.tolist() == [[0], [1], [2], [3]]
    assert (len(dataset), dataset.class_names) == (10, tuple("0123456789"))


def test_stock_fit_learns_from_it(tmp_path):
    paddle.seed(0)
    dataset = IdxDataset(write(tmp_path, idx_files()))
    model = paddle.Model(paddle.nn.Sequential(paddle.nn.Flatten(), paddle.nn.Linear(784, 10)))
    optimizer = paddle.optimizer.Adam(0.01, parameters=model.parameters())
    model.prepare(optimizer, paddle.nn.CrossEntropyLoss(), paddle.metric.Accuracy())
    model.fit(dataset, epochs=40, batch_size=20, shuffle=False, verbose=0)
    assert model.evaluate(dataset, batch_size=20, verbose=0)["acc"] == 1


@pytest.mark.parametrize(("mode", "cause"), [("test", "no test set"), ("eval", "must be")])
def test_a_missing_half_is_named(tmp_path, mode, cause):
    with pytest.raises(UserError, match=cause):
        IdxDataset(write(tmp_path, {"train.csv": table(TRAIN)}), mode)


def test_a_whole_batch_is_its_samples(mnist):
    dataset = IdxDataset("mnist", "test", transform=lambda x: x[:, ::-1], scaling="signed")
    images, labels = dataset[np.array([7, 2])]
    np.testing.assert_allclose(images[:, 0], mnist.test.images[[7, 2], ::-1] / 127.5 - 1, atol=1e-6)
    assert labels.tolist() == [[9], [1]]
    assert np.array_equal(images[1], dataset[2][0])
