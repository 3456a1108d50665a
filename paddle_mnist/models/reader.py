"""The line reader: a convolutional network that is trained with the CTC loss."""

import paddle
from paddle import nn


class Reader(nn.Layer):
    """[N, 1, height, width] → logits [N, width / 4, classes + 1]. The last class is CTC's blank.

    Each frame of four columns says which character is there, or that none is. So touching
    digits never have to be cut apart, and a line can have any length.

    `depth` layers find whole shapes, and `context` layers let each frame look at its neighbours.
    `overview` layers take in the whole field: only beside the other digits is a stroke long
    enough for a slash, or a spot large enough for a point.
    """

    def __init__(
        self,
        classes: int,
        size: tuple[int, int],
        depth: int = 1,
        context: int = 2,
        overview: int = 0,
    ) -> None:
        super().__init__()
        self.trunk = nn.Sequential(
            *_stage(nn.Conv2D(1, 32, 5, stride=2, padding=2, bias_attr=False), 32),
            *_stage(nn.Conv2D(32, 48, 3, padding=1, bias_attr=False), 48, pool=(2, 2)),
            *_stage(nn.Conv2D(48, 80, 3, padding=1, bias_attr=False), 80),
            *_stage(nn.Conv2D(80, 96, 3, padding=1, bias_attr=False), 96, pool=(2, 1)),
            *_stage(nn.Conv2D(96, 128, 3, padding=1, bias_attr=False), 128),
            *_repeated(depth - 1, 128, (3, 3)),
            # The rows that are left become one.
            *_stage(nn.Conv2D(128, 192, (size[0] // 8, 1), bias_attr=False), 192),
            *_repeated(context, 192, (1, 5)),
        )
        self.has_overview = overview > 0
        if self.has_overview:
            self.overview = nn.Sequential(nn.MaxPool2D((1, 4)), *_repeated(overview, 192, (1, 5)))
            self.blend = nn.Sequential(*_repeated(1, 192, (1, 5)))
        self.head = nn.Linear(192, classes + 1)

    def forward(self, lines: paddle.Tensor) -> paddle.Tensor:
        frames = self.trunk(lines)
        if self.has_overview:
            frames = self.blend(frames + _spread(self.overview(frames), frames.shape[3]))
        return self.head(frames.squeeze(2).transpose([0, 2, 1]))


def _spread(frames: paddle.Tensor, width: int) -> paddle.Tensor:
    """As `F.interpolate`, which Paddle's inference engine cannot run at every width."""
    return frames.index_select(paddle.arange(width) * frames.shape[3] // width, axis=3)


def _stage(convolution: nn.Layer, channels: int, pool: tuple[int, int] | None = None) -> list:
    pooling = [nn.MaxPool2D(pool)] if pool else []
    return [convolution, *pooling, nn.BatchNorm2D(channels), nn.ReLU()]


def _repeated(count: int, channels: int, kernel: tuple[int, int]) -> list:
    """Stages that keep the shape of what they are given."""
    padding, layers = [side // 2 for side in kernel], []
    for _ in range(count):
        layers += _stage(
            nn.Conv2D(channels, channels, kernel, 1, padding, bias_attr=False), channels
        )
    return layers
