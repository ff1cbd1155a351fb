"""The workloads that are raced against the peers. See `kits` for their shape."""


def watch(kit, getters):
    seen = [None] * len(getters)

    def show(index, get):
        def effect():
            seen[index] = get()

        kit.effect(effect)

    for index, get in enumerate(getters):
        show(index, get)
    return seen.copy


def rescan(size):
    """One edit to one row, and a sum over two fields of every row."""
    data = [{"id": index, "price": index % 9, "qty": 1} for index in range(size)]

    def build(kit):
        rows, _ = kit.cell([row.copy() for row in data])

        def edit(index):
            rows()[index % size]["qty"] = index + 2

        return edit, watch(kit, [kit.computed(lambda: sum(row["price"] * row["qty"] for row in rows()))])

    return build


def nested_scans(size):
    """Fourteen computeds, each of which scans every vote."""

    def build(kit):
        votes, _ = kit.cell([{"option": index % 14, "weight": 1} for index in range(size)])

        def tally(option):
            return kit.computed(lambda: sum(vote["weight"] for vote in votes() if vote["option"] == option))

        def edit(index):
            votes()[0]["option"] = (index + 1) % 14

        return edit, watch(kit, [tally(option) for option in range(14)])

    return build


def wide(size):
    """One cell, read by many computeds, each with an effect."""

    def build(kit):
        get, put = kit.cell(0)
        getters = [kit.computed(lambda offset=offset: get() + offset) for offset in range(size)]
        return lambda index: put(index + 1), watch(kit, getters)

    return build


def deep(size):
    """A chain of computeds."""

    def build(kit):
        last, put = kit.cell(0)
        for _ in range(size):
            last = kit.computed(lambda before=last: before() + 1)
        return lambda index: put(index + 1), watch(kit, [last])

    return build


def layered(width):
    """Ten layers of computeds, each of which reads two of the layer before. An edit writes every cell."""

    def build(kit):
        cells = [kit.cell(index) for index in range(width)]
        layer = [get for get, _ in cells]
        for _ in range(10):
            pairs = zip(layer, layer[1:] + layer[:1], strict=True)
            layer = [kit.computed(lambda a=a, b=b: a() + b()) for a, b in pairs]

        def edit(index):
            for offset, (_, put) in enumerate(cells):
                put(index + offset + 1)

        return edit, watch(kit, layer)

    return build


def dynamic(size):
    """Computeds that each switch to another source at every edit."""

    def build(kit):
        turn, put = kit.cell(0)
        sources = [kit.cell(index)[0] for index in range(size)]
        getters = [kit.computed(lambda at=at: sources[(at + turn()) % size]()) for at in range(size)]
        return lambda index: put(index + 1), watch(kit, getters)

    return build


SCANS = {"rescan": (rescan, 100, 10_000), "nested scans": (nested_scans, 74, 1184)}
GRAPHS = {
    "wide": (wide, 100, 1000),
    "deep": (deep, 10, 100),
    "dynamic": (dynamic, 100, 1000),
}
LAYERS = {"10 layers in a ring": (layered, 10, 100)}
