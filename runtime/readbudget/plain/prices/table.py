"""The price list. Each listing gives a price in words, the rule that charges it, and the names that it covers.

Names are listed by owner: a module, a class, several of those, or the name of a package, which need not be imported.
In a package, `*` is everything that has no listing of its own, and `*()` is each Python function among that.
The manual's table is tested against this list.
"""

import bisect
import builtins
import copy
import dataclasses
import functools
import heapq
import io
import itertools
import json
import marshal
import math
import operator
import pickle
import random
import re
import struct
import sys
from array import array
from collections import ChainMap, Counter, OrderedDict, defaultdict, deque
from types import GeneratorType, MappingProxyType, SimpleNamespace
from typing import Any, NamedTuple

from readbudget.interpreter.caches import Cache
from readbudget.plain.prices import containers, frames, iterables, python_per_row, text, whole
from readbudget.plain.prices.comparing import comparison
from readbudget.plain.prices.containers import TAKES_OTHERS, WHOLE_RECEIVER
from readbudget.plain.prices.iterables import (
    all_of,
    called_back,
    called_later,
    exiting_early,
    offered,
    one_by_one,
    source,
    taking,
    updating,
)
from readbudget.plain.prices.kinds import FROZEN_DICTS, ITEMS, KEYS, PRICED_PACKAGES, VALUES
from readbudget.plain.prices.lookup import ANY_FUNCTION, BY_ID, BY_PACKAGE, GENERATED, WRAPPERS
from readbudget.plain.prices.operators import FRAME_ATTRIBUTES, by_name
from readbudget.plain.prices.pricers import Rule
from readbudget.plain.prices.rules import after, always, before, flat, resizing, searching, with_calls
from readbudget.plain.prices.text import free_if_short


class Listing(NamedTuple):
    price: str
    rule: Rule | int | None  # None: as the operator of the same name
    names: dict[object, str]


TEXTS = (str, bytes, bytearray)
SEQUENCES = (list, tuple, deque, array)
SETS = (set, frozenset)
SET_VIEWS = (KEYS, ITEMS)
DICTS = (dict, OrderedDict, defaultdict, MappingProxyType, *FROZEN_DICTS)
EVERY_CONTAINER = (*TEXTS, *SEQUENCES, *SETS, *SET_VIEWS, *DICTS, VALUES, range, memoryview)
COMPARED = (*TEXTS, *SEQUENCES, *SETS, *SET_VIEWS, dict, OrderedDict, *FROZEN_DICTS, GENERATED)
FRAMES = tuple(sorted(PRICED_PACKAGES))
MACHINERY = (
    *("abc", "asyncio", "concurrent", "contextlib", "contextvars", "enum", "functools", "inspect", "logging"),
    *("queue", "threading", "typing", "unittest", "warnings", "weakref"),
    *("_asyncio", "_contextvars", "_queue", "_thread", "_warnings", "_weakref"),
)

TAKEN = "1 for each element taken"
BOTH = "1 for each element of both"
EXAMINED = "1 for each element examined"
SHIFTED = "1 for each element shifted"
PAIRS = "1 for each pair of elements compared"
EVERY_TIME = "1 for each element or field, each time that it appears"
EACH_PART = "1 for each row; a call for each row, column or group that a function is given"
SPAN = "the span examined"

# fmt: off
FREE = [
    Listing("0", 0, {
        builtins: "aiter anext bool callable delattr enumerate id isinstance issubclass iter len next object range"
                  " reversed setattr slice type zip",
        itertools: "chain count cycle pairwise repeat tee zip_longest",
        itertools.chain: "from_iterable",
        heapq: "merge",
        operator: "index is_ is_not length_hint not_ truth",
        object: "__delattr__ __init__ __new__ __setattr__",
        EVERY_CONTAINER: "__iter__ __len__ __reversed__ clear",
        (*SEQUENCES, bytearray): "append appendleft",
        set: "add discard",
        DICTS: "__delitem__ __setitem__ items keys move_to_end values",
        str: "isascii",
        FRAMES: "__iter__ __len__ items keys ndim shape size",
        WRAPPERS: "__iter__ __len__",
    }),
]

HOLDING = [
    Listing("1", 1, {
        builtins: "BaseException chr float getattr hasattr int memoryview ord",
        math: "ceil cos exp floor isclose isinf isnan log sin sqrt",
        BaseException: "__init__",
        GeneratorType: "send",
        DICTS: "__contains__ __getitem__ __missing__ get pop popitem setdefault",
        (*SETS, *SET_VIEWS): "__contains__",
        set: "pop remove",
        deque: "__getitem__ pop popleft",
        range: "count index",
        (ChainMap, MappingProxyType, SimpleNamespace, functools.partial, io.BytesIO): "",
        # pandas calls these. If they were looked into, its prices would move with its version.
        ChainMap: "__contains__ __getitem__ __init__ __len__ get new_child",
        "collections": "_make _replace namedtuple",
        dataclasses: "replace",
        "attr": "evolve",
        (operator.attrgetter, operator.itemgetter, operator.methodcaller): "__call__",
        sys: "getsizeof",
        random.Random: "choice",
        re: "compile",
        re.Match: "end group groupdict groups span start",
        (struct, struct.Struct): "iter_unpack pack_into unpack_from",
        GENERATED: "__init__",
        MACHINERY: "*",
    }),
]

TAKING = [
    Listing(TAKEN, iterables.COLLECTS, {builtins: "list sorted tuple"}),
    Listing(TAKEN, iterables.EXTREME, {builtins: "max min"}),
    Listing(TAKEN, iterables.GATHERS, {builtins: "frozenset set", math: "fsum prod"}),
    Listing(TAKEN, taking(all_of), {deque: "", (dict, OrderedDict, *FROZEN_DICTS): "fromkeys"}),
    Listing(TAKEN, taking(None, all_of), {(list, set, deque): "__init__", deque: "extend extendleft"}),
    Listing(TAKEN, taking(None, offered), {heapq: "nlargest nsmallest"}),
    Listing(TAKEN, containers.EXTENDS, {
        (list, array, bytearray): "__iadd__ extend", deque: "__iadd__",
    }),
    Listing(TAKEN, updating(0), {(dict, OrderedDict, Counter, *FROZEN_DICTS): ""}),
    Listing(TAKEN, updating(1), {
        defaultdict: "", (dict, OrderedDict): "__init__ __ior__ update", Counter: "__init__ subtract update",
    }),
    Listing(TAKEN, after(containers.copied), {
        builtins: "bytearray bytes", copy: "copy", random.Random: "sample",
        (*SEQUENCES, *SETS, *DICTS, Counter, bytearray): "__copy__ copy",
    }),
    Listing("1 for each element taken, up to an early exit", exiting_early(taking(one_by_one)), {builtins: "all any"}),
    Listing("1 for each element taken, and the price of each addition", iterables.SUMS, {builtins: "sum"}),
    Listing("1 for each element taken, and the price of each call", taking(called_back, all_of), {functools: "reduce"}),
    Listing("1 for each element tested, and the price of each call", taking(called_later, source), {
        builtins: "filter", itertools: "dropwhile filterfalse",
    }),
    Listing("1 for each element tested, and the price of each call", taking(source, called_later), {
        itertools: "groupby",
    }),
    Listing("1 for each element tested, and the price of each call", taking(source), {itertools: "compress"}),
    Listing("the price of each call", taking(called_later), {
        builtins: "map", itertools: "starmap takewhile", operator: "call",
    }),
    Listing("the price of each call", taking(None, called_later), {itertools: "accumulate"}),
    Listing("0, but with a start or a step, 1 for each element passed", iterables.SLICES_LAZILY, {itertools: "islice"}),
    Listing("1 for each element chosen, and for each weight", after(containers.chosen), {random.Random: "choices"}),
]

SEQUENCE_PRICES = [
    Listing("1, or for a slice 1 for each element taken", after(containers.picked), {
        (list, tuple, array, *TEXTS): "__getitem__",
    }),
    Listing("1 for each element of the result", before(containers.joined), {(*SEQUENCES, *TEXTS): "__add__"}),
    Listing("1 for each element of the result", containers.REPEATS, {
        (*SEQUENCES, *TEXTS): "__imul__ __mul__ __rmul__",
    }),
    Listing(EXAMINED, iterables.SEARCHES, {SEQUENCES: "__contains__"}),
    Listing(EXAMINED, searching(containers.examined), {SEQUENCES: "index"}),
    Listing(EXAMINED, containers.REMOVES_FROM_DEQUE, {deque: "remove"}),
    Listing("1 for an `int`, and otherwise 1 for each element examined", iterables.SEARCHES_RANGE, {
        range: "__contains__",
    }),
    Listing("1 for each element", WHOLE_RECEIVER, {
        SEQUENCES: "count reverse", (list, array, bytearray): "remove", bytearray: "reverse",
        (array, memoryview): "tobytes tolist", Counter: "__neg__ __pos__ elements most_common total",
    }),
    Listing("1 for each element, and the price of each call", containers.with_receiver(taking()), {list: "sort"}),
    Listing(SHIFTED, resizing(containers.inserted), {(*SEQUENCES, bytearray): "insert"}),
    Listing(SHIFTED, resizing(containers.deleted), {(*SEQUENCES, bytearray): "__delitem__"}),
    Listing(SHIFTED, before(containers.rotated), {deque: "rotate"}),
    Listing("1, and 1 for each element shifted", after(containers.popped), {(list, array, bytearray): "pop"}),
    Listing("0, or for a slice 1 for each element taken or shifted", resizing(containers.assigned), {
        (*SEQUENCES, bytearray): "__setitem__",
    }),
    Listing("1 for each element", before(containers.receiver_size), {heapq: "heapify"}),
    Listing("1 for each time that the length can be halved", before(containers.sifted), {
        heapq: "heappop heappush heappushpop heapreplace",
    }),
    Listing("1 for each time that the length can be halved", before(containers.halved), {
        bisect: "bisect_left bisect_right",
    }),
    Listing("as `bisect`, and 1 for each element shifted", containers.INSORT_LEFT, {bisect: "insort_left"}),
    Listing("as `bisect`, and 1 for each element shifted", containers.INSORT_RIGHT, {bisect: "insort_right"}),
]

SET_PRICES = [
    Listing(BOTH, before(containers.both), {
        (*SETS, *SET_VIEWS, *DICTS): "__or__ __ror__ __rsub__ __rxor__ __xor__", SET_VIEWS: "__sub__",
        Counter: "__add__ __and__ __iadd__ __iand__ __ior__ __isub__ __or__ __sub__",
    }),
    Listing(BOTH, containers.with_receiver(TAKES_OTHERS), {SETS: "symmetric_difference union"}),
    Listing("1 for each element of the second", TAKES_OTHERS, {
        set: "__ior__ __ixor__ symmetric_difference_update update",
    }),
    Listing("1 for each element of the first", before(containers.subtracted), {SETS: "__sub__"}),
    Listing("1 for each element of the first, and of any other that is not a set or dict",
            containers.with_sets(containers.receiver_size, containers.with_receiver(TAKES_OTHERS), dict), {
        SETS: "difference",
    }),
    Listing("1 for each element of the smaller", before(containers.smaller), {
        (*SETS, *SET_VIEWS): "__and__ __iand__ __isub__ __rand__", SET_VIEWS: "isdisjoint",
    }),
    Listing("1 for each element of the smaller, or of any other that is not a set",
            containers.with_sets(containers.smaller, TAKES_OTHERS), {
        SETS: "difference_update intersection intersection_update issubset",
    }),
    Listing("1 for each element of the smaller, or of any other that is not a set, up to an early exit",
            exiting_early(containers.with_sets(containers.smaller, taking(None, one_by_one))), {
        SETS: "isdisjoint issuperset",
    }),
]

COMPARING = [
    Listing(PAIRS, after(comparison(True)), {COMPARED: "__eq__"}),
    Listing(PAIRS, after(comparison(False)), {COMPARED: "__ne__"}),
    Listing(PAIRS, after(comparison(None)), {COMPARED: "__ge__ __gt__ __le__ __lt__"}),
    Listing(BOTH, before(containers.both), {Counter: "__eq__ __ge__ __gt__ __le__ __lt__ __ne__"}),
]

READING_WHOLE = [
    Listing("1 for each element or field shown", after(whole.shown), {
        builtins: "ascii format repr str", (*TEXTS, *SEQUENCES, *SETS, *DICTS): "__repr__",
    }),
    Listing("1 for each element or field shown", before(whole.printed), {builtins: "print"}),
    Listing(EVERY_TIME, after(whole.encoded), {json: "dump dumps"}),
    Listing(EVERY_TIME, after(whole.encoded_by), {json.JSONEncoder: "encode"}),
    Listing(f"{EVERY_TIME}; a call for each object", with_calls(after(whole.converted), whole.objects_copied), {
        (dataclasses, "attr"): "asdict astuple",
    }),
    Listing("1 for each element or field, once", after(whole.pickled), {(pickle, marshal): "dump dumps"}),
    Listing("1 for each element or field, once; a call for each object",
            with_calls(before(whole.deep_copied), whole.objects_copied, ahead=True), {copy: "deepcopy"}),
    Listing("1, and 1 for each element of a tuple", before(whole.hashed), {builtins: "hash", Cache: "__call__"}),
]

TEXT_PRICES = [
    Listing("the whole text", WHOLE_RECEIVER, {
        TEXTS: "capitalize casefold decode encode hex isalnum isalpha isdecimal isdigit isidentifier islower isnumeric"
               " isprintable isspace istitle isupper lower partition rpartition rsplit split splitlines swapcase title"
               " upper",
        (bytes, bytearray): "isascii",
    }),
    Listing("the whole text, if it is changed", free_if_short(after(text.trimmed)), {
        TEXTS: "lstrip removeprefix removesuffix rstrip strip",
    }),
    Listing("the longer of the text and the result", after(text.built), {
        TEXTS: "__mod__ center expandtabs format format_map ljust replace rjust translate zfill",
    }),
    Listing("1, and the text read", after(text.read), {
        (io.BufferedReader, io.BytesIO, io.StringIO, io.TextIOWrapper): "getvalue read",
    }),
    Listing("1, and the text read", after(text.lines_read), {(io.IOBase.__base__, io.BytesIO): "readlines"}),
    Listing("the result, and 1 for each element taken", text.JOINS, {TEXTS: "join"}),
    Listing(SPAN, free_if_short(searching(text.found_forward)), {TEXTS: "find index"}),
    Listing(SPAN, free_if_short(searching(text.found_backward)), {TEXTS: "rfind rindex"}),
    Listing(SPAN, free_if_short(before(text.counted)), {TEXTS: "count"}),
    Listing(SPAN, free_if_short(before(text.affixed)), {TEXTS: "endswith startswith"}),
    Listing(SPAN, before(text.contained), {TEXTS: "__contains__"}),
    Listing(SPAN, after(text.searched), {re.Pattern: "findall fullmatch search"}),
    Listing(SPAN, after(text.searched_whole), {re: "findall fullmatch search split", re.Pattern: "split"}),
    Listing(SPAN, text.finding_lazily(text.searched), {re.Pattern: "finditer"}),
    Listing(SPAN, text.finding_lazily(text.searched_whole), {re: "finditer"}),
    Listing("the span matched", text.MATCHES, {(re, re.Pattern): "match"}),
    Listing("the longer of the text and the result", after(text.substituted), {(re, re.Pattern): "sub subn"}),
    Listing("1, and the span decoded", after(text.decoded), {json.JSONDecoder: "raw_decode"}),
    Listing("1, and the span decoded", after(text.unquoted), {json.decoder: "scanstring"}),
]

FRAME_PRICES = [
    Listing("1 for each row of the operands, or of the result if that has more", frames.OPERATES, {
        "numpy": "fromfunction full", "pandas": "assign isin", (*FRAMES, WRAPPERS): "*",
    }),
    Listing("1 for each row of the frame that it is called on", frames.MAY_WARN, {
        "pandas": "bfill clip ffill fillna interpolate mask replace update where",
    }),
    Listing("1", 1, {
        FRAMES: "get get_column get_loc head isscalar item row tail",
        "numpy": "setflags",
        "polars": "chunk_lengths clear clone collect_schema count estimated_size first get_chunks get_columns has_nulls"
                  " is_empty iter_columns last len limit lower_bound n_chunks null_count set_sorted slice to_frame"
                  " to_series to_struct upper_bound",
        "pandas": "expanding rolling squeeze"
                  " is_any_real_numeric_dtype is_array_like is_bool_dtype is_complex_dtype is_datetime64_any_dtype"
                  " is_datetime64_dtype is_datetime64_ns_dtype is_dict_like is_extension_array_dtype is_file_like"
                  " is_float_dtype is_hashable is_integer_dtype is_named_tuple is_number is_numeric_dtype"
                  " is_object_dtype is_signed_integer_dtype is_string_dtype is_timedelta64_dtype"
                  " is_timedelta64_ns_dtype is_unsigned_integer_dtype is_ is_categorical_dtype is_datetime64tz_dtype"
                  " is_dtype_equal is_int64_dtype is_interval_dtype is_period_dtype is_re is_re_compilable is_sparse",
    }),
    Listing("1, and the price of the call", python_per_row.PIPES, {(*FRAMES, WRAPPERS): "pipe"}),
    Listing("1 for each row returned or looked for", after(frames.looked_up), {
        FRAMES: "at choice gather get_indexer put search_sorted take xs", WRAPPERS: "get_group",
    }),
    Listing("1 for each value looked for, and for each row that Arrow holds", after(frames.bisected), {
        ("numpy", "pandas"): "searchsorted",
    }),
    Listing("1 if nothing has to be copied, and otherwise 1 for each row", after(frames.viewed), {
        FRAMES: "asanyarray asarray ascontiguousarray atleast_1d atleast_2d ravel reshape swapaxes to_numpy"
                " transpose view",
        "numpy": "as_strided atleast_3d broadcast_to diagonal expand_dims flip fliplr flipud moveaxis"
                 " rot90 sliding_window_view squeeze",
    }),
    Listing("1 for a column or a slice, 1 for each row of a mask or a scan, and otherwise 1 for each row returned",
            after(frames.indexed), {FRAMES: "__getitem__"}),
    Listing("1 for each row of a column, mask, slice, enlarged frame or Arrow column, and 0 for any other one value",
            resizing(frames.assigned), {
        FRAMES: "__setitem__",
    }),
    Listing("1 among labels, and 1 for each row among values", before(frames.contained), {FRAMES: "__contains__"}),
    Listing("1 to name a column, and otherwise 1 for each row", after(frames.selected), {WRAPPERS: "__getitem__"}),
]

BY_ROW = [
    Listing("1 for each row; a call for each row", with_calls(frames.OPERATES, python_per_row.rows), {
        "pandas": "iterrows itertuples to_dict", "polars": "iter_rows to_dicts",
    }),
    Listing("1 for each row; a call for each value", with_calls(python_per_row.CALLS_BACK, python_per_row.mapped), {
        "pandas": "applymap map",
    }),
    Listing("1 for each row; a call for each value", python_per_row.VECTORIZES, {"numpy": "vectorize.__call__"}),
    Listing("1 for each row; for a ufunc of `frompyfunc`, a call for each value", python_per_row.FOLDS, {
        "numpy": "accumulate outer reduce reduceat",
    }),
    Listing(EACH_PART, with_calls(python_per_row.CALLS_BACK, python_per_row.applied), {
        "pandas": "apply transform", "polars": "map_elements map_rows",
        WRAPPERS: "agg aggregate apply filter map_groups transform",
    }),
    Listing(EACH_PART, with_calls(frames.OPERATES, python_per_row.aggregated), {"pandas": "agg aggregate"}),
    Listing(EACH_PART, with_calls(frames.OPERATES, python_per_row.combined), {"pandas": "combine"}),
    Listing(EACH_PART, with_calls(frames.OPERATES, python_per_row.relabelled), {"pandas": "groupby rename"}),
    Listing(EACH_PART, with_calls(frames.OPERATES, python_per_row.along_axis), {"numpy": "apply_along_axis"}),
    Listing("1 for each row; a call for each value, if it is given a function", python_per_row.ANY_OTHER, {
        (*FRAMES, WRAPPERS): ANY_FUNCTION,
    }),
]

OPERATOR_FUNCTIONS = [
    Listing("as the operator", None, {
        operator: "add and_ concat contains delitem eq floordiv ge getitem gt iadd iand iconcat imul invert ior isub"
                  " ixor le lt matmul mod mul ne neg or_ pos pow setitem sub truediv xor",
    }),
]

PRICE_LIST = {
    "Free": FREE,
    "Holding and picking": HOLDING,
    "Taking elements": TAKING,
    "Sequences": SEQUENCE_PRICES,
    "Sets and dicts": SET_PRICES,
    "Comparisons": COMPARING,
    "Whole values": READING_WHOLE,
    "Text": TEXT_PRICES,
    "Frames and arrays": FRAME_PRICES,
    "Python for each row": BY_ROW,
    "Operators called by name": OPERATOR_FUNCTIONS,
}

_FREE_ATTRIBUTES = ("at", "empty", "iat", "iloc", "loc", "ndim", "shape", "size")
FRAME_ATTRIBUTES |= dict.fromkeys(_FREE_ATTRIBUTES, lambda frame: 0)
FRAME_ATTRIBUTES |= {"dtype": frames.typed, "dtypes": frames.typed, "imag": frames.imaginary}
FRAME_ATTRIBUTES |= {"dt": frames.dated, "T": frames.all_values, "values": frames.all_values}
_SCANNING_ATTRIBUTES = ("hasnans", "is_monotonic_decreasing", "is_monotonic_increasing", "is_unique")
FRAME_ATTRIBUTES |= dict.fromkeys(_SCANNING_ATTRIBUTES, frames.scanned)

STANDARD_DATA_MODULES = frozenset({
    "base64", "calendar", "collections", "colorsys", "configparser", "csv", "difflib", "email", "fractions", "graphlib",
    "html", "ipaddress", "plistlib", "pprint", "shlex", "statistics", "string", "textwrap", "tomllib", "xml",
})
"""The standard library's modules that work on data and keep no caches, and so are looked into like libraries."""

CHEAP_METHODS: dict[str, tuple[type, int]] = {
    "add": (set, 0), "discard": (set, 0), "popleft": (deque, 1),
    "get": (dict, 1), "setdefault": (dict, 1), "items": (dict, 0), "keys": (dict, 0), "values": (dict, 0),
}
"""The commonest flat prices, which rewritten code applies by itself."""
# fmt: on


def covered(listing: Listing) -> list[tuple[Any, str]]:
    """Each owner and name in an listing. The name "" is the owner itself. A class need not have every name."""
    return [
        (owner, name)
        for owners, names in listing.names.items()
        for owner in (owners if isinstance(owners, tuple) else (owners,))
        for name in names.split() or [""]
        if isinstance(owner, str) or not name or name in vars(owner)
    ]


def _register(listing: Listing) -> None:
    for owner, name in covered(listing):
        function = vars(owner)[name] if name and not isinstance(owner, str) else owner
        rule = flat(listing.rule) if isinstance(listing.rule, int) else listing.rule or always(by_name(function))
        if isinstance(owner, str):
            BY_PACKAGE.setdefault(owner, {})[name] = rule
        else:
            BY_ID[id(function)] = rule
            _KEPT.append(function)


_KEPT: list[object] = []  # so that no other object can come to have a listed `id`
for _listing in itertools.chain.from_iterable(PRICE_LIST.values()):
    _register(_listing)

FLAT_BUILTINS = {
    name: (builtin, accesses)
    for name, builtin in vars(builtins).items()
    if id(builtin) in BY_ID and (accesses := BY_ID[id(builtin)].accesses) and name == builtin.__name__
}
"""Those that have a flat price other than 0, with that price, which rewritten code applies by itself too."""
