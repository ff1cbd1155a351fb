"""An error stays readable until it is dealt with, under the action that caused it."""

import asyncio
import re
from functools import partial

import pytest

from live.browser import Browser
from readbudget import cell, computed, edit_with_retry, h
from readbudget_ipy import show
from support import failures

ROOMY = {"total": 100}


def words(message):
    return re.sub(r"<[^>]*>", "", message["costs"])


@pytest.mark.parametrize("how", ["itself", "task", "render"])
def test_an_async_error_stands_under_the_click_that_started_it(how):
    go_on = []

    def pattern():
        divisor = cell(1)

        async def fail():
            return 1 / 0

        async def load():
            while not go_on:
                await asyncio.sleep(0.001)
            if how == "task":
                go_on.append(asyncio.create_task(fail()))
            else:
                await (fail() if how == "itself" else edit_with_retry(lambda: divisor.set(0)))

        return [h("button", "Load", on_click=load), h("input", value=cell("")), computed(lambda: 1 / divisor.get())]

    async def kernel():
        browser = Browser(show(pattern, read_budget=ROOMY))
        browser.click("Load")
        browser.type("input", "", "a")
        earlier = browser.page.report
        go_on.append(True)
        while "ZeroDivisionError" not in words(browser.messages[-1]):
            await asyncio.sleep(0.01)
        assert earlier.passed
        return browser

    browser = asyncio.run(asyncio.wait_for(kernel(), 60))
    said = words(browser.type("input", "a", "ab"))
    assert said.startswith("ERRORclick Load") and "ZeroDivisionError" in said and "WITHIN BUDGET" not in said
    assert failures(browser.page.report) == [("step 1", "error")]


def test_a_render_error_is_blamed_on_the_async_work_whose_edit_caused_it():
    go_on = []

    def pattern():
        divisor = cell(1)

        async def set_later(value):
            while not go_on:
                await asyncio.sleep(0.001)
            await edit_with_retry(lambda: divisor.set(divisor.get() * value))

        buttons = [h("button", f"Times {n}", on_click=partial(set_later, n)) for n in (1, 0, 2)]
        return [buttons, computed(lambda: 1 / divisor.get())]

    async def kernel():
        page = show(pattern)
        for n in (1, 0, 2):
            page.click(f"Times {n}")
        go_on.append(True)
        while page._run.busy:
            await asyncio.sleep(0.005)
        return page.report

    assert failures(asyncio.run(asyncio.wait_for(kernel(), 60))) == [("step 2", "error")]


def test_an_error_goes_when_it_is_dismissed_or_its_control_succeeds():
    def pattern():
        divisor = cell(0)
        return [h("button", "Go", on_click=lambda: print(1 / divisor.get())), h("input", type="number", value=divisor)]

    browser = Browser(show(pattern, read_budget=ROOMY))
    seen = browser.click("Go")["dismiss"]
    assert words(browser.click("Go")).count("ERRORclick Go") == 1
    browser.page.receive({"do": "dismiss", "up_to": seen})  # and not the one that came since
    assert "ZeroDivisionError" in words(browser.messages[-1])
    browser.page.receive({"do": "dismiss", "up_to": browser.messages[-1]["dismiss"]})
    assert "ZeroDivisionError" not in words(browser.messages[-1])
    browser.click("Go")
    assert "ZeroDivisionError" in words(browser.type("input", "0", "4"))
    said = words(browser.click("Go"))
    assert said.startswith("WITHIN BUDGET") and "Printed0.25" in said


def test_a_part_that_raised_is_marked_for_as_long_as_any_row_of_it_fails():
    def pattern():
        def row(item):
            return h("p", computed(lambda: 1 / item["n"]), h("button", "Mend", on_click=lambda: item.update(n=1)))

        return cell([{"n": 0}, {"n": 0}]).map(row)

    browser = Browser(show(pattern, read_budget=ROOMY))
    answer = browser.click("Mend", 0)
    assert words(answer).startswith("ERRORloading the page") and not answer["dismiss"]
    assert browser.page.saved_html().count("⚠ ZeroDivisionError") == 1
    assert words(browser.click("Mend", 1)).startswith("WITHIN BUDGET")


def test_an_interrupted_handler_stops_the_page_and_fails_its_report():
    def wait():
        raise KeyboardInterrupt

    browser = Browser(show(lambda: h("button", "Wait", on_click=wait), read_budget=ROOMY))
    for _ in range(2):
        said = words(browser.click("Wait"))
        assert "STOPPEDclick Wait" in said and "in wait" in said
    assert failures(browser.page.report) == [("step 1", "incomplete")]
