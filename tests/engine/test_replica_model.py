"""Random concurrent edits by several participants, against running the confirmed commits one after another."""

import copy

from hypothesis import given
from hypothesis import strategies as st

from readbudget import computed, effect, h, handler, mount, shared, snapshot, step
from support import examples, passing

INITIAL = {"rows": [{"n": 0, "tags": []} for _ in range(4)], "table": {"a": 1}, "members": {1}, "total": 0}


KINDS = "set set add tag append remove put put drop clear link through branch member count".split()  # noqa: SIM905
EDIT = st.tuples(
    st.sampled_from(KINDS), st.integers(0, 8), st.integers(0, 8), st.sampled_from("abcde"), st.integers(0, 2)
)
# In each round, every participant makes one edit.
ROUNDS = st.integers(2, 5).flatmap(lambda count: st.lists(st.tuples(*[EDIT] * count), min_size=3, max_size=15))


def editor(name, kind, i, j, key, value):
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


def play(plan):
    names = [f"p{number}" for number in range(len(plan[0]))]
    rounds = [{name: editor(name, *edit) for name, edit in zip(names, edits, strict=True)} for edits in plan]
    states = {name: [] for name in names}
    latest, ran = {}, []

    def test(me):
        data = shared("data", INITIAL)
        total = computed(lambda: data.get()["rows"]).sum(lambda row: row["n"])
        mount(h("p", total))
        effect(lambda: latest.__setitem__(me, snapshot(data.get())))

        @handler
        def act(edit):
            ran.append(edit)
            edit(data.get(), total.get)

        for edits in rounds:
            yield step.action(act, edits[me])
            states[me].append(described(latest[me]))
            assert total.get() == sum(row["n"] for row in latest[me]["rows"])

    report = passing(test, participants=names)
    confirmed = list(dict.fromkeys(reversed(ran)))[::-1]  # an edit's last try is the one that was confirmed
    return report, states, confirmed


@examples(20)
@given(ROUNDS)
def test_replicas_equal_the_confirmed_commits_in_order(plan):
    report, states, confirmed = play(plan)
    count = len(plan[0])

    assert len(confirmed) == len(plan) * count
    model, expected = copy.deepcopy(INITIAL), []
    for number, edit in enumerate(confirmed, 1):
        edit(model, lambda: sum(row["n"] for row in model["rows"]))
        if number % count == 0:
            expected.append(described(model))
    assert all(own == expected for own in states.values())

    again, _, _ = play(plan)
    assert again.attempts.drop(columns="seconds").equals(report.attempts.drop(columns="seconds"))
