/* Saves what the first job knows beyond the corpus, in OUT/state.json, so that a campaign that is
 * resumed goes on where it was. The file may be removed; that costs only time. */
#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>

#include "base/file.h"
#include "fuzz/worker.h"

enum { STATE_FORMAT = 1 };

static const double SAVE_SECONDS = 120;
static const char *const SAVED_WORDS[WORD_SOURCE_COUNT] = {
    [WORDS_COMPARED] = "compared", [WORDS_PROVEN] = "proven"};

struct state_key {
    char text[17];
};

static struct state_key key_of(uint64_t hash) {
    struct state_key key;
    snprintf(key.text, sizeof key.text, "%016" PRIx64, hash);
    return key;
}

static json_t *parents_json(const struct worker *worker) {
    json_t *parents = json_object();
    for (size_t i = 0; i < worker->queue.parents.count; i++) {
        const struct parent *parent = &worker->queue.parents.items[i];
        bool favoured =
            i >= worker->queue.ratings.count || worker->queue.ratings.items[i].rarity > 0;
        json_object_set_new(parents, key_of(parent->entry->hash).text,
                            json_pack("[I, f, b, b]", (json_int_t)parent->picks,
                                      (double)parent->finds,
                                      parent->traced || !worker_owns(worker, i), favoured));
    }
    return parents;
}

static json_t *words_json(const struct dictionary *dictionary, enum word_source source) {
    json_t *words = json_array();
    vec_each (number, &dictionary->lists[source]) {
        json_t *word = json_object();
        json_put_bytes(word, "text", dictionary->words.strings.items[*number]);
        json_array_append_new(words, word);
    }
    return words;
}

static json_t *stages_json(const struct scheduler *scheduler) {
    json_t *stages = json_object();
    for (size_t i = 0; i < STAGE_COUNT; i++) {
        const struct arm *arm = &scheduler->bandit.arms[i];
        json_object_set_new(stages, STAGES[i]->name,
                            json_pack("[f, I]", (double)arm->finds, (json_int_t)arm->cost));
    }
    return stages;
}

bool worker_save(struct worker *worker) {
    struct campaign *campaign = worker->campaign;
    /* Or it would forget the inputs that it has not come to, or vouch for them. */
    if (worker->number || seeds_unfinished(&campaign->seeds) || !worker->rounds) return true;
    json_t *state = json_pack("{s:i, s:b, s:s, s:o, s:o}", "format", STATE_FORMAT, "plain",
                              campaign->explores_plain, "target",
                              key_of(findings_fingerprint(campaign->findings).hash).text, "stages",
                              stages_json(&worker->scheduler), "inputs", parents_json(worker));
    if (worker->validity.test > VALID_IF_ACCEPTED)
        json_object_set_new(state, "validity",
                            json_pack("[b, I]", worker->validity.test == VALID_WITH_EDGE,
                                      (json_int_t)worker->validity.edge));
    for (enum word_source source = 0; source < WORD_SOURCE_COUNT; source++)
        if (SAVED_WORDS[source])
            json_object_set_new(state, SAVED_WORDS[source],
                                words_json(&worker->dictionary, source));
    char *path = path_join(campaign->options.out, "state.json");
    char *text = json_dumps(state, JSON_COMPACT | JSON_REAL_PRECISION(4));
    bool ok = file_write(path, bytes_of(text), worker->err);
    free(text);
    free(path);
    json_decref(state);
    return ok;
}

static void restore_words(struct dictionary *dictionary, enum word_source source, json_t *words) {
    struct buf text = {0};
    for (size_t i = 0; i < json_array_size(words); i++) {
        if (!json_get_bytes(json_array_get(words, i), "text", &text) || !text.size) continue;
        dictionary_add(dictionary, source, buf_bytes(&text));
    }
    buf_free(&text);
}

/* Anything but a number from 0 to `most` counts as 0. */
static double number_at(const json_t *array, size_t index, double most) {
    double number = json_number_value(json_array_get(array, index));
    return number >= 0 && number <= most ? number : 0;
}

static void read_inputs(struct saved_state *saved) {
    const char *key;
    json_t *input;
    json_object_foreach (json_object_get(saved->json, "inputs"), key, input) {
        table_put(&saved->indices, strtoull(key, NULL, 16), (uint32_t)saved->inputs.count);
        vec_push(&saved->inputs, (struct saved_input){(uint32_t)number_at(input, 0, UINT32_MAX),
                                                      (float)number_at(input, 1, UINT32_MAX),
                                                      json_is_true(json_array_get(input, 2)),
                                                      json_is_true(json_array_get(input, 3))});
    }
}

const struct saved_input *saved_input(const struct saved_state *saved, uint64_t hash) {
    uint32_t index = table_get(&saved->indices, hash);
    return index == NONE ? NULL : &saved->inputs.items[index];
}

void saved_state_free(struct saved_state *saved) {
    json_decref(saved->json);
    vec_free(&saved->inputs);
    table_free(&saved->indices);
}

static void restore_validity(struct campaign *campaign, const json_t *state) {
    const json_t *saved = json_object_get(state, "validity");
    struct validity known = campaign->validity;
    /* The plain build numbers its edges in its own way. */
    if (!known.test && json_array_size(saved) &&
        json_is_true(json_object_get(state, "plain")) == campaign->explores_plain)
        campaign->validity = (struct validity){
            json_is_true(json_array_get(saved, 0)) ? VALID_WITH_EDGE : VALID_WITHOUT_EDGE,
            (uint32_t)number_at(saved, 1, UINT32_MAX)};
}

void campaign_restore(struct campaign *campaign) {
    struct saved_state *saved = &campaign->saved;
    char *path = path_join(campaign->options.out, "state.json");
    harrier_error err;
    saved->json = path_exists(path) ? json_read_stored(path, STATE_FORMAT, &err) : json_object();
    free(path);
    if (!saved->json)
        notice(campaign->options.notices, "going on without the saved state: %s", err.message);
    const char *target = json_string_value(json_object_get(saved->json, "target"));
    saved->is_of_this_build =
        target && strcmp(target, key_of(findings_fingerprint(campaign->findings).hash).text) == 0;
    if (saved->is_of_this_build) {
        read_inputs(saved);
        restore_validity(campaign, saved->json);
    }
    json_object_del(saved->json, "inputs");
}

void worker_restore(struct worker *worker) {
    const struct saved_state *saved = &worker->campaign->saved;
    for (enum word_source source = 0; source < WORD_SOURCE_COUNT; source++)
        if (SAVED_WORDS[source])
            restore_words(&worker->dictionary, source,
                          json_object_get(saved->json, SAVED_WORDS[source]));
    /* What was exhausted in one build may lead somewhere in the next. */
    if (!saved->is_of_this_build) return;
    const json_t *stages = json_object_get(saved->json, "stages");
    for (size_t i = 0; i < STAGE_COUNT; i++) {
        const json_t *stage = json_object_get(stages, STAGES[i]->name);
        worker->scheduler.bandit.arms[i].finds = (float)number_at(stage, 0, UINT32_MAX);
        worker->scheduler.bandit.arms[i].cost = (uint64_t)number_at(stage, 1, 1e18);
    }
}

static bool step(struct worker *worker, void *state) {
    double *saved_at = state, seconds = clock_now() - worker->campaign->started;
    if (seconds < *saved_at + SAVE_SECONDS) return true;
    *saved_at = seconds;
    bool ok = worker_save(worker);
    malloc_trim(0); /* or each peak would stay for the rest of the campaign */
    return ok;
}

const struct stage save_stage = {.name = "save",
                                 .needs = NEEDS_FIRST_JOB,
                                 .timing = EVERY_ROUND,
                                 .step = step,
                                 .state_size = sizeof(double)};
