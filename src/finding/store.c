/* The findings in memory, and their ids. examine.c decides what goes in. */
#include <inttypes.h>

#include "base/file.h"
#include "exec/program.h"
#include "finding/store_state.h"

/* 48 bits: short enough to read out, and far from a clash among a folder's findings. */
enum { ID_DIGITS = 12 };

static const double POSTPONED_SECONDS = 60;

struct examiner examiner_begin(struct finding_store *store, harrier_error *err) {
    pthread_mutex_lock(&store->lock);
    struct replayer *replayer = store->idle.count ? vec_pop(&store->idle) : NULL;
    struct target target = *store->options.target;
    if (store->has_replayed) target.notices = (struct notices){0}; /* Once is enough. */
    store->has_replayed = true;
    pthread_mutex_unlock(&store->lock);
    if (!replayer) replayer = replayer_new(&target, store->symbols, store->options.deadline);
    return (struct examiner){store, replayer, .err = err};
}

void examiner_end(struct examiner *examiner) {
    replayer_rest(examiner->replayer);
    pthread_mutex_lock(&examiner->store->lock);
    vec_push(&examiner->store->idle, examiner->replayer);
    pthread_mutex_unlock(&examiner->store->lock);
}

static struct finding *find_among(const finding_vec *findings, const struct identity *identity) {
    struct finding *related = NULL, *earlier = NULL;
    vec_each (each, findings) {
        struct finding *finding = *each;
        if (!finding->current) {
            if ((!earlier || finding->summary.reproduces) &&
                identity_follows(&finding->identity, identity, true))
                earlier = finding;
            continue;
        }
        enum likeness likeness = identity_compare(&finding->identity, identity);
        if (likeness == LIKENESS_SAME) return finding;
        if (likeness == LIKENESS_RELATED && !related) related = finding;
    }
    return related ? related : earlier;
}

struct finding *store_find(const struct finding_store *store, const struct identity *identity) {
    return find_among(&store->findings, identity);
}

static const struct finding *with_id(const finding_vec *findings, const char *id) {
    vec_each (finding, findings)
        if (strcmp((*finding)->summary.id, id) == 0) return *finding;
    return NULL;
}

static const char *id_of(struct finding_store *store, const struct identity *identity) {
    uint64_t hash = identity_hash(identity) >> (64 - 4 * ID_DIGITS);
    return arena_format(&store->arena, "%0*" PRIx64, ID_DIGITS, hash);
}

/* Two bugs that only the exact parts of their identities tell apart go by their turns. */
static const char *choose_id(struct finding_store *store, const struct identity *identity) {
    const struct finding *known = find_among(&store->borrowed, identity);
    if (known && !with_id(&store->findings, known->summary.id)) return known->summary.id;
    const char *first = id_of(store, identity), *id = first;
    for (unsigned turn = 2; with_id(&store->findings, id) || with_id(&store->borrowed, id); turn++)
        id = arena_format(&store->arena, "%s-%u", first, turn);
    return id;
}

/* A finding keeps its folder when its line moves, so a list may have it by either id. */
static bool is_known(struct finding_store *store, const struct finding *finding) {
    const struct interner *ids = &store->known.ids;
    const struct finding *known = find_among(&store->borrowed, &finding->identity);
    if (known && known->summary.reproduces) return true;
    if (!ids->strings.count) return false;
    const char *afresh = id_of(store, &finding->identity);
    return interner_find(ids, bytes_of(finding->summary.id)) != NONE ||
           (interner_find(ids, bytes_of(afresh)) != NONE && !with_id(&store->findings, afresh));
}

static struct finding *finding_new(struct finding_store *store, const char *id,
                                   const char *folder) {
    struct finding *finding = arena_new(&store->arena, 1, sizeof *finding);
    char *usual = finding_path(store->options.out, id, NULL);
    finding->summary.id = arena_string(&store->arena, id);
    finding->summary.folder = arena_string(&store->arena, folder ? folder : usual);
    finding->borrowed = folder;
    free(usual);
    vec_push(folder ? &store->borrowed : &store->findings, finding);
    return finding;
}

static void summarise(struct finding_store *store, struct finding *finding,
                      struct bytes minimised) {
    struct finding_summary *summary = &finding->summary;
    const json_t *record = finding->record;
    summary->kind = arena_string(&store->arena, record_text(record, "kind"));
    summary->category = arena_string(&store->arena, record_text(record, "class"));
    summary->function = arena_string(&store->arena, record_text(record, "function"));
    summary->caller = arena_string(&store->arena, record_text(record, "caller"));
    summary->location = arena_string(&store->arena, record_text(record, "location"));
    summary->message = arena_string(&store->arena, record_text(record, "message"));
    summary->severity = arena_string(&store->arena, record_text(record, "severity"));
    if (!summary->minimised.data || !bytes_equal(summary->minimised, minimised))
        summary->minimised = arena_bytes(&store->arena, minimised);
    summary->reproduces = record_reproduces(record);
    summary->flaky = record_count(record, "reproduced") < record_count(record, "attempts") &&
                     !record_count(record, "sequence");
}

void store_set_identity(struct finding_store *store, struct finding *finding,
                        const struct identity *identity) {
    struct identity copy = identity_copy(identity, &store->arena);
    identity_free(&finding->identity);
    finding->identity = copy;
    finding->current = true;
    json_object_set_new(finding->record, "identity", identity_to_json(&copy));
}

struct finding *store_begin(struct finding_store *store, struct finding *old,
                            const struct identity *identity, struct bytes input, const char *origin,
                            harrier_error *err) {
    static const char *const lasting[] = {"origin", "input_size", "written"};
    struct finding *finding = old ? old : finding_new(store, choose_id(store, identity), NULL);
    json_t *record = json_pack("{siss}", "format", FINDING_FORMAT, "id", finding->summary.id);
    record_set_text(record, "origin", origin);
    for (size_t i = 0; old && i < COUNT_OF(lasting); i++)
        json_object_set(record, lasting[i], json_object_get(old->record, lasting[i]));
    json_decref(finding->record);
    finding->record = record;
    record_set_count(record, "attempts", 0);
    record_set_count(record, "reproduced", 0);
    json_object_set_new(record, "minimised", json_false());
    store_set_identity(store, finding, identity);
    finding->summary.hits++;
    finding->turns = 0;
    buf_set(&finding->smallest, input);
    summarise(store, finding, input);
    bool ok =
        folder_begin(finding, input, err) && folder_write_sequence(finding, &(bytes_vec){0}, err);
    return ok ? finding : NULL;
}

void store_set_target(const struct finding_store *store, struct finding *finding) {
    json_object_set_new(finding->record, "target",
                        json_sprintf("%016" PRIx64, store->fingerprint.hash));
    json_object_set_new(finding->record, "program", json_deep_copy(store->program));
}

/* It names the finding's folder, which may have been moved, as CI's caches are. */
static void set_command(const struct finding_store *store, struct finding *finding) {
    const char *target = record_text(finding->record, "target");
    if (!store->options.target || !*target || strtoull(target, NULL, 16) != store->fingerprint.hash)
        return;
    const char *name = record_count(finding->record, "sequence") ? "sequence"
                       : finding->edited                         ? "input"
                                                                 : "input.min";
    char *path = path_join(finding->summary.folder, name);
    struct buf command = {0};
    target_add_command(store->options.target, path, finding->record, &command);
    record_set_text(finding->record, "command", buf_text(&command));
    buf_free(&command);
    free(path);
}

bool store_write(struct finding_store *store, struct finding *finding, struct bytes minimised,
                 harrier_error *err) {
    json_t *record = finding->record;
    summarise(store, finding, minimised);
    if (finding->borrowed) return true;
    folder_notice_edit(finding);
    if (finding->edited) json_object_set_new(record, "minimised", json_false());
    finding->summary.known = is_known(store, finding);
    set_command(store, finding);
    record_set_count(record, "minimised_size", minimised.size);
    json_object_set_new(record, "reproduces", json_boolean(finding->summary.reproduces));
    json_object_set_new(record, "flaky", json_boolean(finding->summary.flaky));
    json_object_set_new(record, "known", json_boolean(finding->summary.known));
    return folder_write(finding, false, err);
}

void store_announce(const struct finding_store *store, const struct finding *finding) {
    if (store->options.on_finding)
        store->options.on_finding(store->options.context, &finding->summary);
}

static bool load_finding(struct finding_store *store, json_t *record, const char *folder,
                         harrier_error *err) {
    struct finding *finding = finding_new(store, record_text(record, "id"), folder);
    finding->record = json_incref(record);
    finding->summary.hits = record_count(record, "hits");
    finding->identity = identity_from_record(record, &store->arena);
    bool ok = folder_load(finding, err);
    summarise(store, finding, buf_bytes(&finding->smallest));
    return ok;
}

static bool load_findings(struct finding_store *store, harrier_error *err) {
    record_vec records = {0};
    char *folder = path_join(store->options.out, "findings");
    bool ok = known_read(store->options.known, &store->known, err) && folder_make(folder, err) &&
              records_read(store->options.out, &records, err);
    vec_each (record, &records) ok = ok && load_finding(store, *record, NULL, err);
    vec_each (record, &store->known.records)
        ok = ok && load_finding(store, *record, record_text(*record, "folder"), err);
    records_free(&records);
    free(folder);
    return ok;
}

static void free_findings(finding_vec *findings) {
    vec_each (finding, findings) {
        identity_free(&(*finding)->identity);
        json_decref((*finding)->record);
        buf_free(&(*finding)->smallest);
        table_free(&(*finding)->others);
    }
    vec_free(findings);
}

static void store_free(struct finding_store *store) {
    free_findings(&store->findings);
    free_findings(&store->borrowed);
    known_free(&store->known);
    json_decref(store->program);
    vec_each (doubt, &store->doubts) doubt_free(*doubt);
    vec_each (doubt, &store->postponed.suspects) doubt_free(*doubt);
    vec_free(&store->postponed.suspects);
    vec_each (replayer, &store->idle) replayer_free(*replayer);
    vec_free(&store->doubts);
    vec_free(&store->idle);
    exit_checks_free(&store->exit_checks);
    table_free(&store->sightings);
    arena_free(&store->arena);
    symbols_free(store->symbols);
    pthread_mutex_destroy(&store->lock);
    free(store);
}

struct finding_store *findings_open(const struct store_options *options, harrier_error *err) {
    struct finding_store *store = mem_new(1, sizeof *store);
    pthread_mutex_init(&store->lock, NULL);
    store->options = *options;
    store->postponed.due_at = clock_now() + POSTPONED_SECONDS;
    store->options.out = arena_string(&store->arena, options->out);
    if (!options->minimise_runs) store->options.minimise_runs = USUAL_MINIMISE_RUNS;
    const struct target *target = options->target;
    const struct program *program = target ? program_hold(target->argv[0], err) : NULL;
    store->symbols = symbols_new(program ? program->path : NULL);
    if (program) store->fingerprint = target_fingerprint(target);
    if (program) store->program = target_describe(target);
    bool ok = (program || !target) && load_findings(store, err) && store_recheck(store, err) &&
              (!target || (store_resume_doubts(store, err) &&
                           (options->deferred || findings_catch_up(store, err))));
    if (ok) return store;
    store_free(store);
    return NULL;
}

bool findings_save(struct finding_store *store, harrier_error *err) {
    bool ok = true;
    pthread_mutex_lock(&store->lock);
    vec_each (each, &store->findings) {
        const json_t *written = json_object_get((*each)->record, "hits");
        if (ok && written && (uint64_t)json_integer_value(written) != (*each)->summary.hits)
            ok = folder_write(*each, true, err);
    }
    pthread_mutex_unlock(&store->lock);
    return ok;
}

bool findings_close(struct finding_store *store, harrier_error *err) {
    if (!store) return true;
    background_free(store->background);
    bool ok = findings_save(store, err);
    store_free(store);
    return ok;
}

struct fingerprint findings_fingerprint(const struct finding_store *store) {
    return store->fingerprint;
}

size_t findings_undecided(struct finding_store *store) {
    pthread_mutex_lock(&store->lock);
    size_t count = store->undecided;
    pthread_mutex_unlock(&store->lock);
    return count;
}

size_t findings_dismissed(const struct finding_store *store) { return store->dismissed; }

static bool is_present(struct finding_store *store, const char *id) {
    vec_each (each, &store->findings) {
        const struct finding_summary *summary = &(*each)->summary;
        if (summary->reproduces && summary->known &&
            (strcmp(summary->id, id) == 0 || strcmp(id_of(store, &(*each)->identity), id) == 0))
            return true;
    }
    return false;
}

json_t *findings_known_absent(struct finding_store *store) {
    json_t *absent = json_array();
    pthread_mutex_lock(&store->lock);
    vec_each (each, &store->borrowed)
        if (json_object_get((*each)->record, "passed") && !is_present(store, (*each)->summary.id))
            json_array_append_new(
                absent, json_pack("{sosb}", "id", json_text((*each)->summary.id), "fixed", true));
    vec_each (listed, &store->known.ids.strings) {
        const char *id = (const char *)listed->data;
        if (!is_present(store, id) && !with_id(&store->borrowed, id))
            json_array_append_new(absent, json_pack("{sssb}", "id", id, "fixed",
                                                    with_id(&store->findings, id) != NULL));
    }
    pthread_mutex_unlock(&store->lock);
    return absent;
}

size_t findings_count(struct finding_store *store) {
    pthread_mutex_lock(&store->lock);
    size_t count = store->findings.count;
    pthread_mutex_unlock(&store->lock);
    return count;
}

struct finding_summary findings_at(struct finding_store *store, size_t index) {
    pthread_mutex_lock(&store->lock);
    struct finding_summary summary = store->findings.items[index]->summary;
    pthread_mutex_unlock(&store->lock);
    return summary;
}

json_t *findings_records(struct finding_store *store) {
    record_vec copies = {0};
    pthread_mutex_lock(&store->lock);
    vec_each (each, &store->findings) {
        const struct finding_summary *summary = &(*each)->summary;
        json_t *copy = json_deep_copy((*each)->record);
        record_set_count(copy, "hits", summary->hits);
        record_set_text(copy, "folder", summary->folder);
        vec_push(&copies, copy);
    }
    pthread_mutex_unlock(&store->lock);
    vec_sort(&copies, record_compare);
    json_t *array = json_array();
    vec_each (copy, &copies) json_array_append(array, *copy);
    records_free(&copies);
    return array;
}
