/* What follows from a grammar's rules: shortest texts, dead alternatives, reachable rules. */
#pragma once

#include "grammar/grammar.h"

/* Lengths stop growing here, far above any text that is made or read. */
#define LONGEST_LENGTH (NEVER_ENDS - 1)

static inline uint32_t length_sum(uint32_t a, uint32_t b) {
    if (a == NEVER_ENDS || b == NEVER_ENDS) return NEVER_ENDS;
    return (uint32_t)min_size((size_t)a + b, LONGEST_LENGTH);
}

/* As the fields of these names in struct rule and struct alternative. */
struct lengths {
    uint32_t *of_rule, *of_alternative;
    uint32_t *shortest; /* for each rule; NONE if it never ends */
};

enum measured {
    MEASURE_ALL,
    MEASURE_WEIGHTED, /* alternatives of weight 0 count as dead, as they do for a generator */
    MEASURE_EMPTY     /* those with a terminal do, so what is left derives the empty text */
};

struct lengths lengths_measure(const harrier_grammar *grammar, enum measured which);
void lengths_free(struct lengths *lengths);

/* The shortest text of a literal, class or token set; NEVER_ENDS if it has none. */
uint32_t terminal_min_length(const harrier_grammar *grammar, struct symbol terminal);

/* Sets each `min_length`, `shortest` and `reachable`. */
void grammar_analyse(harrier_grammar *grammar, enum measured which);

/* A flag for each rule, for the caller to free: can it be reached from `rule`? */
bool *grammar_reach(const harrier_grammar *grammar, uint32_t rule, bool through_dead);

/* The alternatives that mention rule R, once for each mention, are those in `alternatives` from
 * first[R] up to first[R + 1]. */
struct mentions {
    uint32_t *first, *alternatives;
};

struct mentions mentions_find(const harrier_grammar *grammar);
void mentions_free(struct mentions *mentions);

/* Adds a shortest text of a symbol that has one. The grammar has no lexer. */
void grammar_add_shortest(const harrier_grammar *grammar, const struct lengths *lengths,
                          struct symbol symbol, struct buf *out);

/* The last hop of the way from the start rule to a rule that needs the least text around it. */
struct route {
    uint32_t around;                /* bytes; NEVER_ENDS if there is no way */
    uint32_t alternative, position; /* where the rule is mentioned; NONE for the start rule */
};

/* One for each rule, for the caller to free. */
struct route *routes_find(const harrier_grammar *grammar, const struct lengths *lengths);

/* Do the weights of its alternatives differ, those of 0 apart? */
bool rule_is_weighted(const harrier_grammar *grammar, uint32_t index);
