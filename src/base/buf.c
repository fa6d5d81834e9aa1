#include "base/buf.h"

#include <stdio.h>

#include "base/vec.h"

int bytes_compare_by_size(const void *first, const void *second) {
    const struct bytes *a = first, *b = second;
    if (a->size != b->size) return a->size < b->size ? -1 : 1;
    return a->size ? memcmp(a->data, b->data, a->size) : 0;
}

void buf_grow(struct buf *buf, size_t extra) {
    buf->data = vec_grow(buf->data, &buf->capacity, buf->size + extra + 1, 1);
}

void buf_printf(struct buf *buf, const char *format, ...) {
    for (size_t needed = 63;;) {
        char *end = (char *)buf_reserve(buf, needed);
        size_t room = buf->capacity - buf->size;
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(end, room, format, arguments);
        va_end(arguments);
        needed = length < 0 ? 0 : (size_t)length;
        if (needed < room) {
            buf->size += needed;
            return;
        }
    }
}

void buf_replace(struct buf *buf, size_t start, size_t end, struct bytes with) {
    buf_reserve(buf, with.size);
    memmove(buf->data + start + with.size, buf->data + end, buf->size - end);
    if (with.size) memcpy(buf->data + start, with.data, with.size);
    buf->size = buf->size - (end - start) + with.size;
}

char *buf_text(struct buf *buf) {
    *buf_reserve(buf, 0) = '\0';
    return (char *)buf->data;
}

void buf_free(struct buf *buf) {
    free(buf->data);
    *buf = (struct buf){0};
}
