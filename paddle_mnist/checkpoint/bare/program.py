"""Running what `paddle.jit.save` wrote. `paddle.jit.load` would run code in its `.info` pickle."""

from contextlib import suppress
from itertools import product
from math import prod
from pathlib import Path

import numpy as np

from paddle_mnist.checkpoint.exports import open_program
from paddle_mnist.errors import UserError, explain_failure
from paddle_mnist.models.adapter import SMALLEST_PROBABILITY, TRIED, are_probabilities

PROGRAM_SUFFIXES = (".json", ".pdmodel")  # of Paddle 3, and of Paddle 2


class PlainProgram:
    """Takes [batch, 1, height, width] and returns raw scores, whatever it was saved for."""

    def __init__(self, weights: Path, size: tuple[int, int], classes: int) -> None:
        programs = [
            path for suffix in PROGRAM_SUFFIXES if (path := weights.with_suffix(suffix)).exists()
        ]
        if not programs:
            raise UserError(f"{weights} needs its .json or .pdmodel file beside it.")
        try:
            self.predictor = open_program(programs[0], weights)
        except Exception as error:  # Paddle raises several kinds.
            raise UserError(f"Paddle cannot open {programs[0]}. {explain_failure(error)}") from None
        self.ends_in_softmax = False
        pictures = np.random.default_rng(0).random((TRIED, 1, *size), np.float32)
        for form in product((False, True), [(1, *size), (prod(size),), size]):
            self.one_by_one, self.shape = form
            with suppress(Exception):  # It was saved for another shape.
                scores = self(pictures)
                break
        else:
            raise UserError(
                f"{programs[0]} does not run on just pictures of {size}. Name its data with "
                "--dataset, or give its .pdparams file."
            )
        if scores.shape[1] not in (1, classes):
            raise UserError(
                f"{programs[0]} has {scores.shape[1]} outputs, not {classes}. "
                "Name what it was trained on with --dataset."
            )
        self.ends_in_softmax = are_probabilities(scores)

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        inputs = inputs.reshape(-1, *self.shape)
        batches = inputs[:, None] if self.one_by_one else [inputs]
        scores = np.concatenate([self._run(batch) for batch in batches])
        return np.log(scores + SMALLEST_PROBABILITY) if self.ends_in_softmax else scores

    def _run(self, batch: np.ndarray) -> np.ndarray:
        (name,) = self.predictor.get_input_names()
        self.predictor.get_input_handle(name).copy_from_cpu(batch)
        self.predictor.run()
        scores = self.predictor.get_output_handle(
            self.predictor.get_output_names()[0]
        ).copy_to_cpu()
        if len(scores) != len(batch):
            raise ValueError("it is fixed to another batch size")
        return scores.reshape(len(batch), -1)
