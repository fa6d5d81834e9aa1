/* Time, and the reasons to stop long work. */
#pragma once

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

/* Seconds from some fixed moment. */
static inline double clock_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* A signal may cut it short. */
static inline void clock_sleep(double seconds) {
    if (seconds <= 0) return;
    time_t whole = (time_t)seconds;
    nanosleep(&(struct timespec){whole, (long)((seconds - (double)whole) * 1e9)}, NULL);
}

/* A zeroed one is never due. */
struct deadline {
    double at;                      /* by clock_now; 0 for no limit */
    const atomic_bool *interrupted; /* set when the user interrupts; may be NULL */
    const atomic_bool *cancelled;   /* the same, for the work's own reasons */
};

static inline bool deadline_interrupted(struct deadline deadline) {
    return (deadline.interrupted && *deadline.interrupted) ||
           (deadline.cancelled && *deadline.cancelled);
}
static inline bool deadline_due(struct deadline deadline) {
    return deadline_interrupted(deadline) || (deadline.at > 0 && clock_now() >= deadline.at);
}
/* The sooner of `deadline` and `seconds` from now. */
static inline struct deadline deadline_within(struct deadline deadline, double seconds) {
    double at = clock_now() + seconds;
    if (deadline.at <= 0 || at < deadline.at) deadline.at = at;
    return deadline;
}
