"""After the last step: calibrate, save, test once, and write the results."""

import logging
from pathlib import Path

from paddle_mnist.checkpoint.exports import PROGRAM_FOLDER
from paddle_mnist.data.samples import Samples
from paddle_mnist.deploy.export import write_checked
from paddle_mnist.errors import UserError
from paddle_mnist.evaluation.held_out import (
    SEEN_FILE,
    evaluation_of,
    write_seen,
    write_test_samples,
)
from paddle_mnist.evaluation.origin import Origin
from paddle_mnist.evaluation.report import write_results
from paddle_mnist.runs.setup import Setup
from paddle_mnist.runs.state import Progress
from paddle_mnist.runs.visualdl_log import VisualDLLog

log = logging.getLogger(__name__)

ENOUGH_TO_CALIBRATE = 2000  # validation samples


def conclude(setup: Setup, progress: Progress, folder: Path, visual_log: VisualDLLog) -> None:
    config, model, splits = setup.config, setup.model, setup.splits
    if len(chosen := splits.validation[:ENOUGH_TO_CALIBRATE]):
        outputs = model.outputs(setup.dataset.images[chosen])
        model.info.temperature = model.task.calibrate(outputs, setup.dataset.labels[chosen])
    model.save(folder)
    model.folder = folder.absolute()
    write_seen(folder / SEEN_FILE, splits.seen)
    test = splits.test
    if isinstance(test, Samples):
        test = model.task.test_samples(test, model.info.image_size)
        _keep_what_came_from_code(setup, test, folder)
    evaluation = evaluation_of(model, test, splits.left_out)
    visual_log.add_results(evaluation)
    visual_log.flush()
    kept = progress.best if config.keep == "best" else next(reversed(progress.validations), None)
    if progress.step < setup.total_steps:
        log.info(f"Stopped early, after {len(progress.history)} of {setup.total_epochs} epochs.")
    if kept and config.keep == "best":
        log.info(f"Keeping the weights of step {kept['step']:,}, which validated best.")
    training = {
        "train_seconds": progress.seconds,
        "steps": progress.step,
        "kept_step": kept["step"] if kept else progress.step,
        "validation_accuracy": kept and kept["accuracy"],
        "history": progress.history,
        "curve": progress.curve,
        "validations": progress.validations,
        "adaptations": setup.adaptations,
        "log": visual_log.path.parent.as_posix(),
    }
    origin = Origin.of_run(config, folder)
    write_results(folder, evaluation, model, training, origin, config.language)


def _keep_what_came_from_code(setup: Setup, test: Samples, folder: Path) -> None:
    if setup.model.info.dataset is None:
        write_test_samples(folder, test)
    if setup.config.has_own_network:
        try:
            write_checked(setup.model, folder / PROGRAM_FOLDER, "paddle", test.images)
        except UserError as error:
            log.warning(f"{error}\nTo open this run, name its code too: --model FILE.py:Class")
