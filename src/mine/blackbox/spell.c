#include "mine/blackbox/spell.h"

#include <ctype.h>

#include "mine/polish/expression.h"
#include "mine/polish/token.h"

/* Each context multiplies a token's queries. A string's quotes keep it apart without them. */
enum { MOST_CONTEXTS = 4, MOST_QUOTED_CONTEXTS = 2 };

/* How the words of a symbol may begin, as a set. */
enum { STARTS_WORD = 1, STARTS_NUMBER = 2, STARTS_OPERATOR = 4, STARTS_OTHER = 8 };

struct writer {
    const struct draft *draft;
    const struct vocabulary *vocabulary;
    bool printable;
    struct builder *builder;
    struct expressions pool;
    VEC(struct symbol) rules; /* the draft's symbols, and then those of the layout */
    struct interner names;
    uint8_t *starts, *followers; /* for each of the draft's symbols */
    uint32_t optional_layout, needed_layout, prudent_layout;
};

static struct symbol new_rule(struct writer *writer, const char *stem) {
    char *name = mem_string(stem);
    for (unsigned number = 2; interner_find(&writer->names, bytes_of(name)) != NONE; number++) {
        free(name);
        name = mem_format("%s%u", stem, number);
    }
    intern(&writer->names, bytes_of(name));
    struct symbol rule = builder_rule(writer->builder, name, (struct place){0});
    free(name);
    return rule;
}

static void add_alternatives(struct writer *writer, struct symbol rule, uint32_t body,
                             uint32_t weight) {
    struct expression_writer to = {&writer->pool, writer->builder, rule, writer->rules.items};
    expression_write_rule(&to, rule, body, weight);
}

/* Returns an expression that mentions the new rule. */
static uint32_t define(struct writer *writer, const char *name, uint32_t body) {
    vec_push(&writer->rules, new_rule(writer, name));
    add_alternatives(writer, vec_last(&writer->rules), body, 1);
    return expression_rule(&writer->pool, (uint32_t)writer->rules.count - 1);
}

/* Layout */

/* Any printable text but these bytes. */
static uint32_t text_without(struct writer *writer, const char *excluded) {
    struct byte_class class = {0};
    for (unsigned byte = 1; byte < (writer->printable ? 0x80 : 0x100); byte++)
        if ((byte >= ' ' || byte == '\t' || byte == '\n') && !strchr(excluded, (int)byte))
            class_add(&class, byte);
    return expression_class(&writer->pool, &class);
}

static uint32_t comment_expression(struct writer *writer, struct comment_style style) {
    struct expressions *pool = &writer->pool;
    const char *close = *style.close ? style.close : "\n";
    uint32_t inside = text_without(writer, (char[]){close[0], 0}), before_close = EMPTY;
    if (close[1]) {
        /* The first byte of the closing mark is text too, unless the second follows. */
        uint32_t first = expression_text(pool, bytes_at(close, 1));
        uint32_t harmless = text_without(writer, (char[]){close[0], close[1], 0});
        inside = expression_or(pool, inside,
                               expression_then(pool, expression_plus(pool, first), harmless));
        before_close = expression_star(pool, first);
    }
    uint32_t parts[] = {expression_text(pool, bytes_of(style.open)), expression_star(pool, inside),
                        before_close, expression_text(pool, bytes_of(close))};
    return expression_sequence(pool, parts, COUNT_OF(parts));
}

static void define_layout(struct writer *writer) {
    struct expressions *pool = &writer->pool;
    uint32_t blank = expression_class(pool, &writer->vocabulary->blanks), comments = NEVER;
    if (blank == NEVER) return;
    vec_each (style, &writer->vocabulary->comments) {
        comments = expression_or(pool, comments, comment_expression(writer, *style));
    }
    if (comments != NEVER) comments = define(writer, "comment", comments);
    uint32_t any = expression_or(pool, blank, comments);
    writer->optional_layout = define(writer, "ws", expression_star(pool, any));
    writer->needed_layout = define(writer, "space", expression_plus(pool, any));
    /* Whether this may be empty depends on what follows. So it is read, but never made, empty. */
    writer->prudent_layout =
        define(writer, "gap", expression_then(pool, blank, writer->optional_layout));
    add_alternatives(writer, vec_last(&writer->rules), writer->optional_layout, 0);
}

static uint8_t class_starts(const struct vocabulary *vocabulary, const struct word_class *class) {
    if (class->kind == PIECE_NUMBER) return STARTS_NUMBER;
    uint8_t starts = 0;
    vec_each (word, &class->members) {
        uint8_t first = vocabulary_text(vocabulary, *word).data[0];
        starts |= is_word_byte(first)       ? STARTS_WORD
                  : is_operator_byte(first) ? STARTS_OPERATOR
                                            : STARTS_OTHER;
    }
    return starts;
}

static uint8_t followers_at(const struct writer *writer, const struct production *production,
                            uint32_t at) {
    return at + 1 < production->length ? writer->starts[production->body[at + 1]]
                                       : writer->followers[production->head];
}

static bool widen_set(uint8_t *set, uint8_t more) {
    bool grows = more & ~*set;
    *set |= more;
    return grows;
}

static void find_followers(struct writer *writer) {
    const struct draft *draft = writer->draft;
    for (uint32_t class = 0; class < draft->root; class ++)
        writer->starts[class] =
            class_starts(draft->vocabulary, &draft->vocabulary->classes.items[class]);
    writer->followers[draft->root] = STARTS_OTHER;
    for (bool changed = true; changed;) {
        changed = false;
        vec_each (production, &draft->productions) {
            changed |=
                widen_set(&writer->starts[production->head], writer->starts[production->body[0]]);
            for (uint32_t at = 0; at < production->length; at++)
                changed |= widen_set(&writer->followers[production->body[at]],
                                     followers_at(writer, production, at));
        }
    }
}

/* The beginnings with which some word of the class would run together. */
static uint8_t fusing_starts(const struct vocabulary *vocabulary, const struct word_class *class) {
    uint8_t starts = 0;
    vec_each (word, &class->members) {
        struct bytes text = vocabulary_text(vocabulary, *word);
        uint8_t last = text.data[text.size - 1];
        if (is_word_byte(last)) starts |= STARTS_WORD | STARTS_NUMBER;
        if (is_operator_byte(last)) starts |= STARTS_OPERATOR;
        if (last == '.' || last == '+' || last == '-') starts |= STARTS_NUMBER;
    }
    return starts;
}

static uint32_t layout_after(const struct writer *writer, const struct production *production,
                             uint32_t at) {
    if (!draft_is_terminal(writer->draft, production->body[at])) return EMPTY;
    const struct word_class *class = &writer->vocabulary->classes.items[production->body[at]];
    if (!class->loose) return EMPTY;
    uint8_t followers = followers_at(writer, production, at);
    uint8_t fusing = fusing_starts(writer->vocabulary, class);
    if (class->kind == PIECE_WORD && followers == STARTS_WORD && class->members.count > 1)
        return writer->needed_layout;
    return class->needs_gap || (followers & fusing) ? writer->prudent_layout
                                                    : writer->optional_layout;
}

/* Tokens */

static struct byte_class foreign_bytes(const struct vocabulary *vocabulary, enum piece_kind kind) {
    struct byte_class foreign = kind == PIECE_COMMENT ? (struct byte_class){0} : vocabulary->blanks;
    class_add(&foreign, '\n');
    class_add(&foreign, '\r');
    for (uint32_t word = 0; word < vocabulary->words.strings.count && kind != PIECE_COMMENT;
         word++) {
        uint8_t first = vocabulary_text(vocabulary, word).data[0];
        enum piece_kind other = vocabulary_class(vocabulary, word)->kind;
        if (other > PIECE_NUMBER && !is_word_byte(first)) class_add(&foreign, first);
    }
    vec_each (style, &vocabulary->comments) class_add(&foreign, (uint8_t)style->open[0]);
    return foreign;
}

static struct token_context context_at(const struct draft *draft, struct mention mention,
                                       struct arena *arena) {
    struct surroundings around = {0};
    draft_climb_to_root(draft, draft_climb(draft, mention, 0, NULL, &around), &around);
    uint32_t class = draft->productions.items[mention.production].body[mention.position];
    struct buf prefix = {0}, suffix = {0};
    vocabulary_spell(draft->vocabulary, around.before.items, around.before.count, &prefix);
    if (draft->vocabulary->classes.items[class].loose) buf_add_byte(&suffix, ' ');
    vocabulary_spell(draft->vocabulary, around.after.items, around.after.count, &suffix);
    struct token_context context = {arena_bytes(arena, buf_bytes(&prefix)),
                                    arena_bytes(arena, buf_bytes(&suffix))};
    buf_free(&prefix);
    buf_free(&suffix);
    surroundings_free(&around);
    return context;
}

/* Punctuation is what it is, unless it marks a word, as in $name. */
static bool may_widen(const struct vocabulary *vocabulary, const struct word_class *class) {
    if (class->kind != PIECE_MARK) return class->kind != PIECE_NEWLINE;
    struct bytes text = vocabulary_text(vocabulary, class->members.items[0]);
    return class->members.count > 1 && is_word_byte(text.data[text.size - 1]);
}

static void widen_class(struct writer *writer, uint32_t index) {
    const struct vocabulary *vocabulary = writer->vocabulary;
    const struct word_class *class = &vocabulary->classes.items[index];
    const struct symbol_facts *facts = &writer->draft->facts.items[index];
    struct arena arena = {0};
    struct token_context contexts[MOST_CONTEXTS];
    size_t count = min_size(facts->mentions.count,
                            class->kind == PIECE_QUOTED ? MOST_QUOTED_CONTEXTS : MOST_CONTEXTS);
    for (size_t i = 0; i < count; i++)
        contexts[i] = context_at(writer->draft,
                                 facts->mentions.items[i * facts->mentions.count / count], &arena);
    bytes_vec examples = {0};
    vec_each (word, &class->members) vec_push(&examples, vocabulary_text(vocabulary, *word));
    struct token_request request = {contexts,
                                    count,
                                    examples.items,
                                    examples.count,
                                    foreign_bytes(vocabulary, class->kind),
                                    writer->printable};
    token_widen(vocabulary->subject, &request, writer->builder, writer->rules.items[index]);
    vec_free(&examples);
    arena_free(&arena);
}

static void define_class(struct writer *writer, uint32_t index) {
    const struct word_class *class = &writer->vocabulary->classes.items[index];
    if (writer->draft->facts.items[index].mentions.count && may_widen(writer->vocabulary, class)) {
        widen_class(writer, index);
        return;
    }
    vec_each (word, &class->members) {
        add_alternatives(writer, writer->rules.items[index],
                         expression_text(&writer->pool, vocabulary_text(writer->vocabulary, *word)),
                         1);
    }
}

/* Rules */

static void name_symbols(struct writer *writer) {
    static const char *const names[] = {
        [PIECE_WORD] = "word",     [PIECE_NUMBER] = "number",   [PIECE_QUOTED] = "string",
        [PIECE_MARK] = "sign",     [PIECE_NEWLINE] = "newline", [PIECE_BLANK] = "blank",
        [PIECE_COMMENT] = "remark"};
    vec_each (class, &writer->vocabulary->classes) {
        /* Most lone words and signs are inlined, so they leave the plain names to the others. */
        bool lone = class->members.count == 1 && class->kind != PIECE_QUOTED;
        char *name = mem_format("%s%s", lone ? "some_" : "", names[class->kind]);
        vec_push(&writer->rules, new_rule(writer, name));
        free(name);
    }
    vec_push(&writer->rules, new_rule(writer, "phrase"));
    struct symbol owner = vec_last(&writer->rules);
    while (writer->rules.count < writer->draft->symbol_count)
        vec_push(&writer->rules, builder_group(writer->builder, owner, (struct place){0}));
}

static void define_production(struct writer *writer, const struct production *production) {
    u32_vec parts = {0};
    for (uint32_t at = 0; at < production->length; at++) {
        vec_push(&parts, expression_rule(&writer->pool, production->body[at]));
        vec_push(&parts, layout_after(writer, production, at));
    }
    add_alternatives(writer, writer->rules.items[production->head],
                     expression_sequence(&writer->pool, parts.items, parts.count), 1);
    vec_free(&parts);
}

static struct symbol define_start(struct writer *writer) {
    uint32_t sentence = expression_rule(&writer->pool, writer->draft->root);
    struct subject *subject = writer->vocabulary->subject;
    bool leading = writer->vocabulary->leading_layout;
    if (subject_accepts(subject, bytes_of("")) &&
        (!leading || subject_accepts(subject, bytes_of(" "))))
        sentence = expression_option(&writer->pool, sentence);
    define(writer, "start",
           expression_then(&writer->pool, leading ? writer->optional_layout : EMPTY, sentence));
    return vec_last(&writer->rules);
}

harrier_grammar *spell_draft(const struct draft *draft, bool printable, harrier_error *err) {
    struct writer writer = {draft,
                            draft->vocabulary,
                            printable,
                            builder_new(),
                            .starts = mem_new(draft->symbol_count, 1),
                            .followers = mem_new(draft->symbol_count, 1)};
    expressions_init(&writer.pool);
    name_symbols(&writer);
    define_layout(&writer);
    find_followers(&writer);
    struct finish_options options = {.start = define_start(&writer)};
    vec_each (production, &draft->productions) define_production(&writer, production);
    for (uint32_t class = 0; class < draft->root; class ++) define_class(&writer, class);

    expressions_free(&writer.pool);
    vec_free(&writer.rules);
    interner_free(&writer.names);
    free(writer.starts);
    free(writer.followers);
    return builder_finish(writer.builder, options, err);
}
