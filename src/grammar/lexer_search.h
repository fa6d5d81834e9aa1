/* A breadth-first walk of the automaton, for the shortest text with which each rule wins. */
#pragma once

#include "grammar/lexer_automaton.h"

struct lexer_search {
    struct automaton *automaton;
    const uint32_t *samples; /* the character to write for each class; NONE if it is not allowed */
    struct arena *arena;     /* for the texts */
};

struct search_result {
    struct bytes text; /* its `data` is NULL if none was found */
    bool unsettled;    /* the walk stopped, at a limit, with the rule still in the running */
};

/* Returns, for the caller to free, a result for each rule: a text that leads on from `state`. */
struct search_result *lexer_search(struct lexer_search search, uint32_t state);
