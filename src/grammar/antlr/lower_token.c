/* Lexer rules as rules over bytes. A rule keeps its shape if that is all there is to it. If it has
 * a non-greedy loop, or shares texts with an earlier rule, it is written from the states of the
 * automaton, which is exact, so long as they are few. */
#include "grammar/antlr/lower.h"

/* Enough for a name among thirty keywords. More would bury the grammar. */
enum { STATE_LIMIT = 160 };
/* In bytes. Recursive rules make states that double in size with each character. */
enum { GROWTH_LIMIT = 4 << 20 };

/* The part of the automaton in which one rule is in the running. */
struct rule_states {
    uint32_t rule;
    u32_vec states;
    struct table numbers;
    bool departs; /* from the rule's plain meaning */
};

static bool is_running(struct lowering *work, struct rule_states *part, uint32_t state) {
    struct lexer_threads threads = automaton_threads(&work->automaton, state);
    bool running = false;
    vec_each (thread, &threads) {
        if (thread->rule != part->rule) continue;
        bool matched = work->lexer->nodes.items[thread->node].kind == NODE_RETURN;
        bool wins = work->automaton.accepted.items[state] == part->rule;
        part->departs |= thread->lazy || (matched && !wins);
        running |= !matched || wins;
    }
    return running;
}

/* False if they are too many, or too large. */
static bool find_states(struct lowering *work, struct rule_states *part, uint32_t start) {
    part->states.count = 0;
    table_free(&part->numbers);
    table_put(&part->numbers, start, 0);
    vec_push(&part->states, start);
    size_t size_limit = work->automaton.size + GROWTH_LIMIT;
    for (size_t at = 0; at < part->states.count; at++) {
        for (uint32_t column = 0; column + 1 < work->automaton.width; column++) {
            uint32_t next = automaton_step(&work->automaton, part->states.items[at], column);
            if (work->automaton.size > size_limit) return false;
            if (table_get(&part->numbers, next) != NONE || !is_running(work, part, next)) continue;
            table_put(&part->numbers, next, (uint32_t)part->states.count);
            vec_push(&part->states, next);
        }
        if (part->states.count > STATE_LIMIT) return false;
    }
    return true;
}

/* For each of the part's states, the characters that lead to it from `state`. */
static void sort_characters(struct lowering *work, const struct rule_states *part, uint32_t state,
                            char_set *sets) {
    const struct alphabet *alphabet = &work->lexer->alphabet;
    for (size_t run = 0; run < alphabet->starts.count; run++) {
        uint32_t next = automaton_step(&work->automaton, state, alphabet->classes.items[run]);
        uint32_t number = table_get(&part->numbers, next);
        bool is_last = run + 1 == alphabet->starts.count;
        if (number != NONE)
            char_set_add(&sets[number], alphabet->starts.items[run],
                         is_last ? LAST_CODE_POINT : alphabet->starts.items[run + 1] - 1);
    }
}

static void define_by_states(struct lowering *work, const struct rule_states *part) {
    const struct place nowhere = {0};
    size_t count = part->states.count;
    struct symbol *rules = mem_new(count, sizeof *rules);
    char_set *sets = mem_new(count, sizeof *sets);
    for (size_t i = 0; i < count; i++)
        rules[i] = i ? builder_group(work->builder, work->owner, nowhere) : work->owner;
    for (size_t from = 0; from < count; from++) {
        uint32_t state = part->states.items[from];
        bool wins = work->automaton.accepted.items[state] == part->rule;
        if (wins || automaton_accepted_at_end(&work->automaton, state) == part->rule)
            builder_add(work->builder, rules[from], NULL, 0, wins && from, nowhere);
        sort_characters(work, part, state, sets);
        for (size_t to = 0; to < count; to++) {
            if (!sets[to].count) continue;
            char_set_tidy(&sets[to]);
            struct char_ranges ranges = {sets[to].items, sets[to].count};
            struct symbol step[] = {lower_chars(work, ranges), rules[to]};
            builder_add(work->builder, rules[from], step, COUNT_OF(step), 1, nowhere);
            vec_free(&sets[to]);
        }
    }
    free(rules);
    free(sets);
}

static void lower_pattern(struct lowering *work, const struct pattern *pattern, symbol_vec *out);

static void lower_sequence(struct lowering *work, const struct pattern *parts, uint32_t count,
                           symbol_vec *out) {
    struct buf text = {0};
    for (uint32_t i = 0; i <= count; i++) {
        uint32_t character = i < count ? pattern_sole_character(work->lexer, &parts[i]) : NONE;
        if (character != NONE) {
            utf8_add(&text, character);
            continue;
        }
        if (text.size) vec_push(out, builder_literal(work->builder, buf_bytes(&text)));
        text.size = 0;
        if (i < count) lower_pattern(work, &parts[i], out);
    }
    buf_free(&text);
}

static void define_by_pattern(struct lowering *work, struct symbol rule,
                              const struct pattern *pattern) {
    bool is_choice = pattern->kind == PATTERN_CHOICE;
    const struct pattern *ways = is_choice ? pattern->parts : pattern;
    symbol_vec symbols = {0};
    for (uint32_t i = 0; i < (is_choice ? pattern->count : 1); i++) {
        symbols.count = 0;
        lower_sequence(work, &ways[i], 1, &symbols);
        lowering_add(work, rule, &symbols, !is_choice || ways[i].kind != PATTERN_END);
    }
    vec_free(&symbols);
}

static struct symbol lower_item(struct lowering *work, const struct pattern *pattern) {
    if (pattern->kind == PATTERN_CHAR)
        return lower_chars(work, lexer_set(work->lexer, pattern->index));
    if (pattern->kind == PATTERN_CALL) {
        if (!work->is_wanted[pattern->index]) vec_push(&work->wanted, pattern->index);
        work->is_wanted[pattern->index] = true;
        const char *name = work->lexer->rules.items[pattern->index].name;
        return builder_rule(work->builder, name, (struct place){0});
    }
    struct symbol group = builder_group(work->builder, work->owner, (struct place){0});
    define_by_pattern(work, group, pattern);
    return group;
}

static void lower_pattern(struct lowering *work, const struct pattern *pattern, symbol_vec *out) {
    static const enum rule_form forms[] = {
        [PATTERN_OPTION] = RULE_OPTION, [PATTERN_STAR] = RULE_STAR, [PATTERN_PLUS] = RULE_PLUS};
    if (pattern->kind == PATTERN_SEQUENCE)
        lower_sequence(work, pattern->parts, pattern->count, out);
    else if (pattern->kind >= PATTERN_OPTION)
        vec_push(out, builder_repeat(work->builder, work->owner, forms[pattern->kind],
                                     lower_item(work, pattern->parts), (struct place){0}));
    else if (pattern->kind != PATTERN_END)
        vec_push(out, lower_item(work, pattern));
}

/* False if the rule's shape serves as well, or must. */
static bool find_exact_states(struct lowering *work, struct rule_states *part) {
    struct automaton *automaton = &work->automaton;
    automaton_trim(automaton);
    uint32_t mode = work->lexer->rules.items[part->rule].mode;
    if (find_states(work, part, automaton_start(automaton, mode))) return part->departs;
    work->inexact |= part->departs;
    part->departs = false;
    return find_states(work, part, automaton_start_rule(automaton, part->rule)) && part->departs;
}

static bool is_called(const struct lexer *lexer, uint32_t rule) {
    vec_each (node, &lexer->nodes)
        if (node->kind == NODE_CALL && node->index == rule) return true;
    return lexer->rules.items[rule].sole_set != NONE;
}

static struct symbol lower_winner(struct lowering *work, uint32_t index) {
    const struct lexer_rule *rule = &work->lexer->rules.items[index];
    struct pattern call = {.kind = PATTERN_CALL, .index = index};
    struct rule_states part = {.rule = index};
    struct symbol user = work->owner, made;
    if (find_exact_states(work, &part)) {
        /* Other lexer rules mean all that the rule matches, so they keep its name. */
        const char *suffix = is_called(work->lexer, index) ? "-token" : "";
        const char *name = arena_format(&work->arena, "%s%s", rule->name, suffix);
        made = work->owner = builder_rule(work->builder, name, (struct place){0});
        define_by_states(work, &part);
        work->owner = user;
    } else {
        made = lower_item(work, &call);
    }
    vec_free(&part.states);
    table_free(&part.numbers);
    return made;
}

void lower_token(struct lowering *work, uint32_t rule, symbol_vec *out) {
    const struct lexer_rule *written = &work->lexer->rules.items[rule];
    if (!written->name) {
        lower_sequence(work, &written->pattern, 1, out);
        return;
    }
    if (work->winners[rule].kind != SYMBOL_RULE) work->winners[rule] = lower_winner(work, rule);
    vec_push(out, work->winners[rule]);
}

void lower_wanted_tokens(struct lowering *work) {
    for (size_t at = 0; at < work->wanted.count; at++) {
        const struct lexer_rule *rule = &work->lexer->rules.items[work->wanted.items[at]];
        work->owner = builder_rule(work->builder, rule->name, (struct place){0});
        define_by_pattern(work, work->owner, &rule->pattern);
    }
}
