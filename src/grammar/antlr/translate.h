/* From parsed .g4 files to a lexer and a grammar. */
#pragma once

#include "grammar/antlr/g4.h"
#include "grammar/builder.h"
#include "grammar/lexer_rules.h"

/* A grammar with all that it imports, less the rules that are overridden. */
struct g4_unit {
    VEC(const struct g4_file *) files; /* the importer first */
    VEC(const struct g4_rule *) rules;
};

/* `parser` and `tokens` are one for a combined grammar. NULL on failure. */
struct lexer *g4_make_lexer(const struct g4_unit *parser, const struct g4_unit *tokens,
                            enum letter_case letter_case, harrier_error *err);

/* How a lexer rule's characters are read. */
struct pattern_context {
    struct lexer *lexer;
    const struct interner *rule_names; /* numbered as the lexer's rules are */
    const struct source *source;
    size_t *range_count; /* in the properties of all the patterns so far */
    bool case_insensitive;
    enum letter_case letter_case;
    harrier_error *err;
};

bool g4_make_pattern(const struct pattern_context *context, const struct g4_node *node,
                     struct pattern *pattern);

/* NULL if there is no parser rule. */
const struct g4_rule *g4_likely_start(const struct g4_unit *parser);
/* Adds the parser rules, and chooses the `start` rule. */
bool g4_add_rules(struct builder *builder, const struct g4_unit *parser, struct lexer *lexer,
                  struct symbol *start, harrier_error *err);
