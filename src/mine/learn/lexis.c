#include "mine/learn/lexis.h"

#include <ctype.h>

#include "mine/learn/layout.h"

/* Weights: most gaps are left out, and most of the others are one space. */
enum { NO_GAP_WEIGHT = 4, ONE_SPACE_WEIGHT = 24 };
/* A random name is too often a short keyword, so those that begin as one does are made rare. */
enum { SHORT_KEYWORD = 3, SAFE_NAME_WEIGHT = 200 };

static uint32_t text_of(struct lexis *lexis, const char *text) {
    return expression_text(&lexis->draft->pool, bytes_of(text));
}

/* Tokens */

static uint32_t initials(struct lexis *lexis, struct byte_class safe) {
    struct byte_class risky = {0};
    vec_each (letter, &lexis->alphabet->letters) {
        uint8_t first = letter->text.data[0];
        if (!letter->is_reserved || letter->text.size > SHORT_KEYWORD) continue;
        if (class_has(&safe, first)) class_add(&risky, first);
        if (letter->any_case && class_has(&safe, first ^ 0x20)) class_add(&risky, first ^ 0x20);
    }
    class_each(first, &risky) class_remove(&safe, first);
    uint32_t usual = draft_byte_letters(lexis->draft, &safe);
    uint32_t rare = draft_byte_letters(lexis->draft, &risky);
    if (usual == NEVER || rare == NEVER) return expression_or(&lexis->draft->pool, usual, rare);
    uint32_t rule = draft_add_rule(lexis->draft, "initial");
    draft_define(lexis->draft, rule, usual, SAFE_NAME_WEIGHT);
    draft_define(lexis->draft, rule, rare, 1);
    return rule;
}

static const char *name_for(const struct letter *letter) {
    uint8_t first = letter->text.data[0];
    return is_digit(first)       ? "number"
           : is_word_byte(first) ? "name"
           : is_quote(first)     ? "string"
                                 : "token";
}

static uint32_t write_kind(struct lexis *lexis, const char *name, const struct letter *letter,
                           const struct token_kind *kind) {
    struct draft *draft = lexis->draft;
    uint32_t rule = draft_add_rule(draft, name), owner = draft->owner;
    const net_state_vec *states = kind ? &kind->net.rules->states : NULL;
    if (!states || !states->count) {
        draft_define(draft, rule, expression_text(&draft->pool, letter->text), 1);
        vec_each (example, &letter->examples.strings)
            draft_define(draft, rule, expression_text(&draft->pool, *example), 1);
        return rule;
    }
    draft->owner = expression_at(&draft->pool, rule).value;
    struct diagram diagram = diagram_new(&draft->pool, states->count + 2);
    diagram_add(&diagram, DIAGRAM_START, 2, EMPTY);
    for (uint32_t from = 0; from < states->count; from++) {
        if (states->items[from].accepts) diagram_add(&diagram, from + 2, DIAGRAM_END, EMPTY);
        vec_each (arc, &states->items[from].arcs) {
            struct byte_class sure = class_without(arc->letters, &arc->doubtful);
            diagram_add(&diagram, from + 2, arc->to + 2,
                        from ? draft_byte_letters(draft, &sure) : initials(lexis, sure));
            diagram_add(&diagram, from + 2, arc->to + 2,
                        draft_unborn(draft, draft_byte_letters(draft, &arc->doubtful)));
        }
    }
    draft_define_by(draft, rule, &diagram);
    draft->owner = owner;
    return rule;
}

/* Its rule is named by it in capitals. */
static uint32_t write_any_case(struct lexis *lexis, struct bytes word) {
    struct expressions *pool = &lexis->draft->pool;
    char name[KEYWORD_LIMIT + 1] = "";
    uint32_t body = EMPTY;
    for (size_t i = 0; i < word.size; i++) {
        struct byte_class cases = {0};
        class_add(&cases, (uint8_t)tolower(word.data[i]));
        class_add(&cases, (uint8_t)toupper(word.data[i]));
        name[i] = is_identifier_byte(word.data[i]) ? (char)toupper(word.data[i]) : '_';
        body = expression_then(pool, body, expression_class(pool, &cases));
    }
    uint32_t rule = draft_add_rule(lexis->draft, name);
    draft_define(lexis->draft, rule, body, 1);
    return rule;
}

static uint32_t write_letter(struct lexis *lexis, unsigned index) {
    const struct letter *letter = letter_at(lexis->alphabet, index);
    struct expressions *pool = &lexis->draft->pool;
    uint32_t text = expression_text(pool, letter->text);
    if (index == lexis->alphabet->newline)
        return expression_then(pool, expression_option(pool, lexis->line_comment), text);
    if (lexis->alphabet->newline_is_semicolon && bytes_equal(letter->text, bytes_of(";"))) {
        uint32_t rule = draft_add_rule(lexis->draft, "semicolon");
        draft_define(lexis->draft, rule, text, 1);
        draft_define(lexis->draft, rule,
                     expression_then(pool, expression_option(pool, lexis->line_comment),
                                     text_of(lexis, "\n")),
                     0);
        return rule;
    }
    if (!letter->is_open) return letter->any_case ? write_any_case(lexis, letter->text) : text;
    uint32_t kind = write_kind(lexis, name_for(letter), letter, lexis->kinds->of_letter[index]);
    if (index != lexis->alphabet->tied) return kind;
    uint32_t rule = draft_add_rule(lexis->draft, "same_name");
    draft_define(lexis->draft, rule, text, 1);
    draft_define(lexis->draft, rule, kind, 0);
    return rule;
}

static uint32_t letter_expression(struct lexis *lexis, unsigned index) {
    index = lexis->kinds->leaders[index];
    if (lexis->letters[index] == NEVER) lexis->letters[index] = write_letter(lexis, index);
    return lexis->letters[index];
}

/* Layout */

static uint32_t write_blank(struct lexis *lexis, uint32_t *comments) {
    const struct net_alphabet *alphabet = lexis->alphabet;
    struct draft *draft = lexis->draft;
    struct byte_class blanks = alphabet->blanks;
    struct byte_class line_ends =
        class_of_letters(bytes_of(alphabet->newline_is_risky ? "\r\n" : "\n"));
    line_ends = class_and(line_ends, &blanks);
    blanks = class_without(blanks, &line_ends);
    uint32_t blank = expression_class(&draft->pool, &blanks);
    vec_each (comment, &alphabet->comments) {
        uint32_t rule = write_kind(lexis, "comment", comment,
                                   lexis->kinds->of_comment[comment - alphabet->comments.items]);
        uint32_t *sort = ends_line(comment) ? &lexis->line_comment : comments;
        *sort = expression_or(&draft->pool, *sort, rule);
    }
    if (!class_has(&alphabet->blanks, '\n')) return blank;
    uint32_t newline = text_of(lexis, "\n");
    *comments = expression_or(&draft->pool, *comments,
                              expression_then(&draft->pool, lexis->line_comment, newline));
    if (!alphabet->newline_is_risky) return expression_or(&draft->pool, blank, newline);
    *comments = draft_unborn(draft, *comments);
    return expression_or(&draft->pool, blank,
                         draft_unborn(draft, expression_class(&draft->pool, &line_ends)));
}

static void write_gaps(struct lexis *lexis) {
    struct draft *draft = lexis->draft;
    struct expressions *pool = &draft->pool;
    uint32_t comment = NEVER, blank = write_blank(lexis, &comment);
    uint32_t more = expression_star(pool, expression_or(pool, blank, comment));
    uint32_t space = lexis->gaps[GAP_REQUIRED] = draft_add_rule(draft, "space");
    draft_define(draft, space, text_of(lexis, " "), ONE_SPACE_WEIGHT);
    draft_define(draft, space, expression_then(pool, blank, more), 1);
    /* A comment is never generated right after a token, which its opener could run into. */
    if (comment != NEVER) draft_define(draft, space, expression_then(pool, comment, more), 0);
    draft_define(draft, lexis->gaps[GAP_OPTIONAL] = draft_add_rule(draft, "_"), EMPTY,
                 NO_GAP_WEIGHT);
    draft_define(draft, lexis->gaps[GAP_OPTIONAL], space, 1);
    draft_define(draft, lexis->gaps[GAP_ADVISED] = draft_add_rule(draft, "__"), space, 1);
    draft_define(draft, lexis->gaps[GAP_ADVISED], EMPTY, 0);
}

void lexis_init(struct lexis *lexis, struct draft *draft, const struct net_alphabet *alphabet,
                const struct token_kinds *kinds) {
    *lexis = (struct lexis){draft, alphabet, kinds, .trailer = EMPTY};
    if (!alphabet->is_spaced) return;
    write_gaps(lexis);
    if (alphabet->ends_with_gap) lexis->trailer = lexis->gaps[GAP_OPTIONAL];
    if (alphabet->ends_with_comment)
        lexis->trailer = expression_then(
            &draft->pool, lexis->trailer,
            expression_option(&draft->pool, draft_unborn(draft, lexis->line_comment)));
}

static enum gap gap_before(const struct lexis *lexis, unsigned index) {
    const struct letter *letter = letter_at(lexis->alphabet, index);
    const struct precedents *before = &lexis->before[index];
    bool some_fuse = false,
         all_are_words = !before->may_be_first && is_letter(letter->text.data[0]);
    class_each(other, &before->letters) {
        const struct letter *last = letter_at(lexis->alphabet, other);
        some_fuse |= letters_may_fuse(last, letter);
        all_are_words &= all_bytes(last->text, is_identifier_byte) && is_letter(last->text.data[0]);
    }
    if (index == lexis->alphabet->newline && lexis->line_comment != NEVER) return GAP_ADVISED;
    return !some_fuse ? GAP_OPTIONAL : all_are_words ? GAP_REQUIRED : GAP_ADVISED;
}

uint32_t lexis_letters(struct lexis *lexis, struct byte_class letters) {
    const struct net_alphabet *alphabet = lexis->alphabet;
    struct expressions *pool = &lexis->draft->pool;
    uint32_t all = NEVER, by_gap[GAP_KINDS] = {NEVER};
    if (!alphabet->is_spaced) {
        class_each(index, &letters) if (index > alphabet->name) all =
            expression_or(pool, all, letter_expression(lexis, index));
        return expression_or(pool, all, draft_byte_letters(lexis->draft, &letters));
    }
    class_each(index, &letters) {
        uint32_t *some = &by_gap[gap_before(lexis, index)];
        *some = expression_or(pool, *some, letter_expression(lexis, index));
    }
    for (size_t gap = 0; gap < GAP_KINDS; gap++)
        all = expression_or(pool, all, expression_then(pool, lexis->gaps[gap], by_gap[gap]));
    return all;
}
