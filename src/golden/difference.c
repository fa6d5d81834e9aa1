#include "golden/difference.h"

#include <ctype.h>

#include "base/text.h"

enum {
    LONGEST_WORD = 24,
    LONGEST_MESSAGE = 100,
    SHOWN_BEFORE = 60,
    SHOWN_BYTES = 160,
    SHOWN_LINES = 3
};

enum comparison comparison_named(const char *name) {
    return strcmp(name, "bytes") == 0     ? COMPARE_BYTES
           : strcmp(name, "verdict") == 0 ? COMPARE_VERDICT
                                          : COMPARE_FIRST_LINE;
}

static struct bytes first_line(struct bytes text) {
    const uint8_t *end = bytes_find(text, bytes_of("\n"));
    return end ? bytes_slice(text, 0, (size_t)(end - text.data)) : text;
}

static size_t parting(struct bytes a, struct bytes b) {
    size_t at = 0;
    while (at < a.size && at < b.size && a.data[at] == b.data[at]) at++;
    return at;
}

static bool opens_quotation(struct bytes text, size_t at) {
    return text.data[at] && strchr("'\"`", text.data[at]) && (!at || !isalnum(text.data[at - 1]));
}

/* With N for each number and, if asked, nothing from the first quotation of input on. */
static const char *generalised(struct bytes text, bool until_quotation, size_t limit,
                               struct arena *arena) {
    struct buf plain = {0}, shown = {0};
    bool cut_short = false;
    for (size_t at = 0;
         at < text.size && !(cut_short = until_quotation && opens_quotation(text, at)); at++)
        if (!isdigit(text.data[at]) || !at || !isdigit(text.data[at - 1]))
            buf_add_byte(&plain, isdigit(text.data[at]) ? 'N' : text.data[at]);
    if (cut_short) buf_add_text(&plain, "...");
    text_add_quoted(&shown, buf_bytes(&plain), limit);
    const char *result = arena_string(arena, buf_text(&shown));
    buf_free(&shown);
    buf_free(&plain);
    return result;
}

/* What a rejection's first line says, after any "file:line: ". */
static const char *reason(const struct reply *reply, struct arena *arena) {
    struct bytes line = first_line(reply->complaint);
    for (size_t at = 0; at + 2 < line.size; at++) {
        if (!isdigit(line.data[at]) || line.data[at + 1] != ':' || line.data[at + 2] != ' ')
            continue;
        line = bytes_slice(line, at + 3, line.size);
        break;
    }
    /* A path, as of the input, differs from run to run. */
    const uint8_t *path = bytes_find(line, bytes_of("/harrier-"));
    if (path) line.size = (size_t)(path - line.data);
    return line.size ? arena_format(arena, ": %s", generalised(line, true, LONGEST_MESSAGE, arena))
                     : "";
}

static const char *word_at(struct bytes text, size_t at, struct arena *arena) {
    if (at == text.size && (!at || isspace(text.data[at - 1]))) return "the end";
    size_t start = at, end = at;
    while (start && at - start < LONGEST_WORD / 2 && !isspace(text.data[start - 1])) start--;
    while (end < text.size && !isspace(text.data[end])) end++;
    return generalised(bytes_slice(text, start, end > start ? end : start + 1), false, LONGEST_WORD,
                       arena);
}

static const char *byte_at(struct bytes text, size_t at, struct arena *arena) {
    if (at == text.size) return "the end";
    if (!isascii(text.data[at])) return "a byte above 127";
    return isdigit(text.data[at]) ? "a digit"
                                  : generalised(bytes_slice(text, at, at + 1), false, 1, arena);
}

static struct difference output_difference(struct bytes expected, struct bytes actual,
                                           struct arena *arena) {
    size_t at = parting(expected, actual);
    struct difference difference = {DIFFERENCE_OUTPUT, NULL, word_at(expected, at, arena),
                                    word_at(actual, at, arena), byte_at(expected, at, arena)};
    bool alike = strcmp(difference.expected_word, difference.actual_word) == 0;
    difference.title = arena_format(arena, "expected %s, got %s%s", difference.expected_word,
                                    alike ? "another " : "", difference.actual_word);
    return difference;
}

struct difference difference_between(const struct reply *expected, const struct reply *actual,
                                     enum comparison comparison, struct arena *arena) {
    if (actual->failure)
        return (struct difference){DIFFERENCE_FAILURE,
                                   .title = arena_format(arena, "it %s", actual->failure)};
    bool has_status = expected->status != NO_STATUS;
    if (has_status && expected->accepted != actual->accepted) {
        const char *title = expected->accepted
                                ? arena_format(arena, "it rejects what the reference accepts%s",
                                               reason(actual, arena))
                                : arena_format(arena, "it accepts what the reference rejects%s",
                                               reason(expected, arena));
        return (struct difference){DIFFERENCE_VERDICT, .title = title};
    }
    struct bytes wanted =
        comparison == COMPARE_FIRST_LINE ? first_line(expected->output) : expected->output;
    struct bytes got =
        comparison == COMPARE_FIRST_LINE ? first_line(actual->output) : actual->output;
    if (comparison != COMPARE_VERDICT && !bytes_equal(wanted, got))
        return output_difference(wanted, got, arena);
    if (comparison == COMPARE_BYTES && has_status && !expected->accepted &&
        expected->status != actual->status)
        return (struct difference){DIFFERENCE_STATUS,
                                   .title = arena_format(arena, "expected exit status %d, got %d",
                                                         expected->status, actual->status)};
    return (struct difference){DIFFERENCE_NONE, .title = ""};
}

static void add_side(const char *mark, const struct reply *reply, size_t start, struct buf *out) {
    struct bytes rest = bytes_slice(reply->output, start, reply->output.size);
    for (size_t lines = 0; rest.size && lines < SHOWN_LINES; lines++) {
        size_t length = min_size(first_line(rest).size + 1, rest.size);
        buf_printf(out, "%s %s", mark,
                   !lines && start && reply->output.data[start - 1] != '\n' ? "..." : "");
        text_add_quoted(out, bytes_slice(rest, 0, length), SHOWN_BYTES);
        buf_add_byte(out, '\n');
        rest = bytes_slice(rest, length, rest.size);
    }
    if (rest.size) buf_printf(out, "%s ...\n", mark);
    if (reply->failure)
        buf_printf(out, "%s (%s)\n", mark, reply->failure);
    else if (reply->status != NO_STATUS && (!reply->accepted || reply->output.size == start))
        buf_printf(out, "%s (%sexit status %d)\n", mark,
                   reply->output.size == start ? "no more output, " : "", reply->status);
    else if (reply->output.size == start)
        buf_printf(out, "%s (no more output)\n", mark);
    if (reply->accepted || !reply->complaint.size || bytes_equal(reply->complaint, reply->output))
        return;
    buf_printf(out, "%s (standard error: ", mark);
    text_add_quoted(out, first_line(reply->complaint), SHOWN_BYTES);
    buf_add_text(out, ")\n");
}

void difference_add_diff(const struct reply *expected, const struct reply *actual,
                         struct buf *out) {
    size_t at = parting(expected->output, actual->output), start = at, line = 1;
    while (start && at - start < SHOWN_BEFORE && expected->output.data[start - 1] != '\n') start--;
    for (size_t i = 0; i < start; i++) line += expected->output.data[i] == '\n';
    if (line > 1) buf_printf(out, "@ line %zu\n", line);
    add_side("-", expected, start, out);
    add_side("+", actual, start, out);
}
