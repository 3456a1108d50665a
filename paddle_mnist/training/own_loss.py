"""Fitting a user's loss function, which may want its labels in any of the usual forms."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import paddle
from paddle import Tensor
from paddle.nn import functional as F

from paddle_mnist.errors import UserError, explain_failure

TRIED = 6  # samples
# Paddle broadcasts some wrong forms without a word, so that a form runs proves little.
LABEL_FORMS: dict[str, Callable[[Tensor, int], Tensor]] = {
    "int64 [batch, 1]": lambda labels, width: labels,
    "int64 [batch]": lambda labels, width: labels.flatten(),
    "one-hot float32 [batch, classes]": lambda labels, width: F.one_hot(labels.flatten(), width),
    "float32 [batch, 1]": lambda labels, width: labels.astype("float32"),
    "float32 [batch]": lambda labels, width: labels.astype("float32").flatten(),
}


@dataclass(frozen=True)
class OwnLoss:
    """The user's function, as a mean over the batch."""

    function: Callable
    labels_as: str
    wants_probabilities: bool  # The network ends in a softmax, which its Adapter has undone.
    is_summed: bool = False

    def __call__(self, outputs: Tensor, labels: Tensor) -> Tensor:
        outputs = outputs.exp() if self.wants_probabilities else outputs
        loss = self.function(outputs, LABEL_FORMS[self.labels_as](labels, outputs.shape[1]))
        return loss.mean() / len(labels) if self.is_summed else loss.mean()


def fit_own_loss(
    function: Callable, width: int, classes: int, wants_probabilities: bool
) -> OwnLoss:
    """Find the form of labels for which right outputs get a lower loss than wrong ones."""
    labels = paddle.to_tensor(np.arange(TRIED, dtype=np.int64)[:, None] % classes)
    right = F.log_softmax(4 * F.one_hot(labels.flatten(), width)) if width > 1 else labels * 1.0
    right = right.astype("float32")
    forms = list(LABEL_FORMS)
    running, failures = [], []
    for form in forms if width > 1 else [*forms[3:], *forms[:2]]:
        loss = OwnLoss(function, form, wants_probabilities)
        try:
            low, high = loss(right, labels).item(), loss(right.roll(1, 0), labels).item()
            doubled = loss(right.roll(1, 0).tile([2, 1]), labels.tile([2, 1])).item()
        except Exception as error:  # The user's own code may raise anything.
            failures.append(error)
            continue
        loss = replace(loss, is_summed=abs(doubled - 2 * high) < abs(doubled - high))
        if low < high and not np.isclose(low, high):
            return loss
        running.append(loss)
    if not running:
        raise UserError(
            f"The loss fails on outputs {[TRIED, width]} with labels in any usual form. "
            f"{explain_failure(failures[0])}"
        ) from failures[0]
    return running[0]
