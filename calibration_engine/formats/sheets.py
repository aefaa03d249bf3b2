"""A grid of cells, from CSV or a workbook, and the table under its header."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from operator import itemgetter

from calibration_engine.formats.cells import (
    Cell,
    Number,
    as_numbers,
    as_text,
    as_texts,
    decimal_marks,
)
from calibration_engine.formats.files import File
from calibration_engine.formats.headers import Level, field_of, split_heading
from calibration_engine.formats.problems import FileError, Log, Place, short
from calibration_engine.words import lettered

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELLS = 12_000_000
# How far down a header is looked for.
_TOP = 30
_NOTHING = re.compile(r"(```\w*)?")
_GUARDED = re.compile(r"'+[=+\-@]")


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: Sequence[Sequence[Cell]]
    # Empty for a workbook.
    delimiter: str = ""


def check_extent(name: str, rows: int, columns: int, cells: int) -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (cells, MAX_CELLS, "cells, counting empty ones between the first and the last"),
    ):
        if count > limit:
            raise FileError.at(Place(name), f"There are more than {limit:,} {what}.")


def read_csv(file: File, log: Log) -> Sheet:
    text = file.text(log)
    if "\0" in text[:4]:
        raise FileError.at(Place(file.name), "This is not a text file. Save it as CSV in UTF-8.")
    lines = max(text.count("\n"), text.count("\r"))
    check_extent(file.name, lines - 1, 0, 0)
    delimiter = _delimiter(text)
    check_extent(file.name, 0, 0, lines + text.count(delimiter))
    source = io.StringIO(text, newline="")
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=True)
    rows: list[list[str]] = []
    try:
        rows.extend(reader)
    except csv.Error:
        message = "A quotation mark is out of place or never closed, or a cell is far too long."
        raise FileError.at(Place(file.name, len(rows) + 1), message) from None
    width = max(map(len, rows), default=0)
    check_extent(file.name, len(rows), width, len(rows) * width)
    # Writers, ours too, put an apostrophe before text that a spreadsheet would run.
    if any(f"'{sign}" in text for sign in "=+-@"):
        rows = [[c[1:] if _GUARDED.match(c) else c for c in row] for row in rows]
    return Sheet(file.name, rows, delimiter)


def _delimiter(text: str) -> str:
    """The one that gives the best header. Titles and decimal commas mislead a count of signs."""
    top = [line[:4000] for line in islice(io.StringIO(text[:200_000], newline=None), _TOP)]

    def merit(delimiter: str) -> tuple[int, bool]:
        rows = (
            next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for line in top
        )
        return max(map(_known_headings, rows), default=0), delimiter in text

    return max("\t;,", key=merit)


def _known_headings(row: Sequence[Cell]) -> int:
    """Plain numbers count only beside a heading that is a word: data rows hold them too."""
    cells = [cell for cell in row[:60] if cell != ""]
    fields = [field_of(cell) for cell in cells]
    words = sum(isinstance(field, str) for field in fields)
    return words and words + sum(bool(split_heading(cell)) for cell in cells) + any(
        isinstance(field, Level) for field in fields
    )


def find_header(sheet: Sheet) -> int | None:
    """The index of the row that is most like a header."""
    filled = islice((r for r, row in enumerate(sheet.rows) if any(row)), _TOP)
    merits = {r: _known_headings(sheet.rows[r]) for r in filled}
    best = max(merits, key=merits.__getitem__, default=None)
    return best if best is not None and merits[best] else None


class Table:
    """The rows under a header, column by column. Empty rows are passed over."""

    def __init__(self, sheet: Sheet, header: Sequence[Cell], start: int, log: Log) -> None:
        """`start` is the index of the first row after the header."""
        self.sheet, self.log, self.header_row = sheet, log, start or None
        self.header = [as_text(cell) for cell in header]
        self.fields = [field_of(cell) for cell in self.header]
        self.row_numbers: list[int] = []
        self.rows: list[Sequence[Cell]] = []
        self._used: set[int] = set()
        self._numeric: set[int] = set()
        width = len(header)
        for number, row in enumerate(sheet.rows[start:], start + 1):
            # Most rows show by their first cell that they hold something.
            if not (row and isinstance(row[0], str) and row[0][:1].isalnum()) and _is_empty(row):
                continue
            if len(row) > width and not _is_empty(row[width:]):
                log.problem(
                    Place(sheet.name, number),
                    f"The row has {len(row)} cells, but the header has {width}. "
                    f"Is there a “{sheet.delimiter}” in a number or a text without quotes?",
                )
                continue
            self.row_numbers.append(number)
            self.rows.append(row if len(row) >= width else [*row, *[""] * (width - len(row))])

    def columns_of(self, fields: Iterable[str]) -> dict[str, int]:
        """Where these fields are, for those that are present."""
        wanted = set(fields)
        columns: dict[str, int] = {}
        for column, field in enumerate(self.fields):
            if isinstance(field, str) and field in wanted:
                first = columns.setdefault(field, column)
                if first != column:
                    message = f"Column {self.label(first)} means the same. Keep one of them."
                    self.log.problem(self.heading(column), message)
        return columns

    def label(self, column: int) -> str:
        letters = lettered(column + 1)
        return f"{letters} ({short(self.header[column])})" if self.header[column] else letters

    def heading(self, column: int | None = None) -> Place:
        return Place(self.sheet.name, self.header_row, "" if column is None else self.label(column))

    def place(self, index: int, column: int | None = None) -> Place:
        return self.heading(column)._replace(row=self.row_numbers[index])

    def cells(self, column: int) -> list[Cell]:
        self._used.add(column)
        return list(map(itemgetter(column), self.rows))

    def texts(self, column: int) -> list[str]:
        return as_texts(self.cells(column))

    def expect_numbers(self, columns: Iterable[int]) -> None:
        """These columns may settle the decimal mark for one that doesn't show its own."""
        self._numeric.update(columns)

    def numbers(self, column: int, bound: bool = False) -> list[Number]:
        return as_numbers(self.cells(column), lambda: self._decimal, self.log, bound)

    @cached_property
    def _decimal(self) -> str | None:
        cells = chain.from_iterable(map(self.cells, self._numeric))
        marks = decimal_marks(cells) or decimal_marks(
            self.header[column] for column in self._numeric
        )
        if len(marks) == 1:
            return marks.pop()
        # Semicolons are the habit of countries that write a thousand as 1.000.
        return "" if marks or self.sheet.delimiter == ";" else None

    def note_unused(self) -> None:
        for column in range(len(self.header)):
            if column not in self._used and not _is_empty(self.cells(column)):
                self.log.note("Columns that were not used", self.label(column))


def _is_empty(cells: Iterable[Cell]) -> bool:
    """A code fence, which text copied from a chat or a README brings along, is nothing too."""
    return not any(cell != "" and not _NOTHING.fullmatch(as_text(cell)) for cell in cells)
