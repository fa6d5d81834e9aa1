#include "mine/polish/revision.h"

#include "grammar/builder.h"

/* Never 0: a fuzzer should still try what is valid only now and then. */
enum { RARER_BY = 4, RAREST = 1024, HEAVIEST = 16 };

struct revised_alternative {
    struct symbol *symbols;
    uint32_t count, rule, weight;
    bool removed;
};

struct revision {
    const harrier_grammar *grammar;
    const double *odds;
    u32_vec originals; /* of each rule: itself, or the one that it is a copy of */
    VEC(struct revised_alternative) alternatives;
    struct arena arena;
    struct {
        size_t rule_count, alternative_count;
        uint32_t index;
        struct revised_alternative content;
    } before; /* the latest change */
};

static struct symbol *copy_symbols(struct revision *revision, const struct symbol *symbols,
                                   size_t count) {
    return arena_copy(&revision->arena, symbols, count * sizeof *symbols);
}

struct revision *revision_new(const struct chances *chances) {
    const harrier_grammar *grammar = chances->grammar;
    struct revision *revision = mem_new(1, sizeof *revision);
    revision->grammar = grammar;
    revision->odds = chances->odds.of_alternative;
    for (uint32_t rule = 0; rule < grammar->rules.count; rule++)
        vec_push(&revision->originals, rule);
    vec_each (from, &grammar->alternatives) {
        vec_push(&revision->alternatives,
                 (struct revised_alternative){copy_symbols(revision, from->symbols, from->count),
                                              from->count, from->rule, from->weight,
                                              from->min_length == NEVER_ENDS});
    }
    return revision;
}

void revision_free(struct revision *revision) {
    vec_free(&revision->originals);
    vec_free(&revision->alternatives);
    arena_free(&revision->arena);
    free(revision);
}

/* Copies the rule of an original alternative, and returns that alternative's copy. */
static uint32_t copy_rule(struct revision *revision, uint32_t alternative) {
    uint32_t original = revision->alternatives.items[alternative].rule;
    const struct rule *rule = &revision->grammar->rules.items[original];
    uint32_t first = (uint32_t)revision->alternatives.count;
    for (uint32_t i = 0; i < rule->count; i++) {
        struct revised_alternative copy = revision->alternatives.items[rule->first + i];
        copy.rule = (uint32_t)revision->originals.count;
        vec_push(&revision->alternatives, copy);
    }
    vec_push(&revision->originals, original);
    return first + (alternative - rule->first);
}

static bool path_is_whole(const struct revision *revision, const struct path *path) {
    const struct revised_alternative *all = revision->alternatives.items;
    for (uint32_t at = 0; at < path->length; at++) {
        if (all[path->alternatives[at]].removed) return false;
        if (at && all[path->alternatives[at - 1]].symbols[path->positions[at]].index !=
                      all[path->alternatives[at]].rule)
            return false;
    }
    return true;
}

bool revision_forbid(struct revision *revision, const struct path *path) {
    if (!path_is_whole(revision, path)) return false;
    uint32_t on_path[LONGEST_PATH] = {path->alternatives[0]};
    revision->before.rule_count = revision->originals.count;
    revision->before.alternative_count = revision->alternatives.count;
    revision->before.index = on_path[0];
    revision->before.content = revision->alternatives.items[on_path[0]];

    /* All are copied before any is changed, as a path may pass through a rule twice. */
    for (uint32_t at = 1; at < path->length; at++)
        on_path[at] = copy_rule(revision, path->alternatives[at]);
    struct revised_alternative *all = revision->alternatives.items;
    for (uint32_t at = 1; at < path->length; at++) {
        struct revised_alternative *parent = &all[on_path[at - 1]];
        parent->symbols = copy_symbols(revision, parent->symbols, parent->count);
        parent->symbols[path->positions[at]].index = all[on_path[at]].rule & 0x3fffffff;
    }
    all[on_path[path->length - 1]].removed = true;
    return true;
}

void revision_undo(struct revision *revision) {
    revision->originals.count = revision->before.rule_count;
    revision->alternatives.count = revision->before.alternative_count;
    revision->alternatives.items[revision->before.index] = revision->before.content;
}

/* A generator tunes the odds of a rule only while its weights are equal, so the first change starts
 * from those odds. */
static void write_odds_as_weights(struct revision *revision, const struct rule *rule) {
    struct revised_alternative *all = revision->alternatives.items;
    uint32_t usual = 0;
    double best = 0;
    for (uint32_t i = rule->first; i < rule->first + rule->count; i++) {
        if (all[i].weight && usual && all[i].weight != usual) return;
        if (all[i].weight) usual = all[i].weight;
        if (revision->odds[i] > best) best = revision->odds[i];
    }
    for (uint32_t i = rule->first; i < rule->first + rule->count; i++)
        if (all[i].weight)
            all[i].weight = 1 + (uint32_t)((HEAVIEST - 1) * revision->odds[i] / best);
}

bool revision_make_rare(struct revision *revision, uint32_t alternative) {
    struct revised_alternative *rare = &revision->alternatives.items[alternative];
    const struct rule *rule = &revision->grammar->rules.items[rare->rule];
    struct revised_alternative *siblings = revision->alternatives.items + rule->first;
    write_odds_as_weights(revision, rule);
    uint32_t heaviest = 0;
    for (uint32_t i = 0; i < rule->count; i++)
        if (&siblings[i] != rare && !siblings[i].removed && siblings[i].weight > heaviest)
            heaviest = siblings[i].weight;
    if (!heaviest || heaviest / RAREST >= rare->weight) return false;
    if (rare->weight >= RARER_BY) {
        rare->weight /= RARER_BY;
        return true;
    }
    for (uint32_t i = 0; i < rule->count; i++)
        if (&siblings[i] != rare) siblings[i].weight *= RARER_BY;
    return true;
}

void revision_keep_short(struct revision *revision, uint32_t rule) {
    revision->alternatives.items[revision->grammar->rules.items[rule].first + 1].weight *= 2;
}

static struct symbol carry_symbol(const harrier_grammar *grammar, struct builder *builder,
                                  const struct symbol *rules, struct symbol symbol) {
    if (symbol.kind == SYMBOL_LITERAL)
        return builder_literal(builder, grammar->literals.strings.items[symbol.index]);
    if (symbol.kind == SYMBOL_CLASS)
        return builder_class(builder, &grammar->classes.items[symbol.index]);
    return rules[symbol.index];
}

harrier_grammar *revision_build(const struct revision *revision) {
    const harrier_grammar *grammar = revision->grammar;
    struct builder *builder = builder_new();
    struct symbol *rules = mem_new(revision->originals.count, sizeof *rules);
    for (uint32_t i = 0; i < revision->originals.count; i++) {
        uint32_t owner = grammar->rules.items[revision->originals.items[i]].owner;
        rules[i] = builder_rule(builder, grammar->rules.items[owner].name, (struct place){0});
        if (owner != i) rules[i] = builder_group(builder, rules[i], (struct place){0});
    }
    VEC(struct symbol) symbols = {0};
    vec_each (alternative, &revision->alternatives) {
        symbols.count = 0;
        /* A rule that needs itself never ends, which is not the error that no alternative is. */
        if (alternative->removed) vec_push(&symbols, rules[alternative->rule]);
        for (uint32_t i = 0; i < alternative->count && !alternative->removed; i++)
            vec_push(&symbols, carry_symbol(grammar, builder, rules, alternative->symbols[i]));
        builder_add(builder, rules[alternative->rule], symbols.items, symbols.count,
                    alternative->weight, (struct place){0});
    }
    struct finish_options options = {.start = rules[grammar->start]};
    vec_free(&symbols);
    free(rules);
    harrier_error unused;
    return builder_finish(builder, options, &unused);
}
