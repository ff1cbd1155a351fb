"""Random chains of operators, against plain Python, while the list and the demand for them change at random."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from readbudget import Abort, cell, computed, effect, handler, snapshot, step
from readbudget.reactive.engine.gates import Gate
from readbudget.reactive.operators import ordered
from readbudget.reactive.store import Feed
from support import check_invariants, examples, passing

POISON = 13


def qty(row):
    if row["qty"] == POISON:
        raise LookupError(row["id"])
    return row["qty"]


def odd(row):
    return qty(row) % 2


def third(row):
    return qty(row) % 3


def doubled(row):
    return {"id": row["id"], "qty": qty(row) * 2 % 7}


def repeated(row):
    return [row] * third(row)


def with_nan(row):
    return math.nan if qty(row) == 6 else qty(row)


def mixed(row):
    return "five" if qty(row) == 5 and row["id"] % 4 == 0 else qty(row)


def grouped(rows, key):
    groups = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups


def by_group(rows, key, total):
    return {name: total(group) for name, group in grouped(rows, key).items()}


def joined(source):
    sizes = source.group_by(third).count()
    return source.map(lambda row: {"id": row["id"], "qty": sizes.lookup(third(row)).get() % 7})


LINKS = [
    (joined, lambda v: [{"id": r["id"], "qty": len(grouped(v, third)[third(r)]) % 7} for r in v]),
    (lambda s: s.map(doubled), lambda v: [doubled(r) for r in v]),
    (lambda s: s.map(lambda r: r), list),
    (lambda s: s.filter(odd), lambda v: [r for r in v if odd(r)]),
    (lambda s: s.flat_map(repeated), lambda v: [x for r in v for x in repeated(r)]),
    (lambda s: s.sort_by(third), lambda v: sorted(v, key=third)),
    (lambda s: s.sort_by(third, reverse=True), lambda v: sorted(v, key=third, reverse=True)),
    (lambda s: s.sort_by(lambda r: (odd(r), -r["id"])), lambda v: sorted(v, key=lambda r: (odd(r), -r["id"]))),
    (lambda s: s.sort_by(with_nan), lambda v: sorted(v, key=with_nan)),
    (lambda s: s.sort_by(mixed), lambda v: sorted(v, key=mixed)),
    (lambda s: s.group_by(odd).lookup(1), lambda v: grouped(v, odd).get(1, [])),
    (lambda s: computed(lambda: s.get()[1:]), lambda v: v[1:]),
    (lambda s: computed(s.get), list),
]
ENDS = [
    *LINKS,
    (lambda s: s.group_by(third), lambda v: grouped(v, third)),
    (lambda s: s.key_by(qty), lambda v: {qty(r): r for r in v}),
    (lambda s: s.key_by(third).lookup(2), lambda v: {third(r): r for r in v}.get(2)),
    (lambda s: s.group_by(third).count(), lambda v: by_group(v, third, len)),
    (lambda s: s.group_by(third).count(odd), lambda v: by_group(v, third, lambda g: sum(map(odd, g)))),
    (lambda s: s.group_by(odd).sum(qty), lambda v: by_group(v, odd, lambda g: sum(map(qty, g)))),
    (lambda s: s.group_by(odd).sum(mixed), lambda v: by_group(v, odd, lambda g: sum(map(mixed, g)))),
    (lambda s: s.group_by(odd).min(third), lambda v: by_group(v, odd, lambda g: min(g, key=third))),
    (lambda s: s.group_by(odd).max(with_nan), lambda v: by_group(v, odd, lambda g: max(g, key=with_nan))),
    (lambda s: s.map(qty).group_by(bool).max(), lambda v: by_group(list(map(qty, v)), bool, max)),
    (lambda s: s.group_by(third).sum(qty).lookup(2), lambda v: sum(map(qty, grouped(v, third).get(2, [])))),
    (lambda s: s.group_by(qty).min(odd).lookup(3), lambda v: grouped(v, qty).get(3, [None])[0]),
    (lambda s: s.count(), len),
    (lambda s: s.count(odd), lambda v: sum(map(odd, v))),
    (lambda s: s.sum(qty), lambda v: sum(map(qty, v))),
    (lambda s: s.map(qty).sum(lambda n: n / 10), lambda v: math.fsum([qty(r) / 10 for r in v]) if v else 0),
    (lambda s: s.map(qty).max(), lambda v: max(map(qty, v), default=None)),
    (lambda s: s.min(third), lambda v: min(v, key=third, default=None)),
    (lambda s: s.max(third), lambda v: max(v, key=third, default=None)),
    (lambda s: s.min(with_nan), lambda v: min(v, key=with_nan, default=None)),
]


NUMBER = st.integers(0, 98)
QTY = st.integers(0, 6)
NEW_ROW = st.tuples(st.integers(0, 999), QTY)
KINDS = ["field"] * 4 + ["insert"] * 3 + ["delete", "delete", "twice", "move", "swap", "shuffle", "replace", "cure"]
EDIT = st.tuples(
    st.sampled_from(KINDS),
    NUMBER,
    NUMBER,
    st.sampled_from([*range(7)] * 4 + [POISON]),
    st.builds(
        lambda row, count: [(row[0] + n, (row[1] + n) % 7) for n in range(count)],
        NEW_ROW,
        st.sampled_from([1, 1, 1, 9]),
    ),
)
SELDOM = st.sampled_from([False] * 5 + [True])
STEP = st.fixed_dictionaries(
    {
        "edits": st.lists(EDIT, min_size=1, max_size=3),
        "peeks": SELDOM,  # reads the first chain between its edits
        "aborts": SELDOM,
        "conflicts": st.sampled_from([0, 0, 0, 2]),
        "toggles": st.sets(st.integers(0, 3), max_size=1),  # the chains that come into demand, or go out of it
    }
)
CHAIN = st.builds(lambda links, end: [*links, end], st.lists(st.sampled_from(LINKS), max_size=2), st.sampled_from(ENDS))


def editor(kind, i, j, value, fresh):
    def edit(rows, replace):
        new = [{"id": number, "qty": amount} for number, amount in fresh]
        if kind == "insert" or not rows:
            rows[i % (len(rows) + 1) : i % (len(rows) + 1)] = new
            return
        a, b = i % len(rows), j % len(rows)
        if kind == "field":
            rows[a]["qty"] = value
        elif kind == "delete":
            del rows[a : a + len(fresh)]
        elif kind == "twice":
            rows.insert(a, rows[b])
        elif kind == "move":
            rows.insert(a, rows.pop(b))
        elif kind == "swap":
            rows[a], rows[b] = rows[b], rows[a]
        elif kind == "shuffle":
            rows.sort(key=lambda row: row["id"] * (i + 1) % 101)
        elif kind == "replace":
            replace([*rows[a:], *new, *rows[:b]][:20])
        else:
            for row in rows:
                row["qty"] %= POISON

    return edit


def outcome(read):
    try:
        return repr(read())
    except (LookupError, TypeError) as error:
        return type(error).__name__


@pytest.mark.parametrize("in_bulk", [False, True])
@examples(20)
@given(
    st.lists(CHAIN, min_size=4, max_size=4),
    st.lists(QTY, min_size=8, max_size=8),
    st.lists(STEP, min_size=8, max_size=25),
)
def test_chains_equal_plain_python(in_bulk, chains, amounts, steps):
    with pytest.MonkeyPatch.context() as patch:
        if in_bulk:  # the paths that only great numbers of edits or lookups take
            patch.setattr(Feed, "MOST_WINDOWS", 1)
            patch.setattr(ordered, "_MOST_ONE_BY_ONE", 1)
            patch.setattr(Gate, "FEW", 0)
        check_chains(chains, amounts, steps)


def check_chains(chains, amounts, steps):
    model = [[{"id": number, "qty": amount} for number, amount in enumerate(amounts)]]

    def expected(chain):
        def value():
            result = model[0]
            for _, plain in chain:
                result = plain(result)
            return result

        return outcome(value)

    def test():
        rows, wanted, shown, outs = cell(model[0]), cell([True] * 4), {}, []

        def actual(index):
            return outcome(lambda: snapshot(outs[index].get()))

        for index, chain in enumerate(chains):
            outs.append(rows)
            for operator, _ in chain:
                outs[index] = operator(outs[index])
            effect(lambda index=index: shown.__setitem__(index, wanted.get()[index] and actual(index)))

        @handler
        def change(edits, peeks, aborted, demand):
            for edit in edits:
                edit(rows.get(), rows.set)
                if peeks:
                    actual(0)
            wanted.get()[:] = demand
            if aborted:
                raise Abort

        demand = [True] * 4
        for each in steps:
            edits, aborted = [editor(*edit) for edit in each["edits"]], each["aborts"]
            new_demand = [want != (index in each["toggles"]) for index, want in enumerate(demand)]
            yield step.action(
                change, edits, each["peeks"], aborted, new_demand, conflicts=0 if aborted else each["conflicts"]
            )
            if not aborted:
                demand = new_demand
                for edit in edits:
                    edit(model[0], lambda new: model.__setitem__(0, new))
            assert shown == {index: demand[index] and expected(chain) for index, chain in enumerate(chains)}
            check_invariants(*outs)
        for index, chain in enumerate(chains):
            assert actual(index) == expected(chain)

    passing(test)
