import pytest

from measurements import costing, report, trial
from readbudget import UsageError, compare
from readbudget.budgets.tolerance import Tolerance
from readbudget.measurement.counters import Counts


@pytest.mark.parametrize(("before", "highest"), [(0, 0 + 20), (100, 100 + 20), (1000, 1000 + 50), (1019, 1019 + 50)])
def test_a_rise_is_beyond_both_5_percent_and_20_accesses(before, highest):
    def increased(after, **options):
        return compare(report(trial(costing(before))), report(trial(costing(after))), **options).increased

    assert Tolerance().ceiling(before) == highest
    assert not increased(highest, tolerance="5%,20") and increased(highest + 1, tolerance="5%,20")
    assert increased(before + 1)  # unless it is given a tolerance, a comparison has none


def test_a_tolerated_rise_is_still_shown():
    comparison = compare(report(trial(costing(3))), report(trial(costing(4))), tolerance="5%,20")
    assert str(comparison).startswith("WITHIN TOLERANCE") and "+1" in str(comparison)
    assert list(comparison.intervals["tolerated"]) == [False, True]


def test_a_fall_is_judged_by_the_same_margin():
    assert [Tolerance().fallen(Counts(1000), Counts(now)) for now in (950, 949)] == [[], ["accesses"]]


@pytest.mark.parametrize(("text", "margin"), [("29%", 29), ("2.5%", 2), ("50", 50), (" 5 %, 7", 7), (0, 0)])
def test_spellings(text, margin):
    tolerance = Tolerance.parse(text)
    assert tolerance.ceiling(100) == 100 + margin and Tolerance.parse(str(tolerance)) == tolerance


@pytest.mark.parametrize("text", ["", ",", "-1", "0.05", 0.05, "five", "1,000", True, None])
def test_anything_else_is_refused(text):
    with pytest.raises(UsageError, match="such as"):
        Tolerance.parse(text)
