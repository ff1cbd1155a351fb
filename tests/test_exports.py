import pkgutil
import subprocess
import sys

import readbudget

FUNCTIONS = """bind cell compare computed edit_with_retry effect fetch grow h handler measure mount opaque patterntest
resource bind run shared snapshot step sweep text untracked measure_async"""
CLASSES = """Abort Attempt BudgetExceeded Cell Comparison Computed ConflictError CycleError DeclarationError Element
FetchError Groups Growth GrowthExceeded Handler Keys Loaded NotSettled PatternError Readable Report Runtime Step
Suggestion Sweep Totals UnstorableError UsageError"""


def test_the_export_list():
    namespace = {}
    exec("from readbudget import *", namespace)
    assert namespace.keys() - {"__builtins__"} == {*FUNCTIONS.split(), *CLASSES.split()}


def test_no_submodule_shares_an_exports_name():
    assert not {module.name for module in pkgutil.iter_modules(readbudget.__path__)} & set(readbudget.__all__)


def test_counting_plain_code_does_without_the_engine():
    code = "import sys, readbudget.pytest.hooks, readbudget.pytest.plain; readbudget.measure(int); print(*sys.modules)"
    assert (
        b"readbudget.reactive"
        not in subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    )


def test_heavy_libraries_load_on_first_use():
    code = "import sys; from readbudget import *; str(measure(sum, [1])); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "readbudget" in loaded
    assert not {"pandas", "numpy", "httpx", "asyncio", "IPython", "matplotlib", "libcst"} & set(loaded)
