"""A price grows as the real cost does: linear loops over large things are linear, and hidden quadratics are found."""

import re
from collections import deque

import numpy as np
import pandas as pd
import polars as pl
import pytest

from prices.snippets import accesses_of, function_of
from readbudget.analysis.growth.fit import CLASSES, fit
from readbudget.plain.counting import Count, kept_ready

SETUP = """
@dataclasses.dataclass
class Cursor:
    items: list
    at: int = 0

import attrs

@attrs.define
class Shelf:
    items: list

Pair = collections.namedtuple("Pair", "items at")

class Holder:
    def __init__(self, items):
        self.items, self.text = items, ""

class Bag(Holder):
    def __iter__(self):
        return iter(self.items)

class Stack(list):
    pass

class Registry(dict):
    def __setitem__(self, key, value):
        dict.__setitem__(self, key, value)

class Unique(list):
    def __init__(self):
        self.seen = set()
    def __contains__(self, item):
        return item in self.seen

class Shares(Holder):
    def __deepcopy__(self, memo):
        return Shares(copy.deepcopy(self.items, memo))

@functools.cache
def letter(text, i):
    return text[i]

@functools.cache
def item(items, i):
    return items[i]

log, comma, word, decoder = logging.getLogger("prices"), re.compile(","), re.compile(r"\\w+"), json.JSONDecoder()
"""

MAKERS = {
    "v": lambda n: list(range(n)),
    "w": lambda n: list(range(n)),
    "t": lambda n: tuple(range(n)),
    "s": lambda n: set(range(n)),
    "d": lambda n: dict.fromkeys(range(n), 0),
    "q": lambda n: deque(range(n)),
    "lists": lambda n: [[each] for each in range(n)],
    "text": lambda n: ("1" * 99 + ",") * n,
    "data": lambda n: b"x" * 100 * n,
    "a": np.arange,
    "df": lambda n: pd.DataFrame({"id": range(n), "group": np.arange(n) // 2, "name": "x"}),
    "table": lambda n: pl.DataFrame({"id": range(n)}),
}


def loop(body, start="pass"):
    return f"{start}\nfor i in range(n):\n    {body}"


LINEAR = [
    # Containers
    loop("v.pop()"),
    loop("v.pop(-1); v.insert(len(v), i)"),
    loop("del v[-1]"),
    loop("del v[-1:]"),
    loop("v[i:i + 1] = [0]"),
    loop("v[len(v):] = [i]"),
    loop("v[i:i + 3]"),
    loop("v.index(i, i)"),
    loop("0 in v"),
    loop("v += [i]"),
    loop("v.extend((i, i))"),
    loop("q.remove(i)"),
    loop("q.remove((i, i))", "q = deque(zip(v, v))"),
    loop("q.rotate(1); q.insert(0, i); del q[0]"),
    loop("i in s and i in d and i in d.keys() and (i, 0) in d.items() and i in range(n)"),
    loop("s & {i}; {i} & s; {i} - s; {i} <= s; s >= {i}; s.isdisjoint({i}); d.keys() & {i}"),
    loop("s.issuperset([i]); s.intersection([i]); {i}.issubset(s); {i}.difference(d)"),
    loop("s |= {-i}; s -= {i}; s.update([i]); s.difference_update([i])"),
    loop("s.isdisjoint(v)"),
    loop("d.update({i: 1}); d |= {i: 2}; d.setdefault(i, v)"),
    loop("tally.update([i]); tally[i] += 1", "tally = Counter(v)"),
    loop("cache.move_to_end(i); cache[-i] = v", "cache = OrderedDict(d)"),
    loop("registry[i] = v", "registry = Registry()"),
    loop("i in unique; unique.append(i)", "unique = Unique()"),
    loop("any(v); all(v); next(iter(d)); next(reversed(v))"),
    loop("list(itertools.islice(v, 2)); next(filter(None, v)); next(itertools.chain(v, w)); list(zip(v, 'ab'))"),
    loop("first, second = itertools.islice(t, 2)"),
    loop("max(v, w, key=len)"),
    loop("tuple(t); frozenset(fixed); str(text); bytes(data)", "fixed = frozenset(s)"),
    loop("v == []; v != None; d == {}; s == set(); v == w; v < w; [v] == [v]; t == ()", "w[0] = -1"),
    loop("Cursor(v, i) == Cursor(v, 0)"),
    "functools.reduce(operator.iadd, lists, [])",
    "list(itertools.chain.from_iterable(lists))",
    "functools.reduce(operator.add, v)",
    # Calls that only hold or pick
    loop("log.debug('%s', v); log.info('%s', text, extra=d and None)"),
    loop("random.choice(v); random.sample(v, 2); random.choices(v, k=2)"),
    loop("Cursor(v, i); Pair(v, i); Holder(v); types.SimpleNamespace(items=v); KeyError(v)"),
    loop("cursor = dataclasses.replace(cursor, items=v, at=i)", "cursor = Cursor(v)"),
    loop("pair = pair._replace(items=v)", "pair = Pair(v, 0)"),
    loop("functools.partial(max, v); operator.getitem(v, i); operator.itemgetter(i)(v); typing.cast(list, v)"),
    loop("collections.ChainMap({}, d)[i]; types.MappingProxyType(d)[i]; dict(items=v)"),
    loop("getattr(holder, 'items', v); setattr(holder, 'items', v); hasattr(v, 'x')", "holder = Holder(v)"),
    loop("jobs.put(v); jobs.get()", "import queue; jobs = queue.Queue()"),
    loop("repr(holder); copy.copy(holder); f'{holder}'", "holder = Holder(v)"),
    loop(
        "operator.truth(v); operator.call(len, v); operator.methodcaller('get', i)(d); attrs.evolve(Shelf(v), items=v)"
    ),
    loop("letter(text, i)"),
    "copy.deepcopy([Shares(v) for _ in v])",
    # Text
    loop("at = text.find(',', at) + 1", "at = 0"),
    loop("at = text.index(',', at) + 1", "at = 0"),
    loop("at = text.rfind(',', 0, at)", "at = len(text)"),
    loop("text.count('1', i, i + 100); text[i:i + 100]"),
    loop("text.startswith('1', i); text.endswith(','); ',' in text; text.strip(); text == ''; text[i]"),
    loop("at = word.match(text, at).end() + 1", "at = 0"),
    loop("at = comma.search(text, at).end()", "at = 0"),
    loop("comma.match(text, i); re.match('1', text); re.search(',', text); next(comma.finditer(text, i))"),
    loop("at = decoder.raw_decode(text, at)[1] + 1", "at = 0"),
    "[match.group() for match in word.finditer(text)]",
    loop("out += 'x' * 100", "out = ''"),
    loop("out += b'x' * 100", "out = bytearray()"),
    loop("out.write('x' * 100)", "out = io.StringIO()"),
    loop("del buffer[:100]", "buffer = bytearray(data)"),
    loop("view = view[100:]", "view = memoryview(data)"),
    loop("struct.unpack_from('I', data, i); source.read(100)", "source = io.BytesIO(data)"),
    loop("'{0[1]}'.format(v); '%(0)s' % names", "names = dict.fromkeys(map(str, v))"),
    # Frames
    loop("df.iloc[i]['id']; df.loc[i, 'id']; df.at[i, 'id']; df['id'][i]; df['id'].iloc[i]; df.id.values[i]"),
    loop("df.iloc[i:i + 2].sum(); df.head(2); df.index[i]; i in df.index; len(df); df.shape; df.columns"),
    loop("df.loc[i, 'id'] = 0; df.at[i, 'id'] = 1; df.iloc[i, 0] = 2"),
    loop("df['id'].get(i); df['id'].searchsorted(i); df.index.get_loc(i); df['id'].to_numpy()[i]"),
    loop("df.pipe(len); np.isscalar(a); pd.api.types.is_numeric_dtype(df['id']); a.flat[i]"),
    loop("groups.get_group(i // 2)", "groups = df.groupby('group')"),
    "[row['id'] for _, row in df.iterrows()]",
    "[row.id for row in df.itertuples()]",
    "[part['id'].sum() for _, part in df.groupby('group')]",
    "df.apply(lambda row: row['id'], axis=1)",
    "pd.concat([df.iloc[[i]] for i in range(n)])",
    loop("a[i] = a[i - 1] + 1; a[i:i + 2].sum(); np.searchsorted(a, i); a.item(i); np.asarray(a)[i]"),
    loop("grid[i, 0] = grid[i].sum(); grid[i] = 1; grid[i, :] = 2; grid.T[0, i]", "grid = np.zeros((n, 3))"),
    loop("rng.choice(a); np.add.at(a, i, 1); a.reshape(-1, 1)[i]; np.take(a, [i])", "rng = np.random.default_rng(0)"),
    loop("table.row(i); table['id'][i]; table[i, 'id']; table.slice(i, 1); table.height"),
    loop("a = a[1:]; a[:3].sum(); df = df.iloc[1:]; table = table[1:]; table['id'].len()"),
]

QUADRATIC = [
    # Containers
    loop("i in v"),
    loop("i in t"),
    loop("i in q"),
    loop("1 in d.values()"),
    loop("i in list(d)"),
    loop("i in stack", "stack = Stack(v)"),
    loop("i in bag", "bag = Bag(v)"),
    loop("sum(bag)", "bag = Bag(v)"),
    loop("i in map(abs, v)"),
    loop("v.index(i)"),
    loop("v.count(i)"),
    loop("v.remove(i)"),
    loop("q.remove(n - 1 - i)"),
    loop("v.pop(0)"),
    loop("stack.pop(0)", "stack = Stack(v)"),
    loop("del v[0]"),
    loop("v.insert(0, i)"),
    loop("v[:0] = [i]"),
    loop("bisect.insort(v, -i)"),
    loop("v = v[1:]"),
    loop("first, *v = v"),
    loop("v = v + [i]"),
    loop("v = [*v, i]"),
    loop("t += (i,)"),
    loop("s = s | {-i}"),
    loop("s = s - {i}"),
    loop("s.union([i])"),
    loop("{i}.intersection(v)"),
    loop("d.keys() - {i}"),
    loop("d = {**d, i: 1}"),
    loop("d = d | {i: 1}"),
    loop("dict(d, extra=i)"),
    loop("d.copy()"),
    loop("list(d)[0]"),
    loop("tally += Counter([i])", "tally = Counter()"),
    loop("tally.most_common(1)", "tally = Counter(v)"),
    loop("v.append(i); v.sort()"),
    loop("max(v)"),
    loop("min(d, key=d.get)"),
    loop("sum(d.values())"),
    loop("heapq.heapify(v)"),
    loop("heapq.nsmallest(1, v)"),
    loop("v == w"),
    loop("{'rows': v} == {'rows': w}"),
    loop("Cursor(v) == Cursor(w)"),
    loop("Shelf(v) == Shelf(w)"),
    loop("[False] * n"),
    loop("next(filter(lambda each: each == i, v))"),
    loop("next(itertools.islice(v, i, None))"),
    loop("item(t, i)"),
    loop("random.choices(v, weights=w)"),
    loop("random.shuffle(v)"),
    "sum(lists, [])",
    "functools.reduce(operator.add, lists)",
    "functools.reduce(operator.concat, lists)",
    "functools.reduce(list.__add__, lists)",
    "functools.reduce(operator.or_, map(set, lists))",
    "functools.reduce(set.union, map(set, lists))",
    "max(s, key=v.count)",
    "sorted(s, key=v.index)",
    "list(filter(v.__contains__, w))",
    # Whole values
    loop("copy.deepcopy(holder)", "holder = Holder(v)"),
    loop("json.dumps({'rows': v})"),
    loop("pickle.dumps([d])"),
    loop("log.debug(f'{v}')"),
    loop("log.debug('%s' % (text,) + '!')"),
    loop("str(Cursor(v))"),
    loop("dataclasses.asdict(Cursor(v))"),
    # Text
    loop("text = text[100:]"),
    loop("text = text.partition(',')[2]"),
    loop("text = text.split(',', 1)[1]"),
    loop("text = text.replace(',', ';', 1)"),
    loop("text = text.removeprefix('1' * 99 + ',')"),
    loop("text.count(',', 0, 100 * i)"),
    loop("text.lower()"),
    loop("'!' in text"),
    loop("word.match(text[100 * i:])"),
    loop("re.search('!', text)"),
    loop("list(re.finditer('!', text))"),
    loop("comma.sub(';', text, 1)"),
    loop("out = 'x' * 100 + out", "out = ''"),
    loop("out = f'{out}{i:100}'", "out = ''"),
    loop("out += b'x' * 100", "out = b''"),
    loop("holder.text += 'x' * 100", "holder = Holder(v)"),
    loop("parts.append('x'); ''.join(parts)", "parts = []"),
    loop("out.write('x' * 100); out.getvalue()", "out = io.StringIO()"),
    # Frames
    loop("df[df['id'] == i]"),
    loop("df.query('id == @i')"),
    loop("df.loc[lambda rows: rows['id'] == i]"),
    loop("df.loc[df['id'] == i, 'group'] = 0"),
    loop("df.loc[len(df)] = [i, i, 'x']"),
    loop("out = pd.concat([out, df.iloc[[i]]])", "out = df.head(1)"),
    loop("df = df.drop(i)"),
    loop("df['total'] = i"),
    loop("df.values[i]"),
    loop("i in df['id'].values"),
    loop("df['id'].isin([i])"),
    loop("df['name'].str.upper()"),
    loop("df['name'].str[0].iloc[i]"),
    loop("letters[0]", "letters = df['name'].str"),
    loop("df['id'].is_unique"),
    loop("groups.head(1)", "groups = df.groupby('name')"),
    loop("df['id'].iloc[:i].sum()"),
    loop("df['id'].tolist()[i]"),
    loop("groups['id'].sum()", "groups = df.groupby('group')"),
    "[a for a, _ in df.head(n // 8).iterrows() for b, _ in df.head(n // 8).iterrows() if a == b]",
    "df['id'].apply(lambda each: (df['id'] < each).sum())",
    loop("a = np.append(a, i)"),
    loop("a = np.concatenate([a, [i]])"),
    loop("np.where(a == i)"),
    loop("a += 1"),
    loop("np.zeros(n)"),
    loop("np.mean(v)"),
    loop("np.searchsorted(v, i)"),
    "wide = np.arange(8 * n); wide[:, None] == wide",
    loop("table.filter(pl.col('id') == i)"),
]

# The shapes of quadratic bugs that were reported in released libraries, each with its fix.
REPORTED = {
    "a line decoder cuts each line off the front": (
        "while text:\n    text = text[text.index(',') + 1:]",
        "text.split(',')",
    ),
    "a cookie parser searches to the end for a rare escape": (
        loop("rare.search(text, 100 * i); comma.search(text, 100 * i)", "rare = re.compile('!')"),
        "re.sub('!|,', lambda match: '', text)",
    ),
    "a repeated header is joined to its earlier values": (
        loop("d[0] = d[0] + ',' + 'x' * 100", "d[0] = ''"),
        loop("d[0].append('x' * 100)", "d[0] = []") + "\n','.join(d[0])",
    ),
    "a decoder grows a tuple": (loop("arcs += (i,)", "arcs = ()"), loop("arcs.append(i)", "arcs = []")),
    "a graph search looks for an edge in its stack": (
        "while v:\n    del v[v.index(len(v) - 1):]",
        "at = {edge: i for i, edge in enumerate(v)}\nwhile v:\n    del v[at[len(v) - 1]:]",
    ),
    "ranges are merged with every earlier range": (
        loop("if all(i > end for end in merged): merged.append(i)", "merged = []"),
        loop("if not merged or i > merged[-1]: merged.append(i)", "merged = []; v.sort()"),
    ),
    "each character is checked against the whole label": (
        loop("[each for each in label if each == '!']", "label = 'x' * n"),
        "label = 'x' * n\n[each for each in label if each == '!']",
    ),
    "each closing delimiter walks back over those already matched": (
        loop("while (at := at - 1) and v[at] is None: pass\n    v[at], at = None, n", "at = n"),
        loop("v[(at := at - 1)] = None", "at = n"),
    ),
    "a parser gathers all later lines for each definition": (
        loop("''.join(lines[i:]).strip()", "lines = text.split(',')"),
        loop("lines[i].strip()", "lines = text.split(',')"),
    ),
}


@pytest.fixture(scope="module", autouse=True)
def _hooks_stay_in():
    with kept_ready():
        yield


def growth_of(code, sizes=(16, 32, 64, 128)):
    """What a sweep says of its accesses alone. Each name of `MAKERS` that the code uses is an argument of that size."""
    names = [name for name in MAKERS if re.search(rf"\b{name}\b", code)]
    fn, counts = function_of(code, SETUP, ", ".join(["n", *names])), {}
    for n in sizes:
        arguments = [MAKERS[name](n) for name in names]
        with Count(paths=False) as count:
            count.call(fn, (n, *arguments))
        assert not count.uncounted
        counts[n] = count.total
    return CLASSES[fit(counts).rank]


@pytest.mark.parametrize("code", LINEAR)
def test_a_linear_loop_is_linear(code):
    assert growth_of(code) == "linear"


@pytest.mark.parametrize("code", QUADRATIC)
def test_a_quadratic_loop_is_quadratic(code):
    assert growth_of(code) == "quadratic"


@pytest.mark.parametrize("shape", REPORTED)
def test_a_reported_bug_is_told_from_its_fix(shape):
    assert [growth_of(code) for code in REPORTED[shape]] == ["quadratic", "linear"]


def test_a_heap_is_between_the_two():
    assert growth_of(loop("heapq.heappush(heap, -i)", "heap = []"), sizes=(30, 300, 3000)) == "n log n"


SHOP = """
import sqlalchemy as sql
from sqlalchemy import orm

class Base(orm.DeclarativeBase):
    id = orm.mapped_column(sql.Integer, primary_key=True)

class Line(Base):
    __tablename__ = "lines"
    order_id = orm.mapped_column(sql.ForeignKey("orders.id"))

class Order(Base):
    __tablename__ = "orders"
    lines = orm.relationship(Line)

engine = sql.create_engine("sqlite://")
Base.metadata.create_all(engine)
with orm.Session(engine) as session:
    session.add_all(Order(lines=[Line()]) for _ in range(100))
    session.commit()
"""
COUNT_LINES = """\
with orm.Session(engine) as session:
    return sum(len(order.lines) for order in session.scalars(sql.select(Order).options(load(Order.lines))))
"""


def test_an_orms_query_for_each_row_costs_clearly_more_than_its_fix():
    fn = function_of(COUNT_LINES, SHOP, "load")
    orm = fn.__globals__["orm"]
    one_each, together = (accesses_of(fn, load, warmup=True) for load in (orm.lazyload, orm.selectinload))
    fn.__globals__["engine"].dispose()
    assert one_each > 2 * together
