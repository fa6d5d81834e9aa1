#include "mine/learn/draft.h"

#include "mine/learn/alphabet.h"
#include "mine/polish/tidy.h"

void draft_init(struct draft *draft) {
    *draft = (struct draft){.builder = builder_new()};
    expressions_init(&draft->pool);
}

harrier_grammar *draft_finish(struct draft *draft, harrier_error *err) {
    struct finish_options options = {.start = draft->symbols.items[0]};
    expressions_free(&draft->pool);
    vec_free(&draft->symbols);
    interner_free(&draft->names);
    table_free(&draft->unborn);
    harrier_grammar *rough = builder_finish(draft->builder, options, err);
    harrier_grammar *tidy = rough ? tidy_grammar(rough, err) : NULL;
    grammar_free(rough);
    return tidy;
}

static uint32_t mention_new(struct draft *draft, struct symbol symbol) {
    vec_push(&draft->symbols, symbol);
    return expression_rule(&draft->pool, (uint32_t)draft->symbols.count - 1);
}

uint32_t draft_add_rule(struct draft *draft, const char *name) {
    return mention_new(draft, tidy_name_rule(draft->builder, &draft->names, name));
}

uint32_t draft_add_group(struct draft *draft) {
    return mention_new(draft, builder_group(draft->builder, draft->symbols.items[draft->owner],
                                            (struct place){0}));
}

void draft_define(struct draft *draft, uint32_t mention, uint32_t body, uint32_t weight) {
    struct expression_writer to = {&draft->pool, draft->builder, draft->symbols.items[draft->owner],
                                   draft->symbols.items};
    /* A rule that needs itself has no text, and tidying drops whatever mentions it. */
    expression_write_rule(&to, draft->symbols.items[expression_at(&draft->pool, mention).value],
                          body == NEVER ? mention : body, weight);
}

uint32_t draft_unborn(struct draft *draft, uint32_t body) {
    if (body != NEVER && table_get(&draft->unborn, body) == NONE) {
        table_put(&draft->unborn, body, draft_add_rule(draft, "rarely_valid"));
        draft_define(draft, table_get(&draft->unborn, body), body, 0);
    }
    return body == NEVER ? NEVER : table_get(&draft->unborn, body);
}

static uint32_t name_part(void *context, uint32_t body) {
    uint32_t group = draft_add_group(context);
    draft_define(context, group, body, 1);
    return group;
}

void draft_define_by(struct draft *draft, uint32_t mention, struct diagram *diagram) {
    draft->owner = expression_at(&draft->pool, mention).value;
    draft_define(draft, mention, diagram_expression(diagram, name_part, draft), 1);
}

static uint32_t byte_range(struct expressions *pool, unsigned first, unsigned last) {
    struct byte_class class = {0};
    for (unsigned byte = first; byte <= last; byte++) class_add(&class, byte);
    return expression_class(pool, &class);
}

/* Well-formed UTF-8 beyond ASCII, by the range of each sequence's first two bytes. */
static uint32_t utf8_expression(struct draft *draft) {
    static const struct {
        uint8_t first_from, first_to, second_from, second_to, length;
    } forms[] = {{0xc2, 0xdf, 0x80, 0xbf, 2}, {0xe0, 0xe0, 0xa0, 0xbf, 3},
                 {0xe1, 0xec, 0x80, 0xbf, 3}, {0xee, 0xef, 0x80, 0xbf, 3},
                 {0xed, 0xed, 0x80, 0x9f, 3}, {0xf0, 0xf0, 0x90, 0xbf, 4}};
    struct expressions *pool = &draft->pool;
    if (draft->utf8) return draft->utf8;
    uint32_t rule = draft_add_rule(draft, "utf8"), tail = byte_range(pool, 0x80, 0xbf);
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        uint32_t parts[] = {byte_range(pool, forms[i].first_from, forms[i].first_to),
                            byte_range(pool, forms[i].second_from, forms[i].second_to), tail, tail};
        draft_define(draft, rule, expression_sequence(pool, parts, forms[i].length), 1);
    }
    return draft->utf8 = rule;
}

uint32_t draft_byte_letters(struct draft *draft, const struct byte_class *letters) {
    enum { BYTE_WEIGHT = 16 }; /* or half of every text would be such characters */
    struct byte_class class = {0};
    for (unsigned byte = 0; byte < 256; byte++)
        if (class_has(letters, letter_of_byte((uint8_t)byte))) class_add(&class, byte);
    uint32_t bytes = expression_class(&draft->pool, &class);
    if (!class_has(letters, LETTER_UTF8) || class_has(letters, LETTER_HIGH)) return bytes;
    if (bytes == NEVER) return utf8_expression(draft);
    uint32_t either = draft_add_group(draft);
    draft_define(draft, either, bytes, BYTE_WEIGHT);
    draft_define(draft, either, utf8_expression(draft), 1);
    return either;
}
