/* Parser rules become the grammar's rules. Precedence, associativity and greed choose only among a
 * text's trees, never which texts have one, so they are dropped. */
#include "grammar/antlr/translate.h"

/* Each ~ and . lists nearly every token, which is quadratic in a grammar with many of both. */
enum { LISTED_TOKEN_LIMIT = 16 << 20 };
/* The parser keeps sets of tokens for each token and rule, which is quadratic too. */
enum { TOKEN_TYPE_LIMIT = 100000 };

struct rule_maker {
    struct builder *builder;
    struct lexer *lexer;
    const struct source *source;
    struct symbol owner;
    symbol_vec symbols; /* of all the alternatives being made, innermost last */
    u32_vec types;
    size_t listed_tokens;
    harrier_error *err;
};

static struct place place_of(const struct rule_maker *maker, const struct g4_node *node) {
    return (struct place){maker->source, node->offset};
}

/* Adds the types of a node that matches exactly one token. */
static bool add_types(struct rule_maker *maker, const struct g4_node *node) {
    if (node->kind == G4_CHOICE || (node->kind == G4_SEQUENCE && node->count == 1)) {
        g4_each (part, node->parts)
            if (!add_types(maker, part)) return false;
        return true;
    }
    if (node->kind == G4_SET)
        return fail_at(maker->err, maker->source, node->offset,
                       "characters can be matched only in a lexer rule, "
                       "whose name begins with a capital");
    if (node->kind != G4_TOKEN && node->kind != G4_LITERAL)
        return fail_at(maker->err, maker->source, node->offset,
                       "in a parser rule, ~ takes only tokens and literals");
    if (node->kind == G4_LITERAL && lexer_find_type(maker->lexer, node->text) == NONE)
        return fail_at(maker->err, maker->source, node->offset,
                       "no lexer rule is just %s; add one to the lexer grammar", node->text);
    /* As in ANTLR, a name that no rule defines is a token that never comes. */
    vec_push(&maker->types, lexer_define_type(maker->lexer, node->text));
    return true;
}

/* Types that never come are left out, and so is EOF. */
static void invert_types(struct rule_maker *maker) {
    uint32_t count = lexer_type_count(maker->lexer);
    bool *excluded = mem_new(count, sizeof *excluded);
    while (maker->types.count) excluded[vec_pop(&maker->types)] = true;
    for (uint32_t type = TOKEN_EOF + 1; type < count; type++)
        if (!excluded[type] && maker->lexer->types.items[type].live) vec_push(&maker->types, type);
    free(excluded);
}

static bool make_tokens(struct rule_maker *maker, const struct g4_node *node,
                        struct symbol *symbol) {
    maker->types.count = 0;
    vec_reserve(&maker->types, 1);
    if (node->kind != G4_ANY && !add_types(maker, node->kind == G4_NOT ? node->parts : node))
        return false;
    if (node->kind == G4_ANY || node->kind == G4_NOT) invert_types(maker);
    *symbol = builder_tokens(maker->builder, maker->types.items, maker->types.count);
    maker->listed_tokens += maker->types.count;
    return maker->listed_tokens <= LISTED_TOKEN_LIMIT ||
           fail_at(maker->err, maker->source, node->offset,
                   "with each ~ and . written out, the rules pass the limit of %d tokens here",
                   LISTED_TOKEN_LIMIT);
}

static bool add_alternatives(struct rule_maker *maker, struct symbol rule,
                             const struct g4_node *choice);

static bool make_symbol(struct rule_maker *maker, const struct g4_node *node,
                        struct symbol *symbol) {
    struct place place = place_of(maker, node);
    if (!builder_check_size(maker->builder, place, maker->err)) return false;
    switch (node->kind) {
    case G4_RULE: *symbol = builder_rule(maker->builder, node->text, place); return true;
    case G4_CHOICE:
        if (node->count == 1 && node->parts->count == 1)
            return make_symbol(maker, node->parts->parts, symbol);
        *symbol = builder_group(maker->builder, maker->owner, place);
        return add_alternatives(maker, *symbol, node);
    case G4_OPTION:
    case G4_STAR:
    case G4_PLUS: {
        enum rule_form form = node->kind == G4_OPTION ? RULE_OPTION
                              : node->kind == G4_STAR ? RULE_STAR
                                                      : RULE_PLUS;
        if (!make_symbol(maker, node->parts, symbol)) return false;
        *symbol = builder_repeat(maker->builder, maker->owner, form, *symbol, place);
        return true;
    }
    default: return make_tokens(maker, node, symbol);
    }
}

static bool add_alternatives(struct rule_maker *maker, struct symbol rule,
                             const struct g4_node *choice) {
    size_t base = maker->symbols.count;
    vec_reserve(&maker->symbols, 1);
    g4_each (sequence, choice->parts) {
        g4_each (part, sequence->parts) {
            struct symbol symbol;
            if (!make_symbol(maker, part, &symbol)) return false;
            vec_push(&maker->symbols, symbol);
        }
        builder_add(maker->builder, rule, maker->symbols.items + base, sequence->count, 1,
                    place_of(maker, sequence));
        maker->symbols.count = base;
    }
    return true;
}

bool g4_add_rules(struct builder *builder, const struct g4_unit *parser, struct lexer *lexer,
                  struct symbol *start, harrier_error *err) {
    const struct g4_rule *first = g4_likely_start(parser);
    const struct g4_file *file = parser->files.items[0];
    if (!first)
        return fail_at(err, file->source, file->name->offset,
                       "this grammar has no parser rule; add one, with a name in lower case");
    struct rule_maker maker = {.builder = builder, .lexer = lexer, .err = err};
    vec_each (rule, &parser->rules)
        if (!(*rule)->is_token) builder_define(builder, (*rule)->name, (*rule)->place);
    *start = builder_rule(builder, first->name, first->place);
    bool ok = true;
    vec_each (rule, &parser->rules) {
        if (!ok || (*rule)->is_token) continue;
        maker.source = (*rule)->place.source;
        maker.owner = builder_rule(builder, (*rule)->name, (*rule)->place);
        ok = add_alternatives(&maker, maker.owner, (*rule)->body);
    }
    vec_free(&maker.symbols);
    vec_free(&maker.types);
    return ok && (lexer_type_count(lexer) <= TOKEN_TYPE_LIMIT ||
                  fail_at(err, file->source, file->name->offset,
                          "this grammar has %u kinds of token; the limit is %d",
                          lexer_type_count(lexer), TOKEN_TYPE_LIMIT));
}
