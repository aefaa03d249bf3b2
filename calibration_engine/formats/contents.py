"""What files hold: a study, and beside it the things that a study leaves out."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from calibration_engine.study import Study


@dataclass(frozen=True)
class Person:
    name: str = ""
    email: str = ""


@dataclass(frozen=True)
class Details:
    background: str = ""
    # Where the truth comes from.
    source: str = ""
    # Questions that share this name must total 100.
    sum_set: str = ""


@dataclass(frozen=True)
class Contents:
    """`people` and `details` are keyed by id, and hold only those of whom something is known."""

    study: Study
    people: Mapping[str, Person] = field(default_factory=dict)
    details: Mapping[str, Details] = field(default_factory=dict)
    # What kind of file it was read from, and what was assumed, in words for the user.
    format: str = ""
    notes: tuple[str, ...] = ()
