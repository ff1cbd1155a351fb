"""`show` without a browser: the messages that one would send are given to the widget directly."""

from readbudget import run


class Browser:
    def __init__(self, page):
        self.page, self.messages = page, []
        page.send = self.messages.append
        page.redraw()

    def number(self, target, nth=None):
        return self.page._run.controls.find(target, nth).identity.number

    def act(self, do, target, nth=None, **details):
        """`target` is a control's name, or the number that it had when the user saw it."""
        number = target if isinstance(target, int) else self.number(target, nth)
        self.page.receive({"do": do, "id": number, "view": "v", **details})
        return self.messages[-1] | {"rejected": self.messages[-1]["held"].get(number) == "rejected"}

    def click(self, target, nth=None, **details):
        return self.act("click", target, nth, **details)

    def type(self, target, before, value):
        return self.act("fill", target, before=before, value=value)


def replayed(page, tmp_path, imports):
    path = tmp_path / "replay.py"
    path.write_text(imports + "\n" + page.source.partition("\n")[2], encoding="utf-8")
    return run(path)
