"""What a column's heading means."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from calibration_engine.formats.cells import Cell, as_text, keyword
from calibration_engine.study import StudyError, check_levels

_HEADINGS = {
    "expert": "expertid experts expertcode assessor respondent participant",
    "name": "expertname fullname",
    "first_name": "givenname",
    "last_name": "surname familyname",
    "email": "emailaddress mail",
    "group": "expertgroup",
    "tags": "tag groups",
    "user_weight": "weight",
    "id": "key code",
    "question": "questions",
    "question_id": "item itemid variable quantity qid",
    "text": "questiontext wording title",
    "background": "description details",
    "unit": "units",
    "scale": "backgroundmeasure",
    "lower": "lowerbound lowerlimit min minimum minval",
    "upper": "upperbound upperlimit max maximum maxval",
    "truth": "realization realisation realizations truevalue true actual actualvalue observed",
    "source": "truthsource",
    "curve_set": "",
    "levels": "quantiles",
    "sum_set": "",
    "alpha": "α shape1",
    "beta": "β shape2",
    "mean": "",
    "sample_size": "effectivesamplesize",
}
_FIELDS = {
    heading: field
    for field, others in _HEADINGS.items()
    for heading in (field.replace("_", ""), *others.split())
}
BETA_FIELDS = (("alpha", "beta"), ("mean", "sample_size"))
BETA_PARTS = tuple(part for pair in BETA_FIELDS for part in pair)

_WORD = r"(?:percentile|quantile|pctl?|perc|q|p)"
_LEVEL = (
    rf"(?:(?P<before>{_WORD})[ _]?)?(?P<number>[0-9]{{0,4}}[.,]?[0-9]{{1,30}})"
    rf"(?P<percent> ?%(?:-?ile)?|st|nd|rd|th)?(?:[ _-]?(?P<after>{_WORD}))?"
)
_PART = rf"(?P<part>{_LEVEL}|median|alpha|beta|mean|sample[ _]?size|truth|reali[sz]ation)"
_GAP = r"(?:[\s_:|/(\[,–—-]{1,5}|\.(?=[a-z]))"
_ONLY_LEVEL = re.compile(rf"{_LEVEL}(?: ?[(\[][^\d()\[\]]*[)\]])?", re.IGNORECASE)
_QUESTION_FIRST = re.compile(rf"(?P<question>.+?){_GAP}{_PART}[)\]]?", re.IGNORECASE | re.DOTALL)
_PART_FIRST = re.compile(rf"(?=[a-z]|[\d.]+%){_PART}{_GAP}(?P<question>.+)", re.IGNORECASE)
# How Elicipy heads an answer: "Title - 5%ile (0;inf) [m]".
_ELICIPY = re.compile(r"(?P<question>.+?) - (?P<part>[\d.]+%ile) \(.*", re.DOTALL)


class Level(NamedTuple):
    """A quantile's heading. Without a percent sign, its neighbours tell 0.5 from 0.5%."""

    number: Decimal
    is_percent: bool


def field_of(heading: Cell) -> str | Level | None:
    text = unicodedata.normalize("NFKC", as_text(heading)[:200])
    match = _ONLY_LEVEL.fullmatch(text)
    if match:
        number = Decimal(match["number"].replace(",", "."))
        named = match["before"] or match["percent"] or match["after"]
        return Level(number, bool(match["percent"])) if named or 0 < number < 100 else None
    word = keyword(text)
    if word not in _FIELDS:
        word = keyword(re.sub(r"[(\[].*", "", text))
    return Level(Decimal(50), True) if word == "median" else _FIELDS.get(word)


def split_heading(heading: Cell) -> tuple[str, str | Level] | None:
    """The question and the part of its answer in a wide sheet's heading, such as "catch_q5"."""
    text = as_text(heading)
    if len(text) > 1000 or (field_of(text) is not None and not text.endswith((")", "]"))):
        return None
    patterns = [_ELICIPY, _QUESTION_FIRST, _PART_FIRST]
    # In "5% Q1", the percent sign says which half is the quantile.
    if re.match(r"[\d.]+%[^%]*[qp]\d+$", text, re.IGNORECASE):
        patterns.reverse()
    for pattern in patterns:
        match = pattern.fullmatch(text)
        if match and (part := field_of(match["part"])) is not None:
            return match["question"].strip(), part
    return None


def to_levels(headings: Sequence[Level]) -> list[float]:
    """As fractions, in the order given."""
    bare = {heading.number for heading in headings if not heading.is_percent}
    if bare == {1, 3} or (len(bare) > 1 and bare == set(range(1, len(bare) + 1))):
        raise StudyError(
            "Quantiles numbered 1, 2, 3 could be quartiles, percentiles or a mere order. "
            "Head each with its level, such as 5%, 50% and 95%."
        )
    fractions = all(number < 1 for number in bare)
    levels = [
        float(number if fractions and not is_percent else number.scaleb(-2))
        for number, is_percent in headings
    ]
    if len(set(levels)) < len(levels):
        raise StudyError("Two columns have the same quantile.")
    if not all(0 < level < 1 for level in levels):
        raise StudyError("Quantiles lie between 0% and 100%. Write 2.5% as q2.5, not q025.")
    return levels


def read_levels(text: str) -> tuple[float, ...]:
    """From a list such as "5% 50% 95%"."""
    headings = [field_of(word) for word in re.split(r",? +|[;/]\s*", text, maxsplit=100) if word]
    found = [heading for heading in headings if isinstance(heading, Level)]
    if not found or len(found) < len(headings):
        raise StudyError("Give quantile levels like this: 5% 50% 95%.")
    levels = tuple(to_levels(found))
    check_levels(levels)
    return levels
