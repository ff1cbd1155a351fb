from dataclasses import dataclass

import pytest

from live.pages import todo
from readbudget import Abort, bind, cell, computed, effect, h, handler, mount, step, text
from support import failures, passing, report_of, totals


def message(test):
    report = report_of(test)
    assert [kind for _, kind in failures(report)] == ["error"], report
    return report.failures["message"].item()


@pytest.mark.parametrize("size", [3, 300])
def test_a_step_costs_what_the_app_does_at_any_size(size):
    def test():
        page = mount(todo(size))
        yield step.fill("Title", "milk")
        yield step.click("Add")
        yield step.click("milk")
        yield step.click("Remove", nth=1)
        yield step.assertion(lambda: text(page).endswith(f"milkRemove{size - 1} left"))

    report = passing(test)
    assert report.intervals["label"].tolist()[1:5] == ["fill Title", "click Add", "click milk", "click Remove"]
    assert totals(report)[1:5] == [
        1,  # the text box's render
        # The handler; the filter, the map and the count, each with its row; the list, the checkbox, the count, the box.
        2 + (2 + 1) + (2 + 1) + (2 + 1) + 2 + 1 + 1 + 1,
        1 + (2 + 1) + 1,  # the checkbox's render, the count with its row, and the count's render
        1 + 3 + 2,  # the handler, three operators, and the renders of the list and the count
    ]


def test_each_kind_of_control_gives_its_kind_of_value():
    seen = []

    def test():
        note, size, age, level, agreed = cell(""), cell(1), cell(0), cell(5), cell(False)
        mount(
            [
                h("label", "Note", h("textarea", value=note)),
                h("label", "Size", for_="size"),
                h("select", h("option", "Small", value=1), h("option", "Large", value=2), value=size, id="size"),
                h("input", type="number", value=age, placeholder="Age", on_change=seen.append),
                h("input", type="range", value=level, aria_label="Level"),
                h("input", type="checkbox", checked=agreed, aria_label="Agreed", on_change=seen.append),
            ]
        )
        yield step.fill("Note", "a\nb")
        yield step.fill("Size", "Large")
        yield step.fill("Age", "1.5")
        yield step.fill("Age", "40")
        yield step.fill("Level", 7)
        yield step.click("Agreed")
        seen.append([each.get() for each in (note, size, age, level, agreed)])
        yield step.fill("Agreed", False)

    passing(test)
    assert repr(seen) == repr([1.5, 40, True, ["a\nb", 2, 40, 7, True], False])


def test_radio_buttons_that_share_a_cell_set_it_to_their_values():
    told, sizes = [], ["small", "large"]

    def test():
        size = cell("small")
        buttons = {each: h("input", type="radio", value=each, checked=size, on_change=told.append) for each in sizes}
        mount(h("div", [h("label", button, name) for name, button in buttons.items()]))
        yield step.click("large")
        yield step.assertion(lambda: size.get() == "large")
        yield step.assertion(lambda: [each.props["checked"].get() for each in buttons.values()] == [False, True])

    passing(test)
    assert told == ["large"]


def test_a_checkbox_with_no_binding_remembers_its_state():
    seen = []

    def test():
        mount(h("input", type="checkbox", on_change=seen.append))
        return [step.click("input") for _ in range(3)]

    passing(test)
    assert seen == [True, False, True]


@pytest.mark.parametrize("kind", ["plain", "async", "preflight"])
def test_a_checkbox_does_not_remember_a_click_that_its_handler_refused(kind):
    seen = []

    def refuse(value):
        seen.append(value)
        if kind != "preflight":
            raise Abort
        return False

    async def refuse_later(value):
        refuse(value)

    def test():
        change = {"plain": refuse, "async": refuse_later, "preflight": handler(print, preflight=refuse)}[kind]
        mount(h("input", type="checkbox", on_change=change))
        return [step.click("input"), step.click("input")]

    passing(test)
    assert seen == [True, True]


def test_what_was_entered_in_a_row_does_not_pass_to_the_row_that_takes_its_place():
    seen = []

    def test():
        rows = cell(["a"])
        mount(rows.map(lambda row: h("input", type="checkbox", on_change=lambda value: seen.append((row, value)))))
        return [step.click("input"), step.action(handler(rows.set), ["b"]), step.click("input")]

    passing(test)
    assert seen == [("a", True), ("b", True)]


def test_a_records_field_can_be_bound():
    @dataclass
    class Person:
        name: str

    def test():
        person = cell(Person("a"))
        mount(h("input", value=bind(person.get(), "name"), aria_label="Name"))
        yield step.fill("Name", "b")
        yield step.assertion(lambda: person.get().name == "b")

    passing(test)


def test_a_bound_write_meets_the_validator_and_a_rejected_one_tells_no_one():
    seen = []

    def test():
        age = cell(1, validate=lambda value: value >= 0)
        mount(h("input", type="number", value=age, aria_label="Age", on_change=seen.append))
        yield step.fill("Age", -1, raises=ValueError)
        yield step.assertion(lambda: age.get() == 1)

    assert passing(test)["step 1"]["outcome"].tolist() == ["rejected"]
    assert not seen


def test_raises_covers_the_on_change_of_a_bound_control():
    def test():
        mount(h("input", value=cell(""), on_change=int))
        yield step.fill("input", "x", raises=ValueError)

    passing(test)


def test_an_option_whose_value_is_a_stored_row_gives_that_row():
    def test():
        rows, chosen = cell([{"name": "a"}, {"name": "b"}]), cell(None)
        mount(h("select", rows.map(lambda row: h("option", row["name"], value=row)), value=chosen))
        yield step.fill("select", "b")
        yield step.assertion(lambda: chosen.get() is rows.get()[1])

    passing(test)


def test_a_control_is_found_by_what_it_says_now():
    def test():
        on = cell(False)
        mount(h("button", computed(lambda: "Stop" if on.get() else "Start"), on_click=lambda: on.set(not on.get())))
        return [step.click(name) for name in ("Start", "Stop", "Start")]

    passing(test)


def test_a_field_follows_the_text_of_a_label_that_is_elsewhere():
    def test():
        name = cell("Old")
        label = computed(lambda: h("label", name, for_="x") if name.get() else None)
        mount([h("p", label), h("input", id="x", on_change=name.set)])
        return [step.fill("Old", "New"), step.fill("New", ""), step.fill("input", "Back"), step.fill("Back", "")]

    passing(test)


def test_ui_that_is_mounted_between_steps_or_has_ended_is_followed():
    def test():
        shown = cell(True)
        effect(lambda: shown.get() and mount(h("button", "Close", on_click=lambda: shown.set(False))))
        yield step.settle()
        mount(h("div", "Open", on_click=handler(lambda: shown.set(True))))
        yield from map(step.click, ["Close", "Open", "Close", "Close"])

    report = report_of(test)
    assert failures(report) == [("step 5", "error")] and "The page has: button 'Open'." in str(report)


def test_each_participant_clicks_on_a_page_of_their_own():
    clicked = []

    def test(me):
        mount(h("button", "Go", on_click=lambda: clicked.append(me)))
        yield step.click("Go", by="bob")
        yield step.click("Go")

    passing(test, participants=["alice", "bob"])
    assert clicked == ["bob", "alice", "bob"]


GO = {"on_click": lambda: None}


@pytest.mark.parametrize(
    ("ui", "act", "said"),
    [
        (None, lambda: step.click("Go"), "No UI is mounted"),
        (h("p", "Hi"), lambda: step.click("Go"), "no controls, and reads 'Hi'"),
        (h("button", "Going", **GO), lambda: step.click("Go"), "The page has: button 'Going'"),
        ([h("button", "Go", **GO)] * 2, lambda: step.click("Go"), "2 controls are called 'Go'"),
        ([h("button", "Go", **GO)] * 2, lambda: step.click("Go", nth=2), "The last has nth=1"),
        (h("button", "Go", disabled=True, **GO), lambda: step.click("Go"), "is disabled"),
        (h("fieldset", h("button", "Go", **GO), disabled=True), lambda: step.click("Go"), "is disabled"),
        (h("p", h("button", "Go", **GO), hidden=True), lambda: step.click("Go"), "is hidden"),
        (h("p", h("button", "Go", **GO), style="display: none"), lambda: step.click("Go"), "is hidden"),
        (h("button", "Go", style={"display": "none"}, **GO), lambda: step.click("Go"), "is hidden"),
        (h("input", type="hidden", on_change=print), lambda: step.fill("input", "x"), "is hidden"),
        (h("input", maxlength=2, on_change=print), lambda: step.fill("input", "abc"), "at most 2 characters"),
        (h("button", "Go"), lambda: step.click("Go"), "would do nothing. Give it `on_click=`"),
        (h("button", "Go", onclick=print), lambda: step.click("Go"), "`onclick=`, which would never run"),
        (h("input", on_change=print, on_input=print), lambda: step.fill("input", "x"), "`on_input=`"),
        (
            h("select", h("optgroup", h("option", "S"), disabled=True), on_change=print),
            lambda: step.fill("select", "S"),
            "Its options are: none",
        ),
        (h("button", "Go", on_click="go()"), lambda: step.click("Go"), "must be a handler or a function"),
        (h("button", "Go", **GO), lambda: step.fill("Go", "x"), "takes no value"),
        (h("input", placeholder="A"), lambda: step.fill("A", "x"), "would do nothing"),
        (h("input", placeholder="A", on_change=print), lambda: step.click("A"), "step.fill"),
        (h("input", placeholder="A", on_change=print), lambda: step.fill("A", 3), "takes text"),
        (h("input", type="number", on_change=print), lambda: step.fill("input", "nan"), "takes a number"),
        (h("input", type="range", on_change=print), lambda: step.fill("input", 101), "goes from 0 up to 100"),
        (h("input", type="number", min=18, on_change=print), lambda: step.fill("input", 17), "goes from 18, so"),
        (h("input", type="number", max=0, on_change=print), lambda: step.fill("input", 0.5), "goes up to 0, so"),
        (h("input", type="date", min="2020-02-01", on_change=print), lambda: step.fill("input", "2020-01-31"), "from"),
        (h("input", type="number", value=1, on_change=print), lambda: step.fill("input", ""), "cannot be empty"),
        (h("select", h("option", "S"), on_change=print), lambda: step.fill("select", "M"), "Its options are: 'S'"),
    ],
)
def test_what_a_user_could_not_do_fails_the_step(ui, act, said):
    def test():
        if ui is not None:
            mount(ui)
        yield act()

    assert said in message(test)


def test_a_click_that_should_raise_and_does_not_fails():
    def test():
        mount(h("button", "Go", **GO))
        yield step.click("Go", raises=KeyError)

    assert failures(report_of(test)) == [("step 1", "assertion")]
