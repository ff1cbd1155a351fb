// The order of search results. A scorer replaces Sphinx's whole, so its usual weights are repeated here.
var Scorer = {
  objNameMatch: 11,
  objPartialMatch: 6,
  objPrio: { 0: 15, 1: 5, 2: -5 },
  objPrioDefault: 0,
  title: 15,
  partialTitle: 7,
  term: 5,
  partialTerm: 2,

  // An index entry scores the percentage of it that was typed. Typed in part, it must not outrank a page's title.
  score: ([page, , , , score, , kind]) => {
    if (kind !== "index") return score;
    return score < 100 ? score / 10 : score + (page === "docs/api");
  },
};

// People search for a name as they would type it: `--at-most linear`, `rows.sum(f)` or `label="Add"`. Sphinx compares
// the whole query with the index, so give it the first of these parts that the manual defines.
function definedName(query) {
  const call = query.split(/[(=]/)[0].trim();
  const [flag, method] = [query.match(/(?<!\S)--?\w[\w-]*/), call.match(/\.\w+$/)];
  const parts = [query, call, flag?.[0], method?.[0], method?.[0].slice(1)];
  return parts.find((part) => part && Object.hasOwn(Search._index.indexentries, part.toLowerCase())) ?? query;
}

const parseQuery = Search._parseQuery;
Search._parseQuery = (query) => [definedName(query.trim()), ...parseQuery(query).slice(1)];
