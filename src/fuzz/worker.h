/* One job of a campaign. worker.c chooses what to run, trial.c runs it and sorts the outcomes,
 * failures.c deals with the runs that went wrong, and keep.c with those that showed something new.
 */
#pragma once

#include "fuzz/campaign.h"
#include "fuzz/compares.h"
#include "fuzz/completion.h"
#include "fuzz/history.h"
#include "fuzz/nesting.h"

/* An input that showed features not yet seen, and waits to be trimmed and kept. */
struct candidate {
    struct entry entry; /* its features are the unseen ones */
    struct lineage lineage;
    unsigned flags; /* for corpus_offer */
    bool as_it_is;  /* not to be trimmed */
    bool unbalanced;
};

struct failures {
    struct history history;
    struct executor *leak_checker; /* opened on first use */
    uint64_t unbalanced, cut_short;
    uint64_t runs_wasted; /* how many would have fitted in the time that failures took */
    uint64_t clean_runs;  /* in batches with no failure */
    double clean_seconds;
    struct buf retry; /* an input that passed the shortened time limit */
    bool has_retry;
};

struct worker {
    struct campaign *campaign;
    unsigned number;
    struct target *target, own_target, twin_target;
    struct executor *executor, *twin;
    struct rivalry *rivalry;
    struct mutator mutator;
    struct lesson *lesson; /* whose grammar the mutator has, if that was learned */
    struct compares compares;
    struct completion completion;
    struct nesting nesting;
    struct failures failures;
    struct validity validity; /* the campaign's, as of this round */

    struct batch batch;
    struct bytes inputs[BATCH_LIMIT];
    struct outcome outcomes[BATCH_LIMIT];
    VEC(struct candidate) candidates;
    struct arena candidate_memory;
    size_t candidate_bytes;
    u32_vec unseen;
    u32_vec untraced; /* parents whose comparisons are yet to be tried */
    uint64_t runs, rejections, compare_runs, rounds;
    uint64_t work_at_last_edge;
    uint64_t validity_due;      /* the count of runs at which to look for a telling edge again */
    uint64_t work;              /* roughly the time that all runs took, in bytes of input */
    unsigned generated_batches; /* with the present grammar */
    harrier_error *err;
};

bool worker_work(struct campaign *campaign, unsigned number, harrier_error *err);
/* Takes in what any job has added to the corpus. */
void worker_catch_up(struct worker *worker);
bool worker_must_stop(const struct worker *worker);
/* Calls `turn` until it has had `share` hundredths of the work, or has no more to do. `due` keeps
 * the account, and starts at 0. */
bool worker_take_turns(struct worker *worker, bool (*turn)(struct worker *), unsigned share,
                       uint64_t *due);

/* How the inputs of a batch are to be treated. */
struct trial {
    bool as_they_are; /* seeds and imports: never repaired, trimmed or left unrun */
    bool stored;
    bool repeated;          /* they have run before, so the limit on runs holds for them too */
    bool all_coverage;      /* not only what is new */
    size_t expected_unseen; /* in trimming, this many new features are no news */
};

/* What a run costs whatever its input, in bytes of input. */
static inline size_t run_overhead(const struct worker *worker) {
    enum { FORK_OVERHEAD = 4000 };
    return exec_facts(worker->executor)->method == METHOD_BATCH ? RUN_OVERHEAD : FORK_OVERHEAD;
}

/* Runs `batch`, and leaves `inputs` and `outcomes`. Runs past the campaign's limit are skipped. */
bool trial_run(struct worker *worker, struct trial trial);

/* For a run of the last trial, with its unseen features. It lasts as long as the candidates. */
struct entry trial_entry(struct worker *worker, size_t index);

/* Hands the failures among the first `count` outcomes, which took `seconds`, to the findings store.
 */
bool failures_examine(struct worker *worker, size_t count, double seconds);
/* Does the slower checks that failures_examine put off, since they need the batch. */
bool failures_follow_up(struct worker *worker);
/* About how many ordinary runs would fit in the time that the failure took. */
uint32_t failures_runs_wasted(const struct worker *worker, const struct outcome *outcome);
bool failures_report(struct worker *worker, const struct suspect *suspect);
/* Runs the input through the second implementation too, if there is one. */
bool failures_check_rival(struct worker *worker, struct bytes input);
bool failures_check_leak(struct worker *worker, struct bytes input);
void failures_free(struct failures *failures);

/* Trims and keeps the waiting candidates. */
bool keep_candidates(struct worker *worker);
