from collections import Counter

from readbudget.plain.counting import Count


def queries_of(fn, *args, **options):
    """How often it makes each query, by text."""
    with Count(**options) as count:
        count.call(fn, args)
    texts = Counter()
    for query, times in count.work().queries.items():
        texts[query.text] += times
    assert texts.total() == count.counts.queries
    return dict(texts)
