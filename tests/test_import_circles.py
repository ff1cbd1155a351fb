"""Modules import each other in a circle only where they are one recursive thing. Type-only and local imports count."""

import grimp

ALLOWED = [
    # An engine runs jobs, a job can start async work in the cluster, and that work queues jobs on an engine.
    {f"readbudget.reactive.engine.{name}" for name in ("state", "jobs", "cluster", "background")},
    # A run rewires its own edges, and edges lead to reactions.
    {"readbudget.reactive.engine.graph", "readbudget.reactive.engine.edges"},
    # Loading the extension registers the magics, whose flags call the package's own `plot` and `tune`.
    {"readbudget_ipy", "readbudget_ipy.magics.patterntest", "readbudget_ipy.magics.measure"},
]


def circles():
    graph = grimp.build_graph("readbudget", "readbudget_ipy", cache_dir=None)
    reached = {module: graph.find_upstream_modules(module) for module in graph.modules}
    found = {
        frozenset({module, *(other for other in reached[module] if module in reached[other])}) for module in reached
    }
    return [circle for circle in found if len(circle) > 1]


def test_only_the_listed_modules_import_each_other():
    assert [sorted(circle) for circle in circles() if not any(circle <= allowed for allowed in ALLOWED)] == []
