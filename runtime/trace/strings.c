/* libc's functions on strings and memory, which the linker sends here: they copy labels, compare
 * text, and look for bytes in sets. */
#include <malloc.h>
#include <string.h>

#include "runtime/trace/state.h"

/* Longer copies would only push their own labels out of the table. */
enum { COPY_LIMIT = SHADOW_CELLS / 4 };

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

static bool watching(void) {
    if (tracing()) settle_store();
    return tracing();
}

/* Copies */

/* A copy of the whole is mostly given a NUL, and reading that is reading the input's end. */
static void label_end(const uint8_t *after) {
    shadow_put(after, LABEL_INPUT, (uint32_t)tracer.size, 0);
}

void harrier_trace_filled(const void *to, size_t offset, size_t size) {
    const uint8_t *bytes = to;
    tracer.labelled = true;
    wake();
    for (size_t i = 0; i < smaller(size, COPY_LIMIT); i++)
        shadow_put(bytes + i, LABEL_INPUT, (uint32_t)(offset + i), bytes[i]);
    if (offset + size == tracer.size) label_end(bytes + size);
}

void harrier_trace_copied(const void *to, const void *from, size_t size) {
    const uint8_t *target = to, *source = from;
    size_t count = smaller(size, COPY_LIMIT);
    if (!tracer.labelled && (uintptr_t)source - (uintptr_t)tracer.input >= tracer.size) return;
    tracer.labelled = true;
    if (tracer.dozing && size && label_is_byte(label_given(source, *target))) wake();
    for (size_t step = 0; step < count; step++) {
        size_t i = (uintptr_t)target > (uintptr_t)source ? count - 1 - step : step;
        struct label label = label_given(source + i, target[i]);
        /* What is copied once parsing is under way is a token's text, and not the input. */
        if (label.kind == LABEL_INPUT && tracer.started && size < tracer.size)
            label.kind = LABEL_COPY;
        if (label.kind || shadow_cell(target + i)->tag == shadow_tag(target + i))
            shadow_put(target + i, label.kind, label.value, target[i]);
    }
    if (size && size == tracer.size && offset_of(target + size - 1) == size - 1)
        label_end(target + size);
}

static void add_word(const uint8_t *word, size_t size) {
    size -= size && !word[size - 1];
    if (size < 2 || size > TRACE_TEXT_LIMIT) return;
    for (size_t i = 0; i < size; i++)
        if (word[i] <= ' ' || word[i] > '~') return;
    uint8_t *payload = harrier_trace_add(
        (struct trace_event){.kind = EVENT_WORD, .size = (uint16_t)size, .offset = NO_OFFSET});
    for (size_t i = 0; payload && i < size; i++) payload[i] = word[i];
}

static void *copied(void *to, const void *from, size_t size) {
    if (tracing() && to && tracer.lists_words) add_word(to, size);
    if (tracing() && to) harrier_trace_copied(to, from, size);
    return to;
}

WRAP(void *, memcpy, void *to, const void *from, size_t size) {
    watching();
    return copied(__real_memcpy(to, from, size), from, size);
}
WRAP(void *, memmove, void *to, const void *from, size_t size) {
    watching();
    return copied(__real_memmove(to, from, size), from, size);
}
WRAP(char *, strcpy, char *to, const char *from) {
    size_t size = watching() ? strlen(from) : 0;
    return copied(__real_strcpy(to, from), from, size);
}
WRAP(char *, strncpy, char *to, const char *from, size_t limit) {
    size_t size = watching() ? strnlen(from, limit) : 0;
    return copied(__real_strncpy(to, from, limit), from, size);
}
WRAP(char *, strdup, const char *from) {
    size_t size = watching() ? strlen(from) : 0;
    return copied(__real_strdup(from), from, size);
}
WRAP(char *, strndup, const char *from, size_t limit) {
    size_t size = watching() ? strnlen(from, limit) : 0;
    return copied(__real_strndup(from, limit), from, size);
}
WRAP(void *, realloc, void *old, size_t size) {
    size_t kept = watching() && old ? smaller(malloc_usable_size(old), size) : 0;
    void *moved = __real_realloc(old, size);
    return moved == old ? moved : copied(moved, old, kept);
}
/* A store must be labelled while its memory is still there. */
WRAP(void, free, void *memory) {
    watching();
    __real_free(memory);
}

/* Newer versions of clang call these for copies of structs. */
void *__tsan_memcpy(void *to, const void *from, size_t size);
void *__tsan_memmove(void *to, const void *from, size_t size);
void *__tsan_memset(void *to, int byte, size_t size);
void *__tsan_memcpy(void *to, const void *from, size_t size) {
    return __wrap_memmove(to, from, size);
}
void *__tsan_memmove(void *to, const void *from, size_t size) {
    return __wrap_memmove(to, from, size);
}
void *__tsan_memset(void *to, int byte, size_t size) { return memset(to, byte, size); }

/* Comparisons of text */

struct text {
    const char *data;
    size_t size;
    uint32_t offset;
};

static struct text text_at(const void *data, size_t size) {
    if (size) notice_copy(data);
    return (struct text){data, smaller(size, TRACE_TEXT_LIMIT), size ? offset_of(data) : NO_OFFSET};
}
static struct text string_at(const char *data, size_t limit) {
    size_t size = strnlen(data, smaller(limit, TRACE_TEXT_LIMIT));
    if (size) notice_copy((const uint8_t *)data);
    return (struct text){data, size, limit ? offset_of(data) : NO_OFFSET};
}

static uint64_t hash_text(uint64_t hash, struct text text) {
    for (size_t i = 0; i < text.size; i++) hash = hash * 131 + (uint8_t)text.data[i];
    return hash;
}

static void add_text(uint32_t site, struct text had, struct text wanted, uint8_t flags) {
    bool swap = wanted.offset == NO_OFFSET ? had.offset == NO_OFFSET && is_in_program(had.data)
                                           : had.offset == NO_OFFSET || had.offset < wanted.offset;
    if (swap) {
        struct text other = had;
        had = wanted;
        wanted = other;
    }
    if (had.offset != NO_OFFSET && !tracer.started) harrier_trace_start();
    if (tracer.mode == TRACE_COMPARES) {
        struct trace_event event = {.site = site + (uint32_t)hash_text(0, wanted)};
        if (!harrier_trace_is_news(&event, hash_text(0, had), 0)) return;
    } else if (had.offset == NO_OFFSET) {
        return;
    }
    if (wanted.offset == NO_OFFSET && is_in_program(wanted.data)) flags |= EVENT_CONSTANT;
    char *payload =
        harrier_trace_add((struct trace_event){.kind = EVENT_TEXT,
                                               .flags = flags,
                                               .size = (uint16_t)(had.size + wanted.size),
                                               .site = site,
                                               .offset = had.offset,
                                               .value = (uint32_t)had.size});
    if (!payload) return;
    __real_memcpy(payload, had.data, had.size);
    __real_memcpy(payload + had.size, wanted.data, wanted.size);
}

/* memcmp(word, keyword, length of the word) wants the whole of the keyword. */
static struct text memory_at(const char *data, size_t size) {
    if (!is_in_program(data) || !size || offset_of(data) != NO_OFFSET) return text_at(data, size);
    size_t end = 0;
    while (end < TRACE_TEXT_LIMIT && data[end] > ' ' && data[end] < 0x7f) end++;
    return text_at(data, end > size && !data[end] ? end : size);
}

static int compared_memory(uint32_t site, const void *a, const void *b, size_t size, int order) {
    if (!watching()) return order;
    struct text one = memory_at(a, size), other = memory_at(b, size);
    add_text(site, one, other, order || one.size != other.size ? 0 : EVENT_MATCHED);
    return order;
}

static int compared_strings(uint32_t site, const char *a, const char *b, size_t limit, int order) {
    if (!watching() || !limit) return order;
    /* A keyword is wanted whole, even by strncmp(word, keyword, length of the word). */
    struct text one =
        string_at(a, is_in_program(a) && offset_of(a) == NO_OFFSET ? SIZE_MAX : limit);
    struct text other =
        string_at(b, is_in_program(b) && offset_of(b) == NO_OFFSET ? SIZE_MAX : limit);
    add_text(site, one, other, order || one.size != other.size ? 0 : EVENT_MATCHED);
    return order;
}

WRAP(int, memcmp, const void *a, const void *b, size_t size) {
    return compared_memory(CALLER, a, b, size, __real_memcmp(a, b, size));
}
WRAP(int, bcmp, const void *a, const void *b, size_t size) {
    return compared_memory(CALLER, a, b, size, __real_bcmp(a, b, size));
}
WRAP(int, strcmp, const char *a, const char *b) {
    return compared_strings(CALLER, a, b, SIZE_MAX, __real_strcmp(a, b));
}
WRAP(int, strncmp, const char *a, const char *b, size_t limit) {
    return compared_strings(CALLER, a, b, limit, __real_strncmp(a, b, limit));
}
WRAP(int, strcasecmp, const char *a, const char *b) {
    return compared_strings(CALLER, a, b, SIZE_MAX, __real_strcasecmp(a, b));
}
WRAP(int, strncasecmp, const char *a, const char *b, size_t limit) {
    return compared_strings(CALLER, a, b, limit, __real_strncasecmp(a, b, limit));
}

WRAP(char *, strstr, const char *all, const char *part) {
    char *found = __real_strstr(all, part);
    if (watching())
        add_text(CALLER, string_at(found ? found : all, strlen(part)), string_at(part, SIZE_MAX),
                 found ? EVENT_MATCHED : 0);
    return found;
}

/* Sets of bytes */

static void add_set(uint32_t site, uint32_t offset, uint8_t byte, const void *set, size_t size) {
    if (offset == NO_OFFSET) return;
    if (!tracer.started) harrier_trace_start();
    size = smaller(size, TRACE_CASES_LIMIT);
    bool found = false;
    for (size_t i = 0; i < size; i++) found |= ((const uint8_t *)set)[i] == byte;
    void *payload = harrier_trace_add((struct trace_event){.kind = EVENT_SET,
                                                           .flags = found ? EVENT_MATCHED : 0,
                                                           .size = (uint16_t)size,
                                                           .site = site,
                                                           .offset = offset});
    if (payload) __real_memcpy(payload, set, size);
}

/* Each of `count` bytes of `text` was looked for in the set. */
static void scanned(uint32_t site, const char *text, size_t count, const void *set, size_t size) {
    for (size_t i = 0; i < smaller(count, COPY_LIMIT) && tracer.mode == TRACE_FULL; i++)
        add_set(site, offset_of(text + i), (uint8_t)text[i], set, size);
}

/* Either the input is searched for a byte, or a byte of the input is looked for in a set. */
static void searched(uint32_t site, const char *text, size_t size, int wanted, const char *found) {
    uint8_t byte = (uint8_t)wanted;
    if (size && offset_of(text) != NO_OFFSET) {
        /* A check that there is no NUL is no part of parsing. */
        if (byte) scanned(site, text, found ? (size_t)(found - text) + 1 : size, &byte, 1);
    } else if (tracer.bytes[0].label.kind && tracer.bytes[0].label.byte == byte) {
        add_set(site, tracer.bytes[0].label.value, byte, text, size);
    }
}

WRAP(char *, strchr, const char *text, int wanted) {
    char *found = __real_strchr(text, wanted);
    if (watching()) searched(CALLER, text, strlen(text), wanted, found);
    return found;
}
WRAP(void *, memchr, const void *text, int wanted, size_t size) {
    void *found = __real_memchr(text, wanted, size);
    if (watching()) searched(CALLER, text, size, wanted, found);
    return found;
}
WRAP(size_t, strspn, const char *text, const char *set) {
    size_t count = __real_strspn(text, set);
    if (watching()) scanned(CALLER, text, count + 1, set, strlen(set));
    return count;
}
WRAP(size_t, strcspn, const char *text, const char *set) {
    size_t count = __real_strcspn(text, set);
    if (watching()) scanned(CALLER, text, count + 1, set, strlen(set));
    return count;
}
WRAP(char *, strpbrk, const char *text, const char *set) {
    char *found = __real_strpbrk(text, set);
    if (watching())
        scanned(CALLER, text, (found ? (size_t)(found - text) : strlen(text)) + 1, set,
                strlen(set));
    return found;
}
