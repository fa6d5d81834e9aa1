/* One kind of finding: whatever found it, a bug is a folder OUT/findings/ID with `input`,
 * `input.min`, `report.txt` and `finding.json`. Threads may share a store. */
#pragma once

#include "base/shrinker.h"
#include "exec/exec.h"

struct finding_store;

struct store_options {
    const char *out; /* the output folder, which the caller has made and locked */
    const struct target *target;
    struct shrinker shrinker; /* tried before shrinking by bytes */
    struct deadline deadline; /* when due, a finding is stored with no more minimising */
};

/* Reads the findings already there. If the target has changed, runs them again. */
struct finding_store *findings_open(const struct store_options *options, harrier_error *err);
/* Writes the counts that changed, and releases the store. */
bool findings_close(struct finding_store *store, harrier_error *err);

/* A run that went wrong, or a harness's call of exit(). */
struct suspect {
    struct bytes input;
    const struct outcome *outcome;
    /* The latest inputs that the same process ran before it, oldest first; may be none. */
    const struct bytes *history;
    size_t history_count;
    const char *origin; /* the input's file name, if it has one */
};

/* Points into the store, which must outlive it. */
struct finding_summary {
    const char *id;
    const char *kind;     /* such as "heap-buffer-overflow", "SIGSEGV", "hang" */
    const char *function; /* the innermost of the project's own; "" if unknown */
    const char *location; /* "file:line"; "" if unknown */
    const char *severity;
    struct bytes minimised;
    uint64_t hits;
    bool reproduces; /* false for an old finding that a changed target no longer has */
};

enum verdict { FINDING_NEW, FINDING_KNOWN, FINDING_NONE /* it was no fault of the target's */ };

/* Groups the suspect by stack. A known one costs microseconds. A new one is confirmed in a fresh
 * process (or by its history, into `sequence/`, or else marked flaky), stored and minimised.
 * `summary` is filled unless the verdict is FINDING_NONE. */
bool findings_examine(struct finding_store *store, const struct suspect *suspect,
                      enum verdict *verdict, struct finding_summary *summary, harrier_error *err);

size_t findings_count(struct finding_store *store);
struct finding_summary findings_at(struct finding_store *store, size_t index);
