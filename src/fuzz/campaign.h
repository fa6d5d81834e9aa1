/* What the jobs of a campaign share. */
#pragma once

#include "fuzz/fuzz.h"
#include "fuzz/learning.h"
#include "fuzz/saved_state.h"
#include "fuzz/seeds.h"
#include "golden/differential.h"

struct campaign {
    struct fuzz_options options;
    struct target confirming; /* the target as findings are confirmed: with the leak check */
    struct executor *first_executor;
    struct target first_target;              /* which that borrows */
    struct differential *first_differential; /* NULL without a second implementation */
    bool blind;
    bool explores_plain;        /* see sanitize.h */
    atomic_bool plain_is_unfit; /* so the jobs are to end, and begin again without it */
    bool replays; /* the same seed must give the same corpus, so nothing may go by the clock */
    _Atomic struct validity validity;
    struct validity first_validity;  /* before any edge told it */
    size_t max_length, length_limit; /* of mutants: at first, and however they grow */
    struct interner given_words;
    struct seeds seeds;
    struct saved_state saved;
    struct learning learning;

    struct run_record *record;
    struct corpus *corpus;
    struct finding_store *findings;
    struct sync *sync;

    double started;
    atomic_bool stopping;
    atomic_uint working;
    atomic_size_t edges, grammar_rules;
    _Atomic uint64_t runs, accepted, crashes, hangs, new_findings;
    struct {
        _Atomic uint64_t work, runs, kept, new_edges;
    } stages[STAGE_COUNT];
};

/* Reads `saved`, and takes up its marker of valid runs. */
void campaign_restore(struct campaign *campaign);

/* For the status: this is now the grammar in use. */
void campaign_note_grammar(struct campaign *campaign, const harrier_grammar *grammar);

/* Sets `differential` to NULL if there is no second implementation. */
bool campaign_open_differential(struct campaign *campaign, struct differential **differential,
                                harrier_error *err);

/* Counts runs before they are made, so that jobs together never pass the limit. Returns how many
 * may be. */
size_t campaign_claim_runs(struct campaign *campaign, size_t wanted, bool regardless);

/* For executors: due when the campaign is to end, for whatever reason. */
static inline struct deadline campaign_deadline(const struct campaign *campaign) {
    struct deadline deadline = campaign->options.deadline;
    deadline.cancelled = &campaign->stopping;
    return deadline;
}
