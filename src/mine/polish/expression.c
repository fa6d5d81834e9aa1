#include "mine/polish/expression.h"

enum {
    MOST_SIZE = 1 << 24,
    /* Up to this many single bytes read better as `"+" | "-"` than as a class. */
    MOST_LOOSE_BYTES = 2
};

static bool nullable(const struct expressions *pool, const struct expression *made) {
    size_t nullable_parts = 0;
    for (size_t i = 0; i < made->count; i++)
        nullable_parts += expression_at(pool, made->parts[i]).nullable;
    switch (made->kind) {
    case EXPRESSION_EMPTY:
    case EXPRESSION_OPTION:
    case EXPRESSION_STAR: return true;
    case EXPRESSION_SEQUENCE: return nullable_parts == made->count;
    default: return nullable_parts > 0;
    }
}

static uint32_t make(struct expressions *pool, enum expression_kind kind, uint32_t value,
                     const uint32_t *parts, size_t count) {
    struct buf key = {0};
    buf_add(&key, bytes_at((uint32_t[]){kind, value}, 2 * sizeof(uint32_t)));
    buf_add(&key, bytes_at(parts, count * sizeof *parts));
    uint32_t id = intern(&pool->keys, buf_bytes(&key));
    buf_free(&key);
    if (id < pool->all.count) return id;

    const uint32_t *stored = (const void *)pool->keys.strings.items[id].data;
    struct expression made = {kind, value, stored + 2, (uint32_t)count,
                              .size = !count && kind > EXPRESSION_EMPTY};
    for (size_t i = 0; i < count; i++) {
        struct expression part = expression_at(pool, parts[i]);
        made.size = (uint32_t)min_size(made.size + part.size, MOST_SIZE);
        made.depth = (uint32_t)max_size(made.depth, part.depth + 1);
    }
    made.nullable = nullable(pool, &made);
    vec_push(&pool->all, made);
    return id;
}

void expressions_init(struct expressions *pool) {
    *pool = (struct expressions){0};
    make(pool, EXPRESSION_NEVER, 0, NULL, 0);
    make(pool, EXPRESSION_EMPTY, 0, NULL, 0);
}

void expressions_free(struct expressions *pool) {
    vec_free(&pool->all);
    interner_free(&pool->keys);
    interner_free(&pool->texts);
}

static enum expression_kind kind_of(const struct expressions *pool, uint32_t id) {
    return pool->all.items[id].kind;
}

static struct bytes text_of(const struct expressions *pool, uint32_t id) {
    return pool->texts.strings.items[expression_at(pool, id).value];
}

uint32_t expression_text(struct expressions *pool, struct bytes text) {
    return text.size ? make(pool, EXPRESSION_TEXT, intern(&pool->texts, text), NULL, 0) : EMPTY;
}

uint32_t expression_class(struct expressions *pool, const struct byte_class *class) {
    unsigned members = 0;
    uint8_t member = 0;
    for (unsigned byte = 0; byte < 256; byte++)
        if (class_has(class, byte)) members++, member = (uint8_t)byte;
    if (members < 2) return members ? expression_text(pool, bytes_at(&member, 1)) : NEVER;
    return make(pool, EXPRESSION_CLASS, intern(&pool->texts, bytes_at(class, sizeof *class)), NULL,
                0);
}

uint32_t expression_rule(struct expressions *pool, uint32_t rule) {
    return make(pool, EXPRESSION_RULE, rule, NULL, 0);
}

/* x for x?, x* and x+; anything else is itself. */
static uint32_t repeated_item(const struct expressions *pool, uint32_t id) {
    return kind_of(pool, id) >= EXPRESSION_OPTION ? expression_at(pool, id).parts[0] : id;
}

uint32_t expression_star(struct expressions *pool, uint32_t item) {
    item = repeated_item(pool, item);
    return item <= EMPTY ? EMPTY : make(pool, EXPRESSION_STAR, 0, &item, 1);
}

uint32_t expression_plus(struct expressions *pool, uint32_t item) {
    if (expression_at(pool, item).nullable) return expression_star(pool, item);
    item = repeated_item(pool, item);
    return item == NEVER ? NEVER : make(pool, EXPRESSION_PLUS, 0, &item, 1);
}

/* (b | a b?)? as a? b?, the usual way to write a fraction and an exponent; or else NONE. */
static uint32_t two_options(struct expressions *pool, struct expression choice) {
    for (size_t i = 0; i < 2 && choice.kind == EXPRESSION_CHOICE && choice.count == 2; i++) {
        struct expression both = expression_at(pool, choice.parts[i]);
        uint32_t last = both.kind == EXPRESSION_SEQUENCE ? both.parts[both.count - 1] : NEVER;
        if (expression_at(pool, last).kind != EXPRESSION_OPTION ||
            repeated_item(pool, last) != choice.parts[1 - i])
            continue;
        uint32_t first = expression_sequence(pool, both.parts, both.count - 1);
        return expression_then(pool, expression_option(pool, first), last);
    }
    return NONE;
}

uint32_t expression_option(struct expressions *pool, uint32_t item) {
    if (item == NEVER) return EMPTY;
    if (expression_at(pool, item).nullable) return item;
    if (kind_of(pool, item) == EXPRESSION_PLUS) return expression_star(pool, item);
    uint32_t two = two_options(pool, expression_at(pool, item));
    return two != NONE ? two : make(pool, EXPRESSION_OPTION, 0, &item, 1);
}

void expression_items(const struct expressions *pool, uint32_t id, u32_vec *out) {
    struct expression whole = expression_at(pool, id);
    if (whole.kind == EXPRESSION_SEQUENCE)
        for (size_t i = 0; i < whole.count; i++) vec_push(out, whole.parts[i]);
    else if (id != EMPTY)
        vec_push(out, id);
}

void expression_branches(const struct expressions *pool, uint32_t id, u32_vec *out) {
    if (kind_of(pool, id) == EXPRESSION_OPTION) {
        vec_push(out, EMPTY);
        id = repeated_item(pool, id);
    }
    struct expression whole = expression_at(pool, id);
    if (whole.kind == EXPRESSION_CHOICE)
        for (size_t i = 0; i < whole.count; i++) vec_push(out, whole.parts[i]);
    else if (id != NEVER)
        vec_push(out, id);
}

/* Sequences */

static uint32_t plain_sequence(struct expressions *pool, const uint32_t *items, size_t count) {
    if (count < 2) return count ? items[0] : EMPTY;
    return make(pool, EXPRESSION_SEQUENCE, 0, items, count);
}

/* Adds x*, which makes x+ of an x before it and swallows an x?, an x* or nothing after an x+. */
static void add_star(struct expressions *pool, u32_vec *items, uint32_t star) {
    uint32_t item = repeated_item(pool, star);
    struct expression body = expression_at(pool, item);
    const uint32_t *parts = body.kind == EXPRESSION_SEQUENCE ? body.parts : &item;
    size_t count = body.kind == EXPRESSION_SEQUENCE ? body.count : 1;
    if (items->count >= count &&
        memcmp(items->items + items->count - count, parts, count * sizeof *parts) == 0) {
        items->count -= count;
        star = expression_plus(pool, item);
    } else if (items->count && repeated_item(pool, vec_last(items)) == item) {
        if (kind_of(pool, vec_last(items)) == EXPRESSION_PLUS) return;
        items->count--;
    }
    vec_push(items, star);
}

/* (a b)* a is a (b a)*, the usual way to write a list. */
static bool rotate_star(struct expressions *pool, u32_vec *items, uint32_t next) {
    u32_vec body = {0};
    expression_items(pool, repeated_item(pool, vec_last(items)), &body);
    bool rotates = body.count && body.items[0] == next;
    if (rotates) {
        vec_push(&body, next);
        vec_last(items) = next;
        add_star(pool, items,
                 expression_star(pool, plain_sequence(pool, body.items + 1, body.count - 1)));
    }
    vec_free(&body);
    return rotates;
}

static void add_item(struct expressions *pool, u32_vec *items, uint32_t next) {
    if (kind_of(pool, next) == EXPRESSION_STAR) {
        add_star(pool, items, next);
        return;
    }
    if (items->count && kind_of(pool, vec_last(items)) == EXPRESSION_STAR) {
        if (expression_star(pool, next) == vec_last(items) && expression_at(pool, next).nullable)
            return;
        if (rotate_star(pool, items, next)) return;
    }
    vec_push(items, next);
}

uint32_t expression_sequence(struct expressions *pool, const uint32_t *parts, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (parts[i] == NEVER) return NEVER;
    u32_vec flat = {0}, items = {0};
    for (size_t i = 0; i < count; i++) expression_items(pool, parts[i], &flat);
    vec_each (item, &flat) add_item(pool, &items, *item);
    uint32_t id = plain_sequence(pool, items.items, items.count);
    vec_free(&flat);
    vec_free(&items);
    return id;
}

/* Choices */

static uint32_t choice_at_depth(struct expressions *pool, const uint32_t *parts, size_t count,
                                unsigned depth);

/* `p a s | p b s` as `p (a | b) s`, if that reads better; NONE otherwise. */
static uint32_t factor(struct expressions *pool, const u32_vec *one, const u32_vec *other,
                       unsigned depth) {
    size_t shorter = min_size(one->count, other->count), before = 0, after = 0;
    while (before < shorter && one->items[before] == other->items[before]) before++;
    while (before + after < shorter &&
           one->items[one->count - 1 - after] == other->items[other->count - 1 - after])
        after++;
    size_t shared = before + after, longer = max_size(one->count, other->count);
    if (!shared || (shared < shorter && longer - shared > shared)) return NONE;
    uint32_t middles[] = {plain_sequence(pool, one->items + before, one->count - shared),
                          plain_sequence(pool, other->items + before, other->count - shared)};
    uint32_t parts[] = {plain_sequence(pool, one->items, before),
                        choice_at_depth(pool, middles, 2, depth + 1),
                        plain_sequence(pool, one->items + one->count - after, after)};
    uint32_t whole = expression_sequence(pool, parts, COUNT_OF(parts));
    return expression_at(pool, whole).depth < EXPRESSION_DEPTH_LIMIT ? whole : NONE;
}

/* One expression for two branches, or NONE. */
static uint32_t join_branches(struct expressions *pool, uint32_t one, uint32_t other,
                              unsigned depth) {
    if (one == other || repeated_item(pool, one) == other) return one;
    if (repeated_item(pool, other) == one) return other;
    if (depth >= EXPRESSION_DEPTH_LIMIT) return NONE;
    u32_vec one_items = {0}, other_items = {0};
    expression_items(pool, one, &one_items);
    expression_items(pool, other, &other_items);
    uint32_t joined = factor(pool, &one_items, &other_items, depth);
    vec_free(&one_items);
    vec_free(&other_items);
    return joined;
}

static void add_branch(struct expressions *pool, u32_vec *branches, uint32_t next, unsigned depth) {
    for (size_t i = branches->count; i-- > 0;) {
        uint32_t joined = join_branches(pool, branches->items[i], next, depth);
        if (joined == NONE) continue;
        /* What was joined may now join any of the others. */
        next = joined;
        branches->items[i] = vec_last(branches);
        i = --branches->count;
    }
    vec_push(branches, next);
}

static bool is_one_byte(const struct expressions *pool, uint32_t id) {
    return kind_of(pool, id) == EXPRESSION_CLASS ||
           (kind_of(pool, id) == EXPRESSION_TEXT && text_of(pool, id).size == 1);
}

static struct byte_class class_of(const struct expressions *pool, uint32_t id) {
    struct byte_class class = {0};
    if (kind_of(pool, id) == EXPRESSION_CLASS)
        memcpy(&class, text_of(pool, id).data, sizeof class);
    else
        class_add(&class, text_of(pool, id).data[0]);
    return class;
}

static void gather_bytes(struct expressions *pool, u32_vec *branches) {
    struct byte_class all = {0};
    size_t members = 0, kept = 0;
    vec_each (branch, branches) {
        if (!is_one_byte(pool, *branch)) continue;
        members += kind_of(pool, *branch) == EXPRESSION_CLASS ? MOST_LOOSE_BYTES : 1;
        struct byte_class class = class_of(pool, *branch);
        for (size_t i = 0; i < COUNT_OF(all.bits); i++) all.bits[i] |= class.bits[i];
    }
    if (members <= MOST_LOOSE_BYTES) return;
    vec_each (branch, branches)
        if (!is_one_byte(pool, *branch)) branches->items[kept++] = *branch;
    branches->count = kept;
    vec_push(branches, expression_class(pool, &all));
}

static int compare_ids(const void *one, const void *other) {
    uint32_t a = *(const uint32_t *)one, b = *(const uint32_t *)other;
    return (a > b) - (a < b);
}

static uint32_t choice_at_depth(struct expressions *pool, const uint32_t *parts, size_t count,
                                unsigned depth) {
    u32_vec flat = {0}, branches = {0};
    bool optional = false;
    for (size_t i = 0; i < count; i++) expression_branches(pool, parts[i], &flat);
    vec_each (branch, &flat) {
        if (*branch == EMPTY)
            optional = true;
        else
            add_branch(pool, &branches, *branch, depth);
    }
    gather_bytes(pool, &branches);
    vec_sort(&branches, compare_ids);
    uint32_t id = branches.count ? branches.items[0] : NEVER;
    if (branches.count > 1) id = make(pool, EXPRESSION_CHOICE, 0, branches.items, branches.count);
    vec_free(&flat);
    vec_free(&branches);
    return optional ? expression_option(pool, id) : id;
}

uint32_t expression_choice(struct expressions *pool, const uint32_t *parts, size_t count) {
    return choice_at_depth(pool, parts, count, 0);
}

/* Walks */

void expression_mentions(const struct expressions *pool, uint32_t id, u32_vec *rules) {
    struct expression whole = expression_at(pool, id);
    if (whole.kind == EXPRESSION_RULE) vec_push(rules, whole.value);
    for (size_t i = 0; i < whole.count; i++) expression_mentions(pool, whole.parts[i], rules);
}

static uint32_t with_parts(struct expressions *pool, uint32_t id, const uint32_t *parts,
                           size_t count) {
    struct expression whole = expression_at(pool, id);
    if (count == whole.count && !memcmp(parts, whole.parts, count * sizeof *parts)) return id;
    switch (whole.kind) {
    case EXPRESSION_SEQUENCE: return expression_sequence(pool, parts, count);
    case EXPRESSION_CHOICE: return expression_choice(pool, parts, count);
    case EXPRESSION_OPTION: return expression_option(pool, parts[0]);
    case EXPRESSION_STAR: return expression_star(pool, parts[0]);
    default: return expression_plus(pool, parts[0]);
    }
}

uint32_t expression_replace(struct expressions *pool, uint32_t id, uint32_t part, uint32_t with) {
    struct expression whole = expression_at(pool, id), run = expression_at(pool, part);
    if (id == part || whole.size < run.size || !whole.count) return id == part ? with : id;
    u32_vec parts = {0};
    for (size_t i = 0; i < whole.count; i++) {
        bool is_run = whole.kind == EXPRESSION_SEQUENCE && run.kind == whole.kind &&
                      i + run.count <= whole.count &&
                      !memcmp(whole.parts + i, run.parts, run.count * sizeof *run.parts);
        vec_push(&parts, is_run ? with : expression_replace(pool, whole.parts[i], part, with));
        if (is_run) i += run.count - 1;
    }
    id = with_parts(pool, id, parts.items, parts.count);
    vec_free(&parts);
    return id;
}

uint32_t expression_substitute(struct expressions *pool, uint32_t id, const uint32_t *with) {
    struct expression whole = expression_at(pool, id);
    if (!whole.count) return whole.kind == EXPRESSION_RULE ? with[whole.value] : id;
    uint32_t *parts = mem_new(whole.count, sizeof *parts);
    for (size_t i = 0; i < whole.count; i++)
        parts[i] = expression_substitute(pool, whole.parts[i], with);
    id = with_parts(pool, id, parts, whole.count);
    free(parts);
    return id;
}

static void write_alternative(const struct expression_writer *to, struct symbol rule, uint32_t id,
                              uint32_t weight) {
    u32_vec items = {0};
    VEC(struct symbol) symbols = {0};
    struct buf text = {0};
    expression_items(to->pool, id, &items);
    for (size_t i = 0; i < items.count; i++) {
        if (kind_of(to->pool, items.items[i]) != EXPRESSION_TEXT) {
            vec_push(&symbols, expression_write(to, items.items[i]));
            continue;
        }
        buf_add(&text, text_of(to->pool, items.items[i]));
        if (i + 1 < items.count && kind_of(to->pool, items.items[i + 1]) == EXPRESSION_TEXT)
            continue;
        vec_push(&symbols, builder_literal(to->builder, buf_bytes(&text)));
        text.size = 0;
    }
    builder_add(to->builder, rule, symbols.items, symbols.count, weight, (struct place){0});
    buf_free(&text);
    vec_free(&symbols);
    vec_free(&items);
}

void expression_write_rule(const struct expression_writer *to, struct symbol rule, uint32_t id,
                           uint32_t weight) {
    struct expression whole = expression_at(to->pool, id);
    if (whole.kind == EXPRESSION_CHOICE)
        for (size_t i = 0; i < whole.count; i++)
            write_alternative(to, rule, whole.parts[i], weight);
    else if (id != NEVER)
        write_alternative(to, rule, id, weight);
}

static struct symbol write_repeat(const struct expression_writer *to, enum rule_form form,
                                  uint32_t item) {
    return builder_repeat(to->builder, to->owner, form, expression_write(to, item),
                          (struct place){0});
}

struct symbol expression_write(const struct expression_writer *to, uint32_t id) {
    struct expression whole = expression_at(to->pool, id);
    switch (whole.kind) {
    case EXPRESSION_EMPTY: return builder_literal(to->builder, bytes_of(""));
    case EXPRESSION_TEXT: return builder_literal(to->builder, text_of(to->pool, id));
    case EXPRESSION_CLASS: {
        struct byte_class class = class_of(to->pool, id);
        return builder_class(to->builder, &class);
    }
    case EXPRESSION_RULE: return to->rules[whole.value];
    case EXPRESSION_OPTION: return write_repeat(to, RULE_OPTION, whole.parts[0]);
    case EXPRESSION_STAR: return write_repeat(to, RULE_STAR, whole.parts[0]);
    case EXPRESSION_PLUS: return write_repeat(to, RULE_PLUS, whole.parts[0]);
    default: {
        struct symbol group = builder_group(to->builder, to->owner, (struct place){0});
        expression_write_rule(to, group, id, 1);
        return group;
    }
    }
}
