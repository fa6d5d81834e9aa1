#include "base/heap.h"

static bool precedes(struct heap_entry a, struct heap_entry b) {
    return a.key != b.key ? a.key < b.key : a.value < b.value;
}

void min_heap_push(min_heap *heap, uint64_t key, uint32_t value) {
    struct heap_entry entry = {key, value};
    size_t at = heap->count;
    vec_push(heap, entry);
    for (; at && precedes(entry, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = entry;
}

struct heap_entry min_heap_pop(min_heap *heap) {
    struct heap_entry least = heap->items[0], moved = vec_pop(heap);
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && precedes(heap->items[child + 1], heap->items[child]);
        if (!precedes(heap->items[child], moved)) break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = moved;
    return least;
}
