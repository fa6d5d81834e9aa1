/* The words of a language, in the order in which the target has them, and a text as a row of terms
 * that know them. Any other word is a name. No grammar is needed. */
#pragma once

#include "base/rng.h"
#include "semantics/symbols.h"

/* A token. Its text is borrowed, and so many `blanks` come before it. */
struct text_term {
    const uint8_t *data;
    uint16_t size, blanks;
    uint32_t symbol;
    uint32_t word; /* in the language, or NONE */
};

struct terms {
    const struct text_term *items;
    size_t count;
};

static inline struct bytes term_text(const struct text_term *term) {
    return bytes_at(term->data, term->size);
}
static inline uint32_t terms_symbol(struct terms terms, size_t index) {
    return index < terms.count ? terms.items[index].symbol : SYMBOL_EDGE;
}
static inline struct terms terms_slice(struct terms terms, struct range range) {
    return (struct terms){terms.items + range.start, range.end - range.start};
}
static inline bool symbol_is_atom(uint32_t symbol) {
    return symbol > SYMBOL_EDGE && symbol < FIRST_KEYWORD_SYMBOL;
}

struct word_facts {
    uint32_t symbol, uses;
};

/* A zeroed one is empty. */
struct language {
    struct interner words;
    VEC(struct word_facts) facts;
    size_t likeliest;      /* so many of the first words are those that the target interns */
    struct table any_case; /* the symbols of keywords that are taken in either case */
    u32_vec keywords, values, used; /* the last are those that kept inputs have */
    struct table pairs;             /* of a used word and a symbol beside it */
};

void language_free(struct language *language);
/* What does not look like a word is passed over. */
void language_add(struct language *language, struct bytes word);
/* Add those of `any_case` before other words. */
void language_add_keyword(struct language *language, struct bytes word, bool any_case);
void language_add_value(struct language *language, struct bytes word);

struct text_term language_term(const struct language *language, uint32_t word);
/* Returns how many terms the text has, or SIZE_MAX if that is more than `room`. */
size_t language_scan(const struct language *language, struct bytes text, struct text_term *terms,
                     size_t room);

/* These terms took new edges. */
void language_note(struct language *language, struct terms terms);
/* A used word that has stood beside such symbols, or NONE. */
uint32_t language_recall(const struct language *language, struct rng *rng, uint32_t before,
                         uint32_t after);
/* A word to try in place of this one, which may be NONE. The language must not be empty. */
uint32_t language_guess(const struct language *language, struct rng *rng, uint32_t word);
