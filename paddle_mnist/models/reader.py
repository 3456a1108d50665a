"""The line reader: a convolutional network that is trained with the CTC loss."""

import paddle
from paddle import nn


class Reader(nn.Layer):
    """[N, 1, height, width] → logits [N, width / 4, classes + 1]. The last class is CTC's blank.

    Each frame of four columns says which character is there, or that none is. So touching
    digits never have to be cut apart, and a line can have any length. `context` layers let
    each frame look at its neighbours.
    """

    def __init__(self, classes: int, size: tuple[int, int], context: int = 2) -> None:
        super().__init__()
        along = [
            nn.Conv2D(192, 192, (1, 5), padding=(0, 2), bias_attr=False) for _ in range(context)
        ]
        self.trunk = nn.Sequential(
            *_stage(nn.Conv2D(1, 32, 5, stride=2, padding=2, bias_attr=False), 32),
            *_stage(nn.Conv2D(32, 48, 3, padding=1, bias_attr=False), 48, pool=(2, 2)),
            *_stage(nn.Conv2D(48, 80, 3, padding=1, bias_attr=False), 80),
            *_stage(nn.Conv2D(80, 96, 3, padding=1, bias_attr=False), 96, pool=(2, 1)),
            *_stage(nn.Conv2D(96, 128, 3, padding=1, bias_attr=False), 128),
            # The rows that are left become one.
            *_stage(nn.Conv2D(128, 192, (size[0] // 8, 1), bias_attr=False), 192),
            *(layer for convolution in along for layer in _stage(convolution, 192)),
        )
        self.head = nn.Linear(192, classes + 1)

    def forward(self, lines: paddle.Tensor) -> paddle.Tensor:
        return self.head(self.trunk(lines).squeeze(2).transpose([0, 2, 1]))


def _stage(convolution: nn.Layer, channels: int, pool: tuple[int, int] | None = None) -> list:
    pooling = [nn.MaxPool2D(pool)] if pool else []
    return [convolution, *pooling, nn.BatchNorm2D(channels), nn.ReLU()]
