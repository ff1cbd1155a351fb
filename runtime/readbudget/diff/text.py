"""What `diff` found, as text for a terminal and as Markdown for a pull request."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from readbudget.analysis.compare.text import fence_for
from readbudget.diff.causes import Cause, ChangedLine
from readbudget.diff.result import Result, TestMove
from readbudget.wording import aligned, one_line, plural, some_of, source_text

MAX_CAUSES = 5
MAX_CALLERS = 6
MAX_TESTS = 5


class _Section(NamedTuple):
    heading: str
    lines: list[str]


def diff_text(result: Result, verbose: bool) -> str:
    blocks = ["\n".join([heading, *(f"  {line}" for line in lines)]) for heading, lines in _sections(result, verbose)]
    rerun = f"To rerun the worst one:\n{result.rerun}" if result.rerun else ""
    return "\n\n".join(filter(None, [": ".join(_headline(result)), *blocks, rerun]))


def diff_markdown(result: Result, verbose: bool) -> str:
    """All that holds users' text is fenced."""
    word, summary = _headline(result)
    blocks = [_fenced([heading, *(f"  {line}" for line in lines)]) for heading, lines in _sections(result, verbose)]
    rerun = f"To rerun the worst one:\n\n{_fenced([result.rerun])}" if result.rerun else ""
    return "\n\n".join(filter(None, ["### Costs", f"**{word}**: {summary}", *blocks, rerun]))


def _fenced(lines: Sequence[str]) -> str:
    text = "\n".join(lines)
    fence = fence_for(text).ljust(3, "`")
    return f"{fence}text\n{text}\n{fence}"


def _headline(result: Result) -> tuple[str, str]:
    tests, base = plural(result.compared, "test"), result.base[:9]
    if result.dearer:
        return "INCREASED", f"{len(result.dearer):,} of {tests} cost more than at {base}"
    if result.refusal:
        return "NOT COMPARED", result.refusal
    cheaper = f", and {len(result.cheaper):,} cost less" if result.cheaper else ""
    return "NO INCREASE", f"of {tests} compared with {base}, none rose by more than {result.tolerance}{cheaper}"


def _sections(result: Result, verbose: bool) -> Iterator[_Section]:
    causes = result.causes if verbose else result.causes[:MAX_CAUSES]
    for number, cause in enumerate(causes, 1):
        yield _cause(number, cause, verbose)
    if hidden := len(result.causes) - len(causes):
        yield _Section(f"And {plural(hidden, 'smaller cause')}, which -v shows.", [])
    for word, tests in (("Dearer", result.dearer), ("Cheaper", result.cheaper)):
        if tests:
            yield _Section(f"{word} ({len(tests):,}):", _first(list(map(_test, tests)), verbose))
    for reason, names in result.not_compared.items():
        yield _Section(
            f"Not compared: {reason} ({len(names):,}):", _first([source_text(n, 200) for n in names], verbose)
        )


def _cause(number: int, cause: Cause, verbose: bool) -> _Section:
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
    return _Section(f"{number}. {cause.rise:+,} {cause.counter} in {_place(cause.lines[0].at)}", lines)


def _place(line: ChangedLine) -> str:
    return one_line(", ".join(filter(None, [line.function, line.file])))


def _code(line: ChangedLine) -> str:
    return source_text(line.text) + ("   <- edited" if line.edited else "")


def _test(test: TestMove) -> str:
    return one_line(f"{test.name}: {test.change}") + (" (its own file changed too)" if test.file_changed else "")


def _first(lines: list[str], verbose: bool) -> list[str]:
    if verbose or len(lines) <= MAX_TESTS:
        return lines
    return [*lines[:MAX_TESTS], f"and {len(lines) - MAX_TESTS:,} more, which -v lists"]
