/* Minimising a corpus. */
#pragma once

#include "exec/exec.h"
#include "triage/inputs.h"

struct cmin_options {
    const struct input_list *inputs;
    const char *out;             /* made, and empty */
    const char *crashes, *hangs; /* made when first needed */
    const struct target *target;
    bool edges_only; /* how often an edge is taken does not count */
    unsigned jobs;
    struct deadline deadline; /* inputs that it leaves unrun are all kept */
    /* Told how many inputs are done, by any thread; may be NULL. */
    void (*progress)(void *context, size_t done);
    void *context;
};

struct cmin_totals {
    uint64_t runs, kept, kept_bytes, crashes, hangs, features;
};

bool cmin_run(const struct cmin_options *options, struct cmin_totals *totals, harrier_error *err);
