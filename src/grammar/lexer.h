/* The lexer of an ANTLR grammar: longest match, rule order, modes. It does not change once made;
 * what one thread needs to use it is a scanner. Token types count from TOKEN_EOF. */
#pragma once

#include "grammar/grammar.h"

struct lexer;

void lexer_free(struct lexer *lexer);
uint32_t lexer_type_count(const struct lexer *lexer);
/* As ANTLR shows it: the quoted literal if it has one, such as 'if', or else the name. */
const char *lexer_type_name(const struct lexer *lexer, uint32_t type);
/* By name or by quoted literal; NONE if there is none. */
uint32_t lexer_find_type(const struct lexer *lexer, const char *name);
/* The shortest text that reaches the parser as this type. False if none does. */
bool lexer_shortest_text(const struct lexer *lexer, uint32_t type, struct bytes *text);

struct lexer_sample {
    uint32_t type; /* NONE for skipped or hidden text */
    struct bytes text;
};

typedef VEC(struct lexer_sample) sample_vec;

/* Adds, for each rule of each mode and for each way to begin it, the shortest text of `allowed`
 * bytes that lexes as that rule. A run of `more` is one text. The texts are in `arena`. */
void lexer_samples(const struct lexer *lexer, const struct byte_class *allowed, struct arena *arena,
                   sample_vec *out);

static inline bool symbol_is_eof(const harrier_grammar *grammar, struct symbol symbol) {
    if (symbol.kind != SYMBOL_TOKENS) return false;
    struct token_set set = grammar->token_sets.items[symbol.index];
    return set.count == 1 && set.types[0] == TOKEN_EOF;
}

static inline bool alternative_has_eof(const harrier_grammar *grammar,
                                       const struct alternative *alternative) {
    for (uint32_t i = 0; i < alternative->count; i++)
        if (symbol_is_eof(grammar, alternative->symbols[i])) return true;
    return false;
}

/* A token that the parser sees. Skipped and hidden text lies in the gaps between them. */
struct token {
    uint32_t type, start, end;
};

typedef VEC(struct token) token_vec;

struct scanner;

/* Borrows the lexer. */
struct scanner *scanner_new(const struct lexer *lexer);
void scanner_free(struct scanner *scanner);
/* Replaces `tokens`, with no TOKEN_EOF among them. Where no rule matches it stops, keeps the tokens
 * so far, sets `stuck_at` and returns false. */
bool scanner_scan(struct scanner *scanner, struct bytes text, token_vec *tokens, size_t *stuck_at);
/* Did the last scan stop at a limit: recursive rules nested too deep, or too much reading ahead? */
bool scanner_gave_up(const struct scanner *scanner);
