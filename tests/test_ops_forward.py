"""A network written with `forward` runs in chains, and does just what its code says."""

import importlib.util
import linecache
import traceback

import paddle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ops_support import compare, forward_and_backward, noise, quick
from paddle import nn
from paddle.nn import functional as F
from paddle.nn.functional import relu
from paddle.vision.models import LeNet, resnet18

from paddle_mnist.ops.accelerate import accelerated

PICTURES = noise((5, 2, 8, 8))


class Layers(nn.Layer):
    def __init__(self):
        super().__init__()
        paddle.seed(1)
        self.conv, self.norm = nn.Conv2D(2, 2, 3, padding=1), nn.BatchNorm2D(2)
        self.pool, self.flatten, self.fc = nn.MaxPool2D(2), nn.Flatten(), nn.Linear(32, 3)
        self.layers = nn.LayerList([self.conv, self.norm, nn.ReLU()])
        self.block = nn.Sequential(*self.layers)
        self.log = []


class Functions(Layers):
    def forward(self, inputs):
        """A docstring."""
        x = F.max_pool2d(F.relu(self.norm(self.conv(inputs))), kernel_size=2, stride=2)
        x = F.dropout(x, 0.5, training=False)
        return self.fc(paddle.reshape(x, [x.shape[0], -1]))


class OneNameForEachStep(Layers):
    def forward(self, images):
        convolved = self.conv(images)
        normalised = self.norm(convolved)
        active = paddle.nn.functional.relu(normalised)
        rows = self.pool(active).reshape([-1, 2 * 4 * 4])
        scores = self.fc(rows)
        return scores  # noqa: RET504


class LoopAndBranch(Layers):
    def forward(self, x, label=None):
        for layer in self.layers:
            x = layer(x)
        if self.pool is not None:
            x = self.pool(x)
        x = x.flatten(1)
        if label is None:
            return self.fc(x)
        return x


class Methods(Layers):
    def __features(self, x):
        return relu(self.norm(self.conv(x)))

    def forward(self, x):
        return self.fc(self.flatten(self.pool(self.__features(x))))


class Inherits(Functions):
    def forward(self, x):
        return F.softmax(super().forward(x))


class Wrapper(nn.Layer):
    def __init__(self):
        super().__init__()
        self.network = LoopAndBranch()

    def forward(self, images):
        return self.network(images / 2, None)


@pytest.mark.parametrize(
    "kind", [Functions, OneNameForEachStep, LoopAndBranch, Methods, Inherits, Wrapper]
)
def test_the_usual_styles_make_one_chain(kind):
    assert compare(kind(), PICTURES) == [8]


def test_paddles_own_networks():
    paddle.seed(1)
    assert compare(LeNet(), noise((4, 1, 28, 28))) == [15]
    network = resnet18(num_classes=3)
    network.eval()
    assert max(compare(network, noise((1, 3, 16, 16)))) == 5


def from_source(source, name):
    """As a notebook runs a cell: the text is only in `linecache`, and each statement on its own."""
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    names = dict(globals())
    exec(compile(source, name, "exec"), names)
    return names["Generated"]()


# Each keeps the shape. `x` and `y` are tensors, and `log` is compared afterwards.
VALUES = [
    *("{}", "self.conv({})", "self.norm({})", "F.relu({})", "self.block({})", "F.tanh({})"),
    *("({} + y)", "{}.clone()", "self.note({})", "self.twice({})", "paddle.add({}, y)"),
    *("paddle.reshape({}, x.shape)", "{}.flatten(1).reshape([y.shape[0], 2, 8, 8])"),
    *("self.conv(x={})", "(lambda: self.conv({}))()", "self.conv(*[{}])"),
    "paddle.add({}, self.norm._mean.reshape([2, 1, 1]))",
]
SIMPLE = [
    *("x = {}", "x = {}", "x = {}", "y = {}", "x = y = {}", "x, y = y, {}", "x += {}", "{}"),
    *("log.append({})", "self.kept = {}; log.append(self.kept)", "self.norm.eval()", "return {}"),
    *("assert isinstance(x, paddle.Tensor)", "log.append(self.norm._mean.clone())"),
    "log.append(locals()['x'])",
]
COMPOUND = [
    *("if self.training:", "if not self.training:", "if x.mean() > 0.123:", "if x.shape[0] > 1:"),
    *("for _ in (1, 2):", "for _ in self.steps():", "with paddle.no_grad():"),
]
values = st.recursive(
    st.sampled_from("xxy"),
    lambda inner: st.builds(str.format, st.sampled_from(VALUES[:5] * 3 + VALUES), inner),
)
statements = st.recursive(
    st.builds(lambda form, value: [form.format(value)], st.sampled_from(SIMPLE), values),
    lambda inner: st.builds(
        lambda head, body: [head, *(f"    {line}" for lines in body for line in lines)],
        st.sampled_from(COMPOUND),
        st.lists(inner, min_size=1, max_size=2),
    ),
    max_leaves=2,
)
TEMPLATE = """
class Generated(Layers):
    def note(self, x):
        self.log.append(x)
        return x

    def twice(self, x):
        x = self.conv(x)
        return self.conv(x)

    def steps(self):
        yield self.log.append(self.norm._mean.clone())

    def forward(self, x):
        log = self.log
        y = F.tanh(x)
        x = self.norm(self.conv(x))
        {}
        return self.conv(x)
"""


@settings(quick, max_examples=200)
@given(st.lists(statements, min_size=1, max_size=6))
def test_any_forward_does_what_it_says(body):
    def with_side_effects(network, x):
        network.train()
        network.log.clear()
        y = network(x)
        if not y.stop_gradient:
            (y * paddle.to_tensor(noise(y.shape)) / 100).sum().backward()
        return [y, *network.log]

    source = TEMPLATE.format("\n        ".join(line for lines in body for line in lines))
    assert compare(from_source(source, "<cell>"), PICTURES, with_side_effects)


class Residual(Layers):
    def forward(self, x):
        skipped = self.norm(self.conv(x))
        out = self.conv(F.relu(skipped))
        return F.relu(self.norm(self.conv(out)) + skipped)


def test_a_value_that_is_used_again_is_computed_once():
    assert compare(Residual(), PICTURES) == [3, 3, 3]


def test_a_replaced_forward_or_call_is_obeyed():
    class Doubling(nn.Conv2D):
        def __call__(self, x):
            return super().__call__(x) * 2

    network = Functions()
    network.conv = Doubling(2, 2, 3, padding=1)
    network.norm.forward = lambda x: x + 1
    assert compare(network, PICTURES)


def test_a_file_that_was_edited_after_its_import_is_not_believed(tmp_path):
    path = tmp_path / "edited.py"
    source = (
        "from test_ops_forward import F, Layers\n"
        "class Edited(Layers):\n"
        "    def forward(self, x):\n"
        "        return F.relu(self.conv(x))\n"
    )
    path.write_text(source)
    specification = importlib.util.spec_from_file_location("edited", path)
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    path.write_text(source.replace("relu", "tanh"))
    assert compare(module.Edited(), PICTURES) == [2]


def test_without_source_each_layer_is_still_fast():
    names = dict(globals())
    exec("class Typed(Layers):\n def forward(s, x): return s.pool(s.conv(x))", names)
    assert compare(names["Typed"](), PICTURES) == [2, 1]


def test_an_error_names_the_users_line():
    network = Functions()
    with accelerated(network), pytest.raises(ValueError) as caught:
        forward_and_backward(network, paddle.ones([2, 2, 12, 12]))
    lines = [frame.line for frame in traceback.extract_tb(caught.tb) if frame.filename == __file__]
    assert lines[-1].startswith("return self.fc(")
