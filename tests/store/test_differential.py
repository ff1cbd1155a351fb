"""Random operations on each view and on the real type: results, exceptions, counts, reruns and undo."""

import copy
import functools
import operator
import pickle
from collections import Counter, OrderedDict, defaultdict, deque
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from readbudget import Abort, Runtime, cell, effect, snapshot
from readbudget.reactive.store import peek
from support import examples, hooks_kept_in

# An operation is an expression or statement over `v`, with its cost from the counting rules, over the plain `v` as it
# was before. `x` and `y` are leaves, `i` and `j` indices, `xs` leaves, `o` a plain container and `w` a second view.
SEQUENCE_READS = {
    "v[i]": "1",
    "len(v), bool(v)": "0",
    "list(v)": "n",
    "list(reversed(v))": "n",
    "next(iter(v), None)": "min(n, 1)",
    "x in v": "upto(v, x)",
    "v.index(x)": "upto(v, x)",
    "v.index(x, i, j)": "upto(list(v)[i:j], x)",
    "v.count(x)": "n",
    "v + o": "n",
    "o + v": "n",
    "v + w": "n + len(w)",
    "v * i": "n",
    "i * v": "n",
    "v == o": "common(v, o) * (n == len(o))",
    "o != v": "common(v, o) * (n == len(o))",
    "v == w": "2 * common(v, w) * (n == len(w))",
    "v < o": "common(v, o)",
    "o <= v": "common(v, o)",
    "v > w": "2 * common(v, w)",
    "v == v, v < v, v >= v": "0",
    "v == 3, v != None": "0",
    "v + 1": "0",
    "v < 1": "0",
    "v['a']": "1",
    "o += v; result = o, o is alias": "n",
}
SLICES = {"v[i:j]": "len(v[i:j])", "v[i:j:k]": "len(v[i:j:k])"}
COPIES = {
    "repr(v)": "n",
    "f'{v}'": "n",
    "snapshot(v)": "n",
    "copy.copy(v)": "n",
    "copy.deepcopy(v)": "n",
    "pickle.loads(pickle.dumps(v, i % 6))": "n",
}
SEQUENCE_WRITES = {
    "v.copy()": "n",
    "v[i] = x": "0",
    "del v[i]": "0",
    "v.append(x)": "0",
    "v.insert(i, x)": "0",
    "v.extend(xs)": "0",
    "v.extend(iter(xs))": "0",
    "v.extend(w)": "len(w)",
    "v.extend(v)": "n",
    "v += xs": "0",
    "v *= k": "n * (k > 0)",
    "v.pop()": "1",
    "v.remove(x)": "upto(v, x)",
    "v.reverse()": "n",
    "v.clear()": "0",
    "v[0], v[-1] = v[-1], v[0]": "2 if n else 1",
    "v.append(x); v.pop()": "1",
    "result = [v.pop() for _ in v]": None,
    "hash(v)": "0",
}
LIST = {
    "v[i:j] = xs": "0",
    "v[i:j:k] = xs": "0",
    "v[i:j] = v": "n",
    "del v[i:j]": "0",
    "del v[i:j:k]": "0",
    "v.pop(i)": "1",
    "v.sort()": "n",
    "v.sort(key=lambda e: e % 2, reverse=k < 0)": "n",
    "result = [v.remove(e) for e in v]": None,
}
DEQUE = {
    "v[i:j]": "0",
    "v.maxlen": "0",
    "v.appendleft(x)": "0",
    "v.extendleft(xs)": "0",
    "v.extendleft(v)": "n",
    "v.popleft()": "1",
    "v.rotate(i)": "0",
    "for _ in v: v[0] = x": "n",
}
DICT_READS = {
    "v[x]": "1",
    "v[x, y]": "1",
    "v[[]]": "0",
    "v.get(x), v.get(y, 'none')": "2",
    "x in v": "1",
    "len(v), bool(v), len(v.keys()), len(v.items()), len(v.values())": "0",
    "list(v), list(reversed(v))": "2 * n",
    "list(v.keys()), list(v.values()), list(v.items())": "3 * n",
    "list(reversed(v.values())), list(reversed(v.items()))": "2 * n",
    "repr(v.keys()), repr(v.values()), repr(v.items())": "3 * n",
    "x in v.keys(), (x, y) in v.items(), x in v.items()": "2",
    "x in v.values()": "upto(v.values(), x)",
    "dict(v), {**v}": "4 * n",
    "v.keys().mapping.get(x)": "1",
    "v.keys() | xs, xs ^ v.keys(), v.keys() - xs": "3 * n",
    "v.keys() & set(xs), set(xs) - v.keys(), v.keys().isdisjoint(set(xs))": "3 * min(n, len(set(xs)))",
    "v.keys() == o.keys(), o.keys() <= v.keys(), v.keys() > w.keys(), set(xs) != v.keys()": None,
    "v.items() & o.items(), o.items() - v.items(), v.items() == o.items(), v.items() <= o.items()": "4 * n",
    "v.items() ^ w.items()": "n + len(w)",
    "v.copy()": "n",
    "v | o": "n",
    "v | w": "n + len(w)",
    "dict(o) | v": "n",
    "v | 1": "0",
    "v == o, o != v, v == w, v == dict(o), v == 1": None,
    "v == v": "0",
    "v == snapshot(v)": "2 * n",
    "v.fromkeys(xs, y)": "0",
    "hash(v)": "0",
}
DICT_WRITES = {
    "v[x] = y": "0",
    "v[x, y] = y": "0",
    "del v[x]": "0",
    "v.pop(x)": "1",
    "v.pop(x, None)": "1",
    "v.popitem()": "1",
    "v.setdefault(x, y)": "1",
    "v.update(o)": "0",
    "v.update(w)": "len(w)",
    "v.update(zip(xs, xs), name=y)": "0",
    "v |= o": "0",
    "v.clear()": "0",
    "v[x] = v.pop(x)": "1",
    "v[x] += 1": "1",
    "for key in v: v[key] = y": "n",
    "for key in v: del v[key]": "min(n, 1)",
}
ORDERED = {"v.move_to_end(x)": "0", "v.move_to_end(x, last=False)": "0", "v.popitem(last=False)": "1"}
COUNTER = {
    "v.most_common(), v.most_common(2), v.total(), list(v.elements())": "4 * n",
    "v + o, v - o, v & o, +v, -v": "5 * n",
    "o + v, o - v, o & v, o | v, o <= v": None,
    "v <= o, v > o, v != o": "3 * n",
    "v + w": "n + len(w)",
    "v.update(xs)": "0",
    "v.subtract(xs)": "0",
    "v.subtract(w)": "len(w)",
    "v += w": "len(w)",
    "v -= o": "0",
    "v -= v": "n",
    "v &= o": "n",
}
SET_READS = {
    "x in v, {x} in v": "2",
    "len(v), bool(v)": "0",
    "sorted(v)": "n",
    "v.copy()": "n",
    "v | o, o | v, v ^ o, o ^ v, v - o": "5 * n",
    "v & o, o & v, o - v, v.isdisjoint(o), v.issuperset(o)": "5 * min(n, len(o))",
    "v | w": "n + len(w)",
    "v & w": "2 * min(n, len(w))",
    "v - w": "n + min(n, len(w))",
    "v.union(xs, o), v.difference(xs, o), v.symmetric_difference(xs), v.issubset(xs), v.union()": "5 * n",
    "v.intersection(xs, o), v.intersection(w), v.difference(w), v.isdisjoint(iter(xs)), v.issubset(w)": None,
    "v == o": "n * (n == len(o))",
    "v <= o": "n * (n <= len(o))",
    "v >= o": "len(o) * (n >= len(o))",
    "v < w, v > o, o != v, v == w, v == xs, dict.fromkeys(xs).keys() == v": None,
    "v == v, v < v, v <= v": "0",
    "v | xs": "0",
    "o |= v; o ^= v; result = o, o is alias or type(o) is frozenset": "2 * n",
    "o &= v; result = o, o is alias or type(o) is frozenset": "min(n, len(o))",
    "o -= v; result = o, o is alias or type(o) is frozenset": "min(n, len(o))",
}
SET_WRITES = {
    "v.add(x)": "0",
    "v.discard(x)": "0",
    "v.remove(x)": "0",
    "v.add([])": "0",
    "v.update(xs, w)": "len(w)",
    "v.difference_update(xs, o)": "0",
    "v.intersection_update(xs)": "n",
    "v.symmetric_difference_update(xs)": "0",
    "v |= w": "len(w)",
    "v -= v": "n",
    "v ^= o": "0",
    "v &= o": "n",
    "v |= xs": "0",
    "v.clear()": "0",
    "v.add(v.pop())": "1",
    "for e in v: v.add(len(v) + 100)": "n if n + 100 in v else min(n, 1)",
    "for e in v: v.add(e)": "n",
    "hash(v)": "0",
}
NAMESPACE = {
    "getattr(v, name)": "1",
    "hasattr(v, name), getattr(v, name, None)": "2",
    "setattr(v, name, x)": "0",
    "delattr(v, name)": "0",
    "list(vars(v).items())": "n",
    "vars(v).update({name: x})": "0",
    "v.__dict__.pop(name)": "1",
    "v == o, o == v, v != w, v == 1": None,
    "v == v": "0",
    "hash(v)": "0",
}
NAMES = ["a", "b", "keys", "items", "_private"]


def pairs(xs):
    return {x: position % 4 for position, x in enumerate(xs)}


DICT = DICT_READS | DICT_WRITES | COPIES
SET_COPIES = {code: cost for code, cost in COPIES.items() if "repr" not in code and "f'" not in code}
KINDS = {
    "list": (list, SEQUENCE_READS | SLICES | COPIES | SEQUENCE_WRITES | LIST),
    "tuple": (tuple, SEQUENCE_READS | SLICES | COPIES | {"hash(v)": "n", "v[i] = x": "0", "{v: 1}": "n"}),
    "deque": (deque, SEQUENCE_READS | COPIES | SEQUENCE_WRITES | DEQUE),
    "bounded deque": (lambda xs: deque(xs, 4), SEQUENCE_READS | COPIES | SEQUENCE_WRITES | DEQUE),
    "dict": (pairs, DICT),
    "defaultdict": (lambda xs: defaultdict(int, pairs(xs)), DICT),
    "OrderedDict": (lambda xs: OrderedDict(pairs(xs)), DICT | ORDERED),
    "Counter": (Counter, DICT | COUNTER),
    "set": (set, SET_READS | SET_WRITES | SET_COPIES),
    "frozenset": (frozenset, SET_READS | SET_COPIES | {"hash(v)": "n"}),
    "namespace": (lambda xs: SimpleNamespace(**dict(zip(NAMES, xs, strict=False))), NAMESPACE | COPIES),
}


def upto(items, x):
    items = list(items)
    return items.index(x) + 1 if x in items else len(items)


def common(a, b):
    return upto(map(operator.eq, a, b), False)


def apply(code, names):
    """What the operation gives, or the class of what it raises."""
    names = {"copy": copy, "pickle": pickle, "snapshot": snapshot, "alias": names["o"], **names}
    try:
        exec(compiled(code), names)
    except Exception as error:
        return type(error)
    return names.get("result")


@functools.cache
def compiled(code):
    try:
        compile(code, code, "eval")
    except SyntaxError:
        return compile(code, code, "exec")
    return compile(f"result = {code}", code, "exec")


def exactly(value):
    """Text that differs whenever types, order or values do."""
    if isinstance(value, set | frozenset):
        return f"{type(value).__name__}{sorted(map(repr, value))}"
    if type(value) is tuple:
        return f"({', '.join(map(exactly, value))})"
    return repr(dict(value)) + "Counter" if isinstance(value, Counter) else repr(value)


def readers_of(plain):
    """Readers, each of which depends on exactly what it returns."""
    if isinstance(plain, dict):
        return [list, lambda v: list(v.items()), *(lambda v, x=x: v.get(x, "absent") for x in range(3))]
    if isinstance(plain, set | frozenset):
        return [sorted, *(lambda v, x=x: x in v for x in range(3))]
    if isinstance(plain, SimpleNamespace):
        return [lambda v: list(vars(v)), *(lambda v, name=name: getattr(v, name, "absent") for name in NAMES)]
    return [list]


LEAF = st.integers(0, 6)
LEAVES = st.lists(LEAF, max_size=6)
INDEX = st.integers(-7, 7)
OPERANDS = st.fixed_dictionaries(
    {"x": LEAF, "y": LEAF, "xs": LEAVES, "o": LEAVES, "i": INDEX, "j": INDEX}
    | {"k": st.sampled_from([1, -1, 2, -2]), "name": st.sampled_from(NAMES), "abort": st.sampled_from([0, 0, 1])}
)


@pytest.mark.parametrize("kind", KINDS)
@examples(10)
@given(first=LEAVES, second=LEAVES, operands=OPERANDS)
def test_each_operation_acts_as_on_the_real_type(kind, first, second, operands):
    with hooks_kept_in():
        for code in KINDS[kind][1]:
            check_series(kind, first, second, [(code, operands)])


@pytest.mark.parametrize("kind", KINDS)
@examples(15)
@given(first=LEAVES, second=LEAVES, data=st.data())
def test_a_series_of_operations_acts_as_on_the_real_type(kind, first, second, data):
    step = st.tuples(st.sampled_from(list(KINDS[kind][1])), OPERANDS)
    check_series(kind, first, second, data.draw(st.lists(step, min_size=4, max_size=8)))


def check_series(kind, first, second, series):
    make, operations = KINDS[kind]
    model, second = make(first), make(second)
    readers, ran, records = readers_of(model), [], []
    with hooks_kept_in(), Runtime() as runtime:

        def build():
            state = cell([model, copy.copy(second)] if model is not second else [model, make([])])
            view = state.get()[0]
            for number, reader in enumerate(readers):
                effect(lambda number=number, reader=reader: ran.append((number, reader(view))))
            return {"v": view, "w": state.get()[1]}

        views = runtime.transact(build)
        view, other = views["v"], views["w"]
        runtime.subscribe(records.append)
        for code, operands in series:
            names = operands | {"xs": list(operands["xs"]), "o": make(operands["o"])}
            abort = names["abort"]
            context = f"{code} with v={model!r}, w={second!r}, {names}"
            size = len(vars(model) if isinstance(model, SimpleNamespace) else model)
            known = {"upto": upto, "common": common, "v": model, "w": second, "n": size, **names}
            cost = eval(operations[code] or "None", known)
            after = copy.copy(model)
            expected = apply(code, {"v": after, "w": second, **copy.deepcopy(names)})
            seen = []

            def body(code=code, names=names, abort=abort, seen=seen):
                seen.extend([peek(apply(code, {"v": view, "w": other, **names})), peek(view)])
                if abort:
                    raise Abort

            ran.clear()
            records.clear()
            runtime.transact(body)

            assert exactly(seen[0]) == exactly(expected), context
            assert exactly(seen[1]) == exactly(after), context
            assert cost in (None, records[0].accesses), f"{records[0].accesses} accesses, not {cost}: {context}"
            before, model = model, model if abort else after
            assert exactly(peek(view)) == exactly(model), context
            changed = [(n, reader(model)) for n, reader in enumerate(readers) if reader(model) != reader(before)]
            assert sorted(ran, key=operator.itemgetter(0)) == changed, context
