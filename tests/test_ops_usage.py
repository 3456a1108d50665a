"""Whatever is done with a network, the fast kernels change nothing but its speed."""

import copy
import gc
import multiprocessing
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import paddle
import pytest
from ops_support import compare, forward_and_backward, however_small_the_job, noise, score
from paddle import nn
from paddle.nn import functional as F

from paddle_mnist.ops import chain
from paddle_mnist.ops.accelerate import accelerated

PICTURES = noise((9, 1, 14, 14))


class Network(nn.Layer):
    def __init__(self, pooling=True):
        super().__init__()
        paddle.seed(1)
        self.first, self.norm = nn.Conv2D(1, 8, 3), nn.BatchNorm2D(8)
        self.second = nn.Conv2D(8, 4, 3, padding=1)
        self.shrink = nn.MaxPool2D(2) if pooling else nn.Conv2D(4, 4, 3, stride=2, padding=1)
        self.out = nn.Linear(4 * 6 * 6, 3)

    def forward(self, x):
        x = F.relu(self.norm(self.first(x)))
        x = self.shrink(F.relu(self.second(x)))
        return self.out(x.reshape([x.shape[0], 4 * 6 * 6]))


def two_passes(network, x):
    y = network(x)
    score(y).backward(retain_graph=True)
    y.square().mean().backward()
    return [y]


def accumulated(network, x):
    return [*forward_and_backward(network, x), *forward_and_backward(network, x * 2)]


def two_batches_in_one_loss(network, x):
    loss = score(network(x)) + score(network(x[:5] + 1))
    loss.backward()
    return [loss]


def one_gradient_at_a_time(network, x):
    y = network(x)
    loss = score(y)
    wanted = [x, y, *network.first.parameters(), *network.out.parameters()]
    return [paddle.grad(loss, each, retain_graph=True)[0] for each in wanted[x.stop_gradient :]]


def gradient_then_backward(network, x):
    loss = score(network(x))
    gradients = paddle.grad(loss, [network.second.weight, network.out.bias], retain_graph=True)
    loss.backward()
    return gradients


def gradient_hooks(network, x):
    seen = []
    y = network(x)
    y.register_hook(lambda gradient: seen.append(gradient.clone()) or gradient * 3)
    hook = network.second.weight.register_hook(lambda gradient: gradient.clip(-1, 1))
    score(y).backward()
    hook.remove()
    return seen


def layer_hooks(network, x):
    seen = []
    hooks = [
        network.norm.register_forward_post_hook(lambda _, inputs, y: seen.append(y) or y * 2),
        network.out.register_forward_pre_hook(lambda _, inputs: inputs[0] + 1),
        network.register_forward_post_hook(lambda _, inputs, y: -y),
    ]
    results = forward_and_backward(network, x)
    for hook in hooks:
        hook.remove()
    return [*results, *seen]


def output_changed_in_place(network, x):
    y = network(x)
    y[0] = 0
    y.scale_(2.0)
    score(y).backward()
    return [y]


def last_weights_replaced_before_backward(network, x):
    loss = score(network(x))
    for weight in (network.second.weight, network.out.weight):
        weight.set_value(weight.numpy() * 2)
    with paddle.no_grad():
        network.out.bias.scale_(2.0)
    loss.backward()
    return []


def mode_changed_before_backward(network, x):
    loss = score(network(x))
    network.eval()
    loss.backward()
    network.train()
    return []


def frozen_layers(network, x):
    frozen = [*network.first.parameters(), network.norm.bias, network.out.weight]
    for each in frozen:
        each.stop_gradient = True
    results = forward_and_backward(network, x)
    for each in frozen:
        each.stop_gradient = False
    return results


def keyword_calls(network, x):
    y = network.out(input=network.shrink(x=network.second(x=network.first(x))).flatten(1))
    score(y + network(x=x)).backward()
    return [y]


def without_gradients(network, x):
    with paddle.no_grad():
        y = network(x)
    assert y.stop_gradient
    return [y]


def mixed_precision(network, x):
    with paddle.amp.auto_cast(dtype="bfloat16"):
        return forward_and_backward(network, x)


def one_picture(network, x):
    return forward_and_backward(network, x[:1])


def strided_input(network, x):
    return forward_and_backward(network, x.transpose([0, 1, 3, 2]))


@pytest.mark.parametrize("input_gradient", [False, True])
@pytest.mark.parametrize(
    "use",
    [
        *(two_passes, accumulated, two_batches_in_one_loss, one_gradient_at_a_time),
        *(gradient_then_backward, gradient_hooks, layer_hooks, output_changed_in_place),
        *(last_weights_replaced_before_backward, mode_changed_before_backward, frozen_layers),
        *(keyword_calls, without_gradients, mixed_precision, one_picture, strided_input),
    ],
)
def test_uses(use, input_gradient):
    assert compare(Network(), PICTURES, use, input_gradient)


class Dense(nn.Layer):
    def __init__(self):
        super().__init__()
        paddle.seed(1)
        self.first, self.second, self.out = nn.Linear(196, 9), nn.Linear(9, 9), nn.Linear(9, 3)

    def forward(self, x):
        x = F.relu(self.first(x.reshape([0, 196])))
        return self.out(self.second(x).tanh())


@pytest.mark.parametrize("use", [two_passes, one_gradient_at_a_time, gradient_hooks])
def test_uses_of_dense_layers(use):
    assert compare(Dense(), PICTURES, use)


@pytest.mark.parametrize("make", [Dense, lambda: Network(pooling=False)])
def test_gradients_of_gradients(make):
    def penalised(network, x):
        loss = network(x).square().mean()
        gradients = paddle.grad(loss, [x, network.second.weight], create_graph=True)
        penalty = sum(each.square().sum() for each in gradients)
        again = paddle.grad(penalty, network.first.weight, retain_graph=True)
        (loss + penalty).backward()
        return [*gradients, *again]

    assert compare(make(), PICTURES, penalised)


def test_frozen_first_layers_are_left_out_of_the_backward_pass():
    network = Network()
    for each in [*network.first.parameters(), *network.norm.parameters()]:
        each.stop_gradient = True
    assert compare(network, PICTURES, input_gradient=False) == [4, 7]


def test_threads_give_the_same_bits_every_time():
    network, outcomes = Network(), set()
    weights = [each for each in network.parameters() if not each.stop_gradient]
    with however_small_the_job(), accelerated(network):
        for _ in range(10):
            gradients = paddle.grad(score(network(paddle.to_tensor(PICTURES))), weights)
            outcomes.add(b"".join(each.numpy().tobytes() for each in gradients))
    assert len(outcomes) == 1


def test_gradients_of_gradients_where_paddle_has_none():
    """For a linear `f`, the gradient of `v · grad(u · f)` by `u` is `f(v)`."""
    network = nn.Sequential(nn.MaxPool2D(2), nn.Dropout(0.5), nn.BatchNorm2D(1))
    network[2].eval()
    network[2]._variance.set_value(np.float32([4]))
    x = paddle.to_tensor(PICTURES, stop_gradient=False)
    with accelerated(network):
        y = network(x)
    u = paddle.to_tensor(noise(y.shape), stop_gradient=False)
    (gradient,) = paddle.grad((y * u).sum(), x, create_graph=True)
    (gradient * x.detach()).sum().backward(retain_graph=True)
    np.testing.assert_allclose(u.grad, y, atol=1e-6)
    np.testing.assert_allclose(gradient, paddle.grad((y * u).sum(), x)[0], atol=1e-6)


@pytest.mark.parametrize("fast", [False, True])
def test_what_paddle_refuses_is_refused(fast):
    network, x = Network(), paddle.to_tensor(PICTURES)
    with accelerated(network, fast):
        y = network(x)
        y.backward()
        with pytest.raises(SystemError, match="retain_graph"):
            y.backward()
        y = network(x)
        with paddle.no_grad():
            network.second.weight.scale_(2.0)
        with pytest.raises((RuntimeError, OSError), match=r"in ?place"):
            y.backward()
        rows = paddle.ones([100, 144])
        with however_small_the_job():
            y = network.out(rows)
        rows.scale_(2.0)
        with pytest.raises((RuntimeError, OSError), match=r"in ?place"):
            y.backward()
        with pytest.raises(ValueError, match="channel"):
            network(x.tile([1, 2, 1, 1]))


def test_an_input_changed_in_place_leaves_the_gradients_of_its_old_values():
    network, gradients = Network(), []
    for factor in (1, 5):
        x = paddle.to_tensor(PICTURES)
        with accelerated(network):
            y = network(x)
        x.scale_(factor)
        gradients.append(paddle.grad(score(y), network.first.weight)[0])
    np.testing.assert_array_equal(*gradients)


@pytest.mark.parametrize("shape", [(1, 5), (1, 5, 1, 1), (0, 5), (0, 5, 4, 4)])
@pytest.mark.parametrize("training", [False, True])
def test_one_sample_or_none(shape, training):
    layers = (nn.Linear(5, 3), nn.BatchNorm1D(3)), (nn.Conv2D(5, 3, 1), nn.BatchNorm2D(3))
    network = nn.Sequential(*layers[len(shape) == 4], nn.ReLU())
    network.train() if training else network.eval()
    if shape[0] == 0 and paddle.__version__ < "3.2":
        pytest.skip("Paddle's own layers cannot take an empty batch")
    compare(network, noise(shape), without_gradients if shape[0] == 0 else forward_and_backward)


def test_backward_frees_what_forward_kept(monkeypatch):
    network, chains, run = Network(), [], chain.Chain.run
    monkeypatch.setattr(chain.Chain, "run", lambda s: chains.append(weakref.ref(s)) or run(s))
    gc.disable()
    try:
        with accelerated(network):
            loss = network(paddle.to_tensor(PICTURES)).sum()
        loss.backward(retain_graph=True)
        assert chains[0]() is not None
        loss.backward()
        assert chains[0]() is None
        x = paddle.to_tensor(PICTURES)
        with accelerated(network):
            x.add_(network(x).sum())
        del x
        assert chains[1]() is None
    finally:
        gc.enable()


def unpickled(network):
    if paddle.__version__ < "3.1":
        pytest.skip("Paddle's parameters cannot be pickled")
    return pickle.loads(pickle.dumps(network))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, unpickled])
def test_a_copy_is_plain_paddle(duplicate):
    network, x = Network(), paddle.to_tensor(PICTURES)
    network.eval()
    expected, plain_call = network(x), nn.Layer.__call__
    with however_small_the_job() as chains, accelerated(network):
        twin = duplicate(network)
        network.out.weight.set_value(noise(network.out.weight.shape))
        np.testing.assert_array_equal(twin(x), expected)
    assert not chains
    assert nn.Layer.__call__ is plain_call


def test_export_inside_the_block(tmp_path):
    network, x = Network(), paddle.to_tensor(PICTURES)
    network.eval()
    expected = network(x)
    with accelerated(network):
        network(x)
        shape = paddle.static.InputSpec([None, 1, 14, 14])
        paddle.jit.save(network, str(tmp_path / "model"), [shape])
        np.testing.assert_allclose(network(x), expected, atol=1e-4)
        np.testing.assert_allclose(paddle.jit.load(str(tmp_path / "model"))(x), expected, atol=1e-4)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_child():
    network, x = Network(), paddle.to_tensor(PICTURES)
    context = multiprocessing.get_context("fork")
    answers = context.Queue()
    with however_small_the_job(), accelerated(network):
        expected = network(x).numpy()
        child = context.Process(target=lambda: answers.put(network(x).numpy()), daemon=True)
        child.start()
        try:
            np.testing.assert_array_equal(answers.get(timeout=60), expected)
        finally:
            child.kill()


def test_several_threads_at_once():
    network, x = Network(), paddle.to_tensor(PICTURES)
    with however_small_the_job(), accelerated(network), ThreadPoolExecutor(4) as threads:
        first, *others = threads.map(lambda _: network(x).numpy(), range(12))
    assert all(np.array_equal(first, other) for other in others)
