/* Patterns become nodes. The order of a split's branches is ANTLR's order of preference, on which
 * the meaning of non-greedy loops rests. */
#include "base/file.h"
#include "grammar/analysis.h"
#include "grammar/lexer_rules.h"

/* Of the nodes that a rule can reach before it takes a character, added up over all rules. */
enum { BEGINNING_LIMIT = 32 << 20 };

static uint32_t add_node(struct lexer *lexer, struct lexer_node node) {
    node.distance = NEVER_ENDS;
    vec_push(&lexer->nodes, node);
    return (uint32_t)lexer->nodes.count - 1;
}

/* Its branches are still to be set. */
static uint32_t add_split(struct lexer *lexer, uint32_t count) {
    uint32_t first = (uint32_t)lexer->branches.count;
    for (uint32_t i = 0; i < count; i++) vec_push(&lexer->branches, NONE);
    return add_node(lexer, (struct lexer_node){NODE_SPLIT, .index = first, .count = count});
}

static void set_branch(struct lexer *lexer, uint32_t split, uint32_t which, uint32_t target) {
    lexer->branches.items[lexer->nodes.items[split].index + which] = target;
}

static uint32_t compile(struct lexer *lexer, const struct pattern *pattern, uint32_t next);

/* Does it match exactly one character? If so, adds its members to `set`, unless that is NULL. */
static bool is_one_char(const struct lexer *lexer, const struct pattern *pattern, char_set *set) {
    if (pattern->kind == PATTERN_CHOICE) {
        for (uint32_t i = 0; i < pattern->count; i++)
            if (!is_one_char(lexer, &pattern->parts[i], set)) return false;
        return true;
    }
    uint32_t index = pattern->kind == PATTERN_CHAR   ? pattern->index
                     : pattern->kind == PATTERN_CALL ? lexer->rules.items[pattern->index].sole_set
                                                     : NONE;
    if (index == NONE || !set) return index != NONE;
    struct char_ranges ranges = lexer_set(lexer, index);
    vec_each (range, &ranges) vec_push(set, *range);
    return true;
}

/* Old grammars spell a class of letters as hundreds of alternatives. As one set it is one thread,
 * and its members are one class. */
static uint32_t join_chars(struct lexer *lexer, const struct pattern *patterns, uint32_t count) {
    char_set set = {0};
    for (uint32_t i = 0; i < count; i++) is_one_char(lexer, &patterns[i], &set);
    uint32_t index = lexer_add_set(lexer, &set);
    vec_free(&set);
    return index;
}

static void find_sole_sets(struct lexer *lexer) {
    enum { ROUNDS = 8 }; /* of fragments inside fragments; deeper ones are only slower */
    vec_each (rule, &lexer->rules) rule->sole_set = NONE;
    for (unsigned round = 0; round < ROUNDS; round++)
        vec_each (rule, &lexer->rules)
            if (rule->sole_set == NONE && is_one_char(lexer, &rule->pattern, NULL))
                rule->sole_set = join_chars(lexer, &rule->pattern, 1);
}

static uint32_t add_char(struct lexer *lexer, uint32_t set, uint32_t written, uint32_t next) {
    return add_node(lexer,
                    (struct lexer_node){NODE_CHAR, .index = set, .next = next, .written = written});
}

/* Only neighbours are joined, which keeps the order of preference. */
static uint32_t compile_choice(struct lexer *lexer, const struct pattern *choice, uint32_t next) {
    uint32_t split = add_split(lexer, choice->count), ways = 0, way = NONE;
    for (uint32_t first = 0, end; first < choice->count; first = end) {
        const struct pattern *part = &choice->parts[first];
        end = first;
        while (end < choice->count && is_one_char(lexer, &choice->parts[end], NULL)) end++;
        way = end > first ? add_char(lexer, join_chars(lexer, part, end - first), NONE, next)
                          : compile(lexer, &choice->parts[end++], next);
        set_branch(lexer, split, ways++, way);
    }
    lexer->nodes.items[split].count = ways;
    return ways == 1 ? way : split;
}

static uint32_t compile_repetition(struct lexer *lexer, const struct pattern *pattern,
                                   uint32_t next) {
    bool repeat = pattern->kind != PATTERN_OPTION;
    uint32_t split = add_split(lexer, 2);
    lexer->nodes.items[split].lazy = pattern->lazy;
    lexer->nodes.items[split].repeat = repeat;
    uint32_t body = compile(lexer, pattern->parts, repeat ? split : next);
    set_branch(lexer, split, pattern->lazy, body);
    set_branch(lexer, split, !pattern->lazy, next);
    return pattern->kind == PATTERN_PLUS ? body : split;
}

/* Returns the first node of the pattern, whose last ones lead to `next`. */
static uint32_t compile(struct lexer *lexer, const struct pattern *pattern, uint32_t next) {
    struct lexer_node node = {.index = pattern->index, .next = next};
    switch (pattern->kind) {
    case PATTERN_CHAR: return add_char(lexer, pattern->index, pattern->written, next);
    case PATTERN_CALL: {
        const struct lexer_rule *callee = &lexer->rules.items[pattern->index];
        if (callee->sole_set != NONE)
            return add_char(lexer, callee->sole_set, callee->pattern.written, next);
        node.kind = NODE_CALL;
        return add_node(lexer, node);
    }
    case PATTERN_END: node.kind = NODE_END; return add_node(lexer, node);
    case PATTERN_SEQUENCE:
        for (uint32_t i = pattern->count; i--;) next = compile(lexer, &pattern->parts[i], next);
        return next;
    case PATTERN_CHOICE: return compile_choice(lexer, pattern, next);
    default: return compile_repetition(lexer, pattern, next);
    }
}

static uint32_t distance_of(const struct lexer *lexer, const struct lexer_node *node) {
    const struct lexer_node *nodes = lexer->nodes.items;
    if (node->kind == NODE_RETURN) return 0;
    if (node->kind == NODE_SPLIT) {
        size_t distance = NEVER_ENDS;
        for (uint32_t i = 0; i < node->count; i++)
            distance = min_size(distance, nodes[lexer->branches.items[node->index + i]].distance);
        return (uint32_t)distance;
    }
    uint32_t own = 0;
    if (node->kind == NODE_CALL) own = nodes[lexer->rules.items[node->index].first_node].distance;
    if (node->kind == NODE_CHAR) own = lexer_set(lexer, node->index).count ? 1 : NEVER_ENDS;
    return length_sum(own, nodes[node->next].distance);
}

/* Adds the nodes on which a node's distance depends. */
static void add_successors(const struct lexer *lexer, const struct lexer_node *node, u32_vec *out) {
    if (node->kind == NODE_SPLIT)
        for (uint32_t i = 0; i < node->count; i++)
            vec_push(out, lexer->branches.items[node->index + i]);
    else if (node->kind != NODE_RETURN)
        vec_push(out, node->next);
    if (node->kind == NODE_CALL) vec_push(out, lexer->rules.items[node->index].first_node);
}

/* Each node after its successors, but for cycles, so that few sweeps settle the distances. */
static u32_vec successors_first(const struct lexer *lexer) {
    enum { UNSEEN, OPEN, DONE };
    uint8_t *marks = mem_new(lexer->nodes.count, 1);
    u32_vec order = {0}, stack = {0}, successors = {0};
    vec_each (rule, &lexer->rules) vec_push(&stack, rule->first_node);
    while (stack.count) {
        uint32_t node = vec_last(&stack);
        if (marks[node] != UNSEEN) {
            if (marks[node] == OPEN) vec_push(&order, node);
            marks[node] = DONE;
            stack.count--;
            continue;
        }
        marks[node] = OPEN;
        successors.count = 0;
        add_successors(lexer, &lexer->nodes.items[node], &successors);
        vec_each (next, &successors)
            if (marks[*next] == UNSEEN) vec_push(&stack, *next);
    }
    free(marks);
    vec_free(&stack);
    vec_free(&successors);
    return order;
}

static void measure_distances(struct lexer *lexer) {
    u32_vec order = successors_first(lexer);
    for (bool changed = true; changed;) {
        changed = false;
        vec_each (index, &order) {
            struct lexer_node *node = &lexer->nodes.items[*index];
            uint32_t distance = distance_of(lexer, node);
            changed |= distance != node->distance;
            node->distance = distance;
        }
    }
    vec_free(&order);
}

struct beginnings {
    uint32_t *seen; /* for each node, the last rule that reached it, plus one */
    size_t count;
    u32_vec todo;
};

/* Can `rule` call itself without taking a character? */
static bool is_left_recursive(const struct lexer *lexer, uint32_t rule, struct beginnings *found) {
    u32_vec *todo = &found->todo;
    vec_push(todo, lexer->rules.items[rule].first_node);
    while (todo->count) {
        uint32_t index = vec_pop(todo);
        const struct lexer_node *node = &lexer->nodes.items[index];
        if (found->seen[index] == rule + 1 || node->kind == NODE_CHAR) continue;
        found->seen[index] = rule + 1;
        found->count++;
        if (node->kind != NODE_CALL) {
            add_successors(lexer, node, todo);
            continue;
        }
        if (node->index == rule) return true;
        uint32_t callee = lexer->rules.items[node->index].first_node;
        vec_push(todo, callee);
        if (lexer->nodes.items[callee].distance == 0) vec_push(todo, node->next);
    }
    return false;
}

static bool check_rule(const struct lexer *lexer, uint32_t index, struct beginnings *found,
                       harrier_error *err) {
    const struct lexer_rule *rule = &lexer->rules.items[index];
    struct place place = rule->place;
    if (is_left_recursive(lexer, index, found))
        return fail_at(err, place.source, place.offset,
                       "the lexer rule %s begins with itself, which ANTLR does not allow; "
                       "write the repetition with * or +",
                       rule->name);
    if (found->count > BEGINNING_LIMIT)
        return fail_at(err, place.source, place.offset,
                       "the lexer rules begin with one another past the limit of %d ways in all",
                       BEGINNING_LIMIT);
    uint32_t least = lexer->nodes.items[rule->first_node].distance;
    return rule->fragment || least <= INPUT_LIMIT || least == NEVER_ENDS ||
           fail_at(err, place.source, place.offset,
                   "the shortest text of this rule is over the limit of %d MiB", INPUT_LIMIT >> 20);
}

bool lexer_build_nodes(struct lexer *lexer, harrier_error *err) {
    find_sole_sets(lexer);
    uint32_t end = add_node(lexer, (struct lexer_node){.kind = NODE_RETURN});
    vec_each (rule, &lexer->rules) rule->first_node = compile(lexer, &rule->pattern, end);
    measure_distances(lexer);
    struct beginnings found = {.seen = mem_new(lexer->nodes.count, sizeof *found.seen)};
    bool ok = true;
    for (uint32_t rule = 0; ok && rule < lexer->rules.count; rule++)
        ok = check_rule(lexer, rule, &found, err);
    free(found.seen);
    vec_free(&found.todo);
    return ok;
}
