/* Runs a batch, and sorts its outcomes into failures, candidates for the corpus, and the rest. */
#include <ctype.h>

#include "fuzz/worker.h"

/* Past this, what trimming finds by the way is dropped, so that large inputs cannot pile up. */
enum { CANDIDATE_BYTES_ENOUGH = 16 << 20 };

static void list_inputs(struct worker *worker) {
    for (size_t i = 0; i < worker->batch.count; i++)
        worker->inputs[i] = batch_input(&worker->batch, i);
}

/* Makes a whole input of each mutant. */
static void complete(struct worker *worker, const struct framing *framing) {
    struct batch *made = &worker->batch;
    struct buf whole = worker->spare_data;
    whole.size = 0;
    for (size_t i = 0, start = 0; i < made->count; i++) {
        struct bytes mutant = bytes_slice(buf_bytes(&made->data), start, made->ends[i]);
        start = made->ends[i];
        if (framing) {
            /* A message that was made from nothing goes into any parent. */
            struct lineage place = made->lineages[i];
            if (place.parent == NONE) place = worker_pick_donor(worker).lineage;
            worker->message.size = 0;
            worker_complete(worker, mutant, &made->lineages[i], &worker->message);
            framing->replace(queue_entry(&worker->queue, place.parent)->text,
                             (struct range){place.start, place.end}, buf_bytes(&worker->message),
                             &whole);
        } else {
            worker_complete(worker, mutant, &made->lineages[i], &whole);
        }
        made->ends[i] = (uint32_t)whole.size;
    }
    worker->spare_data = made->data;
    made->data = whole;
}

/* Replaces each input with what the target's harrier_fixup makes of it. */
static void make_ascii(struct buf *inputs) {
    for (uint8_t *byte = inputs->data; byte && byte < inputs->data + inputs->size; byte++) {
        *byte &= 0x7f;
        if (!isprint(*byte) && !isspace(*byte)) *byte = ' ';
    }
}

static bool fix_up(struct worker *worker) {
    struct batch *batch = &worker->batch;
    struct transform transform = {.kind = TRANSFORM_FIX_UP, .max_size = worker->max_length};
    size_t count = batch->count;
    list_inputs(worker);
    if (!exec_transform(worker->explorer, transform, worker->inputs, count, worker->err))
        return false;
    batch_clear(batch);
    for (size_t i = 0; i < count; i++) batch_add(batch, worker->inputs[i], batch->lineages[i]);
    return true;
}

size_t campaign_claim_runs(struct campaign *campaign, size_t wanted, bool regardless) {
    uint64_t limit = campaign->options.runs, before = atomic_fetch_add(&campaign->runs, wanted);
    if (!limit || regardless || before + wanted <= limit) return wanted;
    size_t allowed = before < limit ? limit - before : 0;
    campaign->runs -= wanted - allowed;
    return allowed;
}

struct entry trial_entry(struct worker *worker, size_t index) {
    const struct outcome *outcome = &worker->outcomes[index];
    struct arena *memory = &worker->candidate_memory;
    size_t feature_bytes = outcome->feature_count * sizeof *outcome->features;
    worker->candidate_bytes += worker->inputs[index].size + feature_bytes;
    return (struct entry){
        .text = arena_bytes(memory, worker->inputs[index]),
        .features = arena_copy(memory, outcome->features, feature_bytes),
        .feature_count = outcome->feature_count,
        .cost = input_cost(worker->inputs[index].size, outcome->features, outcome->feature_count),
        .nanoseconds = outcome->nanoseconds ? run_nanoseconds(worker, index) : 0,
        .accepted = outcome->ending == RUN_ACCEPTED,
        .valid = outcome_is_valid(outcome, worker->validity),
    };
}

static void add_candidate(struct worker *worker, size_t index, struct trial trial) {
    const struct outcome *outcome = &worker->outcomes[index];
    worker_list_unseen(worker, outcome_is_valid(outcome, worker->validity), outcome->features,
                       outcome->feature_count);
    if (worker->unseen.count <= trial.expected_unseen && !worker->campaign->blind) return;
    if (trial.expected_unseen && worker->candidate_bytes > CANDIDATE_BYTES_ENOUGH) return;
    unsigned flags =
        (trial.stored ? ALREADY_STORED : 0U) | (worker->campaign->blind ? KEEP_ANYWAY : 0U);
    vec_push(
        &worker->candidates,
        (struct candidate){trial_entry(worker, index), worker->batch.lineages[index],
                           worker->scheduler.running, flags,
                           trial.as_they_are || (trial.more_features && trial.more_features->count),
                           outcome->unbalanced, trial.stored || trial_was_sanitized(worker, index),
                           trial.stored && trial.repeated});
}

static void charge_lineage(struct worker *worker, size_t index) {
    const struct lineage *lineage = &worker->batch.lineages[index];
    bool is_timed = worker->outcomes[index].nanoseconds;
    uint64_t nanoseconds = is_timed
                               ? run_nanoseconds(worker, index)
                               : (RUN_OVERHEAD + worker->inputs[index].size) * NANOSECONDS_PER_BYTE;
    if (lineage->arm) lineage->arm->cost += nanoseconds;
    if (lineage->parent == NONE || !is_timed) return;
    struct parent *parent = &worker->queue.parents.items[lineage->parent];
    parent->timed_mutants++;
    parent->nanoseconds += nanoseconds;
}

static void sort_outcomes(struct worker *worker, size_t count, struct trial trial) {
    struct campaign *campaign = worker->campaign;
    bool keep_all = campaign->blind && trial.as_they_are;
    size_t accepted = 0, skipped = 0;
    for (size_t i = 0; i < count; i++) {
        const struct outcome *outcome = &worker->outcomes[i];
        accepted += outcome->ending == RUN_ACCEPTED && !outcome->fails_edge;
        worker->rejections += outcome->ending == RUN_REJECTED;
        skipped += outcome->ending == RUN_SKIPPED;
        charge_lineage(worker, i);
        if ((outcome->feature_count || keep_all) && outcome_is_verdict(outcome) &&
            (!outcome->discard || campaign->options.keeps_discarded) && !outcome->exited)
            add_candidate(worker, i, trial);
    }
    campaign->accepted += accepted;
    if (skipped) campaign->runs -= skipped;
    worker->runs += count - skipped;
    worker_charge(worker, count - skipped, worker->batch.data.size);
}

static void add_features(struct worker *worker, const u32_vec *more) {
    struct outcome *outcome = &worker->outcomes[0];
    u32_vec *all = &worker->joined_features;
    all->count = 0;
    for (uint32_t i = 0; i < outcome->feature_count; i++) vec_push(all, outcome->features[i]);
    vec_each (feature, more) vec_push(all, *feature);
    outcome->features = all->items;
    outcome->feature_count = (uint32_t)all->count;
}

bool trial_run(struct worker *worker, struct trial trial) {
    struct batch *batch = &worker->batch;
    const struct framing *framing = worker->campaign->options.framing;
    if (!batch->count) return true;
    if (!trial.as_they_are && (framing ? !trial.framed : worker->structures.made))
        complete(worker, framing);
    if (worker->campaign->options.only_ascii && !trial.as_they_are) make_ascii(&batch->data);
    if (exec_facts(worker->executor)->fix_up && !trial.as_they_are && !fix_up(worker)) return false;
    list_inputs(worker);
    size_t count =
        campaign_claim_runs(worker->campaign, batch->count, trial.as_they_are && !trial.repeated);
    struct exec_request request = {
        .coverage = trial.all_coverage || trial.more_features ? COVERAGE_ALL : COVERAGE_NEW,
        .validity = worker->validity};
    /* A seed gets its full time even when hangs are being cut short. */
    if (trial.as_they_are) worker->target->timeout = worker->campaign->options.target->timeout;
    sanitizing_set_timeout(worker, &trial);
    double started = clock_now();
    request.path = worker->explorer != worker->executor;
    request.time = !worker->campaign->replays && !worker_is_quick(worker);
    request.until_death = worker->campaign->options.failure_first && !trial.as_they_are;
    if (!exec_run(worker->explorer, worker->inputs, count, request, worker->outcomes, worker->err))
        return false;
    for (size_t i = count; i < batch->count; i++)
        worker->outcomes[i] = (struct outcome){.ending = RUN_SKIPPED};
    double seconds = clock_now() - started;
    if (worker->explorer != worker->executor ? !sanitize_batch(worker, count, seconds, &trial)
                                             : !failures_examine(worker, count, seconds))
        return false;
    if (trial.more_features && count) add_features(worker, trial.more_features);
    sort_outcomes(worker, count, trial);
    return true;
}

bool worker_keep(struct worker *worker) {
    bool ok = !worker->candidates.count || scheduler_call(worker, &trim_stage);
    batch_clear(&worker->batch);
    return ok;
}

/* An edge is often first reached by an input that both reject, so kept inputs alone would miss
 * much. */
static bool sample_for_differential(struct worker *worker) {
    size_t count = worker->differential ? worker->batch.count : 0,
           first = count ? rng_below(&worker->rng, count) : 0;
    for (size_t i = 0; i < count; i++) {
        size_t index = (first + i) % count;
        if (worker->outcomes[index].ending == RUN_ACCEPTED)
            return failures_check_differential(worker, worker->inputs[index]);
    }
    return true;
}

bool worker_run(struct worker *worker, struct trial trial) {
    return trial_run(worker, trial) && sample_for_differential(worker) && worker_keep(worker);
}
