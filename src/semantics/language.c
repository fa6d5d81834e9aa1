#include "semantics/language.h"

enum {
    NEIGHBOURHOOD = 32,
    FEWEST_INTERNED = 64,
    GUESS_DRAWS = 3,
    RECALL_DRAWS = 24,
};

void language_free(struct language *language) {
    interner_free(&language->words);
    vec_free(&language->facts);
    table_free(&language->any_case);
    vec_free(&language->used);
    vec_free(&language->keywords);
    vec_free(&language->values);
    table_free(&language->pairs);
}

static uint32_t add(struct language *language, struct bytes text) {
    if (!looks_like_keyword(text, KEYWORD_LIMIT)) return NONE;
    uint32_t word = intern(&language->words, text);
    if (word < language->facts.count) return word;
    uint32_t symbol = table_get(&language->any_case, hash_any_case(text));
    vec_push(&language->facts, (struct word_facts){symbol == NONE ? SYMBOL_WORD : symbol, 0});
    return word;
}

void language_add(struct language *language, struct bytes word) { add(language, word); }

void language_add_keyword(struct language *language, struct bytes text, bool any_case) {
    uint32_t word = add(language, text);
    if (word == NONE || language->facts.items[word].symbol != SYMBOL_WORD) return;
    language->facts.items[word].symbol = FIRST_KEYWORD_SYMBOL + word;
    vec_push(&language->keywords, word);
    if (any_case) table_put(&language->any_case, hash_any_case(text), FIRST_KEYWORD_SYMBOL + word);
}

void language_add_value(struct language *language, struct bytes text) {
    uint32_t word = add(language, text);
    if (word == NONE || language->facts.items[word].symbol != SYMBOL_WORD) return;
    language->facts.items[word].symbol = SYMBOL_VALUE;
    vec_push(&language->values, word);
}

struct text_term language_term(const struct language *language, uint32_t word) {
    struct bytes text = language->words.strings.items[word];
    return (struct text_term){text.data, (uint16_t)text.size, 0, language->facts.items[word].symbol,
                              word};
}

static void classify(const struct language *language, struct text_term *term) {
    struct bytes text = term_text(term);
    term->word = NONE;
    term->symbol = token_symbol(text);
    if (term->symbol != SYMBOL_NAME || text.size == 1) return;
    term->word = interner_find(&language->words, text);
    uint32_t symbol = term->word == NONE ? table_get(&language->any_case, hash_any_case(text))
                                         : language->facts.items[term->word].symbol;
    if (symbol != NONE) term->symbol = symbol;
}

size_t language_scan(const struct language *language, struct bytes text, struct text_term *terms,
                     size_t room) {
    if (text.size > UINT16_MAX) return SIZE_MAX;
    size_t count = 0, end = 0;
    for (struct range at; (at = next_token(text, end)).start < text.size; end = at.end) {
        if (count == room) return SIZE_MAX;
        terms[count] = (struct text_term){.data = text.data + at.start,
                                          .size = (uint16_t)(at.end - at.start),
                                          .blanks = (uint16_t)(at.start - end)};
        classify(language, &terms[count++]);
    }
    return count;
}

static uint64_t pair_key(uint32_t word, uint32_t symbol, bool is_after) {
    return ((uint64_t)word << 32 | symbol) << 1 | is_after;
}

void language_note(struct language *language, struct terms terms) {
    for (size_t i = 0; i < terms.count; i++) {
        uint32_t word = terms.items[i].word;
        if (word == NONE || terms.items[i].symbol >= FIRST_KEYWORD_SYMBOL) continue;
        if (!language->facts.items[word].uses++) vec_push(&language->used, word);
        table_add(&language->pairs, pair_key(word, terms_symbol(terms, i - 1), false));
        table_add(&language->pairs, pair_key(word, terms_symbol(terms, i + 1), true));
    }
}

static uint32_t any_of(const u32_vec *words, struct rng *rng) {
    return words->items[rng_below(rng, words->count)];
}

uint32_t language_recall(const struct language *language, struct rng *rng, uint32_t before,
                         uint32_t after) {
    /* What follows a keyword is that keyword's business; otherwise what comes next says more. */
    bool by_after = before < FIRST_KEYWORD_SYMBOL || after == '(';
    for (int i = 0; i < RECALL_DRAWS && language->used.count; i++) {
        uint32_t word = any_of(&language->used, rng);
        bool fits_before = table_get(&language->pairs, pair_key(word, before, false)) != NONE;
        bool fits_after = table_get(&language->pairs, pair_key(word, after, true)) != NONE;
        if (i < RECALL_DRAWS / 2 ? fits_before && fits_after : by_after ? fits_after : fits_before)
            return word;
    }
    return NONE;
}

static uint32_t seldom_used(const struct language *language, struct rng *rng) {
    size_t count = language->likeliest >= FEWEST_INTERNED && !rng_one_in(rng, 4)
                       ? language->likeliest
                       : language->facts.count;
    uint32_t best = 0, fewest = NONE;
    for (int i = 0; i < GUESS_DRAWS; i++) {
        uint32_t word = (uint32_t)rng_below(rng, count);
        struct word_facts facts = language->facts.items[word];
        uint32_t uses = facts.symbol < FIRST_KEYWORD_SYMBOL ? facts.uses : NONE - 1;
        if (uses < fewest) best = word, fewest = uses;
    }
    return best;
}

uint32_t language_guess(const struct language *language, struct rng *rng, uint32_t word) {
    if (word == NONE) return seldom_used(language, rng);
    uint32_t symbol = language->facts.items[word].symbol;
    if (symbol != SYMBOL_WORD && !rng_one_in(rng, 4))
        return any_of(symbol == SYMBOL_VALUE ? &language->values : &language->keywords, rng);
    size_t distance = 1 + rng_below(rng, 1 + rng_below(rng, NEIGHBOURHOOD));
    size_t near = rng_one_in(rng, 2) ? word + distance : word - distance;
    return near < language->facts.count && rng_one_in(rng, 2) ? (uint32_t)near
                                                              : seldom_used(language, rng);
}
