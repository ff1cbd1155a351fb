"""Random chains of operators, against plain Python, while the list and the demand for them change at random."""

import math
import random

import pytest

from readbudget import Abort, cell, computed, effect, handler, snapshot, step
from readbudget.reactive.operators import ordered
from readbudget.reactive.store import Feed
from support import check_invariants, passing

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


LINKS = [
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
    (lambda s: s.count(), len),
    (lambda s: s.count(odd), lambda v: sum(map(odd, v))),
    (lambda s: s.sum(qty), lambda v: sum(map(qty, v))),
    (lambda s: s.map(qty).sum(lambda n: n / 10), lambda v: math.fsum([qty(r) / 10 for r in v]) if v else 0),
    (lambda s: s.map(qty).max(), lambda v: max(map(qty, v), default=None)),
    (lambda s: s.min(third), lambda v: min(v, key=third, default=None)),
    (lambda s: s.max(third), lambda v: max(v, key=third, default=None)),
    (lambda s: s.min(with_nan), lambda v: min(v, key=with_nan, default=None)),
]


def random_edit(rng):
    i, j, value = rng.randrange(99), rng.randrange(99), POISON if rng.random() < 0.02 else rng.randrange(7)
    fresh = [(rng.randrange(1000), rng.randrange(7)) for _ in range(rng.choice([1, 1, 1, 9]))]
    order = rng.random()
    kind = rng.choice(
        ["field"] * 4 + ["insert"] * 3 + ["delete", "delete", "twice", "move", "swap", "shuffle", "replace", "cure"]
    )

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
            rows.sort(key=lambda row: row["id"] * order % 1)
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


@pytest.mark.parametrize("seed", range(150))
def test_chains_equal_plain_python(seed, monkeypatch):
    rng = random.Random(seed)
    if seed % 5 == 0:  # the paths that only great numbers of edits take
        monkeypatch.setattr(Feed, "MOST_WINDOWS", 1)
        monkeypatch.setattr(ordered, "_MOST_ONE_BY_ONE", 1)
    chains = [[*rng.choices(LINKS, k=rng.randrange(3)), rng.choice(ENDS)] for _ in range(4)]
    model = [[{"id": number, "qty": rng.randrange(7)} for number in range(8)]]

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
        def change(edits, peek, aborted, demand):
            for edit in edits:
                edit(rows.get(), rows.set)
                if peek is not None:
                    actual(peek)
            wanted.get()[:] = demand
            if aborted:
                raise Abort

        demand = [True] * 4
        for _ in range(25):
            edits = [random_edit(rng) for _ in range(rng.choice([1, 1, 3]))]
            aborted, conflicts = rng.random() < 0.15, rng.choice([0, 0, 0, 2])
            new_demand = [want != (rng.random() < 0.15) for want in demand]
            yield step.action(change, edits, rng.choice([None, None, 0]), aborted, new_demand, conflicts=conflicts)
            if not aborted:
                demand = new_demand
                for edit in edits:
                    edit(model[0], lambda new: model.__setitem__(0, new))
            assert shown == {index: demand[index] and expected(chain) for index, chain in enumerate(chains)}
            check_invariants(*outs)
        for index, chain in enumerate(chains):
            assert actual(index) == expected(chain)

    passing(test)
