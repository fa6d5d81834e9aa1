/* From a run that went wrong to a finding: recognising, confirming and minimising. */
#include "base/file.h"
#include "base/hash.h"
#include "base/parallel.h"
#include "finding/store_state.h"

/* A bug that shows in every one of the first replays is taken as sure. Once one has passed, more
 * are made, to give a rate. A hang or a growth of memory is replayed once. */
enum { SURE_REPLAYS = 5, FLAKY_REPLAYS = 30 };
/* A damaged heap fails anywhere. Past this many of a kind, what no replay shows joins the first. */
enum { UNREPRODUCED_PER_KIND = 3 };

struct examination {
    struct finding_store *store;
    const struct suspect *suspect;
    struct replayer *replayer;
    struct evidence evidence; /* the best so far */
    uint64_t sighting;        /* stands for what the suspect's own run showed; 0 if no place */
    uint64_t attempts, reproduced;
    bytes_vec sequence; /* if it takes several inputs */
    struct finding *finding;
    harrier_error *err;
};

static uint64_t signature_of(const struct evidence *evidence) {
    if (evidence->trouble == TROUBLE_NONE) return 0;
    struct identity identity = {0};
    identity_of(evidence, &identity);
    uint64_t signature =
        hash_mix(identity_hash(&identity), identity.site_bound ? identity.site : 0);
    identity_free(&identity);
    return signature | 1;
}

/* With the lock held. */
static struct finding *find_by_evidence(const struct finding_store *store,
                                        const struct evidence *evidence) {
    struct identity identity = {0};
    identity_of(evidence, &identity);
    struct finding *finding = store_find(store, &identity);
    identity_free(&identity);
    return finding;
}

static bool stands_alone(const struct finding *finding) {
    return record_count(finding->record, "reproduced");
}

static bool awaits_minimising(const struct finding *finding) {
    return finding->summary.reproduces && stands_alone(finding) && !finding->summary.flaky &&
           !finding->claimed && json_is_false(json_object_get(finding->record, "minimised")) &&
           *record_text(finding->record, "target");
}

static void count_hit(struct examination *examination, struct finding *finding) {
    struct bytes input = examination->suspect->input;
    examination->finding = finding;
    finding->summary.hits++;
    if (awaits_minimising(finding) && input.size < finding->smallest.size)
        buf_set(&finding->smallest, input);
}

/* Counts a hit if the evidence is of a known bug. One that has no input of its own yet is given
 * another chance now and then. */
static bool recognise(struct examination *examination, const struct evidence *evidence) {
    struct finding_store *store = examination->store;
    pthread_mutex_lock(&store->lock);
    struct finding *finding = find_by_evidence(store, evidence);
    uint32_t alias = table_get(&store->aliases, examination->sighting);
    if (!finding && alias != NONE) finding = store->findings.items[alias];
    uint64_t hits = finding ? finding->summary.hits : 0;
    bool known =
        finding && finding->summary.reproduces && (stands_alone(finding) || (hits & (hits - 1)));
    if (known) count_hit(examination, finding);
    pthread_mutex_unlock(&store->lock);
    return known;
}

static void adopt(struct examination *examination, struct evidence *better) {
    evidence_free(&examination->evidence);
    examination->evidence = *better;
    *better = (struct evidence){0};
}

/* For a run that did not show where it went wrong. Sets `settled` if there is no more to do. */
static bool locate(struct examination *examination, bool *settled) {
    const struct evidence *seen = &examination->evidence;
    struct evidence watched = {0};
    bool slow = evidence_is_slow(seen);
    bool ok = replay(examination->replayer, slow ? REPLAY_BRIEF : REPLAY_WATCHED,
                     examination->suspect->input, &watched, examination->err);
    if (watched.resumed && seen->handled) *settled = true;
    if (watched.trouble == seen->trouble) *settled = recognise(examination, &watched);
    if (watched.trouble == seen->trouble && !slow) adopt(examination, &watched);
    evidence_free(&watched);
    return ok;
}

/* Replays the input, counts how often it fails, and adopts the first failure's evidence. */
static bool measure(struct examination *examination, struct bytes input) {
    enum replay_way way =
        replay_way_for(examination->evidence.kind, examination->evidence.sanitizer);
    struct evidence fresh = {0};
    bool ok = true, slow = evidence_is_slow(&examination->evidence);
    examination->attempts = examination->reproduced = 0;
    for (uint64_t wanted = SURE_REPLAYS; ok && examination->attempts < wanted;) {
        ok = replay(examination->replayer, way, input, &fresh, examination->err);
        if (deadline_interrupted(examination->store->options.deadline)) break;
        examination->attempts++;
        slow |= evidence_is_slow(&fresh);
        if (fresh.trouble == TROUBLE_NONE)
            wanted = FLAKY_REPLAYS;
        else if (!examination->reproduced++ || evidence_is(&examination->evidence, "SIGKILL"))
            adopt(examination, &fresh);
        if (slow) break;
    }
    evidence_free(&fresh);
    return ok;
}

static struct reduce_budget budget_of(const struct finding_store *store) {
    return (struct reduce_budget){store->options.minimise_runs, .deadline = store->options.deadline,
                                  .reuse_process = store->options.reuse_process};
}

static bool try_history(struct examination *examination) {
    const struct suspect *suspect = examination->suspect;
    bytes_vec *sequence = &examination->sequence;
    for (size_t i = 0; i < suspect->history_count; i++) vec_push(sequence, suspect->history[i]);
    vec_push(sequence, suspect->input);
    struct evidence fresh = {0};
    bool ok = replay_sequence(examination->replayer, sequence->items, sequence->count, &fresh,
                              examination->err);
    if (ok && fresh.trouble == examination->evidence.trouble) {
        adopt(examination, &fresh);
        struct reduce_budget budget = budget_of(examination->store);
        return reduce_sequence(examination->replayer, &budget, sequence, &examination->evidence,
                               examination->err);
    }
    sequence->count = 0;
    evidence_free(&fresh);
    return ok;
}

static bool write_sequence(const char *folder, const bytes_vec *sequence, harrier_error *err) {
    bool ok = folder_make(folder, err);
    for (size_t i = 0; ok && i < sequence->count; i++) {
        char *path = mem_format("%s/%06zu", folder, i + 1);
        ok = file_write(path, sequence->items[i], err);
        free(path);
    }
    return ok;
}

/* With the lock held. */
static bool store_new(struct examination *examination, struct finding *old) {
    struct finding_store *store = examination->store;
    const struct suspect *suspect = examination->suspect;
    struct identity identity = {0};
    identity_of(&examination->evidence, &identity);
    struct finding *finding =
        store_begin(store, old, &identity, suspect->input, suspect->origin, examination->err);
    identity_free(&identity);
    if (!finding) return false;
    examination->finding = finding;
    record_set_evidence(finding->record, &examination->evidence, store->symbols);
    record_set_count(finding->record, "attempts", examination->attempts);
    record_set_count(finding->record, "reproduced", examination->reproduced);
    record_set_count(finding->record, "sequence", examination->sequence.count);
    json_object_set_new(finding->record, "minimised", json_false());
    store_set_target(store, finding);
    char *folder = path_join(finding->summary.folder, "sequence");
    bool ok = !examination->sequence.count ||
              write_sequence(folder, &examination->sequence, examination->err);
    free(folder);
    return ok && store_write(store, finding, suspect->input, examination->err);
}

static struct finding *find_crowd(const struct finding_store *store, const char *kind) {
    struct finding *first = NULL;
    size_t count = 0;
    vec_each (each, &store->findings) {
        const struct finding_summary *summary = &(*each)->summary;
        if (!summary->reproduces || !summary->flaky || stands_alone(*each)) continue;
        if (strcmp(summary->kind, kind) == 0 && !count++) first = *each;
    }
    return count >= UNREPRODUCED_PER_KIND ? first : NULL;
}

/* Stores what the replays showed, unless that turns out to be known. */
static bool conclude(struct examination *examination, enum verdict *verdict) {
    struct finding_store *store = examination->store;
    pthread_mutex_lock(&store->lock);
    struct finding *old = find_by_evidence(store, &examination->evidence);
    bool shown = examination->reproduced || examination->sequence.count;
    if (!old && !shown) old = find_crowd(store, examination->evidence.kind);
    bool current = old && old->summary.reproduces;
    bool improves =
        current && !stands_alone(old) && (examination->reproduced || (shown && old->summary.flaky));
    bool ok = true;
    if (current && !improves)
        count_hit(examination, old);
    else
        ok = store_new(examination, old);
    *verdict = current ? FINDING_KNOWN : FINDING_NEW;
    for (uint32_t i = 0; examination->sighting && i < store->findings.count; i++)
        if (store->findings.items[i] == examination->finding)
            table_put(&store->aliases, examination->sighting, i);
    pthread_mutex_unlock(&store->lock);
    return ok;
}

static bool confirm(struct examination *examination, enum verdict *verdict) {
    const struct suspect *suspect = examination->suspect;
    bool slow = evidence_is_slow(&examination->evidence);
    /* Another thread may have stored it meanwhile. */
    if (!slow && recognise(examination, &examination->evidence)) return true;
    if (!measure(examination, suspect->input)) return false;
    /* A limit that is not reached again was the machine's load, or what other inputs left. */
    if (slow && !examination->reproduced) return true;
    /* A SIGKILL may come from a user or from the kernel, and may strike some replays too. */
    bool always = examination->reproduced > 1 && examination->reproduced == examination->attempts;
    if (evidence_is(&examination->evidence, "SIGKILL") && !always) return true;
    /* Only a replay tells a fault made on purpose from a crash. */
    if (examination->evidence.handled && !examination->attempts) return true;
    if (!examination->reproduced && suspect->history_count && !try_history(examination))
        return false;
    return conclude(examination, verdict);
}

static bool minimise_finding(struct finding_store *store, struct finding *finding,
                             struct replayer *replayer, harrier_error *err) {
    pthread_mutex_lock(&store->lock);
    bool wanted = awaits_minimising(finding) && !deadline_due(store->options.deadline);
    struct buf input = {0};
    struct bytes stored = finding->summary.minimised;
    enum replay_way way =
        replay_way_for(finding->summary.kind, record_text(finding->record, "sanitizer"));
    if (wanted) buf_set(&input, buf_bytes(&finding->smallest));
    finding->claimed |= wanted;
    pthread_mutex_unlock(&store->lock);

    /* The smallest input was only recognised, and may show the bug in another form. */
    struct evidence evidence = {0};
    struct identity identity = {0};
    bool ok = true, same = false;
    for (int turn = 0; wanted && ok && !same && turn < 2; turn++) {
        if (turn) buf_set(&input, stored);
        ok = replay(replayer, way, buf_bytes(&input), &evidence, err);
        identity_of(&evidence, &identity);
        enum likeness likeness = identity_compare(&identity, &finding->identity);
        same = likeness == LIKENESS_SAME ||
               (likeness == LIKENESS_RELATED && strcmp(identity.kind, finding->identity.kind) == 0);
    }
    identity_free(&identity);
    struct reduce_budget budget = budget_of(store);
    if (ok && same)
        ok = reduce_input(replayer, store->options.shrinker, &budget, &input, &evidence, err);
    if (ok && same) {
        pthread_mutex_lock(&store->lock);
        record_set_evidence(finding->record, &evidence, store->symbols);
        json_object_set_new(finding->record, "minimised",
                            json_boolean(!deadline_due(budget.deadline)));
        ok = store_write(store, finding, buf_bytes(&input), err);
        pthread_mutex_unlock(&store->lock);
    }
    evidence_free(&evidence);
    buf_free(&input);
    return ok;
}

static bool investigate(struct examination *examination, enum verdict *verdict) {
    struct finding_store *store = examination->store;
    bool settled = false;
    examination->replayer = store_take_replayer(store);
    bool ok = examination->sighting || locate(examination, &settled);
    if (ok && !settled) {
        pthread_mutex_lock(&store->confirming);
        ok = confirm(examination, verdict);
        pthread_mutex_unlock(&store->confirming);
    }
    if (ok && !settled && examination->finding && !store->options.minimise_later)
        ok = minimise_finding(store, examination->finding, examination->replayer, examination->err);
    store_return_replayer(store, examination->replayer);
    return ok;
}

bool store_examine(struct finding_store *store, const struct suspect *suspect,
                   struct evidence *seen, enum verdict *verdict, struct finding_summary *summary,
                   harrier_error *err) {
    struct examination examination = {.store = store, .suspect = suspect, .err = err};
    adopt(&examination, seen);
    seen = &examination.evidence;
    if (evidence_has_place(seen)) examination.sighting = signature_of(seen);
    *verdict = FINDING_KNOWN;
    bool ok = seen->trouble == TROUBLE_NONE ||
              (examination.sighting && recognise(&examination, seen)) ||
              investigate(&examination, verdict);
    if (examination.finding) {
        pthread_mutex_lock(&store->lock);
        *summary = examination.finding->summary;
        pthread_mutex_unlock(&store->lock);
    } else {
        *verdict = FINDING_NONE;
    }
    evidence_free(seen);
    vec_free(&examination.sequence);
    return ok;
}

bool findings_examine(struct finding_store *store, const struct suspect *suspect,
                      enum verdict *verdict, struct finding_summary *summary, harrier_error *err) {
    struct evidence seen = {0};
    evidence_from_outcome(&seen, suspect->outcome, store->symbols);
    return store_examine(store, suspect, &seen, verdict, summary, err);
}

static bool minimise_all(void *context, unsigned job, harrier_error *err) {
    (void)job;
    struct finding_store *store = context;
    struct replayer *replayer = store_take_replayer(store);
    bool ok = true;
    vec_each (finding, &store->findings)
        ok = ok && minimise_finding(store, *finding, replayer, err);
    store_return_replayer(store, replayer);
    return ok;
}

bool findings_minimise(struct finding_store *store, unsigned jobs, harrier_error *err) {
    return parallel_run(jobs, minimise_all, store, err);
}
