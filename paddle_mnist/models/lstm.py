"""A recurrent network that reads a picture row by row."""

from paddle import Tensor, nn


class RowLSTM(nn.Layer):
    def __init__(self, classes: int, size: tuple[int, int], hidden: int = 64) -> None:
        super().__init__()
        self.lstm = nn.LSTM(input_size=size[1], hidden_size=hidden)
        self.fc = nn.Linear(hidden, classes)

    def forward(self, images: Tensor) -> Tensor:  # [batch, 1, 28, 28]
        rows = images.squeeze(1)  # [batch, 28 time steps, 28 pixels]
        _, (last_output, _) = self.lstm(rows)  # [1, batch, 64]
        return self.fc(last_output.squeeze(0))  # [batch, 10]
