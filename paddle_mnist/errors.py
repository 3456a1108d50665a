"""The exceptions that users are meant to see."""

import sysconfig
import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path


class UserError(Exception):
    """A mistake that the user can mend. The message names the cause and the fix."""


class Stopped(KeyboardInterrupt):
    """Training was asked to stop."""

    def __init__(
        self,
        folder: Path,
        steps_lost: int,
        obstacle: str | None,  # why the run cannot be resumed, if so
        code: str | None,  # the FILE.py:Class that resuming must name
        objects: Iterable[str],  # the arguments that it must pass again
    ) -> None:
        self.folder, self.code, self.can_resume = folder, code, obstacle is None
        lost = f"Stopped at once; the last {steps_lost:,} steps are not saved."
        self.summary = lost if steps_lost else "Stopped and saved."
        if obstacle:
            self.summary += f" The run cannot be resumed: {obstacle}."
        again = [*([repr(code)] if code else []), *(f"{name}=..." for name in objects)]
        call = ", ".join([*again, f"resume={str(folder)!r}"])
        advice = f" Go on with pm.train({call})" if self.can_resume else ""
        super().__init__(self.summary + advice)


def unknown(what: str, name: object, valid: Iterable[str]) -> UserError:
    """The error for a misspelt name, with the nearest valid one."""
    valid = list(valid)
    nearest = get_close_matches(str(name), valid, n=1, cutoff=0.5)
    hint = f"Did you mean '{nearest[0]}'?" if nearest else f"Valid: {', '.join(valid) or 'none'}."
    return UserError(f"Unknown {what} '{name}'. {hint}")


def explain_failure(error: BaseException) -> str:
    """An exception in one paragraph, with the last line of the user's own code that it passed."""
    libraries = sysconfig.get_path("stdlib"), str(Path(__file__).parent)
    frames = traceback.extract_tb(error.__traceback__)
    own = [f for f in frames if f.line and not f.filename.startswith(libraries)]
    own = [frame for frame in own if "site-packages" not in frame.filename]
    place = f"\n  {own[-1].filename}, line {own[-1].lineno}: {own[-1].line}" if own else ""
    text = " ".join(str(error).split())  # Paddle's are long, with the cause at either end.
    text = text if len(text) < 500 else f"{text[:200]} ... {text[-300:]}"
    return f"{type(error).__name__}: {text}{place}"
