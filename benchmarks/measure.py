"""Running one contestant in a new process, and summing up several such runs."""

import json
import subprocess
import sys
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from pathlib import Path
from statistics import mean, median, stdev
from tempfile import TemporaryDirectory
from typing import Any

import click

from benchmarks import FIRST_ENVIRONMENT

ROOT = Path(__file__).resolve().parents[1]
Result = dict[str, Any]


def run_python(*arguments: object, folder: str | Path = ROOT) -> Result:
    """The process's wall time, peak memory and output."""
    environment = {**FIRST_ENVIRONMENT, "PYTHONPATH": str(ROOT)}
    command = [sys.executable, *map(str, arguments)]
    launcher = [sys.executable, "-m", "benchmarks.launch"]
    done = subprocess.run(
        [*launcher, *command], cwd=folder, env=environment, capture_output=True, text=True
    )
    if done.returncode:
        raise click.ClickException(f"{' '.join(command)} failed:\n{done.stderr[-2000:]}")
    output, _, usage = done.stdout.rstrip().rpartition("\n")
    seconds, megabytes = map(float, usage.split())
    return {"command_seconds": seconds, "megabytes": megabytes, "stdout": output}


def ours(*options: object, keep: Path | None = None) -> Result:
    """`tools/train.py` with these options; its run folder stays only if `keep` names one."""
    with TemporaryDirectory() as folder:
        run = keep or Path(folder, "run")
        result = run_python(ROOT / "tools/train.py", *options, "--output", run, folder=folder)
        return result | json.loads((run / "metrics.json").read_bytes())


def peer(name: str, *arguments: object) -> Result:
    result = run_python("-m", f"benchmarks.peers.{name}", *arguments)
    return result | json.loads(result["stdout"].splitlines()[-1])


def require_torch() -> None:
    if find_spec("torch") is None:
        raise click.ClickException('The peers need PyTorch: pip install ".[benchmark]"')


class Series(list[Result]):
    """One contestant's results."""

    def median(self, key: str = "train_seconds") -> float:
        return median(result[key] for result in self)

    def spread(self, key: str = "train_seconds") -> str:
        values = [result[key] for result in self]
        ends = f" ({min(values):.2f}–{max(values):.2f})" if len(values) > 1 else ""
        return f"{median(values):.2f}{ends}"

    def accuracy(self) -> str:
        values = [100 * result["test_accuracy"] for result in self]
        return f"{mean(values):.2f}%" + (f" ± {stdev(values):.2f}" if len(values) > 1 else "")

    def memory(self) -> str:
        return f"{max(result['megabytes'] for result in self):.0f}"


def in_turn(contestants: Mapping[str, Callable[[int], Result]], rounds: int) -> dict[str, Series]:
    """Each round runs every contestant once, so that a change in the machine hits all alike.

    A contestant gets the round's seed: 1, 2, 3 and so on. Recipes are tuned on seeds from 100.
    """
    results = {name: Series() for name in contestants}
    for seed in range(1, rounds + 1):
        for name, contestant in contestants.items():
            results[name].append(contestant(seed))
    return results


def header(*titles: str) -> None:
    click.echo()
    row(*titles)
    row(*["---"] * len(titles))


def row(*cells: object) -> None:
    click.echo(f"| {' | '.join(map(str, cells))} |")
