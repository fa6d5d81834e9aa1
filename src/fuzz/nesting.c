#include "fuzz/nesting.h"

#include "fuzz/worker.h"

enum {
    /* Before this many runs there are too few valid inputs. */
    FIRST_RUNS = 3000,
    /* In hundredths of all the work. Nests find bugs rather than edges, so they get more once
     * a part of it has found no edge, and most where a sanitizer is there to show the bugs. */
    STUDY_SHARE = 15,
    NEST_SHARE = 25,
    STALLED_NEST_SHARE = 35,
    STALLED_SANITIZED_NEST_SHARE = 60,
    STALLED_PART = 8,
    /* For each piece, so that weighing them takes a fiftieth of the time. */
    WORK_PER_WEIGHING = 600,
    /* A crash counts against its pieces as fewer invalid inputs than it cost, since other bugs may
     * need the same pieces. */
    WASTED_RUNS_PER_TRY = 16,
};

struct hearing {
    struct worker *worker;
    bool ok;
};

static bool run_questions(void *context, bool *valid) {
    struct hearing *hearing = context;
    struct worker *worker = hearing->worker;
    hearing->ok = trial_run(worker, (struct trial){0});
    for (size_t i = 0; hearing->ok && i < worker->batch.count; i++)
        valid[i] = outcome_is_valid(&worker->outcomes[i], worker->validity);
    hearing->ok = hearing->ok && keep_candidates(worker);
    return hearing->ok && !worker_must_stop(worker);
}

static bool study(struct worker *worker) {
    struct nesting *nesting = &worker->nesting;
    const struct schedule *schedule = &worker->mutator.schedule;
    while (nesting->parents_offered < schedule->parents.count) {
        const struct entry *entry = schedule->parents.items[nesting->parents_offered++].entry;
        if (entry->valid) constructs_offer(&nesting->constructs, entry->text, entry->new_edges);
    }
    struct hearing hearing = {worker, true};
    struct judge judge = {run_questions, &hearing, &worker->batch, worker->campaign->max_length};
    uint32_t sample = constructs_next_sample(&nesting->constructs, &worker->completion.keywords);
    if (sample != NONE) constructs_study(&nesting->constructs, sample, judge, &worker->mutator.rng);
    return hearing.ok;
}

static bool run_nests(struct worker *worker) {
    struct nesting *nesting = &worker->nesting;
    struct constructs *constructs = &nesting->constructs;
    if (worker->work >= nesting->weighing_due) {
        constructs_weigh(constructs, &worker->completion.keywords);
        nesting->weighing_due = worker->work + constructs->shelved.count * WORK_PER_WEIGHING;
    }
    nests_fill(constructs, &worker->mutator, &worker->batch);
    if (!worker->batch.count) return true;
    if (!trial_run(worker, (struct trial){0})) return false;
    for (size_t i = 0; i < worker->batch.count && worker->outcomes[i].ending != RUN_SKIPPED; i++) {
        const struct outcome *outcome = &worker->outcomes[i];
        uint32_t wasted = outcome_is_verdict(outcome) ? 0 : failures_runs_wasted(worker, outcome);
        nests_credit(constructs, i, outcome_is_valid(outcome, worker->validity),
                     1 + wasted / WASTED_RUNS_PER_TRY);
    }
    bool ok = keep_candidates(worker);
    batch_clear(&worker->batch);
    return ok;
}

static unsigned nest_share(const struct worker *worker) {
    if (worker->work - worker->work_at_last_edge <= worker->work / STALLED_PART) return NEST_SHARE;
    return exec_facts(worker->executor)->sanitized ? STALLED_SANITIZED_NEST_SHARE
                                                   : STALLED_NEST_SHARE;
}

bool nesting_step(struct worker *worker) {
    struct nesting *nesting = &worker->nesting;
    if (worker->validity.test == VALID_NEVER || worker->runs < FIRST_RUNS) return true;
    return worker_take_turns(worker, study, STUDY_SHARE, &nesting->study_due) &&
           worker_take_turns(worker, run_nests, nest_share(worker), &nesting->nests_due);
}
