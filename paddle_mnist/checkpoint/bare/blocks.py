"""From a bare state dict to the chain of weighted layers that it holds."""

from dataclasses import dataclass, field

import numpy as np

from paddle_mnist.checkpoint.weights import Weights

NORM_KEYS = ("weight", "bias", "_mean", "_variance")


class Unclear(Exception):
    """The message completes the sentence "The file ..."."""


@dataclass(eq=False)
class Block:
    """A convolution or a dense layer, with the batch normalisation that belongs to it."""

    name: str
    weight: np.ndarray
    bias: np.ndarray
    norm: list[np.ndarray] = field(default_factory=list)  # in the order of NORM_KEYS

    @property
    def is_convolution(self) -> bool:
        return self.weight.ndim == 4

    @property
    def inputs(self) -> int:
        return self.weight.shape[1 if self.is_convolution else 0]

    @property
    def outputs(self) -> int:
        return len(self.bias)

    def can_follow(self, before: "Block") -> bool:
        if before.is_convolution and not self.is_convolution:  # The picture is flattened.
            return self.inputs % before.outputs == 0
        return self.is_convolution == before.is_convolution and self.inputs == before.outputs


def read_chain(weights: Weights) -> list[Block]:
    """The blocks in the order in which they must run."""
    layers: dict[str, Weights] = {}
    for key, array in weights.items():
        name, _, role = key.rpartition(".")
        layers.setdefault(name, {})[{"w_0": "weight", "b_0": "bias"}.get(role, role)] = array
    blocks: list[Block] = []
    norms = []
    for name, arrays in layers.items():
        shape = arrays["weight"].shape if "weight" in arrays else ()
        if set(arrays) == set(NORM_KEYS):
            norms.append((name, [arrays[key] for key in NORM_KEYS], len(blocks)))
        elif set(arrays) <= {"weight", "bias"} and (len(shape) == 2 or _is_square_kernel(shape)):
            zeros = np.zeros(shape[0 if len(shape) == 4 else 1], np.float32)
            blocks.append(Block(name, arrays["weight"], arrays.get("bias", zeros)))
        else:
            raise Unclear(f"has a layer, {name}, that is no convolution, dense layer or batch norm")
    for name, arrays_of_norm, made_before in norms:
        free = [b for b in blocks if not b.norm and b.outputs == len(arrays_of_norm[0])]
        if not free:
            raise Unclear(f"has a batch norm, {name}, that follows no layer of its width")
        # It is made either right after its layer, or in a row with the other norms.
        stands_alone = sum(place == made_before for *_, place in norms) == 1
        just_before = [b for b in free if stands_alone and b is blocks[made_before - 1]]
        (just_before or free)[0].norm = arrays_of_norm
    return _in_order(blocks)


def _is_square_kernel(shape: tuple[int, ...]) -> bool:
    return len(shape) == 4 and shape[2] == shape[3]


def _in_order(blocks: list[Block]) -> list[Block]:
    """Students nearly always make their layers in the order in which they run."""
    left = sorted(blocks, key=lambda block: not block.is_convolution)
    chain = [left.pop(0)] if left else []
    while left:
        following = next((block for block in left if block.can_follow(chain[-1])), None)
        if following is None:
            raise Unclear(
                f"has a layer, {left[0].name}, that stands beside the chain of the others"
            )
        left.remove(following)
        chain.append(following)
    if not chain or chain[-1].is_convolution or chain[-1].norm:
        raise Unclear("does not end in a dense layer")
    return chain
