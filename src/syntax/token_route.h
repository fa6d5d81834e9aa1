/* How to get the lexer to where it can make a token: which matches lead there without handing the
 * parser anything. They are skipped or hidden text, or the beginning of the token, by `more`. */
#pragma once

#include "grammar/lexer_automaton.h"

/* For one thread. Each list is of rules that can win. */
struct token_routes {
    struct automaton *automaton;
    u32_vec *of_type;
    u32_vec *of_mode, *silent_of_mode;
    struct table distances; /* by situation and type; clear it when the automaton forgets */
};

/* Borrows the automaton. */
void token_routes_init(struct token_routes *routes, struct automaton *automaton);
void token_routes_free(struct token_routes *routes);

/* Would a match of the rule hand the parser a token here? */
bool token_routes_makes(struct token_routes *routes, uint32_t situation,
                        const struct lexer_rule *rule);
/* The rules that may match silently here. */
const u32_vec *token_routes_moves(const struct token_routes *routes, uint32_t situation);
/* Where a silent match of the rule leads; NONE if it is not silent here, or is an error. */
uint32_t token_routes_move(struct token_routes *routes, uint32_t situation, uint32_t rule);

enum { NO_ROUTE = 255 };

/* The fewest silent matches after which a token of the type can be made. */
uint32_t token_routes_distance(struct token_routes *routes, uint32_t situation, uint32_t type);
