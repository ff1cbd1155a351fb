import hashlib
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from measurements import quick, some
from readbudget import run
from readbudget.budgets.declare import find_declaration, parse_declaration
from readbudget.budgets.rewrite import rewrite_source, write_declarations
from readbudget.errors import UsageError
from readbudget.measurement.model import Limits, Measurement

NEW = {"steps": {"total": 9}}
NEW_TEXT = 'read_budgets = {\n    "steps": {"total": 9},\n}\n'


def declared(source):
    namespace = {}
    exec(source, namespace)
    return find_declaration(namespace).as_dict()


def write_declaration(measurement, budgets):
    write_declarations([(measurement, parse_declaration(budgets))])


def ran(path, data):
    path.write_bytes(data)
    return Measurement(path.name, str(path), hashlib.sha256(data).hexdigest())


def test_with_the_same_keys_only_the_numbers_change():
    source = "é = 1; readBudgets: dict = {'steps':{ 'perRun': 1_000,  # why\n  'total' : 5}}  # tuned\n\x0c\nx=2"
    assert rewrite_source(source, {"steps": {"total": 9, "per_run": 1000}}) == source.replace(": 5", ": 9")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "@"),
        ("import os", "import os\n\n@"),
        ('"""Doc."""\nimport os\n\n\ndef f(): ...\n', '"""Doc."""\nimport os\n\n@\n\ndef f(): ...\n'),
        ("#!/bin/python\n# coding: utf-8\n# On f.\nf = 1\n", "#!/bin/python\n# coding: utf-8\n\n@\n# On f.\nf = 1\n"),
        ("# Licence.\n\nf = 1\n", "# Licence.\n\n@\nf = 1\n"),
        ("read_budgets = dict(steps={})\nprint(read_budgets)\n", "@print(read_budgets)\n"),
    ],
)
def test_where_it_goes(before, after):
    assert rewrite_source(before, NEW) == after.replace("@", NEW_TEXT)


LIMITS = some(total=st.integers(0, 2), per_run=st.integers(0, 2))
ENTRY = some(steps=LIMITS, labels=st.dictionaries(st.sampled_from("ab"), LIMITS, min_size=1))
BUDGETS = some(initialization=LIMITS, steps=LIMITS, tests=st.dictionaries(st.sampled_from("xy"), ENTRY, min_size=1))


@quick
@given(BUDGETS, BUDGETS, st.data())
def test_any_rewrite_means_what_was_asked_and_keeps_every_comment(old, wanted, data):
    def comment(match):
        return match[0] + data.draw(st.sampled_from(["", "  # note {}.\n", "\n# note {}.\n"])).format(match.start())

    literal = re.sub(r"[{,:]|\d|}(?!$)", comment, repr(old))
    source = f"a = 1\nread_budgets = {literal}  # note end.\nb = 2\n"
    rewritten = rewrite_source(source, wanted)
    assert declared(rewritten) == wanted
    assert sorted(re.findall("# note .*", rewritten)) == sorted(re.findall("# note .*", source))
    assert rewrite_source(rewritten, wanted) == rewritten


@pytest.mark.parametrize(
    "source",
    [
        "read_budgets = {}\nread_budgets = {}\n",
        "if x:\n    read_budgets = {}\n",
        "read_budgets = {}\nread_budgets['steps'] = {}\n",
        "read_budgets = {}\nread_budgets['steps'].update(total=1)\n",
        "read_budgets = {}\nread_budgets |= more\n",
        "shared = read_budgets = {}\n",
        "from common import read_budgets\n",
        "from common import limits as read_budgets\n",
        "%time x = 1\n",
    ],
)
def test_a_declaration_that_is_not_one_plain_assignment_is_refused(source):
    with pytest.raises(UsageError, match="by hand"):
        rewrite_source(source, NEW)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("encoding", "top"), [("utf-8", ""), ("utf-8-sig", ""), ("latin-1", "# coding: latin-1\n")])
def test_a_file_keeps_its_encoding_line_ends_and_mode(tmp_path, encoding, top, newline):
    def encoded(declaration):
        return f"{top}name = 'café'\n{declaration}last = 1".replace("\n", newline).encode(encoding)

    path = tmp_path / "my tést.py"
    measurement = ran(path, encoded("read_budgets = {}\n"))
    path.chmod(0o750)
    write_declaration(measurement, NEW)
    assert path.read_bytes() == encoded(NEW_TEXT)
    assert path.stat().st_mode & 0o777 == 0o750
    assert list(tmp_path.iterdir()) == [path]


def test_a_label_outside_the_files_encoding_is_escaped(tmp_path):
    budgets = {"tests": {"cart": {"labels": {"加": {}}}}}
    write_declaration(ran(tmp_path / "a.py", b"# coding: latin-1\n"), budgets)
    assert declared((tmp_path / "a.py").read_bytes()) == budgets


def test_a_link_is_followed_and_one_run_can_be_written_twice(tmp_path):
    link = tmp_path / "link.py"
    link.symlink_to(tmp_path / "real.py")
    measurement = ran(link, b"")
    write_declaration(measurement, {})
    write_declaration(measurement, NEW)
    assert link.is_symlink()
    assert (tmp_path / "real.py").read_text() == NEW_TEXT


def test_a_file_that_changed_since_the_run_is_left_alone(tmp_path):
    path = tmp_path / "a.py"
    measurement = ran(path, b"x = 1\n")
    path.write_text("x = 2\n")
    with pytest.raises(UsageError, match="has changed since this run"):
        write_declaration(measurement, NEW)
    assert path.read_text() == "x = 2\n"


@pytest.mark.parametrize("before", ["\f\n", "import os\n\f", "x = 1\n\f\n# \f\n", "s = 'é\x1c\u2028'; "])
def test_odd_characters_above_it_do_not_shift_it(before):
    source = before + 'read_budgets = {"steps": {"total": 1}}\n'
    assert rewrite_source(source, {"steps": {"total": 2}}) == source.replace("1}}", "2}}")


@pytest.mark.parametrize("damage", ["{", "{}", '{"steps": {"total": 2}}; import os'])
def test_a_wrong_result_is_refused(monkeypatch, damage):
    monkeypatch.setattr("readbudget.budgets.rewrite.edited", lambda *_: damage)
    with pytest.raises(UsageError, match="nothing was changed"):
        rewrite_source("read_budgets = {}", {"steps": {"total": 2}})


NAMES = 'N = 10\nSTARTUP = {"total": 400, "per_run": 350}\nBASE = {"initialization": STARTUP, "steps": {"total": 5}}\n'


def changed(text, key, limits, names=NAMES):
    source = f"{names}read_budgets = {text}\n"
    present = parse_declaration(declared(source))
    wanted = present.with_each({(key,): limits})
    result = rewrite_source(source, wanted, present.as_dict())
    assert parse_declaration(declared(result)) == wanted
    return " ".join(result.partition("read_budgets = ")[2].split())


@pytest.mark.parametrize(
    ("text", "key", "limits", "expected"),
    [
        (
            '{"initialization": STARTUP, "steps": {"total": 1}}',
            "steps",
            Limits(2),
            '{"initialization": STARTUP, "steps": {"total": 2}}',
        ),
        (
            '{"steps": {"total": 3 * N + 10, "per_run": N}}',
            "steps",
            Limits(40, 7),
            '{"steps": {"total": 3 * N + 10, "per_run": 7}}',
        ),
        ('{"steps": {"total": 3 * N}}', "steps", Limits(30, runs=1), '{"steps": {"total": 3 * N, "runs": 1}}'),
        ('{"steps": STARTUP}', "steps", Limits(400, 1), '{"steps": {"total": STARTUP["total"], "per_run": 1}}'),
        ('{"steps": STARTUP}', "steps", Limits(2, 1), '{"steps": {"total": 2, "per_run": 1}}'),
        ('{"steps": STARTUP}', "steps", Limits(400), '{"steps": {"total": STARTUP["total"]}}'),
        ('{**BASE, "steps": {"total": 1}}', "steps", Limits(2), '{**BASE, "steps": {"total": 2}}'),
        ("{**BASE}", "steps", Limits(2), '{ **BASE, "steps": {"total": 2}, }'),
        ('{"steps": {}, **BASE}', "steps", Limits(2), '{ **BASE, "steps": {"total": 2}, }'),
        ("BASE", "steps", Limits(5), "BASE"),
        ("BASE", "steps", Limits(5, 1), '{ **BASE, "steps": {**BASE["steps"], "per_run": 1}, }'),
    ],
)
def test_an_untouched_limit_keeps_its_text(text, key, limits, expected):
    assert changed(text, key, limits) == expected


@pytest.mark.parametrize("limits", [Limits(400, 1), Limits(None, 350)])
def test_per_run_is_never_mixed_with_an_unseen_other_spelling(limits):
    assert "**" not in changed('{"steps": STARTUP}', "steps", limits, NAMES.replace("per_run", "perRun"))


def test_an_imported_dict_may_hold_the_other_spelling(tmp_path, monkeypatch):
    (tmp_path / "shared_limits.py").write_text('STARTUP = {"total": 400, "perRun": 350}')
    monkeypatch.syspath_prepend(tmp_path)
    names = 'from shared_limits import STARTUP\nOTHER = {"per_run": 1}\n'
    written = changed('{"steps": STARTUP}', "steps", Limits(400, 1), names)
    assert written == '{"steps": {"total": STARTUP["total"], "per_run": 1}}'


SPELLED = st.sampled_from(
    ["STARTUP", "{}", "dict(total=N)", '{"total": N, **STARTUP}', '{**STARTUP, "total": N}', "STARTUP | {'runs': 1}"]
)
WHOLE = st.sampled_from(
    ['{{"steps": {}}}', '{{**BASE, "steps": {}}}', '{{"steps": {}, **BASE}}', "dict(BASE, steps={})"]
)
ANY_LIMITS = st.builds(
    Limits, st.sampled_from([None, 10, 400]), st.sampled_from([None, 1, 350]), *[st.sampled_from([None, 1])] * 3
)


@quick
@given(WHOLE, SPELLED, st.sampled_from(["steps", "assertions"]), st.none() | ANY_LIMITS)
def test_whatever_text_is_kept_it_means_what_was_asked(whole, part, key, limits):
    assert changed(whole.format(part), key, limits).startswith(("{", "dict"))


def test_a_run_knows_what_its_names_stand_for_through_several_writes(tmp_path):
    (path := tmp_path / "cart.py").write_text(
        "from readbudget import patterntest, step\nN = 5\n"
        'read_budgets = {"steps": {"total": 3 * N, "runs": 1}}\n'
        "@patterntest\ndef cart():\n    yield step.settle()\n"
    )
    measurement = run(path).measurement
    for total, text in [(3 * 5, "3 * N"), (7, "7"), (3 * 5, "15")]:
        write_declaration(measurement, {"steps": {"total": total, "runs": 2}})
        assert f'{{"total": {text}, "runs": 2}}' in path.read_text()
