#include "grammar/bnf_scan.h"

#include "base/text.h"
#include "base/tokens.h"

/* The byte `ahead` of the next one, or -1 past the end. */
static int peek(const struct bnf_scanner *in, size_t ahead) {
    size_t at = in->end + ahead;
    return at < in->source->text.size ? in->source->text.data[at] : -1;
}

static bool skip(struct bnf_scanner *in, const char *word) {
    struct bytes rest = bytes_slice(in->source->text, in->end, in->source->text.size);
    if (!bytes_starts_with(rest, bytes_of(word))) return false;
    in->end += strlen(word);
    return true;
}

static void take_byte(struct bnf_scanner *in) {
    buf_add_byte(&in->text, in->source->text.data[in->end++]);
}

static bool is_among(int byte, const char *bytes) { return byte > 0 && strchr(bytes, byte); }
static bool at_line_end(const struct bnf_scanner *in) {
    return peek(in, 0) < 0 || peek(in, 0) == '\n';
}

static void skip_blanks(struct bnf_scanner *in) {
    for (bool comment = false; peek(in, 0) >= 0; in->end++) {
        int byte = peek(in, 0);
        comment = byte == '#' || (comment && byte != '\n' && byte != '\r');
        if (!comment && !is_among(byte, " \t\r\n\f\v")) break;
    }
}

static bool unclosed(struct bnf_scanner *in, char closer, harrier_error *err) {
    return fail_at(err, in->source, in->start, "this line ends before the closing %c", closer);
}

/* Takes the bytes before `closer` as they are, and passes it. */
static bool verbatim(struct bnf_scanner *in, char closer, harrier_error *err) {
    while (peek(in, 0) != closer) {
        if (at_line_end(in)) return unclosed(in, closer, err);
        take_byte(in);
    }
    in->end++;
    return true;
}

/* Saturates above every limit. */
static uint32_t decimal(struct bnf_scanner *in) {
    size_t value = 0;
    for (; is_digit((uint8_t)peek(in, 0)); in->end++)
        value = min_size(value * 10 + (size_t)(peek(in, 0) - '0'), UINT32_MAX);
    return (uint32_t)value;
}

static bool hexadecimal(struct bnf_scanner *in, size_t least, size_t most, uint32_t *value) {
    size_t count = 0;
    for (*value = 0; count < most && hex_value(peek(in, 0)) >= 0; count++, in->end++)
        *value = *value * 16 + (uint32_t)hex_value(peek(in, 0));
    return count >= least;
}

/* After \u: four digits, or up to six in braces. */
static bool code_point(struct bnf_scanner *in, uint32_t *value) {
    bool read = skip(in, "{") ? hexadecimal(in, 1, 6, value) && skip(in, "}")
                              : hexadecimal(in, 4, 4, value);
    return read && *value <= 0x10ffff && (*value < 0xd800 || *value > 0xdfff);
}

/* Adds one byte or escape of a string or class to `text`. */
static bool character(struct bnf_scanner *in, harrier_error *err) {
    static const char letters[] = "nrtfvabe0", meanings[] = "\n\r\t\f\v\a\b\033";
    size_t start = in->end;
    uint32_t value;
    if (!skip(in, "\\") || is_among(peek(in, 0), "\\\"'[]^-/")) {
        take_byte(in);
    } else if (skip(in, "x")) {
        if (!hexadecimal(in, 2, 2, &value))
            return fail_at(err, in->source, start, "\\x takes two hexadecimal digits");
        buf_add_byte(&in->text, (uint8_t)value);
    } else if (skip(in, "u")) {
        if (!code_point(in, &value))
            return fail_at(err, in->source, start,
                           "\\u takes a Unicode character, such as \\u00e9 or \\u{1f600}");
        utf8_add(&in->text, value);
    } else if (is_among(peek(in, 0), letters)) {
        buf_add_byte(&in->text, (uint8_t)meanings[strchr(letters, peek(in, 0)) - letters]);
        in->end++;
    } else {
        return fail_at(err, in->source, start, "unknown escape; write \\\\ for a backslash");
    }
    return true;
}

static bool string(struct bnf_scanner *in, harrier_error *err) {
    while (!skip(in, "\"")) {
        if (at_line_end(in)) return unclosed(in, '"', err);
        if (!character(in, err)) return false;
    }
    return true;
}

static bool class_member(struct bnf_scanner *in, unsigned *byte, harrier_error *err) {
    size_t start = in->end;
    bool wide = peek(in, 0) >= 0x80;
    if (at_line_end(in)) return unclosed(in, ']', err);
    in->text.size = 0;
    if (!character(in, err)) return false;
    if (wide || in->text.size != 1)
        return fail_at(err, in->source, start,
                       "a class holds single bytes; write \\xNN, or this character in quotes");
    *byte = in->text.data[0];
    return true;
}

/* class = "[" ["^"] {member ["-" member]} "]" */
static bool byte_class(struct bnf_scanner *in, harrier_error *err) {
    bool negated = skip(in, "^");
    in->class = (struct byte_class){0};
    while (!skip(in, "]")) {
        size_t start = in->end;
        unsigned low, high;
        if (!class_member(in, &low, err)) return false;
        high = low;
        if (peek(in, 1) != ']' && skip(in, "-") && !class_member(in, &high, err)) return false;
        if (high < low) return fail_at(err, in->source, start, "this range runs backwards");
        while (low <= high) class_add(&in->class, low++);
    }
    for (size_t i = 0; negated && i < COUNT_OF(in->class.bits); i++)
        in->class.bits[i] ^= UINT64_MAX;
    return true;
}

static bool bare_name(struct bnf_scanner *in, harrier_error *err) {
    while (is_identifier_or_hyphen((uint8_t)peek(in, 0))) take_byte(in);
    if (peek(in, 0) != '[' || in->text.size < 2 || in->text.data[in->text.size - 1] != '_')
        return true;
    if (!verbatim(in, ']', err)) return false;
    buf_add_byte(&in->text, ']');
    return true;
}

static bool name(struct bnf_scanner *in, harrier_error *err) {
    if (!(skip(in, "<") ? verbatim(in, '>', err) : bare_name(in, err))) return false;
    if (strlen(buf_text(&in->text)) != in->text.size)
        return fail_at(err, in->source, in->start, "a name cannot hold a NUL byte");
    in->kind = strcmp(buf_text(&in->text), "EOF") == 0 ? BNF_LITERAL : BNF_NAME;
    if (in->kind == BNF_LITERAL) in->text.size = 0;
    return true;
}

static bool byte_number(struct bnf_scanner *in, harrier_error *err) {
    uint32_t value = decimal(in);
    buf_add_byte(&in->text, (uint8_t)value);
    return value <= UINT8_MAX ||
           fail_at(err, in->source, in->start,
                   "a bare number is a byte, from 0 to 255; put digits in quotes");
}

static bool weight(struct bnf_scanner *in, harrier_error *err) {
    bool has_digits = is_digit((uint8_t)peek(in, 0));
    in->weight = decimal(in);
    return (has_digits && in->weight <= WEIGHT_LIMIT && peek(in, 0) != '.') ||
           fail_at(err, in->source, in->start, "a weight is a whole number from @0 to @%d",
                   WEIGHT_LIMIT);
}

/* It may be invisible, such as a no-break space, so it is given by number. */
static bool beyond_ascii(const struct bnf_scanner *in, harrier_error *err) {
    struct bytes text = in->source->text;
    uint32_t character;
    if (!utf8_decode(bytes_slice(text, in->start, text.size), &character))
        return fail_at(err, in->source, in->start,
                       "this byte is not UTF-8; save the file as UTF-8");
    return fail_at(err, in->source, in->start,
                   "unexpected character U+%04X, which is not ASCII; put such a name in <>, and "
                   "literal text in quotes",
                   character);
}

/* The tokens that Harrier adds to Poirot's. */
static bool extension(struct bnf_scanner *in, harrier_error *err) {
    int first = peek(in, 0);
    in->beyond_poirot = true;
    in->end++;
    switch (first) {
    case '"': return string(in, err);
    case '[': in->kind = BNF_CLASS; return byte_class(in, err);
    case '@': in->kind = BNF_WEIGHT; return weight(in, err);
    case ':':
    case '=': return fail_at(err, in->source, in->start, "write a rule as NAME ::= SYMBOLS ;");
    case '{':
        return fail_at(err, in->source, in->start,
                       "there is no {...}; repeat with *, + or ?, and put literal text in quotes");
    default: in->kind = first;
    }
    return is_among(first, "|()*+?") ||
           fail_at(err, in->source, in->start, "unexpected character; put literal text in quotes");
}

bool bnf_scan(struct bnf_scanner *in, harrier_error *err) {
    skip_blanks(in);
    in->start = in->end;
    in->text.size = 0;
    in->kind = BNF_LITERAL;
    int first = peek(in, 0);
    if (first == '<' || is_letter((uint8_t)first)) return name(in, err);
    if (is_digit((uint8_t)first)) return byte_number(in, err);
    if (skip(in, "'")) return verbatim(in, '\'', err);
    if (skip(in, "ε")) return true;
    if (first >= 0x80) return beyond_ascii(in, err);
    if (first < 0)
        in->kind = BNF_END;
    else if (skip(in, "::="))
        in->kind = BNF_DEFINES;
    else if (skip(in, ";"))
        in->kind = ';';
    else
        return extension(in, err);
    return true;
}
