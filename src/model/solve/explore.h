/* Asks the solver for other traces to a goal, steering it each time by a few random wishes. */
#pragma once

#include "base/clock.h"
#include "base/rng.h"
#include "model/trace.h"

struct explorer;

/* Only for a model that search_new has accepted. */
struct explorer *explorer_new(const struct model *model, struct deadline deadline);
void explorer_free(struct explorer *explorer);

/* Fills a trace that trace_new made in `pool`, and adds the cost to `effort`. False if there is no
 * trace of that length, or none was found soon. */
bool explorer_find(struct explorer *explorer, struct rng *rng, struct number_pool *pool,
                   struct model_trace *trace, uint64_t *effort);
