#include "mine/polish/tidy.h"

#include "mine/polish/expression.h"

enum {
    /* A group that is used in several places is repeated there only if it is this small. */
    MOST_REPEATED_SIZE = 5,
    MOST_LIST_ITEM_SIZE = 6, /* the item is written twice */
    /* Past these a line is hard to read, so a group becomes a rule with a name. */
    MOST_INLINED_SIZE = 24,
    MOST_INLINED_DEPTH = 6,
    /* Each round works on what the last one uncovered; real grammars need a handful. */
    MOST_ROUNDS = 100,
    MOST_EXTRACTED = 200,
    LONGEST_REPEAT = 10 /* items */
};

struct branch {
    uint32_t body, weight;
};

struct tidy_rule {
    const char *name; /* its own, or its owner's if it is a group */
    bool named, is_gap;
    VEC(struct branch) branches; /* one, unless the weights differ */
    uint32_t uses;               /* 0 once it is unreachable; the start counts as a use */
};

struct tidy {
    struct expressions pool;
    struct tidy_rule *rules;
    size_t count, capacity;
    uint32_t start;
    u32_vec order;  /* the reachable rules, breadth first */
    uint32_t *with; /* what each rule is to be replaced by: usually itself */
};

static uint32_t read_symbol(struct tidy *tidy, const harrier_grammar *grammar,
                            struct symbol symbol) {
    if (symbol.kind == SYMBOL_LITERAL)
        return expression_text(&tidy->pool, grammar->literals.strings.items[symbol.index]);
    if (symbol.kind == SYMBOL_CLASS)
        return expression_class(&tidy->pool, &grammar->classes.items[symbol.index]);
    return expression_rule(&tidy->pool, symbol.index);
}

static void read_rule(struct tidy *tidy, const harrier_grammar *grammar, uint32_t index) {
    const struct rule *from = &grammar->rules.items[index];
    struct tidy_rule *rule = &tidy->rules[index];
    rule->name = grammar->rules.items[from->owner].name;
    rule->named = from->form == RULE_NAMED;
    rule->is_gap = rule->named && (rule->name[0] == '_' || !strcmp(rule->name, "space"));
    u32_vec items = {0}, bodies = {0};
    bool weighted = false;
    for (uint32_t i = 0; i < from->count; i++) {
        const struct alternative *alternative = &grammar->alternatives.items[from->first + i];
        bool is_itself = alternative->count == 1 && symbol_is_rule(alternative->symbols[0], index);
        if (alternative->min_length == NEVER_ENDS || is_itself) continue;
        items.count = 0;
        for (uint32_t at = 0; at < alternative->count; at++)
            vec_push(&items, read_symbol(tidy, grammar, alternative->symbols[at]));
        vec_push(&bodies, expression_sequence(&tidy->pool, items.items, items.count));
        vec_push(&rule->branches, (struct branch){vec_last(&bodies), alternative->weight});
        weighted |= !alternative->weight || alternative->weight != rule->branches.items[0].weight;
    }
    if (!weighted) {
        rule->branches.count = 0;
        uint32_t body = expression_choice(&tidy->pool, bodies.items, bodies.count);
        vec_push(&rule->branches, (struct branch){body, 1});
    }
    vec_free(&items);
    vec_free(&bodies);
}

static void count_uses(struct tidy *tidy) {
    for (size_t i = 0; i < tidy->count; i++) tidy->rules[i].uses = 0;
    tidy->order.count = 0;
    vec_push(&tidy->order, tidy->start);
    tidy->rules[tidy->start].uses = 1;
    u32_vec mentioned = {0};
    for (size_t next = 0; next < tidy->order.count; next++) {
        mentioned.count = 0;
        vec_each (branch, &tidy->rules[tidy->order.items[next]].branches)
            expression_mentions(&tidy->pool, branch->body, &mentioned);
        vec_each (rule, &mentioned)
            if (!tidy->rules[*rule].uses++) vec_push(&tidy->order, *rule);
    }
    vec_free(&mentioned);
}

static void forget_replacements(struct tidy *tidy) {
    for (uint32_t i = 0; i < tidy->count; i++) tidy->with[i] = expression_rule(&tidy->pool, i);
}

static void replace_everywhere(struct tidy *tidy) {
    vec_each (rule, &tidy->order) {
        vec_each (branch, &tidy->rules[*rule].branches) {
            branch->body = expression_substitute(&tidy->pool, branch->body, tidy->with);
        }
    }
    forget_replacements(tidy);
    count_uses(tidy);
}

/* NONE if the rule has weights, and must stay as it is. */
static uint32_t body_of(const struct tidy *tidy, uint32_t rule) {
    const struct branch *first = tidy->rules[rule].branches.items;
    return tidy->rules[rule].branches.count == 1 && first->weight ? first->body : NONE;
}

static bool mentions(const struct tidy *tidy, uint32_t body, uint32_t rule) {
    u32_vec mentioned = {0};
    expression_mentions(&tidy->pool, body, &mentioned);
    bool found = false;
    vec_each (other, &mentioned) found |= *other == rule;
    vec_free(&mentioned);
    return found;
}

/* Recursion */

/* An expression as `self rest | other`, or as `rest self | other`. */
struct split {
    uint32_t rest, other;
};

static struct split split_end(struct expressions *pool, uint32_t id, uint32_t self, bool at_start) {
    if (id == self) return (struct split){EMPTY, NEVER};
    struct expression whole = expression_at(pool, id);
    struct split split = {NEVER, whole.kind == EXPRESSION_OPTION ? EMPTY : NEVER};
    if (whole.kind == EXPRESSION_CHOICE || whole.kind == EXPRESSION_OPTION) {
        for (size_t i = 0; i < whole.count; i++) {
            struct split part = split_end(pool, whole.parts[i], self, at_start);
            split.rest = expression_or(pool, split.rest, part.rest);
            split.other = expression_or(pool, split.other, part.other);
        }
    } else if (whole.kind == EXPRESSION_SEQUENCE) {
        split = split_end(pool, whole.parts[at_start ? 0 : whole.count - 1], self, at_start);
        uint32_t inner = expression_sequence(pool, whole.parts + at_start, whole.count - 1);
        split.rest = at_start ? expression_then(pool, split.rest, inner)
                              : expression_then(pool, inner, split.rest);
        split.other = at_start ? expression_then(pool, split.other, inner)
                               : expression_then(pool, inner, split.other);
    }
    return split.rest == NEVER ? (struct split){NEVER, id} : split;
}

/* R = R a | b is b a*, R = a R | b is a* b, and R = R a R | b is b (a b)*. Nesting stays as
 * recursion, which reads better. */
static bool unroll(struct tidy *tidy, uint32_t rule) {
    struct expressions *pool = &tidy->pool;
    uint32_t body = body_of(tidy, rule), self = expression_rule(pool, rule);
    if (body == NONE || !mentions(tidy, body, rule)) return false;
    struct split left = split_end(pool, body, self, true);
    struct split separated = split_end(pool, left.rest, self, false);
    if (separated.other == NEVER && !mentions(tidy, left.other, rule) &&
        expression_at(pool, left.other).size <= MOST_LIST_ITEM_SIZE)
        left.rest = expression_then(pool, separated.rest, left.other);
    struct split right = split_end(pool, left.other, self, false);
    uint32_t parts[] = {expression_star(pool, right.rest), right.other,
                        expression_star(pool, left.rest)};
    uint32_t unrolled = expression_sequence(pool, parts, COUNT_OF(parts));
    bool only_drops_self = parts[0] == EMPTY && parts[2] == EMPTY;
    if (unrolled == body || (mentions(tidy, unrolled, rule) && !only_drops_self) ||
        expression_at(pool, unrolled).depth >= EXPRESSION_DEPTH_LIMIT)
        return false;
    tidy->rules[rule].branches.items[0].body = unrolled;
    return true;
}

static bool unroll_all(struct tidy *tidy) {
    bool changed = false;
    vec_each (rule, &tidy->order) changed |= unroll(tidy, *rule);
    count_uses(tidy);
    return changed;
}

/* Inlining */

static bool worth_inlining(const struct tidy *tidy, uint32_t index) {
    const struct tidy_rule *rule = &tidy->rules[index];
    uint32_t id = body_of(tidy, index);
    if (id == NONE || index == tidy->start || mentions(tidy, id, index)) return false;
    struct expression body = expression_at(&tidy->pool, id);
    if (rule->named)
        return body.kind <= EXPRESSION_TEXT ||
               (body.kind == EXPRESSION_RULE && tidy->rules[body.value].named);
    return body.depth < MOST_INLINED_DEPTH &&
           body.size <= (rule->uses == 1 ? MOST_INLINED_SIZE : MOST_REPEATED_SIZE);
}

static bool too_deep_for_more(const struct tidy *tidy, uint32_t rule) {
    vec_each (branch, &tidy->rules[rule].branches) {
        if (expression_at(&tidy->pool, branch->body).depth >= EXPRESSION_DEPTH_LIMIT) return true;
    }
    return false;
}

/* One round inlines only rules that do not mention one another, from the leaves up. */
static bool inline_some(struct tidy *tidy) {
    bool *held = mem_new(tidy->count, sizeof *held), changed = false;
    u32_vec mentioned = {0};
    vec_each (rule, &tidy->order) {
        if (!too_deep_for_more(tidy, *rule)) continue;
        vec_each (branch, &tidy->rules[*rule].branches)
            expression_mentions(&tidy->pool, branch->body, &mentioned);
    }
    vec_each (rule, &mentioned) held[*rule] = true;
    for (size_t i = tidy->order.count; i-- > 0;) {
        uint32_t rule = tidy->order.items[i];
        if (held[rule] || !worth_inlining(tidy, rule)) continue;
        mentioned.count = 0;
        expression_mentions(&tidy->pool, body_of(tidy, rule), &mentioned);
        bool waits = false;
        vec_each (other, &mentioned) {
            waits |= tidy->with[*other] != expression_rule(&tidy->pool, *other);
        }
        if (waits) continue;
        vec_each (other, &mentioned) held[*other] = true;
        tidy->with[rule] = body_of(tidy, rule);
        changed = true;
    }
    if (changed) replace_everywhere(tidy);
    vec_free(&mentioned);
    free(held);
    return changed;
}

/* A named rule that is nothing but a group gives the group its name. */
static bool lend_names(struct tidy *tidy) {
    bool changed = false;
    vec_each (index, &tidy->order) {
        struct tidy_rule *rule = &tidy->rules[*index];
        if (!rule->named || body_of(tidy, *index) == NONE) continue;
        struct expression body = expression_at(&tidy->pool, body_of(tidy, *index));
        if (body.kind != EXPRESSION_RULE || tidy->rules[body.value].named) continue;
        tidy->rules[body.value].name = rule->name;
        tidy->rules[body.value].named = changed = true;
        rule->named = false;
        if (*index == tidy->start) tidy->start = body.value;
    }
    count_uses(tidy);
    return changed;
}

/* Equal rules */

/* Splits each block of rules by what their bodies look like once every rule in them is replaced by
 * the leader of its block. Returns the number of blocks. */
static size_t split_blocks(struct tidy *tidy, const u32_vec *rules, uint32_t *leaders) {
    vec_each (rule, rules) tidy->with[*rule] = expression_rule(&tidy->pool, leaders[*rule]);
    struct interner shapes = {0};
    u32_vec shape = {0}, firsts = {0};
    vec_each (rule, rules) {
        shape.count = 0;
        vec_push(&shape, leaders[*rule]);
        vec_each (branch, &tidy->rules[*rule].branches) {
            vec_push(&shape, expression_substitute(&tidy->pool, branch->body, tidy->with));
            vec_push(&shape, branch->weight);
        }
        uint32_t block = intern(&shapes, bytes_at(shape.items, shape.count * sizeof(uint32_t)));
        if (block >= firsts.count) vec_push(&firsts, *rule);
        leaders[*rule] = firsts.items[block];
    }
    size_t blocks = firsts.count;
    interner_free(&shapes);
    vec_free(&shape);
    vec_free(&firsts);
    return blocks;
}

/* Starts from "all are equal", so that copies of recursive rules are found too. */
static bool merge_equal(struct tidy *tidy) {
    u32_vec rules = {0}; /* those with names first, as the first of a block leads it */
    vec_each (rule, &tidy->order)
        if (tidy->rules[*rule].named) vec_push(&rules, *rule);
    vec_each (rule, &tidy->order)
        if (!tidy->rules[*rule].named) vec_push(&rules, *rule);
    uint32_t *leaders = mem_new(tidy->count, sizeof *leaders);
    vec_each (rule, &rules) leaders[*rule] = tidy->start;
    size_t blocks = 1;
    for (size_t next; (next = split_blocks(tidy, &rules, leaders)) != blocks;) blocks = next;
    bool changed = blocks < rules.count;
    if (changed) replace_everywhere(tidy);
    forget_replacements(tidy);
    free(leaders);
    vec_free(&rules);
    return changed;
}

/* Repeats */

struct repeat_search {
    struct table counts;
    uint32_t best;
    size_t saving;
    const char *owner, *best_owner;
};

static void count_part(struct tidy *tidy, struct repeat_search *search, uint32_t id) {
    struct expression part = expression_at(&tidy->pool, id);
    /* Its item is counted, which reads better as a rule. */
    if (part.size <= MOST_REPEATED_SIZE || part.kind >= EXPRESSION_OPTION) return;
    size_t repeats = table_get(&search->counts, id) + 1; /* NONE becomes 0 */
    table_put(&search->counts, id, (uint32_t)repeats);
    if (repeats * part.size > search->saving)
        search->saving = repeats * part.size, search->best = id, search->best_owner = search->owner;
}

/* A gap belongs with the token after it. */
static bool is_gap(const struct tidy *tidy, uint32_t id) {
    struct expression item = expression_at(&tidy->pool, id);
    return item.kind == EXPRESSION_RULE && tidy->rules[item.value].is_gap;
}

static void count_parts(struct tidy *tidy, struct repeat_search *search, uint32_t id) {
    struct expression whole = expression_at(&tidy->pool, id);
    if (whole.kind != EXPRESSION_SEQUENCE) count_part(tidy, search, id);
    for (size_t first = 0; first < whole.count; first++) {
        count_parts(tidy, search, whole.parts[first]);
        if (whole.kind != EXPRESSION_SEQUENCE || (first && is_gap(tidy, whole.parts[first - 1])))
            continue;
        for (size_t count = 2; count <= min_size(LONGEST_REPEAT, whole.count - first); count++)
            if (!is_gap(tidy, whole.parts[first + count - 1]))
                count_part(tidy, search,
                           expression_sequence(&tidy->pool, whole.parts + first, count));
    }
}

/* Makes a group of the part whose repeats take the most room. */
static bool extract_repeat(struct tidy *tidy) {
    struct repeat_search search = {0};
    vec_each (rule, &tidy->order) {
        search.owner = tidy->rules[*rule].name;
        vec_each (branch, &tidy->rules[*rule].branches) count_parts(tidy, &search, branch->body);
    }
    table_free(&search.counts);
    if (!search.saving || tidy->count == tidy->capacity) return false;
    uint32_t index = (uint32_t)tidy->count++;
    tidy->with[index] = expression_rule(&tidy->pool, index);
    vec_each (rule, &tidy->order) {
        vec_each (branch, &tidy->rules[*rule].branches)
            branch->body =
                expression_replace(&tidy->pool, branch->body, search.best, tidy->with[index]);
    }
    tidy->rules[index].name = search.best_owner;
    vec_push(&tidy->rules[index].branches, (struct branch){search.best, 1});
    count_uses(tidy);
    return true;
}

/* Writing */

struct symbol tidy_name_rule(struct builder *builder, struct interner *taken, const char *stem) {
    /* A group of list_2 is list_3, not list_2_2. */
    const char *last = strrchr(stem, '_');
    bool numbered = last && last[1] && !last[1 + strspn(last + 1, "0123456789")];
    int length = (int)(numbered ? (size_t)(last - stem) : strlen(stem));
    char *name = mem_string(stem);
    for (unsigned number = 2; interner_find(taken, bytes_of(name)) != NONE; number++) {
        free(name);
        name = mem_format("%.*s_%u", length, stem, number);
    }
    intern(taken, bytes_of(name));
    struct symbol symbol = builder_rule(builder, name, (struct place){0});
    free(name);
    return symbol;
}

static harrier_grammar *write_grammar(const struct tidy *tidy, harrier_error *err) {
    struct builder *builder = builder_new();
    struct symbol *symbols = mem_new(tidy->count, sizeof *symbols);
    struct interner taken = {0};
    vec_each (index, &tidy->order) {
        if (tidy->rules[*index].named) intern(&taken, bytes_of(tidy->rules[*index].name));
    }
    vec_each (index, &tidy->order) {
        const struct tidy_rule *rule = &tidy->rules[*index];
        symbols[*index] = rule->named ? builder_rule(builder, rule->name, (struct place){0})
                                      : tidy_name_rule(builder, &taken, rule->name);
    }
    vec_each (index, &tidy->order) {
        struct expression_writer to = {&tidy->pool, builder, symbols[*index], symbols};
        const struct tidy_rule *rule = &tidy->rules[*index];
        vec_each (branch, &rule->branches)
            expression_write_rule(&to, to.owner, branch->body, branch->weight);
    }
    struct finish_options options = {.start = symbols[tidy->start]};
    interner_free(&taken);
    free(symbols);
    return builder_finish(builder, options, err);
}

static void simplify(struct tidy *tidy) {
    for (unsigned round = 0; round < MOST_ROUNDS; round++) {
        bool changed = unroll_all(tidy);
        if (!inline_some(tidy) && !changed && !lend_names(tidy) && !merge_equal(tidy)) break;
    }
}

harrier_grammar *tidy_grammar(const harrier_grammar *grammar, harrier_error *err) {
    struct tidy tidy = {.count = grammar->rules.count, .start = grammar->start};
    expressions_init(&tidy.pool);
    tidy.capacity = tidy.count + MOST_EXTRACTED;
    tidy.rules = mem_new(tidy.capacity, sizeof *tidy.rules);
    tidy.with = mem_new(tidy.capacity, sizeof *tidy.with);
    for (uint32_t rule = 0; rule < tidy.count; rule++) read_rule(&tidy, grammar, rule);
    forget_replacements(&tidy);
    count_uses(&tidy);

    simplify(&tidy);
    while (extract_repeat(&tidy)) continue;
    simplify(&tidy);
    harrier_grammar *result = write_grammar(&tidy, err);

    for (size_t rule = 0; rule < tidy.count; rule++) vec_free(&tidy.rules[rule].branches);
    free(tidy.rules);
    free(tidy.with);
    vec_free(&tidy.order);
    expressions_free(&tidy.pool);
    return result;
}
