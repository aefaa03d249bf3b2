"""From cells to answers."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress
from typing import Any

import numpy as np

from calibration_engine.formats.cells import Faulty, Number
from calibration_engine.formats.headers import BETA_FIELDS, Level, to_levels
from calibration_engine.formats.problems import FileError, Place
from calibration_engine.formats.sheets import Table
from calibration_engine.numbers import Percent
from calibration_engine.study import Answer, Beta, Quantiles, Question, StudyError
from calibration_engine.words import as_percent

# A quantile's level, or one of BETA_FIELDS.
Part = float | str
_PLAIN = {float, type(None)}


class FaultyAnswer(Exception):
    def __init__(self, part: Part | None, message: object) -> None:
        self.part, self.message = part, str(message)


@dataclass
class AnswerRows:
    """Answers that are laid out alike. Every sequence has one item for each row."""

    experts: Sequence[str]
    questions: Sequence[str]
    # Quantiles first, by increasing level.
    columns: Mapping[Part, Sequence[Number]]
    place: Callable[[int, Part | None], Place]

    @classmethod
    def from_table(
        cls,
        table: Table,
        experts: Sequence[str],
        questions: Sequence[str],
        headings: Sequence[tuple[int, Level | str]],
    ) -> "AnswerRows":
        """`headings` are the answer's columns, with what each holds."""
        quantiles = {column: part for column, part in headings if isinstance(part, Level)}
        try:
            levels = to_levels(list(quantiles.values()))
        except StudyError as error:
            raise FileError.at(table.heading(min(quantiles)), str(error)) from None
        columns: dict[Part, int] = dict(sorted(zip(levels, quantiles, strict=True)))
        named = {part: column for column, part in headings if isinstance(part, str)}
        if len(named) + len(quantiles) < len(headings):
            raise FileError.at(table.heading(max(named.values())), "This column stands twice.")
        for pair in BETA_FIELDS:
            present = [part for part in pair if part in named]
            if len(present) == 2:
                columns.update({part: named[part] for part in pair})
            elif present and not quantiles and len(named) < 3:
                message = f"A Beta answer needs both columns, {' and '.join(pair)}."
                raise FileError.at(table.heading(named[present[0]]), message)
        numbers = {part: table.numbers(column) for part, column in columns.items()}

        def place(index: int, part: Part | None) -> Place:
            return table.place(index, None if part is None else columns.get(part))

        return cls(experts, questions, numbers, place)

    @cached_property
    def levels(self) -> tuple[float, ...]:
        return tuple(part for part in self.columns if isinstance(part, float))

    @cached_property
    def kinds(self) -> set[type]:
        return set(map(type, chain.from_iterable(self.columns.values())))

    def clean_quantiles(self, questions: Mapping[str, Question]) -> dict[int, Quantiles]:
        """By row, the answers that are whole and right. Most are, and are checked in bulk."""
        if not self.levels or len(self.levels) < len(self.columns) or self.kinds - _PLAIN:
            return {}
        values = np.array(list(self.columns.values()), dtype=np.float64)
        ordered = (values[:-1] <= values[1:]).all(axis=0) & np.isfinite(values[0])
        rows = defaultdict(list)
        for index in np.flatnonzero(ordered).tolist():
            rows[self.questions[index]].append(index)
        cells: list[Any] = list(zip(*self.columns.values(), strict=True))
        clean = {}
        for key, indices in rows.items():
            question = questions.get(key)
            if question and question.levels == self.levels:
                with suppress(StudyError):
                    question.check_value(values[0, indices].min())
                    question.check_value(values[-1, indices].max())
                    clean.update({row: Quantiles(self.levels, cells[row]) for row in indices})
        return clean

    def filled_levels(self) -> dict[str, list[float]]:
        """By question, the levels at which any row has a value."""
        filled: dict[str, list[float]] = {}
        for level in self.levels:
            given = (cell is not None for cell in self.columns[level])
            for question in set(compress(self.questions, given)):
                filled.setdefault(question, []).append(level)
        return filled


def answer_from(cells: Mapping[Part, Number], question: Question) -> Answer | None:
    """The answer in one row's cells. A fault names the cell at which it shows."""
    numbers: dict[Part, float] = {}
    for part, cell in cells.items():
        if isinstance(cell, Faulty):
            raise FaultyAnswer(part, cell.message)
        if cell is None:
            continue
        in_unit = isinstance(part, float) or part == "mean"
        try:
            if isinstance(cell, Percent) and not in_unit:
                raise StudyError("A percent sign has no meaning here.")
            numbers[part] = cell.of(question) if isinstance(cell, Percent) else cell
            if in_unit:
                question.check_value(numbers[part])
        except StudyError as error:
            raise FaultyAnswer(part, error) from None
    if not numbers:
        return None
    levels = tuple(part for part in numbers if isinstance(part, float))
    pairs = [pair for pair in BETA_FIELDS if not numbers.keys().isdisjoint(pair)]
    if bool(levels) + len(pairs) > 1:
        message = "Give one kind of answer: quantiles, alpha and beta, or mean and sample size."
        raise FaultyAnswer(pairs[-1][0], message)
    if pairs:
        return _beta(pairs[0], numbers, question)
    values = tuple(numbers.values())
    for count in range(1, len(levels) + 1):
        _check(Quantiles(levels[:count], values[:count]), question, levels[count - 1])
    return Quantiles(levels, values)


def incomplete(answer: Quantiles, question: Question) -> FaultyAnswer:
    level = min(set(question.levels) - set(answer.levels))
    message = f"The {as_percent(level)}% quantile is missing. Fill it in, or clear the others."
    return FaultyAnswer(level, message)


def _beta(pair: tuple[str, str], numbers: Mapping[Part, float], question: Question) -> Beta:
    for part in pair:
        words = part.replace("_", " ")
        if part not in numbers:
            raise FaultyAnswer(part, f"The {words} is missing.")
        if part != "mean" and numbers[part] <= 0:
            raise FaultyAnswer(part, f"The {words} must be above 0.")
    first, second = (numbers[part] for part in pair)
    answer = Beta(first, second)
    if pair[0] == "mean" and question.is_bounded:
        position = float(question.position(first))
        if not 0 < position < 1:
            raise FaultyAnswer("mean", "The mean must lie between the bounds, not on one.")
        answer = Beta.from_mean(position, second)
    _check(answer, question, pair[0])
    return answer


def _check(answer: Answer, question: Question, part: Part) -> None:
    try:
        question.check_answer(answer)
    except StudyError as error:
        raise FaultyAnswer(part, error) from None
