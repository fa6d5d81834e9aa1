/* What is slow about findings: confirming them, and then minimising each in turn.
 *
 * A campaign gives this a share of its time. So that the work can be written as plain loops and yet
 * stop between any two runs, it has a thread of its own, which runs only while a caller of
 * findings_work waits for it. */
#include <errno.h>
#include <limits.h>
#include <math.h>

#include "base/parallel.h"
#include "finding/store_state.h"

/* Each holds the inputs of its history. */
enum { DOUBT_LIMIT = 64 };
/* A finding's first turn at minimising, if others wait. Each later one is twice as long. */
static const double TURN_SECONDS = 2;
/* After a campaign: how long minimising may go on within the deadline, and confirming past it. */
static const double LAST_MINIMISING_SECONDS = 60, LAST_CONFIRMING_SECONDS = 10;

struct background {
    pthread_t thread;
    pthread_mutex_t lock; /* for all below */
    pthread_cond_t changed;
    bool running; /* it is the thread's turn */
    double until; /* when that ends; 0 if it runs to the end of the work */
    double waited;
    bool ended;
    atomic_bool cancelled;
    bool failed;
    harrier_error error;
};

/* Hands back to the caller of findings_work, if its time is up or there is nothing to do. */
static void take_break(struct background *background, bool idle) {
    pthread_mutex_lock(&background->lock);
    double now = clock_now();
    if (background->until > 0 && (idle || now >= background->until)) {
        background->running = false;
        pthread_cond_broadcast(&background->changed);
        while (!background->running) pthread_cond_wait(&background->changed, &background->lock);
        background->waited += clock_now() - now;
    }
    pthread_mutex_unlock(&background->lock);
}

double examiner_clock(const struct examiner *examiner) {
    return clock_now() - (examiner->background ? examiner->background->waited : 0);
}

static bool may_run(struct examiner *examiner, double last_seconds) {
    struct finding_store *store = examiner->store;
    if (examiner->background) take_break(examiner->background, false);
    if (deadline_interrupted(store->options.deadline) ||
        (examiner->background && examiner->background->cancelled))
        return false;
    return !store->options.deferred || store->finishing_since <= 0 ||
           clock_now() < store->finishing_since + last_seconds;
}

bool examiner_may_confirm(struct examiner *examiner) {
    return may_run(examiner, LAST_CONFIRMING_SECONDS) ||
           (may_run(examiner, LAST_MINIMISING_SECONDS + LAST_CONFIRMING_SECONDS) &&
            !deadline_due(examiner->store->options.deadline));
}

static bool may_minimise(struct examiner *examiner) {
    return may_run(examiner, LAST_MINIMISING_SECONDS) &&
           !deadline_due(examiner->store->options.deadline);
}

/* With the lock held. A new hang must wait for the old ones, since it may be one of them. */
static bool is_postponed_due(const struct finding_store *store) {
    const struct postponed *postponed = &store->postponed;
    return postponed->is_waiting && (store->undecided > postponed->suspects.count ||
                                     store->finishing_since > 0 || clock_now() > postponed->due_at);
}

static bool take_up_postponed(struct examiner *examiner) {
    struct finding_store *store = examiner->store;
    struct postponed *postponed = &store->postponed;
    pthread_mutex_lock(&store->lock);
    bool is_due = is_postponed_due(store);
    if (is_due) {
        postponed->is_waiting = false;
        postponed->is_under_way = true;
        while (postponed->suspects.count) vec_push(&store->doubts, vec_pop(&postponed->suspects));
    }
    pthread_mutex_unlock(&store->lock);
    if (!is_due) return true;
    bool ok = examiner_recheck(examiner, true);
    postponed->is_under_way = false;
    return ok;
}

bool examiner_confirm_all(struct examiner *examiner) {
    struct finding_store *store = examiner->store;
    for (;;) {
        if (!take_up_postponed(examiner)) return false;
        pthread_mutex_lock(&store->lock);
        struct doubt *doubt = store->doubts.count ? store->doubts.items[0] : NULL;
        if (doubt)
            memmove(store->doubts.items, store->doubts.items + 1,
                    --store->doubts.count * sizeof(struct doubt *));
        pthread_mutex_unlock(&store->lock);
        if (!doubt) return true;
        if (!examiner_confirm(examiner, doubt, &(struct finding *){0}, &(enum verdict){0}))
            return false;
    }
}

static bool awaits_minimising(const struct finding_store *store, const struct finding *finding) {
    const json_t *record = finding->record;
    if (store->options.never_minimise || !finding->current || finding->confirming ||
        finding->minimising || finding->turns == UINT_MAX || finding->summary.known ||
        !*record_text(record, "target") ||
        record_count(record, "minimise_runs") >= store->options.minimise_runs)
        return false;
    if (record_count(record, "sequence")) return !json_is_true(json_object_get(record, "pruned"));
    return finding_stands_alone(finding) && !finding->summary.flaky && !finding->edited &&
           !json_is_true(json_object_get(record, "minimised"));
}

/* With the lock held. The one that has had the fewest turns, or NULL. */
static struct finding *next_to_minimise(const struct finding_store *store) {
    struct finding *next = NULL;
    vec_each (each, &store->findings)
        if (awaits_minimising(store, *each) && (!next || (*each)->turns < next->turns))
            next = *each;
    return next;
}

/* One finding's turn at being minimised, on copies of what it needs. */
struct work_turn {
    struct examiner *examiner;
    struct finding *finding;
    struct reducer reducer;
    struct identity bug;
    bytes_vec inputs; /* its sequence; or else the inputs to start from, the best first */
    enum replay_way way;
    bool of_sequence;
    double ends_at;
    bool stopped, failed;
    struct arena arena;
};

static bool turn_goes_on(void *context, size_t size) {
    (void)size;
    struct work_turn *turn = context;
    struct finding_store *store = turn->examiner->store;
    turn->stopped |= !may_minimise(turn->examiner);
    /* A failure that may be a new bug matters more than the size of an old one. */
    turn->failed |= !turn->stopped && !turn->failed && !examiner_catch_up(turn->examiner, false);
    pthread_mutex_lock(&store->lock);
    turn->stopped |= turn->examiner->background &&
                     examiner_clock(turn->examiner) >= turn->ends_at && next_to_minimise(store);
    pthread_mutex_unlock(&store->lock);
    return !turn->stopped && !turn->failed;
}

static bool turn_met(void *context, struct bytes input, const struct evidence *other) {
    const struct examiner *examiner = ((struct work_turn *)context)->examiner;
    return store_meet(examiner->store, &(struct suspect){.input = input}, other, examiner->err);
}

/* With the lock held. */
static bool begin_turn(struct work_turn *turn) {
    const struct store_options *options = &turn->examiner->store->options;
    struct finding *finding = turn->finding;
    finding->minimising = true;
    turn->ends_at = examiner_clock(turn->examiner) + ldexp(TURN_SECONDS, (int)finding->turns++);
    turn->bug = identity_copy(&finding->identity, &turn->arena);
    turn->way = finding_way(finding);
    turn->reducer = (struct reducer){.replayer = turn->examiner->replayer,
                                     .shrinker = options->shrinker,
                                     .runs = options->minimise_runs -
                                             record_count(finding->record, "minimise_runs"),
                                     .reuse_process = options->reuse_process,
                                     .goes_on = turn_goes_on,
                                     .met = turn_met,
                                     .context = turn,
                                     .err = turn->examiner->err};
    if ((turn->of_sequence = record_count(finding->record, "sequence")))
        return folder_read_inputs(finding, "sequence", &turn->arena, &turn->inputs,
                                  turn->examiner->err);
    if (finding->smallest.size < finding->summary.minimised.size)
        vec_push(&turn->inputs, arena_bytes(&turn->arena, buf_bytes(&finding->smallest)));
    vec_push(&turn->inputs, finding->summary.minimised);
    return true;
}

/* With the lock held. */
static bool save_turn(struct work_turn *turn, const char *done_key, struct bytes minimised) {
    struct finding_store *store = turn->examiner->store;
    json_t *record = turn->finding->record;
    bool complete = turn->reducer.complete && !deadline_interrupted(store->options.deadline);
    json_object_set_new(record, done_key, json_boolean(complete));
    record_set_count(record, "minimise_runs", store->options.minimise_runs - turn->reducer.runs);
    return store_write(store, turn->finding, minimised, turn->examiner->err);
}

static bool prune_sequence(struct work_turn *turn) {
    struct finding_store *store = turn->examiner->store;
    if (!turn->inputs.count) return true;
    bool ok = reduce_sequence(&turn->reducer, &turn->bug, &turn->inputs, &turn->arena);
    pthread_mutex_lock(&store->lock);
    ok = ok && folder_write_sequence(turn->finding, &turn->inputs, turn->examiner->err) &&
         save_turn(turn, "pruned", vec_last(&turn->inputs));
    pthread_mutex_unlock(&store->lock);
    return ok;
}

static bool minimise_input(struct work_turn *turn) {
    struct examiner *examiner = turn->examiner;
    struct evidence run = {0};
    struct buf input = {0};
    const struct evidence *shown = NULL;
    bool ok = true;
    /* The smallest input was only recognised, and may show the bug in another form. */
    vec_each (start, &turn->inputs) {
        buf_set(&input, *start);
        ok = replay(examiner->replayer, turn->way, *start, &run, examiner->err);
        shown = ok ? identity_find(&turn->bug, &run) : NULL;
        if (shown && !evidence_is(shown, turn->bug.kind)) shown = NULL;
        if (shown || !ok) break;
    }
    if (shown && (ok = reduce_input(&turn->reducer, &turn->bug, &input, &run))) {
        pthread_mutex_lock(&examiner->store->lock);
        if ((shown = identity_find(&turn->bug, &run)))
            record_set_failure(turn->finding->record, shown, &run, examiner->store->symbols);
        ok = save_turn(turn, "minimised", buf_bytes(&input));
        pthread_mutex_unlock(&examiner->store->lock);
    }
    evidence_free(&run);
    buf_free(&input);
    return ok;
}

/* Sets `idle` if no finding awaits it. */
static bool minimise_next(struct examiner *examiner, bool *idle) {
    struct finding_store *store = examiner->store;
    bool allowed = may_minimise(examiner);
    pthread_mutex_lock(&store->lock);
    struct work_turn turn = {examiner, .finding = allowed ? next_to_minimise(store) : NULL};
    bool ok = !turn.finding || begin_turn(&turn);
    pthread_mutex_unlock(&store->lock);
    if ((*idle = !turn.finding)) return true;
    ok = ok && (turn.of_sequence ? prune_sequence : minimise_input)(&turn) && !turn.failed;
    pthread_mutex_lock(&store->lock);
    turn.finding->minimising = false;
    if (!turn.stopped) turn.finding->turns = UINT_MAX;
    pthread_mutex_unlock(&store->lock);
    identity_free(&turn.bug);
    vec_free(&turn.inputs);
    arena_free(&turn.arena);
    return ok;
}

bool examiner_catch_up(struct examiner *examiner, bool minimise) {
    bool ok = examiner_confirm_all(examiner) && examiner_check_exits(examiner);
    for (bool idle = !minimise; ok && !idle;)
        ok = minimise_next(examiner, &idle) && examiner_confirm_all(examiner);
    return ok;
}

static void *work_in_turns(void *context) {
    struct finding_store *store = context;
    struct background *background = store->background;
    struct examiner examiner = examiner_begin(store, &background->error);
    examiner.background = background;
    bool ok = true;
    for (bool last = false; ok && !last;) {
        pthread_mutex_lock(&background->lock);
        while (!background->running) pthread_cond_wait(&background->changed, &background->lock);
        last = background->until <= 0;
        pthread_mutex_unlock(&background->lock);
        ok = examiner_catch_up(&examiner, true);
        if (ok) take_break(background, true);
    }
    examiner_end(&examiner);
    pthread_mutex_lock(&background->lock);
    background->failed = !ok;
    background->ended = true;
    pthread_cond_broadcast(&background->changed);
    pthread_mutex_unlock(&background->lock);
    return NULL;
}

/* With the store's lock held. */
static bool start_background(struct finding_store *store, harrier_error *err) {
    struct background *background = store->background = mem_new(1, sizeof *background);
    pthread_mutex_init(&background->lock, NULL);
    pthread_cond_init(&background->changed, NULL);
    if (!(errno = pthread_create(&background->thread, NULL, work_in_turns, store))) return true;
    store->background = NULL;
    free(background);
    return fail_system_errno(err, "cannot start a thread to confirm findings");
}

/* Waits for it to end. */
static bool give_turn(struct background *background, double until, harrier_error *err) {
    pthread_mutex_lock(&background->lock);
    background->running = true;
    background->until = until;
    pthread_cond_broadcast(&background->changed);
    while (background->running && !background->ended)
        pthread_cond_wait(&background->changed, &background->lock);
    bool failed = background->failed;
    pthread_mutex_unlock(&background->lock);
    if (failed) *err = background->error;
    return !failed;
}

void background_free(struct background *background) {
    if (!background) return;
    background->cancelled = true;
    give_turn(background, 0, &(harrier_error){0});
    pthread_join(background->thread, NULL);
    pthread_mutex_destroy(&background->lock);
    pthread_cond_destroy(&background->changed);
    free(background);
}

enum backlog findings_backlog(struct finding_store *store) {
    pthread_mutex_lock(&store->lock);
    enum backlog backlog = next_to_minimise(store) ? BACKLOG_MINIMISING : BACKLOG_NONE;
    vec_each (finding, &store->findings)
        if ((*finding)->minimising && backlog == BACKLOG_NONE) backlog = BACKLOG_MINIMISING;
    vec_each (finding, &store->findings)
        if ((*finding)->confirming) backlog = BACKLOG_CONFIRMING;
    if (store->undecided > store->postponed.suspects.count || is_postponed_due(store) ||
        store->postponed.is_under_way)
        backlog = BACKLOG_CONFIRMING;
    if (store->doubts.count >= DOUBT_LIMIT) backlog = BACKLOG_FULL;
    if (exit_checks_backlog(store) > backlog) backlog = exit_checks_backlog(store);
    pthread_mutex_unlock(&store->lock);
    return backlog;
}

bool findings_work(struct finding_store *store, double seconds, harrier_error *err) {
    pthread_mutex_lock(&store->lock);
    bool ok = store->background || start_background(store, err);
    pthread_mutex_unlock(&store->lock);
    return ok && give_turn(store->background, clock_now() + seconds, err);
}

bool findings_catch_up(struct finding_store *store, harrier_error *err) {
    struct examiner examiner = examiner_begin(store, err);
    bool ok = examiner_catch_up(&examiner, false);
    examiner_end(&examiner);
    return ok;
}

static bool finish_job(void *context, unsigned job, harrier_error *err) {
    struct finding_store *store = context;
    if (job == 0 && store->background) return give_turn(store->background, 0, err);
    struct examiner examiner = examiner_begin(store, err);
    bool ok = examiner_catch_up(&examiner, true);
    examiner_end(&examiner);
    return ok;
}

bool findings_finish(struct finding_store *store, unsigned jobs, harrier_error *err) {
    store->finishing_since = clock_now();
    if (store->postponed.is_waiting || store->postponed.is_under_way) jobs = 1;
    return parallel_run(jobs, finish_job, store, err);
}
