#include "base/mem.h"

#include <stdio.h>
#include <string.h>

static void *require(void *memory) {
    if (!memory) abort();
    return memory;
}

void *mem_new(size_t count, size_t item_size) {
    return require(calloc(max_size(count, 1), item_size));
}

void *mem_resize(void *items, size_t count, size_t item_size) {
    return require(reallocarray(items, max_size(count, 1), item_size));
}

void *mem_copy(const void *data, size_t size) {
    char *copy = mem_resize(NULL, size + 1, 1);
    if (size) memcpy(copy, data, size);
    copy[size] = '\0';
    return copy;
}

char *mem_string(const char *text) { return mem_copy(text, strlen(text)); }

char *mem_vformat(const char *format, va_list arguments) {
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0) abort();
    return text;
}

char *mem_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = mem_vformat(format, arguments);
    va_end(arguments);
    return text;
}
