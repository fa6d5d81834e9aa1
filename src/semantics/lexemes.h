/* A program as a row of tokens, and what surrounds each. A name is a word that is not the
 * grammar's, so this needs no parse, and is quick enough for every mutant. */
#pragma once

#include "grammar/lexer.h"
#include "semantics/symbols.h"

struct lexeme {
    struct range range;
    uint64_t symbol;        /* of a keyword, its hash */
    uint32_t statement;     /* the index of its first token */
    uint32_t opener, item;  /* the bracket that it is in, or NONE; and the commas since */
    uint32_t closer, arity; /* of an opening bracket */
};

typedef VEC(struct lexeme) lexeme_vec;

/* For one thread. */
struct tokeniser {
    struct table keywords;   /* their symbols */
    struct scanner *scanner; /* NULL unless the grammar has a lexer */
    token_vec tokens;
};

/* Borrows the grammar. */
struct tokeniser tokeniser_for(const harrier_grammar *grammar);
void tokeniser_free(struct tokeniser *tokeniser);
bool is_keyword(const struct tokeniser *tokeniser, struct bytes word);
/* Replaces the content of `out`. */
void lexemes_scan(struct tokeniser *tokeniser, struct bytes text, lexeme_vec *out);

/* Beyond either end of the text, a statement ends. */
static inline uint64_t lexeme_symbol(const lexeme_vec *all, size_t index) {
    return index < all->count ? all->items[index].symbol : ';';
}

/* The index of the round or square bracket that the token is directly in, or NONE. */
uint32_t lexeme_arguments(const lexeme_vec *all, size_t index);
/* How many items are in the brackets that follow the token. */
uint32_t lexeme_arity(const lexeme_vec *all, size_t index);
/* A hash of what is around the token. It is the same for the x of "let x =" in any program. */
uint64_t lexeme_place(const lexeme_vec *all, size_t index);
