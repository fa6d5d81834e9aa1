#include "base/table.h"

#include "base/hash.h"

struct table_slot {
    uint64_t key;
    uint32_t stored; /* the value plus one, so that zeroed memory is empty */
};

static struct table_slot *slot_for(const struct table *table, uint64_t key) {
    size_t mask = table->capacity - 1, at = hash_mix(0, key) & mask;
    while (table->slots[at].stored && table->slots[at].key != key) at = (at + 1) & mask;
    return &table->slots[at];
}

static void grow(struct table *table) {
    struct table old = *table;
    table->capacity = max_size(16, old.capacity * 2);
    table->slots = mem_new(table->capacity, sizeof *table->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].stored) *slot_for(table, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

uint32_t table_get(const struct table *table, uint64_t key) {
    return table->count ? slot_for(table, key)->stored - 1 : NONE;
}

void table_put(struct table *table, uint64_t key, uint32_t value) {
    if (table->count * 3 >= table->capacity * 2) grow(table);
    struct table_slot *slot = slot_for(table, key);
    table->count += !slot->stored;
    *slot = (struct table_slot){key, value + 1};
}

bool table_add(struct table *table, uint64_t key) {
    if (table_get(table, key) != NONE) return false;
    table_put(table, key, 0);
    return true;
}

void table_clear(struct table *table) {
    if (table->count) memset(table->slots, 0, table->capacity * sizeof *table->slots);
    table->count = 0;
}

void table_free(struct table *table) {
    free(table->slots);
    *table = (struct table){0};
}

/* Leaves `key` at the text's own key, or at the free one that it would take. */
static uint32_t find(const struct interner *interner, struct bytes text, uint64_t *key) {
    for (*key = hash_bytes(text);; ++*key) {
        uint32_t id = table_get(&interner->ids, *key);
        if (id == NONE || bytes_equal(interner->strings.items[id], text)) return id;
    }
}

uint32_t interner_find(const struct interner *interner, struct bytes text) {
    uint64_t key;
    return find(interner, text, &key);
}

uint32_t intern(struct interner *interner, struct bytes text) {
    uint64_t key;
    uint32_t id = find(interner, text, &key);
    if (id != NONE) return id;
    id = (uint32_t)interner->strings.count;
    vec_push(&interner->strings, arena_bytes(&interner->arena, text));
    table_put(&interner->ids, key, id);
    return id;
}

void interner_free(struct interner *interner) {
    vec_free(&interner->strings);
    table_free(&interner->ids);
    arena_free(&interner->arena);
}
