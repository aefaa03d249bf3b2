"""Numbers as people type them, in a form or in a file."""

import math
import re
import unicodedata
from typing import NamedTuple

from calibration_engine.study import Question, StudyError

_MAX_LENGTH = 100
_SIGNS = str.maketrans("−–‑‐’·", "----'.")
_NUMBER = re.compile(
    r"(?P<sign>[+-]?) ?(?P<digits>[0-9.,](?:[0-9.,' ]*[0-9.,])?)"
    r"(?: ?(?:[eE]|[x×*] ?10 ?\^ ?)(?P<exponent>[+-]?[0-9]{1,4}))? ?(?P<percent>%?)"
)
# By decimal mark. Digits are grouped in threes, or in twos and a three as in India.
_DIGITS = {
    mark: re.compile(
        rf"(?P<whole>\d*|[1-9]\d{{0,2}}(?P<gap>[ '{other}])(?:\d{{3}}(?P=gap))*\d{{3}}"
        rf"|[1-9]\d?(?:,\d\d)+,\d{{3}})(?:[{mark}](?P<fraction>\d*|(?:\d{{3}} )+\d{{1,3}}))?"
    )
    for mark, other in (".,", ",.")
}
_SUPERSCRIPT = re.compile("[⁺⁻]?[⁰¹²³⁴-⁹]+")
_PERCENT_UNIT = re.compile(r"%|per ?cent|\bpct\b", re.IGNORECASE)
_SHARE_UNIT = re.compile(r"probability|proportion|fraction|share|chance", re.IGNORECASE)


class AmbiguousNumber(StudyError):
    """`readings` are the two numbers that the text could mean, the smaller in size first."""

    def __init__(self, message: str, readings: tuple[float, float]) -> None:
        super().__init__(message)
        self.readings = readings


class Percent(NamedTuple):
    """A number with a percent sign: 12% is 12 points, and a share of 0.12."""

    points: float
    share: float

    def of(self, question: Question | None) -> float:
        """Its value in the question's unit."""
        unit, upper = (question.unit, question.upper) if question else ("", None)
        if _PERCENT_UNIT.search(unit) or (not unit and upper == 100):
            return self.points
        if _SHARE_UNIT.search(unit):
            return self.points if upper == 100 else self.share
        if unit in ("", "-", "1") and upper is not None and 0 < upper <= 1:
            return self.share
        points, share = spell(self.points), spell(self.share)
        if unit:
            raise StudyError(f"{points}% is a percentage, but the unit is {unit}.")
        raise AmbiguousNumber(
            f"{points}% could mean {points} or {share}. Write the one that is meant, without %.",
            (self.share, self.points),
        )


def parse_number(text: str, question: Question | None = None) -> float:
    """The finite number that was typed, in the question's unit, or a StudyError.

    The question settles what a percent sign means, and its unit may follow the number.
    Its bounds are not checked here.
    """
    if question and question.unit not in ("", "%") and not question.unit[0].isdigit():
        text = text.strip().removesuffix(question.unit) or text
    number = read_number(text)
    return number.of(question) if isinstance(number, Percent) else number


def read_number(text: str, decimal: str | None = None) -> float | Percent:
    """`decimal` settles 1,500 and 1.500: the mark in use, or "" where both may be.

    Where nothing is known, a point is a decimal point, and 1,500 is ambiguous.
    """
    readings = _readings(text)
    if not readings:
        shown = " ".join(text.split())
        shown = shown if len(shown) <= 40 else f"{shown[:40]}…"
        raise StudyError(f"“{shown}” is not a number." if shown else "Give a number.")
    if decimal is None:
        decimal = "" if "," in text else "."
    numbers = set(readings.values())
    if len(numbers) == 1:
        return numbers.pop()
    if decimal:
        return readings[decimal]
    small, large = sorted((n.points if isinstance(n, Percent) else n for n in numbers), key=abs)
    sign = "%" if "%" in text else ""
    # 1.125 would be as ambiguous as what was written.
    as_decimal = spell(small) + ("0" if "." in text and re.search(r"\.\d{3}$", str(small)) else "")
    raise AmbiguousNumber(
        f"{text.strip()} could mean {as_decimal}{sign} or {spell(large)}{sign}. "
        "Write the one that is meant.",
        (small, large),
    )


def decimal_mark(text: str) -> str | None:
    """The decimal mark that this text proves to be in use, if it does."""
    readings = _readings(text)
    return next(iter(readings)) if len(readings) == 1 else None


def spell(value: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return repr(float(value) + 0.0).removesuffix(".0")


def _readings(text: str) -> dict[str, float | Percent]:
    """What the text means under each decimal mark that it could be using."""
    if len(text) > _MAX_LENGTH:
        return {}
    if not text.isascii():
        # Marked first, or normalising would turn 10³ into 103 and ½ into digits.
        text = unicodedata.normalize("NFKC", _SUPERSCRIPT.sub(r"^\g<0>", text))
        text = "".join(c for c in text.translate(_SIGNS) if unicodedata.category(c) != "Cf")
    text = re.sub(r"^([+-]?)10 ?\^", r"\g<1>1e", " ".join(text.split()))
    number = _NUMBER.fullmatch(text)
    if not number or not number["digits"].strip(".,' "):
        return {}
    readings: dict[str, float | Percent] = {}
    exponent = int(number["exponent"] or 0)
    for mark, pattern in _DIGITS.items():
        digits = pattern.fullmatch(number["digits"])
        if not digits or (mark == "," and "," in digits["whole"]):
            continue
        if number["exponent"] and re.search("[.,]", digits["whole"]):
            continue
        whole, fraction = (re.sub(r"\D", "", digits[part] or "") for part in ("whole", "fraction"))
        mantissa = f"{number['sign']}0{whole}.{fraction}"
        value = float(f"{mantissa}e{exponent}") + 0.0
        if math.isfinite(value):
            share = float(f"{mantissa}e{exponent - 2}") + 0.0
            readings[mark] = Percent(value, share) if number["percent"] else value
    return readings
