/* Making a grammar: name rules, give them alternatives in any order, then finish. */
#pragma once

#include "grammar/grammar.h"

struct builder;

struct builder *builder_new(void);
/* Only for a builder that will not be finished. */
void builder_free(struct builder *builder);

/* Takes the source, so that places may point at it for the grammar's life. */
const struct source *builder_keep_source(struct builder *builder, struct source source);

/* The rule of that name, made at its first mention. */
struct symbol builder_rule(struct builder *builder, const char *name, struct place mention);
/* The same, at a definition: diagnostics about the rule then point at the first of those. */
struct symbol builder_define(struct builder *builder, const char *name, struct place place);
/* A new RULE_GROUP, to be given alternatives. `owner` is the named rule being defined. */
struct symbol builder_group(struct builder *builder, struct symbol owner, struct place place);
/* `form` is RULE_OPTION, RULE_STAR or RULE_PLUS. The rule comes with its alternatives. */
struct symbol builder_repeat(struct builder *builder, struct symbol owner, enum rule_form form,
                             struct symbol item, struct place place);
/* Empty text is allowed, and is dropped from any alternative. */
struct symbol builder_literal(struct builder *builder, struct bytes text);
struct symbol builder_class(struct builder *builder, const struct byte_class *class);
/* In any order. An empty set makes its alternative dead. */
struct symbol builder_tokens(struct builder *builder, const uint32_t *types, size_t count);

/* Copies the symbols. The usual weight is 1. */
void builder_add(struct builder *builder, struct symbol rule, const struct symbol *symbols,
                 size_t count, uint32_t weight, struct place place);

/* For readers, which ask as they go: a byte of text, such as a *, can make two alternatives. */
bool builder_check_size(const struct builder *builder, struct place place, harrier_error *err);

struct finish_options {
    struct symbol start;
    struct lexer *lexer;  /* taken, even on failure */
    bool allow_undefined; /* a warning, not an error */
    struct notices notices;
    const char *start_name; /* the user's choice, if not NULL: it replaces `start` */
};

/* Analyses the grammar and diagnoses undefined, unreachable and never-ending rules. Releases the
 * builder either way. NULL on failure. */
harrier_grammar *builder_finish(struct builder *builder, struct finish_options options,
                                harrier_error *err);
