/* What an executor shares with the backend that talks to the target's fork server. */
#pragma once

#include <regex.h>

#include "base/arena.h"
#include "exec/capture.h"
#include "exec/exec.h"
#include "exec/launch.h"

/* A call of exec_run, or what is left of one. */
struct job {
    const struct bytes *inputs;
    struct outcome *outcomes;
    size_t count;
    struct exec_request request;
};

struct backend {
    /* Runs the job's first input, and as many more as it likes, up to and including the first that
     * ends a process. Sets `done`, which may be 0 if it must be called again. With `request.output`
     * it runs one only. The executor clears the capture before, and reads it after. */
    bool (*run)(struct executor *executor, struct job job, size_t *done, harrier_error *err);
    void (*restart)(struct executor *executor);
    void (*close)(struct executor *executor);
};

struct executor {
    const struct target *target;
    struct exec_options options;
    struct exec_facts facts;
    struct launch *launch;
    struct capture capture;
    struct arena outcome_memory; /* until the next run */
    struct buf stream;
    regex_t rejecting;
    bool has_regex;
    /* Runs the fix-up of a preloaded library, for a backend that cannot. */
    struct executor *fixer;
    struct target fixer_target;
    /* A backend's `open` sets these, and the facts that it learns. */
    const struct backend *backend;
    void *state;
    uint8_t *seen, *seen_valid; /* for each edge that it may report, a bit for each bucket */
    size_t seen_size;
};

/* Harrier's own fork server, in all its forms. */
bool server_open(struct executor *executor, harrier_error *err);
bool server_transform(struct executor *executor, struct transform transform, struct bytes *inputs,
                      size_t count, harrier_error *err);

/* The fork server that afl-cc puts in a program. After a failure, another may be opened. */
bool afl_open(struct executor *executor, harrier_error *err);

/* How long a target may take to start: initialisation may load far more than one input does. */
enum { START_SECONDS = 60 };

/* How often a waiting backend calls executor_check_limits, in milliseconds. */
enum { TICK_MS = 10 };

enum limit { WITHIN_LIMITS, OVER_TIME, OVER_MEMORY, PAST_DEADLINE };

/* `started` is when `pid` began its present input. Also keeps the captured output in bounds. */
enum limit executor_check_limits(struct executor *executor, pid_t pid, double started);

/* The outcome of a run whose process ended, by itself or for passing `limit`. */
struct outcome executor_judge_end(const struct executor *executor, int wait_status,
                                  enum limit limit);

/* The detail of a run that has none. */
extern const struct run_detail no_detail;

/* The outcome's detail, to be added to. */
struct run_detail *executor_detail(struct executor *executor, struct outcome *outcome);

/* An error for a target that ended before it could be given an input, with what it printed. */
bool executor_fail_start(struct executor *executor, int wait_status, harrier_error *err);
