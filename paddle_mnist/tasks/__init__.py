"""What a network's outputs mean. Each task owns its loss, its decoding and its scoring."""

from collections.abc import Sequence

from paddle_mnist.tasks.classification import Classification
from paddle_mnist.tasks.lines import Lines
from paddle_mnist.tasks.regression import Regression
from paddle_mnist.tasks.task import Task

__all__ = ["Classification", "Lines", "Regression", "Task", "task_for"]


def task_for(output_shape: Sequence[int], class_names: Sequence[str]) -> Task:
    """The task of a network whose outputs for a batch have this shape."""
    if len(output_shape) == 3:
        return Lines(class_names)
    return Regression(class_names) if output_shape[1] == 1 else Classification(class_names)
