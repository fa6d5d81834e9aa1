/* Studying the constructs of a language, and nesting them; see constructs.h. */
#include "fuzz/constructs.h"
#include "fuzz/worker.h"

enum {
    /* Before this many runs there are too few valid inputs. */
    FIRST_RUNS = 3000,
    /* Nests find bugs rather than edges, so they get more as coverage levels off and then stalls,
     * and most where a sanitizer is there to show the bugs. The other stages have some 200. */
    NEST_SHARE = 25,
    LEVEL_NEST_SHARE = 45,
    SANITIZED_FACTOR = 2,
    STALLED_FACTOR = 3,
    /* For each piece, so that weighing them takes a fiftieth of the time. */
    WORK_PER_WEIGHING = 24000,
    /* A crash counts against its pieces as fewer invalid inputs than it cost, since other bugs may
     * need the same pieces. */
    WASTED_RUNS_PER_TRY = 16,
};

static const double STALLED = 0.125;

/* The state of both stages is the first one's. */
struct nesting {
    struct constructs constructs;
    size_t parents_offered;
    uint64_t weighing_due;
};

struct questioning {
    struct worker *worker;
    bool ok;
};

static bool run_questions(void *context, bool *valid) {
    struct questioning *questioning = context;
    struct worker *worker = questioning->worker;
    questioning->ok = trial_run(worker, (struct trial){0});
    for (size_t i = 0; questioning->ok && i < worker->batch.count; i++)
        valid[i] = outcome_is_valid(&worker->outcomes[i], worker->validity);
    questioning->ok = questioning->ok && worker_keep(worker);
    return questioning->ok && !worker_must_stop(worker);
}

static bool study(struct worker *worker, void *state) {
    struct nesting *nesting = state;
    if (worker->runs < FIRST_RUNS) return true;
    const struct queue *queue = &worker->queue;
    while (nesting->parents_offered < queue->parents.count) {
        const struct entry *entry = queue->parents.items[nesting->parents_offered++].entry;
        if (entry->valid) constructs_offer(&nesting->constructs, entry->text, entry->new_edges);
    }
    struct questioning questioning = {worker, true};
    struct construct_test judge = {run_questions, &questioning, &worker->batch, worker->max_length};
    uint32_t sample = constructs_next_sample(&nesting->constructs, &worker->keywords);
    if (sample != NONE) constructs_study(&nesting->constructs, sample, judge, &worker->rng);
    return questioning.ok;
}

static bool run_nests(struct worker *worker, void *state) {
    (void)state;
    struct nesting *nesting = worker->scheduler.states[STAGE_INDEX_study];
    struct constructs *constructs = &nesting->constructs;
    if (worker->work >= nesting->weighing_due) {
        constructs_weigh(constructs, &worker->keywords);
        nesting->weighing_due = worker->work + constructs->shelved.count * WORK_PER_WEIGHING;
    }
    nests_fill(constructs, worker);
    if (!worker->batch.count) return true;
    if (!trial_run(worker, (struct trial){0})) return false;
    for (size_t i = 0; i < worker->batch.count && worker->outcomes[i].ending != RUN_SKIPPED; i++) {
        const struct outcome *outcome = &worker->outcomes[i];
        uint32_t wasted = outcome_is_verdict(outcome) ? 0 : failures_runs_wasted(worker, outcome);
        nests_credit(constructs, i, outcome_is_valid(outcome, worker->validity),
                     1 + wasted / WASTED_RUNS_PER_TRY);
    }
    return worker_keep(worker);
}

static float nest_share(const struct worker *worker) {
    bool is_stalled = worker_stall(worker) >= STALLED;
    if (worker_is_climbing(worker) && !is_stalled) return NEST_SHARE;
    return (float)(LEVEL_NEST_SHARE * (is_stalled ? STALLED_FACTOR : 1) *
                   (exec_facts(worker->executor)->sanitized ? SANITIZED_FACTOR : 1));
}

static void release(void *state) {
    struct nesting *nesting = state;
    constructs_free(&nesting->constructs);
}

const struct stage study_stage = {.name = "study",
                                  .needs = NEEDS_VALIDITY | NEEDS_TEXT | NEEDS_GENERATION |
                                           NEEDS_NO_FRAMING,
                                  .timing = BY_SHARE,
                                  .share = 16,
                                  .step = study,
                                  .state_size = sizeof(struct nesting),
                                  .release = release};

const struct stage nests_stage = {.name = "nests",
                                  .needs = NEEDS_VALIDITY | NEEDS_TEXT | NEEDS_GENERATION |
                                           NEEDS_NO_FRAMING,
                                  .timing = BY_SHARE,
                                  .varying_share = nest_share,
                                  .step = run_nests};
