/* A grammar being written, with expressions for right-hand sides. */
#pragma once

#include "mine/polish/elimination.h"

struct draft {
    struct expressions pool;
    struct builder *builder;
    symbol_vec symbols; /* for each rule of the expressions */
    struct interner names;
    struct table unborn; /* from an expression to the rule that has it with a weight of 0 */
    uint32_t owner;      /* the rule being written */
    uint32_t utf8;       /* a mention of the rule for such characters, once there is one */
};

void draft_init(struct draft *draft);
/* Releases the draft. The first rule is the start. NULL on failure. */
harrier_grammar *draft_finish(struct draft *draft, harrier_error *err);

/* These return a mention of the new rule. A name that is taken gets a number. */
uint32_t draft_add_rule(struct draft *draft, const char *name);
uint32_t draft_add_group(struct draft *draft);
/* Adds alternatives to the rule that is mentioned. */
void draft_define(struct draft *draft, uint32_t mention, uint32_t body, uint32_t weight);
/* The same texts, to be parsed and never generated. */
uint32_t draft_unborn(struct draft *draft, uint32_t body);
/* Releases the diagram. */
void draft_define_by(struct draft *draft, uint32_t mention, struct diagram *diagram);

/* Any one of these letters of an alphabet of bytes. */
uint32_t draft_byte_letters(struct draft *draft, const struct byte_class *letters);
