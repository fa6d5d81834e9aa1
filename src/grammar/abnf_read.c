/* Reads ABNF: RFC 5234, with RFC 7405's %s and %i, and HTTP's lists (RFC 9110). Text from an RFC
 * is indented and has page breaks in it, so a rule begins wherever a line begins with a name and =.
 */
#include <ctype.h>

#include "base/text.h"
#include "base/tokens.h"
#include "grammar/read.h"
#include "grammar/utf8_rules.h"

/* RFC 5234's appendix B, and the joint of a list. Each counts unless a file defines it. */
static const char *const CORE_RULES[] = {
    "LWSP = *(WSP / CRLF WSP)",
    "list-comma = *WSP \",\" *WSP",
    "CRLF = %x0D.0A",
    "HEXDIG = DIGIT / %x41-46 / %x61-66",
    "WSP = SP / HTAB",
    "ALPHA = %x41-5A / %x61-7A",
    "BIT = %x30-31",
    "CHAR = %x01-7F",
    "CR = %x0D",
    "CTL = %x00-1F / %x7F",
    "DIGIT = %x30-39",
    "DQUOTE = %x22",
    "HTAB = %x09",
    "LF = %x0A",
    "OCTET = %x00-FF",
    "SP = %x20",
    "VCHAR = %x21-7E",
};

enum {
    COUNT_LIMIT = 65535,
    COPY_LIMIT = 4 << 20,   /* of all the items that counts stand for */
    OPTIONS_IN_A_RULE = 16, /* a longer count goes on in another, since writers recurse */
    AS_WRITTEN_WEIGHT = 7,  /* against 1 for a string in any other case */
    MOST_START_RULES = 64   /* of which the reach is measured */
};

struct abnf_rule {
    const char *name; /* as it is first written */
    struct symbol symbol;
    bool is_defined, is_mentioned;
    u32_vec mentions;
};

/* What has to wait until all the files are read. */
struct abnf_prose {
    struct symbol group;
    uint32_t rule; /* in which it is */
    struct place place;
};

struct abnf_range {
    struct symbol group;
    struct char_range range;
};

struct abnf_reader {
    struct builder *builder;
    const struct source *source;
    size_t at;
    struct interner names; /* in lower case, numbered as the rules are */
    VEC(struct abnf_rule) rules;
    uint32_t current;
    symbol_vec symbols; /* of the alternatives being read, the innermost last */
    VEC(struct abnf_prose) prose;
    VEC(struct abnf_range) high_ranges; /* of bytes or of characters */
    bool has_characters;                /* some value is above 255 */
    size_t copies, helpers;
    unsigned depth;
    struct arena arena;
    harrier_error *err;
};

static struct place here(const struct abnf_reader *in) {
    return (struct place){in->source, in->at};
}
static uint8_t peek(const struct abnf_reader *in) { return in->source->text.data[in->at]; }
static struct symbol owner(const struct abnf_reader *in) {
    return in->rules.items[in->current].symbol;
}

static struct bytes text_from(const struct source *source, size_t at) {
    return bytes_slice(source->text, at, source->text.size);
}

static bool take(struct abnf_reader *in, uint8_t byte) {
    bool found = tolower(peek(in)) == byte;
    in->at += found;
    return found;
}

static bool fail_here(struct abnf_reader *in, const char *message) {
    return fail_at(in->err, in->source, in->at, "%s", message);
}

static bool is_in_line(uint8_t byte) { return byte != '\n'; }

/* The lines at the foot and at the head of an RFC's page. */
static bool is_page_break(struct bytes line) {
    const uint8_t *page = bytes_find(line, bytes_of("   [Page "));
    return (page && is_digit(page[strlen("   [Page ")])) ||
           (bytes_starts_with(line, bytes_of("RFC ")) && is_digit(line.data[strlen("RFC ")]));
}

static void skip_blanks(struct abnf_reader *in) {
    for (;;) {
        struct bytes rest = text_from(in->source, in->at);
        bool starts_line = !in->at || rest.data[-1] == '\n' || rest.data[-1] == '\f';
        size_t line = starts_line || peek(in) == ';' ? run_length(rest, is_in_line) : 0;
        if (line && (peek(in) == ';' || is_page_break(bytes_slice(rest, 0, line))))
            in->at += line;
        else if (is_space(peek(in)))
            in->at++;
        else
            return;
    }
}

static struct bytes name_at(const struct source *source, size_t at) {
    struct bytes rest = text_from(source, at);
    return bytes_slice(rest, 0,
                       is_letter(*rest.data) ? run_length(rest, is_identifier_or_hyphen) : 0);
}

static struct bytes in_lower_case(struct abnf_reader *in, struct bytes name) {
    uint8_t *lower = arena_copy(&in->arena, name.data, name.size);
    for (size_t i = 0; i < name.size; i++) lower[i] = (uint8_t)tolower(lower[i]);
    return bytes_at(lower, name.size);
}

static uint32_t find_rule(struct abnf_reader *in, struct bytes name) {
    return interner_find(&in->names, in_lower_case(in, name));
}

static uint32_t rule_named(struct abnf_reader *in, struct bytes name) {
    uint32_t index = intern(&in->names, in_lower_case(in, name));
    if (index < in->rules.count) return index;
    const char *kept = arena_copy(&in->arena, name.data, name.size);
    vec_push(&in->rules,
             (struct abnf_rule){.name = kept, .symbol = builder_rule(in->builder, kept, here(in))});
    return index;
}

static struct symbol mention(struct abnf_reader *in, struct bytes name) {
    uint32_t index = rule_named(in, name);
    in->rules.items[index].is_mentioned |= index != in->current;
    vec_push(&in->rules.items[in->current].mentions, index);
    return in->rules.items[index].symbol;
}

static bool begins_rule(const struct abnf_reader *in) {
    struct abnf_reader ahead = {.source = in->source,
                                .at = in->at + name_at(in->source, in->at).size};
    if (ahead.at == in->at) return false;
    skip_blanks(&ahead);
    return peek(&ahead) == '=';
}

/* Gives `rule` the symbols from `base` on as an alternative, and forgets them. */
static struct symbol close_sequence(struct abnf_reader *in, struct symbol rule, size_t base,
                                    struct place place) {
    builder_add(in->builder, rule, in->symbols.items + base, in->symbols.count - base, 1, place);
    in->symbols.count = base;
    return rule;
}

static struct symbol new_group(struct abnf_reader *in) {
    return builder_group(in->builder, owner(in), here(in));
}

static struct symbol as_one(struct abnf_reader *in, size_t base) {
    if (in->symbols.count == base + 1) return vec_pop(&in->symbols);
    return close_sequence(in, new_group(in), base, here(in));
}

static struct symbol either_case(struct abnf_reader *in, uint8_t byte) {
    struct byte_class class = {0};
    if (byte > 0x7f || !isalpha(byte)) return builder_literal(in->builder, bytes_at(&byte, 1));
    class_add(&class, byte);
    class_add(&class, byte ^ 0x20U);
    return builder_class(in->builder, &class);
}

/* string = DQUOTE {byte} DQUOTE */
static bool string(struct abnf_reader *in, bool ignores_case, struct symbol *made) {
    struct bytes text = text_from(in->source, in->at + 1);
    text.size = strcspn((const char *)text.data, "\"\n");
    if (text.data[text.size] != '"') return fail_here(in, "this string is not closed on its line");
    bool has_letter = false;
    for (size_t i = 0; i < text.size; i++)
        has_letter |= text.data[i] < 0x80 && isalpha(text.data[i]);
    struct symbol written = *made = builder_literal(in->builder, text);
    if (ignores_case && has_letter) {
        size_t base = in->symbols.count;
        builder_add(in->builder, *made = new_group(in), &written, 1, AS_WRITTEN_WEIGHT, here(in));
        for (size_t i = 0; i < text.size; i++)
            vec_push(&in->symbols, either_case(in, text.data[i]));
        close_sequence(in, *made, base, here(in));
    }
    in->at += text.size + 2;
    return true;
}

/* False if there is no digit. */
static bool number(struct abnf_reader *in, int base, uint32_t *value) {
    size_t start = in->at, sum = 0;
    for (int digit; (digit = hex_value(peek(in))) >= 0 && digit < base; in->at++)
        sum = min_size(sum * (size_t)base + (size_t)digit, INT32_MAX);
    if (in->at > start) *value = (uint32_t)sum;
    return in->at > start;
}

static struct symbol byte_range(struct abnf_reader *in, struct char_range range) {
    struct byte_class class = {0};
    uint8_t sole = (uint8_t)range.first;
    if (range.first == range.last) return builder_literal(in->builder, bytes_at(&sole, 1));
    for (uint32_t byte = range.first; byte <= range.last; byte++) class_add(&class, byte);
    return builder_class(in->builder, &class);
}

static bool value_range(struct abnf_reader *in, int base) {
    struct char_range range;
    if (!number(in, base, &range.first)) return fail_here(in, "expected a number");
    range.last = range.first;
    if (take(in, '-') && (!number(in, base, &range.last) || range.last < range.first))
        return fail_here(in, "expected the end of the range, no less than its start");
    if (range.first > LAST_CODE_POINT) return fail_here(in, "no character has this number");
    if (range.last > LAST_CODE_POINT) range.last = LAST_CODE_POINT;
    in->has_characters |= range.last > UINT8_MAX;
    vec_push(&in->symbols, range.last < 0x80 ? byte_range(in, range) : new_group(in));
    if (range.last >= 0x80)
        vec_push(&in->high_ranges, (struct abnf_range){vec_last(&in->symbols), range});
    return true;
}

/* value = "%" (("s" | "i") string | ("b" | "d" | "x") NUMBER ["-" NUMBER] {"." NUMBER}) */
static bool value(struct abnf_reader *in, struct symbol *made) {
    bool exact = take(in, 's');
    if (exact || take(in, 'i'))
        return peek(in) == '"' ? string(in, !exact, made) : fail_here(in, "expected a string");
    int base = take(in, 'x') ? 16 : take(in, 'd') ? 10 : take(in, 'b') ? 2 : 0;
    if (!base) return fail_here(in, "expected x, d, b, s or i after %");
    size_t first = in->symbols.count;
    do
        if (!value_range(in, base)) return false;
    while (take(in, '.'));
    *made = as_one(in, first);
    return true;
}

/* prose = "<" {byte} ">" */
static bool prose(struct abnf_reader *in, struct symbol *made) {
    const uint8_t *close = bytes_find(text_from(in->source, in->at), bytes_of(">"));
    if (!close) return fail_here(in, "this < has no closing >");
    vec_push(&in->prose, (struct abnf_prose){ *made = new_group(in), in->current, here(in)});
    in->at = (size_t)(close + 1 - in->source->text.data);
    return true;
}

static bool alternation(struct abnf_reader *in, struct symbol rule);

/* group = "(" alternation ")" | "[" alternation "]" */
static bool group(struct abnf_reader *in, struct symbol *made) {
    struct place open = here(in);
    bool is_option = in->source->text.data[in->at++] == '[';
    if (++in->depth > GRAMMAR_NESTING_LIMIT)
        return fail_at(in->err, open.source, open.offset,
                       "groups nest more than %d deep; move some into rules of their own",
                       GRAMMAR_NESTING_LIMIT);
    if (!alternation(in, *made = new_group(in))) return false;
    in->depth--;
    if (is_option) *made = builder_repeat(in->builder, owner(in), RULE_OPTION, *made, open);
    return take(in, is_option ? ']' : ')') ||
           fail_at(in->err, open.source, open.offset, "this is never closed");
}

/* element = NAME | group | string | value | prose */
static bool element(struct abnf_reader *in, struct symbol *made) {
    if (peek(in) == '(' || peek(in) == '[') return group(in, made);
    if (peek(in) == '"') return string(in, true, made);
    if (peek(in) == '<') return prose(in, made);
    if (take(in, '%')) return value(in, made);
    struct bytes name = name_at(in->source, in->at);
    if (!name.size) return fail_here(in, "expected a name, a \"string\", a %x value, ( or [");
    *made = mention(in, name);
    in->at += name.size;
    return true;
}

/* Writers spell a group out at each use, so what is used often needs a name. */
static struct symbol given_a_name(struct abnf_reader *in, struct symbol item) {
    const char *name =
        arena_format(&in->arena, "%s.%zu", in->rules.items[in->current].name, ++in->helpers);
    struct symbol rule = builder_define(in->builder, name, here(in));
    builder_add(in->builder, rule, &item, 1, 1, here(in));
    return rule;
}

/* Nested options, as in x (x (x)?)?, which have one way to match. `most` is NONE for no limit. */
static void add_copies(struct abnf_reader *in, struct symbol item, uint32_t least, uint32_t most) {
    bool is_plus = least && most == NONE;
    for (uint32_t i = is_plus; i < least; i++) vec_push(&in->symbols, item);
    if (most == NONE) {
        vec_push(&in->symbols, builder_repeat(in->builder, owner(in),
                                              is_plus ? RULE_PLUS : RULE_STAR, item, here(in)));
        return;
    }
    size_t base = in->symbols.count;
    for (uint32_t count = 1; count <= most - least; count++) {
        vec_push(&in->symbols, count > 1 ? vec_last(&in->symbols) : item);
        in->symbols.items[base] = item;
        struct symbol more = as_one(in, base);
        more = builder_repeat(in->builder, owner(in), RULE_OPTION, more, here(in));
        vec_push(&in->symbols, count % OPTIONS_IN_A_RULE ? more : given_a_name(in, more));
    }
}

static void add_list(struct abnf_reader *in, struct symbol item, uint32_t least, uint32_t most) {
    size_t base = in->symbols.count;
    vec_push(&in->symbols, mention(in, bytes_of("list-comma")));
    vec_push(&in->symbols, item);
    struct symbol more = as_one(in, base);
    vec_push(&in->symbols, item);
    add_copies(in, more, least - (least > 0), most - (most != NONE));
    if (!least)
        vec_push(&in->symbols,
                 builder_repeat(in->builder, owner(in), RULE_OPTION, as_one(in, base), here(in)));
}

/* repetition = [NUMBER | [NUMBER] ("*" | "#") [NUMBER]] element */
static bool repetition(struct abnf_reader *in) {
    struct place place = here(in);
    uint32_t least = 0, most = NONE;
    bool counted = number(in, 10, &least), is_list = take(in, '#');
    if (is_list || take(in, '*'))
        number(in, 10, &most);
    else
        least = most = counted ? least : 1;
    uint32_t copies = most == NONE ? least : most;
    if (most < least)
        return fail_at(in->err, in->source, place.offset, "this count is empty; swap its ends");
    if (copies > COUNT_LIMIT || (in->copies += copies) > COPY_LIMIT)
        return fail_at(in->err, in->source, place.offset,
                       "a count may be at most %d, and all together %d; use * here", COUNT_LIMIT,
                       COPY_LIMIT);
    struct symbol item;
    skip_blanks(in);
    bool is_group = peek(in) == '(' || peek(in) == '[';
    size_t prose_count = in->prose.count;
    if (!element(in, &item)) return false;
    if (is_group && copies + is_list > 1) item = given_a_name(in, item);
    for (size_t i = prose_count; !most && i < in->prose.count; i++) in->prose.items[i].rule = NONE;
    if (most) (is_list ? add_list : add_copies)(in, item, least, most);
    return builder_check_size(in->builder, place, in->err);
}

static bool ends_concatenation(struct abnf_reader *in) {
    skip_blanks(in);
    return in->at == in->source->text.size || (peek(in) && strchr("/|)]", peek(in))) ||
           begins_rule(in);
}

/* alternation = concatenation {"/" concatenation};  concatenation = repetition {repetition} */
static bool alternation(struct abnf_reader *in, struct symbol rule) {
    do {
        size_t base = in->symbols.count;
        skip_blanks(in);
        struct place place = here(in);
        if (begins_rule(in)) return fail_here(in, "the rule before this one is unfinished");
        do
            if (!repetition(in)) return false;
        while (!ends_concatenation(in));
        close_sequence(in, rule, base, place);
    } while (take(in, '/') || take(in, '|'));
    return true;
}

/* rules = {NAME ("=" | "=/") alternation} */
static bool rules(struct abnf_reader *in, const struct source *source) {
    in->source = source;
    for (in->at = 0; skip_blanks(in), in->at < source->text.size;) {
        if (!begins_rule(in)) return fail_here(in, "expected a rule: a name, and then =");
        struct bytes name = name_at(source, in->at);
        in->current = rule_named(in, name);
        in->rules.items[in->current].is_defined = true;
        builder_define(in->builder, in->rules.items[in->current].name, here(in));
        in->at += name.size;
        skip_blanks(in);
        in->at++;
        take(in, '/');
        if (!alternation(in, owner(in))) return false;
    }
    return true;
}

static bool add_core_rules(struct abnf_reader *in) {
    for (size_t i = 0; i < COUNT_OF(CORE_RULES); i++) {
        uint32_t index = find_rule(in, bytes_at(CORE_RULES[i], strcspn(CORE_RULES[i], " ")));
        if (index == NONE || in->rules.items[index].is_defined) continue;
        struct source source;
        source_from(&source, "core rules", bytes_of(CORE_RULES[i]));
        if (!rules(in, builder_keep_source(in->builder, source))) return false;
    }
    return true;
}

/* <host, see RFC 3986> is the rule that it begins with, if some file has that. In a rule of that
 * very name, it only says that the rule is defined elsewhere. */
static void resolve_prose(struct abnf_reader *in, struct notices notices) {
    size_t unknown = 0;
    vec_each (prose, &in->prose) {
        struct bytes name = name_at(prose->place.source, prose->place.offset + 1);
        uint32_t named = find_rule(in, name);
        struct symbol meant = builder_literal(in->builder, bytes_of(""));
        if (named != NONE && named != prose->rule && prose->rule != NONE) {
            in->current = prose->rule;
            meant = mention(in, name);
        } else if (prose->rule != NONE) {
            meant = builder_class(in->builder, &(struct byte_class){0});
            if (!unknown++)
                notice_at(
                    notices, prose->place.source, prose->place.offset,
                    "warning: prose matches nothing; write the rule out, or name the file that "
                    "has it with another -g");
        }
        builder_add(in->builder, prose->group, &meant, 1, 1, prose->place);
    }
}

static void add_characters(struct abnf_reader *in, struct abnf_range high) {
    char_set set = {0};
    char_set_add(&set, high.range.first < 0x80 ? 0x80 : high.range.first, high.range.last);
    char_set_tidy(&set);
    struct symbol wide = builder_group(in->builder, high.group, (struct place){0});
    vec_each (range, &set) builder_add_utf8(in->builder, wide, *range);
    if (!set.count) wide = builder_class(in->builder, &(struct byte_class){0});
    builder_add(in->builder, high.group, &wide, 1, 1, (struct place){0});
    vec_free(&set);
}

/* Values above 127 are bytes, unless any is above 255: then all are characters, in UTF-8. */
static void resolve_ranges(struct abnf_reader *in) {
    vec_each (high, &in->high_ranges) {
        struct char_range bytes = high->range;
        if (in->has_characters) {
            add_characters(in, *high);
            bytes.last = 0x7f;
        }
        if (bytes.first > bytes.last) continue;
        struct symbol symbol = byte_range(in, bytes);
        builder_add(in->builder, high->group, &symbol, 1, ASCII_WEIGHT, (struct place){0});
    }
}

static size_t reach_of(const struct abnf_reader *in, uint32_t start) {
    struct table seen = {0};
    u32_vec todo = {0};
    vec_push(&todo, start);
    while (todo.count) {
        uint32_t rule = vec_pop(&todo);
        if (!table_add(&seen, rule)) continue;
        vec_each (other, &in->rules.items[rule].mentions) vec_push(&todo, *other);
    }
    size_t reach = seen.count;
    table_free(&seen);
    vec_free(&todo);
    return reach;
}

/* The first rule, unless the file goes from the parts up to the whole. */
static uint32_t choose_start(const struct abnf_reader *in, struct notices notices) {
    uint32_t best = 0;
    size_t most = reach_of(in, 0) * 3 / 2, tried = 0;
    for (uint32_t rule = 1; rule < in->rules.count && tried < MOST_START_RULES; rule++) {
        if (in->rules.items[rule].is_mentioned) continue;
        size_t reach = reach_of(in, rule);
        tried++;
        if (reach > most) best = rule, most = reach;
    }
    if (best)
        notice(notices, "starting from '%s', which reaches the most rules; --rule names another",
               in->rules.items[best].name);
    return best;
}

static bool read_files(struct abnf_reader *in, const struct grammar_request *request) {
    for (size_t i = 0; i < request->path_count; i++) {
        struct source source;
        if (!source_read(&source, request->paths[i], "grammar", GRAMMAR_FILE_LIMIT, in->err) ||
            !rules(in, builder_keep_source(in->builder, source)))
            return false;
    }
    if (!in->rules.count) return fail_here(in, "the grammar has no rules");
    resolve_prose(in, request->notices);
    if (!add_core_rules(in)) return false;
    resolve_ranges(in);
    return true;
}

harrier_grammar *abnf_load(const struct grammar_request *request, harrier_error *err) {
    struct abnf_reader in = {.builder = builder_new(), .err = err};
    struct finish_options options = {.start_name = request->start, .notices = request->notices};
    harrier_grammar *grammar = NULL;
    vec_reserve(&in.symbols, 1);
    if (read_files(&in, request)) {
        uint32_t start = request->start ? find_rule(&in, bytes_of(request->start))
                                        : choose_start(&in, request->notices);
        if (start != NONE) options.start = in.rules.items[start].symbol;
        if (start != NONE && request->start) options.start_name = in.rules.items[start].name;
        grammar = builder_finish(in.builder, options, err);
    } else {
        builder_free(in.builder);
    }
    vec_each (rule, &in.rules) vec_free(&rule->mentions);
    interner_free(&in.names);
    vec_free(&in.rules);
    vec_free(&in.symbols);
    vec_free(&in.prose);
    vec_free(&in.high_ranges);
    arena_free(&in.arena);
    return grammar;
}
