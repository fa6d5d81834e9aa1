/* Telling what became of an input from the edges that it took, for a target that does not say.
 * Error handling is shared code, so a few edges mark it. */
#pragma once

#include "base/tokens.h"
#include "exec/exec.h"

enum input_fate { INPUT_REFUSED, INPUT_FAILED_LATER, INPUT_CLEAN };

enum { MOST_REFUSAL_EDGES = 3 };

/* A zeroed one knows nothing. */
struct markers {
    struct validity clean; /* VALID_NEVER if only refusals are known */
    /* If there are any, a failed run that takes none of them got past the parser. */
    uint32_t refusal_edges[MOST_REFUSAL_EDGES];
    size_t refusal_edge_count;
    bool has_parsed_edge; /* the one edge there marks the opposite */
};

static inline bool markers_are_known(const struct markers *markers) {
    return markers->clean.test != VALID_NEVER || markers->refusal_edge_count;
}

/* For a run with all of its coverage. */
enum input_fate markers_judge(const struct markers *markers, const struct outcome *outcome);

/* Inputs beyond these limits are passed over. */
enum { MOST_MARKER_INPUTS = 384, LONGEST_MARKER_INPUT = 1024 };

struct marker_request {
    const struct bytes *inputs; /* of which a few should be valid */
    size_t count;
    bool are_valid;    /* all of them, or so the caller believes */
    size_t max_length; /* of what is run; 0 for no limit */
    /* Runs at most `batch_size` inputs with all their coverage. NULL on failure. */
    const struct outcome *(*run)(void *context, const struct bytes *inputs, size_t count);
    void *context;
    size_t batch_size;
    struct range harness_edges; /* may be empty */
};

/* Runs each input whole and damaged in eight ways, and some garbage. Markers that are known stay
 * unless others are clearly better, and are forgotten if they prove wrong. False only if running
 * failed. */
bool markers_infer(const struct marker_request *request, struct markers *markers);
/* Finds only the edges of refusal, from inputs that mostly parse and as many that surely do not. It
 * needs no run to be clean. */
bool markers_learn(const struct marker_request *request, const struct bytes *refused,
                   struct markers *markers);
