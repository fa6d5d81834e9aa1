/* Which symbols of a draft derive which stretches of a row of symbols. Unlike a parser's tree it
 * has every stretch, also where the whole is no sentence. */
#pragma once

#include "mine/blackbox/draft.h"

/* A zeroed one is ready. It keeps its memory from one use to the next. */
struct spans {
    size_t length, symbol_count;
    size_t width;       /* of a set of positions, in words of 64 bits */
    VEC(uint32_t) rows; /* for each start and symbol: where its set of ends is, or 0 */
    VEC(uint64_t) sets;
    u32_vec symbols;
};

/* The row may have nonterminals. Production `without` is not used; it may be NONE. */
void spans_fill(struct spans *spans, const struct draft *draft, const uint32_t *symbols,
                size_t length, uint32_t without);
/* Fills the spans from words, and says whether they are a sentence. */
bool spans_parse(struct spans *spans, const struct draft *draft, const u32_vec *words);
void spans_free(struct spans *spans);

/* The set of positions at which `symbol` can end if it begins at `start`. */
static inline const uint64_t *spans_ends(const struct spans *spans, uint32_t symbol, size_t start) {
    return spans->sets.items + spans->rows.items[start * spans->symbol_count + symbol];
}
static inline bool spans_derives(const struct spans *spans, uint32_t symbol, size_t start,
                                 size_t end) {
    return spans_ends(spans, symbol, start)[end / 64] >> (end % 64) & 1;
}
