"""What each command does. Each returns its exit status, and imports what only it needs, so that `test` starts fast."""

import contextlib
import importlib.util
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace

from readbudget.budgets.declare import parse_declaration
from readbudget.errors import UsageError
from readbudget.harness.flags import options_from, parse_sweep
from readbudget.harness.loading.suite import imported_suites, load_path
from readbudget.harness.options import Options
from readbudget.harness.running import check_selection, run_suite
from readbudget.interpreter.modules import file_of, module_files
from readbudget.measurement.progress import TerminalProgress
from readbudget.report.report import Report
from readbudget.report.reproduce import failure_command, reproduction_command
from readbudget.report.text import printable

PASSED, FAILED, NO_TESTS = 0, 1, 2


def test(flags: Namespace) -> int:
    _check_json(flags)
    measured = bool(flags.accounting or flags.json or flags.verbose or flags.lines)
    report = _run(flags.paths, options_from(flags, accounting=measured), with_imported=True)
    try:
        if flags.json:
            report.save(flags.json)
    finally:
        _show_report(report, flags.select, flags.verbose)
    return _status(report)


def demo(flags: Namespace) -> int:
    from readbudget import demos

    size = demos.DEFAULT_SIZE if flags.size is None else flags.size
    if not demos.MIN_SIZE <= size <= demos.MAX_SIZE:
        raise UsageError(f"--size must be from {demos.MIN_SIZE} to {demos.MAX_SIZE}, not {size}.")
    options = Options(params={} if size == demos.DEFAULT_SIZE else {"n": size})
    surprises = []
    for number, each in enumerate(demos.DEMOS, 1):
        fixed = flags.fixed and each.fixed_path is not None
        report = _run([str(each.fixed_path if fixed else each.path)], options)
        _show(f"{number}. {each.title}{', fixed' if fixed else ''}\n{each.fix if fixed else each.summary}\n")
        _show_report(report)
        _show(f"\nThe fix: {each.fix}\n\n" if each.fix and not fixed else "\n")
        expected = {each.expect_fail} if each.expect_fail and not fixed else set()
        if {failure.kind for failure in report.verdict.failures} != expected:
            surprises.append(each.title)
    if surprises:
        _show(f"FAILED: these did not do what they should: {', '.join(surprises)}.")
        return FAILED
    _show("Each did what it should." + ("" if flags.fixed else " To run the fixes: readbudget demo --fixed"))
    return PASSED


def suggest(flags: Namespace) -> int:
    # Standard output is kept for the declaration, so that it can be redirected.
    with contextlib.redirect_stdout(sys.stderr):
        report = _run([_one_file(flags.path)], options_from(flags))
    try:
        suggestion = report.suggest(flags.headroom)
    except UsageError as error:
        if report.passed or all(failure.over_budget for failure in report.verdict.failures):
            raise
        with contextlib.redirect_stdout(sys.stderr):
            if report.verdict.tests:
                _show(f"{error}\n")
            _show_report(report, flags.select)
        return _status(report)
    _show(str(suggestion))
    if flags.write:
        from readbudget.budgets.rewrite import write_declarations

        changed = write_declarations([(report.measurement, parse_declaration(suggestion))])
        print(f"Wrote it to {flags.path}." if changed else f"{flags.path} already says this.", file=sys.stderr)
    if not report.judge(suggestion):
        print("The tests fail even under this declaration: see the notes below it.", file=sys.stderr)
        return FAILED
    return PASSED


def sweep(flags: Namespace) -> int:
    from readbudget.analysis.growth.sweep import check_bound
    from readbudget.harness.sweeping.sweeps import sweep_over

    given = [each for each in (flags.sizes, flags.sweep, flags.grow and "--grow") if each]
    if len(given) != 1:
        example = f"readbudget sweep {flags.path} n=10,100,1000"
        raise UsageError(f"Give either --grow, or one parameter and its sizes: {example}")
    if flags.lines:
        raise UsageError("--lines describes one run, not a sweep. Use `readbudget test --lines` with --param.")
    check_bound(flags.at_most, flags.only)
    _check_json(flags)
    path, options = _one_file(flags.path), options_from(flags)
    with TerminalProgress() as watch:
        options = replace(options, watch=watch)
        if flags.grow:
            from readbudget.growing.patterns.sweeping import grow_tests

            result = grow_tests(load_path(path), options)
        else:
            result = sweep_over(path, *parse_sweep(given[0]), options)
    if flags.json:
        result.save(flags.json)
    smallest = next(iter(result.reports.values()))
    if not smallest.verdict.tests:
        _show(str(smallest))
        return _status(smallest)

    _show(result.text(flags.verbose))
    if not (failure := result.why_failed(flags.at_most, flags.only)):
        _show(f"\nPASSED: growth is at most {flags.at_most}." if flags.at_most else "\nPASSED")
        return PASSED
    bounds = {"--at-most": flags.at_most, "--only": flags.only}
    arguments = [*given, *options.arguments()]
    arguments += [word for pair in bounds.items() if pair[1] is not None for word in pair]
    _show(f"\n{failure}\n\nTo reproduce:\n{reproduction_command([path], arguments, options.select, 'sweep')}")
    return FAILED


def compare(flags: Namespace) -> int:
    from readbudget.analysis.compare.comparison import Comparison

    comparison = Comparison(Report.load(flags.before), Report.load(flags.after), flags.tolerance)
    _show(comparison.markdown(flags.verbose) if flags.markdown else comparison.text(flags.verbose))
    return FAILED if flags.fail_on_increase and comparison.increased else PASSED


def diff(flags: Namespace) -> int:
    if importlib.util.find_spec("pytest") is None:
        raise UsageError("`readbudget diff` runs your tests with pytest. Install it with `pip install pytest`.")
    if os.name != "posix":
        raise UsageError("`readbudget diff` needs Linux or macOS. On Windows, run it under WSL.")
    from readbudget.budgets.tolerance import Tolerance
    from readbudget.diff import running, text

    _check_json(flags)
    tolerance = None if flags.tolerance is None else Tolerance.parse(flags.tolerance)
    request = running.Request(flags.ref, flags.pytest_arguments, tolerance, flags.share or (), flags.parallel)
    with TerminalProgress() as watch:
        result = running.diff(request, watch)
    _show((text.diff_markdown if flags.markdown else text.diff_text)(result, flags.verbose))
    if flags.json is not None:
        result.save(flags.json)
    return result.status


def _check_json(flags: Namespace) -> None:
    """Refuse a bad target before the run, which may be long."""
    if flags.json is not None:
        from readbudget.report.saved import check_target

        check_target(flags.json, "--json")


def find_files(paths: Sequence[str]) -> dict[str, bool]:
    """The files in the order given, and whether each is sure to be run. A folder stands for those that it holds."""
    found: dict[str, bool] = {}
    for path in paths:
        if not os.path.exists(path):
            raise UsageError(f"{path} does not exist.")
        files = {path: True}
        if os.path.isdir(path):
            from readbudget.cli.finding import files_in

            files = files_in(path)
        if not files:
            raise UsageError(f"No Python file in {path} has a @patterntest function.")
        found |= {file: is_sure or found.get(file, False) for file, is_sure in files.items()}
    return found


def _one_file(path: str) -> str:
    if os.path.isdir(path):
        raise UsageError(f"{path} is a folder. This command takes one file.")
    return next(iter(find_files([path])))


def _run(paths: Sequence[str], options: Options, *, with_imported: bool = False) -> Report:
    """A file that is not sure to be run comes last, and is left out if an earlier one has imported it."""
    files, reports, done, loaded = find_files(paths), [], set[str](), set[str]()
    seen = {os.path.realpath(file) for file, is_sure in files.items() if is_sure}
    with TerminalProgress() as watch:
        for file in sorted(files, key=lambda file: not files[file]):
            if not files[file]:
                done.update(map(os.path.realpath, loaded | set(module_files().values())))
            if os.path.realpath(file) in done:
                continue
            done.add(os.path.realpath(file))
            with contextlib.chdir("."):  # puts the working directory back if a test moves it
                suite = load_path(file)
                for each in (suite, *(imported_suites(suite, seen) if with_imported else ())):
                    reports.append(run_suite(each, replace(options, watch=watch)))
            loaded.update(map(file_of, suite.surroundings.modules.values() if suite.surroundings else ()))
    report = Report.merge(reports)
    check_selection(report, options.select)
    return report


def _status(report: Report) -> int:
    if not all(measurement.defined for measurement, _ in report.parts):
        return NO_TESTS
    return PASSED if report.passed else FAILED


def _show_report(report: Report, select: str = "", verbose: bool = False) -> None:
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM", "dumb") != "dumb"
    print(report.text(verbose, colour))
    if command := failure_command(report.verdict, select):
        _show(f"\nTo reproduce:\n{command}")


def _show(text: str) -> None:
    print(printable(text))
