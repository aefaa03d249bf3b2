"""Answers that are worth a second look. A flag is only ever a reason to ask the expert."""

import math
from collections.abc import Mapping
from statistics import median

from calibration_engine.figures.blocks import format_number, with_unit
from elicitation_site.panels.ranges import Range

MIN_EXPERTS = 3
# In powers of ten. An answer must lie this far from the group, and beyond the group's own
# scatter by a margin: on some questions experts honestly differ a thousandfold.
MIN_DISTANCE = 0.9
SCATTERS = 3
MARGIN = 0.6
# Medians need not add up exactly, even when the shares themselves must.
SET_TOLERANCE = 15


def unit_slips(ranges: Mapping[int, Range], unit: str) -> dict[int, str]:
    """By expert: answers far from an agreeing group by a factor of about ten or more."""
    if len(ranges) < MIN_EXPERTS:
        return {}
    typical = Range(*map(median, zip(*ranges.values(), strict=True)))
    if not typical.median:
        return {}
    distances = {
        expert: math.log10(abs(each.median)) - math.log10(abs(typical.median))
        for expert, each in ranges.items()
        if each.median and (each.median > 0) == (typical.median > 0)
    }
    if len(distances) < MIN_EXPERTS:
        return {}
    far = max(MIN_DISTANCE, MARGIN + SCATTERS * median(map(abs, distances.values())))
    return {
        expert: _describe(ranges[expert], typical, distance, unit)
        for expert, distance in distances.items()
        if abs(distance) >= far and _is_shifted(ranges[expert], typical, distance)
    }


def _is_shifted(answer: Range, typical: Range, distance: float) -> bool:
    """A slip moves the whole range. Someone who is merely unsure has a far end like the others'."""
    own, usual = (max(abs(each.low), abs(each.high)) for each in (answer, typical))
    shift = math.log10(own) - math.log10(usual)
    return shift / distance > 0.6 and not answer.low <= typical.median <= answer.high


def _describe(answer: Range, typical: Range, distance: float, unit: str) -> str:
    power = round(distance)
    size = f"{10 ** abs(power):,} times" if abs(power) < 10 else f"{abs(power)} powers of ten"
    hint = " A share instead of a percentage?" if power == -2 and "%" in unit else ""
    return (
        f"The median, {with_unit(answer.median, unit)}, is about {size} "
        f"{'larger' if power > 0 else 'smaller'} than the group's "
        f"{with_unit(typical.median, unit, 2)}.{hint}"
    )


def missed_total(name: str, medians: list[float]) -> str:
    """Empty if these medians, of a whole set, are near enough to 100."""
    total = math.fsum(medians)
    if abs(total - 100) <= SET_TOLERANCE:
        return ""
    return f"The medians in the set “{name}” total {format_number(total, 3)}, not 100."
