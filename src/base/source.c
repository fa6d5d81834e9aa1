#include "base/source.h"

#include "base/encoding.h"
#include "base/file.h"
#include "base/text.h"

/* How much of a long line a diagnostic shows on each side of the caret. */
enum { CONTEXT_BYTES = 70 };

/* Elsewhere a lone CR may be a byte of a literal. */
static bool lines_end_in_cr(struct bytes text) {
    return text.size && text.data[text.size - 1] == '\r' && !memchr(text.data, '\n', text.size);
}

void source_from(struct source *source, const char *name, struct bytes text) {
    text = without_byte_order_mark(text);
    uint8_t *copy = mem_new(text.size + 1, 1), lone_cr = lines_end_in_cr(text) ? '\n' : '\r';
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] != '\r')
            copy[size++] = text.data[i];
        else if (i + 1 == text.size || text.data[i + 1] != '\n')
            copy[size++] = lone_cr;
    }
    *source = (struct source){mem_string(name), bytes_at(copy, size)};
}

bool source_read(struct source *source, const char *path, const char *what, size_t limit,
                 harrier_error *err) {
    struct buf raw = {0};
    bool ok =
        file_read(path, what, limit, &raw, err) && encoding_check(buf_bytes(&raw), path, what, err);
    *source = (struct source){0};
    if (ok) source_from(source, path, buf_bytes(&raw));
    buf_free(&raw);
    return ok;
}

void source_free(struct source *source) {
    free(source->name);
    free((void *)source->text.data);
    *source = (struct source){0};
}

static bool continues_character(uint8_t byte) { return (byte & 0xc0) == 0x80; }

struct position text_position(struct bytes text, size_t offset) {
    struct position position = {1, 1};
    for (size_t i = 0; i < min_size(offset, text.size); i++) {
        if (text.data[i] == '\n')
            position = (struct position){position.line + 1, 1};
        else
            position.column += !continues_character(text.data[i]);
    }
    return position;
}

/* East Asian scripts and emoji take two cells. */
static bool is_wide(uint32_t code_point) {
    return (code_point >= 0x2e80 && code_point <= 0xd7a3) ||
           (code_point >= 0xff00 && code_point <= 0xff60) || code_point >= 0x1f300;
}

/* Blanks as wide as `shown`, which is valid UTF-8. */
static void add_padding(struct buf *out, struct bytes shown) {
    for (size_t at = 0; at < shown.size;) {
        uint32_t code_point = 0;
        at += max_size(1, utf8_decode(bytes_slice(shown, at, shown.size), &code_point));
        buf_add_text(out, code_point == '\t' ? "\t" : is_wide(code_point) ? "  " : " ");
    }
}

void text_add_diagnostic(struct buf *out, const char *name, struct bytes text, size_t offset,
                         const char *message) {
    offset = min_size(offset, text.size);
    size_t start = offset, end = offset;
    while (start > 0 && text.data[start - 1] != '\n' && offset - start < CONTEXT_BYTES) start--;
    while (end < text.size && text.data[end] != '\n' && end - offset < CONTEXT_BYTES) end++;

    struct position position = text_position(text, offset);
    struct buf before = {0};
    buf_add_text(&before, start > 0 && text.data[start - 1] != '\n' ? "    ..." : "    ");
    text_add_lines(&before, bytes_slice(text, start, offset));
    text_add_line(out, bytes_of(name));
    buf_printf(out, ":%zu:%zu: %s\n%s", position.line, position.column, message, buf_text(&before));
    text_add_lines(out, bytes_slice(text, offset, end));
    buf_add_text(out, end < text.size && text.data[end] != '\n' ? "...\n" : "\n");
    add_padding(out, buf_bytes(&before));
    buf_add_byte(out, '^');
    buf_free(&before);
}

PRINTF_LIKE(3, 0)
static char *diagnose(const struct source *source, size_t offset, const char *format,
                      va_list arguments) {
    struct buf out = {0};
    char *message = mem_vformat(format, arguments);
    text_add_diagnostic(&out, source->name, source->text, offset, message);
    free(message);
    return buf_text(&out);
}

void error_set_at(harrier_error *err, const struct source *source, size_t offset,
                  const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = diagnose(source, offset, format, arguments);
    va_end(arguments);
    error_set(err, HARRIER_BAD_INPUT, "%s", text);
    free(text);
}

void notice_at(struct notices to, const struct source *source, size_t offset, const char *format,
               ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = diagnose(source, offset, format, arguments);
    va_end(arguments);
    notice(to, "%s", text);
    free(text);
}
