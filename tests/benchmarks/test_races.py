"""The races are fair: on each workload, every library gives the same answer."""

import gc

import pytest


@pytest.fixture
def races(monkeypatch, request):
    monkeypatch.syspath_prepend(request.path.parent)
    import kits
    import other_workloads
    import workloads

    gc.freeze()  # each timing starts with a collection, which would pass over all that pytest has loaded
    yield kits, workloads.SCANS | other_workloads.OTHER_SCANS, workloads.GRAPHS | other_workloads.OTHER_GRAPHS
    gc.unfreeze()


def test_the_libraries_agree(races):
    kits, scans, graphs = races
    for workloads, peers in ((scans, {"observ": kits.Observ(), "plain": kits.Plain()}), (graphs, kits.graph_peers())):
        for name, (workload, *_) in workloads.items():
            answers = [kit.time(workload(30), 3).answer for kit in (kits.Ours(), *peers.values())]
            assert answers == [answers[0]] * len(answers), name
            assert answers[0] != kits.Ours().time(workload(30), 1).answer, name
