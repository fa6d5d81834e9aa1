/* Injection into a hidden context, with only an oracle to go by. */
#pragma once

#include "inject/oracle.h"
#include "inject/request.h"

enum { USUAL_MAX_DEPTH = 10, USUAL_MAX_STEPS = 10000, DEPTH_LIMIT = 1000, STEP_LIMIT = 1000000 };

/* Values of `certain_depth`, besides the depths themselves. */
enum { CERTAIN_NOWHERE = -1, CERTAIN_EVERYWHERE = INT32_MAX };

struct search_options {
    const char *hole; /* the symbols that an honest input may be */
    uint32_t max_depth, max_steps;
    struct oracle *oracle;
    /* May be NULL. It is shown each injection, and the search goes on if it says no. */
    bool (*keep)(void *context, struct bytes input);
    void *keep_context;
    struct buf *graph; /* may be NULL; gets the search as Graphviz text */
};

struct search_result {
    bool found;
    struct buf input;
    struct buf prefix, suffix; /* the simplest context that explains the answers */
    bool doubtful;             /* no control showed that the system reads the goal as the goal */

    /* If none was found. */
    int32_t certain_depth;
    bool out_of_steps;
    bool accepts_broken; /* some probe was accepted, and so were its controls */
    bool rejects_honest; /* no harmless text of a hole's symbol was accepted */

    size_t steps, controls;
};

/* The request must have a goal. The result needs search_result_free even if this fails. */
bool search_run(const struct inject_request *request, const struct search_options *options,
                struct search_result *result, harrier_error *err);
void search_result_free(struct search_result *result);
