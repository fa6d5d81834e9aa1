/* Cuts a valid sentence that the draft lacks down to one that shows a single new thing. */
#pragma once

#include "mine/blackbox/spans.h"

struct reducer {
    struct draft *draft;
    struct table neighbours; /* pairs of classes seen side by side in accepted sentences */
    int8_t *nesting;         /* for each class: 1 if it opens a bracket, -1 if it closes one */
    struct spans spans;
    u32_vec candidate;
};

void reducer_init(struct reducer *reducer, struct draft *draft);
void reducer_free(struct reducer *reducer);

/* Makes `sentence` shorter, keeping it accepted and outside the draft. False if it cannot. */
bool reduce_once(struct reducer *reducer, u32_vec *sentence);
