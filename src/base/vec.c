#include "base/vec.h"

#include <string.h>

void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size) {
    *capacity = max_size(max_size(wanted, 8), *capacity * 2);
    return mem_resize(items, *capacity, item_size);
}

int compare_strings(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void strings_sort(string_vec *strings) { vec_sort(strings, compare_strings); }

void strings_free(string_vec *strings) {
    vec_each (string, strings) free(*string);
    vec_free(strings);
}
