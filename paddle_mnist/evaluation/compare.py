"""Several runs side by side. Runs that differ only in their seed count as one, with a spread."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from glob import glob, has_magic
from html import escape
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from paddle_mnist.checkpoint.loading import CONFIG_FILE, is_finished_run, read_metrics
from paddle_mnist.checkpoint.predictor import INFO_FILE, ModelInfo
from paddle_mnist.config import REPLACED_BY, Config
from paddle_mnist.console import table
from paddle_mnist.data.importers.parts import natural_key
from paddle_mnist.errors import UserError
from paddle_mnist.evaluation.canvas import Chart
from paddle_mnist.evaluation.curves import MOST_CURVES, comparison_chart
from paddle_mnist.evaluation.fonts import Lettering
from paddle_mnist.evaluation.language import Translator
from paddle_mnist.evaluation.origin import Origin, as_text, commands_for, settings_that_matter
from paddle_mnist.evaluation.pages import REPORT_FILE, save_chart, write_page
from paddle_mnist.recipes import resolve

log = logging.getLogger(__name__)

DIVERGED_FILE = "diverged.txt"  # A sweep leaves it in a run whose loss became NaN.
DEPENDENT = {key for keys in REPLACED_BY.values() for key in keys}
NAMED_FIRST = ("model", "dataset", "optimizer", "loss")  # Their values need no key beside them.
PATHS = ("model", "dataset", "test_dataset", "init")


@dataclass
class Trial:
    """One choice of settings, and its run for each seed."""

    settings: dict[str, Any]
    label: str = ""
    configs: dict[Path, Config] = field(default_factory=dict)
    metrics: list[dict[str, Any]] = field(default_factory=list)  # of the runs that finished
    identity: object = None  # Its data and layers, of which the settings may not tell.

    @property
    def diverged(self) -> int:
        return len(self.configs) - len(self.metrics)

    def values(self, key: str) -> list[float]:
        return [run[key] for run in self.metrics if run[key] is not None]

    def mean(self, key: str = "validation_accuracy") -> float:
        return fmean(self.values(key) or [0])

    def deviation(self, key: str = "validation_accuracy") -> float:
        return stdev(self.values(key)) if len(self.values(key)) > 1 else 0

    def figure(self, key: str) -> str:
        spread = f" ± {100 * self.deviation(key):.2f}" if len(self.values(key)) > 1 else ""
        return f"{self.mean(key):.2%}{spread}" if self.values(key) else ""


class Comparison:
    """Prints as a table; `plot()` overlays the curves, and `save(folder)` writes a report."""

    def __init__(
        self, folders: Sequence[Path], language: str | None = None, ranked: bool = False
    ) -> None:
        self.folders = list({folder.resolve(): folder for folder in folders}.values())
        if not self.folders:
            raise UserError("Name the runs to compare.")
        self.language, self.trials = Translator(language).language, _trials(self.folders)
        keys = dict.fromkeys(key for trial in self.trials for key in trial.settings)
        self.differing = [key for key in keys if _differs(key, self.trials)]
        _label(self.trials, self.differing)
        self.ranking = sorted(self.trials, key=lambda trial: (trial.diverged > 0, -trial.mean()))
        self.trials = self.ranking if ranked else self.trials
        self.report: Path | None = None  # once it is saved

    @property
    def rows(self) -> list[list[str]]:
        """The table, with its header."""
        return self._rows(Translator("en"))

    def plot(self, language: str | None = None) -> Chart:
        letters = Lettering(language or self.language)
        finished = [trial for trial in self.ranking if trial.metrics]
        shown = [trial for trial in self.trials if trial in finished[:MOST_CURVES]]
        title = letters.say("The best {} of {}", len(shown), len(finished))
        title = title if len(shown) < len(finished) else letters.say("final validation accuracy")
        groups = [(t.label, t.figure("validation_accuracy"), t.metrics) for t in shown]
        return comparison_chart(groups, title, letters)

    def save(self, folder: str | Path, language: str | None = None) -> Path:
        """Write `curves.png` and `report.html` there, and return the path of the report."""
        folder, say, best = Path(folder), Translator(language or self.language), self.ranking[0]
        if (folder / CONFIG_FILE).exists():
            raise UserError(f"{folder} holds a run, whose report would be lost. Choose another.")
        folder.mkdir(parents=True, exist_ok=True)
        runs = [(path, config) for trial in self.trials for path, config in trial.configs.items()]
        settings = settings_that_matter(runs[0][1])
        left_out = {*self.differing, *(["seed"] if len({c.seed for _, c in runs}) > 1 else [])}
        write_page(
            folder,
            "comparison.html",
            say.language,
            best={
                "label": best.label,
                "validation": best.figure("validation_accuracy"),
                "test": best.figure("test_accuracy"),
            },
            caveats=self._caveats(say),
            rows=self._rows(say, by_label=True),
            curves=save_chart(self.plot(say.language), folder / "curves.png"),
            origin=Origin(
                {key: value for key, value in settings.items() if key not in left_out},
                commands_for(dict(runs)),
            ),
        )
        self.report = folder / REPORT_FILE
        return self.report

    def _rows(self, say: Translator, by_label: bool = False) -> list[list[str]]:
        has_seeds = len(self.trials) < len(self.folders)
        header = [say("run"), say("validation"), say("test"), say("parameters"), say("seconds")]
        rows = [[*header, *([say("seeds")] if has_seeds else []), *self.differing]]
        names = _run_names([next(iter(trial.configs)) for trial in self.trials])
        for trial, name in zip(self.trials, names, strict=True):
            figures = [say("diverged"), "–", "–", "–"]
            if trial.metrics:
                figures = [
                    trial.figure("validation_accuracy") or "–",
                    trial.figure("test_accuracy"),
                    f"{trial.mean('parameters'):,.0f}",
                    f"{trial.mean('train_seconds'):.1f}",
                ]
            if has_seeds:
                lost = f" ({say('{} diverged', trial.diverged)})" if trial.diverged else ""
                figures.append(f"{len(trial.configs)}{lost}")
            values = [_short(key, trial.settings.get(key)) for key in self.differing]
            rows.append([trial.label if has_seeds or by_label else name, *figures, *values])
        return rows

    def _caveats(self, say: Translator) -> list[str]:
        best, *others = (
            trial for trial in self.ranking if trial.metrics or trial is self.ranking[0]
        )
        tests = {(*run["class_names"], *run["support"]) for t in self.trials for run in t.metrics}
        if len(tests) > 1 or {"dataset", "test_dataset"} & set(self.differing):
            return [
                say("These runs were tested on different data, so their accuracies do not compare.")
            ]
        if others and len(self.trials) == len(self.folders):
            return [say("Each setting ran with one seed, so a small difference may be chance.")]
        if others and best.mean() - others[0].mean() < best.deviation() + others[0].deviation():
            return [say("Its lead over {} is within the spread between seeds.", others[0].label)]
        return []

    def __repr__(self) -> str:
        return table(self.rows)

    def _repr_html_(self) -> str:
        header, *rows = (map(escape, row) for row in self._rows(Translator(self.language), True))
        body = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows)
        return f"<table><tr><th>{'</th><th>'.join(header)}</th></tr>{body}</table>"


def expand_runs(patterns: Iterable[str | Path]) -> list[Path]:
    """The folders that are named, less those beside the finished runs that a `*` brings along."""
    named = [path for each in patterns for path in _matches(Path(each).expanduser())]
    left_out = [path for path in named if path.exists() and not _has_ended(path)]
    if len(left_out) in (0, len(named)):
        return named
    names = ", ".join(path.name for path in left_out)
    log.info(f"Left out, since they are not finished runs: {names}")
    return [path for path in named if path not in left_out]


def _matches(pattern: Path) -> list[Path]:
    """Windows' shells leave a `*` alone."""
    if pattern.exists() or not has_magic(str(pattern)):
        return [pattern]
    if not (found := glob(str(pattern))):  # noqa: PTH207
        raise UserError(f"No finished run matches {pattern}.")
    return [Path(each) for each in sorted(found, key=natural_key)]


def _has_ended(folder: Path) -> bool:
    return is_finished_run(folder) or (folder / DIVERGED_FILE).exists()


def setting_label(key: str, value: Any) -> str:
    """`sgd`, or `lr=0.1`."""
    prefix = "" if key in NAMED_FIRST else f"{key.replace('learning_rate', 'lr')}="
    return prefix + _short(key, value)


def _trials(folders: Sequence[Path]) -> list[Trial]:
    trials: list[Trial] = []
    for folder in folders:
        has_diverged = (folder / DIVERGED_FILE).exists() and not is_finished_run(folder)
        metrics = None if has_diverged else read_metrics(folder)
        config, identity = resolve(folder / CONFIG_FILE), None
        settings = {k: v for k, v in config.in_effect().items() if k != "seed"}
        if metrics:
            identity = ModelInfo.read(folder / INFO_FILE).data_checksum, metrics.get("layers")
        alike = (
            trial
            for trial in trials
            if trial.settings == settings
            and (trial.identity == identity or None in (trial.identity, identity))
            and all(config.seed != other.seed for other in trial.configs.values())
        )
        if (trial := next(alike, None)) is None:
            trials.append(trial := Trial(settings))
        trial.configs[folder], trial.identity = config, trial.identity or identity
        trial.metrics += [metrics] if metrics else []
    if len(trials) == len(folders):  # No seeds were pooled, so they are a setting like any other.
        for trial in trials:
            trial.settings["seed"] = next(iter(trial.configs.values())).seed
    return trials


def _differs(key: str, trials: Sequence[Trial]) -> bool:
    """That Adam has a `beta2` and SGD has none is no difference of its own."""
    values = [t.settings.get(key) for t in trials if key in t.settings or key not in DEPENDENT]
    return any(value != values[0] for value in values)


def _label(trials: Sequence[Trial], differing: Sequence[str]) -> None:
    """Name each by as few settings as tell them apart: two models differ in many more."""
    labels: list[tuple[str, ...]] = [()] * len(trials)
    for key in sorted(differing, key=lambda key: key not in NAMED_FIRST):
        longer = [
            (*label, setting_label(key, trial.settings[key])) if key in trial.settings else label
            for label, trial in zip(labels, trials, strict=True)
        ]
        labels = longer if len(set(longer)) > len(set(labels)) else labels
    if len(trials) == 1 and len(trials[0].configs) > 1:  # Only the seeds differ.
        labels = [(setting_label("model", trials[0].settings["model"]),)]
    names = _run_names([next(iter(trial.configs)) for trial in trials])
    for trial, label, name in zip(trials, labels, names, strict=True):
        trial.label = ", ".join(label if label and labels.count(label) == 1 else [*label, name])


def _run_names(folders: Sequence[Path]) -> list[str]:
    names = [folder.resolve().name for folder in folders]
    return names if len(set(names)) == len(names) else [str(folder) for folder in folders]


def _short(key: str, value: Any) -> str:
    if value is None:
        return "–"
    return Path(str(value)).name if key in PATHS else as_text(value)
