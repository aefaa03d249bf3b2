"""Taking people's names out of free text."""

import re
from collections.abc import Iterable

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
    choices = "|".join(r"\s+".join(map(re.escape, name.split())) for name in longest_first)
    # Scripts that are written without spaces have no word boundaries to respect.
    letter = r"[^\W\u0e00-\u0eff\u3000-\u9fff]"
    return re.compile(rf"(?<!{letter})(?:{choices or '(?!)'})(?!{letter})", re.IGNORECASE)
