/* Runs a batch, and sorts its outcomes into failures, candidates for the corpus, and the rest. */
#include "fuzz/worker.h"

/* Past this, what trimming finds by the way is dropped, so that large inputs cannot pile up. */
enum { CANDIDATE_BYTES_ENOUGH = 16 << 20 };

/* Replaces each input with what the target's harrier_fixup makes of it. */
static bool fix_up(struct worker *worker) {
    struct batch *batch = &worker->batch;
    struct transform transform = {.kind = TRANSFORM_FIX_UP,
                                  .max_size = worker->campaign->max_length};
    size_t count = batch->count;
    if (!exec_transform(worker->executor, transform, worker->inputs, count, worker->err))
        return false;
    batch_clear(batch);
    for (size_t i = 0; i < count; i++) batch_add(batch, worker->inputs[i], batch->lineages[i]);
    return true;
}

static void list_inputs(struct worker *worker) {
    for (size_t i = 0; i < worker->batch.count; i++)
        worker->inputs[i] = batch_input(&worker->batch, i);
}

size_t campaign_claim_runs(struct campaign *campaign, size_t wanted, bool regardless) {
    uint64_t limit = campaign->options.runs, before = atomic_fetch_add(&campaign->runs, wanted);
    if (!limit || regardless || before + wanted <= limit) return wanted;
    size_t allowed = before < limit ? limit - before : 0;
    campaign->runs -= wanted - allowed;
    return allowed;
}

/* Leaves the features in `unseen`. */
static void list_unseen(struct worker *worker, const struct outcome *outcome) {
    u32_vec *unseen = &worker->unseen;
    vec_reserve(unseen, outcome->feature_count);
    unseen->count = exec_list_unseen(worker->executor, outcome_is_valid(outcome, worker->validity),
                                     outcome->features, outcome->feature_count, unseen->items);
}

struct entry trial_entry(struct worker *worker, size_t index) {
    const struct outcome *outcome = &worker->outcomes[index];
    struct arena *memory = &worker->candidate_memory;
    const u32_vec *unseen = &worker->unseen;
    list_unseen(worker, outcome);
    worker->candidate_bytes += worker->inputs[index].size;
    return (struct entry){
        .text = arena_bytes(memory, worker->inputs[index]),
        .features = arena_copy(memory, unseen->items, unseen->count * sizeof *unseen->items),
        .feature_count = (uint32_t)unseen->count,
        .cost = input_cost(worker->inputs[index].size, outcome->features, outcome->feature_count),
        .accepted = outcome->ending == RUN_ACCEPTED,
        .valid = outcome_is_valid(outcome, worker->validity),
    };
}

static void add_candidate(struct worker *worker, size_t index, struct trial trial) {
    const struct outcome *outcome = &worker->outcomes[index];
    list_unseen(worker, outcome);
    if (worker->unseen.count <= trial.expected_unseen && !worker->campaign->blind) return;
    if (trial.expected_unseen && worker->candidate_bytes > CANDIDATE_BYTES_ENOUGH) return;
    struct entry entry = trial_entry(worker, index);
    unsigned flags =
        (trial.stored ? ALREADY_STORED : 0U) | (worker->campaign->blind ? KEEP_ANYWAY : 0U);
    vec_push(&worker->candidates, (struct candidate){entry, worker->batch.lineages[index], flags,
                                                     trial.as_they_are, outcome->unbalanced});
}

static void sort_outcomes(struct worker *worker, size_t count, struct trial trial) {
    struct campaign *campaign = worker->campaign;
    bool keep_all = campaign->blind && trial.as_they_are;
    size_t accepted = 0, skipped = 0;
    for (size_t i = 0; i < count; i++) {
        const struct outcome *outcome = &worker->outcomes[i];
        accepted += outcome->ending == RUN_ACCEPTED;
        worker->rejections += outcome->ending == RUN_REJECTED;
        skipped += outcome->ending == RUN_SKIPPED;
        if ((outcome->feature_count || keep_all) && outcome_is_verdict(outcome) &&
            !outcome->discard && !outcome->exited)
            add_candidate(worker, i, trial);
    }
    campaign->accepted += accepted;
    if (skipped) campaign->runs -= skipped;
    worker->runs += count - skipped;
}

bool trial_run(struct worker *worker, struct trial trial) {
    struct batch *batch = &worker->batch;
    list_inputs(worker);
    if (exec_facts(worker->executor)->fix_up && !trial.as_they_are) {
        if (!fix_up(worker)) return false;
        list_inputs(worker);
    }
    size_t count =
        campaign_claim_runs(worker->campaign, batch->count, trial.as_they_are && !trial.repeated);
    struct exec_request request = {.coverage = trial.all_coverage ? COVERAGE_ALL : COVERAGE_NEW,
                                   .validity = worker->validity};
    /* A seed gets its full time even when hangs are being cut short. */
    if (trial.as_they_are) worker->target->timeout = worker->campaign->options.target->timeout;
    double started = clock_now();
    if (!exec_run(worker->executor, worker->inputs, count, request, worker->outcomes, worker->err))
        return false;
    for (size_t i = count; i < batch->count; i++)
        worker->outcomes[i] = (struct outcome){.ending = RUN_SKIPPED};
    worker->work += count * run_overhead(worker) + batch->data.size;
    sort_outcomes(worker, count, trial);
    return failures_examine(worker, count, clock_now() - started);
}
