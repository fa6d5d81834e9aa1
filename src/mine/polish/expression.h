/* Right-hand sides as regular expressions over terminals and rules. Equal expressions have equal
 * ids, and the constructors simplify as they go, without changing the language. */
#pragma once

#include "grammar/builder.h"

enum expression_kind {
    EXPRESSION_NEVER, /* no text at all */
    EXPRESSION_EMPTY,
    EXPRESSION_TEXT,
    EXPRESSION_CLASS,
    EXPRESSION_RULE,
    EXPRESSION_SEQUENCE,
    EXPRESSION_CHOICE,
    EXPRESSION_OPTION,
    EXPRESSION_STAR,
    EXPRESSION_PLUS
};

/* The ids of the first two kinds. */
enum { NEVER = 0, EMPTY = 1 };

/* Walks recurse, so whoever nests expressions stops at this depth. */
enum { EXPRESSION_DEPTH_LIMIT = 48 };

struct expression {
    enum expression_kind kind;
    uint32_t value; /* a rule's number, or an id in `texts` */
    const uint32_t *parts;
    uint32_t count;
    uint32_t size; /* terminals and rules in it when written out; saturates */
    uint32_t depth;
    bool nullable; /* by its form alone: a rule never counts as nullable */
};

struct expressions {
    VEC(struct expression) all;
    struct interner keys, texts;
};

void expressions_init(struct expressions *pool);
void expressions_free(struct expressions *pool);

static inline struct expression expression_at(const struct expressions *pool, uint32_t id) {
    return pool->all.items[id];
}

uint32_t expression_text(struct expressions *pool, struct bytes text);
uint32_t expression_class(struct expressions *pool, const struct byte_class *class);
uint32_t expression_rule(struct expressions *pool, uint32_t rule);
uint32_t expression_sequence(struct expressions *pool, const uint32_t *parts, size_t count);
uint32_t expression_choice(struct expressions *pool, const uint32_t *parts, size_t count);
uint32_t expression_option(struct expressions *pool, uint32_t item);
uint32_t expression_star(struct expressions *pool, uint32_t item);
uint32_t expression_plus(struct expressions *pool, uint32_t item);

static inline uint32_t expression_then(struct expressions *pool, uint32_t first, uint32_t second) {
    return expression_sequence(pool, (uint32_t[]){first, second}, 2);
}
static inline uint32_t expression_or(struct expressions *pool, uint32_t one, uint32_t other) {
    return expression_choice(pool, (uint32_t[]){one, other}, 2);
}

/* Adds the items of a sequence, or the branches of a choice or an option; else `id` itself. */
void expression_items(const struct expressions *pool, uint32_t id, u32_vec *out);
void expression_branches(const struct expressions *pool, uint32_t id, u32_vec *out);

/* Adds each rule that it mentions, once for every mention. */
void expression_mentions(const struct expressions *pool, uint32_t id, u32_vec *rules);
/* Puts `with[r]` in place of each rule r. */
uint32_t expression_substitute(struct expressions *pool, uint32_t id, const uint32_t *with);

/* Puts `with` in place of `part`, wherever it is whole or as some items of a sequence. */
uint32_t expression_replace(struct expressions *pool, uint32_t id, uint32_t part, uint32_t with);

/* Where expressions are written out. `rules[r]` is the builder's symbol for rule r. */
struct expression_writer {
    const struct expressions *pool;
    struct builder *builder;
    struct symbol owner;
    const struct symbol *rules;
};

struct symbol expression_write(const struct expression_writer *to, uint32_t id);
/* Gives `rule` an alternative for each branch. */
void expression_write_rule(const struct expression_writer *to, struct symbol rule, uint32_t id,
                           uint32_t weight);
