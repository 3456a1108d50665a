"""Running an engine, with the callbacks that record, show and save the run."""

import logging
from contextlib import ExitStack, closing
from pathlib import Path

import paddle
from paddle.callbacks import Callback
from paddle.optimizer.lr import LRScheduler, ReduceOnPlateau

from paddle_mnist.checkpoint.network import NetworkPredictor
from paddle_mnist.checkpoint.weights import Weights, set_weights
from paddle_mnist.models.inspection import evaluating, trace
from paddle_mnist.ops.accelerate import accelerated
from paddle_mnist.randomness import seed_everything, seed_paddle
from paddle_mnist.runs.finish import conclude
from paddle_mnist.runs.history import History
from paddle_mnist.runs.progress_bar import ProgressBar
from paddle_mnist.runs.saving import Saver
from paddle_mnist.runs.seeds import StepSeeds
from paddle_mnist.runs.setup import Setup
from paddle_mnist.runs.state import (
    STATE_FOLDER,
    Progress,
    save_state,
)
from paddle_mnist.runs.visualdl_log import VisualDLLog
from paddle_mnist.training.fit import train_with_fit
from paddle_mnist.training.loop import train_with_loop, validate
from paddle_mnist.training.own_optimizer import minimizing_by_step

log = logging.getLogger(__name__)

ENGINES = {"loop": train_with_loop, "fit": train_with_fit}
Outcome = tuple[Path, NetworkPredictor | None]  # A rank that does not write knows of no folder.


def carry_out(
    setup: Setup, progress: Progress, folder: Path, best: Weights | None = None
) -> Outcome:
    """Train what is left, and write the results. `best` holds the best weights so far."""
    config, ranks, model = setup.config, setup.ranks, setup.model
    metric = setup.new_metric()

    def validate_now() -> dict:
        with evaluating(model.network):
            return validate(model.network, setup.validation_loader or [], setup.new_metric())

    history = History(
        progress,
        config,
        setup.total_steps,
        model.layer,
        metric,
        validate_now if setup.validation_loader else None,
        ranks,
    )
    history.best_weights = best or {}

    def save() -> None:
        if ranks.writes:
            if part := setup.given.changed_part(setup.optimizer, progress.given):
                progress.cannot_resume = progress.cannot_resume or f"its {part} has a state"
            visual_log.flush()
            state = folder / STATE_FOLDER
            save_state(state, progress, model.layer, setup.optimizer, history.best_weights)

    saver = Saver(save, config, progress, folder, ranks)
    has_own_code = config.has_own_network or config.from_python
    seeds = StepSeeds(progress, ranks, seed_everything if has_own_code else seed_paddle)
    with ExitStack() as stack:
        stack.enter_context(accelerated(model.network, config.fast_ops))
        stack.enter_context(saver.catching_signals())
        watchers: list[Callback] = []
        if ranks.writes:
            visual_log = stack.enter_context(closing(VisualDLLog(setup, progress, folder)))
            if progress.step == 0:
                save()
            _introduce(setup, folder)
            bar = ProgressBar(progress, setup.total_steps, setup.total_epochs)
            watchers = [stack.enter_context(closing(bar)), visual_log]
        if not progress.is_over and progress.step < setup.total_steps:
            with minimizing_by_step(setup.optimizer):
                ENGINES[config.engine](
                    model.network,
                    setup.loss_function,
                    setup.optimizer,
                    metric,
                    setup.train_loader,
                    setup.validation_loader,
                    setup.epochs_left,
                    [history, *setup.callbacks, *watchers, saver, seeds],
                )
        if history.best_weights:
            set_weights(model.layer, history.best_weights, "The best checkpoint")
        if ranks.writes:
            bar.close()
            conclude(setup, progress, folder, visual_log)
    return folder, model


def _introduce(setup: Setup, folder: Path) -> None:
    config, splits, model = setup.config, setup.splits, setup.model
    picture = paddle.to_tensor(setup.dataset[splits.train[:1]][0])
    notes = [f"Adapted: {note}." for note in setup.adaptations]
    if setup.data.train is None or setup.data.test is None:
        notes.append(
            f"{setup.data.name} has no test set of its own, so some samples are set aside for that."
        )
    if splits.left_out:
        notes.append(f"{splits.left_out:,} test samples repeat training ones, and are left out.")
    scheduler = setup.optimizer._learning_rate if setup.given.optimizer else None
    is_stepped = isinstance(scheduler, LRScheduler) and not isinstance(scheduler, ReduceOnPlateau)
    if is_stepped and not any(hasattr(each, "by_step") for each in setup.given.callbacks):
        notes.append(
            "The scheduler steps after each batch, as in Model.fit. For each epoch, add the "
            "callback paddle.callbacks.LRScheduler(by_step=False, by_epoch=True)."
        )
    lines = [
        f"{trace(model.network, picture, model.layer).summary()}\n",
        f"{setup.name}: {model.info.parameters:,} parameters, {config.engine} engine, "
        f"{paddle.get_device()}",
        f"{setup.data.name}: {len(splits.train):,} training, {len(splits.validation):,} "
        f"validation and {len(splits.test):,} test samples",
        *notes,
        f"Run folder: {folder}\n",
    ]
    log.info("\n".join(lines))
