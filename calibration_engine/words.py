"""Counts, lists and levels as they stand in a sentence."""

from collections.abc import Sequence
from decimal import Decimal
from string import ascii_uppercase


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(words: Sequence[str], most: int = 6) -> str:
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1} others"]
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def percent(share: float) -> str:
    """For reading. It hides the rounding error in a difference of levels."""
    return f"{100 * share:.10g}%"


def as_percent(level: float) -> str:
    """For files and fields, which must read back exactly: 0.07 is 7, not 7.000000000000001."""
    return f"{Decimal(repr(float(level))).scaleb(2):f}"


def lettered(number: int) -> str:
    """1 is A, 26 is Z, 27 is AA."""
    letters = ""
    while number:
        number, letter = divmod(number - 1, 26)
        letters = ascii_uppercase[letter] + letters
    return letters
