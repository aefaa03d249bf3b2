"""Taking people's names out of free text."""

import re
from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet

from elicitation_site.panels.models import Expert

REMOVED = "[name removed]"


def spellings(expert: Expert) -> list[str]:
    """Whole names only: Maria Rossi must not take Mario Rossi with her."""
    found = [expert.email]
    if expert.name != expert.pseudonym:
        *given, family = expert.name.split() or [""]
        found += [expert.name, f"{family}, {' '.join(given)}" if given else ""]
    # An imported expert may be called "3" or "A", which in a sentence means something else.
    return [name for name in found if len(name) > 1 and not name.isdigit()]


def name_pattern(names: Iterable[str]) -> re.Pattern[str]:
    longest_first = sorted({name for name in names if name.strip()}, key=len, reverse=True)
    choices = "|".join(map(_pattern_of, longest_first))
    # Scripts that are written without spaces have no word boundaries to respect.
    letter = r"[^\W\u0e00-\u0eff\u3000-\u9fff]"
    return re.compile(rf"(?<!{letter})(?:{choices or '(?!)'})(?!{letter})")


def _pattern_of(name: str) -> str:
    words = name.split()
    if len(words) == 1 and "@" not in name:
        # A lone name may be a word too: Pike is an expert, and pike is a fish.
        return "|".join(map(re.escape, (words[0], words[0].upper())))
    return "(?i:" + r"\s+".join(map(re.escape, words)) + ")"


def scrub(rows: QuerySet[Any], fields: list[str], names: re.Pattern[str]) -> bool:
    """Whether any row held the name."""

    def cleaned(field: str, value: str | list[str]) -> str | list[str]:
        if isinstance(value, list):
            return [names.sub(REMOVED, each) for each in value]
        text = names.sub(REMOVED, value)
        return text if text == value else text[: rows.model._meta.get_field(field).max_length]

    found = False
    for row in rows.values("pk", *fields):
        clean = {field: cleaned(field, row[field]) for field in fields}
        if any(clean[field] != row[field] for field in fields):
            rows.model.objects.filter(pk=row["pk"]).update(**clean)
            found = True
    return found


def mask_for(experts: Iterable[Expert]) -> re.Pattern[str]:
    """For showing text, which changes nothing stored: so it takes first names and surnames too."""
    names = []
    for expert in experts:
        names += spellings(expert)
        # "Ann de Wit" gives Ann and Wit. A role, such as "Survey biologist", gives nothing.
        words = expert.name.replace(",", " ").split()
        if words and words[-1][0].isupper() and words[0] != "Expert":
            names += [word for word in words if len(word) > 2 and word[0].isupper()]
    return name_pattern(names)


def pattern_for(experts: Iterable[Expert]) -> re.Pattern[str]:
    return name_pattern(name for expert in experts for name in spellings(expert))
