/* A priority queue. A zeroed one is empty; release it with vec_free. */
#pragma once

#include "base/vec.h"

struct heap_entry {
    uint64_t key;
    uint32_t value;
};

typedef VEC(struct heap_entry) min_heap;

void min_heap_push(min_heap *heap, uint64_t key, uint32_t value);
/* The entry with the least key; of those, the one with the least value. There must be one. */
struct heap_entry min_heap_pop(min_heap *heap);
