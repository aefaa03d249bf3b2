import pytest

from calibration_engine.words import as_percent, counted, lettered, listed, percent


def test_only_one_is_singular():
    assert [counted(n, "seed") for n in (0, 1, 1200)] == ["0 seeds", "1 seed", "1,200 seeds"]


@pytest.mark.parametrize(
    ("words", "said"), [("A", "A"), ("ABC", "A, B and C"), ("ABCDE", "A, B and 3 others")]
)
def test_a_long_list_is_cut_short(words, said):
    assert listed(list(words), 3) == said


def test_percentages_show_no_rounding_error():
    assert (as_percent(0.07), as_percent(0.5), percent(0.95 - 0.05)) == ("7", "50", "90%")


def test_letters_go_on_past_z():
    assert list(map(lettered, (1, 26, 27, 702, 703))) == ["A", "Z", "AA", "ZZ", "AAA"]
