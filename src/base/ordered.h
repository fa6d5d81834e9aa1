/* Work that is done by several threads, and whose results come out in order. */
#pragma once

#include "base/clock.h"
#include "base/error.h"

struct ordered_work {
    /* Works on an item, and keeps the result in what belongs to `job`. */
    bool (*make)(void *context, unsigned job, uint64_t item, harrier_error *err);
    /* Follows on the same thread, once every earlier item has been emitted. */
    bool (*emit)(void *context, unsigned job, uint64_t item, harrier_error *err);
    void *context;
    uint64_t item_count;
    struct deadline deadline; /* when it is due, no further item is begun */
};

/* The error is that of the first item to fail; no later one is emitted. */
bool ordered_run(unsigned jobs, const struct ordered_work *work, harrier_error *err);
