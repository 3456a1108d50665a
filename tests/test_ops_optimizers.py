"""The optimizers for the CPU against Paddle's own."""

import numpy as np
import paddle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ops_support import however_small_the_job, noise, quick
from paddle import nn
from paddle.regularizer import L1Decay, L2Decay

from paddle_mnist.ops.accelerate import accelerated
from paddle_mnist.ops.in_place import CpuAdam, CpuSGD, updates_exactly


@pytest.mark.parametrize("decay", [0.0, 0.1])
@pytest.mark.parametrize("outputs", [1, 4, 400])
@pytest.mark.parametrize(
    ("theirs", "ours", "settings"),
    [(paddle.optimizer.Adam, CpuAdam, (0.01, 0.8, 0.99)), (paddle.optimizer.SGD, CpuSGD, (0.01,))],
)
def test_optimizers(theirs, ours, settings, outputs, decay):
    paddle.seed(1)
    layers = nn.Linear(400, outputs), nn.Linear(400, outputs)
    layers[1].set_state_dict(layers[0].state_dict())
    stock, fast = optimizers = [
        kind(*settings, parameters=layer.parameters(), weight_decay=decay)
        for kind, layer in zip((theirs, ours), layers, strict=True)
    ]
    for _ in range(5):
        x = paddle.randn([4, 400])
        for layer, optimizer in zip(layers, optimizers, strict=True):
            (layer(x) * x[:, :outputs]).sum().backward()
            with however_small_the_job():
                optimizer.step()
            optimizer.clear_grad()
    for one, other in zip(*(layer.parameters() for layer in layers), strict=True):
        np.testing.assert_allclose(one, other, atol=1e-5)
    names = [sorted(key.partition(".")[2] for key in each.state_dict()) for each in (stock, fast)]
    assert names[0] == names[1]


attributes = st.fixed_dictionaries(
    {
        "learning_rate": st.sampled_from([1.0, 0.0, 0.3]),
        "regularizer": st.sampled_from([None, L1Decay(0.2), L2Decay(0.5), L2Decay(0.0)]),
        "trainable": st.booleans(),
        "need_clip": st.booleans(),
    }
)


@quick
@given(attributes, attributes, st.sampled_from([0.0, 0.1]), st.booleans(), st.booleans())
def test_optimizers_follow_parameter_attributes(of_weight, of_bias, decay, adam, frozen_later):
    theirs, ours = (paddle.optimizer.Adam, CpuAdam) if adam else (paddle.optimizer.SGD, CpuSGD)
    settings = (0.01, 0.8, 0.99) if adam else (0.01,)
    outcomes = []
    for kind in (theirs, ours):
        paddle.seed(1)
        shared = nn.Linear(5, 5, paddle.ParamAttr(**of_weight), paddle.ParamAttr(**of_bias))
        network = nn.Sequential(nn.utils.weight_norm(nn.Linear(5, 5)), shared, nn.Tanh(), shared)
        assert updates_exactly(network.parameters())
        optimizer = kind(*settings, parameters=network.parameters(), weight_decay=decay)
        for step in range(4):
            with however_small_the_job(), accelerated(network, kind is ours):
                network(paddle.to_tensor(noise((6, 5), step))).square().sum().backward()
            if frozen_later and step == 2:
                shared.bias.stop_gradient = True
            optimizer.step()
            optimizer.clear_grad()
        outcomes.append(np.concatenate([each.numpy().ravel() for each in network.parameters()]))
    np.testing.assert_allclose(*outcomes, atol=1e-5)


@pytest.mark.parametrize(
    ("theirs", "ours", "settings"),
    [(paddle.optimizer.Adam, CpuAdam, (0.01, 0.8, 0.99)), (paddle.optimizer.SGD, CpuSGD, (0.01,))],
)
def test_optimizers_take_sparse_gradients_as_dense_ones(theirs, ours, settings):
    outcomes = []
    for kind, decay in ((theirs, None), (ours, 0)):
        paddle.seed(1)
        layer = nn.Embedding(6, 3, sparse=kind is ours)
        optimizer = kind(*settings, parameters=layer.parameters(), weight_decay=decay)
        for rows in ([1, 1, 4], [0, 4, 5]):
            layer(paddle.to_tensor(rows)).square().sum().backward()
            optimizer.step()
            optimizer.clear_grad()
        outcomes.append(layer.weight.numpy())
    np.testing.assert_allclose(*outcomes, atol=1e-6)


def test_other_parameters_are_left_to_paddles_optimizers():
    class Own(L2Decay):
        pass

    assert not updates_exactly(nn.Linear(2, 2, paddle.ParamAttr(regularizer=Own(1.0))).parameters())
    assert not updates_exactly([paddle.create_parameter([2], "float64")])
