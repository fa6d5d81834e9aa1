/* How whoever wants an input made smaller meets whoever knows its structure. */
#pragma once

#include "base/buf.h"

enum shrink_answer { SHRINK_KEEP, SHRINK_DROP, SHRINK_STOP };

/* Says whether a candidate still has the property, or that there is no time left to ask. */
struct shrink_test {
    enum shrink_answer (*ask)(void *context, struct bytes candidate);
    void *context;
};

/* `shrink` leaves in `input` the smallest candidate that was kept. A zeroed one is no shrinker. */
struct shrinker {
    void (*shrink)(const void *context, struct buf *input, struct shrink_test test);
    const void *context;
};
