/* The coverage of a server that `harrier cc` built and that keeps running: its runtime says where
 * its counters are, and they are read and cleared from outside. */
#pragma once

#include "base/buf.h"
#include "base/vec.h"
#include "exec/launch.h"

/* A zeroed one has seen nothing. */
struct counters {
    VEC(struct counter_region) regions;
    struct buf seen; /* for each edge: a bit for each size of count that it has had */
    struct buf counts;
    size_t covered;
};

/* A plan whose process says on `fd` where its counters are. */
struct process_plan counters_plan(struct launch *launch, int fd);
/* Reads that, once it has started. */
void counters_attach(struct counters *counters, int fd);
/* Clears them. True if they showed anything new. */
bool counters_collect(struct counters *counters);
void counters_free(struct counters *counters);
