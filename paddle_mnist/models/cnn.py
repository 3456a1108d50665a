"""The tutorials' convolutional networks. The shapes in the comments are those for MNIST."""

from paddle import Tensor, nn
from paddle.nn import functional as F


class CourseCNN(nn.Layer):
    """The AI Studio course's network, with the course's parameter names."""

    def __init__(self, classes: int, size: tuple[int, int]) -> None:
        super().__init__()
        self.conv1 = nn.Conv2D(1, 20, kernel_size=5, padding=2)
        self.pool1 = nn.MaxPool2D(2)
        self.conv2 = nn.Conv2D(20, 20, kernel_size=5, padding=2)
        self.pool2 = nn.MaxPool2D(2)
        self.fc = nn.Linear(20 * area_after_pooling(size), classes)

    def forward(self, images: Tensor) -> Tensor:  # [batch, 1, 28, 28]
        x = F.relu(self.conv1(images))  # [batch, 20, 28, 28]
        x = self.pool1(x)  # [batch, 20, 14, 14]
        x = F.relu(self.conv2(x))  # [batch, 20, 14, 14]
        x = self.pool2(x)  # [batch, 20, 7, 7]
        x = x.flatten(1)  # [batch, 980]
        return self.fc(x)  # [batch, 10]


class CNN(nn.Layer):
    """Smaller kernels, and more of them."""

    def __init__(self, classes: int, size: tuple[int, int]) -> None:
        super().__init__()
        self.conv1 = nn.Conv2D(1, 32, kernel_size=3, padding=1)
        self.pool1 = nn.MaxPool2D(2)
        self.conv2 = nn.Conv2D(32, 64, kernel_size=3, padding=1)
        self.pool2 = nn.MaxPool2D(2)
        self.fc = nn.Linear(64 * area_after_pooling(size), classes)

    def forward(self, images: Tensor) -> Tensor:  # [batch, 1, 28, 28]
        x = self.pool1(F.relu(self.conv1(images)))  # [batch, 32, 14, 14]
        x = self.pool2(F.relu(self.conv2(x)))  # [batch, 64, 7, 7]
        return self.fc(x.flatten(1))  # [batch, 3136] → [batch, 10]


class DeepCNN(nn.Layer):
    """Two convolutions, then a wide dense layer with dropout."""

    def __init__(self, classes: int, size: tuple[int, int], dropout: float = 0.5) -> None:
        super().__init__()
        self.conv1 = nn.Conv2D(1, 32, kernel_size=5, padding=2)
        self.pool1 = nn.MaxPool2D(2)
        self.conv2 = nn.Conv2D(32, 64, kernel_size=5, padding=2)
        self.pool2 = nn.MaxPool2D(2)
        self.fc1 = nn.Linear(64 * area_after_pooling(size), 1024)
        self.dropout = nn.Dropout(dropout)
        self.fc2 = nn.Linear(1024, classes)

    def forward(self, images: Tensor) -> Tensor:  # [batch, 1, 28, 28]
        x = self.pool1(F.relu(self.conv1(images)))  # [batch, 32, 14, 14]
        x = self.pool2(F.relu(self.conv2(x)))  # [batch, 64, 7, 7]
        x = F.relu(self.fc1(x.flatten(1)))  # [batch, 3136] → [batch, 1024]
        return self.fc2(self.dropout(x))  # [batch, 10]


class LeNet(nn.Layer):
    """LeNet as `paddle.vision` has it: no activation between the dense layers."""

    def __init__(self, classes: int, size: tuple[int, int]) -> None:
        super().__init__()
        height, width = ((side // 2 - 4) // 2 for side in size)
        self.features = nn.Sequential(
            nn.Conv2D(1, 6, kernel_size=3, padding=1),  # [batch, 6, 28, 28]
            nn.ReLU(),
            nn.MaxPool2D(2),  # [batch, 6, 14, 14]
            nn.Conv2D(6, 16, kernel_size=5),  # [batch, 16, 10, 10]
            nn.ReLU(),
            nn.MaxPool2D(2),  # [batch, 16, 5, 5]
        )
        self.fc = nn.Sequential(
            nn.Linear(16 * height * width, 120), nn.Linear(120, 84), nn.Linear(84, classes)
        )

    def forward(self, images: Tensor) -> Tensor:  # [batch, 1, 28, 28]
        x = self.features(images).flatten(1)  # [batch, 400]
        return self.fc(x)  # [batch, 10]


def area_after_pooling(size: tuple[int, int]) -> int:
    """Pooling twice leaves a quarter of the height and of the width."""
    return (size[0] // 4) * (size[1] // 4)
