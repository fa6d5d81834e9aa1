#include "finding/sanitizer_report.h"

#include <ctype.h>
#include <signal.h>

#include "finding/names.h"
#include "runtime/protocol.h"

/* A report is far shorter; this bounds the work on a target that goes on printing. */
enum { REPORT_LIMIT = 256 << 10 };
enum { KIND_LIMIT = 60, MESSAGE_LIMIT = 400 };

static const char UNDEFINED_MARK[] = ": runtime error: ";

/* What follows `mark` in `text`, or NULL. */
static char *after(const char *text, const char *mark) {
    char *found = strstr(text, mark);
    return found ? found + strlen(mark) : NULL;
}

/* An interpreter may print "runtime error" too, so it is the last one before UBSan's summary. */
static size_t find_undefined(struct bytes text) {
    const uint8_t *summary = bytes_find(text, bytes_of("SUMMARY: UndefinedBehaviorSanitizer"));
    size_t last = text.size, end = summary ? (size_t)(summary - text.data) : 0, from = 0;
    for (const uint8_t *found;
         (found = bytes_find(bytes_slice(text, from, end), bytes_of(UNDEFINED_MARK)));
         from = last + 1)
        last = (size_t)(found - text.data);
    return last;
}

/* The offset of the line on which the first report begins; the size if there is none. */
static size_t find_report(struct bytes text) {
    static const char *const marks[] = {
        "ERROR: AddressSanitizer",   "ERROR: LeakSanitizer",
        "ERROR: MemorySanitizer",    "WARNING: MemorySanitizer",
        "ERROR: ThreadSanitizer",    "WARNING: ThreadSanitizer",
        "ERROR: HWAddressSanitizer", "ERROR: UndefinedBehaviorSanitizer"};
    size_t first = text.size;
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        const uint8_t *found = bytes_find(bytes_at(text.data, first), bytes_of(marks[i]));
        if (found) first = (size_t)(found - text.data);
    }
    if (first == text.size) first = find_undefined(text);
    if (first == text.size) return first;
    while (first && text.data[first - 1] != '\n') first--;
    return first;
}

/* "#3 ..." gives what follows the number; any other line gives NULL. */
static char *frame_text(char *line, unsigned long *number) {
    line += strspn(line, " ");
    if (line[0] != '#' || !isdigit((unsigned char)line[1])) return NULL;
    *number = strtoul(line + 1, &line, 10);
    return *line == ' ' ? line + 1 : NULL;
}

/* bare = [address] ["<null> <null>"] "(" module "+0x" offset ")" */
static bool read_bare_frame(const char *text, struct symbols *symbols, frame_vec *frames) {
    const char *offset = NULL, *open = strstr(text, " (");
    for (const char *at = text; (at = after(at, "+0x"));) offset = at;
    if (strstr(text, "(<unknown module>)") || strstr(text, "(<null>+0x")) {
        symbols_add_frames(symbols, bytes_of(""), strtoull(text, NULL, 16), frames);
        return true;
    }
    if (!offset || !open || open >= offset) return false;
    open += strlen(" (");
    symbols_add_frames(symbols, bytes_at(open, (size_t)(offset - open) - strlen("+0x")),
                       strtoull(offset, NULL, 16), frames);
    return true;
}

/* A sanitizer that names frames, for its suppressions, repeats an address for each call that was
 * inlined there. Those are looked up anew, so all but the first are passed over. */
static bool repeats_inlined(const char *text, const char **first) {
    size_t address = strcspn(text, " ") + 1;
    bool repeats =
        strncmp(text, *first, address) == 0 && strcmp(text, *first) != 0 && strstr(text, "+0x");
    if (!repeats) *first = text;
    return repeats;
}

/* place = file [":" line [":" column]] */
static void read_place(char *place, struct frame *frame) {
    for (char *colon; (colon = strrchr(place, ':')) && isdigit((unsigned char)colon[1]);) {
        frame->column = frame->line;
        frame->line = (unsigned)strtoul(colon + 1, NULL, 10);
        *colon = '\0';
    }
    frame->file = place;
}

/* named = address "in" function place. A sanitizer prints these if the user's options say so. */
static void read_named_frame(char *text, frame_vec *frames) {
    char *function = after(text, " in "), *place = strrchr(text, ' ');
    if (!function || place < function) return;
    struct frame frame = {.module = "?", .function = function};
    read_place(place + 1, &frame);
    *place = '\0';
    function[strcspn(function, "(")] = '\0';
    frame.own = frame_is_own(&frame);
    vec_push(frames, frame);
}

static const char *undefined_kind(const char *message) {
    static const char *const kinds[][2] = {
        {"unsigned integer overflow", "unsigned-integer-overflow"},
        {"integer overflow", "signed-integer-overflow"},
        {"negation of", "signed-integer-overflow"},
        {"division of", "signed-integer-overflow"},
        {"division by zero", "division-by-zero"},
        {"shift exponent", "invalid-shift"},
        {"left shift of", "invalid-shift"},
        {"out of bounds for type", "index-out-of-bounds"},
        {"misaligned address", "misaligned-pointer"},
        {"offset to null pointer", "pointer-overflow"},
        {"applying non-zero offset", "pointer-overflow"},
        {"null pointer", "null-pointer-use"},
        {"overflowed to", "pointer-overflow"},
        {"insufficient space", "insufficient-object-size"},
        {"outside the range of representable", "float-cast-overflow"},
        {"not a valid value for type", "invalid-value"},
        {"implicit conversion", "implicit-conversion"},
        {"unreachable program point", "unreachable-reached"},
        {"without returning a value", "missing-return"},
        {"variable length array", "invalid-array-size"},
        {"does not point to an object of type", "bad-cast"},
        {"incorrect function type", "bad-function-type"},
    };
    /* The names of the program's types are in quotes, and could hold any of those words. */
    struct buf plain = {0};
    bool quoted = false;
    for (; *message; message++)
        if (!(quoted ^= *message == '\'')) buf_add_byte(&plain, (uint8_t)*message);
    size_t row = 0;
    while (row < COUNT_OF(kinds) && !strstr(buf_text(&plain), kinds[row][0])) row++;
    buf_free(&plain);
    return row < COUNT_OF(kinds) ? kinds[row][1] : "undefined-behaviour";
}

/* The name that leads a headline, as in "heap-buffer-overflow on address" or "data race (pid". */
static const char *headline_kind(const char *headline, struct arena *arena) {
    static const char *const kinds[][2] = {
        {"attempting double-free", "double-free"},
        {"attempting free on", "bad-free"},
        {"attempting to call", "bad-pointer-argument"},
        {"detected memory leaks", "memory-leak"},
        {"requested allocation size", "out-of-memory"},
        {"allocator is out of memory", "out-of-memory"},
        {"out of memory", "out-of-memory"},
        {"specified RSS limit", "out-of-memory"},
        {"failed to allocate", "out-of-memory"},
        {"calloc parameters overflow", "calloc-overflow"},
        {"data race", "data-race"},
        {"thread leak", "thread-leak"},
        {"invalid al", "invalid-alignment"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (string_starts_with(headline, kinds[i][0])) return kinds[i][1];
    size_t length = 0;
    while (length < KIND_LIMIT &&
           (isalpha((unsigned char)headline[length]) || headline[length] == '-'))
        length++;
    return length ? arena_copy(arena, headline, length) : "sanitizer-error";
}

/* A sanitizer that catches a signal reports it by its short name. */
static void take_signal(struct evidence *evidence) {
    for (int signal = 1; signal <= SIGSYS; signal++) {
        if (!signal_is_fault(signal) || !evidence_is(evidence, sigabbrev_np(signal))) continue;
        evidence->message = NULL;
        evidence_set_signal(evidence, (struct fault){.signal = signal});
    }
}

static void read_headline(char *line, struct evidence *evidence) {
    char *undefined = after(line, UNDEFINED_MARK), *headline = after(line, "Sanitizer");
    evidence->trouble = TROUBLE_CRASH;
    if (undefined || !headline) {
        headline = undefined ? undefined : line;
        evidence->sanitizer = UBSAN_NAME;
        evidence->kind = undefined_kind(headline);
    } else {
        const char *name = headline;
        while (name > line && name[-1] != ' ') name--;
        evidence->sanitizer = arena_copy(&evidence->arena, name, (size_t)(headline - name));
        headline += strspn(headline, ": ");
        evidence->kind = headline_kind(headline, &evidence->arena);
        const char *address = after(headline, "address 0x");
        evidence->has_address = address && (string_starts_with(headline, "SEGV") ||
                                            string_starts_with(headline, "BUS"));
        if (evidence->has_address) evidence->address = strtoull(address, NULL, 16);
    }
    size_t length = strlen(headline);
    static const char *const noise[] = {" at pc 0x", " (pc 0x", " (pid="};
    for (size_t i = 0; i < COUNT_OF(noise); i++)
        if (strstr(headline, noise[i]))
            length = min_size(length, (size_t)(strstr(headline, noise[i]) - headline));
    evidence->message = arena_copy(&evidence->arena, headline, min_size(length, MESSAGE_LIMIT));
    if (evidence_is(evidence, "out-of-memory")) evidence->trouble = TROUBLE_MEMORY;
}

/* The lines between the headline and the first stack. */
static void read_particulars(const char *line, struct evidence *evidence) {
    if (strstr(line, "pc points to the zero page") || strstr(line, "PC is at a non-executable"))
        evidence->access = ACCESS_EXECUTE;
    if (strstr(line, "dereference of a high value address")) evidence->has_address = false;
    if (evidence->access == ACCESS_UNKNOWN) {
        if (strcasestr(line, "write of size") || strstr(line, "WRITE memory access"))
            evidence->access = ACCESS_WRITE;
        if (strcasestr(line, "read of size") || strstr(line, "READ memory access"))
            evidence->access = ACCESS_READ;
    }
    const char *size = strstr(line, " of size ");
    if (size && (string_starts_with(line, "READ") || string_starts_with(line, "WRITE")))
        evidence->message = arena_format(&evidence->arena, "%.*s of size %lu", (int)(size - line),
                                         line, strtoul(size + strlen(" of size "), NULL, 10));
    if (strstr(line, " leak of "))
        evidence->message = arena_copy(&evidence->arena, line, strcspn(line, "("));
}

/* The heading for the stack that follows `line`; NULL if that one is of no interest. */
static const char *side_title(const char *line) {
    static const char *const titles[][2] = {
        {"freed by thread", "Freed at"},
        {"allocated by thread", "Allocated at"},
        {"is located in stack of thread", "In the frame of"},
        {"Uninitialized value was created", "Created at"},
        {"  Previous ", "Raced with"},
    };
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        if (strstr(line, titles[i][0])) return titles[i][1];
    return NULL;
}

static frame_vec *next_stack(struct evidence *evidence, const char *heading) {
    const char *title = side_title(heading);
    if (!evidence->frames.count) return &evidence->frames;
    for (size_t i = 0; title && i < SIDE_STACK_LIMIT; i++) {
        if (evidence->sides[i].title) continue;
        evidence->sides[i].title = title;
        return &evidence->sides[i].frames;
    }
    return NULL;
}

static void read_body(char *rest, struct evidence *evidence, struct symbols *symbols) {
    frame_vec *stack = NULL;
    const char *previous = "", *first_at_address = "";
    for (char *line; (line = strsep(&rest, "\n")); previous = line) {
        if (string_starts_with(line, "SUMMARY: ") || strstr(line, UNDEFINED_MARK)) break;
        unsigned long number;
        char *text = frame_text(line, &number);
        if (text && number == 0) stack = next_stack(evidence, previous);
        if (text && number == 0) first_at_address = "";
        if (text && repeats_inlined(text, &first_at_address)) continue;
        if (text && stack && !read_bare_frame(text, symbols, stack)) read_named_frame(text, stack);
        if (!text && !evidence->frames.count) read_particulars(line, evidence);
        const char *region = after(line, " is located ");
        if (region && isdigit((unsigned char)*region) && evidence->access != ACCESS_UNKNOWN)
            evidence->message =
                arena_format(&evidence->arena, "%s, %.*s", evidence->message,
                             (int)min_size(strcspn(region, "[("), MESSAGE_LIMIT) - 1, region);
    }
    stack_settle_ownership(&evidence->frames);
    for (size_t i = 0; i < SIDE_STACK_LIMIT; i++)
        stack_settle_ownership(&evidence->sides[i].frames);
}

/* Without a stack, UBSan's headline still begins with the place. */
static void add_headline_place(char *headline, struct evidence *evidence) {
    char *mark = strstr(headline, UNDEFINED_MARK);
    if (!mark || evidence->frames.count) return;
    *mark = '\0';
    struct frame frame = {.module = "?", .own = true};
    read_place(headline, &frame);
    frame.function = frame.file;
    vec_push(&evidence->frames, frame);
}

bool sanitizer_report_read(struct evidence *evidence, struct symbols *symbols) {
    struct bytes all = evidence->errors;
    size_t start = find_report(all), size = min_size(all.size - start, REPORT_LIMIT);
    if (!size) return false;
    char *rest = arena_copy(&evidence->arena, all.data + start, size);
    for (size_t i = 0; i < size; i++)
        if (!rest[i]) rest[i] = ' ';
    char *headline = strsep(&rest, "\n");
    read_headline(headline, evidence);
    read_body(rest, evidence, symbols);
    add_headline_place(headline, evidence);

    /* The cause of an abort is what came before the report and its banner. */
    const uint8_t *banner =
        bytes_find(bytes_at(all.data, start), bytes_of("Sanitizer:DEADLYSIGNAL"));
    if (banner) start = (size_t)(banner - all.data);
    while (start && all.data[start - 1] != '\n') start--;
    evidence->errors.size = start;

    take_signal(evidence);
    evidence->errors = all;
    return true;
}

static void add_symbolised(const frame_vec *frames, unsigned long number, struct buf *out) {
    vec_each (frame, frames) {
        buf_printf(out, "    #%lu %s", number, frame->function);
        if (*frame->file)
            buf_printf(out, " %s:%u\n", frame->file, frame->line);
        else
            buf_printf(out, " (%s)\n", *frame->module ? frame->module : "no module");
    }
}

void sanitizer_report_symbolise(struct bytes text, struct symbols *symbols, struct buf *out) {
    frame_vec frames = {0};
    for (size_t start = 0, end; start < text.size; start = end) {
        const uint8_t *newline = memchr(text.data + start, '\n', text.size - start);
        end = newline ? (size_t)(newline - text.data) + 1 : text.size;
        char *line = mem_copy(text.data + start, end - start);
        unsigned long number;
        const char *frame = frame_text(line, &number);
        frames.count = 0;
        if (frame && read_bare_frame(frame, symbols, &frames))
            add_symbolised(&frames, number, out);
        else
            buf_add(out, bytes_slice(text, start, end));
        free(line);
    }
    vec_free(&frames);
}
