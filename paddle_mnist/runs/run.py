"""A whole run: set up, train, test once, and write the run folder."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from filelock import FileLock, Timeout

from paddle_mnist.checkpoint.loading import CONFIG_FILE, RUNS, is_finished_run
from paddle_mnist.data.splits import NOTHING_SEEN
from paddle_mnist.errors import UserError
from paddle_mnist.evaluation.held_out import SEEN_FILE, read_seen, seen_by, write_seen
from paddle_mnist.files import claim, empty_folder, new_folder, write_atomically
from paddle_mnist.ops.machine import prepare_process
from paddle_mnist.randomness import seeded
from paddle_mnist.recipes import resolve, to_yaml
from paddle_mnist.runs.engines import Outcome, carry_out
from paddle_mnist.runs.given import Given
from paddle_mnist.runs.networks import take_weights
from paddle_mnist.runs.ranks import Ranks
from paddle_mnist.runs.settings import (
    Changes,
    Request,
    configure,
    configure_resume,
    load_start,
    require_given_again,
)
from paddle_mnist.runs.setup import Setup
from paddle_mnist.runs.state import (
    STATE_FOLDER,
    Progress,
    read_progress,
    restore_state,
)
from paddle_mnist.runs.visualdl_log import LOGS
from paddle_mnist.runtime import on_device, without_paddle_warnings

log = logging.getLogger(__name__)


def start_run(
    file: str | Path | None, changes: Changes, given: Given, output: str | Path | None = None
) -> Outcome:
    with _in_session(resolve(file, *changes).device) as ranks:
        request = configure(file, changes, given)
        setup, seen_before = _fresh_setup(request, ranks)
        if not ranks.writes:
            return carry_out(setup, _fresh_progress(setup), Path())
        folder = _claim_folder(output, f"{setup.data.name}-{setup.name}")
        with _only_trainer_of(folder):
            if len(seen_before):
                write_seen(folder / STATE_FOLDER / SEEN_FILE, seen_before)
            write_atomically(folder / CONFIG_FILE, to_yaml(request.config))
            return carry_out(setup, _fresh_progress(setup), folder)


def resume_run(folder: Path, changes: Changes, given: Given) -> Outcome:
    """Go on from a run's last checkpoint."""
    request, state = configure_resume(folder, changes, given), folder / STATE_FOLDER
    if is_finished_run(folder):
        log.info(f"{folder} has already finished.")
        return folder, None
    with _in_session(request.config.device) as ranks, ExitStack() as stack:
        if ranks.writes:
            stack.enter_context(_only_trainer_of(folder))
        progress = read_progress(state)
        if progress and progress.cannot_resume and not progress.is_over:
            raise UserError(
                f"{folder} cannot be resumed exactly: {progress.cannot_resume}. Start it anew. "
                f"Its last weights are in {state / f'step-{progress.step}.pdparams'}."
            )
        require_given_again(request)
        if progress is None:
            start = load_start(request.config, given, True) if request.config.init else None
            setup, _ = _fresh_setup(Request(request.config, request.asked, given, start), ranks)
            return carry_out(setup, _fresh_progress(setup), folder)

        seen_before = read_seen(state / SEEN_FILE) if (state / SEEN_FILE).exists() else NOTHING_SEEN
        setup = Setup(request, ranks, seen_before, progress.step)
        if progress.format == 1 and setup.data.kind == "lines":  # It goes on with today's lines.
            progress.data_checksum = setup.checksum
        _require_unchanged(setup, progress)
        best = restore_state(state, progress, setup.model.layer, setup.optimizer, setup.model.task)
        return carry_out(setup, progress, folder, best)


@contextmanager
def _in_session(device: str) -> Iterator[Ranks]:
    """What a run changes in the process, and puts back."""
    with on_device(device), seeded(0), without_paddle_warnings():
        prepare_process()
        yield Ranks()


def _fresh_setup(request: Request, ranks: Ranks) -> tuple[Setup, np.ndarray]:
    seen_before = seen_by(request.start, request.config.dataset) if request.start else NOTHING_SEEN
    setup = Setup(request, ranks, seen_before)
    if request.start:
        take_weights(setup.model.layer, request.start, setup.data, request.config.init)
    return setup, seen_before


def _fresh_progress(setup: Setup) -> Progress:
    obstacle = setup.given.obstacle_to_resuming(setup.optimizer)
    if setup.own_dataset and not setup.own_dataset.repeats_itself():
        obstacle = "its Dataset draws on random numbers of its own, which no seed of ours fixes"
    return Progress(
        data_checksum=setup.model.info.data_checksum,
        log_file=f"vdlrecords.{uuid4().hex}.log",
        dropout_seed=setup.config.seed,
        given=setup.given.digests(setup.optimizer),
        cannot_resume=obstacle,
    )


def _require_unchanged(setup: Setup, progress: Progress) -> None:
    if progress.data_checksum != setup.model.info.data_checksum:
        raise UserError(
            f"The samples of {setup.data.name} have changed since this run began. "
            "Put the old ones back, or start a new run."
        )
    part = setup.given.changed_part(setup.optimizer, progress.given)
    if part and not progress.is_over:
        raise UserError(f"The {part} is not as it was when this run began. Pass the same again.")


def _claim_folder(output: str | Path | None, stem: str) -> Path:
    if output and (Path(output) / STATE_FOLDER).exists():
        raise UserError(f"{output} already holds a run. Choose another --output, or --resume it.")
    folder = empty_folder(Path(output)) if output else new_folder(RUNS, stem, taken_in=LOGS)
    if not claim(folder / STATE_FOLDER):
        raise UserError(f"Another run has just taken {folder}. Choose another --output.")
    return folder


def _only_trainer_of(folder: Path) -> Any:
    try:
        return FileLock(folder / STATE_FOLDER / "lock").acquire(timeout=0)
    except Timeout:
        raise UserError(f"Another process is training {folder} right now.") from None
