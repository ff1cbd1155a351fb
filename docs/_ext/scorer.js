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
