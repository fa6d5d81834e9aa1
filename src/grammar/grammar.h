/* The one grammar type. Every reader and the miner build it; everything else only reads it, so
 * threads may share one.
 *
 * It is plain BNF: a group or a repetition is a rule of its own, whose `form` remembers what it
 * was. Without a lexer the terminals are literals and byte classes. With one (ANTLR) they are all
 * sets of token types. */
#pragma once

#include <harrier/grammar.h>

#include "base/buf.h"
#include "base/error.h"
#include "base/source.h"
#include "base/table.h"

enum symbol_kind { SYMBOL_RULE, SYMBOL_LITERAL, SYMBOL_CLASS, SYMBOL_TOKENS };

/* `index` is into the grammar's rules, literals, classes or token_sets. */
struct symbol {
    uint32_t index : 30, kind : 2;
};

enum { LAST_SYMBOL_INDEX = (1 << 30) - 1 };

static inline struct symbol symbol_of(enum symbol_kind kind, size_t index) {
    return (struct symbol){.index = index & LAST_SYMBOL_INDEX, .kind = kind & 3};
}

typedef VEC(struct symbol) symbol_vec;

struct byte_class {
    uint64_t bits[4];
};

static inline bool class_has(const struct byte_class *class, unsigned byte) {
    return class->bits[byte / 64] >> (byte % 64) & 1;
}
static inline void class_add(struct byte_class *class, unsigned byte) {
    class->bits[byte / 64] |= (uint64_t)1 << (byte % 64);
}

static inline unsigned class_size(const struct byte_class *class) {
    int size = 0;
    for (size_t i = 0; i < COUNT_OF(class->bits); i++) size += __builtin_popcountll(class->bits[i]);
    return (unsigned)size;
}

/* ANTLR's EOF: it has no text, and nothing but itself may follow it. */
enum { TOKEN_EOF = 0 };

/* Any one of these token types, which are in ascending order. Most sets have one. */
struct token_set {
    const uint32_t *types;
    uint32_t count;
};

/* Where something was written, for diagnostics. A zeroed one is nowhere. */
struct place {
    const struct source *source;
    size_t offset;
};

/* A length for what derives no text at all. */
#define NEVER_ENDS UINT32_MAX

struct alternative {
    const struct symbol *symbols;
    uint32_t count;
    uint32_t rule;
    uint32_t weight;     /* relative to the rule's others; with 0 it is parsed, never generated */
    uint32_t min_length; /* bytes of its shortest text; NEVER_ENDS if the alternative is dead */
    struct place place;
};

enum rule_form {
    RULE_NAMED,  /* written or learned under a name; the others are made by the builder */
    RULE_GROUP,  /* ( a | b ) */
    RULE_OPTION, /* x?  is  R = nothing | x */
    RULE_STAR,   /* x*  is  R = nothing | R x */
    RULE_PLUS    /* x+  is  R = x | R x */
};

struct rule {
    const char *name; /* without angle brackets; NULL unless it is RULE_NAMED */
    enum rule_form form;
    uint32_t owner;        /* the named rule in which it was written, or itself */
    uint32_t first, count; /* its alternatives, in the order written */
    uint32_t min_length;
    uint32_t shortest; /* an alternative of that length; following these always ends */
    bool reachable;    /* from the start rule, through alternatives that are not dead */
    struct place place;
};

struct harrier_grammar {
    VEC(struct rule) rules;
    VEC(struct alternative) alternatives;
    struct interner literals; /* none is empty */
    VEC(struct byte_class) classes;
    VEC(struct token_set) token_sets;
    uint32_t start;
    uint32_t name_type;      /* the token that an ordinary name is, where that is known; or 0 */
    struct lexer *lexer;     /* NULL unless the terminals are tokens; see grammar/lexer.h */
    struct lalr_table *lalr; /* NULL unless it has the last word on sentences; see grammar/lalr.h */

    struct interner names; /* of the named rules */
    u32_vec named_rules;   /* the rule that has each of those names */
    VEC(struct source *) sources;
    struct arena arena;
};

/* Where a string or a keyword may stand for a name, programs mostly have the name. */
enum { NAME_WEIGHT = 12 };

/* The largest grammar file, and how deeply its groups may nest. */
enum { GRAMMAR_FILE_LIMIT = 32 << 20, GRAMMAR_NESTING_LIMIT = 200 };

enum letter_case { CASE_AS_WRITTEN, CASE_LOWER, CASE_UPPER };

/* Only ASCII letters change. */
uint8_t byte_in_case(uint8_t byte, enum letter_case letter_case);

/* A way in which a token may be spelt: a pattern in flex's syntax, and a text that it matches. */
struct token_spelling {
    const char *pattern, *sample;
};

/* Settles how a yacc grammar's token is spelt where no lexer file says. `choose` returns a pattern
 * that lasts until the load ends, or NULL to leave the token out. The likeliest candidate is first;
 * `is_usable` unless another token has it. With a zeroed one, each usable first candidate stands.
 */
struct spelling_chooser {
    const char *(*choose)(void *context, const char *token, const struct token_spelling *candidates,
                          size_t count, bool is_usable);
    void *context;
};

struct grammar_request {
    char *const *paths; /* of one format, such as a parser's file and its lexer's */
    size_t path_count;
    const char *start; /* NULL for the file's own choice */
    struct notices notices;
    enum letter_case letter_case; /* of the ASCII letters in terminals; grammar_load applies it */
    struct spelling_chooser spellings;
};

/* Reads any format that load.c lists. NULL on failure. */
harrier_grammar *grammar_load(const struct grammar_request *request, harrier_error *err);
/* Reads .bnf text from memory; `name` is for diagnostics. */
harrier_grammar *grammar_from_bnf(const char *name, struct bytes text, struct notices notices,
                                  harrier_error *err);
void grammar_free(harrier_grammar *grammar);

/* With or without angle brackets. NONE if there is no such rule. */
uint32_t grammar_find_rule(const harrier_grammar *grammar, const char *name);
/* The same, but failure is an error that suggests the nearest name. */
bool grammar_require_rule(const harrier_grammar *grammar, const char *name, uint32_t *rule,
                          harrier_error *err);
/* The name of a rule, or of the rule in which it was written. */
const char *grammar_rule_name(const harrier_grammar *grammar, uint32_t rule);

static inline struct bytes grammar_literal(const harrier_grammar *grammar, struct symbol symbol) {
    return grammar->literals.strings.items[symbol.index];
}
static inline bool symbol_is_rule(struct symbol symbol, uint32_t rule) {
    return symbol.kind == SYMBOL_RULE && symbol.index == rule;
}

/* Adds the grammar as .bnf text for people to read, with groups, classes and repetition. It must
 * have no lexer. */
void grammar_write_bnf(const harrier_grammar *grammar, struct buf *out);
