/* Allocation that never returns NULL. Limits on input keep exhaustion out of a user's reach, so it
 * aborts, and no caller carries an untestable error path. Release with free(). */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(at, first) __attribute__((format(printf, at, first)))
#define NEVER_NULL __attribute__((returns_nonnull))

static inline size_t min_size(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t max_size(size_t a, size_t b) { return a > b ? a : b; }

/* `count` zeroed items. */
NEVER_NULL void *mem_new(size_t count, size_t item_size);
/* Added items are not zeroed. */
NEVER_NULL void *mem_resize(void *items, size_t count, size_t item_size);
/* A copy with a NUL after it. */
NEVER_NULL void *mem_copy(const void *data, size_t size);
NEVER_NULL char *mem_string(const char *text);
NEVER_NULL PRINTF_LIKE(1, 2) char *mem_format(const char *format, ...);
NEVER_NULL PRINTF_LIKE(1, 0) char *mem_vformat(const char *format, va_list arguments);
