/* A request, with everything that follows from it worked out. It must not move once made. */
#pragma once

#include "inject/cost_chart.h"
#include "inject/referee.h"
#include "inject/request.h"

struct task {
    const struct inject_request *request;
    struct flat flat;
    struct phrasebook phrasebook;
    struct yields input, context;
    uint32_t goal;    /* NONE if there is none */
    bool *disguised;  /* see struct yields */
    uint32_t comment; /* the piece that begins one, or NONE */
    uint32_t nothing; /* an empty piece */
    struct cost_chart chart;
    struct referee referee;
};

/* Borrows the request. The task needs task_free even if this fails. */
bool task_init(struct task *task, const struct inject_request *request, enum list_shape lists,
               harrier_error *err);
void task_free(struct task *task);
/* Can a text of the symbol hold the goal? */
static inline bool task_has_room(const struct task *task, uint32_t symbol) {
    return yields_cost(&task->context, YIELD_GOAL, symbol) != IMPOSSIBLE;
}
/* Is it a text of a rule of the grammar, or of a token? */
bool task_fits(struct task *task, uint32_t symbol, struct bytes text);
/* Call it after changing the phrasebook's letters. */
void task_measure(struct task *task);

/* Adds the symbols that `text` names. `what` is the option, for errors. An empty literal is NONE.
 */
bool task_read_symbols(struct task *task, const char *what, const char *text, u32_vec *symbols,
                       harrier_error *err);
bool task_read_dictionary(struct task *task, const struct source *source, harrier_error *err);
/* Fills in `disguised`: where the goal would be there in name only. */
void task_find_disguises(struct task *task);
