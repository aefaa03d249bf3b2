import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from calibration_engine import Beta, Quantiles, Question, Scale
from calibration_engine.entry import entry_for, extremes_first, field_names, read_entry

LEVELS = (0.05, 0.5, 0.95)
SHARE = Question("share", unit="%", lower=0, upper=100, levels=LEVELS)
CHANGE = Question("change", unit="t", levels=LEVELS)
MASS = Question("mass", unit="t", scale=Scale.LOG, levels=LEVELS)
DOSE = Question("dose", scale=Scale.LOG, lower=0.01, upper=100, levels=LEVELS)


def quantiles(low, middle, high):
    return {"q5": low, "q50": middle, "q95": high}


def four_step(lowest, highest, best, confidence):
    return {"lowest": lowest, "highest": highest, "best": best, "confidence": confidence}


def roulette(start, end, chips):
    return {"start": start, "end": end} | {f"chips_{bin}": str(n) for bin, n in chips.items()}


def test_extremes_are_asked_first():
    assert extremes_first((0.05, 0.25, 0.5, 0.75, 0.95)) == [0.05, 0.95, 0.25, 0.75, 0.5]


@pytest.mark.parametrize(
    ("question", "typed", "values"),
    [
        (CHANGE, ("−3", "0,5", "1 500"), (-3, 0.5, 1500)),
        (CHANGE, ("1e-7", "5911 t", "3e5"), (1e-7, 5911, 300_000)),
        (SHARE, ("0", "0", "5"), (0, 0, 5)),
        (SHARE, ("0.1", "12%", "100"), (0.1, 12, 100)),
    ],
)
def test_quantiles_are_read_as_people_type_them(question, typed, values):
    assert read_entry("quantiles", quantiles(*typed), question).answer == Quantiles(LEVELS, values)


@pytest.mark.parametrize(
    ("question", "typed", "field", "words"),
    [
        (CHANGE, ("nan", "2", "3"), "q5", "not a number"),
        (CHANGE, ("1", "2", "inf"), "q95", "not a number"),
        (CHANGE, ("5", "6", "3"), "q95", "can't be below 5"),
        (CHANGE, ("1", "9", "3"), "q50", "can't be above 3"),
        (SHARE, ("1", "2", "101"), "q95", "above the upper bound"),
        (MASS, ("0", "2", "3"), "q5", "log scale"),
    ],
)
def test_a_problem_is_put_beside_its_field(question, typed, field, words):
    reading = read_entry("quantiles", quantiles(*typed), question)
    assert reading.answer is None
    assert words in reading.problems[field]


def test_an_ambiguous_number_offers_both_readings():
    reading = read_entry("quantiles", quantiles("1", "", "1,500"), CHANGE)
    assert (reading.choices, reading.missing) == ({"q95": (1.5, 1500)}, ["q50"])


@pytest.mark.parametrize(
    ("question", "entry", "shapes"),
    [
        (SHARE, {"alpha": "2", "beta": "6,5"}, (2, 6.5)),
        (SHARE, {"mean": "25%", "sample_size": "8"}, (2, 6)),
        (SHARE, {"beta_form": "mean", "mean": "25", "sample_size": "8", "alpha": "9"}, (2, 6)),
        # 0.1 is a quarter of the way from 0.01 to 100, in logarithms.
        (DOSE, {"mean": "0.1", "sample_size": "8"}, (2, 6)),
    ],
)
def test_a_beta_is_given_by_its_shapes_or_by_its_mean(question, entry, shapes):
    answer = read_entry("beta", entry, question).answer
    assert (answer.alpha, answer.beta) == pytest.approx(shapes)


@pytest.mark.parametrize(
    ("question", "entry", "field"),
    [
        (CHANGE, {"alpha": "2", "beta": "6"}, "method"),
        (SHARE, {"alpha": "0", "beta": "6"}, "alpha"),
        (SHARE, {"mean": "100", "sample_size": "8"}, "mean"),
        (SHARE, {"mean": "50", "sample_size": "-8"}, "sample_size"),
    ],
)
def test_an_impossible_beta_is_refused(question, entry, field):
    assert list(read_entry("beta", entry, question).problems) == [field]


@pytest.mark.parametrize(
    ("question", "typed", "values"),
    [
        # From 60% to 90%, each side grows by half.
        (CHANGE, ("10", "50", "20", "60%"), (5, 20, 65)),
        (CHANGE, ("10", "50", "20", "100"), (11, 20, 47)),
        (MASS, ("1", "400", "100", "60"), (0.1, 100, 800)),
        (SHARE, ("2", "90", "20", "60"), (0, 20, 100)),
    ],
)
def test_four_steps_are_stretched_to_the_levels_asked_for(question, typed, values):
    answer = read_entry("four_step", four_step(*typed), question).answer
    assert answer.values == pytest.approx(values)


@pytest.mark.parametrize("question", [CHANGE, MASS])
def test_four_steps_at_the_panels_own_confidence_come_back_exactly(question):
    answer = read_entry("four_step", four_step("0.1", "5911", "0.3", "90"), question).answer
    assert answer.values == (0.1, 0.3, 5911)


def test_a_confidence_given_as_a_fraction_is_refused():
    reading = read_entry("four_step", four_step("1", "3", "2", "0.9"), CHANGE)
    assert reading.problems == {"confidence": "Give a number from 50 to 100."}


@pytest.mark.parametrize(
    ("question", "entry", "values"),
    [
        (CHANGE, roulette("-20", "80", {1: 5, 2: 10, 3: 5}), (-18, -5, 8)),
        (CHANGE, roulette("0", "0,25", {1: 1, 2: 3}), (0.005, 0.025 + 0.025 / 3, 0.05 - 0.005 / 3)),
        # The median falls on the empty bins from 10 to 90.
        (SHARE, roulette("0", "100", {1: 10, 10: 10}), (1, 50, 99)),
        (MASS, roulette("1", "1e10", {2: 1, 3: 1}), (10**1.1, 100, 10**2.9)),
    ],
)
def test_roulette_gives_the_quantiles_of_its_histogram(question, entry, values):
    assert read_entry("roulette", entry, question).answer.values == pytest.approx(values)


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        (roulette("0", "10", {}), "Place your chips"),
        (roulette("0", "10", {4: 20}), "at least two bins"),
        (roulette("0", "10", {4: 2.5, 5: 1}), "whole number"),
        (roulette("0", "10", {4: -1, 5: 1}), "whole number"),
        (roulette("10", "10", {4: 1, 5: 1}), "must be above 10"),
    ],
)
def test_roulette_without_a_fit_gives_a_plain_reason(entry, words):
    (problem,) = read_entry("roulette", entry, CHANGE).problems.values()
    assert words in problem


@pytest.mark.parametrize(
    ("method", "answer"),
    [("quantiles", Quantiles(LEVELS, (1e-7, 1.125, 100 / 3))), ("beta", Beta(0.1, 1 / 3))],
)
def test_an_imported_answer_is_spelled_out_exactly(method, answer):
    assert read_entry(method, entry_for(answer), SHARE).answer == answer


TEXTS = st.floats().map(repr) | st.integers(0, 100).map(str) | st.text("1.,e-% ²", max_size=4)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.sampled_from([SHARE, CHANGE, MASS, DOSE]), st.data())
def test_any_typing_gives_a_valid_answer_or_a_problem(question, data):
    entry = data.draw(st.fixed_dictionaries(dict.fromkeys(field_names(question), TEXTS)))
    for method in ("quantiles", "beta", "four_step", "roulette"):
        reading = read_entry(method, entry, question)
        assert (reading.answer is None) == bool(reading.problems)
        assert all(map(math.isfinite, reading.numbers.values()))
