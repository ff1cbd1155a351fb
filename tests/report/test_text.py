import io
import sys

import pytest

from measurements import PRICE, SET_QTY, TOTAL, attempt, cart, costing, duet, interval, report, share, trial
from readbudget import cell, computed, handler, mount, patterntest, run, step
from readbudget.measurement.model import Action

read_budgets = {}
BUDGETS = {"initialization": {"total": 400, "per_run": 350}, "steps": {"total": 50}}


def text_of(*attempts, **limits):
    return str(report(trial(interval(share(*attempts))), budgets={"steps": limits}))


def test_a_whole_diagnostic():
    assert str(report(cart(), budgets=BUDGETS)).splitlines() == [
        "FAILED cart: 1 of 4 limits exceeded",
        "interval         total / limit            largest run / limit",
        "initialization   ███████░░│   302 / 400   301 / 350",
        "step 1 set_qty   █│████████   304 / 50    301                   failed",
        "1 passing assertion",
        "",
        "step 1: total 304 > limit 50. One expensive run:",
        "  301  cart.total, line 13, 1 run, because lines[*].qty changed",
        "    3  in 2 other actions",
    ]


@pytest.mark.parametrize(
    ("run", "budgets", "headline"),
    [
        (cart(), None, "PASSED cart: no budgets declared: measured only"),
        (cart(), {}, "PASSED cart: 0 limits enforced: measured only"),
        (trial(accounting=False), None, "PASSED cart: no budgets declared: not measured"),
        (cart(), {"steps": {"total": 304}}, "PASSED cart: 2 limits enforced"),
        (cart(expect_fail=("total",)), BUDGETS, "EXPECTED FAILURE cart: 1 of 4 limits exceeded, as expected (total)"),
        (trial(interval(share(problem=("error", "x")))), BUDGETS, "FAILED cart: 1 error, 3 limits enforced"),
    ],
)
def test_every_verdict_says_what_it_enforced(run, budgets, headline):
    assert str(report(run, budgets=budgets)).splitlines()[0] == headline


def test_many_cheap_runs_are_one_line_that_says_why():
    reruns = [attempt(PRICE, 1, cause="selected", changed=int(i < 2)) for i in range(1000)]
    text = text_of(*reruns, *[attempt(PRICE, 2, cause="first run")] * 3, total=50)
    assert "total 1,006 > limit 50. Many cheap runs:" in text
    assert "1,003 row runs of up to 2, 3 first builds, the rest because selected changed; 998 gave the same" in text


def test_per_run_blames_the_largest_body_not_the_largest_sum():
    text = text_of(attempt(SET_QTY, 500), *[attempt(PRICE, 1)] * 400, attempt(TOTAL, 9, cause="first run"), per_run=5)
    assert text.endswith(
        "One expensive run:\n    9  cart.total, line 13, 1 run, first build\n  900  in 2 other actions"
    )


def test_both_limits_name_both_culprits():
    text = text_of(*[attempt(PRICE, 1)] * 400, attempt(TOTAL, 9), total=50, per_run=5)
    assert "total 409 > limit 50, per_run 9 > limit 5. Many cheap runs:" in text
    assert "400  price" in text and "9  cart.total" in text


def test_runs_that_each_break_the_total_are_not_called_cheap():
    assert "Several expensive runs" in text_of(*[attempt(TOTAL, 1000)] * 14, total=50)


def test_a_shortened_list_accounts_for_every_access():
    actions = [Action(f"a{i}", "computed", "", 1, "") for i in range(200)]
    run = trial(interval(share(*[attempt(i, 3) for i in range(200)])), actions=actions)
    assert str(report(run, budgets=BUDGETS)).endswith("585  in 195 other actions")


def test_500_failing_steps_stay_short_and_hide_no_error():
    steps = [costing(60 + i, label=f"label {i % 40}") for i in range(500)]
    judged = report(trial(*steps, interval(share(problem=("error", "KeyError: 'qty'")))), budgets=BUDGETS)
    text = str(judged)
    assert len(text.splitlines()) < 40
    assert all(part in text for part in ("initialization", "total 559 > limit 50", "KeyError", "461 more failures"))
    assert judged.text(verbose=True).count("> limit 50") == 500


def test_participants_are_named():
    each = str(report(duet(), budgets={"aggregate": "each", "steps": {"total": 10}}))
    assert "step 1, alice: total 11 > limit 10" in each
    summed = str(report(duet(), budgets={"aggregate": "sum", "steps": {"total": 20}}))
    assert "step 1, all participants: total 21 > limit 20" in summed
    assert "20  2 participants: cart.total, line 13, 2 runs of 10" in summed


def test_undemanded_computeds_and_notes_are_shown():
    text = str(report(cart(undemanded=[PRICE]), notes=["A note."]))
    assert text.endswith("Never demanded, so no budget covers: price (line 9).\n\nA note.")


def test_a_label_cannot_forge_a_line_or_a_terminal_escape():
    text = str(report(trial(costing(60, label="\nPASSED \x1b[2J")), budgets=BUDGETS))
    assert "\nPASSED" not in text and "\x1b" not in text


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_it_prints_where_the_bars_cannot_be_encoded(monkeypatch, encoding):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding))
    print(report(cart(name="加"), budgets=BUDGETS), flush=True)
    assert b"#######..|   302 / 400" in sys.stdout.buffer.getvalue()


def test_an_expected_failure_reads_alike_however_it_was_expected():
    named = report(cart(expect_fail=("total",)), budgets=BUDGETS)
    assert str(report(cart(), budgets=BUDGETS).expecting_excess()) == str(named)
    assert "failed" not in str(named).lower() and "PASSED" not in str(named)


def test_a_chain_of_computeds_is_followed_to_the_cell_that_was_written():
    @patterntest
    def chain():
        region, year, rows = cell("n", name="region"), cell(1, name="year"), cell([1, 2, 3], name="rows")
        key = computed(lambda: {"id": region.get().upper()}, name="app.key")
        query = computed(lambda: key.get()["id"] + "?", name="query")
        recent = computed(lambda: year.get() > 0, name="recent")
        mount(computed(lambda: (query.get(), recent.get(), sum(rows.get())), name="chart"))
        yield step.action(handler(lambda: (year.set(2), region.set("s"))))

    judged = run(chain).judge({"steps": {"total": 0}})
    assert "1 run, because query changed (after a write to region)" in str(judged)
    first = judged.actions.query("interval == 'step 1'").set_index("action")["first_cause"]
    assert list(first[["app.key", "query", "chart", "recent"]]) == ["region"] * 3 + ["year"]


def test_an_interval_is_found_by_the_title_that_the_table_gives_it():
    assert report(cart())["step 1 set_qty"].equals(report(cart())["step 1"])


def test_ui_that_was_never_mounted_gets_a_note():
    assert "Never mounted, so no budget covers: <p> (line 3)." in str(report(cart(unmounted=["<p> (line 3)"])))


def test_a_computed_can_be_meant_to_go_unread():
    @patterntest
    def spare():
        numbers = cell([1])
        computed(lambda: 1, name="meant").allow_undemanded()
        numbers.map(str, name="also_meant").allow_undemanded()
        computed(lambda: 2, name="forgotten")
        yield step.settle()

    text = str(run(spare))
    assert "no budget covers: forgotten" in text and "meant" not in text


def test_lines_are_headed_by_their_own_function():
    def helper(numbers):
        return sum(number for number in numbers)

    @patterntest
    def adding():
        numbers = cell([1, 2])
        mount(computed(lambda: helper(numbers.get())))
        yield step.settle()

    assert "own_function.helper, in test_text.py" in str(run(adding, lines=True))
