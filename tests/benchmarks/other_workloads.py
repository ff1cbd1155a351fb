"""Workloads of other shapes than those that the engine is tuned on. They show what the tuned ones are worth."""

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


OTHER_SCANS = {"join, after an append": (join, 5000), "sorting a dict's items": (leaders, 5000)}
OTHER_GRAPHS = {"tree of sums": (tree, 4096), "selection": (selection, 1000)}
