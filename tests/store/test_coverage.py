"""Every method and operator of each real type is either the view's own or known not to need one."""

from collections import Counter, OrderedDict, defaultdict, deque

import pytest

from readbudget.reactive.store.dict_parts import StoredItems, StoredKeys, StoredValues
from readbudget.reactive.store.kinds import view_class

# These read no contents. The exception is copying, which a view does through `__reduce_ex__`.
NEED_NO_METHOD = {
    *("__class_getitem__", "__init__", "__new__", "__getattribute__", "__sizeof__", "__doc__", "__module__"),
    *("__dict__", "__weakref__", "__firstlineno__", "__static_attributes__"),
    *("__copy__", "__getnewargs__"),
}
PAIRS = [
    *(
        (real, view_class(real))
        for real in (list, tuple, deque, dict, defaultdict, Counter, OrderedDict, set, frozenset)
    ),
    (type({}.keys()), StoredKeys),
    (type({}.values()), StoredValues),
    (type({}.items()), StoredItems),
]
# A dict has these only to say that it cannot be ordered; Python derives `!=` from `==`.
DERIVED = {"__lt__", "__le__", "__gt__", "__ge__", "__ne__"}


def own_names(kind):
    names = {name for base in kind.__mro__[:-1] for name in vars(base)}
    return {name for name in names if not name.startswith("_") or name.startswith("__")}


@pytest.mark.parametrize(("real", "view"), PAIRS, ids=[real.__name__ for real, _ in PAIRS])
def test_every_method_is_classified(real, view):
    excused = NEED_NO_METHOD | (DERIVED if real in (dict, defaultdict, OrderedDict) else set())
    assert own_names(real) - own_names(view) - excused == set()


@pytest.mark.parametrize(("real", "view"), PAIRS, ids=[real.__name__ for real, _ in PAIRS])
def test_a_view_has_no_public_name_that_the_real_type_lacks(real, view):
    assert {name for name in own_names(view) - own_names(real) if not name.startswith("_")} == set()


@pytest.mark.parametrize(("real", "view"), PAIRS, ids=[real.__name__ for real, _ in PAIRS])
def test_c_code_cannot_read_through_a_view(real, view):
    assert not issubclass(view, list | tuple | deque | dict | set | frozenset)
