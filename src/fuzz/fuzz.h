/* A fuzzing campaign. */
#pragma once

#include "finding/store.h"
#include "fuzz/corpus.h"
#include "fuzz/framing.h"
#include "fuzz/stage.h"
#include "golden/difference.h"
#include "grammar/grammar.h"
#include "sync/sync.h"

struct campaign;

struct fuzz_status {
    double seconds, seconds_since_kept;
    /* Of this call alone. */
    uint64_t runs, accepted, crashes, hangs;
    enum { VERDICTS_TOLD, VERDICTS_INFERRED, VERDICTS_UNKNOWN } verdicts; /* behind `accepted` */
    uint64_t unjudged; /* runs before they could be inferred, which `accepted` leaves out */
    struct stage_totals stages[STAGE_COUNT]; /* in the order of STAGES */
    struct corpus_totals corpus;
    size_t seeds_left, max_length;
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
    char *const *known;             /* likewise; see finding/known.h */
    const struct sync_place *sync;  /* may be NULL */
    const char *against;            /* a second implementation, for the shell; may be NULL */
    enum comparison comparison;
    const struct framing *framing; /* NULL unless inputs are sequences of messages */
    bool learn;                    /* a grammar; not with one given */
    bool no_generation;            /* only mutate what was given */
    bool only_ascii;               /* make only printable ASCII and white space */
    bool keeps_discarded;          /* a harness's -1 only rejects, and the input may be kept */
    bool is_for_miner;             /* most of the work goes to stages/prefixes.c */
    uint64_t seed;
    unsigned jobs;
    size_t max_length; /* 0 for the usual, or the largest seed's if that is more */
    bool cut_seeds;    /* to `max_length`, as libFuzzer does */
    /* The campaign ends at the first of these; 0 is no limit. */
    uint64_t runs, findings;
    bool failure_first; /* the caller may stop at a failure, so each is judged before any more runs
                         */
    bool seeds_only;    /* it ends once they are run */
    struct deadline deadline;
    struct notices notices;
    /* Called many times a second, and for each new finding, from any thread. */
    void (*on_status)(void *context, const struct fuzz_status *status);
    void (*on_finding)(void *context, const struct finding_summary *finding);
    void (*on_kept)(void *context, const struct entry *entry); /* each new corpus file */
    /* Polled by each job for an input to be run like a seed. False if none is waiting. */
    bool (*import)(void *context, struct buf *input);
    void *context;
};

/* Checks that the target runs, then opens the output folder or resumes in it. */
struct campaign *campaign_open(const struct fuzz_options *options, harrier_error *err);
/* On the thread that opened it. */
bool campaign_run(struct campaign *campaign, harrier_error *err);
struct fuzz_status campaign_status(struct campaign *campaign);
/* After campaign_run: false, with the cause and the remedy, if a lack of findings proves too
 * little, as when seeds were left unrun. */
bool campaign_is_conclusive(struct campaign *campaign, harrier_error *why);
/* Saves the totals, writes the report, and releases the campaign. */
bool campaign_close(struct campaign *campaign, harrier_error *err);
