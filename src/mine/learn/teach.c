#include "mine/learn/teach.h"

#include "base/hash.h"
#include "mine/learn/calls.h"
#include "mine/learn/hypothesis.h"

enum {
    FEW_STATES = 20,
    MOST_STEPS = 8,   /* for one phrase, which has been shrunk */
    DEEPEST = 6,      /* calls within calls */
    USUAL_GROWTH = 48 /* states; or as many as there are. More is a sign of counting. */
};

static void teach_phrases(struct net *net, uint32_t index) {
    struct net_rule *rule = &net->rules[index];
    bytes_vec fresh = {0};
    rule_phrases(net, index);
    vec_each (phrase, &rule->phrases)
        if (*phrase >= rule->examples_taught) vec_push(&fresh, example_at(net, *phrase));
    size_t taught = rule->examples_taught;
    rule->examples_taught = rule->examples_seen;
    vec_sort(&fresh, bytes_compare_by_size);
    vec_each (phrase, &fresh) teach(net, index, *phrase);
    if (net_spent(net)) rule->examples_taught = taught;
    vec_free(&fresh);
}

/* A list begins with its item, and then needs few states. A rule that begins with its near twin,
 * and still needs many, is simpler without. */
static bool gains_nothing_by_twin(struct net *net, uint32_t index) {
    const struct net_rule *rule = &net->rules[index];
    if (rule->stands_alone || rule->states.count <= FEW_STATES) return false;
    vec_each (arc, &rule->states.items->arcs)
        if (arc->callee != NONE && calls_has_most_of(net, arc->callee, index) &&
            2 * rule->states.count > net->rules[arc->callee].states.count)
            return true;
    return false;
}

static bool build(struct net *net, uint32_t rule, size_t most_states) {
    for (;;) {
        net->wanted.homes.count = 0;
        bool ok = hypothesis_build(net, rule, min_size(most_states, MOST_STATES));
        uint32_t narrower = net->wanted.homes.count
                                ? net_add_rule(net, &net->wanted.homes, net->wanted.nest)
                                : NONE;
        if (narrower != NONE) {
            teach_phrases(net, narrower);
        } else if (gains_nothing_by_twin(net, rule)) {
            net->rules[rule].stands_alone = true;
            net->rules[rule].examples_taught = 0;
            most_states = MOST_STATES;
        } else {
            return ok;
        }
    }
}

bool teach_test(struct net *net, uint32_t index, struct bytes test, size_t most_growth) {
    struct net_rule *rule = &net->rules[index];
    struct test_set before = rule->tests.active;
    uint64_t key = hash_mix(hash_mix(hash_bytes(test), rule->home->key), net->rule_count);
    bool ok = !net_has_guest(net, test) && table_get(&net->too_dear, key) == NONE &&
              tests_add(&rule->tests, test) != NONE &&
              build(net, index, rule->states.count + most_growth);
    if (!ok) rule->tests.active = before;
    if (!ok && test.size && !net_spent(net)) table_add(&net->too_dear, key);
    return ok;
}

static bool teach_within(struct net *net, uint32_t rule, struct bytes phrase, unsigned depth);

/* Takes one arc that the subject allows, a call if it can. NONE if there is none. */
static uint32_t step(struct net *net, struct net_position at, struct bytes *rest, unsigned depth) {
    const net_state_vec *states = &net->rules[at.rule].states;
    vec_each (arc, &states->items[at.state].arcs) {
        bool is_call = arc->callee != NONE;
        for (size_t size = is_call ? rest->size : rest->size && arc_reads(net, arc, rest->data[0]);
             size; size--) {
            struct bytes head = bytes_at(rest->data, size), tail = letters_from(*rest, size);
            if (!row_takes(&net->table, states->items[arc->to].row, tail, NO_LETTERS) ||
                (is_call && !rule_takes(net, arc->callee, head)))
                continue;
            /* Teaching may change this rule too, so the walk ends there. */
            if (is_call && !rule_derives(net, arc->callee, head))
                return teach_within(net, arc->callee, head, depth + 1), NONE;
            *rest = tail;
            return arc->to;
        }
    }
    return NONE;
}

/* True if that taught something. */
static bool teach_callees(struct net *net, uint32_t rule, struct bytes rest, unsigned depth) {
    size_t mended = net->mended;
    for (uint32_t state = net->rules[rule].states.count ? 0 : NONE; state != NONE;)
        state = step(net, (struct net_position){rule, state}, &rest, depth);
    return net->mended > mended;
}

static bool teach_within(struct net *net, uint32_t index, struct bytes phrase, unsigned depth) {
    struct net_rule *rule = &net->rules[index];
    for (size_t steps = 0, attempts = 0; !rule_derives(net, index, phrase); steps++) {
        if (depth == DEEPEST || steps > MOST_STEPS || net_spent(net)) return false;
        if (teach_callees(net, index, phrase, depth)) continue;
        if (attempts++ ||
            !teach_test(net, index, phrase,
                        max_size(USUAL_GROWTH, rule->states.count) / (net->is_crossing ? 2 : 1)))
            return false;
        intern(&net->examples, phrase);
    }
    net->mended++;
    return true;
}

bool teach(struct net *net, uint32_t rule, struct bytes phrase) {
    return rule_derives(net, rule, phrase) || teach_within(net, rule, phrase, 0);
}

/* Whether it calls a rule where one of that rule's newer phrases does not fit. */
static bool is_outdated(struct net *net, struct net_rule *rule) {
    size_t known = rule->examples_at_calls;
    rule->examples_at_calls = net->examples.strings.count;
    vec_each (state, &rule->states) {
        vec_each (arc, &state->arcs) {
            if (arc->callee == NONE) break;
            const u32_vec *phrases = rule_phrases(net, arc->callee);
            for (size_t i = phrases->count; i-- > 0 && phrases->items[i] >= known;)
                if (!row_takes(&net->table, state->row, example_at(net, phrases->items[i]),
                               rule->states.items[arc->to].ending))
                    return true;
        }
    }
    return false;
}

/* The narrowest first, since the others may call it. */
void teach_each_other(struct net *net) {
    while (!net_spent(net)) {
        uint32_t next = NONE;
        for (uint32_t rule = 0; rule < net->rule_count; rule++) {
            if (is_outdated(net, &net->rules[rule]) && build(net, rule, MOST_STATES))
                net->rules[rule].examples_taught = 0;
            size_t count = rule_phrases(net, rule)->count;
            if (net->rules[rule].examples_taught < net->examples.strings.count &&
                (next == NONE || count < net->rules[next].phrases.count))
                next = rule;
        }
        if (next == NONE) return;
        teach_phrases(net, next);
    }
}

void teach_all_again(struct net *net) {
    for (uint32_t rule = (uint32_t)net->rule_count; rule-- > 0;) build(net, rule, MOST_STATES);
    for (uint32_t rule = 0; rule < net->rule_count; rule++) net->rules[rule].examples_taught = 0;
    teach_each_other(net);
}
