#include "grammar/antlr/left_corners.h"

uint32_t corners_end(const struct corner_facts *facts, const struct alternative *alternative,
                     uint32_t from) {
    if (alternative->min_length == NEVER_ENDS) return from;
    while (from < alternative->count)
        if (!may_be_empty(facts, alternative->symbols[from++])) break;
    return from;
}

bool rest_may_be_empty(const struct corner_facts *facts, const struct alternative *alternative,
                       uint32_t from) {
    while (from < alternative->count && may_be_empty(facts, alternative->symbols[from])) from++;
    return from == alternative->count;
}

static void find_texts(const harrier_grammar *grammar, const struct mentions *mentions,
                       struct corner_facts *facts) {
    u32_vec todo = {0};
    for (uint32_t i = 0; i < grammar->alternatives.count; i++)
        for (uint32_t at = 0; at < grammar->alternatives.items[i].count; at++)
            if (grammar->alternatives.items[i].symbols[at].kind != SYMBOL_RULE) vec_push(&todo, i);
    while (todo.count) {
        const struct alternative *alternative = &grammar->alternatives.items[vec_pop(&todo)];
        uint32_t rule = alternative->rule;
        if (alternative->min_length == NEVER_ENDS || facts[rule].may_have_text) continue;
        facts[rule].may_have_text = true;
        for (uint32_t i = mentions->first[rule]; i < mentions->first[rule + 1]; i++)
            vec_push(&todo, mentions->alternatives[i]);
    }
    vec_free(&todo);
}

/* For each rule, the rules that it can begin with; or the other way round. */
static u32_vec *find_edges(const harrier_grammar *grammar, const struct corner_facts *facts,
                           bool reversed) {
    u32_vec *edges = mem_new(grammar->rules.count, sizeof *edges);
    vec_each (alternative, &grammar->alternatives) {
        for (uint32_t at = 0, end = corners_end(facts, alternative, 0); at < end; at++) {
            if (alternative->symbols[at].kind != SYMBOL_RULE) continue;
            uint32_t from = alternative->rule, to = alternative->symbols[at].index;
            vec_push(&edges[reversed ? to : from], reversed ? from : to);
        }
    }
    return edges;
}

/* Adds the rules that can be reached from `root`, each after all that it leads to. It uses up the
 * edges. */
static void search(u32_vec *edges, bool *seen, uint32_t root, u32_vec *finished) {
    u32_vec path = {0};
    if (!seen[root]) vec_push(&path, root);
    seen[root] = true;
    while (path.count) {
        u32_vec *onward = &edges[vec_last(&path)];
        if (!onward->count) {
            vec_free(onward);
            vec_push(finished, vec_pop(&path));
            continue;
        }
        uint32_t next = vec_pop(onward);
        if (!seen[next]) vec_push(&path, next);
        seen[next] = true;
    }
    vec_free(&path);
}

/* Kosaraju's algorithm for strongly connected components. */
static void find_rings(const harrier_grammar *grammar, struct corner_facts *facts) {
    size_t count = grammar->rules.count;
    u32_vec *forward = find_edges(grammar, facts, false), *back = find_edges(grammar, facts, true);
    bool *seen = mem_new(count, sizeof *seen);
    u32_vec order = {0}, members = {0};
    for (uint32_t rule = 0; rule < count; rule++) search(forward, seen, rule, &order);
    memset(seen, 0, count * sizeof *seen);
    while (order.count) {
        members.count = 0;
        search(back, seen, vec_pop(&order), &members);
        for (size_t i = 0; i < members.count; i++) {
            facts[members.items[i]].ring = members.items[0];
            facts[members.items[i]].next = members.items[(i + 1) % members.count];
        }
    }
    vec_free(&order);
    vec_free(&members);
    free(seen);
    free(forward);
    free(back);
}

/* ANTLR takes A : A x, where neither A nor x may be empty. A loop is written with * or +. */
static bool is_tangled(const harrier_grammar *grammar, const struct corner_facts *facts,
                       uint32_t index) {
    const struct rule *rule = &grammar->rules.items[index];
    if (facts[index].next != index) return true;
    if (rule->form == RULE_STAR || rule->form == RULE_PLUS) return false;
    for (uint32_t i = rule->first; i < rule->first + rule->count; i++) {
        const struct alternative *alternative = &grammar->alternatives.items[i];
        for (uint32_t at = 0, end = corners_end(facts, alternative, 0); at < end; at++)
            if (symbol_is_rule(alternative->symbols[at], index) &&
                (at || !rule->name || facts[index].may_be_empty ||
                 rest_may_be_empty(facts, alternative, 1)))
                return true;
    }
    return false;
}

struct corner_facts *left_corners_find(const harrier_grammar *grammar,
                                       const struct mentions *mentions) {
    struct corner_facts *facts = mem_new(grammar->rules.count, sizeof *facts);
    struct lengths empty = lengths_measure(grammar, MEASURE_EMPTY);
    for (size_t i = 0; i < grammar->rules.count; i++)
        facts[i].may_be_empty = empty.of_rule[i] != NEVER_ENDS;
    lengths_free(&empty);
    find_texts(grammar, mentions, facts);
    find_rings(grammar, facts);
    for (uint32_t i = 0; i < grammar->rules.count; i++)
        facts[i].is_tangled = is_tangled(grammar, facts, i);
    return facts;
}
