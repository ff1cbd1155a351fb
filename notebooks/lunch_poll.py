"""A lunch poll, written twice: with nested scans and with operators. One script tests both.

Each of 14 options has a card with its tally by colour and its voters' names. A voter has at most
one vote for each option, and can cast, change and withdraw it.
"""

import math
from typing import NamedTuple

from readbudget import (
    Element,
    Handler,
    cell,
    computed,
    effect,
    h,
    handler,
    mount,
    patterntest,
    step,
    text,
)

OPTIONS = [
    *("Bagels", "Burgers", "Burritos", "Curry", "Dumplings", "Falafel", "Noodles"),
    *("Pasta", "Pho", "Pizza", "Salad", "Soup", "Sushi", "Tacos"),
]
COLOURS = ["green", "yellow", "red"]

# One pass over the 74 votes: the list, and each vote with one of its fields.
read_budgets = {"steps": {"total": 1 + 74 * 2}, "assertions": {}}


class Poll(NamedTuple):
    cards: dict[str, Element]
    cast: Handler  # (voter, option, colour)
    change: Handler  # (voter, option, colour)
    withdraw: Handler  # (voter, option)

    def page(self):
        return h("main", self.cards.values())


def scanning_poll(roster, votes):
    """Each card scans the votes, and scans the roster for each of its own."""

    def name_of(voter):
        return next(person["name"] for person in roster.get() if person["id"] == voter)

    def card(option):
        @computed
        def tally():
            colours = [vote["colour"] for vote in votes.get() if vote["option"] == option]
            return [h("b", colours.count(colour), f" {colour} ") for colour in COLOURS]

        @computed
        def names():
            own = [vote for vote in votes.get() if vote["option"] == option]
            return [name_tag(name_of(vote["voter"]), vote) for vote in own]

        return h("section", h("h2", option, ": "), h("p", tally), h("ul", names))

    def find(voter, option):
        own = (vote for vote in votes.get() if vote["option"] == option)
        return next((vote for vote in own if vote["voter"] == voter), None)

    return assemble(votes, card, find)


def indexed_poll(roster, votes):
    """Each card follows its own group of the votes, and looks each voter up."""
    people = roster.key_by(lambda person: person["id"], name="people")
    ballots = votes.key_by(lambda vote: (vote["voter"], vote["option"]), name="ballots")
    by_option = votes.group_by(lambda vote: vote["option"], name="by_option")
    # Build this one now, or the first click would pay for that.
    effect(lambda: ballots.get(), name="keep ballots")

    def name_of(voter):
        return people.lookup(voter).get()["name"]

    def card(option):
        own = by_option.lookup(option)
        by_colour = own.group_by(lambda vote: vote["colour"], name="by_colour")
        counts = {colour: by_colour.lookup(colour).count(name="tally") for colour in COLOURS}
        tally = [h("b", count, f" {colour} ") for colour, count in counts.items()]
        names = own.map(lambda vote: name_tag(name_of(vote["voter"]), vote), name="names")
        return h("section", h("h2", option, ": "), h("p", tally), h("ul", names))

    def find(voter, option):
        return ballots.lookup((voter, option)).get()

    return assemble(votes, card, find)


def name_tag(name, vote):
    return h("li", f"{name} ({vote['colour']}) ")


def assemble(votes, card, find):
    """The handlers are the same in both polls, apart from how they find a vote."""

    @handler
    def cast(voter, option, colour):
        if find(voter, option) is not None:
            raise ValueError(f"{voter} has already voted on {option}.")
        votes.get().append({"voter": voter, "option": option, "colour": colour})

    def existing(voter, option):
        if (vote := find(voter, option)) is None:
            raise ValueError(f"{voter} has not voted on {option}.")
        return vote

    @handler
    def change(voter, option, colour):
        existing(voter, option)["colour"] = colour

    @handler
    def withdraw(voter, option):
        votes.remove(existing(voter, option))

    return Poll({option: card(option) for option in OPTIONS}, cast, change, withdraw)


def sample(n, undecided=2):
    """A roster and `n` votes, as plain data. The last `undecided` people have not voted."""
    size = len(OPTIONS)
    people = math.ceil(n / size) + undecided
    roster = [{"id": f"voter{i}", "name": f"Voter {i}"} for i in range(1, people + 1)]
    votes = [
        {"voter": roster[i // size]["id"], "option": OPTIONS[i % size], "colour": COLOURS[i % 3]}
        for i in range(n)
    ]
    return roster, votes


def voting_page(make_poll, n):
    """The poll with `n` votes, and the controls of someone who has not voted yet."""
    roster, votes = sample(n)
    poll = make_poll(cell(roster, name="roster"), cell(votes, name="votes"))
    me, option, colour = roster[-1]["id"], cell(OPTIONS[0]), cell(COLOURS[0])

    def choice(label, chosen, values):
        return h("select", [h("option", value) for value in values], value=chosen, aria_label=label)

    def button(label, send, *choices):
        return h("button", label, on_click=lambda: send(me, *(each.get() for each in choices)))

    return h(
        "div",
        h("p", choice("Option", option, OPTIONS), choice("Colour", colour, COLOURS)),
        button("Cast", poll.cast.send, option, colour),
        button("Change", poll.change.send, option, colour),
        button("Withdraw", poll.withdraw.send, option),
        poll.page(),
    )


def expected_text(option, roster, votes):
    """What a card should say, worked out from plain data."""
    names = {person["id"]: person["name"] for person in roster}
    own = [vote for vote in votes if vote["option"] == option]
    colours = [vote["colour"] for vote in own]
    tally = "".join(f"{colours.count(colour)} {colour} " for colour in COLOURS)
    return f"{option}: {tally}" + "".join(f"{names[v['voter']]} ({v['colour']}) " for v in own)


def script(make_poll, n):
    """Cast, change and withdraw a vote with the page mounted, checking a card after each."""
    roster, votes = sample(n)
    poll = make_poll(cell(roster, name="roster"), cell(votes, name="votes"))
    mount(poll.page())

    def check(option, votes):
        expected = expected_text(option, roster, votes)
        return step.assertion(lambda: text(poll.cards[option]) == expected, label="card is right")

    late = {"voter": roster[-1]["id"], "option": "Pizza", "colour": "green"}
    yield step.action(poll.cast, late["voter"], "Pizza", "green")
    yield check("Pizza", [*votes, late])
    yield step.action(poll.change, late["voter"], "Pizza", "red")
    yield check("Pizza", [*votes, {**late, "colour": "red"}])
    yield step.action(poll.withdraw, votes[0]["voter"], votes[0]["option"])
    yield check(votes[0]["option"], votes[1:])


@patterntest(expect_fail="total")
def with_scans(n=74):
    yield from script(scanning_poll, n)


@patterntest
def with_operators(n=74):
    yield from script(indexed_poll, n)
