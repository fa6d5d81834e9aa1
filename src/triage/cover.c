#include "triage/cover.h"

#include "base/table.h"

struct offer {
    size_t gain; /* when last counted; it only falls */
    struct cover_set *set;
};

static bool is_better(struct offer a, struct offer b) {
    if (a.gain != b.gain) return a.gain > b.gain;
    return a.set->cost != b.set->cost ? a.set->cost < b.set->cost : a.set < b.set;
}

static void sift_down(struct offer *heap, size_t count, size_t at) {
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && is_better(heap[child + 1], heap[child]);
        if (!is_better(heap[child], heap[at])) return;
        struct offer swapped = heap[at];
        heap[at] = heap[child];
        heap[child] = swapped;
    }
}

/* Numbers the members from 0, and returns how many there are. */
static size_t renumber(struct cover_set *sets, size_t count) {
    struct table numbers = {0};
    for (size_t i = 0; i < count; i++) {
        vec_each (member, &sets[i].members) {
            if (table_get(&numbers, *member) == NONE)
                table_put(&numbers, *member, (uint32_t)numbers.count);
            *member = table_get(&numbers, *member);
        }
    }
    size_t distinct = numbers.count;
    table_free(&numbers);
    return distinct;
}

/* How many of its members exactly `times` chosen sets hold. */
static size_t count_held(const struct cover_set *set, const uint32_t *holders, uint32_t times) {
    size_t count = 0;
    vec_each (member, &set->members) count += holders[*member] == times;
    return count;
}

static void set_chosen(struct cover_set *set, uint32_t *holders, bool chosen) {
    set->chosen = chosen;
    vec_each (member, &set->members) holders[*member] += chosen ? 1 : UINT32_MAX;
}

size_t cover_choose(struct cover_set *sets, size_t count) {
    size_t distinct = renumber(sets, count);
    uint32_t *holders = mem_new(distinct, sizeof *holders);
    struct offer *heap = mem_new(count, sizeof *heap);
    VEC(struct cover_set *) order = {0};
    for (size_t i = 0; i < count; i++) heap[i] = (struct offer){sets[i].members.count, &sets[i]};
    for (size_t i = count / 2; i--;) sift_down(heap, count, i);
    while (count && heap[0].gain) {
        size_t gain = count_held(heap[0].set, holders, 0);
        if (gain == heap[0].gain) {
            set_chosen(heap[0].set, holders, true);
            vec_push(&order, heap[0].set);
            gain = 0;
        }
        heap[0].gain = gain;
        sift_down(heap, count, 0);
    }
    vec_each (set, &order)
        if (!count_held(*set, holders, 1)) set_chosen(*set, holders, false);
    vec_free(&order);
    free(heap);
    free(holders);
    return distinct;
}
