#include "syntax/token_route.h"

/* Pushing modes can go on for ever. Real routes take two or three matches. */
enum { SITUATION_LIMIT = 64 };

void token_routes_init(struct token_routes *routes, struct automaton *automaton) {
    const struct lexer *lexer = automaton->lexer;
    *routes = (struct token_routes){.automaton = automaton,
                                    .of_type = mem_new(lexer->types.count, sizeof(u32_vec)),
                                    .of_mode = mem_new(lexer->modes.count, sizeof(u32_vec)),
                                    .silent_of_mode = mem_new(lexer->modes.count, sizeof(u32_vec))};
    for (uint32_t i = 0; i < lexer->rules.count; i++) {
        const struct lexer_rule *rule = &lexer->rules.items[i];
        if (!rule->wins) continue;
        vec_push(&routes->of_mode[rule->mode], i);
        if (situation_emits(FIRST_SITUATION, rule))
            vec_push(&routes->of_type[rule->type], i);
        else
            vec_push(&routes->silent_of_mode[rule->mode], i);
    }
}

static void free_lists(u32_vec *lists, size_t count) {
    for (size_t i = 0; i < count; i++) vec_free(&lists[i]);
    free(lists);
}

void token_routes_free(struct token_routes *routes) {
    const struct lexer *lexer = routes->automaton->lexer;
    free_lists(routes->of_type, lexer->types.count);
    free_lists(routes->of_mode, lexer->modes.count);
    free_lists(routes->silent_of_mode, lexer->modes.count);
    table_free(&routes->distances);
}

bool token_routes_makes(struct token_routes *routes, uint32_t situation,
                        const struct lexer_rule *rule) {
    return rule->mode == situation_mode(routes->automaton, situation) &&
           situation_emits(situation, rule) &&
           situation_after(routes->automaton, situation, rule) != NONE;
}

const u32_vec *token_routes_moves(const struct token_routes *routes, uint32_t situation) {
    uint32_t mode = situation_mode(routes->automaton, situation);
    return situation & PENDING_HIDDEN ? &routes->of_mode[mode] : &routes->silent_of_mode[mode];
}

uint32_t token_routes_move(struct token_routes *routes, uint32_t situation, uint32_t rule) {
    const struct lexer_rule *move = &routes->automaton->lexer->rules.items[rule];
    if (situation_emits(situation, move)) return NONE;
    return situation_after(routes->automaton, situation, move);
}

static bool can_make(struct token_routes *routes, uint32_t situation, uint32_t type) {
    const struct lexer_rule *rules = routes->automaton->lexer->rules.items;
    vec_each (rule, &routes->of_type[type])
        if (token_routes_makes(routes, situation, &rules[*rule])) return true;
    return false;
}

static uint32_t search(struct token_routes *routes, uint32_t from, uint32_t type) {
    uint32_t situations[SITUATION_LIMIT] = {from}, distances[SITUATION_LIMIT] = {0};
    for (size_t at = 0, count = 1; at < count; at++) {
        if (can_make(routes, situations[at], type)) return distances[at];
        const u32_vec *moves = token_routes_moves(routes, situations[at]);
        vec_each (rule, moves) {
            uint32_t next = token_routes_move(routes, situations[at], *rule);
            bool is_new = next != NONE && count < SITUATION_LIMIT;
            for (size_t known = 0; known < count; known++) is_new &= situations[known] != next;
            if (!is_new) continue;
            situations[count] = next;
            distances[count++] = distances[at] + 1;
        }
    }
    return NO_ROUTE;
}

uint32_t token_routes_distance(struct token_routes *routes, uint32_t situation, uint32_t type) {
    if (situation == NONE) return NO_ROUTE;
    if (can_make(routes, situation, type)) return 0;
    uint64_t key = (uint64_t)situation << 32 | type;
    uint32_t distance = table_get(&routes->distances, key);
    if (distance == NONE)
        table_put(&routes->distances, key, distance = search(routes, situation, type));
    return distance;
}
