import pandas as pd
import pytest

from measurements import RENDER, TOTAL, attempt, cart, duet, interval, report, share, trial
from readbudget.report.report import Report

FRAMES = ("attempts", "intervals", "actions", "failures", "lines")


def test_attempts_are_in_starting_order_with_their_own_time():
    def nested(who):
        inner = attempt(TOTAL, 5, attempt=3, parent=2, seconds=1.0, changed=0)
        middle = attempt(TOTAL, 1, attempt=2, parent=1, seconds=3.0)
        return share(inner, middle, attempt(RENDER, 1, attempt=1, seconds=7.0), who=who)

    frame = report(trial(interval(nested("a"), nested("b")))).attempts
    assert list(frame["participant"]) == list("aaabbb")
    assert list(frame["attempt"]) == [1, 2, 3] * 2
    assert list(frame["parent"]) == [pd.NA, 1, 2] * 2
    assert list(frame["seconds"]) == [4.0, 2.0, 1.0] * 2
    assert list(frame["changed"]) == [True, True, False] * 2


def test_each_test_has_its_own_actions():
    other = cart(name="other")
    other.actions = [action._replace(name="x") for action in other.actions]
    frame = report(cart(), other).attempts
    assert set(frame.query("test == 'other'")["action"]) == {"x"}
    assert "x" not in set(frame.query("test == 'cart'")["action"])


def test_the_frames_agree():
    judged = report(cart(), duet(), budgets={"aggregate": "sum", "steps": {"total": 20}})
    place = ["test", "participant", "interval"]
    totals = judged.intervals.query("attempts > 0").groupby(place)["total"].sum()
    for frame in (judged.attempts, judged.actions):
        assert frame.groupby(place)["accesses"].sum().to_dict() == totals.to_dict()
    assert list(judged.intervals.query("test == 'room'")["status"]) == ["passed", "passed", "failed", "failed"]


def test_absent_limits_are_na_and_large_ones_are_exact():
    frame = report(cart(), budgets={"steps": {"total": 2**53 - 1}}).intervals
    assert list(frame["total_limit"]) == [pd.NA, 2**53 - 1, 2**53 - 1]


def test_an_unmeasured_test_has_no_counts_rather_than_zeros():
    assert report(trial(accounting=False)).intervals["total"].isna().all()


@pytest.mark.parametrize("name", FRAMES)
def test_an_empty_frame_has_the_same_columns_and_types(name):
    full = report(cart(), budgets={"steps": {"total": 0}})
    assert getattr(Report.merge([]), name).dtypes.equals(getattr(full, name).dtypes)


def test_a_failures_message_stands_alone():
    message = report(cart(), budgets={"steps": {"total": 50}}).failures["message"].item()
    assert message.startswith("cart, step 1: total 304 > limit 50. One expensive run:\n  301  cart.total, line 13")


def test_selecting_by_interval_or_label():
    measured = report(cart(), duet())
    measured.attempts["accesses"] = 0
    assert list(measured.frames) == ["initialization", "step 1", "step 2"]
    assert measured["step 1"].equals(measured.frames["step 1"])
    assert list(measured["set_qty"]["accesses"]) == [2, 301, 1]
    assert report(trial()).frames["initialization"].empty
    with pytest.raises(KeyError, match="Did you mean 'set_qty'"):
        measured["setqty"]


def test_a_long_log_keeps_every_value_with_its_attempt():
    frame = report(trial(interval(share(*[attempt(TOTAL, i, cause=f"c{i // 7}") for i in range(5000)])))).attempts
    assert list(frame["accesses"]) == list(range(5000))
    assert list(frame["cause"]) == [f"c{i // 7}" for i in range(5000)]
