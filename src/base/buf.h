/* Counted bytes: `bytes` borrows them, `buf` owns them and grows. A zeroed one is empty. */
#pragma once

#include <string.h>

#include "base/mem.h"

struct bytes {
    const uint8_t *data;
    size_t size;
};

struct buf {
    uint8_t *data;
    size_t size, capacity;
};

static inline struct bytes bytes_at(const void *data, size_t size) {
    return (struct bytes){data, size};
}
static inline struct bytes bytes_of(const char *text) { return bytes_at(text, strlen(text)); }
/* The bytes from `start` up to `end`. */
static inline struct bytes bytes_slice(struct bytes all, size_t start, size_t end) {
    return bytes_at(start ? all.data + start : all.data, end - start);
}
static inline bool bytes_equal(struct bytes a, struct bytes b) {
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}
static inline bool bytes_starts_with(struct bytes all, struct bytes prefix) {
    return all.size >= prefix.size && bytes_equal(bytes_at(all.data, prefix.size), prefix);
}
static inline bool string_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}
/* The first occurrence of `part`, or NULL. */
static inline const uint8_t *bytes_find(struct bytes all, struct bytes part) {
    return all.size && part.size ? memmem(all.data, all.size, part.data, part.size) : NULL;
}

/* For sorting an array of struct bytes: the shortest first, and then by content. */
int bytes_compare_by_size(const void *first, const void *second);

void buf_grow(struct buf *buf, size_t extra);

/* Makes room for `extra` more bytes, and returns where they go. The size stays. */
static inline uint8_t *buf_reserve(struct buf *buf, size_t extra) {
    if (!buf->data || buf->capacity - buf->size <= extra) buf_grow(buf, extra);
    return buf->data + buf->size;
}
/* `more` must not lie inside `buf`; nor must it for buf_set and buf_replace. */
static inline void buf_add(struct buf *buf, struct bytes more) {
    uint8_t *end = buf_reserve(buf, more.size);
    if (more.size) memcpy(end, more.data, more.size);
    buf->size += more.size;
}
static inline void buf_add_byte(struct buf *buf, uint8_t byte) {
    *buf_reserve(buf, 1) = byte;
    buf->size++;
}
static inline void buf_add_text(struct buf *buf, const char *text) { buf_add(buf, bytes_of(text)); }
static inline void buf_set(struct buf *buf, struct bytes content) {
    buf->size = 0;
    buf_add(buf, content);
}
static inline struct bytes buf_bytes(const struct buf *buf) {
    return bytes_at(buf->data, buf->size);
}

PRINTF_LIKE(2, 3) void buf_printf(struct buf *buf, const char *format, ...);
/* Puts `with` in place of the bytes from `start` up to `end`. */
void buf_replace(struct buf *buf, size_t start, size_t end, struct bytes with);
/* The content with a NUL after it, valid until the next change. */
NEVER_NULL char *buf_text(struct buf *buf);
void buf_free(struct buf *buf);
