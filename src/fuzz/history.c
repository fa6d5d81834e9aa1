#include "fuzz/history.h"

enum { HALF_INPUTS = 2048, HALF_BYTES = 1 << 20 };

void history_add(struct history *history, const struct batch *batch, size_t first, size_t end) {
    if (first == end) return;
    struct history_half *half = &history->newer;
    if (half->ends.count >= HALF_INPUTS || half->data.size >= HALF_BYTES) {
        struct history_half reused = history->older;
        history->older = *half;
        *half = reused;
        half->ends.count = half->data.size = 0;
    }
    uint32_t start = first ? batch->ends[first - 1] : 0, shift = (uint32_t)half->data.size - start;
    buf_add(&half->data, bytes_slice(buf_bytes(&batch->data), start, batch->ends[end - 1]));
    vec_reserve(&half->ends, half->ends.count + end - first);
    for (size_t i = first; i < end; i++)
        half->ends.items[half->ends.count++] = batch->ends[i] + shift;
}

void history_clear(struct history *history) {
    history->older.ends.count = history->older.data.size = 0;
    history->newer.ends.count = history->newer.data.size = 0;
}

static void list_half(struct history *history, const struct history_half *half) {
    uint32_t start = 0;
    vec_each (end, &half->ends) {
        vec_push(&history->listed, bytes_slice(buf_bytes(&half->data), start, *end));
        start = *end;
    }
}

void history_list(struct history *history) {
    history->listed.count = 0;
    list_half(history, &history->older);
    list_half(history, &history->newer);
}

void history_free(struct history *history) {
    buf_free(&history->older.data);
    buf_free(&history->newer.data);
    vec_free(&history->older.ends);
    vec_free(&history->newer.ends);
    vec_free(&history->listed);
}
