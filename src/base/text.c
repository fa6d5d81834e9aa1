#include "base/text.h"

#include <ctype.h>

size_t utf8_decode(struct bytes text, uint32_t *code_point) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (!text.size) return 0;
    uint32_t value = text.data[0];
    size_t length = value < 0x80 ? 1 : value < 0xc0 ? 0 : value < 0xe0 ? 2 : value < 0xf0 ? 3 : 4;
    if (!length || length > text.size || value > 0xf4) return 0;
    if (length > 1) value &= 0xffU >> (length + 1);
    for (size_t i = 1; i < length; i++) {
        if ((text.data[i] & 0xc0) != 0x80) return 0;
        value = value << 6 | (text.data[i] & 0x3fU);
    }
    bool surrogate = value >= 0xd800 && value <= 0xdfff;
    if (value < smallest[length] || value > 0x10ffff || surrogate) return 0;
    *code_point = value;
    return length;
}

void utf8_add(struct buf *out, uint32_t code_point) {
    static const uint8_t lead[] = {0, 0xc0, 0xe0, 0xf0};
    unsigned more = code_point < 0x80 ? 0 : code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;
    buf_add_byte(out, (uint8_t)(lead[more] | code_point >> (6 * more)));
    while (more--) buf_add_byte(out, (uint8_t)(0x80 | (code_point >> (6 * more) & 0x3f)));
}

bool utf8_valid(struct bytes text) {
    uint32_t code_point;
    for (size_t at = 0, length; at < text.size; at += length) {
        length = utf8_decode(bytes_slice(text, at, text.size), &code_point);
        if (!length) return false;
    }
    return true;
}

int hex_value(int character) {
    if (character >= '0' && character <= '9') return character - '0';
    character |= 0x20;
    return character >= 'a' && character <= 'f' ? character - 'a' + 10 : -1;
}

/* Controls, and the marks that reorder text. */
static bool acts_on_terminal(uint32_t code_point) {
    return code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0) ||
           (code_point >= 0x2028 && code_point <= 0x202e) ||
           (code_point >= 0x2066 && code_point <= 0x2069);
}

static void add_escape(struct buf *out, uint8_t byte) {
    const char *named = byte == '\n' ? "\\n" : byte == '\r' ? "\\r" : byte == '\t' ? "\\t" : NULL;
    if (named)
        buf_add_text(out, named);
    else
        buf_printf(out, "\\x%02x", byte);
}

static void add_escaped(struct buf *out, struct bytes text, const char *kept,
                        const char *backslashed) {
    for (size_t at = 0; at < text.size;) {
        uint32_t code_point = 0;
        uint8_t byte = text.data[at];
        size_t length = utf8_decode(bytes_slice(text, at, text.size), &code_point);
        if (!length || (acts_on_terminal(code_point) && !(byte && strchr(kept, byte)))) {
            add_escape(out, text.data[at++]);
            continue;
        }
        if (strchr(backslashed, byte)) buf_add_byte(out, '\\');
        buf_add(out, bytes_slice(text, at, at + length));
        at += length;
    }
}

void text_add_line(struct buf *out, struct bytes text) { add_escaped(out, text, "", ""); }

void text_add_lines(struct buf *out, struct bytes text) { add_escaped(out, text, "\n\t", ""); }

void text_add_quoted(struct buf *out, struct bytes text, size_t limit) {
    buf_add_byte(out, '"');
    add_escaped(out, bytes_slice(text, 0, min_size(text.size, limit)), "", "\"\\");
    buf_add_text(out, text.size > limit ? "\"..." : "\"");
}

void text_add_shell_word(struct buf *out, const char *word) {
    bool plain = *word != '\0';
    for (const char *at = word; *at; at++)
        plain &= (isascii(*at) && isalnum(*at)) || strchr("_-+./:,@%", *at);
    if (plain) {
        buf_add_text(out, word);
        return;
    }
    buf_add_byte(out, '\'');
    for (; *word; word++) buf_add(out, *word == '\'' ? bytes_of("'\\''") : bytes_at(word, 1));
    buf_add_byte(out, '\'');
}

bool text_add_replacing(struct buf *out, const char *text, const char *mark, const char *with) {
    const char *rest = text;
    for (const char *found; (found = strstr(rest, mark)); rest = found + strlen(mark))
        buf_printf(out, "%.*s%s", (int)(found - rest), rest, with);
    buf_add_text(out, rest);
    return rest != text;
}

enum { LONGEST_NAME = 128 };

/* Levenshtein's distance, blind to case. */
static size_t edit_distance(struct bytes a, struct bytes b) {
    size_t row[LONGEST_NAME + 1];
    for (size_t j = 0; j <= b.size; j++) row[j] = j;
    for (size_t i = 0; i < a.size; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b.size; j++) {
            size_t replace = diagonal + (tolower(a.data[i]) != tolower(b.data[j]));
            diagonal = row[j + 1];
            row[j + 1] = min_size(replace, min_size(row[j], diagonal) + 1);
        }
    }
    return row[b.size];
}

void nearest_offer(struct nearest *nearest, const char *name) {
    struct bytes wanted = bytes_of(nearest->wanted), offered = bytes_of(name);
    if (wanted.size > LONGEST_NAME || offered.size > LONGEST_NAME) return;
    size_t distance = edit_distance(wanted, offered);
    if (distance > (wanted.size + 2) / 3 || (nearest->best && distance >= nearest->distance))
        return;
    nearest->best = name;
    nearest->distance = distance;
}
