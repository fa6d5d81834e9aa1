/* Runs every input of a list, keeps those that go wrong, and hands them to the findings store. */
#pragma once

#include "finding/store.h"
#include "triage/inputs.h"

/* The journal stores these numbers. */
enum triage_result {
    TRIAGE_PASSED,
    TRIAGE_CRASHED,
    TRIAGE_HUNG,
    TRIAGE_OUT_OF_MEMORY,
    TRIAGE_KILLED,
    TRIAGE_UNREADABLE,
    TRIAGE_RESULTS
};

struct triage_totals {
    uint64_t results[TRIAGE_RESULTS]; /* of the inputs that are done, now or by an earlier run */
    uint64_t done, runs;              /* `runs` leaves out the earlier ones */
    uint64_t rejected;                /* of the `runs` */
    const char *latest;               /* the name of an input */
};

struct triage_options {
    const struct input_list *inputs;
    const char *out; /* made and locked */
    bool flat;       /* crashes go straight into `out`, and nothing else does */
    const struct target *target;
    struct finding_store *store;
    unsigned jobs;
    struct deadline deadline;
    /* Called now and then, by one thread at a time. */
    void (*progress)(void *context, const struct triage_totals *totals);
    void *context;
};

/* Checks that the target can run at all, and says what is worth knowing about its build. */
bool triage_check_target(const struct target *target, harrier_error *err);

/* The findings do not depend on `jobs`. `totals` are filled even on failure. */
bool triage_run(const struct triage_options *options, struct triage_totals *totals,
                harrier_error *err);
