/* Runs the target afresh under ptrace, to learn where a plain program faults, spins or grows. */
#pragma once

#include "finding/tracer.h"

struct watcher;

/* Borrows `target` and `symbols`. One thread at a time may use it. */
struct watcher *watcher_new(const struct target *target, struct symbols *symbols,
                            harrier_error *err);
void watcher_free(struct watcher *watcher);

/* 0 is no limit. */
struct watch_limits {
    double seconds;
    size_t memory_mb;
    struct deadline deadline; /* an interrupt ends the run, which then shows nothing */
};

/* Replaces `evidence`. False if the run could not be made, as where ptrace is forbidden. */
bool watcher_run(struct watcher *watcher, struct bytes input, struct watch_limits limits,
                 struct evidence *evidence, harrier_error *err);

/* For those who run a tracer themselves. `evidence` is empty but for its `errors`, and `limit` is
 * the one that the run reached, if any. */
void evidence_from_trace(struct evidence *evidence, const struct trace *trace, enum trouble limit,
                         struct symbols *symbols);
