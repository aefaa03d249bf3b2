"""From files of any format to a study. The formats are told apart by name and by header."""

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import chain, islice
from pathlib import Path

from calibration_engine.formats import elicipy, tables, wide
from calibration_engine.formats.cells import keyword
from calibration_engine.formats.contents import Contents
from calibration_engine.formats.draft import Draft
from calibration_engine.formats.files import (
    MAX_BYTES,
    MAX_FILES,
    File,
    Unpacker,
    check_size,
    is_hidden,
    unpacked,
)
from calibration_engine.formats.problems import FileError, Log, Place
from calibration_engine.formats.sheets import Sheet, Table, check_extent, find_header, read_csv
from calibration_engine.study import Study

_TEXT_TABLES = (".csv", ".tsv", ".tab")
_WORKBOOKS = (".xlsx", ".xlsm", ".xltx")
_OTHER_WORKBOOKS = (".xls", ".xlsb", ".ods", ".numbers")
_KNOWN = (*_TEXT_TABLES, *_WORKBOOKS, *_OTHER_WORKBOOKS, ".dtt", ".rls", ".json")
_NO_HEADER = (
    "No header was found. A study table has the columns expert, question, truth and an answer, "
    "such as q5, q50 and q95."
)


class _Kind(Enum):
    """In the order of reading: lists first, since they give the order of what they list."""

    QUESTIONNAIRE = auto()
    QUESTIONS = auto()
    EXPERTS = auto()
    LONG = auto()
    WIDE = auto()


def read_study(path: str | Path) -> Study:
    """The study in a file or folder. `read_path` also says what was assumed."""
    return read_path(path).study


def read_path(path: str | Path, skip_faulty: bool = False) -> Contents:
    """Reads a folder, or a file with the partners that its format keeps beside it."""
    path = Path(path)
    folder = path if path.is_dir() else path.parent
    paths = list(islice(_with_partners(path), MAX_FILES + 1))
    check_size(len(paths), sum(each.stat().st_size for each in paths))
    files = [(each.relative_to(folder).as_posix(), _read_bytes(each)) for each in paths]
    return read_files(files, skip_faulty)


def _read_bytes(path: Path) -> bytes:
    # A pipe has no size to check beforehand.
    with path.open("rb") as file:
        return file.read(MAX_BYTES + 1)


def _with_partners(path: Path) -> Iterator[Path]:
    if path.is_dir():
        inside = (each for each in path.rglob("*") if each.suffix.lower() in _KNOWN)
        yield from (p for p in inside if p.is_file() and not is_hidden(str(p.relative_to(path))))
        return
    yield path
    name = path.name.lower()
    for one, other in ((".dtt", ".rls"), ("assessments.csv", "items.csv")):
        for own, partner in ((one, other), (other, one)):
            if name.endswith(own):
                wanted = name.removesuffix(own) + partner
                found = [each for each in path.parent.iterdir() if each.name.lower() == wanted]
                yield from sorted(found, key=lambda each: each.stem != path.stem)[:1]
    if name == "questionnaire.csv":
        for each in path.parent.iterdir():
            if each.is_dir() and each.name.lower() in ("seed", "target"):
                yield from _with_partners(each)


def read_files(named: Iterable[tuple[str, bytes]], skip_faulty: bool = False) -> Contents:
    """One study from files given as (name, bytes), or a FileError with every problem.

    With `skip_faulty`, an answer that can't be read counts as skipped, and a note says so.
    """
    draft, unpacker = Draft(), Unpacker()
    files = unpacked(named, unpacker)
    known = [file for file in files if file.suffix in _KNOWN] or files
    suffixes = {file.suffix for file in known}
    if suffixes & {".dtt", ".rls"}:
        used = _read_excalibur(known, draft)
    elif ".json" in suffixes:
        used = _read_anduryl(known, draft)
    else:
        used = known
        _read_tables(list(_all_sheets(known, unpacker, draft.log)), draft)
    if unused := sorted({file.name for file in files} - {file.name for file in used}):
        draft.log.note("Files that were not used", *unused)
    if not draft.questions and not draft.log.problems:
        raise FileError.at(Place(used[0].name if used else ""), "There are no questions to read.")
    return draft.finish(skip_faulty)


def _only(files: list[File], suffix: str) -> File:
    found = [file for file in files if file.suffix == suffix]
    if len(found) > 1:
        raise FileError.at(Place(), f"There are {len(found)} {suffix} files. Give one study.")
    if not found:
        raise FileError.at(
            Place(files[0].name),
            f"Its {suffix} file is missing. EXCALIBUR keeps assessments in a .dtt file and "
            "realizations in a .rls file of the same name.",
        )
    return found[0]


def _read_excalibur(files: list[File], draft: Draft) -> list[File]:
    from calibration_engine.formats.excalibur import read_pair

    pair = [_only(files, ".dtt"), _only(files, ".rls")]
    draft.format = "EXCALIBUR"
    read_pair(pair[0], pair[1], draft)
    return pair


def _read_anduryl(files: list[File], draft: Draft) -> list[File]:
    from calibration_engine.formats.anduryl import read_project

    project = _only(files, ".json")
    draft.format = "Anduryl project"
    read_project(project, draft)
    return [project]


def _all_sheets(files: list[File], unpacker: Unpacker, log: Log) -> Iterator[Sheet]:
    """The limits on rows and cells hold for all of them together."""
    rows = cells = 0
    for file in files:
        for sheet in sheets_in(file, unpacker, log):
            rows += len(sheet.rows)
            cells += len(sheet.rows) * max(map(len, sheet.rows), default=0)
            check_extent(sheet.name, rows, 0, cells)
            yield sheet


def sheets_in(file: File, unpacker: Unpacker, log: Log) -> list[Sheet]:
    place = Place(file.name)
    if not file.data.strip():
        raise FileError.at(place, "The file is empty.")
    if file.suffix in _OTHER_WORKBOOKS or (file.is_binary and not file.is_zip):
        raise FileError.at(
            place, "Save it as an Excel workbook (.xlsx) without a password, or CSV."
        )
    if file.is_zip:
        from calibration_engine.formats.workbook import read_workbook

        return read_workbook(file, unpacker, log)
    return [read_csv(file, log)]


def table_in(sheet: Sheet, log: Log) -> Table | None:
    index = find_header(sheet)
    if index is None:
        return None
    rows = sheet.rows
    for top in (index - 1, index):
        if (
            top >= 0
            and top + 1 < len(rows)
            and (header := wide.joined_header(*rows[top : top + 2]))
        ):
            return Table(sheet, header, top + 2, log)
    return Table(sheet, rows[index], index + 1, log)


def _kind(table: Table) -> _Kind | None:
    fields = set(table.fields)
    if elicipy.is_questionnaire(table):
        return _Kind.QUESTIONNAIRE
    has_answers = bool(tables.answer_headings(table))
    has_questions = not fields.isdisjoint(tables.WHAT)
    if not (has_answers and has_questions) and wide.question_columns(table):
        return _Kind.WIDE
    if has_answers and (has_questions or "expert" in fields):
        return _Kind.LONG
    if has_questions and "expert" in fields:
        raise FileError.at(
            table.heading(),
            "No column holds answers. Head them q5, q50 and q95 (or 5%, P05, 0.05), "
            "alpha and beta, or mean and sample_size.",
        )
    if has_questions or {"id", "truth"} <= fields:
        return _Kind.QUESTIONS
    return None if fields.isdisjoint(tables.WHO) else _Kind.EXPERTS


def _read_tables(sheets: list[Sheet], draft: Draft) -> None:
    found: dict[_Kind, list[Table]] = {kind: [] for kind in _Kind}
    strays = []
    for sheet in sheets:
        table = table_in(sheet, draft.log)
        kind = table and _kind(table)
        if table and kind:
            found[kind].append(table)
        else:
            strays.append(sheet)
    for sheet in strays:
        if sheet.delimiter or len(strays) == len(sheets):
            draft.log.problem(Place(sheet.name), _NO_HEADER)
        else:
            draft.log.note("Sheets that were not used", sheet.name)

    questionnaire = None
    for table in found[_Kind.QUESTIONNAIRE]:
        questionnaire = elicipy.read_questionnaire(table, draft)
        draft.last_answer_stands = True
    for table in found[_Kind.QUESTIONS]:
        tables.read_questions(table, draft)
    for table in found[_Kind.EXPERTS]:
        tables.read_experts(table, draft)
    listed, find = set(draft.questions), wide.finder(draft)
    for table in found[_Kind.LONG]:
        tables.read_study_table(table, draft, listed)
    for table in found[_Kind.WIDE]:
        if elicipy.is_answer_file(table) and not listed:
            message = "Elicipy’s answer files need its questionnaire.csv, which has the truths."
            raise FileError.at(Place(table.sheet.name), message)
        wide.read_wide(table, draft, questionnaire.finder(table) if questionnaire else find)
    for table in chain.from_iterable(found.values()):
        table.note_unused()

    if questionnaire:
        draft.format = "Elicipy"
    elif found[_Kind.LONG]:
        is_anduryl = listed and "itemid" in map(keyword, found[_Kind.LONG][0].header)
        draft.format = "Anduryl CSV" if is_anduryl else "Study table"
        draft.drops_incomplete = bool(is_anduryl)
    else:
        draft.format = "Wide sheet" if found[_Kind.WIDE] else "List of questions"
