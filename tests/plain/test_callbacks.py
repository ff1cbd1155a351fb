"""Each call that a library makes into the user's code is an attempt."""

import asyncio
import contextlib

import flask
import ipywidgets
import pandas as pd
import pytest
import werkzeug.exceptions
import werkzeug.local
import werkzeug.utils

from readbudget.measurement.sites import NOWHERE
from readbudget.plain.counting import Count
from readbudget.plain.measuring import report_of
from support import rows


def counted(fn, *args, **options):
    with Count(callbacks=True, **options) as count:
        count.call(fn, args)
    return count


def attempts(count):
    """The name, parent's name and accesses of each callback."""
    found = rows(
        report_of(count, "outer", NOWHERE, None).attempts.fillna({"parent": 0}),
        "attempt",
        "action",
        "parent",
        "accesses",
    )
    names = {number: name.rpartition(".")[2] for number, name, _, _ in found}
    assert sum(each[3] for each in found) == count.total
    return [(names[number], names[parent], accesses) for number, _, parent, accesses in found[1:]]


def reads(n):
    for _ in range(n):
        pass


def button(*callbacks):
    made = ipywidgets.Button()
    for each in callbacks:
        made.on_click(each)
    return made


def test_a_callbacks_reads_are_its_own():
    def first(_):
        reads(3)
        inner.click()
        reads(4)

    inner = button(lambda _: reads(10))
    assert attempts(counted(button(first).click)) == [("first", "outer", 3 + 1 + 4), ("<lambda>", "first", 10)]


def test_calls_from_the_user_the_standard_library_and_pandas_are_not_callbacks():
    class Shown:
        def __repr__(self):
            return "shown"

        @property
        def size(self):
            return 1

    @contextlib.contextmanager
    def managed():
        yield

    def main():
        with managed():
            sorted([1], key=reads), pd.Series([1]).apply(reads), pd.Series([1]).map(lambda n: n)
        return flask.json.dumps([Shown()], default=lambda each: each.size), ipywidgets.Label(f"{Shown()}")

    assert attempts(counted(main)) == []


def test_a_property_is_no_callback_however_it_was_made():
    computed = property

    class Shown:
        @computed
        def size(self):
            return 1

        @werkzeug.utils.cached_property
        def weight(self):
            return 2

    proxy = werkzeug.local.LocalProxy(Shown, "size")
    assert attempts(counted(lambda: (proxy + 1, Shown().weight))) == []


def test_a_coroutine_is_one_attempt_however_it_interleaves():
    async def work(n):
        for _ in range(3):
            reads(n)
            await asyncio.sleep(0)

    async def both():
        await asyncio.gather(work(10), work(100))

    found = attempts(counted(lambda: asyncio.run(both())))
    assert found[1:] == [("work", "both", 3 * (1 + 10 + 1)), ("work", "both", 3 * (1 + 100 + 1))]


def fails(*_):
    raise KeyError("lost")


@pytest.mark.parametrize("callback", [fails, lambda _: {}["lost"]])
def test_an_error_that_the_framework_swallows_is_kept(callback):
    [(_, error)] = counted(button(callback).click).errors
    assert error.args == ("lost",)
    assert counted(button(callback).click, raises=LookupError).errors == []


def test_an_error_inside_another_callback_is_that_ones_business():
    inner = button(fails)
    assert counted(button(lambda _: inner.click()).click).errors == []


def test_an_error_that_the_users_code_catches_is_forgiven():
    def main():
        slider = ipywidgets.IntSlider()
        slider.observe(fails, "value")
        try:
            slider.value = 1
        except KeyError:
            return

    assert counted(main).errors == []


@pytest.mark.parametrize(("handled", "errors"), [(None, 1), (KeyError, 0), (500, 0), (ValueError, 1)])
def test_so_is_one_that_is_given_to_the_users_handler(handled, errors):
    app = flask.Flask(__name__)
    app.route("/")(fails)
    if handled:
        app.errorhandler(handled)(lambda error: "sorry")
    assert len(counted(app.test_client().get, "/").errors) == errors


def test_control_flow_is_not_an_error():
    def missing(_):
        raise werkzeug.exceptions.NotFound

    assert counted(button(missing).click).errors == []
