"""Cells as text and as numbers."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from calibration_engine.formats.problems import MAX_PROBLEMS, Log
from calibration_engine.numbers import Percent, decimal_mark, read_number, spell
from calibration_engine.study import StudyError

# A spreadsheet's numbers stay numbers, so that they can't be taken for another spelling.
Cell = str | float

_PLAIN = {mark: re.compile(rf"[0-9{mark}eE+\-\n ]*") for mark in ".,"}
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f\u200b\ufeff\ud800-\udfff]")
_NOTHING = {"", "-", "–", "—", "na", "n/a", "n.a.", "nan", "null", "none"}


class Faulty(NamedTuple):
    """A cell that should have held a number. It is reported once its question is known."""

    message: str


Number = float | Percent | Faulty | None


def as_text(cell: Cell) -> str:
    if not isinstance(cell, str):
        return spell(cell)
    if cell.isascii() and cell.isprintable():
        return cell.strip()
    text = _INVISIBLE.sub("", re.sub(r"\r\n?", "\n", cell))
    return unicodedata.normalize("NFC", text.replace("\u00a0", " ")).strip()


def as_texts(cells: Sequence[Cell]) -> list[str]:
    texts = {cell: as_text(cell) for cell in set(cells)}
    return list(map(texts.__getitem__, cells))


def keyword(cell: Cell) -> str:
    """Letters and digits only, in lower case: "Sample size" and SAMPLE_SIZE are one word."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", as_text(cell)[:200])).casefold()


def decimal_marks(cells: Iterable[Cell]) -> set[str]:
    """The decimal marks that these cells prove to be in use."""
    texts = {cell for cell in cells if isinstance(cell, str)}
    found: set[str] = set()
    for sign in ".,":
        for text in texts:
            if sign in text and (mark := decimal_mark(text)):
                found.add(mark)
                if mark == sign:
                    break
    return found


def as_numbers(
    cells: Sequence[Cell], elsewhere: Callable[[], str | None], log: Log, bound: bool = False
) -> list[Number]:
    """A column's numbers. Where it doesn't show its decimal mark, `elsewhere` is asked."""
    distinct = dict.fromkeys(cells)
    texts = [cell for cell in distinct if isinstance(cell, str) and cell]
    numbers: dict[Cell, Number] = {cell: cell for cell in distinct if not isinstance(cell, str)}
    numbers[""] = None
    joined = "\n".join(texts)
    decimal = None
    if "." in joined or "," in joined:
        marks = decimal_marks(texts)
        decimal = "" if len(marks) == 2 else marks.pop() if marks else elsewhere()
    # Most columns hold nothing that float() would misread, and it is far quicker.
    if decimal != "" and _PLAIN[decimal or "."].fullmatch(joined):
        with suppress(ValueError):
            plain = [text.replace(",", ".") for text in texts] if decimal == "," else texts
            numbers.update(zip(texts, map(float, plain), strict=True))
            texts = []
    if decimal == ",":
        log.note("Commas in numbers were read as decimal commas, and points as thousands marks.")
    faults = 0
    for text in texts:
        # Reading will have stopped before it gets this far.
        if faults > MAX_PROBLEMS:
            numbers[text] = Faulty("Too many cells in this column are not numbers.")
            continue
        numbers[text] = _as_number(as_text(text), decimal, log, bound)
        faults += isinstance(numbers[text], Faulty)
    return list(map(numbers.__getitem__, cells))


def _as_number(text: str, decimal: str | None, log: Log, bound: bool) -> Number:
    if text.casefold() in _NOTHING:
        if text:
            log.note("Read as empty cells", f"“{text}”")
        return None
    if bound and text.casefold().lstrip("+-−") in ("inf", "infinity", "∞"):
        return -math.inf if text[0] in "-−" else math.inf
    try:
        return read_number(text, decimal)
    except StudyError as error:
        return Faulty(str(error))
