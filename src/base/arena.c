#include "base/arena.h"

#include <stdalign.h>

/* Blocks double from the first size to the largest, so that small arenas stay small. */
enum { FIRST_BLOCK = 1 << 10, LARGEST_BLOCK = 1 << 20 };

struct arena_block {
    struct arena_block *older;
    size_t used, capacity;
    alignas(max_align_t) uint8_t data[];
};

static void *take(struct arena *arena, size_t size) {
    size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    struct arena_block *block = arena->newest;
    if (!block || block->capacity - block->used < size) {
        size_t usual = block ? min_size(block->capacity * 2, LARGEST_BLOCK) : FIRST_BLOCK;
        size_t capacity = max_size(size, usual);
        block = mem_resize(NULL, sizeof *block + capacity, 1);
        *block = (struct arena_block){.older = arena->newest, .capacity = capacity};
        arena->newest = block;
    }
    block->used += size;
    return block->data + block->used - size;
}

void *arena_new(struct arena *arena, size_t count, size_t item_size) {
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 2) abort();
    return memset(take(arena, size), 0, size);
}

void *arena_copy(struct arena *arena, const void *data, size_t size) {
    char *copy = take(arena, size + 1);
    if (size) memcpy(copy, data, size);
    copy[size] = '\0';
    return copy;
}

char *arena_string(struct arena *arena, const char *text) {
    return arena_copy(arena, text, strlen(text));
}

char *arena_format(struct arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = mem_vformat(format, arguments);
    va_end(arguments);
    char *copy = arena_string(arena, text);
    free(text);
    return copy;
}

struct bytes arena_bytes(struct arena *arena, struct bytes content) {
    return bytes_at(arena_copy(arena, content.data, content.size), content.size);
}

static void free_blocks(struct arena_block *block) {
    while (block) {
        struct arena_block *older = block->older;
        free(block);
        block = older;
    }
}

void arena_reset(struct arena *arena) {
    if (!arena->newest) return;
    free_blocks(arena->newest->older);
    arena->newest->older = NULL;
    arena->newest->used = 0;
}

void arena_free(struct arena *arena) {
    free_blocks(arena->newest);
    arena->newest = NULL;
}
