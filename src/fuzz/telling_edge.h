/* A target that rejects nothing still tells valid input from invalid: by an edge that it takes only
 * on success, or only on failure. */
#pragma once

#include "exec/exec.h"

struct worker;

/* Damages inputs of the corpus, and looks for the edge that best tells the whole from the damaged.
 * Leaves `validity` as it is if there is none. */
bool telling_edge_find(struct worker *worker, struct validity *validity);
