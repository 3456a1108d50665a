"""The fast kernels against Paddle's stock layers."""

import numpy as np
import paddle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ops_support import compare, however_small_the_job, noise, quick, score
from paddle import nn

from paddle_mnist.ops import threads
from paddle_mnist.ops.accelerate import accelerated


def pairs(low, high):
    return st.tuples(st.integers(low, high), st.integers(low, high))


def assert_same(network, shape, covered=True, values=None, **options):
    chains = compare(network, noise(shape) if values is None else values, **options)
    assert bool(chains) == covered


@quick
@given(
    pairs(1, 20), pairs(1, 6), pairs(1, 3) | st.just((1, 1)), pairs(0, 3), pairs(6, 17),
    st.integers(1, 20), st.booleans(),
)  # fmt: skip
def test_convolution(channels, kernel, stride, padding, size, batch, bias):
    paddle.seed(1)
    layer = nn.Conv2D(*channels, kernel, stride, list(padding), bias_attr=None if bias else False)
    assert_same(layer, (batch, channels[0], *size))


@quick
@given(pairs(2, 4), pairs(1, 3), pairs(0, 3), pairs(1, 3), st.sampled_from([1, 9]), st.booleans())
def test_dilated_and_depthwise_convolution(kernel, stride, padding, dilation, groups, is_first):
    paddle.seed(1)
    layer = nn.Conv2D(9, 9, kernel, stride, list(padding), dilation, groups)
    network = nn.Sequential(layer, nn.BatchNorm2D(9))
    assert_same(network, (5, 9, 11, 12), input_gradient=not is_first)


@quick
@given(pairs(1, 7), pairs(0, 3), pairs(7, 30))
def test_convolution_in_winograd_range(kernel, padding, size):
    paddle.seed(1)
    assert_same(nn.Conv2D(8, 5, kernel, padding=list(padding)), (33, 8, *size))


@quick
@given(pairs(1, 6), pairs(1, 3), pairs(6, 13), st.sampled_from(["SAME", "same", "VALID"]))
def test_padding_by_name(kernel, stride, size, name):
    paddle.seed(1)
    chains = compare(nn.Conv2D(2, 3, kernel, stride, name), noise((4, 2, *size)))
    compare(nn.Conv2D(2, 3, 3, stride, name, dilation=2), noise((4, 2, *size)))
    assert chains or (name != "VALID" and (stride != (1, 1) or not kernel[0] * kernel[1] % 2))


@pytest.mark.parametrize("size", [(1, 150), (70, 9), (4, 67)])
@pytest.mark.parametrize("kernel", [(1, 5), (3, 3), (3, 1)])
def test_convolution_of_long_pictures(size, kernel):
    paddle.seed(1)
    assert_same(nn.Conv2D(9, 4, kernel, padding=[side // 2 for side in kernel]), (7, 9, *size))


@quick
@given(
    st.integers(1, 3), pairs(1, 5), pairs(1, 2), pairs(0, 2), st.integers(2, 9), st.booleans(),
    st.sampled_from([nn.BatchNorm, nn.BatchNorm2D]),
)  # fmt: skip
def test_first_convolution_with_its_norm(channels, kernel, stride, padding, batch, bias, norm):
    paddle.seed(1)
    network = nn.Sequential(
        nn.Conv2D(channels, 4, kernel, stride, list(padding), bias_attr=None if bias else False),
        norm(4),
    )
    network[1].weight.set_value(noise(4, seed=2))
    network[1].bias.set_value(noise(4, seed=3))
    assert_same(network, (batch, channels, 7, 8), input_gradient=False)


@pytest.mark.parametrize(("level", "contrast"), [(0, 255), (250, 5), (1, 0.02)])
def test_first_norm_is_precise_on_smooth_bright_pictures(level, contrast):
    paddle.seed(1)
    network = nn.Sequential(nn.Conv2D(1, 8, 3, bias_attr=False), nn.BatchNorm2D(8))
    filters = network[0].weight
    filters.set_value(filters - filters.mean([2, 3], keepdim=True))  # They see only edges.
    waves = (
        np.sin(np.arange(28) / 5 + 3 * noise((64, 1, 1, 1))) * np.cos(np.arange(28) / 7)[:, None]
    )
    x = (level + contrast * waves).astype("float32")
    windows = np.lib.stride_tricks.sliding_window_view(x[:, 0].astype(float), (3, 3), (1, 2))
    y = np.einsum("nhwij,oij->nohw", windows, filters.numpy()[:, 0])
    y -= y.mean((0, 2, 3), keepdims=True)
    with however_small_the_job(), accelerated(network):
        found = network(paddle.to_tensor(x)).numpy()
    expected = y / np.sqrt(y.var((0, 2, 3), keepdims=True) + 1e-5)
    np.testing.assert_allclose(found, expected, atol=1e-3)


@quick
@given(pairs(1, 4), pairs(4, 13), pairs(1, 5))
def test_pooling_gives_ties_to_the_first(window, size, batch_and_channels):
    shape = (*batch_and_channels, *size)
    ties = np.random.default_rng(0).integers(-1, 2, shape).astype("float32")
    assert_same(nn.MaxPool2D(window), shape, covered=window != (1, 1), values=ties)


@quick
@given(pairs(1, 4), pairs(4, 13), pairs(1, 3))
def test_average_pooling(window, size, count):
    covered = window != (1, 1)
    assert_same(nn.AvgPool2D(window), (4, 3, *size), covered)
    assert_same(nn.AdaptiveAvgPool2D(count), (4, 3, *np.multiply(window, count)), covered)


@quick
@given(
    pairs(2, 4),
    pairs(1, 4),
    pairs(0, 1),
    pairs(4, 11),
    st.sampled_from([nn.MaxPool2D, nn.AvgPool2D]),
)
def test_pooling_with_overlaps_gaps_and_padding(window, stride, padding, size, pool):
    shape = (4, 2, *size)
    ties = np.random.default_rng(0).integers(-3, 0, shape).astype("float32")
    assert_same(pool(window, stride, list(padding)), shape, values=ties)


def with_gradient_penalty(network, x):
    (slope,) = paddle.grad(score(network(x)), x, create_graph=True)
    slope.square().sum().backward()
    return [slope]


@pytest.mark.parametrize("pool", [nn.MaxPool2D, nn.AvgPool2D])
@pytest.mark.parametrize("activation", [nn.Sigmoid, nn.Tanh, nn.LeakyReLU])
def test_activations_join_the_chain(activation, pool):
    paddle.seed(1)
    network = nn.Sequential(nn.Conv2D(2, 3, 3), activation(), pool(2))
    for scale in (1, 300):  # The second overflows an exponential.
        assert compare(network, scale * noise((5, 2, 9, 8))) == [4]


@pytest.mark.parametrize("activation", [nn.Sigmoid, nn.Tanh, nn.LeakyReLU])
def test_gradients_of_the_gradients_of_activations_and_averages(activation):
    paddle.seed(1)
    layers = nn.Conv2D(2, 3, 3, bias_attr=False), activation(), nn.AvgPool2D(2)
    assert compare(nn.Sequential(*layers), noise((5, 2, 9, 8)), with_gradient_penalty) == [3]


@pytest.mark.parametrize("pool", [nn.MaxPool2D, nn.AvgPool2D])
@pytest.mark.parametrize("options", [{"dilation": 2}, {"groups": 3, "stride": 2, "padding": 1}])
def test_gradients_of_gradients_agree_with_finite_differences(options, pool):
    """Paddle has no second gradients of its own for some of these."""
    paddle.seed(1)
    network = nn.Sequential(nn.Conv2D(3, 3, 3, **options), pool(3, 2, 1))
    weight, values = network[0].weight, noise((4, 3, 9, 8))

    def gradients(fast):
        x = paddle.to_tensor(values, stop_gradient=False)
        with however_small_the_job(), accelerated(network, fast):
            return paddle.grad(score(network(x)), [x, weight], create_graph=fast)

    slopes = gradients(True)
    for found, expected in zip(slopes, gradients(False), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-4)
    slopes[0].square().sum().backward()
    start, way, penalties = weight.numpy(), 1e-4 * noise(weight.shape), []
    for sign in (1, -1):
        weight.set_value(start + sign * way)
        penalties.append(np.square(gradients(False)[0].numpy(), dtype=float).sum())
    assert 2 * (weight.grad.numpy() * way).sum() == pytest.approx(-np.diff(penalties)[0], rel=0.02)


@quick
@given(st.sampled_from([1, *range(4, 10)]), st.integers(1, 9), st.booleans(), st.booleans())
def test_a_run_of_layers(batch, channels, training, squashed):
    paddle.seed(1)
    network = nn.Sequential(
        nn.Conv2D(2, channels, 3),
        nn.ReLU(),
        nn.MaxPool2D(2),
        nn.BatchNorm2D(channels, momentum=0.6),
        nn.Tanh() if squashed else nn.ReLU(),
        nn.Flatten(),
        nn.Linear(channels * 12, 7),
        nn.BatchNorm1D(7),
        nn.ReLU(),
        nn.Linear(7, 3, bias_attr=False),
    )
    if not training:
        network.eval()
    assert_same(network, (batch, 2, 9, 10))


class EveryLSTMOutput(nn.Layer):
    def __init__(self, features, hidden, **options):
        super().__init__()
        self.lstm = nn.LSTM(features, hidden, **options)

    def forward(self, x):
        outputs, states = self.lstm(x)
        return paddle.concat([each.flatten() for each in (outputs, *states)])


@pytest.mark.parametrize("options", [{}, {"num_layers": 2}, {"direction": "bidirect"}])
def test_lstms_stay_with_paddle(options):
    assert_same(EveryLSTMOutput(3, 4, **options), (2, 5, 3), covered=False)


class OwnLayer(nn.Layer):
    def __init__(self):
        super().__init__()
        self.conv, self.pool, self.fc = (
            nn.Conv2D(3, 3, 3, padding=1),
            nn.MaxPool2D(2),
            nn.Linear(48, 2),
        )
        self.conv.bias.stop_gradient = True

    def forward(self, x):
        x = self.conv(self.conv(x.transpose([0, 1, 3, 2]))) + x
        return self.fc(self.pool(x).flatten(1))


def test_own_layer_with_shared_and_frozen_weights():
    paddle.seed(1)
    network = OwnLayer()
    assert_same(network, (5, 3, 8, 8))


@pytest.mark.parametrize(
    "layer",
    [
        lambda: nn.Conv2D(4, 4, 3, groups=2),
        lambda: nn.Conv2D(4, 4, 2, padding="SAME"),
        lambda: nn.Conv2D(4, 4, 3, padding=[0, 1, 2, 1]),
        lambda: nn.Conv2D(4, 4, 3, padding=1, padding_mode="reflect"),
        lambda: nn.Conv2D(9, 4, 3, data_format="NHWC"),
        lambda: nn.MaxPool2D(2, ceil_mode=True),
        lambda: nn.AvgPool2D(2, ceil_mode=True),
        lambda: nn.AvgPool2D(2, divisor_override=3),
        lambda: nn.AvgPool2D(3, padding=1, exclusive=False),
        lambda: nn.Conv2D(4, 8, 3, groups=4),
        lambda: nn.AdaptiveAvgPool2D(2),
        lambda: nn.AdaptiveAvgPool2D([None, 3]),
        lambda: nn.Linear(9, 2),
    ],
)
def test_other_settings_stay_with_paddle(layer):
    assert_same(layer(), (2, 4, 9, 9), covered=False)


@pytest.mark.parametrize("shape", [(200, 500), (20, 50, 10, 10)])
def test_dropout_keeps_the_mean_and_follows_the_seed(shape):
    layer, x = nn.Dropout(0.3), paddle.ones(shape)
    x.stop_gradient = False
    with however_small_the_job(), accelerated(layer):
        paddle.seed(5)
        y, next_y = layer(x), layer(x)
        paddle.seed(5)
        assert np.array_equal(layer(x), y)
        y.sum().backward()
        layer.eval()
        assert np.array_equal(layer(x), x)
    assert not np.array_equal(y, next_y)
    assert np.unique(y) == pytest.approx([0, 1 / 0.7])
    assert y.mean().item() == pytest.approx(1, abs=0.01)
    assert np.array_equal(x.grad, y)


def test_dropout_2d_drops_whole_channels():
    layer = nn.Dropout2D(0.2)
    with however_small_the_job() as chains, accelerated(layer):
        y = layer(paddle.ones([90, 80, 3, 4])).numpy()
    assert chains and (y == y[:, :, :1, :1]).all()
    assert np.unique(y) == pytest.approx([0, 1.25]) and y.mean() == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("handovers", [0.5, 1.9, 2.1, 3.3, 5.9, 6.1, 50, 1000])
def test_work_is_cut_into_the_quickest_number_of_parts(handovers, monkeypatch):
    monkeypatch.setattr(threads, "core_count", lambda: 16)
    quickest = min(range(1, 17), key=lambda parts: handovers / parts + parts - 1)
    assert len(threads.even_parts(100, handovers * threads.HANDOVER_COST)) == quickest
