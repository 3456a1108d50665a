"""Networks of dense layers only. The shapes in the comments are those for MNIST."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from paddle import Tensor, nn

Activation = Literal["relu", "sigmoid", "tanh", "gelu", "none"]
ACTIVATIONS = {
    "relu": nn.ReLU,
    "sigmoid": nn.Sigmoid,
    "tanh": nn.Tanh,
    "gelu": nn.GELU,
    "none": nn.Identity,
}


class LinearRegression(nn.Layer):
    """The course's first model: its one output is meant to be the digit itself."""

    def __init__(self, size: tuple[int, int]) -> None:
        super().__init__()
        self.fc = nn.Linear(size[0] * size[1], 1)

    def forward(self, images: Tensor) -> Tensor:  # [batch, 1, 28, 28]
        pixels = images.flatten(1)  # [batch, 784]
        return self.fc(pixels)  # [batch, 1]


class SoftmaxRegression(nn.Layer):
    """One score per class, each a weighted sum of the pixels. The loss applies the softmax."""

    def __init__(self, classes: int, size: tuple[int, int]) -> None:
        super().__init__()
        self.fc = nn.Linear(size[0] * size[1], classes)

    def forward(self, images: Tensor) -> Tensor:  # [batch, 1, 28, 28]
        pixels = images.flatten(1)  # [batch, 784]
        return self.fc(pixels)  # [batch, 10]


class MLP(nn.Layer):
    """Dense layers `fc1`, `fc2`, ... with an activation between them."""

    def __init__(
        self,
        classes: int,
        size: tuple[int, int],
        hidden: Sequence[int] = (256,),
        activation: Activation = "relu",
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        widths = [size[0] * size[1], *hidden, classes]  # 784, 256, 10
        self.dense = [
            self.add_sublayer(f"fc{number}", nn.Linear(inputs, outputs))
            for number, (inputs, outputs) in enumerate(pairwise(widths), start=1)
        ]
        self.activation = ACTIVATIONS[activation]()
        self.dropout = nn.Dropout(dropout) if dropout else None

    def forward(self, images: Tensor) -> Tensor:  # [batch, 1, 28, 28]
        x = images.flatten(1)  # [batch, 784]
        for layer in self.dense[:-1]:
            x = self.activation(layer(x))  # [batch, 256]
            if self.dropout is not None:
                x = self.dropout(x)
        return self.dense[-1](x)  # [batch, 10]
