/* One run under ptrace. A thread of its own starts the target and answers every stop of every
 * thread and process in it, which leaves the caller free to read output and to keep time. */
#pragma once

#include "exec/process.h"
#include "finding/evidence.h"

/* What the tracer saw. */
struct trace {
    int wait_status;    /* of the process that was started */
    struct fault fault; /* the first that no handler repaired; its signal is 0 if there was none */
    bool handled, in_child, resumed; /* as in struct evidence */
    frame_vec frames;                /* at the fault, or else at the end, if that was asked for */
    VEC(frame_vec) samples;
    size_t last_memory_mb; /* resident, as the process ended by itself */
};

void trace_free(struct trace *trace);

struct tracer;

/* With `stack_at_exit`, an ordinary exit leaves a stack too. Borrows all until tracer_finish. */
struct tracer *tracer_start(const struct process_plan *plan, struct symbols *symbols,
                            bool stack_at_exit, harrier_error *err);
/* Readable once every process of the run is gone. */
int tracer_done_fd(const struct tracer *tracer);
/* The resident memory of the largest process. */
size_t tracer_memory_mb(struct tracer *tracer);
/* Adds the ids of the live threads. */
void tracer_list_tasks(struct tracer *tracer, u32_vec *ids);
/* Whether there has been a fault that no handler has repaired so far. */
bool tracer_has_fault(const struct tracer *tracer);
/* Asks for the stack of the busiest thread. After the `last` one, the run is ended. */
void tracer_sample(struct tracer *tracer, bool last);
void tracer_kill(struct tracer *tracer);
/* Waits for the end, and releases the tracer. False if the target could not be started. */
bool tracer_finish(struct tracer *tracer, struct trace *trace, harrier_error *err);
