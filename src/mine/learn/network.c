#include "mine/learn/network.h"

#include "base/hash.h"

void net_init(struct net *net, struct net_alphabet *alphabet, uint64_t seed) {
    *net = (struct net){.table.alphabet = alphabet, .rng = rng_from(seed, 0)};
    net_add_rule(net, &(struct setting_list){.count = 1}, NONE);
}

void states_free(net_state_vec *states) {
    vec_each (state, states) vec_free(&state->arcs);
    vec_free(states);
}

void net_free(struct net *net) {
    for (struct net_rule *rule = net->rules; rule < net->rules + net->rule_count; rule++) {
        tests_free(&rule->tests);
        states_free(&rule->states);
        vec_free(&rule->phrases);
        vec_free(&rule->samples);
        vec_free(&rule->guests);
    }
    vec_free(&net->nests);
    interner_free(&net->examples);
    table_free(&net->misplaced);
    table_free(&net->doubts);
    table_free(&net->too_dear);
    table_free(&net->done);
    vec_free(&net->fits);
    table_free(&net->fit_numbers);
    table_free(&net->phrase_sizes);
    net_chart_free(net->chart);
    table_of_rows_free(&net->table);
}

uint32_t net_add_rule(struct net *net, const struct setting_list *homes, uint32_t nest) {
    if (net->rule_count == MOST_RULES) return NONE;
    struct net_rule *rule = &net->rules[net->rule_count];
    *rule = (struct net_rule){row_at(&net->table, &rule->tests, homes), .nest = nest};
    if (nest != NONE && !net->nests.items[nest].may_stay_open) {
        struct bytes closer = net->nests.items[nest].closer;
        uint8_t first = letter_at(net->table.alphabet, closer.data[0])->text.data[0];
        closer.size = min_size(closer.size, depth_change(first) || is_letter(first) ? 1 : 2);
        rule->home->closer = closer;
    }
    return (uint32_t)net->rule_count++;
}

uint64_t doubt_key(const struct net_state *state, unsigned letter) {
    return hash_mix(hash_mix(hash_bytes(state->row->path), state->row->root), letter);
}

const u32_vec *rule_phrases(struct net *net, uint32_t index) {
    struct net_rule *rule = &net->rules[index];
    for (; rule->examples_seen < net->examples.strings.count; rule->examples_seen++) {
        struct bytes example = example_at(net, (uint32_t)rule->examples_seen);
        bool fits = example.size && rule_takes(net, index, example);
        if (net_spent(net)) break;
        if (fits) vec_push(&rule->phrases, (uint32_t)rule->examples_seen);
    }
    size_t kept = 0;
    vec_each (phrase, &rule->phrases)
        if (table_get(&net->misplaced, *phrase) == NONE) rule->phrases.items[kept++] = *phrase;
    rule->phrases.count = kept;
    return &rule->phrases;
}

bool net_has_guest(const struct net *net, struct bytes phrase) {
    for (size_t i = 0; i < phrase.size; i++)
        if (class_has(&net->guests, phrase.data[i])) return true;
    return false;
}

bool arc_reads(const struct net *net, const struct arc *arc, unsigned letter) {
    const struct net_alphabet *alphabet = net->table.alphabet;
    return class_has(&arc->letters, letter) ||
           (!alphabet->is_spaced && letter == LETTER_UTF8 &&
            class_has(&arc->letters, LETTER_HIGH)) ||
           (class_has(&alphabet->namelike, letter) && class_has(&arc->letters, alphabet->name) &&
            (alphabet->is_spaced ||
             class_has(&arc->letters, letter_at(alphabet, letter)->text.data[0])));
}

bool arc_add_head(const struct net *net, const struct arc *arc, uint64_t turn, struct buf *out) {
    if (arc->callee != NONE) return buf_add(out, net->rules[arc->callee].samples.items[0]), true;
    struct byte_class sure = class_without(arc->letters, &arc->doubtful);
    size_t size = class_size(&sure);
    if (!size) return false;
    unsigned letter = turn ? class_next(&sure, 0) : alphabet_usual(net->table.alphabet, &sure);
    for (turn %= size; turn; turn--) letter = class_next(&sure, letter + 1);
    buf_add_byte(out, (uint8_t)letter);
    return true;
}

uint64_t net_rules_in_use(const struct net *net) {
    uint64_t used = 1;
    for (uint64_t known = 0; known != used;) {
        known = used;
        for (uint32_t rule = 0; rule < net->rule_count; rule++) {
            vec_each (state, &net->rules[rule].states) {
                vec_each (arc, &state->arcs)
                    if (known >> rule & 1 && arc->callee != NONE)
                        used |= (uint64_t)1 << arc->callee;
            }
        }
    }
    return used;
}
