"""The figures that the tour and the docs quote for the lunch poll."""

from pathlib import Path

import pytest

from readbudget import mount, patterntest, run, shared, step, text

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
VOTERS = {74: 8, 296: 24, 1184: 87}


@pytest.fixture
def lunch_poll(monkeypatch):
    monkeypatch.syspath_prepend(NOTEBOOKS)
    import lunch_poll

    return lunch_poll


def action_costs(test, n):
    report = run(test, params={"n": n})
    assert report.passed, report
    assert report.intervals["label"].tolist().count("card is right") == 3
    return report.intervals.set_index("label")["total"][["cast", "change", "withdraw"]].tolist()


@pytest.mark.parametrize(("n", "voters"), VOTERS.items())
def test_the_sample_has_one_vote_at_most_for_each_voter_and_option(lunch_poll, n, voters):
    roster, votes = lunch_poll.sample(n)
    assert len(roster) == voters
    assert len(votes) == len({(vote["voter"], vote["option"]) for vote in votes}) == n
    assert len({vote["option"] for vote in votes}) == 14


@pytest.mark.parametrize("n", VOTERS)
def test_operators_cost_the_same_at_any_size(lunch_poll, n):
    assert action_costs(lunch_poll.with_operators, n) == [23, 16, 10]


@pytest.mark.parametrize(("n", "change"), [(74, 546), (296, 2454), (1184, 15_027)])
def test_scans_give_the_same_cards_at_a_growing_cost(lunch_poll, n, change):
    assert action_costs(lunch_poll.with_scans, n)[1] == change


@pytest.mark.parametrize("make_poll", ["scanning_poll", "indexed_poll"])
def test_five_people_vote_at_once(lunch_poll, make_poll):
    roster, votes = lunch_poll.sample(74, undecided=5)
    five = [person["id"] for person in roster[-5:]]
    late = [{"voter": voter, "option": "Pho", "colour": "red"} for voter in five]
    expected = lunch_poll.expected_text("Pho", roster, votes + late)

    @patterntest(participants=five)
    def together(me):
        poll = getattr(lunch_poll, make_poll)(shared("roster", roster), shared("votes", votes))
        mount(poll.page())
        yield step.action(poll.cast, me, "Pho", "green")
        yield step.action(poll.change, me, "Pho", "red")
        yield step.assertion(lambda: text(poll.cards["Pho"]) == expected)

    report = run(together)
    assert report.passed, report
    assert "conflict" in set(report["cast"]["outcome"])
    assert "conflict" not in set(report["change"]["outcome"])


@pytest.mark.parametrize(("poll", "within"), [("scanning_poll", False), ("indexed_poll", True)])
def test_the_page_can_be_clicked(lunch_poll, poll, within):
    @patterntest
    def voting():
        page = mount(lunch_poll.voting_page(getattr(lunch_poll, poll), 74))
        yield step.fill("Option", "Pizza")
        yield step.click("Cast")
        yield step.fill("Colour", "red")
        yield step.click("Change")
        yield step.assertion(lambda: text(page).count("Voter 8") == 1)
        yield step.click("Withdraw")
        yield step.assertion(lambda: "Voter 8" not in text(page))

    report = run(voting)
    assert report.passed, report
    assert report.judge(lunch_poll.read_budgets).passed == within
