"""A run of kernels as one step of Paddle's automatic differentiation."""

from collections.abc import Sequence

import paddle

from paddle_mnist.ops.activations import Activation
from paddle_mnist.ops.channels import Bias, Normalisation
from paddle_mnist.ops.convolution import SMALL_WINDOW, Convolution, NormalisedConvolution
from paddle_mnist.ops.graph import attached
from paddle_mnist.ops.kernel import Kernel, Share
from paddle_mnist.ops.memory import empty, from_paddle_order, to_paddle_order, view
from paddle_mnist.ops.pooling import MaxPooling
from paddle_mnist.ops.second_order import differentiable_gradients
from paddle_mnist.ops.simple import Product
from paddle_mnist.ops.threads import Team, even_parts


class Chain:
    """Each core takes a share of a batch of pictures through all the kernels."""

    def __init__(self, kernels: Sequence[Kernel], x: paddle.Tensor) -> None:
        # An alias: `x` itself would hold us in a cycle if it were changed in place by our result.
        self.x = x = x.detach() if x.stop_gradient else paddle._C_ops.reshape(x, x.shape)
        self.shape, self.as_written = kernels[-1].shape, kernels
        self.kernels = _pooling_first(_first_norm_folded(kernels) if x.stop_gradient else kernels)
        self.kernels[0].needs_input_gradient = not x.stop_gradient
        self.inputs = [x, *(each for kernel in kernels for each in kernel.parameters)]
        self.keeps_input = isinstance(kernels[0], Product)  # It only reads, so it needs no copy.
        self.is_wanted = [not each.stop_gradient for each in self.inputs]
        self.learns = paddle.is_grad_enabled() and any(self.is_wanted)
        # The Python code of two kernels weighs as much as a handover. Dense layers alone split
        # their weights instead of the batch.
        cost = sum(kernel.cost for kernel in self.kernels) / (len(self.kernels) / 2)
        self.parts = even_parts(self.shape[0], cost if x.ndim == 4 else 0)
        self.team = Team(len(self.parts))

    def run(self) -> paddle.Tensor:
        for kernel in self.kernels:
            kernel.prepare(self.parts[0].stop)
        inputs = view(self.x)
        y, outputs = empty(self.shape)

        def carry(member: int) -> list:
            share = Share(self.team, member, self.parts[member], self.learns)
            values, backwards = inputs[share.samples], []
            if not self.keeps_input:
                values = from_paddle_order(values)
            for kernel in self.kernels:
                values, backward = kernel.forward(values, share)
                if self.learns:
                    backwards.append(backward)
            to_paddle_order(values, outputs[share.samples])
            return backwards

        self.backwards = self.team.run(carry)
        if not self.learns:
            return y
        self.versions = [each.inplace_version for each in self.inputs]
        return attached(y, self._wanted(self.inputs), self._gradients, self.x.ndim == 4)

    def _wanted(self, values: Sequence) -> list:
        return [each for each, is_wanted in zip(values, self.is_wanted, strict=True) if is_wanted]

    def _gradients(self, gradient: paddle.Tensor, create_graph: bool) -> list[paddle.Tensor]:
        self._refuse_changed_values(create_graph)
        if create_graph:
            return self._wanted(differentiable_gradients(self.as_written, self.x, gradient))
        incoming = view(gradient)
        of_input, outgoing = empty(self.x.shape) if self.is_wanted[0] else (None, None)

        def carry(member: int) -> list:
            values = from_paddle_order(incoming[self.parts[member]])
            of_parameters: list = []
            for backward in reversed(self.backwards[member]):
                values, *own = backward(values)
                of_parameters[:0] = own
            if outgoing is not None:
                to_paddle_order(values, outgoing[self.parts[member]])
            return of_parameters

        by_input = [(of_input,), *zip(*self.team.run(carry), strict=True)]
        return [_total(parts) for parts in self._wanted(by_input)]

    def _refuse_changed_values(self, create_graph: bool) -> None:
        """Paddle does too. The backward pass reads no bias, and mostly has its own copy of `x`."""
        for each, version in zip(self.inputs, self.versions, strict=True):
            if each.inplace_version != version and (create_graph or self._reads(each)):
                raise RuntimeError(
                    f"Tensor {each.name!r}, which the gradient needs, was changed in place after"
                    " the forward pass."
                )

    def _reads(self, tensor: paddle.Tensor) -> bool:
        weighted = [each for each in self.as_written if each.parameters and type(each) is not Bias]
        is_weight = any(tensor is each.parameters[0] for each in weighted)
        return is_weight or (tensor is self.x and self.keeps_input)


def _total(parts: tuple) -> paddle.Tensor:
    first, *others = parts
    if isinstance(first, paddle.Tensor):
        return first
    total, memory = empty(first.shape)
    memory[...] = sum(others, first)
    return total


def _first_norm_folded(kernels: Sequence[Kernel]) -> Sequence[Kernel]:
    first, *rest = kernels
    if isinstance(first, Convolution) and first.groups == 1 and first.window <= SMALL_WINDOW:
        biases = [kernel for kernel in rest[:1] if isinstance(kernel, Bias)]
        match rest[len(biases) :]:
            case [Normalisation(training=True) as norm, *later]:
                return [NormalisedConvolution(first, biases, norm), *later]
    return kernels


def _pooling_first(kernels: Sequence[Kernel]) -> list[Kernel]:
    """Max pooling before bias and activation gives the same result and leaves them less to do."""
    ordered: list[Kernel] = []
    for kernel in kernels:
        place = len(ordered)
        if isinstance(kernel, MaxPooling):
            while place and isinstance(ordered[place - 1], Bias | Activation):
                place -= 1
        ordered.insert(place, kernel)
    return ordered
