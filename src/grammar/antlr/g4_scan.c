#include "grammar/antlr/g4_scan.h"

#include "base/text.h"
#include "base/tokens.h"
#include "unicode/unicode.h"

/* A node takes 64 bytes, and may have been written in one. */
enum { NODE_LIMIT = 8 << 20 };

static struct bytes rest_from(const struct g4_scanner *in, size_t at) {
    return bytes_slice(in->source->text, at, in->source->text.size);
}

static bool at_end(const struct g4_scanner *in) { return in->at >= in->source->text.size; }

static bool starts_with(const struct g4_scanner *in, const char *text) {
    return bytes_starts_with(rest_from(in, in->at), bytes_of(text));
}

struct g4_node *g4_new_node(struct g4_scanner *in, enum g4_kind kind) {
    struct g4_node *node = arena_new(in->arena, 1, sizeof *node);
    *node = (struct g4_node){.kind = kind, .offset = in->at};
    in->node_count++;
    return node;
}

bool g4_check_size(const struct g4_scanner *in) {
    return in->node_count <= NODE_LIMIT ||
           fail_at(in->err, in->source, in->at,
                   "here the file passes the limit of %d names, characters and operators",
                   NODE_LIMIT);
}

static bool skip_comment(struct g4_scanner *in) {
    if (g4_peek(in) != '/') return false;
    if (starts_with(in, "//")) {
        while (!at_end(in) && g4_peek(in) != '\n' && g4_peek(in) != '\r') in->at++;
        return true;
    }
    if (!starts_with(in, "/*") || in->no_comment_closes) return false;
    const uint8_t *close = bytes_find(rest_from(in, in->at + 2), bytes_of("*/"));
    if (close) in->at = (size_t)(close - in->source->text.data) + 2;
    in->no_comment_closes = !close;
    return close != NULL;
}

void g4_skip_blanks(struct g4_scanner *in) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    in->last_end = in->at;
    for (;;) {
        uint8_t byte = g4_peek(in);
        if (byte == ' ' || (byte >= '\t' && byte <= '\r'))
            in->at++;
        else if (byte > 127 && starts_with(in, byte_order_mark))
            in->at += sizeof byte_order_mark - 1;
        else if (!skip_comment(in))
            return;
    }
}

/* The length of the character at `at` if it may be part of a name, or 0. */
static size_t name_char(const struct g4_scanner *in, size_t at) {
    static const struct char_range letters[] = {
        {0xb7, 0xb7},     {0xc0, 0xd6},     {0xd8, 0xf6},     {0xf8, 0x37d},    {0x37f, 0x1fff},
        {0x200c, 0x200d}, {0x203f, 0x2040}, {0x2070, 0x218f}, {0x2c00, 0x2fef}, {0x3001, 0xd7ff},
        {0xf900, 0xfdcf}, {0xfdf0, 0xfefe}, {0xff00, 0xfffd}};
    uint32_t code_point = in->source->text.data[at];
    if (code_point < 128) return is_identifier_byte((uint8_t)code_point);
    size_t length = utf8_decode(rest_from(in, at), &code_point);
    return char_ranges_have(letters, COUNT_OF(letters), code_point) ? length : 0;
}

static size_t name_end(const struct g4_scanner *in) {
    size_t end = in->at;
    for (size_t length; (length = name_char(in, end));) end += length;
    return end;
}

bool g4_sees_name(const struct g4_scanner *in) { return name_char(in, in->at) > 0; }

bool g4_sees(const struct g4_scanner *in, const char *word) {
    if (g4_peek(in) != (uint8_t)word[0] || !starts_with(in, word)) return false;
    return !is_identifier_byte((uint8_t)word[0]) || !name_char(in, in->at + strlen(word));
}

bool g4_accept(struct g4_scanner *in, const char *word) {
    if (!g4_sees(in, word)) return false;
    in->at += strlen(word);
    g4_skip_blanks(in);
    return true;
}

void g4_set_unexpected(struct g4_scanner *in, const char *wanted) {
    enum { MOST_SHOWN = 40 };
    if (starts_with(in, "/*")) {
        error_set_at(in->err, in->source, in->at, "this comment is never closed; add */");
    } else if (at_end(in)) {
        error_set_at(in->err, in->source, in->last_end, "expected %s, but the file ends", wanted);
    } else {
        uint32_t code_point;
        size_t length = max_size(1, utf8_decode(rest_from(in, in->at), &code_point));
        struct buf found = {0};
        size_t end = max_size(name_end(in), in->at + length);
        text_add_quoted(&found, bytes_slice(in->source->text, in->at, end), MOST_SHOWN);
        error_set_at(in->err, in->source, in->at, "expected %s, but found %s", wanted,
                     buf_text(&found));
        buf_free(&found);
    }
}

bool g4_expect(struct g4_scanner *in, const char *word) {
    return g4_accept(in, word) || g4_unexpected(in, arena_format(in->arena, "'%s'", word));
}

/* Gives the node the text from its start up to here, and moves on to the next word. */
static struct g4_node *end_word(struct g4_scanner *in, struct g4_node *node) {
    node->text = arena_copy(in->arena, in->source->text.data + node->offset, in->at - node->offset);
    g4_skip_blanks(in);
    return node;
}

struct g4_node *g4_name(struct g4_scanner *in, const char *wanted) {
    if (!g4_sees_name(in)) return g4_set_unexpected(in, wanted), NULL;
    if (!g4_check_size(in)) return NULL;
    uint32_t initial;
    utf8_decode(rest_from(in, in->at), &initial);
    struct g4_node *name = g4_new_node(in, unicode_lower(initial) != initial ? G4_TOKEN : G4_RULE);
    in->at = name_end(in);
    return end_word(in, name);
}

/* \uXXXX or \u{X...}, with `at` after the u. */
static bool unicode_escape(struct g4_scanner *in, uint32_t *code_point) {
    size_t start = in->at - 2, digits = 0;
    bool braced = g4_peek(in) == '{';
    in->at += braced;
    *code_point = 0;
    for (; (braced || digits < 4) && *code_point <= LAST_CODE_POINT; digits++, in->at++) {
        int digit = hex_value(g4_peek(in));
        if (digit < 0) break;
        *code_point = *code_point * 16 + (uint32_t)digit;
    }
    if (*code_point > LAST_CODE_POINT || (braced ? !digits || g4_peek(in) != '}' : digits != 4))
        return fail_at(in->err, in->source, start,
                       "write \\u with four hex digits, or \\u{...} with at most 10FFFF");
    in->at += braced;
    return true;
}

/* One character of a literal or a set. */
static bool character(struct g4_scanner *in, uint32_t *code_point) {
    static const char letters[] = "nrtbf", meanings[] = "\n\r\t\b\f";
    if (g4_peek(in) != '\\') {
        size_t length = utf8_decode(rest_from(in, in->at), code_point);
        in->at += length;
        return length ||
               fail_at(in->err, in->source, in->at,
                       "this byte is not UTF-8; save the grammar as UTF-8, or write \\u%04X",
                       g4_peek(in));
    }
    uint8_t byte = in->source->text.data[in->at + 1];
    const char *letter = byte ? strchr(letters, byte) : NULL;
    bool punctuation = byte >= ' ' && byte <= '~' && !is_identifier_byte(byte);
    if (!letter && !punctuation && byte != 'u')
        return fail_at(in->err, in->source, in->at,
                       "ANTLR has no such escape; it has \\n \\r \\t \\b \\f \\\\ and \\uXXXX");
    in->at += 2;
    *code_point = letter ? (uint8_t)meanings[letter - letters] : byte;
    return byte != 'u' || unicode_escape(in, code_point);
}

static bool at_line_end(const struct g4_scanner *in) { return at_end(in) || g4_peek(in) == '\n'; }

/* In a literal, though not in a set, a pair of surrogates is one character. */
static bool join_surrogates(struct g4_node *high, uint32_t low) {
    enum { FIRST_LOW = 0xdc00, FIRST_ASTRAL = 0x10000 };
    if (!high || high->first < FIRST_SURROGATE || high->first >= FIRST_LOW) return false;
    if (low < FIRST_LOW || low > LAST_SURROGATE) return false;
    high->first = FIRST_ASTRAL + ((high->first - FIRST_SURROGATE) << 10) + (low - FIRST_LOW);
    high->last = high->first;
    return true;
}

struct g4_node *g4_literal(struct g4_scanner *in) {
    if (g4_peek(in) != '\'') return g4_set_unexpected(in, "a literal"), NULL;
    struct g4_node *literal = g4_new_node(in, G4_LITERAL), *last = NULL;
    for (in->at++; g4_peek(in) != '\'';) {
        if (at_line_end(in))
            return fail_at(in->err, in->source, literal->offset,
                           "this literal is not closed on its line; add a '"),
                   NULL;
        struct g4_node *part = g4_new_node(in, G4_RANGE);
        if (!g4_check_size(in) || !character(in, &part->first)) return NULL;
        if (join_surrogates(last, part->first)) continue;
        part->last = part->first;
        *(last ? &last->next : &literal->parts) = part;
        last = part;
        literal->count++;
    }
    in->at++;
    if (literal->count) return end_word(in, literal);
    return fail_at(in->err, in->source, literal->offset,
                   "a literal cannot be empty; for nothing, write nothing"),
           NULL;
}

static bool sees_property(const struct g4_scanner *in) {
    return starts_with(in, "\\p{") || starts_with(in, "\\P{");
}

static struct g4_node *property(struct g4_scanner *in) {
    struct g4_node *node = g4_new_node(in, G4_PROPERTY);
    node->negated = starts_with(in, "\\P");
    in->at += strlen("\\p{");
    const char *name = (const char *)in->source->text.data + in->at;
    size_t length = strcspn(name, "}]\n");
    if (name[length] != '}')
        return fail_at(in->err, in->source, node->offset, "this property lacks its }"), NULL;
    node->text = arena_copy(in->arena, name, length);
    in->at += length + 1;
    return node;
}

static struct g4_node *range(struct g4_scanner *in) {
    struct g4_node *node = g4_new_node(in, G4_RANGE);
    if (!character(in, &node->first)) return NULL;
    node->last = node->first;
    if (g4_peek(in) != '-' || starts_with(in, "-]")) return node;
    in->at++;
    return at_line_end(in) || character(in, &node->last) ? node : NULL;
}

struct g4_node *g4_set(struct g4_scanner *in) {
    struct g4_node *set = g4_new_node(in, G4_SET), **tail = &set->parts;
    for (in->at++; g4_peek(in) != ']'; tail = &(*tail)->next, set->count++) {
        if (at_line_end(in))
            return fail_at(in->err, in->source, set->offset,
                           "this set is not closed on its line; add a ]"),
                   NULL;
        if (!g4_check_size(in) || !(*tail = sees_property(in) ? property(in) : range(in)))
            return NULL;
    }
    in->at++;
    if (set->count) return end_word(in, set);
    return fail_at(in->err, in->source, set->offset, "a set cannot be empty; write ] as \\]"), NULL;
}

/* A quote that is not closed on its line, such as an apostrophe, opens no string. */
static bool skip_string(struct g4_scanner *in) {
    struct bytes text = in->source->text;
    uint8_t quote = g4_peek(in);
    if (quote != '"' && quote != '\'') return false;
    for (size_t at = in->at + 1; at < text.size && text.data[at] != '\n'; at++) {
        if (text.data[at] == quote) {
            in->at = at + 1;
            return true;
        }
        at += text.data[at] == '\\';
    }
    return false;
}

bool g4_skip_code(struct g4_scanner *in) {
    uint8_t open = g4_peek(in), close = open == '{' ? '}' : open == '[' ? ']' : '>';
    size_t start = in->at, depth = 0;
    do {
        if (at_end(in))
            return fail_at(in->err, in->source, start, "this %c is never closed; add a %c", open,
                           close);
        if (skip_string(in) || (open == '{' && skip_comment(in))) continue;
        uint8_t byte = g4_peek(in);
        in->at += byte == '\\' ? 2 : 1;
        depth += byte == open;
        depth -= byte == close;
    } while (depth);
    g4_skip_blanks(in);
    return true;
}
