#include "syntax/earley/pair_set.h"

/* Roomy from the start, since a collision costs a mispredicted branch. */
enum { FIRST_CAPACITY = 512 };

void pair_set_grow(struct pair_set *set) {
    struct pair_set old = *set;
    set->capacity = max_size(FIRST_CAPACITY, old.capacity * 2);
    set->slots = mem_new(set->capacity, sizeof *set->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].age == old.age) *pair_set_slot(set, old.slots[i].pair) = old.slots[i];
    free(old.slots);
}
