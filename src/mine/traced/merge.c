#include "mine/traced/merge.h"

#include "base/hash.h"
#include "mine/traced/swap.h"

/* So that a parser on which swaps say nothing steady cannot make rules without end. */
enum { MOST_RULES_FOR_A_FUNCTION = 12 };

struct merging {
    const struct outline *outline;
    struct merged *merged;
    VEC(struct places) places; /* for each rule; none for a general one */
    struct table by_content, by_slot;
    uint32_t *rule_counts; /* for each machine */
};

static uint32_t add_rule(struct merging *merging, uint32_t machine, const bool *holds, uint64_t key,
                         struct places places) {
    struct merged *merged = merging->merged;
    size_t count = merging->outline->machines.items[machine].facts.count;
    key = hash_mix(key, machine);
    if (table_get(&merging->by_content, key) == NONE) {
        table_put(&merging->by_content, key, (uint32_t)merged->rules.count);
        struct merged_rule rule = {machine, !holds, arena_new(&merged->arena, count, sizeof(bool)),
                                   .callees = arena_new(&merged->arena, count, sizeof(uint32_t))};
        for (size_t i = 0; i < count; i++) rule.holds[i] = !holds || holds[i];
        vec_push(&merged->rules, rule);
        vec_push(&merging->places, places);
        merging->rule_counts[machine]++;
    }
    return table_get(&merging->by_content, key);
}

static uint32_t general_rule(struct merging *merging, uint32_t machine) {
    return add_rule(merging, machine, NULL, 0, (struct places){0});
}

/* The rule for `machine` in those places, where the `seen` phrases have stood. */
static uint32_t rule_in(struct merging *merging, uint32_t machine, struct places places,
                        const u32_vec *seen) {
    const struct outline *outline = merging->outline;
    size_t count = outline->machines.items[machine].facts.count;
    struct swap_result result = {.holds = mem_new(count, sizeof(bool))};
    u32_vec facts = {0};
    vec_each (phrase, seen) {
        phrase_facts(outline, &outline->phrases.items[*phrase], &facts);
        vec_each (fact, &facts) result.holds[*fact] = true;
    }
    swap_test(outline, machine, places, &result);
    bool is_general = !result.is_narrow && !memchr(result.holds, false, count);
    uint64_t key =
        hash_mix(hash_bytes(bytes_at(result.holds, count)), result.is_narrow ? result.refusals : 0);
    if (table_get(&merging->by_content, hash_mix(key, machine)) == NONE)
        is_general |= merging->rule_counts[machine] >= MOST_RULES_FOR_A_FUNCTION;
    uint32_t rule = is_general ? general_rule(merging, machine)
                               : add_rule(merging, machine, result.holds, key, places);
    for (size_t i = 0; i < places.count; i++)
        if (function_is_token(outline->machines.items[machine].function))
            vec_push(&merging->merged->rules.items[rule].places, places.phrases[i]);
    vec_free(&facts);
    free(result.holds);
    return rule;
}

/* The rule of the call at the start of an edge, wherever the caller stands. */
static uint32_t usual_callee(struct merging *merging, uint32_t machine, uint32_t index) {
    const struct machine *caller = &merging->outline->machines.items[machine];
    const struct fact *edge = &caller->facts.items[index];
    uint64_t key = (uint64_t)machine << 32 | index;
    if (table_get(&merging->by_slot, key) == NONE)
        table_put(&merging->by_slot, key,
                  rule_in(merging, caller->nodes.items[edge->from].callee,
                          places_among(merging->outline, &edge->callees), &edge->callees));
    return table_get(&merging->by_slot, key);
}

/* Is the call all that the rule does, whenever it takes that edge? */
static bool is_only_call(const struct machine *machine, struct merged_rule rule,
                         const struct fact *edge) {
    for (size_t i = 0; i < machine->facts.count; i++) {
        const struct fact *way_in = &machine->facts.items[i];
        if (rule.holds[i] && way_in->to == edge->from && way_in->from) return false;
    }
    return !edge->to;
}

static void find_callees(struct merging *merging, uint32_t index) {
    struct merged_rule rule = merging->merged->rules.items[index];
    struct places places = merging->places.items[index];
    const struct machine *machine = &merging->outline->machines.items[rule.machine];
    for (uint32_t i = 0; i < machine->facts.count; i++) {
        const struct fact *edge = &machine->facts.items[i];
        uint32_t callee = machine->nodes.items[edge->from].callee;
        if (!rule.holds[i] || callee == NONE) continue;
        rule.callees[i] = places.count && is_only_call(machine, rule, edge)
                              ? rule_in(merging, callee, places, &(u32_vec){0})
                              : usual_callee(merging, rule.machine, i);
    }
}

void outline_merge(const struct outline *outline, struct merged *merged) {
    *merged = (struct merged){.gap = NONE, .comment = NONE};
    struct merging merging = {outline, merged,
                              .rule_counts = mem_new(outline->machines.count, sizeof(uint32_t))};
    general_rule(&merging, 0);
    uint32_t gap = outline_machine(outline, FUNCTION_GAP);
    uint32_t comment = outline_machine(outline, FUNCTION_COMMENT);
    if (gap != NONE) merged->gap = general_rule(&merging, gap);
    if (comment != NONE) merged->comment = general_rule(&merging, comment);
    for (uint32_t i = 0; i < merged->rules.count; i++) find_callees(&merging, i);
    vec_free(&merging.places);
    table_free(&merging.by_content);
    table_free(&merging.by_slot);
    free(merging.rule_counts);
}

void merged_free(struct merged *merged) {
    vec_each (rule, &merged->rules) vec_free(&rule->places);
    vec_free(&merged->rules);
    arena_free(&merged->arena);
}
