"""The study table, and the lists of questions and experts that may come with it."""

from collections.abc import Collection, Sequence

from calibration_engine.formats.answers import AnswerRows
from calibration_engine.formats.draft import Draft
from calibration_engine.formats.facts import EXPERT_FIELDS, NUMBER_FIELDS, QUESTION_FIELDS
from calibration_engine.formats.headers import BETA_PARTS, Level
from calibration_engine.formats.problems import FileError, short
from calibration_engine.formats.sheets import Table

WHO = ("expert", "email", "name", "first_name", "last_name")
WHAT = ("question", "question_id", "text")


def answer_headings(table: Table) -> list[tuple[int, Level | str]]:
    return [
        (column, field)
        for column, field in enumerate(table.fields)
        if field is not None and (isinstance(field, Level) or field in BETA_PARTS)
    ]


def read_study_table(table: Table, draft: Draft, listed: Collection[str]) -> None:
    """One row per expert and question. `listed` are the questions of a separate list, if any."""
    headings = answer_headings(table)
    table.expect_numbers(column for column, _ in headings)
    experts = read_experts(table, draft)
    questions = read_questions(table, draft)
    for key in dict.fromkeys(questions) if listed else ():
        if key and key not in listed:
            place = draft.questions[key].place
            draft.log.problem(place, f"Question {short(key)} is not in the list of questions.")
    draft.rows.append(AnswerRows.from_table(table, experts, questions, headings))


def read_experts(table: Table, draft: Draft, skip: Collection[int] = ()) -> list[str]:
    """Each row's expert, known by ID, else by e-mail address, else by their exact name."""
    _expect_numbers(table)
    columns = table.columns_of((*WHO, *EXPERT_FIELDS, "id"))
    if not columns.keys() & WHO:
        raise FileError.at(table.heading(), "There is no column headed “expert”.")
    parts = [columns[f] for f in ("first_name", "last_name") if f in columns]
    parts = [columns["name"]] if "name" in columns else parts
    names = [" ".join(words).strip() for words in zip(*map(table.texts, parts), strict=True)]
    if "expert" in columns:
        column = columns["expert"]
        keys = table.texts(column)
    else:
        column = columns.get("email", parts[0] if parts else 0)
        emails = table.texts(column) if "email" in columns else [""] * len(names)
        keys = [e.casefold() or name for e, name in zip(emails, names or emails, strict=True)]
    for index in skip:
        keys[index] = ""
    if "expert" not in columns:
        draft.unnamed.update(key for key in keys if key not in draft.experts)
    _require(table, keys, column, "expert", skip)
    draft.experts.read(table, keys, {f: columns[f] for f in EXPERT_FIELDS if f in columns})
    if "name" not in columns:
        for index, (key, name) in enumerate(zip(keys, names, strict=False)):
            if key and "name" not in draft.experts[key]:
                draft.experts.say(key, "name", name, table.place(index, parts[0]))
    return keys


def read_questions(table: Table, draft: Draft) -> list[str]:
    """Each row's question."""
    _expect_numbers(table)
    columns = table.columns_of((*WHAT, *QUESTION_FIELDS, "id"))
    # Beside an expert, a bare "id" is as likely to number the rows.
    ids = ("question_id",) if table.columns_of(WHO) else ("question_id", "id")
    found = [field for field in (*ids, "question", "text") if field in columns]
    if not found:
        raise FileError.at(table.heading(), "There is no column headed “question”.")
    if found[0] != "question" and "question" in columns:
        columns.setdefault("text", columns["question"])
    keys = table.texts(columns[found[0]])
    _require(table, keys, columns[found[0]], "question")
    draft.questions.read(table, keys, {f: columns[f] for f in QUESTION_FIELDS if f in columns})
    draft.states_levels |= "levels" in columns
    return keys


def _expect_numbers(table: Table) -> None:
    table.expect_numbers(c for c, field in enumerate(table.fields) if field in NUMBER_FIELDS)


def _require(
    table: Table, keys: Sequence[str], column: int, kind: str, skip: Collection[int] = ()
) -> None:
    for index, key in enumerate(keys) if "" in keys else ():
        if not key and index not in skip:
            message = f"The {kind} is missing. Fill it in, or delete the row if it holds no data."
            table.log.problem(table.place(index, column), message)
