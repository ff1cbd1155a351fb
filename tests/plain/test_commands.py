"""A command that runs the user's code is no pass, and any other command is."""

import asyncio
import multiprocessing
import os
import resource
import runpy
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from os import system
from pathlib import Path

import pexpect
import pytest
from pyfakefs.fake_filesystem_unittest import Patcher

from readbudget import measure
from readbudget.growing.worker import Worker
from readbudget.interpreter import confining
from readbudget_witness import MARKS, path_of
from support import uncounted

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
FORK = multiprocessing.get_context("fork")


def run(*command, **options):
    subprocess.run(command, check=False, **options)


@pytest.fixture
def folder(tmp_path):
    for name in "scripts", "shop":
        (tmp_path / name).mkdir()
    for name in "job.py", "scripts/job.py", "shop/__main__.py", "caf\N{LATIN SMALL LETTER E WITH ACUTE} job.py":
        (tmp_path / name).touch()
    (tmp_path / "Makefile").write_text(f"all:\n\tPYTHONPATH=scripts '{sys.executable}' -Pm job\nidle:\n\ttrue\n")
    (tmp_path / "python.sh").write_text(f"#!/bin/sh\ncd '{tmp_path}' && '{sys.executable}' \"$@\"\n")
    (tmp_path / "tool").write_text("#!/usr/bin/env -S python3 -S\nimport sys\nfrom job import *\n")
    for name in "python.sh", "tool":
        (tmp_path / name).chmod(0o755)
    return tmp_path


# Under `-S` a Python has no witness, as one of another environment has none.
WORDS = [
    (lambda folder: run(sys.executable, "-S", "-W", "error", "job.py", cwd=folder), ["python job.py"]),
    (lambda folder: run(sys.executable, "-Sm", "job", cwd=folder), ["python -m job"]),
    (lambda folder: run(sys.executable, "-Sm", "py_compile", "job.py", cwd=folder), []),
    (lambda folder: run(sys.executable, "-Sc", "pass", "job.py", cwd=folder), []),
    (lambda folder: run(sys.executable, "-Sm", "this"), []),
    (lambda folder: run(sys.executable, "-Sc", "import os, job", cwd=folder), ["python -c"]),
    (lambda folder: run("env", "A=1", sys.executable, "-Smjob", cwd=folder), ["python -m job"]),
    (lambda folder: run("sh", "-c", f"true; '{sys.executable}' -S job.py>out", cwd=folder), ["python job.py"]),
    (lambda folder: subprocess.call("true && A=1 ./tool", shell=True, cwd=folder), ["./tool"]),
    (lambda folder: run("bash", "-ec", "true\ntool", env={"PATH": f"{folder}:{os.environ['PATH']}"}), ["tool"]),
    (lambda folder: run(f'"{sys.executable}" -Sc "import job; \\"\\""', shell=True, cwd=folder), ["python -c"]),
    (lambda folder: run("worker", "-S", "job.py", executable=sys.executable, cwd=folder), ["python job.py"]),
    (lambda folder: os.system(f"'{sys.executable}' -S '{folder}/job.py'"), ["python FOLDER/job.py"]),
    (lambda folder: pexpect.run(f"{folder}/tool"), ["FOLDER/tool"]),
    (lambda folder: run("timeout", "60", "./tool", cwd=folder), ["./tool"]),
    (lambda folder: run("tool", env={b"PATH": b"%b:%b" % (folder, os.environb[b"PATH"])}), ["tool"]),
    (lambda folder: run("bash", "-e", "-c", f"cd '{folder}' && '{sys.executable}' -Sm job"), ["python -m job"]),
    (lambda folder: run(f"PYTHONPATH='{folder}' '{sys.executable}' -Sm job", shell=True), ["python -m job"]),
    (lambda folder: run(f"'{sys.executable}' -S < job.py", shell=True, cwd=folder), ["python job.py"]),
    (lambda folder: run(f"'{sys.executable}' -S \"$PWD/job.py\"", shell=True, cwd=folder), ["python $PWD/job.py"]),
    (lambda folder: run(sys.executable, "-Sc", "from scripts import job", cwd=folder), ["python -c"]),
    (lambda folder: run("cat", "job.py", "./tool", cwd=folder), []),
    (lambda folder: run("env", "echo", "ssh", "-c", "./tool", "a=b", "./tool", cwd=folder, env=os.environb), []),
    (lambda folder: run("echo", "python", "is", "here", cwd=folder), []),
    (lambda folder: subprocess.call("echo 'unclosed", shell=True), []),
    (lambda folder: run("setsid", "-w", sys.executable, "-S", "job.py", cwd=folder), ["python job.py"]),
    (lambda folder: run(sys.executable, "-Sc", "def f():\n    while f: pass"), ["python -c"]),
    (lambda folder: run(sys.executable, "-Sc", "for _ in 'ab': pass"), ["python -c"]),
    (lambda folder: system(f"{folder}/tool"), ["FOLDER/tool"]),
    (lambda folder: ThreadPoolExecutor(1).submit(os.system, f"{folder}/tool").result(), ["FOLDER/tool"]),
]


async def on_a_loop(*command):
    await (await asyncio.create_subprocess_exec(*command)).wait()


def in_a_pool(command):
    with FORK.Pool(1) as pool:
        pool.map(os.system, [command])


LOOP = "print([each for each in 'ab'])"
STARTS_ANOTHER = "import subprocess, sys; subprocess.run([sys.executable, 'job.py'], env={})"
WITNESSED = [
    (lambda folder: run("make", cwd=folder), ["job.py"]),
    (lambda folder: run("make", "idle", cwd=folder), []),
    (lambda folder: run(folder / "python.sh", "-I", "job.py", env={}), ["job.py"]),
    (lambda folder: run(folder / "python.sh", "caf\xe9 job.py"), ["caf\xe9 job.py"]),
    (lambda folder: run(folder / "python.sh", "-m", "py_compile", "job.py"), []),
    (lambda folder: run(sys.executable, "-m", "cProfile", "job.py", cwd=folder), ["job.py"]),
    (lambda folder: run(sys.executable, "-c", STARTS_ANOTHER, cwd=folder), ["job.py"]),
    (lambda folder: run(sys.executable, "job.py", cwd=folder), ["python job.py"]),
    (lambda folder: run(Path(sys.executable).with_name("pygmentize"), "job.py", cwd=folder), []),
    (lambda folder: run("sh", input=f"'{folder}/python.sh' job.py", text=True), ["job.py"]),
    (lambda folder: system(f"'{folder}/python.sh' job.py"), ["job.py"]),
    (lambda folder: pexpect.run(f"'{folder}/python.sh' job.py"), ["job.py"]),
    (lambda folder: os.spawnl(os.P_WAIT, folder / "python.sh", "sh", "job.py"), ["job.py"]),
    (lambda folder: os.waitpid(os.posix_spawn(folder / "python.sh", ["sh", "job.py"], {}), 0), ["job.py"]),
    (lambda folder: asyncio.run(on_a_loop(folder / "python.sh", "job.py")), ["job.py"]),
    (lambda folder: in_a_pool(f"'{folder}/python.sh' job.py"), ["job.py"]),
    (lambda folder: list(map(os.system, [f"'{folder}/python.sh' job.py"])), ["job.py"]),
    (lambda folder: run(folder / "python.sh", "-m", "shop"), ["shop/__main__.py"]),
    (lambda folder: run(sys.executable, input=LOOP, text=True), ["python"]),
    (lambda folder: run(sys.executable, input="print(1)", text=True), []),
    (lambda folder: run(folder / "python.sh", "-c", LOOP), ["python"]),
    (lambda folder: run(folder / "python.sh", "-c", f"exec({LOOP!r})"), ["python"]),
    (lambda folder: run(folder / "python.sh", "-c", "import dataclasses as d; d.make_dataclass('A', 'ab')"), []),
    (lambda folder: run(sys.executable, "-m", "ensurepip", "--version"), []),
]


@pytest.mark.parametrize(("starts", "names"), WORDS + WITNESSED)
def test_code_is_named_if_a_command_runs_it(starts, names, folder):
    limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    assert uncounted(starts, folder) == [each.replace("FOLDER", str(folder)) for each in names]
    assert resource.getrlimit(resource.RLIMIT_FSIZE) == limit


@pytest.mark.parametrize(("command", "name"), [(["python.sh", "job.py"], "job.py"), (["tool"], "FOLDER/tool")])
def test_a_command_that_uvloop_starts_is_heard(command, name, folder):
    uvloop = pytest.importorskip("uvloop")
    names = uncounted(lambda: uvloop.run(on_a_loop(str(folder / command[0]), *command[1:])))
    assert names == [name.replace("FOLDER", str(folder))]
    assert resource.getrlimit(resource.RLIMIT_FSIZE)[0] not in MARKS


def test_a_fake_file_system_hides_nothing(folder):
    def faked():
        with Patcher():
            system(command)

    command = f"'{folder}/python.sh' job.py"
    assert uncounted(faked) == ["job.py"]


def test_a_project_may_have_modules_named_as_pythons_are(folder):
    for name in "resource", "keyword", "opcode":
        (folder / f"{name}.py").write_text("print('mine')")
    (folder / "job.py").write_text("import resource, keyword, opcode")

    def said():
        command = [folder / "python.sh", "job.py"]
        return subprocess.check_output(command, env={"PYTHONPATH": folder}, stderr=subprocess.STDOUT)

    assert said() == measure(said).value == b"mine\n" * 3


def test_each_count_hears_of_its_own_commands(folder):
    def outer():
        assert uncounted(run, "true") == []
        assert uncounted(run, folder / "python.sh", "job.py") == ["job.py"]
        assert uncounted(run, "true") == []

    assert uncounted(outer) == ["job.py"]
    assert uncounted(run, "true") == []


def test_commands_that_threads_start_together_are_all_heard(folder):
    def together():
        os.mkfifo(pipe := folder / "pipe")
        (waiting := threading.Thread(target=os.system, args=[f"cat '{pipe}'"])).start()
        with pipe.open("w"):
            run("true")
        waiting.join()
        run(folder / "python.sh", "job.py")

    assert uncounted(together) == ["job.py"]
    assert resource.getrlimit(resource.RLIMIT_FSIZE)[0] not in MARKS


def test_a_command_sees_the_same_environment_and_path():
    def seen():
        shows = "import os, sys; print(sys.path, os.environ, os.listdir('/dev/fd'))"
        return [subprocess.check_output(each, env={"A": "1"}) for each in (["env"], [sys.executable, "-c", shows])]

    assert measure(seen).value == seen()


SHOWS_LIMIT = "from resource import *; print(getrlimit(RLIMIT_FSIZE)[0], flush=True)"


def test_a_witness_leaves_no_file_even_if_it_outlasts_the_count(folder):
    waits = f"{SHOWS_LIMIT}; input(); import job"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with measure(lambda: subprocess.Popen([folder / "python.sh", "-c", waits], **pipes)).value as process:
        mark = int(process.stdout.readline())
        assert process.communicate("\n") == ("", "") and process.returncode == 0
    assert mark in MARKS and not os.path.exists(path_of(mark))


def test_a_real_limit_on_files_is_kept():
    own = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**40, own[1]))
    try:
        shown = measure(subprocess.check_output, [sys.executable, "-c", SHOWS_LIMIT])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, own)
    assert int(shown.value) == 2**40


def test_the_worker_of_grow_is_not_witnessed_and_summons_no_witness(folder):
    def refused():
        runpy.run_path(folder / "job.py")
        measure(subprocess.run, ["true"], check=False)
        return confining.refusals

    def grows():
        with Worker() as worker:
            worker.keep(refused)
            assert worker.ask(list) == ["subprocess.Popen('true')"]

    assert uncounted(grows) == []


def test_a_pipe_that_a_command_names_keeps_its_data():
    reading, writing = os.pipe()
    os.write(writing, b"row\n")
    os.close(writing)
    command, found = ["grep", "-v", "a=b", f"/dev/fd/{reading}"], []
    try:
        measure(lambda: found.append(subprocess.check_output(command, pass_fds=[reading])))
    finally:
        os.close(reading)
    assert found == [b"row\n"]


def test_reading_a_command_costs_nothing():
    assert measure(os.system, "true 'a b' && true").attempts["accesses"].sum() == 1
