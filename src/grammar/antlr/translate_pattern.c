/* The body of a lexer rule becomes a pattern, with its names resolved and its cases folded. */
#include "base/text.h"
#include "grammar/antlr/translate.h"
#include "unicode/unicode.h"

/* A property such as \p{L} stands for hundreds of ranges, each time that it is written. */
enum { PROPERTY_RANGE_LIMIT = 4 << 20 };

/* ANTLR folds a range by its ends alone, and only if they agree in case. */
static void add_range(const struct pattern_context *context, char_set *set, uint32_t first,
                      uint32_t last) {
    if (context->case_insensitive) {
        struct char_range lower = {unicode_lower(first), unicode_lower(last)};
        struct char_range upper = {unicode_upper(first), unicode_upper(last)};
        if ((lower.first == first) == (lower.last == last) && lower.first <= lower.last &&
            lower.last - lower.first == upper.last - upper.first) {
            char_set_add(set, lower.first, lower.last);
            char_set_add(set, upper.first, upper.last);
            return;
        }
    }
    char_set_add(set, first, last);
}

static bool add_property(const struct pattern_context *context, const struct g4_node *node,
                         char_set *set) {
    char_set members = {0};
    bool known = unicode_add_property(&members, bytes_of(node->text));
    if (node->negated) char_set_invert(&members);
    char_set_add_all(set, &members);
    *context->range_count += members.count;
    vec_free(&members);
    if (*context->range_count > PROPERTY_RANGE_LIMIT)
        return fail_at(context->err, context->source, node->offset,
                       "here the properties pass the limit of %d ranges of characters; put this "
                       "one in a fragment",
                       PROPERTY_RANGE_LIMIT);
    return known || fail_at(context->err, context->source, node->offset,
                            "no Unicode property is named '%s'; name a category such as Lu, "
                            "a script, a block or a property such as ID_Start",
                            node->text);
}

/* The node must match exactly one character. */
static bool add_members(const struct pattern_context *context, const struct g4_node *node,
                        char_set *set) {
    if (node->kind == G4_PROPERTY) return add_property(context, node, set);
    if (node->kind == G4_ANY) return char_set_add(set, 0, LAST_CODE_POINT), true;
    if (node->kind == G4_RANGE) {
        if (node->first > node->last)
            return fail_at(context->err, context->source, node->offset,
                           "this range is empty; swap its ends");
        add_range(context, set, node->first, node->last);
        return true;
    }
    bool single = (node->kind == G4_LITERAL || node->kind == G4_SEQUENCE) && node->count == 1;
    if (!single && node->kind != G4_SET && node->kind != G4_CHOICE)
        return fail_at(context->err, context->source, node->offset,
                       "in a lexer rule, ~ takes only single characters, ranges and sets");
    g4_each (part, node->parts)
        if (!add_members(context, part, set)) return false;
    return true;
}

/* The user's --lowercase or --uppercase, which is for ASCII alone. */
static uint32_t forced_case(const struct pattern_context *context, uint32_t code_point) {
    if (code_point > 127 || context->letter_case == CASE_AS_WRITTEN) return code_point;
    return context->letter_case == CASE_LOWER ? unicode_lower(code_point)
                                              : unicode_upper(code_point);
}

static void force_case(const struct pattern_context *context, char_set *set) {
    char_set forced = {0};
    vec_each (range, set) {
        uint32_t c = range->first;
        for (; c <= range->last && c < 128; c++)
            char_set_add(&forced, forced_case(context, c), forced_case(context, c));
        if (c <= range->last) char_set_add(&forced, c, range->last);
    }
    vec_free(set);
    *set = forced;
}

static bool make_char(const struct pattern_context *context, const struct g4_node *node,
                      struct pattern *pattern) {
    char_set set = {0};
    bool ok = add_members(context, node->kind == G4_NOT ? node->parts : node, &set);
    if (node->kind == G4_NOT) char_set_invert(&set);
    if (context->letter_case != CASE_AS_WRITTEN) force_case(context, &set);
    pattern->kind = PATTERN_CHAR;
    pattern->index = lexer_add_set(context->lexer, &set);
    if (node->kind == G4_RANGE) pattern->written = forced_case(context, node->first);
    vec_free(&set);
    return ok;
}

static bool make_call(const struct pattern_context *context, const struct g4_node *node,
                      struct pattern *pattern) {
    pattern->kind = strcmp(node->text, "EOF") ? PATTERN_CALL : PATTERN_END;
    if (pattern->kind == PATTERN_END) return true;
    pattern->index = interner_find(context->rule_names, bytes_of(node->text));
    if (pattern->index != NONE) return true;
    struct nearest nearest = {.wanted = node->text};
    vec_each (rule, &context->lexer->rules)
        if (rule->name) nearest_offer(&nearest, rule->name);
    if (nearest.best)
        return fail_at(context->err, context->source, node->offset,
                       "no lexer rule named '%s'; did you mean '%s'?", node->text, nearest.best);
    return fail_at(context->err, context->source, node->offset,
                   "no lexer rule named '%s'; a lexer rule can use only other lexer rules, "
                   "whose names begin with a capital",
                   node->text);
}

static bool make_parts(const struct pattern_context *context, const struct g4_node *node,
                       enum pattern_kind kind, struct pattern *pattern) {
    if (node->count == 1 && (kind == PATTERN_SEQUENCE || kind == PATTERN_CHOICE))
        return g4_make_pattern(context, node->parts, pattern);
    pattern->kind = kind;
    pattern->lazy = node->lazy;
    pattern->parts = arena_new(&context->lexer->arena, node->count, sizeof *pattern->parts);
    g4_each (part, node->parts)
        if (!g4_make_pattern(context, part, &pattern->parts[pattern->count++])) return false;
    return true;
}

bool g4_make_pattern(const struct pattern_context *context, const struct g4_node *node,
                     struct pattern *pattern) {
    *pattern = (struct pattern){.written = NONE};
    switch (node->kind) {
    case G4_CHOICE: return make_parts(context, node, PATTERN_CHOICE, pattern);
    case G4_LITERAL:
    case G4_SEQUENCE: return make_parts(context, node, PATTERN_SEQUENCE, pattern);
    case G4_OPTION: return make_parts(context, node, PATTERN_OPTION, pattern);
    case G4_STAR: return make_parts(context, node, PATTERN_STAR, pattern);
    case G4_PLUS: return make_parts(context, node, PATTERN_PLUS, pattern);
    case G4_RULE:
    case G4_TOKEN: return make_call(context, node, pattern);
    default: return make_char(context, node, pattern);
    }
}
