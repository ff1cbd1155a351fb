"""Random concurrent edits by several participants, against running the confirmed commits one after another."""

import copy
import random

import pytest

from readbudget import computed, effect, h, handler, mount, shared, snapshot, step
from readbudget.reactive.engine.transactions import Transaction
from support import passing

INITIAL = {"rows": [{"n": 0, "tags": []} for _ in range(4)], "table": {"a": 1}, "members": {1}, "total": 0}


def random_edit(rng, name):
    i, j, key, value = rng.randrange(9), rng.randrange(9), rng.choice("abcde"), rng.randrange(3)
    kind = rng.choice(
        [
            "set",
            "set",
            "add",
            "tag",
            "append",
            "remove",
            "put",
            "put",
            "drop",
            "clear",
            "link",
            "through",
            "branch",
            "member",
            "count",
        ]
    )

    def edit(data, total):
        rows, table = data["rows"], data["table"]
        if kind == "put":
            table[key] = value
        elif kind == "drop":
            table.pop(key, None)
        elif kind == "clear":
            table.clear()
        elif kind == "count":
            data["total"] = "".join(table)
        elif kind == "member":
            data["members"].symmetric_difference_update({value})
        elif kind == "append" or not rows:
            rows.append({"n": value, "tags": [name]})
        elif kind == "set":
            rows[i % len(rows)]["n"] = value
        elif kind == "add":
            rows[i % len(rows)]["n"] += rows[j % len(rows)]["n"] + 1
        elif kind == "tag":
            rows[i % len(rows)]["tags"].append(name)
        elif kind == "remove":
            del rows[i % len(rows)]
        elif kind == "link":
            rows.append(rows[i % len(rows)])
        elif kind == "through":
            data["total"] = total()
        else:
            before = total()
            del rows[i % len(rows)]
            data["total"] = before

    return edit


def described(data):
    """With the order of keys, and which rows are the same object."""
    rows = data["rows"]
    same = [next(at for at, other in enumerate(rows) if other is row) for row in rows]
    return repr({**data, "members": sorted(data["members"])}), same


def play(seed, confirmed):
    rng = random.Random(seed)
    names = [f"p{number}" for number in range(rng.randint(2, 5))]
    rounds = [{name: random_edit(rng, name) for name in names} for _ in range(15)]
    states = {name: [] for name in names}
    latest = {}

    def test(me):
        data = shared("data", INITIAL)
        total = computed(lambda: data.get()["rows"]).sum(lambda row: row["n"])
        mount(h("p", total))
        effect(lambda: latest.__setitem__(me, snapshot(data.get())))
        act = handler(lambda edit: edit(data.get(), total.get))
        for edits in rounds:
            yield step.action(act, edits[me])
            states[me].append(described(latest[me]))
            assert total.get() == sum(row["n"] for row in latest[me]["rows"])

    confirmed.clear()
    return passing(test, participants=names), states, len(names)


@pytest.mark.parametrize("seed", range(60))
def test_replicas_equal_the_confirmed_commits_in_order(seed, monkeypatch):
    confirmed = []
    confirm = Transaction.confirm

    def spy(transaction):
        if transaction.kind == "event":
            confirmed.append(transaction.job.fn.args[0])
        confirm(transaction)

    monkeypatch.setattr(Transaction, "confirm", spy)
    report, states, count = play(seed, confirmed)

    assert len(set(confirmed)) == len(confirmed) == 15 * count
    model, expected = copy.deepcopy(INITIAL), []
    for number, edit in enumerate(confirmed, 1):
        edit(model, lambda: sum(row["n"] for row in model["rows"]))
        if number % count == 0:
            expected.append(described(model))
    assert all(own == expected for own in states.values())

    again, _, _ = play(seed, confirmed)
    assert again.attempts.drop(columns="seconds").equals(report.attempts.drop(columns="seconds"))
