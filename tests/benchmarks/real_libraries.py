"""What counting costs in published libraries, whose code is mostly short methods."""

import datetime
import inspect
import statistics
import textwrap

import bs4
import dateutil.rrule
import docutils.core
import jsonschema
import parso
import pygments.formatters
import pygments.lexers
import yaml
from plain_code import timed
from timing import duration, table

from readbudget import measure


def workloads(scale):
    records = [{"id": i, "tags": ["a", "b"], "name": f"name {i}"} for i in range(100 * scale)]
    dumped, source = yaml.safe_dump(records), inspect.getsource(textwrap) * scale
    page = "".join(f"<li class='c{i % 3}'><a href='/{i}'>link</a></li>" for i in range(500 * scale))
    schema = {"items": {"required": ["id"], "properties": {"tags": {"items": {"type": "string"}}}}}
    lexer, formatter = pygments.lexers.PythonLexer(), pygments.formatters.HtmlFormatter()
    start = datetime.datetime(2000, 1, 1)
    return {
        "PyYAML, loading": lambda: yaml.safe_load(dumped),
        "jsonschema, validating": lambda: jsonschema.validate(records * 5, schema),
        "Pygments, highlighting": lambda: pygments.highlight(source, lexer, formatter),
        "Beautiful Soup, selecting": lambda: bs4.BeautifulSoup(page, "html.parser").select("li.c1 > a"),
        "dateutil, listing weeks": lambda: list(dateutil.rrule.rrule(dateutil.rrule.WEEKLY, start, count=5000 * scale)),
        "Docutils, parsing": lambda: docutils.core.publish_doctree("Some **bold** text.\n\n" * 500 * scale),
        "Parso, parsing": lambda: parso.parse(source),
    }


def slowdowns(rounds=3):
    small, large, every = workloads(2), workloads(20), []
    for name in small:
        cells, ratios = [], []
        for work in small[name], large[name]:
            times = [(timed(work), timed(measure, work)) for _ in range(rounds)]
            alone, counted = map(min, zip(*times, strict=True))
            ratios.append(counted / alone)
            cells += duration(alone), f"{ratios[-1]:.1f}x"
        every.append(ratios)
        yield name, *cells
    means = [f"{statistics.geometric_mean(each):.1f}x" for each in zip(*every, strict=True)]
    yield "geometric mean", "", means[0], "", means[1]


def libraries():
    table("Inside libraries", ["work", "plain call", "`measure`", "at ten times the size", "`measure`"], slowdowns())
