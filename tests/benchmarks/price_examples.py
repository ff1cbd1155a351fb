"""What `price_table.py` times: data of any size `n`, and a statement for each listing of the price table."""

SETUP = """
@dataclasses.dataclass
class Line:
    price: int
    name: str

class Sink:
    write = staticmethod(len)

sink, comma, word, decoder, encoder = Sink(), re.compile(","), re.compile("a+"), json.JSONDecoder(), json.JSONEncoder()
cached, logger = functools.cache(len), logging.getLogger("prices")

def shuffled(n):
    return np.random.default_rng(0).permutation(n)

def columns(n):
    return {"id": np.arange(n), "group": np.arange(n) // 10, "price": shuffled(n) / 2}

def words(n):
    return (["ada", "grace hopper", "12"] * n)[:n]
"""

CONTAINERS = {
    "v": "list(range(n))",
    "w": "list(range(n))",
    "t": "tuple(range(n))",
    "u": "tuple(range(n))",
    "s": "set(range(n))",
    "z": "set(range(n))",
    "negatives": "set(range(-n, 0))",
    "d": "dict.fromkeys(range(n), 0)",
    "e": "dict.fromkeys(range(n), 0)",
    "q": "deque(range(n))",
    "zeros": "[0] * n",
    "more_zeros": "[0] * n",
    "few": "[0, 1, 2]",
    "one": "{0}",
    "last": "n - 1",
    "middle": "n // 2",
    "tally": "Counter(range(n))",
    "names": "[f'name {i}' for i in range(n)]",
    "rows": "[{'id': i, 'name': f'row {i}', 'tags': [i, 2.5]} for i in range(n)]",
    "same_rows": "[{'id': i, 'name': f'row {i}', 'tags': [i, 2.5]} for i in range(n)]",
    "other_rows": "[{'id': i, 'name': f'row {i}', 'tags': [i, i == n - 1 or 2.5]} for i in range(n)]",
    "pairs": "[(i, str(i)) for i in range(n)]",
    "same_pairs": "[(i, str(i)) for i in range(n)]",
    "queued_pairs": "deque((i, str(i)) for i in range(n))",
    "lines": "[Line(i, str(i)) for i in range(n)]",
    "same_lines": "[Line(i, str(i)) for i in range(n)]",
    "line": "Line(list(range(n)), '')",
    "text": "'a' * 8 * n + ','",
    "same_text": "'a' * 8 * n + ','",
    "quoted": "json.dumps('a' * 8 * n)",
    "stream": "io.StringIO('a' * 8 * n)",
}

FRAMES = {
    "array": "shuffled(n) / 2",
    "grid": "shuffled(3 * n).reshape(n, 3) / 2",
    "frame": "pd.DataFrame(columns(n))",
    "column": "pd.Series(np.arange(n) / 2)",
    "labels": "pd.Index(np.arange(n) * 2)",
    "texts": "pd.Series(words(n))",
    "dates": "pd.Series(pd.date_range('2020', periods=n, freq='min'))",
    "kinds": "pd.Series(words(n), dtype='category')",
    "groups": "pd.DataFrame(columns(n)).groupby('group')",
    "column_groups": "pd.DataFrame(columns(n)).groupby('group')['price']",
    "window": "pd.Series(shuffled(n)).rolling(3)",
    "periods": "pd.Series(shuffled(n), pd.date_range('2020', periods=n, freq='min')).resample('10min')",
    "table": "pl.DataFrame(columns(n))",
    "series": "pl.Series(shuffled(n) / 2)",
    "polars_texts": "pl.Series(words(n))",
    "polars_dates": "pl.Series(np.arange(n)).cast(pl.Datetime)",
    "polars_lists": "pl.Series(np.arange(2 * n).reshape(n, 2)).arr.to_list()",
    "polars_groups": "pl.DataFrame(columns(n)).group_by('group')",
    "mask": "np.arange(n) == 0",
}

OWNERS = [
    *("array", "grid", "frame", "column", "labels", "texts.str", "dates.dt", "kinds.cat"),
    *("groups", "column_groups", "window", "periods"),
    *("table", "series", "polars_texts.str", "polars_dates.dt", "polars_lists.list", "polars_groups"),
]
"""Each of their attributes is timed, and each method that needs no arguments."""

# By a name that the listing covers. A statement leaves its data as large as it was, so that it can be repeated.
EXAMPLES = {
    "len": ["len(v)"],
    "dict.get": ["d.get(last)", "last in s", "logger.debug('%s', v)"],
    "list": ["list(v)", "sorted(v)"],
    "max": ["max(v)"],
    "set": ["set(v)"],
    "deque": ["deque(v)"],
    "deque.extend": ["deque().extend(v)"],
    "heapq.nlargest": ["heapq.nlargest(2, v)"],
    "list.extend": ["[].extend(v)", "[].extend(s)", "x = []; x += v"],
    "dict": ["dict(d)"],
    "dict.update": ["d.update(e)"],
    "list.copy": ["v.copy()", "d.copy()"],
    "all": ["all(names)", "any(v)"],
    "sum": ["sum(v)"],
    "functools.reduce": ["functools.reduce(operator.add, v)"],
    "filter": ["list(filter(None, v))"],
    "itertools.groupby": ["list(itertools.groupby(v))"],
    "itertools.compress": ["list(itertools.compress(v, w))"],
    "map": ["list(map(str, v))", "list(map(abs, v))"],
    "itertools.accumulate": ["list(itertools.accumulate(v))"],
    "itertools.islice": ["next(itertools.islice(v, last, None))"],
    "Random.choices": ["random.choices(v, k=2)"],
    "list.__getitem__": ["v[1:]", "t[1:]", "text[1:]"],
    "list.__add__": ["v + w", "t + u", "text + text"],
    "list.__mul__": ["v * 2", "text * 2"],
    "range.__contains__": ["last in range(len(v))", "0.5 in range(len(v))"],
    "list.__contains__": ["last in v", "last in q"],
    "list.index": ["v.index(last)"],
    "deque.remove": [
        "q.remove(last); q.append(last)",
        "queued_pairs.remove(pairs[-1]); queued_pairs.append(pairs[-1])",
    ],
    "list.count": ["v.count(0)", "v.reverse()", "v.remove(last); v.append(last)"],
    "list.sort": ["v.sort()"],
    "list.insert": ["v.insert(0, 0); v.pop()"],
    "list.__delitem__": ["del v[0]; v.append(0)", "del v[:1]; v.append(0)"],
    "deque.rotate": ["q.rotate(middle)", "q.rotate()"],
    "list.pop": ["v.append(v.pop(0))", "v.append(v.pop())"],
    "list.__setitem__": ["v[:] = w", "v[1:2] = [0]"],
    "heapq.heapify": ["heapq.heapify(v)"],
    "heapq.heappop": ["heapq.heappush(v, heapq.heappop(v))"],
    "bisect.bisect_left": ["bisect.bisect_left(v, middle)"],
    "bisect.insort_left": ["bisect.insort_left(v, 0); v.pop()"],
    "bisect.insort_right": ["bisect.insort_right(v, last); v.pop()"],
    "set.__or__": ["s | z", "d | e"],
    "set.union": ["s.union(z)"],
    "set.update": ["s.update(z)", "s |= z"],
    "set.__sub__": ["s - one", "one - s"],
    "set.difference": ["s.difference(one)"],
    "set.__and__": ["s & z", "s & one", "d.keys() & one"],
    "set.issubset": ["s.issubset(z)", "one.issubset(s)", "s.issubset(one)", "{-1}.intersection(v)"],
    "set.isdisjoint": ["s.isdisjoint(negatives)", "s.isdisjoint(z)", "s.issuperset(v)", "s.issuperset(z)"],
    "list.__eq__": [
        *("v == w", "zeros == more_zeros", "t == u", "d == e", "s == z", "text == same_text", "v == few"),
        *("rows == same_rows", "rows == other_rows", "pairs == same_pairs", "lines == same_lines"),
    ],
    "list.__ne__": ["v != w"],
    "list.__lt__": ["v < w", "t < u", "s <= z"],
    "Counter.__eq__": ["tally == tally"],
    "repr": ["repr(v)", "str(rows)", "f'{v}'", "str(last)"],
    "print": ["print(v, file=sink)"],
    "json.dumps": ["json.dumps(rows)"],
    "JSONEncoder.encode": ["encoder.encode(rows)"],
    "dataclasses.asdict": ["dataclasses.asdict(line)"],
    "pickle.dumps": ["pickle.dumps(rows)", "pickle.dumps(v)"],
    "copy.deepcopy": ["copy.deepcopy(rows)"],
    "hash": ["hash(t)", "cached(t)", "hash(last)"],
    "str.upper": ["text.upper()", "text.split(',')"],
    "str.strip": ["text.strip(',')", "text.strip()"],
    "str.replace": ["text.replace(',', ';')", "'%s.' % text"],
    "BytesIO.readlines": ["stream.seek(0); stream.readlines()"],
    "StringIO.getvalue": ["stream.getvalue()"],
    "str.join": ["','.join(names)"],
    "str.find": ["text.find(',')"],
    "str.rfind": ["text.rfind('!')"],
    "str.count": ["text.count(',')"],
    "str.startswith": ["text.startswith(same_text)", "text.startswith(('b', 'a'))"],
    "str.__contains__": ["',' in text"],
    "Pattern.search": ["comma.search(text)"],
    "re.search": ["re.search(',', text)"],
    "Pattern.finditer": ["list(comma.finditer(text))"],
    "re.finditer": ["list(re.finditer(',', text))"],
    "Pattern.match": ["word.match(text)"],
    "Pattern.sub": ["comma.sub(';', text)"],
    "JSONDecoder.raw_decode": ["decoder.raw_decode(quoted)"],
    "json.decoder.scanstring": ["json.decoder.scanstring(quoted, 1)"],
    "numpy.*": [
        "array + array",
        "array * 2",
        "array += 1",
        "np.sqrt(array)",
        "np.zeros(3)",
        "column == 0",
        "series + 1",
    ],
    "pandas.*()": ["column.sum()", "frame.pivot_table('price', 'group', aggfunc=len)"],
    "numpy.searchsorted": ["labels.searchsorted(1)", "texts.searchsorted('ada')"],
    "numpy.reduce": ["np.add.reduce(array)"],
    "pandas.pipe": ["frame.pipe(len)", "column.pipe(np.sum)"],
    "pandas.fillna": ["column.fillna(0)"],
    "pandas.get": ["frame.get('id')", "array.item(0)", "table.row(0)", "table.slice(1)", "texts.str.get(0)"],
    "numpy.take": [
        *("array.take(few)", "groups.get_group(0)"),
        *("texts.str.slice(1)", "polars_texts.str.slice(1)"),
    ],
    "numpy.reshape": ["np.asarray(array)", "grid.reshape(-1)", "grid.T.ravel()", "np.flip(array)"],
    "numpy.__getitem__": [
        *("array[1:]", "array[::2]", "array[mask]", "array[few]", "grid[1, 1]", "grid[:, 1]", "frame['id']"),
        *("array[last]", "array[last] * 2 + array[0]"),
        *("frame[1:]", "frame.iloc[1:]", "frame.loc[1:]", "frame.iloc[1]", "frame[mask]", "frame[['id','price']]"),
        *("table[1:]", "series[::2]"),
    ],
    "numpy.__setitem__": [
        "array[1:] = 0",
        "array[last] = 0",
        "grid[1, 1] += 0.5",
        "frame['new'] = 0",
        "frame.loc[mask, 'id'] = 0",
    ],
    "numpy.__contains__": ["-1 in array", "1 in labels", "-1.0 in series"],
    "<wrappers>.__getitem__": ["texts.str[0]", "texts.str[1:]", "groups['price']", "groups.nth[0]"],
    "pandas.iterrows": ["list(frame.itertuples())"],
    "pandas.map": ["column.map(abs)"],
    "numpy.vectorize.__call__": ["np.vectorize(abs)(array)", "np.frompyfunc(abs, 1, 1)(array)"],
    "pandas.apply": ["column.apply(abs)", "column_groups.apply(len)"],
    "pandas.agg": ["frame.agg(len, axis=1)"],
    "polars.map_elements": ["series.map_elements(operator.neg)"],
    "pandas.combine": ["column.combine(0, max)"],
    "pandas.rename": ["column.rename(str)"],
    "numpy.apply_along_axis": ["np.apply_along_axis(len, 1, grid)"],
    "operator.add": ["operator.add(v, w)", "operator.add(last, 1)"],
}

KNOWN = {
    "other data would make it grow": {
        "s": ".isdisjoint(z)",
        "array grid": ".conj .conjugate",
        "grid": ".trace",
        "frame column": ".infer_objects .memory_usage .sort_index",
        "labels": ".drop_duplicates .dropna .infer_objects .isna .isnull .max .memory_usage .min .sort_values"
        " .to_flat_index .unique",
        "table": ".drop_nulls .rechunk .shrink_to_fit",
        "series": ".backward_fill .drop_nulls .explode .forward_fill .implode .interpolate .is_not_null .is_null"
        " .is_sorted .rechunk .shrink_to_fit .to_numpy .to_physical",
        "polars_dates.dt": ".epoch .timestamp",
        "polars_lists.list": ".explode",
    },
    "arguments would make it grow": {
        "array grid": ".resize",
        "frame": ".assign .reindex .select",
        "column": ".agg .aggregate .reindex .rename",
        "labels": ".copy .slice_indexer .slice_locs",
        "table": ".drop .filter .remove .sample .select .select_seq .shift .to_dict .unnest .with_columns"
        " .with_columns_seq",
        "series": ".clip .sample .shift",
    },
    "pandas 2 copies the rows": {
        "frame column": ".rename_axis .reset_index .set_flags .truncate",
        "frame": "[['id','price']]",
        "column labels": ".to_frame",
    },
    "it pays for work that is put off": {
        "table": ".group_by .lazy",
        "groups column_groups": ".expanding",
        "polars_groups": ".having",
    },
    "`.dt` pays, since attributes such as `.year` are not seen": {"dates.dt": ".tz .unit"},
}
"""Why price and time may differ: for each reason, some data and what is done to it."""
