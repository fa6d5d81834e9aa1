/* Where a token could run into the one before it. For each place in the grammar this finds the
 * bytes with which the token before could go on, by trying samples of every token. */
#include "grammar/antlr/lower.h"

bool joints_add_all(struct byte_class *to, const struct byte_class *more) {
    uint64_t added = 0;
    for (size_t i = 0; i < COUNT_OF(to->bits); i++) {
        added |= more->bits[i] & ~to->bits[i];
        to->bits[i] |= more->bits[i];
    }
    return added != 0;
}

/* Byte 128 stands for all characters beyond ASCII. */
static void add_continuations(struct automaton *automaton, uint32_t state, struct byte_class *out) {
    const struct alphabet *alphabet = &automaton->lexer->alphabet;
    for (size_t run = 0; run < alphabet->starts.count; run++)
        if (automaton_step(automaton, state, alphabet->classes.items[run]) != STATE_DEAD)
            class_add(out, (unsigned)min_size(alphabet->starts.items[run], 128));
}

static void sample_tokens(struct joints *joints, struct lowering *work) {
    struct byte_class any;
    memset(&any, 0xff, sizeof any);
    sample_vec samples = {0};
    lexer_samples(work->lexer, &any, &work->arena, &samples);
    vec_each (sample, &samples) {
        if (sample->type == NONE) continue;
        class_add(&joints->first[sample->type], (unsigned)min_size(sample->text.data[0], 128));
        for (uint32_t mode = 0; mode < work->lexer->modes.count; mode++) {
            struct match match = automaton_match(&work->automaton, mode, sample->text, false);
            if (match.rule != NONE && work->lexer->rules.items[match.rule].type == sample->type)
                add_continuations(&work->automaton, match.state, &joints->after_type[sample->type]);
        }
    }
    vec_free(&samples);
}

void joints_pass(const struct joints *joints, struct symbol symbol, struct byte_class *open) {
    const harrier_grammar *grammar = joints->grammar;
    if (symbol.kind == SYMBOL_RULE) {
        if (grammar->rules.items[symbol.index].min_length) *open = (struct byte_class){0};
        joints_add_all(open, &joints->after_rule[symbol.index]);
        return;
    }
    struct token_set set = grammar->token_sets.items[symbol.index];
    *open = (struct byte_class){0};
    for (uint32_t i = 0; i < set.count; i++)
        joints_add_all(open, &joints->after_type[set.types[i]]);
}

bool joints_may_glue(const struct joints *joints, const struct byte_class *open, uint32_t type) {
    for (size_t i = 0; i < COUNT_OF(open->bits); i++)
        if (open->bits[i] & joints->first[type].bits[i]) return true;
    return false;
}

static bool spread(struct joints *joints, const struct alternative *alternative) {
    struct byte_class inside = {0}, open = joints->before_rule[alternative->rule];
    bool changed = false;
    for (uint32_t at = 0; at < alternative->count; at++) {
        struct symbol symbol = alternative->symbols[at];
        if (symbol.kind == SYMBOL_RULE)
            changed |= joints_add_all(&joints->before_rule[symbol.index], &open);
        joints_pass(joints, symbol, &open);
        joints_pass(joints, symbol, &inside);
    }
    return joints_add_all(&joints->after_rule[alternative->rule], &inside) || changed;
}

struct joints joints_find(const harrier_grammar *grammar, struct lowering *work) {
    size_t types = work->lexer->types.count, rules = grammar->rules.count;
    struct joints joints = {
        .grammar = grammar,
        .first = arena_new(&work->arena, types, sizeof(struct byte_class)),
        .after_type = arena_new(&work->arena, types, sizeof(struct byte_class)),
        .before_rule = arena_new(&work->arena, rules, sizeof(struct byte_class)),
        .after_rule = arena_new(&work->arena, rules, sizeof(struct byte_class))};
    sample_tokens(&joints, work);
    /* Facts flow both up and down the grammar, so the sweeps go both ways. */
    for (bool changed = true; changed;) {
        changed = false;
        size_t count = grammar->alternatives.count;
        for (size_t i = 0; i < 2 * count; i++) {
            const struct alternative *alternative =
                &grammar->alternatives.items[i < count ? i : 2 * count - 1 - i];
            if (alternative->min_length != NEVER_ENDS) changed |= spread(&joints, alternative);
        }
    }
    return joints;
}
