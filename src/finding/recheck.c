/* Whether the target still has the bugs of an earlier run, and where they are now. */
#include "finding/store_state.h"

/* A flaky bug gets this many replays before it counts as gone. */
enum { FLAKY_RECHECKS = 30 };

/* How surely a failure is an old finding's bug, given that one of its inputs shows it. */
enum match {
    MATCH_NONE,
    MATCH_COLUMN, /* another line of the function, whose text is unknown, at the same column */
    MATCH_PLACE,  /* the same place in the function */
    MATCH_TEXT,   /* another place, but the line reads the same: an edit has moved it */
    MATCH_BOTH,
    MATCH_UNCHANGED /* the same input hangs the same build */
};

/* One failure of one of a finding's inputs. */
struct recheck_result {
    struct finding *finding;
    struct bytes input;
    const struct evidence *failure, *run;
    struct identity identity;
    enum match match;
};

struct recheck {
    struct examiner *examiner;
    bool of_postponed; /* the hangs that a campaign did not wait for; or else all the others */
    VEC(struct evidence *) runs;
    VEC(struct recheck_result) results;
    finding_vec replayed;
    struct arena arena;
};

static bool is_for_this_target(const struct finding_store *store, const struct finding *finding) {
    return strtoull(record_text(finding->record, "target"), NULL, 16) == store->fingerprint.hash;
}

static bool is_postponed(const struct finding_store *store, const struct finding *finding) {
    return store->options.hangs_can_wait && finding->identity.trouble == TROUBLE_HANG;
}

static enum match match_of(const struct finding_store *store, const struct recheck_result *result) {
    const struct finding *finding = result->finding;
    /* Samples of one long run may meet other functions each time. */
    if (finding->identity.trouble == TROUBLE_HANG && result->identity.trouble == TROUBLE_HANG &&
        is_for_this_target(store, finding))
        return MATCH_UNCHANGED;
    if (!identity_follows(&finding->identity, &result->identity, false)) return MATCH_NONE;
    bool in_place = identity_follows(&finding->identity, &result->identity, true);
    json_t *now = json_object();
    record_set_evidence(now, result->failure, store->symbols);
    enum line_likeness lines =
        record_compare_lines(finding->record, now, finding->identity.functions.count);
    json_decref(now);
    if (lines == LINES_SAME_TEXT) return in_place ? MATCH_BOTH : MATCH_TEXT;
    return in_place ? MATCH_PLACE : lines == LINES_SAME_COLUMN ? MATCH_COLUMN : MATCH_NONE;
}

/* Sets `shown` if the inputs, in one process, may show the finding's bug. */
static bool replay_inputs(struct recheck *recheck, struct finding *finding,
                          const struct bytes *inputs, size_t count, bool *shown) {
    struct examiner *examiner = recheck->examiner;
    struct evidence *run = arena_new(&recheck->arena, 1, sizeof *run);
    vec_push(&recheck->runs, run);
    if (!(record_count(finding->record, "sequence")
              ? replay_sequence(examiner->replayer, finding_way(finding), inputs, count, run,
                                examiner->err)
              : replay(examiner->replayer, finding_way(finding), *inputs, run, examiner->err)))
        return false;
    each_failure(failure, run) {
        struct recheck_result result = {finding, inputs[count - 1], failure, run,
                                        .match = MATCH_NONE};
        identity_of(failure, &result.identity);
        result.match = match_of(examiner->store, &result);
        *shown |= result.match != MATCH_NONE;
        vec_push(&recheck->results, result);
    }
    return true;
}

/* A fix may cover the minimised input and miss another, so all are run. */
static bool replay_finding(struct recheck *recheck, struct finding *finding) {
    harrier_error *err = recheck->examiner->err;
    bytes_vec inputs = {0};
    bool shown = false, ok;
    vec_push(&recheck->replayed, finding);
    if (record_count(finding->record, "sequence")) {
        ok = folder_read_inputs(finding, "sequence", &recheck->arena, &inputs, err) &&
             (!inputs.count || replay_inputs(recheck, finding, inputs.items, inputs.count, &shown));
        vec_free(&inputs);
        return ok;
    }
    vec_push(&inputs, finding->summary.minimised);
    ok = folder_read_inputs(finding, "input", &recheck->arena, &inputs, err) &&
         folder_read_inputs(finding, "others", &recheck->arena, &inputs, err);
    enum trouble trouble = finding->identity.trouble;
    bool slow = trouble == TROUBLE_HANG || trouble == TROUBLE_MEMORY;
    size_t most = finding->summary.flaky && finding->summary.reproduces ? FLAKY_RECHECKS : 0;
    for (size_t i = 0; ok && i < inputs.count && !(shown && slow); i++)
        if (!i || !bytes_equal(inputs.items[i], inputs.items[0]))
            ok = replay_inputs(recheck, finding, &inputs.items[i], 1, &shown);
    for (size_t i = 0; ok && !shown && i < most; i++)
        ok = replay_inputs(recheck, finding, inputs.items, 1, &shown);
    vec_free(&inputs);
    return ok;
}

static bool is_claimed(const struct finding_store *store, const struct recheck_result *result) {
    vec_each (each, result->finding->borrowed ? &store->borrowed : &store->findings)
        if ((*each)->current && identity_compare(&(*each)->identity, &result->identity))
            return true;
    return false;
}

static void bind_finding(struct finding_store *store, const struct recheck_result *result) {
    struct finding *finding = result->finding;
    json_t *record = finding->record;
    store_set_identity(store, finding, &result->identity);
    record_set_failure(record, result->failure, result->run, store->symbols);
    store_set_target(store, finding);
    json_object_set_new(record, "reproduces", json_true());
    if (record_count(record, "sequence") || bytes_equal(result->input, finding->summary.minimised))
        return;
    json_object_set_new(record, "minimised", json_false());
    json_object_del(record, "minimise_runs");
    buf_set(&finding->smallest, result->input);
}

/* The surest matches choose first. So when a fix lets one finding's input run on into the bug of
 * another, the one is gone and the other stays. */
static void bind_all(struct recheck *recheck) {
    struct finding_store *store = recheck->examiner->store;
    vec_each (result, &recheck->results)
        if (result->match == MATCH_UNCHANGED && result->finding->summary.reproduces)
            result->finding->current = true;
    for (enum match match = MATCH_UNCHANGED; match > MATCH_NONE; match--)
        for (int gone = 0; gone < 2; gone++)
            vec_each (result, &recheck->results)
                if (result->match == match && result->finding->summary.reproduces != gone &&
                    !result->finding->current && !is_claimed(store, result))
                    bind_finding(store, result);
}

/* For a finding that none of its inputs showed. */
static void judge_pass(struct finding_store *store, struct finding *finding) {
    const struct target *target = store->options.target;
    json_t *record = finding->record;
    if (!finding->summary.reproduces) return;
    bool unsure = finding->summary.flaky || !record_count(record, "attempts");
    if (unsure && is_for_this_target(store, finding)) {
        finding->current = true;
        return;
    }
    if (finding->borrowed) json_object_set_new(record, "passed", json_true());
    if (target_can_clear(target, record))
        json_object_set_new(record, "reproduces", json_false());
    else if (!finding->borrowed)
        notice(target->notices,
               "finding %s stays open: it is of another program, other arguments or a build with "
               "another sanitizer. Run that again, or remove %s; give each target its own -o",
               finding->summary.id, finding->summary.folder);
}

static bool replay_all(struct recheck *recheck, const finding_vec *findings) {
    vec_each (each, findings) {
        if (recheck->of_postponed && !examiner_may_confirm(recheck->examiner)) break;
        if (!replay_finding(recheck, *each)) return false;
    }
    return true;
}

/* With the lock held. */
static void list_due(struct recheck *recheck, const finding_vec *findings, finding_vec *due) {
    struct finding_store *store = recheck->examiner->store;
    vec_each (each, findings) {
        struct finding *finding = *each;
        if (finding->current || !*record_text(finding->record, "target")) continue;
        if (store->fingerprint.view == VIEW_WHOLE && is_for_this_target(store, finding))
            finding->current = finding->summary.reproduces;
        else if (is_postponed(store, finding) == recheck->of_postponed)
            vec_push(due, finding);
        else if (!recheck->of_postponed)
            store->postponed.is_waiting = true;
    }
}

/* The others may be in the middle of being confirmed, once a campaign is under way. */
static bool write_all(struct recheck *recheck, const finding_vec *findings) {
    struct examiner *examiner = recheck->examiner;
    vec_each (each, findings) {
        struct finding *finding = *each;
        if ((!recheck->of_postponed || is_postponed(examiner->store, finding)) &&
            !store_write(examiner->store, finding, buf_bytes(&finding->smallest), examiner->err))
            return false;
    }
    return true;
}

static void ask_finder(const struct finding_store *store, struct finding *finding) {
    struct shrink_test test = store->options.recheck;
    if (!test.ask || *record_text(finding->record, "target")) return;
    enum shrink_answer answer = test.ask(test.context, finding->summary.minimised);
    if (answer != SHRINK_STOP)
        json_object_set_new(finding->record, "reproduces", json_boolean(answer == SHRINK_KEEP));
}

static bool recheck_by_target(struct recheck *recheck) {
    struct finding_store *store = recheck->examiner->store;
    finding_vec due = {0};
    pthread_mutex_lock(&store->lock);
    list_due(recheck, &store->findings, &due);
    list_due(recheck, &store->borrowed, &due);
    pthread_mutex_unlock(&store->lock);
    bool ok = replay_all(recheck, &due);
    pthread_mutex_lock(&store->lock);
    if (ok) bind_all(recheck);
    vec_each (each, &recheck->replayed)
        if (ok && !(*each)->current && !deadline_interrupted(store->options.deadline))
            judge_pass(store, *each);
    ok = ok && write_all(recheck, &store->borrowed) && write_all(recheck, &store->findings);
    pthread_mutex_unlock(&store->lock);
    vec_free(&due);
    return ok;
}

/* An input that now fails in another way shows another bug. */
static bool meet_other_bug(struct examiner *examiner, const struct recheck_result *result) {
    struct finding_store *store = examiner->store;
    const struct finding *finding = result->finding;
    pthread_mutex_lock(&store->lock);
    bool own = finding->current && (result->match == MATCH_UNCHANGED ||
                                    identity_compare(&finding->identity, &result->identity));
    bool is_other = !own && !(finding->borrowed && is_claimed(store, result)) &&
                    !record_count(finding->record, "sequence");
    pthread_mutex_unlock(&store->lock);
    return !is_other || store_meet(store, &(struct suspect){.input = result->input},
                                   result->failure, examiner->err);
}

bool examiner_recheck(struct examiner *examiner, bool of_postponed) {
    struct recheck recheck = {examiner, .of_postponed = of_postponed};
    bool ok = recheck_by_target(&recheck);
    vec_each (result, &recheck.results) {
        ok = ok && meet_other_bug(examiner, result);
        identity_free(&result->identity);
    }
    vec_each (run, &recheck.runs) evidence_free(*run);
    vec_free(&recheck.runs);
    vec_free(&recheck.results);
    vec_free(&recheck.replayed);
    arena_free(&recheck.arena);
    return ok;
}

bool store_recheck(struct finding_store *store, harrier_error *err) {
    vec_each (each, &store->findings) ask_finder(store, *each);
    if (!store->options.target) {
        struct recheck recheck = {.examiner = &(struct examiner){store, .err = err}};
        return write_all(&recheck, &store->borrowed) && write_all(&recheck, &store->findings);
    }
    struct examiner examiner = examiner_begin(store, err);
    bool ok = examiner_recheck(&examiner, false);
    examiner_end(&examiner);
    return ok;
}
