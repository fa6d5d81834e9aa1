/* What the parts of antlr_lower share: lower.c does the parser's rules, lower_token.c the lexer's,
 * lower_chars.c its sets, and lower_joints.c finds where tokens need parting. */
#pragma once

#include "grammar/builder.h"
#include "grammar/lexer_automaton.h"

struct lowering {
    const struct lexer *lexer;
    struct builder *builder;
    struct symbol owner; /* the named rule being defined */
    struct arena arena;

    struct automaton automaton;
    struct symbol
        *winners;    /* for each lexer rule, its texts as a token; no rule until it is made */
    bool *is_wanted; /* for each lexer rule: must it be defined as it was written? */
    u32_vec wanted;
    struct interner wide_sets; /* the parts of sets beyond ASCII, each of which has a rule */
    bool inexact;              /* some rule matches text with which it would not win */
};

static inline void lowering_add(struct lowering *work, struct symbol rule,
                                const symbol_vec *symbols, uint32_t weight) {
    builder_add(work->builder, rule, symbols->items, symbols->count, weight, (struct place){0});
}

/* Adds what stands for a lexer rule. */
void lower_token(struct lowering *work, uint32_t rule, symbol_vec *out);
/* Defines the rules that lower_token has named. */
void lower_wanted_tokens(struct lowering *work);
/* One character of a tidy set, in UTF-8. */
struct symbol lower_chars(struct lowering *work, struct char_ranges ranges);

/* Each set but `first` is open: it has the bytes with which the latest token could go on. */
struct joints {
    const harrier_grammar *grammar;
    struct byte_class *first, *after_type; /* for each type */
    struct byte_class *before_rule, *after_rule;
};

/* It lies in the lowering's arena. */
struct joints joints_find(const harrier_grammar *grammar, struct lowering *work);
/* Says whether that changed anything. */
bool joints_add_all(struct byte_class *to, const struct byte_class *more);
/* Changes what is open before a symbol into what is open after it. */
void joints_pass(const struct joints *joints, struct symbol symbol, struct byte_class *open);
bool joints_may_glue(const struct joints *joints, const struct byte_class *open, uint32_t type);
