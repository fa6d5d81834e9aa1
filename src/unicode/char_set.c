#include "unicode/char_set.h"

void char_set_add(char_set *set, uint32_t first, uint32_t last) {
    vec_push(set, (struct char_range){first, last});
}

void char_set_add_all(char_set *set, const char_set *more) {
    vec_each (range, more) vec_push(set, *range);
}

static int by_first(const void *left, const void *right) {
    const struct char_range *a = left, *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

static void join_ranges(char_set *set) {
    vec_sort(set, by_first);
    size_t kept = 0;
    vec_each (range, set) {
        if (!kept || range->first > set->items[kept - 1].last + 1)
            set->items[kept++] = *range;
        else if (range->last > set->items[kept - 1].last)
            set->items[kept - 1].last = range->last;
    }
    set->count = kept;
}

static void complement(char_set *set) {
    join_ranges(set);
    uint32_t next = 0;
    size_t kept = 0;
    for (size_t i = 0; i < set->count; i++) {
        struct char_range range = set->items[i];
        if (range.first > next) set->items[kept++] = (struct char_range){next, range.first - 1};
        next = range.last + 1;
    }
    set->count = kept;
    if (next <= LAST_CODE_POINT) char_set_add(set, next, LAST_CODE_POINT);
}

void char_set_invert(char_set *set) {
    char_set_add(set, FIRST_SURROGATE, LAST_SURROGATE);
    complement(set);
}

void char_set_tidy(char_set *set) {
    complement(set);
    char_set_invert(set);
}

bool char_ranges_have(const struct char_range *ranges, size_t count, uint32_t code_point) {
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (ranges[middle].last < code_point)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && ranges[low].first <= code_point;
}
