/* Keeps a sanitizer off the hot path, as SAND does. A job explores on the plain build that rides in
 * a sanitized program. The sanitized build gets every seed, the first input to show each feature,
 * every input that is kept or that fails, each new set of edges that there is time for, and a
 * steady sample of the rest. */
#pragma once

#include "fuzz/history.h"

struct worker;
struct trial;
struct candidate;

enum { MOST_HELD = 8 };

/* For one job. A zeroed one is ready. */
struct sanitizing {
    struct target plain_target;
    uint32_t *checked_paths; /* a cache, so a path may be checked again */
    /* The nanoseconds that new paths may yet take, the sample, and runs that were cut off. */
    double path_credit, sample_credit, slow_credit;
    /* Of its batches with no failure, or hangs would raise their own limit. */
    double plain_seconds;
    uint64_t plain_runs;
    struct buf slow_input;      /* one that was cut off and is no hang; may be empty */
    struct buf held[MOST_HELD]; /* cut off while the campaign was young, and yet to be checked */
    size_t held_count;
    double plain_nanoseconds, sanitized_nanoseconds; /* lately, of the inputs that both ran */
    struct history history;                          /* of the plain build's process */
    uint64_t unconfirmed; /* the plain build failed, and the sanitized one did not */
    struct table deaths, failing_features, checked_features;
    bool chosen[LARGEST_BATCH]; /* of the last batch */
    /* The inputs to check, and what each did. */
    bytes_vec inputs;
    VEC(struct lineage) lineages;
    VEC(struct outcome) verdicts; /* with no detail */
    struct buf data;
};

/* Sets `worker.explorer`: to the plain build if the campaign uses that, or else to the executor. */
void sanitizing_open(struct worker *worker);
/* For the batch in hand. A mutant that takes far longer than others is cut off. */
void sanitizing_set_timeout(struct worker *worker, const struct trial *trial);
void sanitizing_close(struct worker *worker);

/* In place of failures_examine, for a batch that the plain build ran in `seconds`. An outcome gets
 * the ending that the sanitized build had, if that differs. */
bool sanitize_batch(struct worker *worker, size_t count, double seconds, const struct trial *trial);
/* Checks it if that is yet to be done. It may be kept only if `sanitized` is then set. */
bool sanitize_candidate(struct worker *worker, struct candidate *candidate);
/* Each with the whole time limit. */
bool sanitize_inputs(struct worker *worker, const struct bytes *inputs, size_t count);
