"""Axes for the small SVG pictures. Places are percentages, so text keeps its size on a phone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

import calibration_engine as engine
from calibration_engine.study import Floats
from elicitation_site.room.words import amount

# A bound joins the axis if the values then still fill this share of it.
_LEAST_SHARE = 0.12
_LEAST_WIDTH = 1e-250
# About how many characters fit across a phone.
_CHARACTERS = 36


class Tick(NamedTuple):
    place: float
    label: str

    @property
    def anchor(self) -> str:
        """Keeps a label near an end inside the picture."""
        room = 100 * len(self.label) / _CHARACTERS / 2
        return "start" if self.place < room else "end" if self.place > 100 - room else "middle"


@dataclass(frozen=True)
class Axis:
    """`low` and `high` are on the scale."""

    low: float
    high: float
    scale: engine.Scale = engine.Scale.UNIFORM

    @classmethod
    def around(cls, values: ArrayLike, question: engine.Question, margin: float = 0.3) -> Self:
        """From these values and the bounds alone. The intrinsic range would give a truth away."""
        scaled = question.scale.forward(values)
        first, last = float(scaled.min()), float(scaled.max())
        width = max(last - first, 1e-9 * abs(last)) if last > first else abs(last) / 5 or 1.0
        width = max(width, _LEAST_WIDTH)
        lower, upper = question.scaled_bounds
        if width >= _LEAST_SHARE * (upper - lower):
            return cls(lower, upper, question.scale)
        low, high = max(first - margin * width, lower), min(last + margin * width, upper)
        return cls(low, high, question.scale)

    def places(self, values: ArrayLike) -> Floats:
        shares = (self.scale.forward(values) - self.low) / (self.high - self.low)
        return np.round(100 * np.clip(shares, 0, 1), 2)

    def ticks(self) -> list[Tick]:
        for count in (5, 4, 3, 2):
            values = self._round_values(count)
            labels = [amount(value, digits=12) for value in values]
            if len(labels) * (max(map(len, labels), default=0) + 2) <= _CHARACTERS:
                break
        return list(map(Tick, self.places(values).tolist(), labels))

    def _round_values(self, count: int) -> Sequence[float]:
        low, high = self.low, self.high
        if self.scale is engine.Scale.LOG:
            first, last = (float(np.clip(end / math.log(10), -300, 300)) for end in (low, high))
            if last - first >= 2:
                step = math.ceil((last - first) / count)
                return [10.0**power for power in _multiples(step, first, last)]
            low, high = 10**first, 10**last
            if last - first >= 0.8:
                leading = (1, 2, 5) if count >= 4 * (last - first) else (1, 3)
                powers = range(math.floor(first), math.ceil(last) + 1)
                values = (digit * 10.0**power for power in powers for digit in leading)
                return [value for value in values if low * 0.999 <= value <= high * 1.001]
        rough = (high - low) / count
        unit = 10.0 ** math.floor(math.log10(rough))
        spacing = next(unit * times for times in (1, 2, 2.5, 5, 10, 20) if unit * times >= rough)
        return _multiples(spacing, low, high)


def _multiples(step: float, low: float, high: float) -> list[float]:
    counts = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return [step * count for count in counts]
