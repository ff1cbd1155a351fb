"""What `diff` found, as text for a terminal and as Markdown for a pull request."""

from collections.abc import Iterator

from readbudget.analysis.compare.text import fenced
from readbudget.diff.causes import Cause, ChangedLine
from readbudget.diff.result import Result, TestMove
from readbudget.report.text import under
from readbudget.wording import MORE_WITH_V, aligned, first_few, one_line, plural, some_of, source_text

MAX_CAUSES = 5
MAX_CALLERS = 6
MAX_TESTS = 5


def diff_text(result: Result, verbose: bool) -> str:
    rerun = f"To rerun the worst one:\n{result.rerun}" if result.rerun else ""
    return "\n\n".join(filter(None, [": ".join(_headline(result)), *_sections(result, verbose), rerun]))


def diff_markdown(result: Result, verbose: bool) -> str:
    """All that holds users' text is fenced."""
    word, summary = _headline(result)
    blocks = map(fenced, _sections(result, verbose))
    rerun = f"To rerun the worst one:\n\n{fenced(result.rerun)}" if result.rerun else ""
    return "\n\n".join(filter(None, ["### Costs", f"**{word}**: {summary}", *blocks, rerun]))


def _headline(result: Result) -> tuple[str, str]:
    tests, base = plural(result.compared, "test"), result.base[:9]
    if result.dearer:
        return "INCREASED", f"{len(result.dearer):,} of {tests} cost more than at {base}"
    if result.refusal:
        return "NOT COMPARED", result.refusal
    cheaper = f", and {len(result.cheaper):,} cost less" if result.cheaper else ""
    return "NO INCREASE", f"of {tests} compared with {base}, none rose by more than {result.tolerance}{cheaper}"


def _sections(result: Result, verbose: bool) -> Iterator[str]:
    causes = result.causes if verbose else result.causes[:MAX_CAUSES]
    yield from (_cause(number, cause, verbose) for number, cause in enumerate(causes, 1))
    if hidden := len(result.causes) - len(causes):
        yield f"And {plural(hidden, 'smaller cause')}, which -v shows."
    lists = {"Dearer": list(map(_test, result.dearer)), "Cheaper": list(map(_test, result.cheaper))}
    for why, names in result.not_compared.items():
        lists[f"Not compared: {why}"] = [source_text(name, 200) for name in names]
    for title, lines in lists.items():
        if lines:
            yield under(f"{title} ({len(lines):,}):", first_few(lines, MAX_TESTS, MORE_WITH_V, verbose))


def _cause(number: int, cause: Cause, verbose: bool) -> str:
    rows = [
        (f"{each.before:,}", "->", f"{each.after:,}", f"{each.at.line:>5}", f"│ {_code(each.at)}")
        for each in cause.lines
    ]
    lines = [*aligned(rows, range(4), " "), *map(one_line, cause.statements)]
    callers = [each for each in reversed(cause.callers) if verbose or not each.library]
    # The line that was edited is the likeliest cause, however far out it is.
    shown = [each for at, each in enumerate(callers) if verbose or at < MAX_CALLERS or each.edited]
    lines += aligned([(f"called from {_place(each)}:{each.line}", f"│ {_code(each)}") for each in shown], gap=" ")
    lines.append(f"in {plural(len(cause.tests), 'test')}: {some_of(list(map(one_line, cause.tests)), verbose, 3)}")
    return under(f"{number}. {cause.rise:+,} {cause.counter} in {_place(cause.lines[0].at)}", lines)


def _place(line: ChangedLine) -> str:
    return one_line(", ".join(filter(None, [line.function, line.file])))


def _code(line: ChangedLine) -> str:
    return source_text(line.text) + ("   <- edited" if line.edited else "")


def _test(test: TestMove) -> str:
    return one_line(f"{test.name}: {test.change}") + (" (its own file changed too)" if test.file_changed else "")
