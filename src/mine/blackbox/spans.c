#include "mine/blackbox/spans.h"

/* `sets` begins with the empty set and two for scratch. */
enum { RESERVED_SETS = 3 };

static uint32_t new_set(struct spans *spans) {
    size_t at = spans->sets.count;
    vec_reserve(&spans->sets, at + spans->width);
    memset(spans->sets.items + at, 0, spans->width * sizeof(uint64_t));
    spans->sets.count += spans->width;
    return (uint32_t)at;
}

/* False if the result is empty. */
static bool advance(const struct spans *spans, const uint64_t *from, uint32_t symbol,
                    uint64_t *to) {
    bool any = false;
    memset(to, 0, spans->width * sizeof *to);
    for (size_t word = 0; word < spans->width; word++) {
        for (uint64_t bits = from[word]; bits; bits &= bits - 1) {
            const uint64_t *ends =
                spans_ends(spans, symbol, word * 64 + (size_t)__builtin_ctzll(bits));
            if (ends == spans->sets.items) continue;
            for (size_t i = word; i < spans->width; i++) to[i] |= ends[i];
            any = true;
        }
    }
    return any;
}

/* Adds the ends that a production gives its head at `start`. True if any is new. */
static bool apply(struct spans *spans, const struct production *production, size_t start) {
    uint32_t *rows = spans->rows.items + start * spans->symbol_count;
    size_t reached = rows[production->body[0]];
    for (uint32_t at = 1; at < production->length; at++) {
        size_t scratch = (1 + at % 2) * spans->width;
        if (!advance(spans, spans->sets.items + reached, production->body[at],
                     spans->sets.items + scratch))
            return false;
        reached = scratch;
    }
    if (!rows[production->head]) rows[production->head] = new_set(spans);
    uint64_t *ends = spans->sets.items + rows[production->head], news = 0;
    for (size_t i = 0; i < spans->width; i++) {
        news |= spans->sets.items[reached + i] & ~ends[i];
        ends[i] |= spans->sets.items[reached + i];
    }
    return news;
}

void spans_fill(struct spans *spans, const struct draft *draft, const uint32_t *symbols,
                size_t length, uint32_t without) {
    spans->length = length;
    spans->symbol_count = draft->symbol_count;
    spans->width = length / 64 + 1;
    size_t cells = (length + 1) * spans->symbol_count;
    vec_reserve(&spans->rows, cells);
    memset(spans->rows.items, 0, cells * sizeof *spans->rows.items);
    spans->sets.count = 0;
    for (int i = 0; i < RESERVED_SETS; i++) new_set(spans);

    /* From the right, so that only left recursion has to be gone over again. */
    u32_vec grown = {0};
    for (size_t start = length; start-- > 0;) {
        uint32_t set = new_set(spans);
        spans->rows.items[start * spans->symbol_count + symbols[start]] = set;
        spans->sets.items[set + (start + 1) / 64] = (uint64_t)1 << (start + 1) % 64;
        vec_push(&grown, symbols[start]);
        while (grown.count) {
            const struct symbol_facts *facts = &draft->facts.items[vec_pop(&grown)];
            vec_each (mention, &facts->mentions) {
                const struct production *production =
                    &draft->productions.items[mention->production];
                if (!mention->position && mention->production != without &&
                    apply(spans, production, start) &&
                    !(grown.count && vec_last(&grown) == production->head))
                    vec_push(&grown, production->head);
            }
        }
    }
    vec_free(&grown);
}

bool spans_parse(struct spans *spans, const struct draft *draft, const u32_vec *words) {
    spans->symbols.count = 0;
    vec_each (word, words) vec_push(&spans->symbols, draft->vocabulary->class_of.items[*word]);
    spans_fill(spans, draft, spans->symbols.items, words->count, NONE);
    return spans_derives(spans, draft->root, 0, words->count);
}

void spans_free(struct spans *spans) {
    vec_free(&spans->rows);
    vec_free(&spans->sets);
    vec_free(&spans->symbols);
}
