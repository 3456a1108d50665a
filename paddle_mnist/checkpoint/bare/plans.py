"""The ways in which a chain of blocks may have been put together. A file records none of this."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import NamedTuple

from paddle_mnist.checkpoint.bare.blocks import Block
from paddle_mnist.config import Scaling
from paddle_mnist.data.scaling import MNIST_DEVIATION, MNIST_MEAN
from paddle_mnist.models.stack import FUNCTIONS, shape_after

# Each choice has an oddity: 0 for what most students do, and about 2 for what hardly any does.
SCALINGS: dict[Scaling, float] = {
    "unit": 0,
    "signed": 0,
    "raw": 0.5,
    "standard": 0.5,
    # These come of giving `Normalize` a mean and deviation for 0 to 1, but pixels up to 255.
    (-1, 509): 1,
    (round(-MNIST_MEAN / MNIST_DEVIATION, 3), round((255 - MNIST_MEAN) / MNIST_DEVIATION, 3)): 1,
}
USUAL_FUNCTIONS = {"relu": 0, "sigmoid": 0.2, "tanh": 0.4, "": 0.3}
RARE_FUNCTION = 1
MIXED_FUNCTIONS = 0.7  # for each further function, among the convolutions or the dense layers
ORDERS = {"nfp": 0, "fnp": 0.3, "fpn": 0.3, "pnf": 0.3}  # n: norm, f: function, p: pooling
POOLINGS = {"P": 0, "": 0.2, "Pk3s2": 2, "Pk2s1": 2}
AVERAGE_POOLING = 0.5
MOST_GEOMETRIES = 16  # The least odd ones are tried.


class Geometry(NamedTuple):
    """What decides the size of a convolution's result."""

    stride: int
    padding: int
    pooling: str
    oddity: float = 0


@dataclass(frozen=True)
class Plan:
    """`functions` and `averages` have an entry for each block but the last."""

    scaling: Scaling
    geometry: tuple[Geometry, ...]  # for each convolution
    functions: tuple[str, ...]
    averages: bool = False  # Pooling takes the average, not the maximum.
    order: str = "nfp"

    def layers(self, chain: list[Block]) -> list[str]:
        """As `Stack` takes them."""
        names = []
        for place, (block, function) in enumerate(zip(chain, self.functions, strict=False)):
            geometry = self.geometry[place] if block.is_convolution else Geometry(1, 0, "")
            pooling = geometry.pooling.replace("P", "A") if self.averages else geometry.pooling
            steps = {"n": "BN" if block.norm else "", "f": function, "p": pooling}
            names += [_name(block, geometry), *filter(None, map(steps.get, self.order))]
        return names

    @property
    def oddity(self) -> float:
        """Of the network; the scaling's is apart."""
        count = len(self.geometry)
        groups = [set(group) for group in (self.functions[:count], self.functions[count:]) if group]
        return (
            sum(geometry.oddity for geometry in self.geometry)
            + sum(USUAL_FUNCTIONS.get(function, RARE_FUNCTION) for function in set(self.functions))
            + MIXED_FUNCTIONS * sum(len(group) - 1 for group in groups)
            + AVERAGE_POOLING * self.averages
            + ORDERS[self.order]
        )


def first_plans(
    chain: list[Block], geometries: list[tuple[Geometry, ...]], scalings: list[Scaling]
) -> Iterator[Plan]:
    """Each geometry, with the usual functions after convolutions and after dense layers."""
    pairs = [("relu", "relu"), ("relu", ""), ("sigmoid", "sigmoid"), ("tanh", "tanh")]
    for geometry, pair, scaling in product(geometries, pairs, scalings[:2]):
        functions = tuple(pair[not block.is_convolution] for block in chain[:-1])
        yield Plan(scaling, geometry, functions)
        if geometry and pair[0] != "relu":  # As in the first LeNets.
            yield Plan(scaling, geometry, functions, averages=True)


def neighbours(
    plan: Plan, chain: list[Block], geometries: list[tuple[Geometry, ...]], scalings: list[Scaling]
) -> Iterator[Plan]:
    """The plans that differ from this one in one choice."""
    yield from (replace(plan, geometry=geometry) for geometry in geometries)
    convolutions, hidden = len(plan.geometry), len(plan.functions)
    groups = [range(hidden), range(convolutions), range(convolutions, hidden)]
    for places, function in product(groups, [*FUNCTIONS, ""]):
        yield _with_function(plan, places, function)
    for place, function in product(range(hidden), USUAL_FUNCTIONS):
        yield _with_function(plan, range(place, place + 1), function)
    # These two change the size of the values, and so can hide behind a wrong scaling.
    for scaling, averages in product(scalings, (False, True) if convolutions else (False,)):
        yield replace(plan, scaling=scaling, averages=averages)
    if any(block.norm for block in chain):
        yield from (replace(plan, order=order) for order in ORDERS)


def fitting_geometries(chain: list[Block], size: tuple[int, int]) -> list[tuple[Geometry, ...]]:
    """The settings of the convolutions that leave as many values as the first dense layer takes."""
    convolutions = [block for block in chain if block.is_convolution]
    found: dict[tuple[int, ...], list[tuple[Geometry, ...]]] = {(1, *size): [()]}
    for block in convolutions:
        grown: dict = {}
        for (shape, ways), choice in product(
            found.items(), _choices(block, block is convolutions[-1])
        ):
            convolved = shape_after(_name(block, choice), shape)
            after = shape_after(choice.pooling, convolved)
            if shape[0] == block.inputs and min(*convolved, *after) > 0:
                grown.setdefault(after, []).extend(_continued(way, choice) for way in ways)
        found = {shape: _least_odd(ways) for shape, ways in grown.items()}
    width = chain[len(convolutions)].inputs
    return _least_odd(
        [way for shape, ways in found.items() if prod(shape) == width for way in ways]
    )


def _choices(block: Block, is_last: bool) -> Iterator[Geometry]:
    paddings = {1: 0.7, 2: 1.5} | {0: 0.0, block.weight.shape[2] // 2: 0.0}
    poolings = POOLINGS | ({"G": 0.5} if is_last else {})
    for stride, padding, pooling in product((1, 2), paddings, poolings):
        of_stride = (stride - 1) * (1.5 if pooling else 0.3)  # It usually stands in for pooling.
        yield Geometry(stride, padding, pooling, of_stride + paddings[padding] + poolings[pooling])


def _continued(way: tuple[Geometry, ...], choice: Geometry) -> tuple[Geometry, ...]:
    """Padding mostly ends part-way, as in LeNet, if it does not last. It seldom begins late."""
    begins_late = bool(way and choice.padding and not way[-1].padding)
    return (*way, choice._replace(oddity=choice.oddity + begins_late))


def _least_odd(ways: list[tuple[Geometry, ...]]) -> list[tuple[Geometry, ...]]:
    return sorted(ways, key=lambda way: sum(each.oddity for each in way))[:MOST_GEOMETRIES]


def _with_function(plan: Plan, places: range, function: str) -> Plan:
    functions = (function if k in places else old for k, old in enumerate(plan.functions))
    return replace(plan, functions=tuple(functions))


def _name(block: Block, geometry: Geometry) -> str:
    if not block.is_convolution:
        return f"D{block.outputs}"
    stride = f"s{geometry.stride}" if geometry.stride > 1 else ""
    padding = f"p{geometry.padding}" if geometry.padding else ""
    return f"C{block.outputs}k{block.weight.shape[2]}{stride}{padding}"
