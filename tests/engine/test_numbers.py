import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from calibration_engine import Question, StudyError
from calibration_engine.numbers import (
    AmbiguousNumber,
    decimal_mark,
    parse_number,
    read_number,
    spell,
)

SPELLINGS = {
    "5911": 5911,
    "0,5": 0.5,
    ",5": 0.5,
    "5.": 5,
    "0,125": 0.125,
    "1234,567": 1234.567,
    "1.125": 1.125,
    "1 500": 1500,
    "1\u202f500,25": 1500.25,
    "1'500.25": 1500.25,
    "1,500.25": 1500.25,
    "1.500,25": 1500.25,
    "1,500,000": 1_500_000,
    "1.500.000": 1_500_000,
    "12,34,567": 1_234_567,
    "0.000 001": 1e-6,
    "−3": -3,
    "– 3": -3,
    "+3": 3,
    "3e5": 300_000,
    "1e-7": 1e-7,
    "1,500E+03": 1500,
    "-1.38270E+0002": -138.27,
    "3 × 10^5": 300_000,
    "2.5x10⁻³": 0.0025,
    "10³": 1000,
    "１２．５": 12.5,
    "\u200e 7\u00a0": 7,
}


@pytest.mark.parametrize(("text", "value"), SPELLINGS.items())
def test_numbers_are_read_as_people_type_them(text, value):
    assert parse_number(text) == value


@pytest.mark.parametrize(
    "text",
    [
        *("", " ", ".", "-", "%", "nan", "inf", "-Infinity", "1e999", "1_000", "0x10", "5²", "½"),
        *("1 5", "10 20 30", "1,2,3", "1.2.3", "5-10", "<5", "about 5", "1,50.5", "1/2", "9" * 500),
    ],
)
def test_anything_else_is_refused(text):
    with pytest.raises(StudyError) as error:
        parse_number(text)
    assert not isinstance(error.value, AmbiguousNumber)


def test_a_comma_before_three_digits_is_ambiguous_and_carries_both_readings():
    with pytest.raises(AmbiguousNumber, match=r"could mean -1\.5 or -1500") as error:
        parse_number("-1,500")
    assert error.value.readings == (-1.5, -1500)


def test_a_known_decimal_mark_settles_it():
    assert [read_number("1,500", mark) for mark in ",."] == [1.5, 1500]
    assert [read_number("1.500", mark) for mark in ",."] == [1500, 1.5]
    with pytest.raises(AmbiguousNumber, match=r"1\.1250 or 1125"):
        read_number("1.125", "")


def test_only_some_spellings_prove_a_decimal_mark():
    texts = ["0,5", "1.000.000", "0.5", "1,000,000", "1,500", "1.500", "15", "text"]
    assert [decimal_mark(text) for text in texts] == [",", ",", ".", ".", None, None, None, None]


@pytest.mark.parametrize(
    ("question", "value"),
    [
        (Question("q", unit="%"), 12.3),
        (Question("q", unit="wt%"), 12.3),
        (Question("q", unit="per cent of landings", lower=0, upper=1), 12.3),
        (Question("q", lower=0, upper=100), 12.3),
        (Question("q", lower=0, upper=1), 0.123),
        (Question("q", unit="annual probability"), 0.123),
    ],
)
def test_the_question_says_what_a_percent_sign_means(question, value):
    assert parse_number("12,3 %", question) == value


def test_a_percent_sign_is_never_guessed():
    with pytest.raises(AmbiguousNumber) as error:
        parse_number("12%", Question("q", lower=0, upper=50))
    assert error.value.readings == (0.12, 12)
    with pytest.raises(StudyError, match="the unit is km"):
        parse_number("12%", Question("q", unit="km", lower=0, upper=1))


def test_the_questions_own_unit_may_follow_but_no_other():
    assert parse_number("4 200 t", Question("q", unit="t")) == 4200
    with pytest.raises(StudyError):
        parse_number("4 kt", Question("q", unit="t"))


@settings(derandomize=True, database=None, deadline=None)
@given(st.floats(allow_nan=False, allow_infinity=False))
def test_every_number_reads_back_exactly(value):
    assert parse_number(spell(value)) == value
