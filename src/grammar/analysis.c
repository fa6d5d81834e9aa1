#include "grammar/analysis.h"

#include <ctype.h>

#include "base/heap.h"
#include "grammar/lexer.h"

static uint32_t tokens_min_length(const harrier_grammar *grammar, struct token_set set) {
    uint32_t least = NEVER_ENDS;
    for (uint32_t i = 0; i < set.count; i++) {
        struct bytes text = {0};
        if (set.types[i] == TOKEN_EOF) return 0;
        if (lexer_shortest_text(grammar->lexer, set.types[i], &text))
            least = (uint32_t)min_size(least, text.size);
    }
    return least;
}

uint32_t terminal_min_length(const harrier_grammar *grammar, struct symbol terminal) {
    if (terminal.kind == SYMBOL_LITERAL) return (uint32_t)grammar_literal(grammar, terminal).size;
    if (terminal.kind == SYMBOL_CLASS)
        return class_size(&grammar->classes.items[terminal.index]) ? 1 : NEVER_ENDS;
    return tokens_min_length(grammar, grammar->token_sets.items[terminal.index]);
}

struct mentions mentions_find(const harrier_grammar *grammar) {
    size_t rule_count = grammar->rules.count;
    uint32_t *first = mem_new(rule_count + 1, sizeof *first);
    vec_each (alternative, &grammar->alternatives)
        for (uint32_t i = 0; i < alternative->count; i++)
            if (alternative->symbols[i].kind == SYMBOL_RULE) first[alternative->symbols[i].index]++;
    for (size_t rule = 0; rule < rule_count; rule++) first[rule + 1] += first[rule];

    uint32_t *users = mem_new(first[rule_count], sizeof *users);
    for (uint32_t user = (uint32_t)grammar->alternatives.count; user-- > 0;) {
        const struct alternative *alternative = &grammar->alternatives.items[user];
        for (uint32_t i = 0; i < alternative->count; i++)
            if (alternative->symbols[i].kind == SYMBOL_RULE)
                users[--first[alternative->symbols[i].index]] = user;
    }
    return (struct mentions){first, users};
}

void mentions_free(struct mentions *mentions) {
    free(mentions->first);
    free(mentions->alternatives);
}

/* The length of an alternative's terminals. `unknown` counts its other symbols. */
static uint32_t own_length(const harrier_grammar *grammar, const struct alternative *alternative,
                           enum measured which, uint32_t *unknown) {
    uint32_t length = which == MEASURE_WEIGHTED && !alternative->weight ? NEVER_ENDS : 0;
    for (uint32_t i = 0; i < alternative->count; i++) {
        struct symbol symbol = alternative->symbols[i];
        if (symbol.kind == SYMBOL_RULE)
            ++*unknown;
        else if (which == MEASURE_EMPTY)
            length = NEVER_ENDS;
        else
            length = length_sum(length, terminal_min_length(grammar, symbol));
    }
    return length;
}

static uint32_t *all_none(size_t count) {
    return memset(mem_new(count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

/* Knuth's extension of Dijkstra's algorithm. A rule is settled by an alternative whose own rules
 * were all settled earlier, which is why following `shortest` ends. */
struct lengths lengths_measure(const harrier_grammar *grammar, enum measured which) {
    uint32_t count = (uint32_t)grammar->alternatives.count;
    struct lengths found = {all_none(grammar->rules.count), all_none(count),
                            all_none(grammar->rules.count)};
    uint32_t *length = found.of_alternative, *unknown = mem_new(count, sizeof *unknown);
    struct mentions mentions = mentions_find(grammar);
    min_heap ready = {0};
    for (uint32_t i = 0; i < count; i++) {
        length[i] = own_length(grammar, &grammar->alternatives.items[i], which, &unknown[i]);
        if (!unknown[i]) min_heap_push(&ready, length[i], i);
    }
    while (ready.count) {
        uint32_t best = min_heap_pop(&ready).value, rule = grammar->alternatives.items[best].rule;
        if (length[best] == NEVER_ENDS || found.shortest[rule] != NONE) continue;
        found.shortest[rule] = best;
        found.of_rule[rule] = length[best];
        for (uint32_t i = mentions.first[rule]; i < mentions.first[rule + 1]; i++) {
            uint32_t user = mentions.alternatives[i];
            length[user] = length_sum(length[user], found.of_rule[rule]);
            if (!--unknown[user]) min_heap_push(&ready, length[user], user);
        }
    }
    for (uint32_t i = 0; i < count; i++)
        if (unknown[i]) length[i] = NEVER_ENDS;
    vec_free(&ready);
    mentions_free(&mentions);
    free(unknown);
    return found;
}

void lengths_free(struct lengths *lengths) {
    free(lengths->of_rule);
    free(lengths->of_alternative);
    free(lengths->shortest);
}

bool *grammar_reach(const harrier_grammar *grammar, uint32_t rule, bool through_dead) {
    bool *reached = mem_new(grammar->rules.count, sizeof *reached);
    u32_vec todo = {0};
    reached[rule] = true;
    vec_push(&todo, rule);
    while (todo.count) {
        const struct rule *from = &grammar->rules.items[vec_pop(&todo)];
        for (uint32_t i = from->first; i < from->first + from->count; i++) {
            const struct alternative *alternative = &grammar->alternatives.items[i];
            if (alternative->min_length == NEVER_ENDS && !through_dead) continue;
            for (uint32_t at = 0; at < alternative->count; at++) {
                struct symbol symbol = alternative->symbols[at];
                if (symbol.kind != SYMBOL_RULE || reached[symbol.index]) continue;
                reached[symbol.index] = true;
                vec_push(&todo, (uint32_t)symbol.index);
            }
        }
    }
    vec_free(&todo);
    return reached;
}

void grammar_analyse(harrier_grammar *grammar, enum measured which) {
    struct lengths lengths = lengths_measure(grammar, which);
    for (size_t i = 0; i < grammar->alternatives.count; i++)
        grammar->alternatives.items[i].min_length = lengths.of_alternative[i];
    bool *reached = grammar_reach(grammar, grammar->start, false);
    for (size_t i = 0; i < grammar->rules.count; i++) {
        struct rule *rule = &grammar->rules.items[i];
        rule->min_length = lengths.of_rule[i];
        rule->shortest = lengths.shortest[i];
        rule->reachable = reached[i];
    }
    free(reached);
    lengths_free(&lengths);
}

/* The first letter or digit, as the byte that is least likely to mean something; else the first. */
static uint8_t plainest_member(const struct byte_class *class) {
    unsigned first = NONE;
    for (unsigned byte = 0; byte <= UINT8_MAX; byte++) {
        if (!class_has(class, byte)) continue;
        if (byte < 0x80 && isalnum((int)byte)) return (uint8_t)byte;
        if (first == NONE || byte == ' ') first = byte;
    }
    return (uint8_t)first;
}

void grammar_add_shortest(const harrier_grammar *grammar, const struct lengths *lengths,
                          struct symbol symbol, struct buf *out) {
    symbol_vec todo = {0};
    for (;; symbol = vec_pop(&todo)) {
        if (symbol.kind == SYMBOL_LITERAL) {
            buf_add(out, grammar_literal(grammar, symbol));
        } else if (symbol.kind == SYMBOL_CLASS) {
            buf_add_byte(out, plainest_member(&grammar->classes.items[symbol.index]));
        } else if (lengths->of_rule[symbol.index]) {
            const struct alternative *shortest =
                &grammar->alternatives.items[lengths->shortest[symbol.index]];
            for (uint32_t i = shortest->count; i-- > 0;) vec_push(&todo, shortest->symbols[i]);
        }
        if (!todo.count) break;
    }
    vec_free(&todo);
}

struct route *routes_find(const harrier_grammar *grammar, const struct lengths *lengths) {
    struct route *routes = mem_new(grammar->rules.count, sizeof *routes);
    for (size_t i = 0; i < grammar->rules.count; i++)
        routes[i] = (struct route){NEVER_ENDS, NONE, 0};
    routes[grammar->start].around = 0;
    min_heap nearest = {0};
    min_heap_push(&nearest, 0, grammar->start);
    while (nearest.count) {
        uint32_t from = min_heap_pop(&nearest).value;
        const struct rule *rule = &grammar->rules.items[from];
        for (uint32_t i = rule->first; i < rule->first + rule->count; i++) {
            const struct alternative *alternative = &grammar->alternatives.items[i];
            uint32_t whole = length_sum(routes[from].around, lengths->of_alternative[i]);
            for (uint32_t at = 0; at < alternative->count && whole < LONGEST_LENGTH; at++) {
                struct symbol to = alternative->symbols[at];
                if (to.kind != SYMBOL_RULE) continue;
                uint32_t around = whole - lengths->of_rule[to.index];
                if (around >= routes[to.index].around) continue;
                routes[to.index] = (struct route){around, i, at};
                min_heap_push(&nearest, around, to.index);
            }
        }
    }
    vec_free(&nearest);
    return routes;
}

bool rule_is_weighted(const harrier_grammar *grammar, uint32_t index) {
    const struct rule *rule = &grammar->rules.items[index];
    uint32_t usual = 0;
    for (uint32_t i = rule->first; i < rule->first + rule->count; i++) {
        uint32_t weight = grammar->alternatives.items[i].weight;
        if (weight && usual && weight != usual) return true;
        if (weight) usual = weight;
    }
    return false;
}
