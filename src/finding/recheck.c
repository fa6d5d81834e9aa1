/* Whether a changed target still has the bugs of an earlier run. */
#include "base/file.h"
#include "finding/store_state.h"

/* A flaky bug gets this many replays before it counts as gone. */
enum { FLAKY_RECHECKS = 30 };

/* Adds the content of the file at `name` in the finding's folder, or of each file below it. */
static bool read_inputs(const struct finding *finding, const char *name, struct arena *arena,
                        bytes_vec *inputs, harrier_error *err) {
    char *path = path_join(finding->summary.folder, name);
    string_vec paths = {0};
    struct buf content = {0};
    bool ok = path_list_files(path, &paths, err);
    vec_each (each, &paths) {
        ok = ok && file_read(*each, "input", INPUT_LIMIT, &content, err);
        vec_push(inputs, arena_bytes(arena, buf_bytes(&content)));
    }
    buf_free(&content);
    strings_free(&paths);
    free(path);
    return ok;
}

/* An edit may have moved the line. */
static bool is_same_bug(const struct finding *finding, const struct evidence *evidence) {
    struct identity known = finding->identity, found = {0};
    identity_of(evidence, &found);
    known.site = found.site;
    bool same = identity_compare(&known, &found) != LIKENESS_NONE;
    identity_free(&found);
    return same;
}

/* Leaves the first failure in `evidence`, and its input in `shown_by`. A fix may cover the
 * minimised input and miss the original, so both are run. */
static bool replay_finding(struct finding *finding, struct replayer *replayer, struct arena *arena,
                           struct evidence *evidence, struct bytes *shown_by, harrier_error *err) {
    bytes_vec inputs = {0};
    bool sequence = record_count(finding->record, "sequence");
    if (!sequence) vec_push(&inputs, *shown_by);
    bool ok = read_inputs(finding, sequence ? "sequence" : "input", arena, &inputs, err);
    if (ok && sequence) ok = replay_sequence(replayer, inputs.items, inputs.count, evidence, err);
    enum replay_way way =
        replay_way_for(finding->summary.kind, record_text(finding->record, "sanitizer"));
    size_t replays = sequence ? 0 : finding->summary.flaky ? FLAKY_RECHECKS : inputs.count;
    for (size_t i = 0; ok && i < replays && evidence->trouble == TROUBLE_NONE; i++) {
        struct bytes input = inputs.items[i % inputs.count];
        ok = replay(replayer, way, input, evidence, err);
        if (evidence->trouble != TROUBLE_NONE) *shown_by = input;
    }
    vec_free(&inputs);
    return ok;
}

static bool update(struct finding_store *store, struct finding *finding,
                   const struct evidence *evidence, struct bytes shown_by, harrier_error *err) {
    bool same = is_same_bug(finding, evidence);
    json_object_set_new(finding->record, "reproduces", json_boolean(same));
    if (same) {
        struct identity found = {0};
        identity_of(evidence, &found);
        finding->identity.site = found.site;
        identity_free(&found);
        record_set_evidence(finding->record, evidence, store->symbols);
    }
    if (same && !bytes_equal(shown_by, finding->summary.minimised)) {
        json_object_set_new(finding->record, "minimised", json_false());
        buf_set(&finding->smallest, shown_by);
    }
    store_set_target(store, finding);
    return store_write(store, finding, buf_bytes(&finding->smallest), err);
}

static bool recheck_by_target(struct finding_store *store, struct finding *finding,
                              harrier_error *err) {
    struct evidence evidence = {0};
    struct arena arena = {0};
    struct suspect suspect = {.input = finding->summary.minimised};
    struct replayer *replayer = store_take_replayer(store);
    bool ok = replay_finding(finding, replayer, &arena, &evidence, &suspect.input, err);
    store_return_replayer(store, replayer);
    if (ok && !deadline_interrupted(store->options.deadline)) {
        ok = update(store, finding, &evidence, suspect.input, err);
        /* An input that now fails in another way shows another bug. */
        enum verdict verdict;
        struct finding_summary other;
        if (ok && !finding->summary.reproduces && !record_count(finding->record, "sequence"))
            ok = store_examine(store, &suspect, &evidence, &verdict, &other, err);
    }
    evidence_free(&evidence);
    arena_free(&arena);
    return ok;
}

/* The command names the finding's folder, which may have been moved, as CI's caches are. */
static bool follow_folder(struct finding_store *store, struct finding *finding,
                          harrier_error *err) {
    char *before = mem_string(record_text(finding->record, "command"));
    store_set_target(store, finding);
    bool moved = strcmp(before, record_text(finding->record, "command")) != 0;
    free(before);
    return !moved || store_write(store, finding, finding->summary.minimised, err);
}

bool store_recheck(struct finding_store *store, struct finding *finding, harrier_error *err) {
    const char *target = record_text(finding->record, "target");
    if (*target && !store->fingerprint) return true;
    if (*target)
        return strcmp(target, store->fingerprint) == 0 ? follow_folder(store, finding, err)
                                                       : recheck_by_target(store, finding, err);
    struct shrink_test test = store->options.recheck;
    enum shrink_answer answer =
        test.ask ? test.ask(test.context, finding->summary.minimised) : SHRINK_STOP;
    if (answer == SHRINK_STOP) return true;
    json_object_set_new(finding->record, "reproduces", json_boolean(answer == SHRINK_KEEP));
    return store_write(store, finding, finding->summary.minimised, err);
}
