#include "fuzz/sanitize.h"

#include <math.h>

#include "base/hash.h"
#include "fuzz/worker.h"

enum {
    CHECKED_PATHS = 1 << 20,
    /* Of the plain build's deaths at one place. */
    ALWAYS_CHECKED = 8,
    FRAMES_OF_A_DEATH = 4,
    /* Past this, the plain build is no model of the sanitized one. */
    FREE_UNCONFIRMED = 16,
    RUNS_PER_UNCONFIRMED = 200,
    /* The plain build is cut off at this many times the mean run, or its parent's. */
    MEAN_RUNS_ALLOWED = 100,
    PARENT_RUNS_ALLOWED = 4,
};

/* The time that the sanitizer may take, for each unit that the plain build does: for new paths, for
 * the sample, and for runs that were cut off. A bug that needs a value and no new path is found by
 * the sample alone. Each gets up to STALLED_SHARE more as coverage stalls. */
static const double PATH_SHARE = 0.5, SAMPLE_SHARE = 0.15, SLOW_SHARE = 0.05, STALLED_SHARE = 3;
/* While coverage climbs they get this part of that, since the many inputs that are kept are
 * checked. */
static const double CLIMBING = 0.15;
static const double YOUNG_SECONDS = 8, YOUNG_SHARE = 0.15;
static const double MOST_SLOW_CREDIT = 2e9;
static const double LEAST_TIMEOUT = 0.01;
static const double MOST_CREDIT = 1e8, MOST_DEBT = 1e9, REMEMBERED_NANOSECONDS = 1e9;

static void give_up_plain(struct worker *worker, const char *why) {
    if (!atomic_exchange(&worker->campaign->plain_is_unfit, true))
        notice(worker->campaign->options.notices,
               "going on with the sanitized build alone, which is slower: %s", why);
}

void sanitizing_open(struct worker *worker) {
    struct campaign *campaign = worker->campaign;
    struct sanitizing *sanitizing = &worker->sanitizing;
    worker->explorer = worker->executor;
    if (!campaign->explores_plain) return;
    sanitizing->plain_target = *campaign->options.target;
    sanitizing->plain_target.notices = (struct notices){0};
    sanitizing->checked_paths = mem_new(CHECKED_PATHS, sizeof *sanitizing->checked_paths);
    sanitizing->path_credit = MOST_CREDIT;
    sanitizing->slow_credit = MOST_CREDIT;
    struct exec_options options = {.build = BUILD_PLAIN, .deadline = campaign_deadline(campaign)};
    harrier_error err;
    struct executor *plain = exec_open(&sanitizing->plain_target, options, &err);
    if (plain)
        worker->explorer = plain;
    else if (!deadline_due(options.deadline))
        give_up_plain(worker, "without the sanitizer it does not start");
}

void sanitizing_set_timeout(struct worker *worker, const struct trial *trial) {
    struct sanitizing *sanitizing = &worker->sanitizing;
    double given = worker->campaign->options.target->timeout;
    sanitizing->plain_target.timeout = given;
    if (trial->as_they_are || trial->patient || worker->explorer == worker->executor) return;
    double limit = fmax(LEAST_TIMEOUT, MEAN_RUNS_ALLOWED * sanitizing->plain_seconds /
                                           (double)(sanitizing->plain_runs + 1));
    for (size_t i = 0; i < worker->batch.count; i++) {
        uint32_t parent = worker->batch.lineages[i].parent;
        if (parent != NONE)
            limit = fmax(limit, PARENT_RUNS_ALLOWED * 1e-9 *
                                    queue_entry(&worker->queue, parent)->nanoseconds);
    }
    if (limit < given) sanitizing->plain_target.timeout = limit;
}

void sanitizing_close(struct worker *worker) {
    struct sanitizing *sanitizing = &worker->sanitizing;
    if (worker->explorer != worker->executor) exec_close(worker->explorer);
    free(sanitizing->checked_paths);
    history_free(&sanitizing->history);
    table_free(&sanitizing->deaths);
    table_free(&sanitizing->failing_features);
    table_free(&sanitizing->checked_features);
    vec_free(&sanitizing->inputs);
    vec_free(&sanitizing->lineages);
    vec_free(&sanitizing->verdicts);
    buf_free(&sanitizing->data);
    buf_free(&sanitizing->slow_input);
    for (size_t i = 0; i < MOST_HELD; i++) buf_free(&sanitizing->held[i]);
}

/* Running the sanitized build */

static bool run_batch(struct worker *worker) {
    struct batch *batch = &worker->batch;
    for (size_t i = 0; i < batch->count; i++) worker->inputs[i] = batch_input(batch, i);
    double started = clock_now();
    if (!exec_run(worker->executor, worker->inputs, batch->count, (struct exec_request){0},
                  worker->outcomes, worker->err))
        return false;
    worker_charge(worker, batch->count, batch->data.size);
    for (size_t i = 0; i < batch->count; i++)
        vec_push(&worker->sanitizing.verdicts, worker->outcomes[i]);
    return failures_examine(worker, batch->count, clock_now() - started);
}

struct trial_state {
    struct batch batch;
    struct bytes inputs[LARGEST_BATCH];
    struct outcome outcomes[LARGEST_BATCH];
};

static void copy_trial(struct batch *batch, struct bytes *inputs, struct outcome *outcomes,
                       const struct batch *from, const struct bytes *from_inputs,
                       const struct outcome *from_outcomes) {
    size_t count = batch->count = from->count;
    batch->data = from->data;
    batch->capacity = from->capacity;
    memcpy(batch->ends, from->ends, count * sizeof *from->ends);
    memcpy(batch->lineages, from->lineages, count * sizeof *from->lineages);
    memcpy(inputs, from_inputs, count * sizeof *inputs);
    memcpy(outcomes, from_outcomes, count * sizeof *outcomes);
}

/* Runs `inputs`. It comes in the middle of another stage's trial, which it leaves as it was. */
static bool step(struct worker *worker, void *state) {
    struct trial_state *saved = state;
    struct sanitizing *sanitizing = &worker->sanitizing;
    copy_trial(&saved->batch, saved->inputs, saved->outcomes, &worker->batch, worker->inputs,
               worker->outcomes);
    worker->batch.data = sanitizing->data;
    worker->batch.capacity = LARGEST_BATCH;
    bool ok = true;
    for (size_t i = 0; ok && i < sanitizing->inputs.count; ok = run_batch(worker))
        for (batch_clear(&worker->batch);
             i < sanitizing->inputs.count && !batch_is_full(&worker->batch); i++)
            batch_add(&worker->batch, sanitizing->inputs.items[i], sanitizing->lineages.items[i]);
    sanitizing->data = worker->batch.data;
    copy_trial(&worker->batch, worker->inputs, worker->outcomes, &saved->batch, saved->inputs,
               saved->outcomes);
    return ok;
}

const struct stage sanitize_stage = {.name = "sanitize",
                                     .timing = ON_DEMAND,
                                     .step = step,
                                     .state_size = sizeof(struct trial_state)};

static void enlist(struct sanitizing *sanitizing, struct bytes input, struct lineage lineage) {
    vec_push(&sanitizing->inputs, input);
    vec_push(&sanitizing->lineages, lineage);
}

/* Leaves `verdicts`, and adds the nanoseconds that it took to `spent`. */
static bool run_enlisted(struct worker *worker, double *spent) {
    struct sanitizing *sanitizing = &worker->sanitizing;
    double started = clock_now();
    sanitizing->verdicts.count = 0;
    bool ok = !sanitizing->inputs.count || scheduler_call(worker, &sanitize_stage);
    sanitizing->inputs.count = sanitizing->lineages.count = 0;
    double nanoseconds = (clock_now() - started) * 1e9;
    *spent += nanoseconds;
    return ok;
}

static void note_failing(struct worker *worker, bool valid, const uint32_t *features,
                         size_t count) {
    worker_list_unseen(worker, valid, features, count);
    vec_each (feature, &worker->unseen) table_add(&worker->sanitizing.failing_features, *feature);
}

/* A feature that only inputs with a known bug have stays unseen, and would come back for ever. */
static bool has_fresh_feature(struct worker *worker, bool valid, const uint32_t *features,
                              size_t count) {
    worker_list_unseen(worker, valid, features, count);
    bool fresh = false;
    vec_each (feature, &worker->unseen)
        fresh |= table_get(&worker->sanitizing.failing_features, *feature) == NONE;
    return fresh;
}

bool sanitize_candidate(struct worker *worker, struct candidate *candidate) {
    const struct entry *entry = &candidate->entry;
    if (candidate->sanitized ||
        !(candidate->flags & REPLACES ||
          has_fresh_feature(worker, entry->valid, entry->features, entry->feature_count)))
        return true;
    enlist(&worker->sanitizing, entry->text, candidate->lineage);
    if (!run_enlisted(worker, &(double){0})) return false;
    const struct outcome *verdict = worker->sanitizing.verdicts.items;
    candidate->sanitized = outcome_is_verdict(verdict) && !verdict->exited;
    candidate->unbalanced = verdict->unbalanced;
    if (!candidate->sanitized)
        note_failing(worker, entry->valid, entry->features, entry->feature_count);
    return true;
}

bool sanitize_inputs(struct worker *worker, const struct bytes *inputs, size_t count) {
    for (size_t i = 0; i < count; i++) enlist(&worker->sanitizing, inputs[i], NO_LINEAGE);
    worker->target->timeout = worker->campaign->options.target->timeout;
    return run_enlisted(worker, &(double){0});
}

/* Choosing what it runs */

static uint32_t *checked_path(const struct sanitizing *sanitizing, const struct outcome *outcome) {
    return &sanitizing->checked_paths[outcome->path % CHECKED_PATHS];
}

static bool has_died(const struct outcome *outcome) {
    return outcome_is_failure(outcome) && outcome->ending != RUN_HUNG;
}

static void earn(struct worker *worker, double seconds) {
    struct sanitizing *sanitizing = &worker->sanitizing;
    double more = STALLED_SHARE * pow(worker_stall(worker), 2), nanoseconds = seconds * 1e9;
    if (worker_is_climbing(worker)) nanoseconds *= CLIMBING;
    sanitizing->path_credit =
        fmin(MOST_CREDIT, sanitizing->path_credit + nanoseconds * (PATH_SHARE + more));
    sanitizing->sample_credit =
        fmin(MOST_CREDIT, sanitizing->sample_credit + nanoseconds * (SAMPLE_SHARE + more));
    sanitizing->slow_credit =
        fmin(MOST_SLOW_CREDIT, sanitizing->slow_credit + nanoseconds * (SLOW_SHARE + more));
}

/* Counts one more of `key`. True for the first few, and then ever more rarely. */
static bool is_seldom(struct table *counts, uint64_t key) {
    uint32_t count = table_get(counts, key) + 1; /* NONE becomes 0 */
    table_put(counts, key, count);
    return count < ALWAYS_CHECKED || !(count & (count - 1));
}

static uint64_t hash_of_death(const struct outcome *outcome) {
    const struct raw_stack *stack = &outcome->detail->stack;
    uint64_t hash = outcome->signal;
    for (size_t i = 0; i < min_size(stack->count, FRAMES_OF_A_DEATH); i++)
        hash = hash_mix(hash, stack->frames[i]);
    return hash;
}

/* A count that no run has had may be one too many for a buffer, and its input may never be kept. */
static bool is_first_with_a_feature(struct worker *worker, const struct outcome *outcome) {
    if (!outcome->feature_count) return false;
    worker_list_unseen(worker, false, outcome->features, outcome->feature_count);
    bool is_first = false;
    vec_each (feature, &worker->unseen)
        is_first |= table_add(&worker->sanitizing.checked_features, *feature);
    return is_first;
}

static bool must_check(struct worker *worker, const struct outcome *outcome,
                       const struct trial *trial) {
    if (!trial->stored && (is_first_with_a_feature(worker, outcome) || trial->as_they_are))
        return true;
    return has_died(outcome) && is_seldom(&worker->sanitizing.deaths, hash_of_death(outcome));
}

/* Marks the runs to be checked, and returns how long they took. */
static double choose(struct worker *worker, size_t count, const struct trial *trial, bool *chosen) {
    const struct sanitizing *sanitizing = &worker->sanitizing;
    double slowdown = (sanitizing->sanitized_nanoseconds + 1) / (sanitizing->plain_nanoseconds + 1),
           taken = 0;
    size_t first = rng_below(&worker->rng, count);
    for (size_t pass = 0; pass < 2; pass++) {
        double credit = (pass ? sanitizing->sample_credit : sanitizing->path_credit) / slowdown;
        for (size_t n = 0; n < count && (!pass || taken < credit); n++) {
            size_t i = first + n < count ? first + n : first + n - count;
            const struct outcome *outcome = &worker->outcomes[i];
            if (chosen[i] || !(outcome_is_verdict(outcome) || has_died(outcome))) continue;
            chosen[i] = pass || must_check(worker, outcome, trial) ||
                        (taken < credit && *checked_path(sanitizing, outcome) != outcome->path);
            if (!chosen[i]) continue;
            *checked_path(sanitizing, outcome) = outcome->path;
            taken += run_nanoseconds(worker, i);
        }
    }
    return taken;
}

/* What the plain build alone showed */

/* An earlier input may have corrupted the heap, or have set the scene. */
static bool replay_history(struct worker *worker, size_t index) {
    struct sanitizing *sanitizing = &worker->sanitizing;
    uint64_t count = ++sanitizing->unconfirmed;
    if (count > FREE_UNCONFIRMED + worker->runs / RUNS_PER_UNCONFIRMED)
        give_up_plain(worker, "without the sanitizer it fails where it otherwise does not");
    if (count > FREE_UNCONFIRMED && count & (count - 1)) return true;
    history_list(&sanitizing->history);
    vec_each (input, &sanitizing->history.listed) enlist(sanitizing, *input, NO_LINEAGE);
    enlist(sanitizing, worker->inputs[index], NO_LINEAGE);
    return run_enlisted(worker, &(double){0});
}

/* Confirming a hang takes seconds, in which a young campaign would find most of its crashes. */
static bool is_too_young_for_hangs(const struct worker *worker) {
    const struct campaign *campaign = worker->campaign;
    double age = clock_now() - campaign->started, end = campaign->options.deadline.at;
    return age < YOUNG_SECONDS && worker_is_climbing(worker) && !campaign->options.runs &&
           (end <= 0 || age < (end - campaign->started) * YOUNG_SHARE);
}

/* The sanitized build says whether it hangs. If it is merely slow, it gets another run. */
static bool check_cut_off(struct worker *worker, size_t index) {
    struct sanitizing *sanitizing = &worker->sanitizing;
    double limit = sanitizing->plain_target.timeout, spent = 0;
    bool was_full = limit >= worker->campaign->options.target->timeout;
    struct lineage lineage = worker->batch.lineages[index];
    worker->outcomes[index].nanoseconds = (uint32_t)fmin(limit * 1e9, UINT32_MAX);
    worker->failures.runs_wasted += failures_runs_wasted(worker, &worker->outcomes[index]);
    if (!was_full && is_too_young_for_hangs(worker)) {
        if (sanitizing->held_count < MOST_HELD)
            buf_set(&sanitizing->held[sanitizing->held_count++], worker->inputs[index]);
        return true;
    }
    if (sanitizing->slow_credit <= 0 && !was_full) return true;
    enlist(sanitizing, worker->inputs[index], lineage);
    if (!run_enlisted(worker, &spent)) return false;
    sanitizing->slow_credit -= spent;
    if (!outcome_is_verdict(sanitizing->verdicts.items)) return true;
    if (spent < limit * 1e9 / 2) return replay_history(worker, index);
    sanitizing->slow_credit -= spent;
    if (!was_full) buf_set(&sanitizing->slow_input, worker->inputs[index]);
    return true;
}

static bool follow_up(struct worker *worker, size_t count, const bool *died,
                      const bool *unconfirmed) {
    struct history *history = &worker->sanitizing.history;
    bool lives_on = exec_facts(worker->explorer)->method == METHOD_BATCH;
    size_t recorded = 0;
    for (size_t i = 0; i < count; i++) {
        if (!died[i]) continue;
        if (lives_on) history_add(history, &worker->batch, recorded, i);
        if (unconfirmed[i] &&
            !(worker->outcomes[i].ending == RUN_HUNG ? check_cut_off : replay_history)(worker, i))
            return false;
        history_clear(history);
        recorded = i + 1;
    }
    if (lives_on) history_add(history, &worker->batch, recorded, count);
    return true;
}

static bool run_slow_input(struct worker *worker, void *state) {
    (void)state;
    struct sanitizing *sanitizing = &worker->sanitizing;
    struct buf *input = &sanitizing->slow_input;
    if (!input->size && sanitizing->held_count && sanitizing->slow_credit > 0 &&
        !is_too_young_for_hangs(worker)) {
        batch_add(&worker->batch, buf_bytes(&sanitizing->held[--sanitizing->held_count]),
                  NO_LINEAGE);
        return worker_run(worker, (struct trial){0});
    }
    if (!input->size) return true;
    batch_add(&worker->batch, buf_bytes(input), NO_LINEAGE);
    input->size = 0;
    return worker_run(worker, (struct trial){.patient = true});
}

const struct stage slow_stage = {.name = "slow", .timing = EVERY_ROUND, .step = run_slow_input};

static void take_verdict(struct worker *worker, struct outcome *outcome,
                         const struct outcome *verdict) {
    outcome->unbalanced = verdict->unbalanced;
    if (outcome_is_verdict(verdict) && !verdict->exited) return;
    note_failing(worker, outcome_is_valid(outcome, worker->validity), outcome->features,
                 outcome->feature_count);
    outcome->ending = verdict->ending;
    outcome->exited = verdict->exited;
}

static bool check_chosen(struct worker *worker, size_t count, const struct trial *trial,
                         bool *chosen) {
    struct sanitizing *sanitizing = &worker->sanitizing;
    double taken = choose(worker, count, trial, chosen), spent = 0;
    for (size_t i = 0; i < count; i++)
        if (chosen[i]) enlist(sanitizing, worker->inputs[i], worker->batch.lineages[i]);
    if (!run_enlisted(worker, &spent)) return false;
    double fading = sanitizing->sanitized_nanoseconds > REMEMBERED_NANOSECONDS ? 0.5 : 1;
    sanitizing->plain_nanoseconds = fading * sanitizing->plain_nanoseconds + taken;
    sanitizing->sanitized_nanoseconds = fading * sanitizing->sanitized_nanoseconds + spent;
    sanitizing->path_credit = fmax(sanitizing->path_credit - spent, -MOST_DEBT);
    sanitizing->sample_credit = fmax(sanitizing->sample_credit - spent, -MOST_CREDIT);
    return true;
}

bool sanitize_batch(struct worker *worker, size_t count, double seconds,
                    const struct trial *trial) {
    bool *chosen = memset(worker->sanitizing.chosen, 0, count);
    bool died[LARGEST_BATCH], unconfirmed[LARGEST_BATCH];
    if (!trial->stored) earn(worker, seconds);
    if (!check_chosen(worker, count, trial, chosen)) return false;
    const struct outcome *verdict = worker->sanitizing.verdicts.items;
    for (size_t i = 0; i < count; i++) {
        struct outcome *outcome = &worker->outcomes[i];
        died[i] = outcome_is_failure(outcome);
        unconfirmed[i] =
            chosen[i] ? died[i] && outcome_is_verdict(verdict) && !outcome_is_failure(verdict)
                      : outcome->ending == RUN_HUNG;
        if (chosen[i])
            take_verdict(worker, outcome, verdict++);
        else if (has_died(outcome))
            worker_blame(worker, worker->batch.lineages[i], failures_runs_wasted(worker, outcome));
    }
    if (!memchr(died, true, count)) {
        worker->sanitizing.plain_seconds += seconds;
        worker->sanitizing.plain_runs += count;
    }
    return follow_up(worker, count, died, unconfirmed);
}
