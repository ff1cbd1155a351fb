"""Source text that several tests and benchmarks run."""

CART = """
@patterntest
def cart(n=100):
    lines = cell([{"price": 2, "qty": 1} for _ in range(n)], name="lines")

    @computed
    def total():
        return sum(line["price"] * line["qty"] for line in lines.get())

    @handler
    def set_qty(index, qty):
        lines.get()[index]["qty"] = qty

    mount(h("p", "Total: ", total))
    yield step.action(set_qty, 0, 5)
    yield step.assertion(lambda: total.get() == 2 * n + 8)
"""
"""Its intervals cost 302, 304 and 1."""
