import statistics

from readbudget import cell, h, handler, mount, step
from support import passing, rows, totals


def test_lines_charge_the_standard_librarys_reads_to_the_users_line():
    def test():
        numbers = cell([3, 1, 2])

        def middle():
            first = numbers.get()[0]
            return first + statistics.median(numbers.get())

        yield step.action(handler(middle))

    lines = passing(test, lines=True).lines
    assert sorted((text.strip(), count) for text, count in rows(lines, "text", "accesses")) == [
        ("first = numbers.get()[0]", 1 + 1),
        ("return first + statistics.median(numbers.get())", 1 + 3),
    ]


def test_lines_add_up_with_builtins_and_validators():
    def test():
        numbers = cell([1, 2], validate=lambda view: min(view) > 0)
        mount(h("ul", numbers.map(str)))
        yield step.action(handler(numbers.set), [3])

    report = passing(test, lines=True)
    assert report.lines.groupby("interval", observed=True)["accesses"].sum().tolist() == totals(report) == [8, 5]
    assert all(source.startswith("test_lines.py:") for source in report.lines["source"])
