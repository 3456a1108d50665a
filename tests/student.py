"""Networks as students write them."""

import paddle
import paddle.nn.functional as F
from paddle import nn
from paddle.vision.models import LeNet, resnet18  # noqa: F401


class Plain(nn.Layer):
    def __init__(self, num_classes=10, channels=6):
        super().__init__()
        self.conv = nn.Conv2D(1, channels, 5, stride=2)
        self.norm = nn.BatchNorm2D(channels)
        self.out = nn.Linear(channels * 36, num_classes)

    def forward(self, x):
        self.features = F.max_pool2d(F.relu(self.norm(self.conv(x))), 2)
        return self.out(paddle.reshape(self.features, [x.shape[0], -1]))


class Flat(Plain):
    def forward(self, x):
        return super().forward((x @ paddle.eye(784)).reshape([-1, 1, 28, 28]))


class Rows(Plain):
    def forward(self, x):
        return super().forward(x.transpose([0, 1, 2]).unsqueeze(1))


class Probabilities(Plain):
    def forward(self, x):
        return F.softmax(super().forward(x))


class ProbabilitiesOutsideTraining(Plain):
    def forward(self, x):
        return super().forward(x) if self.training else F.softmax(super().forward(x))


class MayGetLabel(Plain):
    def forward(self, x, label):
        scores = super().forward(x)
        return scores if label is None else (scores, paddle.metric.accuracy(scores, label))


class MustGetLabel(Plain):
    def forward(self, x, label):
        scores = super().forward(x)
        return F.cross_entropy(scores, label), scores


class OneOutput(nn.Layer):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(784, 1)

    def forward(self, x):
        return self.fc(x)


class Squeezes(Plain):
    def forward(self, x):
        return super().forward(x).reshape([-1, 10, 1, 1]).squeeze()


class SqueezesEarly(Plain):
    def forward(self, x):
        return super().forward(x.squeeze().unsqueeze(1))


class Warps(Plain):
    """A spatial transformer that learns next to nothing."""

    def __init__(self):
        super().__init__()
        self.change = self.create_parameter([2, 3], default_initializer=nn.initializer.Constant())

    def forward(self, x):
        turn = (paddle.eye(2, 3) + 1e-4 * self.change).expand([x.shape[0], 2, 3])
        return super().forward(F.grid_sample(x, F.affine_grid(turn, x.shape)))


class FixedBatch(Plain):
    def forward(self, x):
        return super().forward(x.reshape([64, 1, 28, -1]))
