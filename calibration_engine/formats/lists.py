"""Lists of questions alone, or of experts alone, pasted or in a file."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Generic, NamedTuple, TypeVar

from calibration_engine.formats import tables
from calibration_engine.formats.cells import as_text
from calibration_engine.formats.contents import Details, Person
from calibration_engine.formats.draft import Draft
from calibration_engine.formats.files import File, Unpacker, check_size
from calibration_engine.formats.headers import field_of
from calibration_engine.formats.problems import FileError, Log, Place, short
from calibration_engine.formats.reading import sheets_in
from calibration_engine.formats.sheets import MAX_ROWS, Sheet, Table, check_extent, find_header
from calibration_engine.study import Expert, Question

T = TypeVar("T")

_ADDRESS = re.compile(r"<?(?<![^\s<,;])([^\s<>,;\"]{1,100}@[^\s<>,;\"]{1,200})>?")


class QuestionRow(NamedTuple):
    """The question's id is "" where the list gives none."""

    row: int | None
    question: Question
    details: Details


class ExpertRow(NamedTuple):
    row: int | None
    expert: Expert
    person: Person


@dataclass(frozen=True)
class Listing(Generic[T]):
    rows: Sequence[T]
    notes: tuple[str, ...]


def read_questions(data: bytes | str, name: str = "") -> Listing[QuestionRow]:
    """From a file or pasted text: a table with a header, or one question a line."""
    draft = Draft()
    table = _table(data, name, tables.WHAT, _bare_questions, draft.log)
    fields = set(table.fields)
    has_ids = bool(fields & {"question_id", "id"}) or {"question", "text"} <= fields
    if not has_ids:
        table.fields = ["text" if field == "question" else field for field in table.fields]
    _refuse_repeats(table, tables.read_questions(table, draft))
    contents = draft.finish()
    rows = [
        QuestionRow(
            facts.place.row,
            question if has_ids else replace(question, id=""),
            contents.details.get(question.id, Details()),
        )
        for facts, question in zip(draft.questions.values(), contents.study.questions, strict=True)
    ]
    return Listing(rows, contents.notes)


def read_experts(data: bytes | str, name: str = "") -> Listing[ExpertRow]:
    """From a table with a header, or lines like "Name <address>" or "name, address, group"."""
    draft = Draft()
    table = _table(data, name, tables.WHO, _bare_experts, draft.log)
    if set(table.fields).isdisjoint(("name", "first_name", "last_name")):
        table.fields = ["name" if field == "expert" else field for field in table.fields]
    _refuse_repeats(table, tables.read_experts(table, draft))
    contents = draft.finish()
    rows = [
        ExpertRow(facts.place.row, expert, contents.people.get(expert.id, Person()))
        for facts, expert in zip(draft.experts.values(), contents.study.experts, strict=True)
    ]
    return Listing(rows, contents.notes)


def _table(
    data: bytes | str,
    name: str,
    wanted: Collection[str],
    bare: Callable[[Sheet, Log], Table],
    log: Log,
) -> Table:
    file = File(name, data.encode(errors="replace") if isinstance(data, str) else data)
    check_size(1, len(file.data))
    if not file.is_binary:
        # People's lines hold commas and quotes, so they are CSV only under a header.
        lines = re.split(r"\r\n?|\n", file.text(log), maxsplit=MAX_ROWS)
        width = max(line.count("\t") for line in lines)
        check_extent(name, len(lines), width, len(lines) * width)
        top = [line for line in lines[:30] if line.strip()]
        if not any(_is_header(line, wanted, line is top[0]) for line in top):
            table = bare(Sheet(name, [line.split("\t") for line in lines]), log)
            return _with_rows(table)
    sheets = sheets_in(file, Unpacker(), log)
    for sheet in sheets:
        index = find_header(sheet)
        if index is not None and any(field_of(cell) in wanted for cell in sheet.rows[index]):
            return _with_rows(Table(sheet, sheet.rows[index], index + 1, log))
    return _with_rows(bare(sheets[0] if sheets else Sheet(name, []), log))


def _is_header(line: str, wanted: Collection[str], is_first: bool) -> bool:
    fields = {field_of(cell) for cell in re.split("[,;\t]", line[:2000])} - {None}
    return "@" not in line and not fields.isdisjoint(wanted) and (is_first or len(fields) > 1)


def _with_rows(table: Table) -> Table:
    if not table.rows and not table.log.problems:
        raise FileError.at(Place(table.sheet.name), "The list is empty.")
    return table


def _bare_questions(sheet: Sheet, log: Log) -> Table:
    for number, row in enumerate(sheet.rows, start=1):
        if any(map(as_text, row[1:])):
            message = "Several columns need a header, such as: text, unit, lower, upper, truth."
            raise FileError.at(Place(sheet.name, number), message)
    return Table(sheet, ["text"], 0, log)


def _bare_experts(sheet: Sheet, log: Log) -> Table:
    lines = ["\t".join(map(as_text, row)).strip() for row in sheet.rows]
    people = [(row, cells) for row, line in enumerate(lines, 1) if line for cells in _people(line)]
    header = ["name", "email", "group"]
    for row, cells in people:
        if len(cells) > len(header):
            message = "Expected a name, an e-mail address and a group. More columns need a header."
            raise FileError.at(Place(sheet.name, row), message)
    table = Table(Sheet(sheet.name, [cells for _, cells in people]), header, 0, log)
    table.row_numbers = [people[number - 1][0] for number in table.row_numbers]
    return table


def _people(line: str) -> list[list[str]]:
    def words(text: str) -> str:
        return text.strip(' \t,;"').replace("\t", " ")

    first, *rest = _ADDRESS.split(line)
    if not rest:
        name, *others = line.split("\t")
        return [[name, "", *filter(None, others)]]
    if len(rest) > 2:
        # An address line, copied from a mail program.
        names = [first, *rest[1::2]]
        return [[words(n), a] for n, a in zip_longest(names, rest[::2], fillvalue="")]
    address, after = rest
    others = [words(cell) for cell in re.split("[\t;,]", after) if words(cell)]
    if words(first) or not others:
        return [[words(first), address, *others]]
    return [[others[0], address, *others[1:]]]


def _refuse_repeats(table: Table, keys: Sequence[str]) -> None:
    first: dict[str, int] = {}
    for index, key in enumerate(keys):
        if key and first.setdefault(key, index) != index:
            row = table.row_numbers[first[key]]
            table.log.problem(table.place(index), f"“{short(key)}” is already in row {row}.")
    table.note_unused()
