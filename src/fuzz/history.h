/* The latest inputs that one target process has run, for a crash that depends on them. */
#pragma once

#include "fuzz/batch.h"

/* A zeroed one is empty. The older half is dropped when the newer is full. */
struct history {
    struct history_half {
        struct buf data;
        u32_vec ends;
    } older, newer;
    VEC(struct bytes) listed;
};

/* Adds the batch's inputs from `first` up to `end`. */
void history_add(struct history *history, const struct batch *batch, size_t first, size_t end);
void history_clear(struct history *history);
/* Fills `listed`, oldest first. */
void history_list(struct history *history);
void history_free(struct history *history);
