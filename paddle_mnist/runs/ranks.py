"""The processes that `paddle.distributed.launch` starts. Alone, a process is rank 0 of 1."""

import os
from collections.abc import Sequence

import numpy as np
import paddle
import paddle.distributed as distributed

from paddle_mnist.runtime import is_writing_rank


class Ranks:
    def __init__(self) -> None:
        self.rank = int(os.environ.get("PADDLE_TRAINER_ID", 0))
        self.count = int(os.environ.get("PADDLE_TRAINERS_NUM", 1))
        self.writes = is_writing_rank()
        self.share = slice(self.rank, None, self.count)  # of each batch
        if self.count > 1 and not distributed.is_initialized():
            distributed.init_parallel_env()

    def sum(self, values: Sequence[float]) -> Sequence[float]:
        """Each value added up over the ranks."""
        if self.count == 1:
            return values
        tensor = paddle.to_tensor(np.array(values, np.float64))
        distributed.all_reduce(tensor)
        return tensor.tolist()
