"""The first cell of the notebook in which live pages are tested."""

from live.pages import TODO

APP = (
    TODO
    + """
import asyncio, json, os, pathlib, threading, time
from readbudget import *
from readbudget_ipy import show

def library(lag):
    books = cell([{"id": letter, "title": "-", "done": False} for letter in "abcdefghijklmnopqrstuvwxyz"])
    age = cell(30, name="age", validate=lambda value: 18 <= value <= 120)
    copies, size, note, log, syncs = cell(None), cell(None), cell(""), cell([]), cell(0)

    def delete(book):
        books.remove(book)
        log.get().append(book["id"])

    def controls(book, **title):
        return h(
            "li",
            h("input", title=book["id"], size=4, **title),
            h("input", type="checkbox", title=book["id"], checked=bind(book, "done")),
            h("button", "Delete", title=book["id"], on_click=lambda: delete(book)),
        )

    def unbound(book):
        return controls(book, value=book["title"], on_change=lambda text: book.update(title=text))

    def bound(book):
        return controls(book, value=bind(book, "title"))

    @handler
    def save():
        print("saved", age.get(), copies.get(), size.get(), note.get())
        copies.set(None), size.set(None), note.set("")

    @effect
    def write_down():
        state = dict(books=books, age=age, copies=copies, size=size, note=note, log=log, syncs=syncs)
        pathlib.Path("state.json").write_text(json.dumps({name: snapshot(each.get()) for name, each in state.items()}))
        time.sleep(lag)

    short = books.filter(lambda book: len(book["title"]) < 4 and not book["done"])
    return h(
        "div",
        h("button", "Sync ", syncs, on_click=lambda: syncs.set(syncs.get() + 1)),
        h(
            "form",
            h("input", type="number", value=age, aria_label="Age"),
            h("input", type="number", value=copies, aria_label="Copies", max=200),
            h("select", h("option", "S"), h("option", "L"), value=size, aria_label="Size"),
            h("input", value=note, aria_label="Note"),
            h("button", "Save", disabled=computed(lambda: not note.get())),
            on_submit=save,
        ),
        h("ul", computed(lambda: short.get()[:2]).map(unbound), class_="mapped"),
        h("ul", computed(lambda: [bound(book) for book in books.get()[:3]]), class_="bound"),
        h("ul", computed(lambda: [unbound(book) for book in books.get()[:2]]), class_="rebuilt"),
    )

def hold():
    while not os.path.exists("go"):
        time.sleep(0.01)
    os.remove("go")

def oddments():
    return h(
        "div",
        h("input", type="checkbox", on_change=lambda value: 1 / 0),
        h("input", type="hidden", value="secret"),
        h("select", h("option", "one"), h("option", "two", selected=True), on_change=print),
        h("textarea", "text", on_change=print),
        h("button", "Hold", on_click=hold),
    )

def form():
    name = cell("")

    def rename(value):
        time.sleep(0.02)  # so that keys are typed faster than they are answered
        name.set(value.upper())

    # The whole form is built again on each key.
    return computed(lambda: h("div", h("input", value=name.get(), on_change=rename), h("p", f"[{name.get()}]")))

go_on = threading.Event()

def waiting():
    state = cell("idle")

    @handler
    async def start():
        await edit_with_retry(lambda: state.set("waiting"))
        while not go_on.is_set():
            await asyncio.sleep(0.01)
        await edit_with_retry(lambda: state.set("finished"))

    return h("div", h("button", "Start", on_click=start), h("button", "Break", on_click=lambda: 1 / 0), h("p", state))

def choosy():
    code, picked = cell("old", validate=lambda text: len(text) > 1), cell(None)

    async def change(text):
        await asyncio.sleep(0.02)
        await edit_with_retry(lambda: code.set(text))

    options = h("option", "text", value="1"), h("option", "number", value=1)
    return [
        h("input", value=computed(code.get), on_change=change),
        h("select", options, value=picked),
        h("p", computed(lambda: repr([code.get(), picked.get()]))),
    ]
"""
)
