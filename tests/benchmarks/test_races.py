"""The races are fair: on each workload, every library gives the same answer."""

import pytest


@pytest.fixture
def races(monkeypatch, request):
    monkeypatch.syspath_prepend(request.path.parent)
    import kits
    import other_workloads
    import workloads

    monkeypatch.setattr("gc.collect", lambda: 0)  # each timing would start with one, and no time is looked at here
    observ = {"observ": kits.Observ()}
    return (
        kits,
        (workloads.SCANS | other_workloads.OTHER_SCANS, observ | {"plain": kits.Plain()}),
        (workloads.GRAPHS | other_workloads.OTHER_GRAPHS, kits.graph_peers()),
        (workloads.LAYERS | other_workloads.RANDOM_LAYERS, observ),
    )


def test_the_libraries_agree(races):
    kits, *sections = races
    for workloads, peers in sections:
        for name, (workload, *_) in workloads.items():
            answers = [kit.time(workload(15), 3).answer for kit in (kits.Ours(), *peers.values())]
            assert answers == [answers[0]] * len(answers), name
            assert answers[0] != kits.Ours().time(workload(15), 1).answer, name
