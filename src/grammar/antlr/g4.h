/* One .g4 file as it was written, less its code, labels and arguments. All of it is in an arena. */
#pragma once

#include "grammar/grammar.h"

enum g4_kind {
    G4_CHOICE, /* of sequences */
    G4_SEQUENCE,
    G4_OPTION, /* these four have one part */
    G4_STAR,
    G4_PLUS,
    G4_NOT,
    G4_RULE,    /* a parser rule's name */
    G4_TOKEN,   /* a token's or a fragment's name */
    G4_LITERAL, /* has a part for each character */
    G4_SET,     /* [...] or 'a'..'z'; its parts are ranges and properties */
    G4_RANGE,
    G4_PROPERTY,
    G4_ANY,
    G4_COMMAND
};

struct g4_node {
    enum g4_kind kind;
    size_t offset;
    const char *text; /* a name, or a literal with its quotes and escapes */
    bool lazy;        /* a non-greedy repetition */
    bool negated;     /* \P{...} */
    uint32_t first, last;
    uint32_t count;
    struct g4_node *parts, *next;
};

#define g4_each(item, first)                                                                       \
    for (__typeof__(*(first)) *(item) = (first); (item); (item) = (item)->next)

enum g4_setting { G4_UNSET, G4_OFF, G4_ON };

struct g4_rule {
    const char *name;
    struct place place;
    bool is_token, fragment, has_options;
    unsigned code_count; /* actions and predicates */
    enum g4_setting case_insensitive;
    const char *mode; /* NULL for the default */
    struct g4_node *body;
    struct g4_node *commands; /* each has its argument, if any, as a part */
    struct g4_rule *next;
};

enum g4_type { G4_COMBINED, G4_LEXER, G4_PARSER };

struct g4_file {
    const struct source *source;
    enum g4_type type;
    struct g4_node *name, *vocabulary;
    struct g4_node *imports, *tokens, *channels, *modes;
    enum g4_setting case_insensitive;
    struct g4_rule *rules;
    /* What only ANTLR's generated code would obey. */
    unsigned action_count, predicate_count;
    bool has_superclass;
    size_t first_code; /* an offset; 0 if there is none */
};

/* Borrows the source. NULL on failure. */
struct g4_file *g4_parse(const struct source *source, struct arena *arena, harrier_error *err);
