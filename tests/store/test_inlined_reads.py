"""The reads that are written out for speed do just what the general form does."""

from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from readbudget import Runtime, cell, computed, effect, opaque
from readbudget.reactive.engine.refresh import demand
from readbudget.reactive.store import ABSENT, hand, peek
from readbudget.reactive.store.nodes import KEYS as WHOLE
from readbudget.reactive.store.nodes import Node
from readbudget.reactive.store.structs import StructView
from support import examples, hooks_kept_in


def found(value):
    return "absent" if value is ABSENT else value


def item(view, key):
    try:
        return view[key]
    except KeyError:
        return "absent"


def read_cell(state, _):
    root = state._root
    root.meter.note(root)
    root.meter.accesses += 1
    return hand(root.meter, root.document, root.value)


def read_computed(state, _):
    node = state._node
    node.engine.note(node)
    node.engine.accesses += 1
    demand(node)
    return node.result()


def by_lookup(state, key):
    return found(state.get()._lookup_(key))


def only_a(fields):
    return cell(fields.get("a"))


def listed(fields):
    return cell(list(fields.values()))


def computed_a(fields):
    state = cell(fields)
    return computed(lambda: state.get().get("a")), state


# How to store the fields, the read as it is written out, and its general form.
READS = {
    "dict[key]": (cell, lambda state, key: item(state.get(), key), by_lookup),
    "dict.get": (cell, lambda state, key: state.get().get(key, "absent"), by_lookup),
    "field": (lambda f: cell(SimpleNamespace(**f)), lambda state, key: getattr(state.get(), key, "absent"), by_lookup),
    "list": (listed, lambda state, _: len(state.get()._read_()), lambda state, _: len(state.get()._read_key_(WHOLE))),
    "cell": (only_a, lambda state, _: state.get(), read_cell),
    "computed": (computed_a, lambda state, _: state.get(), read_computed),
}
KEYS = st.sampled_from("abc")
VALUES = st.sampled_from([1, 2, [3], "link", "opaque"])


def observe(make, read, fields, keys, writes):
    """All that can be seen of reading `keys` in an effect and in a handler, as `writes` are made."""
    seen, records = [], []

    def real(value):
        return cell([4]).get() if value == "link" else opaque("box") if value == "opaque" else value

    def look():
        seen.append([peek(read(state, key)) for key in keys])

    def write(key, value):
        held = writable.get()
        if make is only_a:
            writable.set(real(value))
        elif make is listed:
            held.append(real(value))
        else:
            (held if isinstance(held, dict) else vars(held))[key] = real(value)
        look()

    with hooks_kept_in(), Runtime() as runtime:
        made = runtime.transact(lambda: make({key: real(value) for key, value in fields.items()}))
        state, writable = made if type(made) is tuple else (made, made)
        runtime.subscribe(records.append)
        runtime.transact(lambda: effect(look))
        for key, value in writes:
            runtime.transact(lambda key=key, value=value: write(key, value))
    return seen, [(r.kind, r.accesses, r.link_hops, r.documents, r.dependencies) for r in records]


@pytest.mark.parametrize("delay", [0, -100], ids=["by sources", "by scans"])
@pytest.mark.parametrize("name", READS)
@examples(10)
@given(st.dictionaries(KEYS, VALUES), st.lists(KEYS, max_size=5), st.lists(st.tuples(KEYS, VALUES), max_size=4))
def test_an_inlined_read_equals_the_general_form(name, delay, fields, keys, writes):
    make, inlined, general = READS[name]
    with pytest.MonkeyPatch.context() as patch:
        for kind in (Node, StructView):
            patch.setattr(kind, "_scan_delay_", delay)
        assert observe(make, inlined, fields, keys, writes) == observe(make, general, fields, keys, writes)
