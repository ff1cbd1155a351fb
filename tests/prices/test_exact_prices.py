"""What each kind of operation costs. The same figures must hold on every version of Python and pandas."""

import builtins
from pathlib import Path

import pytest

from prices.snippets import accesses_by_code, accesses_of, calls_of, function_of
from readbudget import measure
from readbudget.plain.scope import scope_of

DATA = """
v, t, d, s, q = list(range(100)), tuple(range(100)), dict.fromkeys(range(100), 0), set(range(100)), deque(range(100))
few, small, nested = [1, 2, 3], {1, 2, 3}, [[1, 2], [3, 4], [5, 6]]
w, e, fs, heap, tally = list(v), dict(d), frozenset(s), list(v), Counter(v)
late, early, deep, also_deep = [*v[:-1], -1], [-1, *v[1:]], [v, w], [list(v), list(v)]
text = "a" * 640 + "," + "b" * 639  # 20 blocks
same_text, data, buffer = text[:-1] + "b", text.encode(), bytearray(text.encode())
comma, letters, log = re.compile(","), re.compile("[ab]+"), logging.getLogger("prices")

@dataclasses.dataclass
class Box:
    items: list
    hidden: list = dataclasses.field(default=None, repr=False, compare=False)

Pair = collections.namedtuple("Pair", "left right")

class Plain:
    def __init__(self, items):
        self.items = items

class Bag(Plain):
    def __iter__(self):
        return iter(self.items)

class Stream(Plain):
    def __iter__(self):
        yield from self.items

class Stack(list):
    pass

class Indexed(list):
    def __contains__(self, item):
        return True

box, other_box, plain, bag, stream = Box(v, w), Box(w), Plain(v), Bag(v), Stream(v)
stack, indexed, ring = Stack(v), Indexed(v), []
ring.append(ring)
"""

CONTAINERS = {
    "len(v), bool(v), type(v), id(v), isinstance(v, list), iter(v), reversed(v), zip(v, v), enumerate(v)": 0,
    "v.append(1), s.add(1), s.discard(1), q.appendleft(1), d.keys(), d.values(), d.items()": 0,
    "d.get(1), d.pop(2), d.popitem(), d.setdefault(3), q.popleft(), v.pop()": 6,
    "5 in v, 5 in t, 5 in q, 5 in stack, 5 in d.values()": 4 * 6 + 100,
    "-1 in v": 100,
    "5.0 in range(100), range(100).__contains__(5.0)": 6 + 6,
    "io.StringIO('ab\\n' * 640).readlines()": 30 + 31 + 31,
    "copy.deepcopy(typing.TypeVar('T'))": 1,
    "5 in s, 5 in d, 5 in d.keys(), 5 in range(100), 5 in indexed": 5,
    "5 in bag": 1 + 6,  # its field, and the elements
    "5 in iter(v)": 6,
    "v.index(5), list.index(v, 5), q.index(5)": 3 * 6,
    "v.index(50, 48)": 3,
    "try: v.index(-1, 90)\nexcept ValueError: pass": 10,
    "v.count(5)": 100,
    "v.remove(5)": 6 + 94,  # examined, and shifted
    "q.remove(5)": 6,
    "v.insert(0, 1)": 100,
    "v.insert(-2, 1)": 2,
    "v.insert(500, 1)": 0,
    "q.insert(3, 1)": 3,
    "q.rotate(-3)": 3,
    "v.pop(0)": 1 + 99,
    "v.pop(-2)": 1 + 1,
    "del v[10]": 89,
    "del v[10:20]": 80,
    "del v[90:]": 0,
    "v[:0] = few": 3 + 100,
    "v[:3] = few": 3,
    "v[100:] = few": 3,
    "v[10:30], t[::2], stack[:5]": 20 + 50 + 5,
    "v.copy(), d.copy(), s.copy(), q.copy(), copy.copy(v)": 5 * 100,
    "tuple(t), frozenset(fs), t[:], copy.copy(t)": 0,  # each is the original
    "v + few": 103,
    "few * 5, 5 * few": 2 * 15,
    "x = v; x += few": 3,
    "x = v; x += iter(few)": 3,
    "x = t; x += t": 200,
    "x = few; x *= 5": 15,
    "[*v, *few], {**d}": 103 + 100,
    "[*bag]": 1 + 100,
    "v.extend(few), q.extend(few), d.update(e), s.update(few, few)": 3 + 3 + 100 + 6,
    "v.sort(), v.reverse(), tally.most_common(1)": 3 * 100,
    "s | small, d | e": 103 + 200,
    "s & small, small & s, s.isdisjoint(small), small.intersection(s), d.keys() & small": 5 * 3,
    "small.intersection(v)": 100,
    "small - s, small.difference(s)": 2 * 3,
    "s - small": 100,
    "x = s; x |= small; x -= small": 3 + 3,
    "small.union(v, few)": 3 + 100 + 3,
    "list(v), set(v), dict(d), sorted(v), sum(v), min(v), max(v), deque(v), Counter(v), dict.fromkeys(v)": 10 * 100,
    "Stack(v), OrderedDict(d), defaultdict(int, d)": 3 * 100,
    "list(iter(v)), set(iter(v)), sum(iter(v)), dict(zip(v, v)), Counter(iter(v))": 5 * 100,
    "list(x for x in v), set(x for x in v), sum(x for x in v), Counter(x for x in v)": 4 * 100,
    "sum(bag)": 1 + 100,
    "sum(stream), list(stream)": 2 * (1 + 100),
    "set(text)": 1280,
    "any(v), all(v)": 2 + 1,
    "min(v, w, key=len), max(1, 2)": 0,
    "sum(nested, [])": 3 + (2 + 4 + 6),
    "functools.reduce(operator.add, nested)": 3 + (4 + 6),
    "functools.reduce(operator.iadd, nested, [])": 3 + 3 * 2,
    "max(few, key=v.count)": 3 + 3 * 100,
    "list(map(v.index, few))": 3 + (2 + 3 + 4),
    "list(filter(functools.partial(operator.contains, v), few))": 1 + 3 + (2 + 3 + 4) + 3,
    "next(filter(None, v))": 2,
    "list(itertools.islice(v, 3))": 3,
    "list(itertools.islice(v, 50, 53))": 53 + 3,
    "heapq.heappush(heap, 1), heapq.heappop(heap), bisect.bisect(v, 5)": 3 * 7,
    "heapq.heapify(heap), heapq.nsmallest(3, v)": 2 * 100,
    "bisect.insort(v, 89.5)": 7 + 10,
}

COMPARISONS = {
    "v == w, v != w, v <= w, d == e, s == fs": 5 * 100,
    "v == late": 100,
    "v == early, v < early": 1 + 1,
    "v == few, v == t, v == None, s == small": 0,
    "small <= s": 3,
    "deep == also_deep": 2 + 2 * 100,
    "deep == [v, w]": 2,  # the same objects
    "{'a': v, 'b': 1} == {'b': 1, 'a': w}": 2 + 100,
    "few == [1, 2, 3], few <= [1, 2, 3], few != [1, 0, 3], few < [1, 2], (1, 2) == (1,)": 3 + 3 + 2 + 2 + 1,
    "box == other_box": 1 + 100,
    "[plain, *few] == [bag, *few]": 3 + 3 + 4,  # only their own code could compare the first two
    "text == same_text": 20,
    "text < ',' * 1280": 20,  # making the second
}

WHOLE_VALUES = {
    "repr(nested), str(nested), json.dumps(nested), pickle.dumps(nested), copy.deepcopy(nested)": 5 * (3 + 6),
    "f'{nested}'": 3 + 6,
    "json.dumps([v, v])": 2 + 2 * 100,
    "copy.deepcopy([v, v])": 2 + 100,
    "json.dumps([text])": 1 + 20,
    "copy.deepcopy([text])": 1,
    "repr(ring), copy.deepcopy(ring)": 1 + 1,
    "repr(box)": 1 + 100,
    "dataclasses.asdict(box)": 2 + 2 * 100,
    "json.dumps(Pair(few, few))": 1 + 2 + 2 * 3,
    "copy.deepcopy(plain)": 1 + 100,
    "str(5), str(text)": 0,
    "hash(t)": 1 + 100,
}

TEXT = {
    "'a,b'.split(','), 'ab'.upper(), 'ab'[1:], 'a' in 'ab', comma.search('a,b'), '%s' % 1, 'a'.strip()": 0,
    "text.upper(), text.split(','), text.encode(), data.decode(), text.replace('a', 'c'), text.count('a')": 6 * 20,
    "text.find(','), text.index(','), text.rfind(','), ',' in text, b',' in data": 5 * 10,
    "text.find(',', 600), text.startswith('a'), text.endswith(('a', 'b')), text.strip()": 0,
    "text.find('!'), '!' in text": 2 * 20,
    "text[:128], data[:128]": 2 * 2,
    "text + text, text * 2, f'{text}{text}', '{0}{0}'.format(text)": 4 * 40,
    "''.join([text, text])": 2 + 40,
    "x = text; x += 'c' * 64": 1 + 1,
    "x = data; x += b'c'": 20,
    "plain.text = text; plain.text += 'c'": 1 + 20,
    "x = buffer; x += b'c'; del x[:64]": 0,
    "del buffer[64:128]": 18,
    "comma.search(text), re.search(',', text), letters.match(text), next(comma.finditer(text))": 4 * 10,
    "comma.search(text, 600), comma.match(text, 640), comma.match(text)": 0,
    "comma.search(text, 704)": 9,
    "comma.findall(text), comma.split(text), comma.sub('', text), re.sub(',', '', text)": 4 * 20,
    "list(comma.finditer(text))": 20 + 1,
    "json.loads('[1]'), struct.unpack_from('B', data, 5), memoryview(data)[5:]": 1 + 1 + 2,
}

OTHER_CALLS = {
    "math.dist(v, w)": 1 + 2 * 100,
    "abs(-1), int('1'), math.sqrt(4)": 3,
    "dict.__setitem__(d, 1, v), object.__setattr__(plain, 'items', v), setattr(plain, 'items', v)": 0,
    "random.choice(v), log.debug('%s', v), functools.partial(len, v), dataclasses.replace(box, items=v)": 4,
    "operator.getitem(v, 1), operator.itemgetter(1)(v), typing.cast(list, v)": 1 + 2 + 1,
    "Box(v), Pair(v, v), ValueError(v), types.SimpleNamespace(items=v)": 4,
    "random.sample(v, 3), random.choices(v, k=3)": 2 * 3,
}


@pytest.mark.parametrize(("code", "accesses"), (CONTAINERS | COMPARISONS | WHOLE_VALUES | TEXT | OTHER_CALLS).items())
def test_the_price_of_ordinary_data(code, accesses):
    assert accesses_of(function_of(code, DATA), libraries=False) == accesses


def test_a_listed_price_wins_over_looking_inside():
    assert accesses_by_code(WHOLE_VALUES | OTHER_CALLS, DATA) == WHOLE_VALUES | OTHER_CALLS


FRAMES = """
df = pd.DataFrame({"id": range(100), "group": [each % 10 for each in range(100)], "name": "x"})
column, mask, groups, by_group = df["id"], df["id"] < 5, df.groupby("group"), df.set_index("group")
a, grid, wide = np.arange(100), np.zeros((100, 3)), np.zeros((100, 640))
table = pl.DataFrame({"id": range(100)})
series, index, v = table["id"], df.index, list(range(100))
names, texts, levels = df["name"], pl.Series(["x"] * 100), df.set_index(["group", "id"])["name"]
nested_columns, in_order, column_groups = pd.concat({"a": df}, axis=1), by_group.sort_index(), groups["id"]
days, sparse = pd.Series(a, pd.date_range("2020", periods=100)), pd.Series(a, dtype="Sparse[int]")
shuffled = days.take(a * 7 % 100)
negated, adding = pl.first().map_elements(operator.neg, pl.Int64), np.frompyfunc(operator.add, 2, 1)
tens = table.with_columns(ten=pl.first() // 10)
lengths = pl.first().map_batches(pl.Series.len, pl.Int64, returns_scalar=True)
"""

FRAME_PRICES = {
    "len(df), df.shape, a.shape, a.size, df.empty, column.dtype, len(table)": 0,
    "df['id'], df.head(), df.get('id'), column.searchsorted(5), 5 in index, 5 in column, table['id']": 7,
    "df.iloc[3], df.loc[3], df.loc[3, 'id'], df.at[3, 'id'], df.iat[3, 0], column[3], a[3], grid[3, 1]": 8,
    "df.loc[:, 'id'], grid[:, 1], column.values, groups['id']": 4,
    "df.iloc[10:30], df[10:30], df.loc[10:29], a[10:30], table[10:30], df.iloc[10:30, 0], a[::2]": 7,
    "df.iloc[::2], series[::2]": 2 * 50,
    "a[None], a[..., 1:], a[np.int64(1)], np.flip(a), grid.diagonal(), np.broadcast_to(a, (5, 100))": 7,
    "column.to_numpy(copy=True), column.to_numpy(float), grid.T.ravel()": 2 * 100 + 1 + 3 * 100,
    "series.len(), series.null_count(), series.to_frame(), table.slice(5), table.is_empty()": 5,
    "names.str[0], names.str.get(0), names.str.slice(1), texts.str.head(1), texts.str.join()": 5 * (1 + 100),
    "groups.head(1), groups.size(), groups.nth[0], table.group_by('id').head(1)": 3 * 100 + 1 + 2 * 100,
    "column.is_unique, column.hasnans, column.first_valid_index(), index.is_unique": 3 * 100 + 1,
    "np.asarray(levels.index), np.asarray(index)": (1 + 100) + 1,
    "levels.loc[:, 5], nested_columns['a']": 100 + 1,
    "df.iloc[[1, 2]], a[[1, 2]], a.take([1, 2])": 3 * 2,
    "in_order.loc[3], groups.get_group(3), by_group.iloc[3]": 2 * 10 + 1,
    "by_group.loc[3], by_group.at[3, 'id'], levels[3]; by_group.loc[3, 'id'] = 0": 4 * 100,
    "days['2020-02'], days['2020-02-01':'2020-02-05'], days[5:9]": 29 + 1 + 1,
    "shuffled['2020-02'], shuffled.loc['2020-02-01':], shuffled[5:9], shuffled['2020-02-01']": 2 * 100 + 2,
    "sparse[5:9], sparse.iloc[5:9], sparse.array[5:9], sparse[5]": 3 * 100 + 2,
    "column.map(v.count), column.apply(v.index), column.map({}.get)": 3 * 100 + 100 * 100 + 5050,
    "np.vectorize(v.count, [int])(a), np.frompyfunc(v.index, 1, 1)(a)": (1 + 100 + 100 * 100) + (1 + 100 + 5050),
    "column.map(functools.partial(operator.contains, v))": 1 + 100 + 5050,
    "column.pipe(len), column.pipe(np.sum), df.pipe(lambda rows: 0), groups.pipe((dict, 'a'))": 4 + 100,
    "a.imag, column_groups.dtype, (1j).imag": 2 * 100 + 1,
    "df[mask], df.loc[mask, 'id']": 2 * 100,
    "column == 5, -column, column.sum(), a * 2, 2 * a, np.sum(a), grid.sum(), series.sum(), abs(a) is a": 8 * 100 + 101,
    "column + column, a + v, v == a": 3 * 200,
    "x = a; x += 1": 100,
    "5 in a, 5 in series": 2 * 100,
    "groups.sum(), df.iterrows(), df.copy(), df.values": 4 * 100,
    "pd.concat([df, df]), df.merge(df, on='id')": 2 * 200,
    "np.zeros(100), np.array(v), pd.DataFrame({'id': v}), pd.Series(v), pl.Series(v)": 5 * 100,
    "np.append(a, 1)": 101,
    "def size(x): return x\nnp.vectorize(size)(a)": 1 + 100,  # not as `np.size`
    "least = 5; df.query('id > @least'); list(df.itertuples())": 100 + 2 * 100,
    "wide.sum()": 100 * 640 // 64,
    "np.asarray(a), a.reshape(10, 10), column.to_numpy(), np.sqrt(2.0)": 4,
    "df['new'] = 1; table[3, 'id'] = 1; series[3] = 1": 2 * 100,
    "df.loc[mask, 'id'] = 1": 100,
    "df.loc[100] = [1, 1, 'y']": 101,
    "a[10:30] = 0": 20,
    "df.loc[3, 'id'] = 1; df.at[3, 'id'] = 1; a[3] = 1; grid[3, 1] = 1": 0,
    "list(column), sum(a), set(series)": 3 * 100,
    "table.filter(pl.col('id') == 5)": 100 + 1,
}


def test_the_price_of_frames_and_arrays():
    assert accesses_by_code(FRAME_PRICES, FRAMES) == FRAME_PRICES


CALLS = {
    "column + 1, 2 * a, -series, 5 in a, a[0], a[1:], df['id'], df.loc[3], column.values": 9,
    "x = a; x += 1; a[0] = 1; df['new'] = 1; del df['new']": 4,
    "df.shape, df.loc, a.size, v[0], v + v, sorted(v)": 0,
    "column.sum(), np.sqrt(a), series.sum(), groups.sum()": 4,
    "df.iterrows(), df.itertuples(), table.iter_rows()": 3 * (1 + 100),
    "column.apply(str), column.map(abs), index.map(str), series.map_elements(operator.neg)": 4 * (1 + 100),
    "column.apply(lambda x: x), column.map(lambda x: x), df.apply(lambda row: 1, axis=1)": 3 * (1 + 100),
    "df.apply(len, axis=1), df.apply(len, axis='columns'), df.agg(len, 1)": 3 * (1 + 100),
    "df.apply(len)": 1 + 3,
    "df.map(str)": 1 + 3 * 100,
    "column.apply(np.sqrt), column.map({1: 2}), column.agg(np.size), groups.agg('count'), df.transform('cumsum')": 5,
    "groups['id'].apply(len), groups['id'].transform(len), groups['id'].filter(np.any)": 3 * (2 + 10),
    "groups.agg({'id': [len, np.ptp]})": 1 + 2 * 10,
    "groups.agg(n=pd.NamedAgg('id', len), m=('id', len), k=pd.NamedAgg('id', 'sum'))": 3 + 2 * 10,
    "column.rename(str), df.rename(index=str), df.rename(str), df.groupby(bool)": 4 * (1 + 100),
    "df.rename(columns=str.upper), df.rename(str.upper, axis=1), df.combine(df, np.minimum)": 3 * (1 + 3),
    "column.rename('x'), df.rename(columns={'id': 'x'}), df.groupby('id'), index.rename('x')": 4,
    "column.combine(column, max), column.combine(0, func=lambda a, b: a)": 2 * (1 + 100),
    "table.select(pl.first().map_elements(operator.neg, pl.Int64))": 3 + 100,
    "table.select(pl.first().map_elements(function=lambda x: pow(x, 1, 7), return_dtype=pl.Int64))": 3 + 100,
    "table.select(negated), table.lazy().select(negated).collect()": (1 + 100) + (3 + 100),
    "tens.group_by('ten').agg(lengths)": 2 + 10,
    "tens.lazy().group_by('ten').map_groups(copy.copy, None).collect()": 4 + 10,
    "tens.group_by('ten').map_groups(lambda group: group)": 2 + 10,
    "series.rolling_map(len, 1), series.rolling_map(lambda each: 1, 1)": 2 * (1 + 100),
    "[df.pivot_table('id', 'group', aggfunc=f) for f in (np.ptp, list, {'id': [len]}, lambda x: 1)]": 4 * (1 + 10),
    "pd.crosstab(names, column, column, aggfunc=len), names.str.replace('x', repr, regex=True)": 2 * (1 + 100),
    "pd.read_csv(io.StringIO('x' + '\\n1' * 100), converters={'x': len})": 1 + 100,
    "import sqlite3; db = sqlite3.connect(':memory:'); df.to_sql('t', db); pd.read_sql('SELECT 1', db); db.close()": 2,
    "column.pipe(pd.Series.map, str), column.sort_values(key=np.vectorize(abs))": 2 * (2 + 100),
    "df.astype({'id': str}), np.ones(9, float), column == len, df.assign(n=len), df.pivot_table('id', 'group')": 5,
    "adding(a, 1), adding.reduce(a), adding.outer(a[:10], a[:10]), column.apply(adding, args=[1])": 2 + 4 * (1 + 100),
    "np.frompyfunc(lambda x: x, 1, 1)(a), np.add.reduce(a), np.add.outer(a, a)": 4 + 100,
    "[len(each) for _, each in groups], list(enumerate(groups)), dict(iter(groups))": 3 * 10,
    "each = iter(groups); next(each); each.close()": 1,
    "list(column.rolling(2)), list(series.to_frame('x').group_by('x'))": (1 + 100) + (2 + 100),
    "column.rolling(2).apply(len)": 2 + 100,
    "np.vectorize(abs)(grid), np.vectorize(max)([[1], [2]], v)": (2 + 300) + (2 + 200),
    "list(map(np.sqrt, v)), sorted(v, key=np.negative), list(map(abs, v))": 2 * 100,
    "np.apply_along_axis(len, 1, grid)": 1 + 100,
    "copy.deepcopy([v, [df]])": 1 + 2 + 100 + 1,
}


@pytest.mark.parametrize(("code", "calls"), CALLS.items())
def test_the_calls_of_priced_operations(code, calls):
    assert calls_of(function_of(code, FRAMES)) == calls


@pytest.mark.parametrize(
    ("code", "accesses"),
    {
        "df.loc[3, 'name'] = 'y'; df.iat[3, 2] = 'y'; names[3] = 'y'; df.loc[3] = [1, 1, 'y']": 4 * 100,
        "df.loc[3, 'id'] = 1; df.iloc[3, 0] = 1; column[3] = 1": 0,
        "names.searchsorted('x'), np.searchsorted(names, 'x'), by_name.loc['a':], by_name.loc['x':]": 3 * 100 + 1,
    }.items(),
)
def test_the_price_of_text_that_arrow_holds(code, accesses):
    pytest.importorskip("pyarrow")
    assert accesses_of(function_of(code, FRAMES + "by_name = df.set_index('name')")) == accesses


def test_what_pandas_uses_if_it_is_installed_is_not_looked_into():
    installed = Path(pytest.__file__).parents[1]
    assert scope_of(True).wanted(str(installed / "dateutil" / "parser.py"))
    assert not scope_of(True).wanted(str(installed / "pyarrow" / "types.py"))


def test_a_grouped_resampler_pays_a_call_for_each_row_at_least():
    setup = "hours = pd.Series(1, pd.date_range('2020', periods=50, freq='h')).groupby([0] * 50).resample('D')"
    assert calls_of(function_of("hours.apply(len)", setup)) == 1 + 50


FROZEN_PRICES = {
    "f[1], f.get(1), 1 in f, len(f), f.items()": 3,
    "frozendict(d), frozendict.fromkeys(v), dict(f), {**f}, list(f)": 5 * 100,
    "frozendict(f), f.copy()": 0,
    "f | d, d | f": 2 * 200,
    "x = f; x |= {0: 1}": 101,
    "f == d, d == f, f == g, [f] != [g]": 4 * 100 + 1,
    "repr([f]), copy.deepcopy([f])": 2 * 101,
}


@pytest.mark.skipif(not hasattr(builtins, "frozendict"), reason="new in Python 3.15")
@pytest.mark.parametrize(("code", "accesses"), FROZEN_PRICES.items())
def test_a_frozendict_is_priced_as_a_dict(code, accesses):
    assert accesses_of(function_of(code, DATA + "f, g = frozendict(d), frozendict(d)")) == accesses


@pytest.mark.parametrize(
    "code", ["df['id'][0] = 1", "df[mask]['id'] = 1", "df['id'].fillna(0, inplace=True)", "df[mask].loc[0, 'id'] = 1"]
)
def test_pandas_still_warns_of_a_change_to_a_copy(code):
    with pytest.warns(Warning, match="copy"):
        accesses_of(function_of(code, FRAMES))


def test_a_frame_that_is_kept_elsewhere_pays_for_what_is_assigned():
    assert accesses_of(function_of("kept[0][100] = 1", FRAMES + "kept = [column.copy()]")) == 1 + 101


def test_a_map_over_a_priced_function_can_be_pickled():
    assert measure(function_of("list(pickle.loads(pickle.dumps(map(str, [1]))))")).value == ["1"]
