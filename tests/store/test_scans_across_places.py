"""One scan covers all of a document's rows, under whatever names they are stored."""

from readbudget import Runtime, cell, computed, effect


def test_rows_under_many_names_are_tracked_field_by_field():
    size, records = 3000, []

    def build():
        data = {f"p{at}": {"score": 1, "bonus": 1, "tags": [at]} for at in range(size)}
        players = cell(data | {"rules": {"score": 0, "bonus": 5}})
        scores = computed(lambda: sum(players.get()[f"p{at}"]["score"] for at in range(size)))
        effect(scores.get)
        effect(computed(lambda: players.get()["rules"]["bonus"]).get)
        return players, scores

    def reruns_after(name, field, value):
        records.clear()
        runtime.transact(lambda: players.get()[name].__setitem__(field, value))
        return [(each.accesses, each.dependencies) for each in records if each.kind == "computed"]

    with Runtime() as runtime:
        players, scores = runtime.transact(build)
        runtime.subscribe(records.append)
        for name in ("p3", "p50", "p2999"):
            assert reruns_after(name, "bonus", 2) == []
            assert reruns_after(name, "score", 2) == [(3 * size, 1 + 2 * size)]
        assert reruns_after("rules", "score", 1) == []
        assert reruns_after("rules", "bonus", 1) == [(3, 3)]
        assert runtime.transact(scores.get) == size + 3
