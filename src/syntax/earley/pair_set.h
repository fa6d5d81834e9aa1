/* A set of pairs of numbers that is emptied in constant time, as the parser's must be for every
 * byte. A zeroed one is ready once it has been cleared. */
#pragma once

#include "base/mem.h"

struct pair_slot {
    uint64_t pair, age;
};

struct pair_set {
    struct pair_slot *slots;
    size_t count, capacity;
    uint64_t age; /* slots of any other age are empty */
};

void pair_set_grow(struct pair_set *set);

static inline void pair_set_clear(struct pair_set *set) {
    set->age++;
    set->count = 0;
}

/* The pair's own slot, or the empty one that it would take. */
static inline struct pair_slot *pair_set_slot(const struct pair_set *set, uint64_t pair) {
    size_t mask = set->capacity - 1, at = ((pair ^ pair >> 19) * 0x9e3779b97f4a7c15U) >> 36 & mask;
    while (set->slots[at].age == set->age && set->slots[at].pair != pair) at = (at + 1) & mask;
    return &set->slots[at];
}

/* True if the pair was absent. */
static inline bool pair_set_add(struct pair_set *set, uint32_t first, uint32_t second) {
    if (set->count * 4 >= set->capacity) pair_set_grow(set);
    uint64_t pair = (uint64_t)first << 32 | second;
    struct pair_slot *slot = pair_set_slot(set, pair);
    if (slot->age == set->age) return false;
    *slot = (struct pair_slot){pair, set->age};
    set->count++;
    return true;
}
