/* What an earlier campaign left in OUT/state.json; see stages/save.c. */
#pragma once

#include "base/json.h"
#include "base/table.h"

struct saved_input {
    uint32_t picks;
    float finds;
    bool traced, favoured;
};

/* A zeroed one is empty. */
struct saved_state {
    json_t *json; /* without its inputs */
    bool is_of_this_build;
    /* Only if it is of this build, which has then run them all. */
    VEC(struct saved_input) inputs;
    struct table indices; /* by the text's hash */
};

/* NULL if there is none. */
const struct saved_input *saved_input(const struct saved_state *saved, uint64_t hash);
void saved_state_free(struct saved_state *saved);
