/* flex matches bytes, and Harrier's lexers match characters. So a set's bytes that can begin a
 * character of UTF-8 stand for all that they begin, and a set of continuation bytes for nothing. */
#include "grammar/yacc/flex_pattern.h"

#include <ctype.h>

#include "base/text.h"
#include "grammar/yacc/code.h"

enum { SIZE_LIMIT = 1 << 20 };

enum { FIRST_LEAD_BYTE = 0xc2, LAST_LEAD_BYTE = 0xf4 };

struct flex_flags {
    bool ignores_case, dot_takes_newline, ignores_blanks;
};

struct pattern_reader {
    struct flex_patterns *all;
    const struct source *source;
    struct bytes text; /* up to where the pattern must end */
    size_t at;
    struct flex_flags flags;
    unsigned depth;
};

typedef VEC(struct pattern) pattern_vec;

struct pattern pattern_of_set(struct lexer *lexer, char_set *set) {
    return (struct pattern){PATTERN_CHAR, .index = lexer_add_set(lexer, set), .written = NONE};
}

struct pattern pattern_of_parts(struct lexer *lexer, enum pattern_kind kind,
                                const struct pattern *parts, size_t count) {
    if (count == 1 && (kind == PATTERN_SEQUENCE || kind == PATTERN_CHOICE)) return *parts;
    return (struct pattern){kind, .written = NONE, .count = (uint32_t)count,
                            .parts = arena_copy(&lexer->arena, parts, count * sizeof *parts)};
}

bool pattern_add_literal(const struct lexer *lexer, const struct pattern *pattern,
                         struct buf *text) {
    uint32_t sole = pattern_sole_character(lexer, pattern);
    if (sole == NONE) sole = pattern->written;
    if (sole != NONE) return utf8_add(text, sole), true;
    bool ok = pattern->kind == PATTERN_SEQUENCE;
    for (uint32_t i = 0; ok && i < pattern->count; i++)
        ok = pattern_add_literal(lexer, &pattern->parts[i], text);
    return ok;
}

/* From a set of places in the text, a bit for each, to those that the pattern leads to. */
static uint64_t places_after(const struct lexer *lexer, const struct pattern *pattern,
                             struct bytes text, uint64_t from) {
    uint64_t to = pattern->kind == PATTERN_OPTION || pattern->kind == PATTERN_STAR ? from : 0;
    if (pattern->kind == PATTERN_CHAR) {
        struct char_ranges set = lexer_set(lexer, pattern->index);
        for (size_t at = 0; at < text.size; at++)
            if (from >> at & 1 && char_ranges_have(set.items, set.count, text.data[at]))
                to |= (uint64_t)2 << at;
    } else if (pattern->kind == PATTERN_SEQUENCE) {
        to = from;
        for (uint32_t i = 0; i < pattern->count && to; i++)
            to = places_after(lexer, &pattern->parts[i], text, to);
    } else if (pattern->kind == PATTERN_STAR || pattern->kind == PATTERN_PLUS) {
        for (uint64_t tried = 0; from; from = to & ~(tried |= from))
            to |= places_after(lexer, pattern->parts, text, from);
    } else {
        for (uint32_t i = 0; i < pattern->count; i++)
            to |= places_after(lexer, &pattern->parts[i], text, from);
    }
    return to;
}

bool pattern_matches(const struct lexer *lexer, const struct pattern *pattern, struct bytes text) {
    return places_after(lexer, pattern, text, 1) >> text.size & 1;
}

bool pattern_has_loop(const struct pattern *pattern) {
    bool found = pattern->kind == PATTERN_STAR || pattern->kind == PATTERN_PLUS;
    for (uint32_t i = 0; !found && i < pattern->count; i++)
        found = pattern_has_loop(&pattern->parts[i]);
    return found;
}

bool flex_patterns_grow(struct flex_patterns *patterns, size_t size, struct place place) {
    patterns->size += size;
    return patterns->size <= SIZE_LIMIT ||
           fail_at(patterns->err, place.source, place.offset,
                   "with definitions, counts and start conditions written out, the patterns pass "
                   "the limit of %d items here",
                   SIZE_LIMIT);
}

void flex_patterns_free(struct flex_patterns *patterns) {
    interner_free(&patterns->names);
    vec_free(&patterns->definitions);
}

static bool grow(struct pattern_reader *in, size_t size) {
    return flex_patterns_grow(in->all, size, (struct place){in->source, in->at});
}

static bool fail_here(struct pattern_reader *in, const char *message) {
    return fail_at(in->all->err, in->source, in->at, "%s", message);
}

static struct bytes rest_of(const struct pattern_reader *in) {
    return bytes_slice(in->text, in->at, in->text.size);
}

/* The end of the text looks like that of a line. */
static uint8_t peek(const struct pattern_reader *in, size_t ahead) {
    return in->at + ahead < in->text.size ? in->text.data[in->at + ahead] : '\n';
}

static bool take(struct pattern_reader *in, const char *text) {
    bool found = bytes_starts_with(rest_of(in), bytes_of(text));
    if (found) in->at += strlen(text);
    return found;
}

static uint8_t take_byte(struct pattern_reader *in) {
    return peek(in, 0) == '\\' ? code_take_escape(in->text, &in->at) : in->text.data[in->at++];
}

static unsigned in_asked_case(const struct pattern_reader *in, unsigned byte) {
    return byte > 0x7f ? byte : byte_in_case((uint8_t)byte, in->all->letter_case);
}

static void add_byte(const struct pattern_reader *in, struct byte_class *class, unsigned byte) {
    class_add(class, byte);
    if (in->flags.ignores_case && byte < 0x80 && isalpha((int)byte)) class_add(class, byte ^ 0x20);
}

static struct char_range begun_by(uint32_t lead) {
    unsigned bits = lead < 0xe0 ? 6 : lead < 0xf0 ? 12 : 18;
    uint32_t first = (lead & (0x3fU >> bits / 6)) << bits, last = first + (1U << bits) - 1;
    if (!first) first = bits == 12 ? 0x800 : 0x10000;
    return (struct char_range){first, last < LAST_CODE_POINT ? last : LAST_CODE_POINT};
}

static struct pattern pattern_of_class(struct pattern_reader *in, const struct byte_class *class) {
    char_set set = {0};
    for (unsigned byte = 0; byte < 0x80; byte++)
        if (class_has(class, byte))
            char_set_add(&set, in_asked_case(in, byte), in_asked_case(in, byte));
    for (unsigned byte = FIRST_LEAD_BYTE; byte <= LAST_LEAD_BYTE; byte++)
        if (class_has(class, byte)) vec_push(&set, begun_by(byte));
    struct pattern made = {PATTERN_SEQUENCE, .written = NONE};
    if (set.count || !class->bits[2]) made = pattern_of_set(in->all->lexer, &set);
    vec_free(&set);
    return made;
}

static struct pattern character(struct pattern_reader *in) {
    uint32_t code_point;
    size_t length = utf8_decode(rest_of(in), &code_point);
    if (length > 1) {
        in->at += length;
        return pattern_of_set(in->all->lexer,
                              &(char_set){&(struct char_range){code_point, code_point}, 1, 1});
    }
    struct byte_class class = {0};
    uint8_t byte = take_byte(in);
    add_byte(in, &class, byte);
    struct pattern made = pattern_of_class(in, &class);
    if (byte < 0x80) made.written = in_asked_case(in, byte);
    return made;
}

/* named class = "[:" ["^"] NAME ":]" */
static bool named_class(struct pattern_reader *in, struct byte_class *class) {
    static const struct {
        const char *name;
        int (*has)(int);
    } CLASSES[] = {{"alnum:]", isalnum}, {"alpha:]", isalpha}, {"blank:]", isblank},
                   {"cntrl:]", iscntrl}, {"digit:]", isdigit}, {"graph:]", isgraph},
                   {"lower:]", islower}, {"print:]", isprint}, {"punct:]", ispunct},
                   {"space:]", isspace}, {"upper:]", isupper}, {"xdigit:]", isxdigit}};
    size_t start = in->at;
    if (!take(in, "[:")) return false;
    bool negated = take(in, "^");
    for (size_t i = 0; i < COUNT_OF(CLASSES); i++) {
        if (!take(in, CLASSES[i].name)) continue;
        for (unsigned byte = 0; byte <= UINT8_MAX; byte++)
            if ((byte < 0x80 && CLASSES[i].has((int)byte)) != negated) add_byte(in, class, byte);
        return true;
    }
    in->at = start;
    return false;
}

/* class = "[" ["^"] {named class | byte ["-" byte]} "]" */
static bool byte_set(struct pattern_reader *in, struct byte_class *class) {
    if (!take(in, "[")) return fail_here(in, "expected a class of characters");
    bool negated = take(in, "^");
    *class = (struct byte_class){0};
    do {
        if (peek(in, 0) == '\n') return fail_here(in, "expected the ] that closes the class");
        if (named_class(in, class)) continue;
        unsigned first = take_byte(in), last = first;
        if (peek(in, 1) != ']' && peek(in, 1) != '\n' && take(in, "-")) last = take_byte(in);
        while (first <= last) add_byte(in, class, first++);
    } while (!take(in, "]"));
    for (size_t i = 0; negated && i < COUNT_OF(class->bits); i++) class->bits[i] = ~class->bits[i];
    return true;
}

/* classes = class {("{-}" | "{+}") class} */
static bool classes(struct pattern_reader *in, struct pattern *made) {
    struct byte_class class, other;
    if (!byte_set(in, &class)) return false;
    for (bool less; (less = take(in, "{-}")) || take(in, "{+}");) {
        if (!byte_set(in, &other)) return false;
        for (size_t i = 0; i < COUNT_OF(class.bits); i++)
            class.bits[i] = less ? class.bits[i] & ~other.bits[i] : class.bits[i] | other.bits[i];
    }
    *made = pattern_of_class(in, &class);
    return true;
}

static struct pattern take_parts(struct pattern_reader *in, enum pattern_kind kind,
                                 pattern_vec *parts) {
    struct pattern made = {PATTERN_SEQUENCE, .written = NONE};
    if (parts->count) made = pattern_of_parts(in->all->lexer, kind, parts->items, parts->count);
    vec_free(parts);
    return made;
}

/* string = '"' {character} '"' */
static bool string(struct pattern_reader *in, struct pattern *made) {
    pattern_vec parts = {0};
    bool ok = true;
    while (ok && !take(in, "\"")) {
        ok = peek(in, 0) == '\n' ? fail_here(in, "expected the \" that closes the string")
                                 : grow(in, 1);
        if (ok) vec_push(&parts, character(in));
    }
    *made = take_parts(in, PATTERN_SEQUENCE, &parts);
    return ok;
}

static bool choice(struct pattern_reader *in, struct pattern *made);

static bool deepen(struct pattern_reader *in) {
    return ++in->depth <= GRAMMAR_NESTING_LIMIT ||
           fail_at(in->all->err, in->source, in->at,
                   "groups, repetitions and definitions nest more than %d deep here; does a "
                   "definition use itself?",
                   GRAMMAR_NESTING_LIMIT);
}

/* flags = "?" {"i" | "s" | "x" | "-"} ":" */
static void read_flags(struct pattern_reader *in) {
    for (bool on = true; !take(in, ":");) {
        if (take(in, "i"))
            in->flags.ignores_case = on;
        else if (take(in, "s"))
            in->flags.dot_takes_newline = on;
        else if (take(in, "x"))
            in->flags.ignores_blanks = on;
        else if (take(in, "-"))
            on = false;
        else
            break;
    }
}

/* group = "(" [flags] choice ")" */
static bool group(struct pattern_reader *in, struct pattern *made) {
    struct pattern_reader inner = *in;
    if (take(&inner, "?")) read_flags(&inner);
    if (!deepen(&inner) || !choice(&inner, made)) return false;
    in->at = inner.at;
    return take(in, ")") || fail_here(in, "expected the ) that closes the group");
}

/* use = "{" NAME "}" */
static bool use(struct pattern_reader *in, struct pattern *made) {
    struct bytes name =
        bytes_slice(rest_of(in), 0, run_length(rest_of(in), is_identifier_or_hyphen));
    uint32_t index = interner_find(&in->all->names, name);
    if (index == NONE || peek(in, name.size) != '}')
        return fail_here(in, "there is no such definition; add it before the first %%");
    struct range defined = in->all->definitions.items[index];
    struct pattern_reader inner = {
        in->all,       in->all->source, bytes_slice(in->all->source->text, 0, defined.end),
        defined.start, in->flags,       in->depth};
    in->at += name.size + 1;
    take(&inner, "^");
    return grow(in, defined.end - defined.start) && deepen(&inner) && choice(&inner, made);
}

/* atom = string | classes | group | use | "." | character */
static bool atom(struct pattern_reader *in, struct pattern *made) {
    if (take(in, "\"")) return string(in, made);
    if (peek(in, 0) == '[') return classes(in, made);
    if (take(in, "(")) return group(in, made);
    if (take(in, "{")) return use(in, made);
    if (take(in, ".")) {
        struct byte_class all = {{UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX}};
        if (!in->flags.dot_takes_newline) all.bits[0] ^= 1U << '\n';
        *made = pattern_of_class(in, &all);
    } else {
        *made = character(in);
    }
    return true;
}

static size_t take_count(struct pattern_reader *in) {
    size_t count = 0;
    while (is_digit(peek(in, 0))) count = min_size(count * 10 + take_byte(in) - '0', SIZE_LIMIT);
    return count;
}

/* count = "{" NUMBER ["," [NUMBER]] "}".  `size` is that of what is counted. */
static bool counted(struct pattern_reader *in, size_t size, struct pattern *made) {
    size_t least = take_count(in), most = least;
    bool endless = take(in, ",") && !is_digit(peek(in, 0));
    if (is_digit(peek(in, 0))) most = take_count(in);
    if (most < least || !take(in, "}")) return fail_here(in, "expected {N}, {N,} or {N,M}");
    if (!grow(in, most * size)) return false;
    struct pattern more =
        pattern_of_parts(in->all->lexer, endless ? PATTERN_STAR : PATTERN_OPTION, made, 1);
    pattern_vec parts = {0};
    for (size_t i = 0; i < most + endless; i++) vec_push(&parts, i < least ? *made : more);
    *made = take_parts(in, PATTERN_SEQUENCE, &parts);
    return true;
}

static void skip_ignored(struct pattern_reader *in) {
    for (size_t before = SIZE_MAX; before != in->at;) {
        before = in->at;
        const char *close = take(in, "(?#")                              ? ")"
                            : in->flags.ignores_blanks && take(in, "/*") ? "*/"
                                                                         : NULL;
        while (close && in->at < in->text.size && !take(in, close)) in->at++;
        if (in->flags.ignores_blanks) in->at += run_length(rest_of(in), is_space);
    }
}

/* item = atom {"*" | "+" | "?" | count} */
static bool item(struct pattern_reader *in, struct pattern *made) {
    size_t size_before = in->all->size;
    unsigned depth = in->depth;
    if (!grow(in, 1) || !atom(in, made)) return false;
    for (unsigned repeats = 0;; repeats++) {
        skip_ignored(in);
        enum pattern_kind kind = take(in, "*")   ? PATTERN_STAR
                                 : take(in, "+") ? PATTERN_PLUS
                                 : take(in, "?") ? PATTERN_OPTION
                                                 : PATTERN_SEQUENCE;
        if (kind != PATTERN_SEQUENCE)
            *made = pattern_of_parts(in->all->lexer, kind, made, 1);
        else if (!is_digit(peek(in, 1)) || !take(in, "{"))
            break;
        else if (!counted(in, in->all->size - size_before, made))
            return false;
        if (repeats == 4) return fail_here(in, "too many repetitions in a row; leave some out");
    }
    in->depth = depth;
    return true;
}

static bool ends_sequence(struct pattern_reader *in) {
    skip_ignored(in);
    uint8_t next = peek(in, 0);
    return is_space(next) || next == '|' || next == ')' || next == '/' ||
           (next == '$' && is_space(peek(in, 1)));
}

/* sequence = {item} */
static bool sequence(struct pattern_reader *in, struct pattern *made) {
    pattern_vec parts = {0};
    bool ok = true;
    while (ok && !ends_sequence(in))
        if ((ok = item(in, made))) vec_push(&parts, *made);
    *made = take_parts(in, PATTERN_SEQUENCE, &parts);
    return ok;
}

/* choice = sequence {"|" sequence} */
static bool choice(struct pattern_reader *in, struct pattern *made) {
    pattern_vec parts = {0};
    bool ok;
    do {
        if ((ok = grow(in, 1) && sequence(in, made))) vec_push(&parts, *made);
    } while (ok && take(in, "|"));
    *made = take_parts(in, PATTERN_CHOICE, &parts);
    return ok;
}

/* pattern = ["^"] choice ["/" choice] ["$"] */
static bool whole(struct pattern_reader *in, struct flex_pattern *pattern) {
    size_t size_before = in->all->size;
    *pattern = (struct flex_pattern){.starts_line = take(in, "^")};
    if (!choice(in, &pattern->text)) return false;
    if ((pattern->has_context = take(in, "/")) && !choice(in, &pattern->context)) return false;
    if (take(in, "$") && !pattern->has_context) {
        pattern->has_context = true;
        pattern->context = pattern_of_class(in, &(struct byte_class){{1U << '\n'}});
    }
    pattern->size = in->all->size - size_before;
    return is_space(peek(in, 0)) || fail_here(in, "this cannot come here; put it in quotes");
}

bool flex_read_pattern(struct flex_patterns *patterns, const struct source *source, size_t *at,
                       struct flex_pattern *pattern) {
    struct pattern_reader in = {
        patterns, source, source->text, *at, {.ignores_case = patterns->ignores_case}, 0};
    bool ok = whole(&in, pattern);
    *at = in.at;
    return ok;
}

bool flex_own_pattern(struct flex_patterns *patterns, const char *text, struct pattern *pattern) {
    struct source source = {"a token's spelling", bytes_of(text)};
    struct flex_pattern read;
    if (!flex_read_pattern(patterns, &source, &(size_t){0}, &read)) return false;
    *pattern = read.text;
    return true;
}
