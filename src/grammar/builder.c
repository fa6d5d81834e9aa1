#include "grammar/builder.h"

#include "grammar/analysis.h"
#include "grammar/diagnose.h"

/* A word list of the largest file size stays below it. At the limit a grammar takes some 400 MB. */
enum { ALTERNATIVE_LIMIT = 4 << 20 };

struct builder {
    harrier_grammar *grammar;            /* its alternatives are in the order added */
    struct interner classes, token_sets; /* numbered as the grammar's are */
    struct table defined;                /* the rules whose place is that of a definition */
};

/* Stands for empty text, until builder_add drops it. */
enum { EMPTY_LITERAL = LAST_SYMBOL_INDEX };

struct builder *builder_new(void) {
    struct builder *builder = mem_new(1, sizeof *builder);
    builder->grammar = mem_new(1, sizeof *builder->grammar);
    return builder;
}

void builder_free(struct builder *builder) {
    if (!builder) return;
    grammar_free(builder->grammar);
    interner_free(&builder->classes);
    interner_free(&builder->token_sets);
    table_free(&builder->defined);
    free(builder);
}

const struct source *builder_keep_source(struct builder *builder, struct source source) {
    struct source *kept = arena_copy(&builder->grammar->arena, &source, sizeof source);
    vec_push(&builder->grammar->sources, kept);
    return kept;
}

struct symbol builder_rule(struct builder *builder, const char *name, struct place mention) {
    harrier_grammar *grammar = builder->grammar;
    uint32_t id = intern(&grammar->names, bytes_of(name));
    if (id == grammar->named_rules.count) {
        uint32_t rule = (uint32_t)grammar->rules.count;
        const char *kept = (const char *)grammar->names.strings.items[id].data;
        vec_push(&grammar->named_rules, rule);
        vec_push(&grammar->rules, (struct rule){.name = kept, .owner = rule, .place = mention});
    }
    return symbol_of(SYMBOL_RULE, grammar->named_rules.items[id]);
}

static void note_definition(struct builder *builder, struct symbol rule, struct place place) {
    if (table_add(&builder->defined, rule.index) && place.source)
        builder->grammar->rules.items[rule.index].place = place;
}

struct symbol builder_define(struct builder *builder, const char *name, struct place place) {
    struct symbol rule = builder_rule(builder, name, place);
    note_definition(builder, rule, place);
    return rule;
}

struct symbol builder_group(struct builder *builder, struct symbol owner, struct place place) {
    harrier_grammar *grammar = builder->grammar;
    uint32_t named = grammar->rules.items[owner.index].owner;
    vec_push(&grammar->rules, (struct rule){.form = RULE_GROUP, .owner = named, .place = place});
    return symbol_of(SYMBOL_RULE, grammar->rules.count - 1);
}

struct symbol builder_repeat(struct builder *builder, struct symbol owner, enum rule_form form,
                             struct symbol item, struct place place) {
    struct symbol rule = builder_group(builder, owner, place), more[] = {rule, item};
    builder->grammar->rules.items[rule.index].form = form;
    if (item.kind == SYMBOL_LITERAL && item.index == EMPTY_LITERAL) {
        /* Readers of a repetition count on its having an item. */
        more[1] = item = builder_group(builder, owner, place);
        builder_add(builder, item, NULL, 0, 1, place);
    }
    builder_add(builder, rule, &item, form == RULE_PLUS, 1, place);
    if (form == RULE_OPTION)
        builder_add(builder, rule, &item, 1, 1, place);
    else
        builder_add(builder, rule, more, 2, 1, place);
    return rule;
}

struct symbol builder_literal(struct builder *builder, struct bytes text) {
    uint32_t index = text.size ? intern(&builder->grammar->literals, text) : EMPTY_LITERAL;
    return symbol_of(SYMBOL_LITERAL, index);
}

struct symbol builder_class(struct builder *builder, const struct byte_class *class) {
    uint32_t id = intern(&builder->classes, bytes_at(class, sizeof *class));
    if (id == builder->grammar->classes.count) vec_push(&builder->grammar->classes, *class);
    return symbol_of(SYMBOL_CLASS, id);
}

static int compare_types(const void *a, const void *b) {
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

struct symbol builder_tokens(struct builder *builder, const uint32_t *types, size_t count) {
    harrier_grammar *grammar = builder->grammar;
    uint32_t *sorted = mem_copy(types, count * sizeof *types), distinct = 0;
    qsort(sorted, count, sizeof *sorted, compare_types);
    for (size_t i = 0; i < count; i++)
        if (!distinct || sorted[i] != sorted[distinct - 1]) sorted[distinct++] = sorted[i];
    struct bytes key = bytes_at(sorted, distinct * sizeof *sorted);
    uint32_t id = intern(&builder->token_sets, key);
    if (id == grammar->token_sets.count)
        vec_push(&grammar->token_sets,
                 (struct token_set){arena_copy(&grammar->arena, key.data, key.size), distinct});
    free(sorted);
    return symbol_of(SYMBOL_TOKENS, id);
}

void builder_add(struct builder *builder, struct symbol rule, const struct symbol *symbols,
                 size_t count, uint32_t weight, struct place place) {
    harrier_grammar *grammar = builder->grammar;
    struct symbol *kept = arena_new(&grammar->arena, count, sizeof *kept);
    struct alternative added = {
        .symbols = kept, .rule = rule.index, .weight = weight, .place = place};
    for (size_t i = 0; i < count; i++)
        if (symbols[i].kind != SYMBOL_LITERAL || symbols[i].index != EMPTY_LITERAL)
            kept[added.count++] = symbols[i];
    vec_push(&grammar->alternatives, added);
    struct rule *owner = &grammar->rules.items[rule.index];
    if (!owner->count++ && owner->name) note_definition(builder, rule, place);
}

bool builder_check_size(const struct builder *builder, struct place place, harrier_error *err) {
    const harrier_grammar *grammar = builder->grammar;
    return max_size(grammar->alternatives.count, grammar->rules.count) <= ALTERNATIVE_LIMIT ||
           fail_at(err, place.source, place.offset,
                   "here the grammar passes the limit of %d rules or alternatives; a *, + or ? "
                   "makes two",
                   ALTERNATIVE_LIMIT);
}

/* Brings each rule's alternatives together, in the order in which they were added. */
static void group_alternatives(harrier_grammar *grammar) {
    size_t count = grammar->alternatives.count;
    uint32_t end = 0;
    vec_each (rule, &grammar->rules) rule->first = end += rule->count;
    struct alternative *added = mem_copy(grammar->alternatives.items, count * sizeof *added);
    while (count--)
        grammar->alternatives.items[--grammar->rules.items[added[count].rule].first] = added[count];
    free(added);
}

static bool choose_start(harrier_grammar *grammar, const struct finish_options *options,
                         harrier_error *err) {
    if (options->start_name)
        return grammar_require_rule(grammar, options->start_name, &grammar->start, err);
    grammar->start = options->start.index;
    return grammar->start < grammar->rules.count || fail(err, "the grammar has no rules");
}

harrier_grammar *builder_finish(struct builder *builder, struct finish_options options,
                                harrier_error *err) {
    harrier_grammar *grammar = builder->grammar;
    builder->grammar = NULL;
    builder_free(builder);
    grammar->lexer = options.lexer;
    group_alternatives(grammar);
    if (choose_start(grammar, &options, err)) {
        grammar_analyse(grammar, MEASURE_ALL);
        if (grammar_diagnose(grammar, &options, err)) return grammar;
    }
    grammar_free(grammar);
    return NULL;
}
