/* One job of a campaign, and all that its stages may use. A stage fills the batch and calls
 * worker_run. trial.c runs it and sorts the outcomes, failures.c deals with the runs that went
 * wrong, and stages/trim.c keeps those that showed something new. */
#pragma once

#include "fuzz/campaign.h"
#include "fuzz/dictionary.h"
#include "fuzz/history.h"
#include "fuzz/queue.h"
#include "fuzz/sanitize.h"
#include "fuzz/scheduler.h"
#include "fuzz/trees.h"

/* An input that showed features not yet seen, and waits to be trimmed and kept. */
struct candidate {
    struct entry entry;
    struct lineage lineage;
    size_t stage;   /* that made it */
    unsigned flags; /* for corpus_offer */
    bool as_it_is;  /* not to be trimmed */
    bool unbalanced;
    bool sanitized; /* the given build has run it, and it passed */
    bool was_kept;  /* before it was known to be valid */
};

struct failures {
    struct history history;
    uint64_t unbalanced;
    uint64_t runs_wasted; /* how many would have fitted in the time that failures took */
    uint64_t clean_runs;  /* in batches with no failure */
    double clean_seconds;
    bool met_limit; /* since then, the time limit is shortened */
};

struct structures {
    size_t made, memory, next_evicted;
    bool has_checksums;
    struct deflater deflater;
    struct buf content, packed;
};

struct worker {
    struct campaign *campaign;
    unsigned number;
    harrier_error *err;
    struct target *target, own_target, twin_target;
    /* The given build; the one that coverage comes from, which may be the same; the traced one. */
    struct executor *executor, *explorer, *twin;
    struct sanitizing sanitizing;
    struct differential *differential;
    struct failures failures;
    struct validity validity; /* the campaign's, as of this round */

    /* What inputs are made from. */
    struct rng rng;
    size_t max_length;
    struct queue queue;
    struct dictionary dictionary;
    struct interner keywords; /* the words that the target treats unlike others */
    struct trees trees;
    struct structures structures;
    struct learned_grammar *learned; /* whose grammar `trees` has, if that was learned */

    struct batch batch;
    struct buf spare_data, message;
    struct bytes inputs[LARGEST_BATCH];
    struct outcome outcomes[LARGEST_BATCH];
    VEC(struct candidate) candidates;
    struct arena candidate_memory;
    size_t candidate_bytes;
    struct table seen_in_tables; /* the executor knows the other domains */
    u32_vec unseen, joined_features;

    struct scheduler scheduler;
    uint64_t work, work_at_last_edge; /* see scheduler.h */
    uint64_t runs, rejections, rounds, charges;
    /* `edges` at the last two marks; each mark has about 1.4 times the work of the one before. */
    size_t earlier_edges[2];
    uint64_t next_mark;
    size_t edges, binary_edges; /* the second were first taken by inputs that are not text */
};

bool worker_work(struct campaign *campaign, unsigned number, harrier_error *err);
/* See stages/save.c. */
bool worker_save(struct worker *worker);
void worker_restore(struct worker *worker);
/* Takes in what any job has added to the corpus. */
void worker_catch_up(struct worker *worker);
bool worker_must_stop(const struct worker *worker);
/* The part of the work that has come since the last new edge, from 0 to 1. */
static inline double worker_stall(const struct worker *worker) {
    return (double)(worker->work - worker->work_at_last_edge) / (double)(worker->work + 1);
}
/* Whether the last half of the work has added more than a twentieth to the edges. */
static inline bool worker_is_climbing(const struct worker *worker) {
    return worker->edges > worker->earlier_edges[0] + worker->edges / 20;
}
/* Whether runs take so few nanoseconds that reading the clock for each would slow them. */
static inline bool worker_is_quick(const struct worker *worker) {
    enum { QUICKEST_TIMED = 700 };
    return worker->work < worker->runs * QUICKEST_TIMED;
}
/* Whether it falls to this job to do what need be done only once for the parent. */
static inline bool worker_owns(const struct worker *worker, size_t parent) {
    return parent % worker->campaign->options.jobs == worker->number;
}

static inline bool worker_is_binary(const struct worker *worker) {
    return 4 * worker->binary_edges > worker->edges;
}

/* It lasts until the end of the round. NULL for text, and for a message that is not the last. */
struct structure *worker_structure(struct worker *worker, const struct lineage *of);
void worker_evict_structures(struct worker *worker);
/* Adds the whole input that a mutant with this lineage stands for. */
void worker_complete(struct worker *worker, struct bytes mutant, const struct lineage *lineage,
                     struct buf *out);

/* Text to make mutants of: a kept input or, with a framing, one of its messages. */
struct pick {
    struct bytes text;
    struct lineage lineage; /* for the mutants */
};

enum { MUTANTS_PER_PICK = 16 };

/* Charges the parent for about MUTANTS_PER_PICK mutants. */
struct pick worker_pick(struct worker *worker);
/* The same, free of charge, for text to take parts from. */
struct pick worker_pick_donor(struct worker *worker);
struct pick worker_pick_part(struct worker *worker, uint32_t parent);
/* Gives the pick its structure, so that its mutants are repaired. Now and then the text becomes
 * what the parent has compressed; that lasts until the end of the round. */
struct pick worker_look_inside(struct worker *worker, struct pick pick);

/* What a run in a batch costs whatever its input, in bytes of input. */
enum { RUN_OVERHEAD = 48 };
/* For estimates of work. */
enum { NANOSECONDS_PER_BYTE = 40 };

/* Tells the scheduler of runs that the present stage made other than by trial_run. */
void worker_charge(struct worker *worker, uint64_t runs, uint64_t bytes);
/* What a run costs beside its input, in bytes. */
size_t run_overhead(const struct worker *worker);

/* What a run of the last trial took: measured if that may be, and otherwise estimated. */
uint32_t run_nanoseconds(const struct worker *worker, size_t index);

/* Leaves in `unseen` the features that no entry has; or no valid one, if `valid`. */
void worker_list_unseen(struct worker *worker, bool valid, const uint32_t *features, size_t count);

/* How the inputs of a batch are to be treated. */
struct trial {
    bool as_they_are;  /* seeds and imports: never framed, repaired, trimmed or left unrun */
    bool stored;       /* in OUT/corpus, so the sanitizer has had them, or will; see resume.c */
    bool repeated;     /* they have run before, so the limit on runs holds for them too */
    bool framed;       /* with a framing, they are whole sequences of messages already */
    bool patient;      /* they get the whole time limit */
    bool all_coverage; /* not only what is new */
    const u32_vec *more_features; /* that the one input is known to have; may be NULL */
    size_t expected_unseen;       /* in trimming, this many new features are no news */
};

/* Runs `batch`, and leaves `inputs` and `outcomes`. Failures go to the findings store, and what is
 * new to `candidates`. Runs past the campaign's limit are skipped. */
bool trial_run(struct worker *worker, struct trial trial);
/* Trims and keeps the candidates, and empties the batch. */
bool worker_keep(struct worker *worker);
/* Both. */
bool worker_run(struct worker *worker, struct trial trial);

static inline bool trial_was_sanitized(const struct worker *worker, size_t index) {
    return worker->explorer == worker->executor || worker->sanitizing.chosen[index];
}
/* For a run of the last trial. It lasts as long as the candidates. */
struct entry trial_entry(struct worker *worker, size_t index);

/* Runs each of the seeds that no other job has taken. */
bool worker_run_seeds(struct worker *worker, struct seeds *seeds, bool repeated);
/* To the longest mutant's length, if the user asked for that. */
static inline void seed_cut(const struct worker *worker, struct buf *text) {
    if (worker->campaign->options.cut_seeds) text->size = min_size(text->size, worker->max_length);
}
/* For stored inputs; see stages/resume.c. */
bool resume_must_sanitize(const struct worker *worker, struct bytes text);
void resume_later(struct worker *worker, const struct seed *seed, bool was_run);

/* Hands the failures among the first `count` outcomes, which took `seconds`, to the findings store.
 */
bool failures_examine(struct worker *worker, size_t count, double seconds);
/* About how many ordinary runs would fit in the time that the failure took. */
uint32_t failures_runs_wasted(const struct worker *worker, const struct outcome *outcome);
bool failures_report(struct worker *worker, const struct suspect *suspect);
/* Runs the input through the second implementation too, if there is one. */
bool failures_check_differential(struct worker *worker, struct bytes input);
/* Queues the input for the leak check and the exit handlers. */
bool failures_check_leak(struct worker *worker, struct bytes input, bool unbalanced);
/* The store's on_finding; `context` is the campaign. */
void failures_announce(void *context, const struct finding_summary *summary);
void failures_free(struct failures *failures);

/* Credits whatever made an input that was kept. */
void worker_reward(struct worker *worker, const struct candidate *made, const struct entry *kept);
/* Charges whatever made an input that failed, and so took as long as `runs` others. */
void worker_blame(struct worker *worker, struct lineage lineage, uint32_t runs);
