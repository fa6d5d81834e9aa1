/* Decides which candidates are worth keeping, and trims, checks and keeps those. */
#include "fuzz/trim.h"

enum {
    /* Trimming is hurried while it has taken more than this part of the work. */
    WORK_PER_TRIMMING = 10,
    /* Inputs that show new counts alone may take this part of the work, beyond a first allowance.
     * In a slow target they would take most of it. The rest are dropped, and can come again. */
    WORK_PER_COUNT_WORK = 16,
    FIRST_COUNT_WORK = 100000000,
};

/* The work that has gone into trimming, and into keeping inputs for their counts. */
struct keeping {
    uint64_t trim_work, count_work;
    u32_vec new_edges;
};

/* Sets `sanitized` if what is left may be kept. */
static bool trim_and_check(struct worker *worker, struct keeping *keeping,
                           struct candidate *candidate, bool *whole_unbalanced) {
    const struct entry *entry = &candidate->entry;
    bool may_trim = !candidate->as_it_is && !worker_must_stop(worker);
    bool hurried = keeping->trim_work > worker->work / WORK_PER_TRIMMING;
    /* Trimming may cut what only the sanitizer objects to. */
    if (!sanitize_candidate(worker, candidate)) return false;
    *whole_unbalanced = candidate->unbalanced;
    if (!may_trim || !candidate->sanitized) return true;
    struct candidate whole = *candidate;
    worker_list_unseen(worker, entry->valid, entry->features, entry->feature_count);
    uint64_t started = scheduler_work_now(worker);
    if (!trim_candidate(worker, candidate, hurried)) return false;
    keeping->trim_work += scheduler_work_now(worker) - started;
    if (!sanitize_candidate(worker, candidate)) return false;
    if (!candidate->sanitized) *candidate = whole;
    return true;
}

static void announce(const struct campaign *campaign, const struct entry *kept) {
    if (campaign->sync) sync_offer(campaign->sync, digest_of(kept->text));
    if (campaign->options.on_kept) campaign->options.on_kept(campaign->options.context, kept);
}

static bool keep(struct worker *worker, struct keeping *keeping, struct candidate candidate) {
    struct campaign *campaign = worker->campaign;
    struct entry *entry = &candidate.entry;
    struct bytes untrimmed = entry->text;
    bool whole_unbalanced;
    if (!trim_and_check(worker, keeping, &candidate, &whole_unbalanced)) return false;
    if (!candidate.sanitized) return true;
    const struct entry *kept;
    if (!corpus_offer(campaign->corpus, entry, candidate.flags, &kept, worker->err)) return false;
    if (!kept) return true;
    if (!(candidate.flags & ALREADY_STORED)) announce(campaign, kept);
    if (candidate.was_kept) return true;
    worker_reward(worker, &candidate, kept);
    /* Trimming knows nothing of the other implementation, and may have cut what troubles it. */
    if (!failures_check_differential(worker, kept->text)) return false;
    if (untrimmed.size > kept->text.size && !failures_check_differential(worker, untrimmed))
        return false;
    return failures_check_leak(worker, kept->text, candidate.unbalanced) &&
           (!whole_unbalanced || untrimmed.size == kept->text.size ||
            failures_check_leak(worker, untrimmed, true));
}

static bool keep_if_worthwhile(struct worker *worker, struct keeping *keeping,
                               struct candidate candidate) {
    const struct entry *entry = &candidate.entry;
    /* An earlier candidate, or another job, may have got there first. */
    worker_catch_up(worker);
    worker_list_unseen(worker, entry->valid, entry->features, entry->feature_count);
    if (!worker->unseen.count && !(candidate.flags & (KEEP_ANYWAY | REPLACES))) return true;
    struct entry unseen = {.features = worker->unseen.items,
                           .feature_count = (uint32_t)worker->unseen.count,
                           .valid = entry->valid};
    keeping->new_edges.count = 0;
    corpus_list_new_edges(worker->campaign->corpus, &unseen, &keeping->new_edges);
    if (keeping->new_edges.count || candidate.as_it_is) return keep(worker, keeping, candidate);
    uint64_t started = scheduler_work_now(worker),
             allowed = FIRST_COUNT_WORK + started / WORK_PER_COUNT_WORK;
    /* Those that fail come last. */
    if (worker->validity.test && !entry->valid && !worker_is_binary(worker)) allowed /= 4;
    if (keeping->count_work > allowed) return true;
    bool ok = keep(worker, keeping, candidate);
    keeping->count_work += scheduler_work_now(worker) - started;
    return ok;
}

static int compare_candidates(const void *first, const void *second) {
    return bytes_compare_by_size(&((const struct candidate *)first)->entry.text,
                                 &((const struct candidate *)second)->entry.text);
}

static bool step(struct worker *worker, void *state) {
    vec_sort(&worker->candidates, compare_candidates);
    bool ok = true;
    /* Trimming may add more. */
    for (size_t i = 0; ok && i < worker->candidates.count; i++)
        ok = keep_if_worthwhile(worker, state, worker->candidates.items[i]);
    worker_catch_up(worker);
    worker->candidates.count = worker->candidate_bytes = 0;
    arena_reset(&worker->candidate_memory);
    return ok;
}

static void release(void *state) {
    struct keeping *keeping = state;
    vec_free(&keeping->new_edges);
}

const struct stage trim_stage = {.name = "trim",
                                 .timing = ON_DEMAND,
                                 .step = step,
                                 .state_size = sizeof(struct keeping),
                                 .release = release};
