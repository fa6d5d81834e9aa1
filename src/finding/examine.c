/* From a run that went wrong to a hit, a new finding or a doubt. Nothing here runs the target. */
#include "base/digest.h"
#include "base/file.h"
#include "base/hash.h"
#include "finding/store_state.h"

/* A damaged heap fails anywhere. Past this many of a kind that no replay shows, the next must be
 * replayed before it counts as a finding of its own. */
enum { UNREPRODUCED_PER_KIND = 3 };

/* One failure of one run, and what became of it. */
struct sighting {
    const struct suspect *suspect;
    const struct evidence *evidence;
    bool incidental;
    struct identity identity;
    struct finding *finding;
    bool is_new;
    struct doubt *doubt;
};

static bool is_power_of_two(uint64_t count) { return !(count & (count - 1)); }

void doubt_free(struct doubt *doubt) {
    identity_free(&doubt->identity);
    json_decref(doubt->keys);
    vec_free(&doubt->inputs);
    arena_free(&doubt->arena);
    free(doubt);
}

static struct doubt *doubt_new(struct finding_store *store, struct finding *finding,
                               const struct suspect *suspect) {
    struct doubt *doubt = mem_new(1, sizeof *doubt);
    doubt->finding = finding;
    for (size_t i = 0; i < suspect->history_count; i++)
        vec_push(&doubt->inputs, arena_bytes(&doubt->arena, suspect->history[i]));
    vec_push(&doubt->inputs, arena_bytes(&doubt->arena, suspect->input));
    if (suspect->origin) doubt->origin = arena_string(&doubt->arena, suspect->origin);
    if (finding) {
        doubt->identity = identity_copy(&finding->identity, &doubt->arena);
        doubt->keys =
            json_pack("{sssb}", "kind", finding->summary.kind, "known", finding->summary.known);
        finding->confirming = true;
    }
    store->undecided += !finding;
    return doubt;
}

/* Two bugs can have one stack, so a few inputs are kept just for being different. */
bool store_count_hit(struct finding *finding, struct bytes input, uint64_t variant,
                     harrier_error *err) {
    uint64_t hits = ++finding->summary.hits;
    if (input.size < finding->smallest.size) buf_set(&finding->smallest, input);
    if (bytes_equal(input, finding->summary.minimised)) return true;
    bool first_variant = variant == strtoull(record_text(finding->record, "variant"), NULL, 10);
    if (variant && !first_variant && table_get(&finding->others, variant) == NONE)
        return folder_keep_other(finding, variant, input, err);
    bool due = hits == 2 || hits == 3 || hits == 32 || hits == 512;
    return !due || folder_keep_other(finding, hash_bytes(input), input, err);
}

struct finding *store_find_crowd(const struct finding_store *store, const char *kind) {
    struct finding *first = NULL;
    size_t count = 0;
    vec_each (each, &store->findings) {
        const struct finding_summary *summary = &(*each)->summary;
        if (!summary->reproduces || !summary->flaky || finding_stands_alone(*each)) continue;
        if (strcmp(summary->kind, kind) == 0 && !count++) first = *each;
    }
    return count >= UNREPRODUCED_PER_KIND ? first : NULL;
}

/* A limit may be reached for the machine's load, and a signal may come from anyone. */
static bool is_surely_a_bug(const struct finding_store *store, const struct evidence *evidence) {
    return evidence_has_place(evidence) && !evidence_is_slow(evidence) &&
           evidence->trouble != TROUBLE_KILLED && !store_find_crowd(store, evidence->kind);
}

/* A finding that has no input of its own yet is given another chance now and then. */
static bool take_hit(struct finding_store *store, struct sighting *sighting, harrier_error *err) {
    struct finding *finding = sighting->finding;
    if (sighting->incidental) return true;
    if (!finding_stands_alone(finding) && !finding->confirming && !finding->summary.known &&
        !record_count(finding->record, "sequence") && is_power_of_two(finding->summary.hits))
        sighting->doubt = doubt_new(store, finding, sighting->suspect);
    return store_count_hit(finding, sighting->suspect->input, identity_variant(sighting->evidence),
                           err);
}

static bool take_new(struct finding_store *store, struct sighting *sighting, struct finding *old,
                     harrier_error *err) {
    const struct suspect *suspect = sighting->suspect;
    struct finding *finding =
        store_begin(store, old, &sighting->identity, suspect->input, suspect->origin, err);
    if (!finding) return false;
    record_set_evidence(finding->record, sighting->evidence, store->symbols);
    store_set_target(store, finding);
    if (!store_write(store, finding, suspect->input, err)) return false;
    sighting->finding = finding;
    sighting->is_new = true;
    sighting->doubt = doubt_new(store, finding, suspect);
    store_announce(store, finding);
    return true;
}

/* A replay of a hang is dear, so one that looks like an earlier one gets it ever more rarely. */
static bool is_due_a_replay(struct finding_store *store, const struct sighting *sighting) {
    if (!evidence_is_slow(sighting->evidence) || !(store->options.deferred || sighting->incidental))
        return true;
    uint64_t key = hash_mix(identity_hash(&sighting->identity), sighting->identity.loop_first);
    uint32_t count = table_get(&store->sightings, key);
    count = count == NONE ? 1 : count + 1;
    table_put(&store->sightings, key, count);
    return is_power_of_two(count);
}

static char *suspects_folder(const struct finding_store *store) {
    return path_join(store->options.out, "suspects");
}

static bool take_doubt(struct finding_store *store, struct sighting *sighting, harrier_error *err) {
    struct doubt *doubt = sighting->doubt = doubt_new(store, NULL, sighting->suspect);
    doubt->identity = identity_copy(&sighting->identity, &doubt->arena);
    doubt->slow = evidence_is_slow(sighting->evidence);
    doubt->incidental = sighting->incidental;
    record_set_evidence(doubt->keys = json_object(), sighting->evidence, store->symbols);
    if (!store->options.deferred && !sighting->incidental) return true;
    char *folder = suspects_folder(store);
    struct bytes input = sighting->suspect->input;
    doubt->path = arena_format(&doubt->arena, "%s/%s", folder, digest_of(input).hex);
    bool ok = folder_make(folder, err) && file_write(doubt->path, input, err);
    free(folder);
    return ok;
}

/* With `queue`, it leaves no doubt in the sighting. */
static bool take_sighting(struct finding_store *store, struct sighting *sighting, bool queue,
                          harrier_error *err) {
    identity_of(sighting->evidence, &sighting->identity);
    pthread_mutex_lock(&store->lock);
    struct finding *old =
        evidence_has_place(sighting->evidence) ? store_find(store, &sighting->identity) : NULL;
    bool ok = true;
    if (old && old->current)
        sighting->finding = old, ok = take_hit(store, sighting, err);
    else if (is_surely_a_bug(store, sighting->evidence))
        ok = take_new(store, sighting, old, err);
    else if (is_due_a_replay(store, sighting))
        ok = take_doubt(store, sighting, err);
    if (sighting->doubt && (queue || !ok)) {
        vec_push(&store->doubts, sighting->doubt);
        sighting->doubt = NULL;
    }
    pthread_mutex_unlock(&store->lock);
    identity_free(&sighting->identity);
    return ok;
}

bool store_meet(struct finding_store *store, const struct suspect *suspect,
                const struct evidence *failure, harrier_error *err) {
    struct sighting sighting = {suspect, failure, .incidental = true};
    return take_sighting(store, &sighting, true, err);
}

static bool confirm_now(struct finding_store *store, struct sighting *sighting,
                        harrier_error *err) {
    struct examiner examiner = examiner_begin(store, err);
    enum verdict verdict;
    bool ok = examiner_confirm(&examiner, sighting->doubt, &sighting->finding, &verdict) &&
              examiner_catch_up(&examiner, !store->options.minimise_later);
    sighting->is_new |= verdict == FINDING_NEW;
    examiner_end(&examiner);
    return ok;
}

bool findings_examine(struct finding_store *store, const struct suspect *suspect,
                      enum verdict *verdict, struct finding_summary *summary, harrier_error *err) {
    struct evidence run = {0};
    struct suspect with_history = *suspect;
    /* Only the executor knows when it restarted a server. */
    if (suspect->outcome->detail->history) {
        with_history.history = suspect->outcome->detail->history;
        with_history.history_count = suspect->outcome->detail->history_count;
        suspect = &with_history;
    }
    evidence_from_outcome(&run, suspect->outcome, store->symbols);
    *verdict = FINDING_NONE;
    bool ok = true;
    each_failure(failure, &run) {
        struct sighting sighting = {suspect, failure, .incidental = false};
        ok = ok && take_sighting(store, &sighting, store->options.deferred, err) &&
             (!sighting.doubt || confirm_now(store, &sighting, err));
        enum verdict own = sighting.is_new ? FINDING_NEW : FINDING_KNOWN;
        if (!ok || !sighting.finding || own >= *verdict) continue;
        *verdict = own;
        pthread_mutex_lock(&store->lock);
        *summary = sighting.finding->summary;
        pthread_mutex_unlock(&store->lock);
    }
    evidence_free(&run);
    return ok;
}

bool store_resume_doubts(struct finding_store *store, harrier_error *err) {
    vec_each (each, &store->findings) {
        struct finding *finding = *each;
        struct suspect suspect = {.input = finding->summary.minimised};
        if (finding->current && !finding->confirming && *record_text(finding->record, "target") &&
            !record_count(finding->record, "attempts"))
            vec_push(&store->doubts, doubt_new(store, finding, &suspect));
    }
    char *folder = suspects_folder(store);
    string_vec paths = {0};
    struct buf input = {0};
    bool ok = !path_is_folder(folder) || path_list_files(folder, &paths, err);
    vec_each (path, &paths) {
        if (!(ok = ok && file_read(*path, "input", INPUT_LIMIT, &input, err))) break;
        if (strcmp(path_name(*path), digest_of(buf_bytes(&input)).hex) != 0)
            continue; /* not ours */
        struct doubt *doubt = doubt_new(store, NULL, &(struct suspect){.input = buf_bytes(&input)});
        doubt->path = arena_string(&doubt->arena, *path);
        doubt->incidental = true;
        if (store->options.hangs_can_wait) {
            vec_push(&store->postponed.suspects, doubt);
            store->postponed.is_waiting = true;
        } else {
            vec_push(&store->doubts, doubt);
        }
    }
    buf_free(&input);
    strings_free(&paths);
    free(folder);
    return ok;
}
