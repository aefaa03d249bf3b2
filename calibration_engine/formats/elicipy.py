"""Elicipy: a questionnaire, and one wide sheet per expert for the seeds and for the targets."""

from collections.abc import Callable
from dataclasses import dataclass

from calibration_engine.formats.cells import keyword
from calibration_engine.formats.draft import Draft
from calibration_engine.formats.problems import FileError
from calibration_engine.formats.sheets import Table
from calibration_engine.formats.wide import question_columns
from calibration_engine.numbers import spell

_PREFIXES = {"seed": "S", "target": "T"}


def is_questionnaire(table: Table) -> bool:
    return {"shortq", "questtype"} <= set(map(keyword, table.header))


def is_answer_file(table: Table) -> bool:
    return any("%ile (" in heading for heading in table.header)


@dataclass(frozen=True)
class Questionnaire:
    # For seeds and for targets, each question's key by its title.
    keys: dict[str, dict[str, str]]

    def finder(self, table: Table) -> Callable[[str], str | None]:
        """A seed and a target may share a title, so the file's other titles say which it is."""
        titles = set(question_columns(table))
        keys = max(self.keys.values(), key=lambda keys: len(titles & keys.keys()))
        others = {title: key for keys in self.keys.values() for title, key in keys.items()}
        return (others | keys).get


def read_questionnaire(table: Table, draft: Draft) -> Questionnaire:
    words = [keyword(heading) for heading in table.header]
    if "idx" not in words:
        raise FileError.at(table.heading(), "There is no column headed IDX.")
    kinds = [keyword(cell) for cell in table.cells(words.index("questtype"))]
    numbers = _indices(table, words.index("idx"))
    labels = table.texts(words.index("label")) if "label" in words else numbers
    titles = table.texts(words.index("shortq"))
    questionnaire = Questionnaire({kind: {} for kind in _PREFIXES})
    keys = [""] * len(kinds)
    seen = set()
    for index, (kind, number, title) in enumerate(zip(kinds, numbers, titles, strict=True)):
        if kind not in _PREFIXES:
            place = table.place(index, words.index("questtype"))
            draft.log.problem(place, "The type is seed or target.")
        elif not number or (kind, number) in seen:
            place = table.place(index, words.index("idx"))
            draft.log.problem(place, f"Each {kind} needs a number of its own.")
        else:
            seen.add((kind, number))
            keys[index] = f"{_PREFIXES[kind]}{number}"
            for spelling in (title, f"{labels[index]}. {title}", f"{number}. {title}"):
                questionnaire.keys[kind].setdefault(spelling, keys[index])

    columns = table.columns_of(("unit", "scale", "lower", "upper", "truth"))
    table.expect_numbers(columns[f] for f in ("lower", "upper", "truth") if f in columns)
    truth = {"truth": columns.pop("truth")} if "truth" in columns else {}
    columns["text"] = words.index("shortq")
    if long := [column for column, word in enumerate(words) if word.startswith("longq")]:
        columns["background"] = long[0]
    draft.questions.read(table, keys, columns)
    seeds = [key if kind == "seed" else "" for key, kind in zip(keys, kinds, strict=True)]
    draft.questions.read(table, seeds, truth)
    if unknown := [key for key in seeds if key and "truth" not in draft.questions[key]]:
        draft.log.note("These seeds have no realization, and are targets here", *unknown)
    if {"idxmin", "idxmax", "sum50"} <= set(words):
        _read_sums(table, draft, keys, [words.index(w) for w in ("idxmin", "idxmax", "sum50")])
    return questionnaire


def _read_sums(table: Table, draft: Draft, keys: list[str], columns: list[int]) -> None:
    first, last = (_indices(table, column) for column in columns[:2])
    totals = table.numbers(columns[2])
    for index, key in enumerate(keys):
        if not key or not totals[index] or first[index] == last[index]:
            continue
        name = f"{key[0]}{first[index]} to {key[0]}{last[index]}"
        if totals[index] == 100:
            draft.questions.say(key, "sum_set", name, table.place(index, columns[2]))
        else:
            draft.log.note("Only sets that total 100 are kept as sets, and these don’t", name)


def _indices(table: Table, column: int) -> list[str]:
    """1, 1.0 and 1E+00 are one number."""
    return [spell(cell) if isinstance(cell, float) else "" for cell in table.numbers(column)]
