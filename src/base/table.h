/* Hash tables. A zeroed one is empty. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

/* No such value, id or index. */
#define NONE UINT32_MAX

/* From any 64-bit key to a value other than NONE. */
struct table {
    struct table_slot *slots;
    size_t count, capacity;
};

uint32_t table_get(const struct table *table, uint64_t key);
void table_put(struct table *table, uint64_t key, uint32_t value);
/* For use as a set: true if the key was absent. */
bool table_add(struct table *table, uint64_t key);
void table_clear(struct table *table);
void table_free(struct table *table);

/* Numbers distinct byte strings from 0, in the order met, and keeps a copy of each with a NUL
 * after it. */
struct interner {
    VEC(struct bytes) strings;
    struct table ids;
    struct arena arena;
};

uint32_t intern(struct interner *interner, struct bytes text);
uint32_t interner_find(const struct interner *interner, struct bytes text);
void interner_free(struct interner *interner);
