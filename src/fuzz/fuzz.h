/* A fuzzing campaign. */
#pragma once

#include "finding/store.h"
#include "fuzz/corpus.h"
#include "fuzz/mutator.h"
#include "golden/difference.h"
#include "sync/sync.h"

struct campaign;

struct fuzz_status {
    double seconds, seconds_since_kept;
    /* Of this call alone. */
    uint64_t runs, accepted, crashes, hangs;
    uint64_t kept_by[FAMILY_COUNT];
    struct corpus_totals corpus;
    size_t edges;         /* in the target; 0 if that is not known */
    bool blind;           /* the target gives no coverage */
    size_t grammar_rules; /* the named ones of the grammar in use; 0 if there is none */
    bool learned, learning;
    struct finding_store *findings;
};

/* Everything is borrowed. */
struct fuzz_options {
    const struct target *target;
    const char *out;
    char *const *command;           /* Harrier's own, for the record */
    const harrier_grammar *grammar; /* may be NULL */
    char *const *seeds;             /* files and folders; NULL, or ending in NULL */
    char *const *dictionaries;      /* likewise */
    const struct sync_place *sync;  /* may be NULL */
    const char *against;            /* a second implementation, for the shell; may be NULL */
    enum comparison comparison;
    bool learn; /* a grammar; not with one given */
    uint64_t seed;
    unsigned jobs;
    size_t max_length; /* 0 for the usual, or the largest seed's if that is more */
    /* The campaign ends at the first of these; 0 is no limit. */
    uint64_t runs, findings;
    struct deadline deadline;
    struct notices notices;
    /* Called many times a second, and for each new finding, from any thread. */
    void (*on_status)(void *context, const struct fuzz_status *status);
    void (*on_finding)(void *context, const struct finding_summary *finding);
    void *context;
};

/* Checks that the target runs, then opens the output folder or resumes in it. */
struct campaign *campaign_open(const struct fuzz_options *options, harrier_error *err);
/* On the thread that opened it. */
bool campaign_run(struct campaign *campaign, harrier_error *err);
struct fuzz_status campaign_status(struct campaign *campaign);
/* Saves the totals, writes the report, and releases the campaign. */
bool campaign_close(struct campaign *campaign, harrier_error *err);
