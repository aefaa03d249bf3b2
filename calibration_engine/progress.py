"""How long computations report on themselves."""

from collections.abc import Callable

# Called with the share done, from 0 to 1, and what is being done. To cancel, it raises.
Progress = Callable[[float, str], None]


def silent(share: float, step: str) -> None:
    """The default: report to nobody."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """Report a sub-task's progress as the stretch from `start` to `end` of the whole."""
    return lambda share, step: progress(start + share * (end - start), step)
