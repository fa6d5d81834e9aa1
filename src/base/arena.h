/* Memory that is released all at once. A zeroed arena is empty; what it hands out never moves. */
#pragma once

#include "base/buf.h"

struct arena {
    struct arena_block *newest;
};

/* `count` zeroed items, aligned for any type. */
NEVER_NULL void *arena_new(struct arena *arena, size_t count, size_t item_size);
/* A copy with a NUL after it. */
NEVER_NULL void *arena_copy(struct arena *arena, const void *data, size_t size);
NEVER_NULL char *arena_string(struct arena *arena, const char *text);
NEVER_NULL PRINTF_LIKE(2, 3) char *arena_format(struct arena *arena, const char *format, ...);
struct bytes arena_bytes(struct arena *arena, struct bytes content);
/* Forgets everything, but keeps a block for reuse. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);
