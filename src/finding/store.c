/* The findings in memory and on disk. examine.c decides what goes in. */
#include <inttypes.h>

#include "base/file.h"
#include "base/hash.h"
#include "exec/process.h"
#include "finding/store_state.h"
#include "finding/target_facts.h"

/* 48 bits: short enough to read out, and far from a clash among a folder's findings. */
enum { ID_DIGITS = 12 };

struct replayer *store_take_replayer(struct finding_store *store) {
    pthread_mutex_lock(&store->lock);
    struct replayer *replayer = store->idle.count ? vec_pop(&store->idle) : NULL;
    struct target target = *store->options.target;
    if (store->has_replayed) target.notices = (struct notices){0}; /* Once is enough. */
    store->has_replayed = true;
    pthread_mutex_unlock(&store->lock);
    return replayer ? replayer : replayer_new(&target, store->symbols, store->options.deadline);
}

void store_return_replayer(struct finding_store *store, struct replayer *replayer) {
    replayer_rest(replayer);
    pthread_mutex_lock(&store->lock);
    vec_push(&store->idle, replayer);
    pthread_mutex_unlock(&store->lock);
}

struct finding *store_find(const struct finding_store *store, const struct identity *identity) {
    struct finding *related = NULL, *gone = NULL;
    vec_each (each, &store->findings) {
        struct finding *finding = *each;
        struct identity known = finding->identity;
        /* Its line is that of an earlier build. */
        if (!finding->summary.reproduces) known.site = 0;
        enum likeness likeness = identity_compare(&known, identity);
        if (likeness == LIKENESS_SAME && finding->summary.reproduces) return finding;
        if (likeness == LIKENESS_SAME && !gone) gone = finding;
        if (likeness == LIKENESS_RELATED && finding->summary.reproduces && !related)
            related = finding;
    }
    return related ? related : gone;
}

static bool id_is_taken(const struct finding_store *store, const char *id) {
    vec_each (finding, &store->findings)
        if (strcmp((*finding)->summary.id, id) == 0) return true;
    return false;
}

/* A second bug of one kind in one function is told from the first by its turn. */
static const char *choose_id(struct finding_store *store, const struct identity *identity) {
    uint64_t hash = identity_hash(identity) >> (64 - 4 * ID_DIGITS);
    const char *first = arena_format(&store->arena, "%0*" PRIx64, ID_DIGITS, hash), *id = first;
    for (unsigned turn = 2; id_is_taken(store, id); turn++)
        id = arena_format(&store->arena, "%s-%u", first, turn);
    return id;
}

static struct finding *add_finding(struct finding_store *store, const char *id) {
    struct finding *finding = arena_new(&store->arena, 1, sizeof *finding);
    char *folder = finding_path(store->options.out, id, NULL);
    finding->summary.id = arena_string(&store->arena, id);
    finding->summary.folder = arena_string(&store->arena, folder);
    free(folder);
    vec_push(&store->findings, finding);
    return finding;
}

static bool write_beside(const struct finding *finding, const char *name, struct bytes content,
                         harrier_error *err) {
    char *path = path_join(finding->summary.folder, name);
    bool ok = file_write(path, content, err);
    free(path);
    return ok;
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

struct finding *store_begin(struct finding_store *store, struct finding *old,
                            const struct identity *identity, struct bytes input, const char *origin,
                            harrier_error *err) {
    struct finding *finding = old ? old : add_finding(store, choose_id(store, identity));
    identity_free(&finding->identity);
    finding->identity = identity_copy(identity, &store->arena);
    json_decref(finding->record);
    finding->record = json_pack("{siss}", "format", FINDING_FORMAT, "id", finding->summary.id);
    record_set_text(finding->record, "origin", origin);
    record_set_count(finding->record, "input_size", input.size);
    finding->summary.hits++;
    finding->claimed = false;
    buf_set(&finding->smallest, input);
    summarise(store, finding, input);
    char *sequence = path_join(finding->summary.folder, "sequence");
    bool ok = folder_make(finding->summary.folder, err) && path_remove(sequence, err) &&
              write_beside(finding, "input", input, err);
    free(sequence);
    return ok ? finding : NULL;
}

void store_set_target(const struct finding_store *store, struct finding *finding) {
    bool sequence = record_count(finding->record, "sequence");
    char *path = path_join(finding->summary.folder, sequence ? "sequence" : "input.min");
    struct buf command = {0};
    bool undefined = strcmp(record_text(finding->record, "sanitizer"), UBSAN_NAME) == 0;
    target_add_command(store->options.target, path, undefined, &command);
    record_set_text(finding->record, "command", buf_text(&command));
    record_set_text(finding->record, "target", store->fingerprint);
    buf_free(&command);
    free(path);
}

static bool write_record(struct finding *finding, harrier_error *err) {
    json_t *record = finding->record;
    record_set_count(record, "hits", finding->summary.hits);
    struct buf report = {0};
    record_add_report(record, finding->summary.minimised, &report);
    char *path = path_join(finding->summary.folder, "finding.json");
    bool ok = write_beside(finding, "report.txt", buf_bytes(&report), err) &&
              json_write_file(path, record, err);
    free(path);
    buf_free(&report);
    return ok;
}

bool store_write(struct finding_store *store, struct finding *finding, struct bytes minimised,
                 harrier_error *err) {
    json_t *record = finding->record;
    summarise(store, finding, minimised);
    record_set_count(record, "minimised_size", minimised.size);
    json_object_set_new(record, "reproduces", json_boolean(finding->summary.reproduces));
    json_object_set_new(record, "flaky", json_boolean(finding->summary.flaky));
    json_object_set_new(record, "identity", identity_to_json(&finding->identity));
    return write_beside(finding, "input.min", minimised, err) && write_record(finding, err);
}

static enum trouble trouble_named(const char *name) {
    enum trouble trouble = TROUBLE_CRASH;
    while (trouble < TROUBLE_OTHER && strcmp(trouble_name(trouble), name) != 0) trouble++;
    return trouble;
}

static bool load_finding(struct finding_store *store, json_t *record, harrier_error *err) {
    struct finding *finding = add_finding(store, record_text(record, "id"));
    finding->record = json_incref(record);
    finding->summary.hits = record_count(record, "hits");
    char *path = path_join(finding->summary.folder, "input.min");
    bool ok = file_read(path, "input", INPUT_LIMIT, &finding->smallest, err);
    if (!ok) error_append(err, "; restore it, or remove %s", finding->summary.folder);
    free(path);
    summarise(store, finding, buf_bytes(&finding->smallest));
    finding->identity.trouble = trouble_named(finding->summary.category);
    finding->identity.kind = finding->summary.kind;
    identity_from_json(json_object_get(record, "identity"), &store->arena, &finding->identity);
    return ok;
}

static void store_free(struct finding_store *store) {
    vec_each (finding, &store->findings) {
        identity_free(&(*finding)->identity);
        json_decref((*finding)->record);
        buf_free(&(*finding)->smallest);
    }
    vec_each (replayer, &store->idle) replayer_free(*replayer);
    vec_free(&store->findings);
    vec_free(&store->idle);
    table_free(&store->aliases);
    arena_free(&store->arena);
    symbols_free(store->symbols);
    free(store->fingerprint);
    pthread_mutex_destroy(&store->lock);
    pthread_mutex_destroy(&store->confirming);
    free(store);
}

struct finding_store *findings_open(const struct store_options *options, harrier_error *err) {
    struct finding_store *store = mem_new(1, sizeof *store);
    pthread_mutex_init(&store->lock, NULL);
    pthread_mutex_init(&store->confirming, NULL);
    store->options = *options;
    store->options.out = arena_string(&store->arena, options->out);
    if (!options->minimise_runs) store->options.minimise_runs = USUAL_MINIMISE_RUNS;
    const struct target *target = options->target;
    char *program = target ? program_find(target->argv[0], err) : NULL;
    store->symbols = symbols_new(program);
    if (program) store->fingerprint = mem_format("%016" PRIx64, target_fingerprint(target));

    record_vec records = {0};
    char *folder = path_join(options->out, "findings");
    bool ok = (program || !target) && folder_make(folder, err) &&
              records_read(options->out, &records, err);
    vec_each (record, &records) ok = ok && load_finding(store, *record, err);
    for (size_t i = 0; ok && i < records.count; i++)
        ok = store_recheck(store, store->findings.items[i], err);
    records_free(&records);
    free(folder);
    free(program);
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
            ok = write_record(*each, err);
    }
    pthread_mutex_unlock(&store->lock);
    return ok;
}

bool findings_close(struct finding_store *store, harrier_error *err) {
    if (!store) return true;
    bool ok = findings_save(store, err);
    store_free(store);
    return ok;
}

uint64_t findings_fingerprint(const struct finding_store *store) {
    return store->fingerprint ? strtoull(store->fingerprint, NULL, 16) : 0;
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
