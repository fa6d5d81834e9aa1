/* A grammar of bytes for one of tokens. Before each token stands its mode's gap: all that the lexer
 * may pass over, or keep by `more`, on its way there. Where the token could glue to the one before,
 * it is a parting instead: any gap is parsed there too, but only one with a blank is generated. */
#include "grammar/antlr/lower.h"

#include "grammar/antlr/antlr.h"
#include "grammar/naming.h"

struct rule_lowering {
    struct lowering work;
    const harrier_grammar *grammar;
    struct joints joints;
    bool *has_gap, *has_parting; /* for each mode */
    u32_vec *makers;             /* for each type, the rules that make it */
};

static const struct place nowhere = {0};

static bool is_silent(const struct lexer_rule *rule) {
    return rule->wins && !situation_emits(FIRST_SITUATION, rule);
}

static bool is_pushed_from(const struct lexer *lexer, uint32_t mode, uint32_t from) {
    vec_each (rule, &lexer->rules)
        for (uint32_t i = 0; i < rule->change_count && rule->mode == from; i++)
            if (rule->changes[i].verb == MODE_PUSH && rule->changes[i].mode == mode) return true;
    return false;
}

/* Bytes have no stack, so a pop may go back to any mode that pushes this one. */
static bool leads_to(const struct lexer *lexer, const struct lexer_rule *rule, uint32_t mode) {
    if (!rule->change_count) return mode == rule->mode;
    struct mode_change last = rule->changes[rule->change_count - 1];
    return last.verb == MODE_POP ? !mode || is_pushed_from(lexer, rule->mode, mode)
                                 : last.mode == mode;
}

/* The hyphen keeps it apart from ANTLR's names. */
static struct symbol rule_of_mode(struct rule_lowering *to, const char *what, uint32_t mode) {
    const char *suffix = mode ? to->work.lexer->modes.items[mode] : "text";
    return builder_rule(to->work.builder, arena_format(&to->work.arena, "%s-%s", what, suffix),
                        nowhere);
}

static void add_gap(struct rule_lowering *to, uint32_t mode, symbol_vec *out) {
    if (to->has_gap[mode]) vec_push(out, rule_of_mode(to, "skipped", mode));
}

static bool is_separator(const struct lexer_rule *rule) {
    return is_silent(rule) && !rule->change_count && rule->outcome != MATCH_MORE &&
           rule->shortest.size;
}

/* Unlike a comment, it can stand anywhere and hides nothing. */
static bool is_blank(const struct lexer_rule *rule) {
    return is_separator(rule) &&
           strspn((const char *)rule->shortest.data, " \t\r\n\f\v") == rule->shortest.size;
}

static void define_parting(struct rule_lowering *to, uint32_t mode) {
    const struct lexer *lexer = to->work.lexer;
    struct symbol parting = to->work.owner = rule_of_mode(to, "parting", mode);
    bool has_blank = false, has_other = false;
    vec_each (rule, &lexer->rules) has_blank |= rule->mode == mode && is_blank(rule);
    symbol_vec symbols = {0};
    for (uint32_t i = 0; i < lexer->rules.count; i++) {
        const struct lexer_rule *rule = &lexer->rules.items[i];
        if (rule->mode != mode || !(has_blank ? is_blank(rule) : is_separator(rule))) continue;
        symbols.count = 0;
        add_gap(to, mode, &symbols);
        lower_token(&to->work, i, &symbols);
        lowering_add(&to->work, parting, &symbols, 1);
        has_other = true;
    }
    symbols.count = 0;
    add_gap(to, mode, &symbols);
    lowering_add(&to->work, parting, &symbols, !has_other);
    vec_free(&symbols);
}

static void define_gap(struct rule_lowering *to, uint32_t mode) {
    enum { EMPTY_WEIGHT = 6 }; /* against 1 for each kind of blank */
    struct lowering *work = &to->work;
    const struct lexer *lexer = work->lexer;
    struct symbol gap = work->owner = rule_of_mode(to, "skipped", mode);
    bool follows_token = !mode;
    vec_each (rule, &lexer->rules)
        follows_token |=
            rule->wins && !is_silent(rule) && rule->change_count && leads_to(lexer, rule, mode);
    if (follows_token) builder_add(work->builder, gap, NULL, 0, EMPTY_WEIGHT, nowhere);
    symbol_vec symbols = {0};
    for (uint32_t i = 0; i < lexer->rules.count; i++) {
        const struct lexer_rule *rule = &lexer->rules.items[i];
        if (!is_silent(rule) || !leads_to(lexer, rule, mode)) continue;
        symbols.count = 0;
        add_gap(to, rule->mode, &symbols);
        lower_token(work, i, &symbols);
        lowering_add(work, gap, &symbols,
                     is_blank(rule) || rule->outcome == MATCH_MORE || !follows_token);
    }
    vec_free(&symbols);
}

static void add_maker(struct rule_lowering *to, uint32_t index, const struct byte_class *open,
                      symbol_vec *out) {
    const struct lexer_rule *rule = &to->work.lexer->rules.items[index];
    if (to->has_gap[rule->mode] && joints_may_glue(&to->joints, open, rule->type)) {
        to->has_parting[rule->mode] = true;
        vec_push(out, rule_of_mode(to, "parting", rule->mode));
    } else {
        add_gap(to, rule->mode, out);
    }
    lower_token(&to->work, index, out);
}

static void lower_token_set(struct rule_lowering *to, struct token_set set,
                            const struct byte_class *open, symbol_vec *out) {
    const u32_vec *makers = &to->makers[set.types[0]];
    if (set.count == 1 && makers->count <= 1) {
        if (makers->count) add_maker(to, makers->items[0], open, out);
        return;
    }
    struct symbol group = builder_group(to->work.builder, to->work.owner, nowhere);
    symbol_vec symbols = {0};
    for (uint32_t i = 0; i < set.count; i++) {
        vec_each (rule, &to->makers[set.types[i]]) {
            symbols.count = 0;
            add_maker(to, *rule, open, &symbols);
            lowering_add(&to->work, group, &symbols, 1);
        }
    }
    vec_free(&symbols);
    vec_push(out, group);
}

static void lower_alternatives(struct rule_lowering *to, const struct rule *rule,
                               struct symbol lowered);

/* The reader bounds the nesting of groups, and so this recursion. */
static void lower_symbol(struct rule_lowering *to, struct symbol symbol, struct byte_class open,
                         symbol_vec *out) {
    const harrier_grammar *grammar = to->grammar;
    struct builder *builder = to->work.builder;
    if (symbol.kind == SYMBOL_TOKENS) {
        lower_token_set(to, grammar->token_sets.items[symbol.index], &open, out);
        return;
    }
    const struct rule *rule = &grammar->rules.items[symbol.index];
    if (rule->name) {
        vec_push(out, builder_rule(builder, rule->name, nowhere));
    } else if (rule->form == RULE_GROUP) {
        vec_push(out, builder_group(builder, to->work.owner, nowhere));
        lower_alternatives(to, rule, vec_last(out));
    } else if (grammar->alternatives.items[rule->first + 1].min_length != NEVER_ENDS) {
        const struct alternative *more = &grammar->alternatives.items[rule->first + 1];
        symbol_vec item = {0};
        if (rule->form != RULE_OPTION) joints_add_all(&open, &to->joints.after_rule[symbol.index]);
        lower_symbol(to, more->symbols[more->count - 1], open, &item);
        struct symbol one =
            item.count == 1 ? item.items[0] : builder_group(builder, to->work.owner, nowhere);
        if (item.count != 1) lowering_add(&to->work, one, &item, 1);
        vec_push(out, builder_repeat(builder, to->work.owner, rule->form, one, nowhere));
        vec_free(&item);
    }
}

/* Bytes cannot say EOF, so an alternative with it is not generated if another will do. */
static void lower_alternatives(struct rule_lowering *to, const struct rule *rule,
                               struct symbol lowered) {
    const struct alternative *alternatives = &to->grammar->alternatives.items[rule->first];
    bool can_go_on = false;
    for (uint32_t i = 0; i < rule->count; i++)
        can_go_on |= alternatives[i].min_length != NEVER_ENDS &&
                     !alternative_has_eof(to->grammar, &alternatives[i]);
    symbol_vec symbols = {0};
    for (uint32_t i = 0; i < rule->count; i++) {
        if (alternatives[i].min_length == NEVER_ENDS) continue;
        symbols.count = 0;
        struct byte_class open = to->joints.before_rule[alternatives[i].rule];
        for (uint32_t at = 0; at < alternatives[i].count; at++) {
            lower_symbol(to, alternatives[i].symbols[at], open, &symbols);
            joints_pass(&to->joints, alternatives[i].symbols[at], &open);
        }
        bool is_shunned = can_go_on && alternative_has_eof(to->grammar, &alternatives[i]);
        lowering_add(&to->work, lowered, &symbols, is_shunned ? 0 : alternatives[i].weight);
    }
    vec_free(&symbols);
}

/* Skipped text may follow the last token too. */
static struct symbol lower_start(struct rule_lowering *to) {
    struct lowering *work = &to->work;
    const char *name = to->grammar->rules.items[to->grammar->start].name;
    symbol_vec symbols = {0};
    struct symbol start = builder_rule(work->builder, name, nowhere), whole = start;
    vec_push(&symbols, start);
    for (uint32_t mode = 0; mode < work->lexer->modes.count; mode++) {
        if (!to->has_gap[mode]) continue;
        symbols.count = 1;
        if (whole.index == start.index) {
            whole =
                builder_rule(work->builder, arena_format(&work->arena, "whole-%s", name), nowhere);
            if (mode) lowering_add(work, whole, &symbols, 1);
        }
        add_gap(to, mode, &symbols);
        lowering_add(work, whole, &symbols, !mode);
    }
    vec_free(&symbols);
    return whole;
}

static void survey_lexer(struct rule_lowering *to) {
    const struct lexer *lexer = to->work.lexer;
    for (uint32_t i = 0; i < lexer->rules.count; i++) {
        const struct lexer_rule *rule = &lexer->rules.items[i];
        to->work.winners[i].kind = SYMBOL_LITERAL;
        if (rule->wins && !is_silent(rule) && rule->type != TOKEN_EOF)
            vec_push(&to->makers[rule->type], i);
        for (uint32_t mode = 0; mode < lexer->modes.count && is_silent(rule); mode++)
            to->has_gap[mode] |= leads_to(lexer, rule, mode);
    }
}

static struct symbol lower_all(struct rule_lowering *to) {
    survey_lexer(to);
    struct symbol start = lower_start(to);
    u32_vec order = rules_in_written_order(to->grammar);
    vec_each (index, &order) {
        const struct rule *rule = &to->grammar->rules.items[*index];
        if (rule->min_length == NEVER_ENDS) continue;
        to->work.owner = builder_rule(to->work.builder, rule->name, nowhere);
        lower_alternatives(to, rule, to->work.owner);
    }
    vec_free(&order);
    for (uint32_t mode = 0; mode < to->work.lexer->modes.count; mode++) {
        if (to->has_gap[mode]) define_gap(to, mode);
        if (to->has_parting[mode]) define_parting(to, mode);
    }
    lower_wanted_tokens(&to->work);
    return start;
}

harrier_grammar *antlr_lower(const harrier_grammar *grammar, struct notices notices,
                             harrier_error *err) {
    const struct lexer *lexer = grammar->lexer;
    struct rule_lowering to = {.work = {.lexer = lexer, .builder = builder_new()},
                               .grammar = grammar};
    struct lowering *work = &to.work;
    automaton_init(&work->automaton, lexer);
    work->winners = arena_new(&work->arena, lexer->rules.count, sizeof *work->winners);
    work->is_wanted = arena_new(&work->arena, lexer->rules.count, sizeof *work->is_wanted);
    to.has_gap = arena_new(&work->arena, lexer->modes.count, sizeof *to.has_gap);
    to.has_parting = arena_new(&work->arena, lexer->modes.count, sizeof *to.has_parting);
    to.joints = joints_find(grammar, work);
    to.makers = arena_new(&work->arena, lexer->types.count, sizeof *to.makers);
    struct finish_options options = {.start = lower_all(&to)};
    notice(notices,
           "warning: a grammar of bytes cannot carry the lexer's longest match%s%s, so it accepts "
           "more than ANTLR does",
           work->inexact ? ", its priorities (a name may spell a keyword)" : "",
           lexer->modes.count > 1 ? " or its modes" : "");
    for (size_t type = 0; type < lexer->types.count; type++) vec_free(&to.makers[type]);
    automaton_free(&work->automaton);
    vec_free(&work->wanted);
    interner_free(&work->wide_sets);
    arena_free(&work->arena);
    return builder_finish(work->builder, options, err);
}
