"""Workloads of other shapes than those that the engine is tuned on. They show what the tuned ones are worth."""

import random

from workloads import watch


def join(size):
    """Each shipment looks its depot up in a dict, and sums a list of parcels. An edit adds a shipment."""

    def build(kit):
        depots, _ = kit.cell({f"d{index}": {"rate": index % 5 + 0.5} for index in range(50)})
        shipments, _ = kit.cell([{"depot": f"d{index % 50}", "parcels": [1, index % 4, 2]} for index in range(size)])

        def cost():
            table = depots()
            return sum(table.get(each["depot"])["rate"] * sum(each["parcels"]) for each in shipments())

        def edit(index):
            shipments().append({"depot": "d7", "parcels": [index + 1]})

        return edit, watch(kit, [kit.computed(cost)])

    return build


def leaders(size):
    """The best three of a dict of players, found by sorting its items."""

    def build(kit):
        players, _ = kit.cell({f"p{index}": {"score": index * 7919 % size} for index in range(size)})

        def best():
            return " ".join(name for name, _ in sorted(players().items(), key=lambda item: -item[1]["score"])[:3])

        def edit(index):
            players()[f"p{index}"]["score"] = size + index

        return edit, watch(kit, [kit.computed(best)])

    return build


def tree(size):
    """Float sums up a tree of four branches. An edit writes a tenth of the leaves."""

    def build(kit):
        leaves = [kit.cell(index / 2) for index in range(size)]
        level = [get for get, _ in leaves]
        while len(level) > 1:
            groups = [level[start : start + 4] for start in range(0, len(level), 4)]
            level = [kit.computed(lambda group=group: sum(get() for get in group)) for group in groups]

        def edit(index):
            for _, put in leaves[index % 10 :: 10]:
                put(index + 0.25)

        return edit, watch(kit, level)

    return build


def selection(size):
    """Every row asks whether it is the chosen one, and makes a label of that. Only two labels change."""

    def build(kit):
        chosen, put = kit.cell(-1)
        flags = [kit.computed(lambda at=at: chosen() == at) for at in range(size)]
        return put, watch(kit, [kit.computed(lambda flag=flag: "on" if flag() else "off") for flag in flags])

    return build


def random_layers(depth, fan_in):
    """Each computed sums `fan_in` of the layer before, which are chosen at random. An edit writes every cell."""

    def reader(sources):
        def total():
            value = 1
            for get in sources:
                value += get()
            return value % 1_000_003

        return total

    def of_width(width):
        def build(kit):
            choose = random.Random(0).sample
            cells = [kit.cell(index) for index in range(width)]
            layer = [get for get, _ in cells]
            for _ in range(depth):
                layer = [kit.computed(reader(choose(layer, fan_in))) for _ in range(width)]

            def edit(index):
                for offset, (_, put) in enumerate(cells):
                    put(index + offset + 1)

            return edit, watch(kit, layer)

        return build

    return of_width


OTHER_SCANS = {"join, after an append": (join, 5000), "sorting a dict's items": (leaders, 5000)}
OTHER_GRAPHS = {"tree of sums": (tree, 4096), "selection": (selection, 1000)}
RANDOM_LAYERS = {
    f"{depth} layers, fan-in {fan_in}": (random_layers(depth, fan_in), width)
    for width, depth, fan_in in ((30, 10, 1), (3, 50, 2), (5, 20, 2), (200, 3, 2), (50, 5, 3), (20, 20, 4), (30, 10, 8))
}
