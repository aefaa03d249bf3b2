"""The wide sheet: one row per expert, and a few columns for each question."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import zip_longest

from calibration_engine.formats.answers import AnswerRows
from calibration_engine.formats.cells import Cell, as_text, keyword
from calibration_engine.formats.draft import Draft
from calibration_engine.formats.facts import NUMBER_FIELDS, QUESTION_FIELDS, Value
from calibration_engine.formats.headers import BETA_PARTS, Level, field_of, split_heading
from calibration_engine.formats.problems import short
from calibration_engine.formats.sheets import Table
from calibration_engine.formats.tables import WHO, read_experts

Headings = list[tuple[int, Level | str]]

_SUMMARIES = {"total", "sum", "mean", "average", "median", "min", "max", "count"}


def joined_header(above: Sequence[Cell], below: Sequence[Cell]) -> list[str] | None:
    """One header from two rows: each question once, over its 5%, 50% and 95%."""
    columns = list(zip_longest(map(as_text, above), map(as_text, below), fillvalue=""))
    parts = [(over, under) for over, under in columns if _is_part(under)]
    titles, labels = ({cells[row] for cells in parts} - {""} for row in (0, 1))
    if len(titles) < 2 or 2 * max(len(titles), len(labels)) > len(parts):
        return None
    header, title = [], ""
    for over, under in columns:
        title = (over or title) if _is_part(under) else ""
        header.append(f"{title} | {under}" if title else under or over)
    return header


def _is_part(heading: str) -> bool:
    field = field_of(heading)
    return isinstance(field, Level) or field in ("truth", *BETA_PARTS)


def question_columns(table: Table) -> dict[str, Headings]:
    questions: dict[str, Headings] = {}
    spellings: dict[str, str] = {}
    for column, heading in enumerate(table.header):
        if split := split_heading(heading):
            title = spellings.setdefault(split[0].casefold(), split[0])
            questions.setdefault(title, []).append((column, split[1]))
    # One such column alone is more likely "Phone 2" or "Years in post (5)".
    return {title: headings for title, headings in questions.items() if len(headings) > 1}


def read_wide(table: Table, draft: Draft, find: Callable[[str], str | None]) -> None:
    """`find` gives the key of the question that a heading names, if there is one."""
    questions = question_columns(table)
    table.expect_numbers(column for headings in questions.values() for column, _ in headings)
    who = [column for column, field in enumerate(table.fields) if field in WHO]
    labels = [row[who[0]] for row in table.rows] if who else []
    about: dict[int, str] = {}
    for index, label in enumerate(labels):
        field = field_of(label)
        if keyword(label) in _SUMMARIES:
            message = f"“{as_text(label)}” looks like a summary, not an expert. Delete the row."
            draft.log.problem(table.place(index, who[0]), message)
        elif isinstance(field, str) and field in QUESTION_FIELDS:
            about[index] = field
    experts = read_experts(table, draft, skip=about)
    for title, headings in questions.items():
        key, place = find(title), table.heading(headings[0][0])
        if key is None:
            draft.log.problem(place, f"Question {short(title)} is not in the list of questions.")
            continue
        draft.questions.add(key, place)
        for column, part in headings:
            if part == "truth":
                draft.questions.read(table, [key] * len(experts), {"truth": column})
            numbers = table.numbers(column, bound=True) if about else []
            for index, field in about.items():
                cell = table.rows[index][column]
                value: Value = numbers[index] if field in NUMBER_FIELDS else as_text(cell)
                draft.questions.say(key, field, value, table.place(index, column))
        answer = [heading for heading in headings if heading[1] != "truth"]
        draft.rows.append(AnswerRows.from_table(table, experts, [key] * len(experts), answer))


def finder(draft: Draft) -> Callable[[str], str | None]:
    """Headings name a listed question by its ID or its wording. Without a list, any will do."""
    listed = {key: key for key in draft.questions}
    if not listed:
        return lambda title: title
    texts = [facts.text("text") for facts in draft.questions.values()]
    counts = Counter(texts)
    by_text = {text: key for text, key in zip(texts, listed, strict=True) if counts[text] == 1}
    return (by_text | listed).get
