/* What a resumed campaign puts off, so that it is soon fuzzing however large its corpus is: the
 * stored inputs that there was no time for, and the sanitized runs of those that this build is not
 * known to have passed. The campaign is not conclusive until they are done. */
#include "base/file.h"
#include "base/hash.h"
#include "fuzz/worker.h"

/* For the pace, a file counts as this many bytes more than it has. */
enum { FILES_PER_STEP = 16, BYTES_PER_FILE = 256 };

/* It has this long at once, which is enough for most corpora, and then this part of the time. */
static const double FIRST_SECONDS = 0.5, SHARE = 0.1;
/* It takes more if it must, to be done after this part of a limited time. */
static const double PART_OF_TIME_LEFT = 0.7;

struct put_off {
    VEC(const struct seed *) seeds;
    size_t next;
};

struct resuming {
    struct put_off unrun, unsanitized;
    size_t bytes, bytes_done;
    double began, spent;
};

static void release(void *memory) {
    struct resuming *state = memory;
    vec_free(&state->unrun.seeds);
    vec_free(&state->unsanitized.seeds);
}

bool resume_must_sanitize(const struct worker *worker, struct bytes text) {
    return worker->explorer != worker->executor &&
           !saved_input(&worker->campaign->saved, hash_bytes(text));
}

void resume_later(struct worker *worker, const struct seed *seed, bool was_run) {
    struct resuming *state = worker->scheduler.states[STAGE_INDEX_resume];
    struct put_off *list = was_run ? &state->unsanitized : &state->unrun;
    vec_push(&list->seeds, seed);
    state->bytes += seed->size + BYTES_PER_FILE;
    worker->campaign->seeds.put_off++;
}

static bool is_due(const struct worker *worker, const struct resuming *state) {
    const struct fuzz_options *options = &worker->campaign->options;
    double past = clock_now() - state->began,
           allowed = (options->deadline.at - state->began) * PART_OF_TIME_LEFT;
    return options->runs || state->spent < FIRST_SECONDS + SHARE * past ||
           (options->deadline.at > 0 &&
            (double)state->bytes_done * allowed < (double)state->bytes * past);
}

static bool run_some(struct worker *worker, struct resuming *state) {
    struct put_off *list =
        state->unrun.next < state->unrun.seeds.count ? &state->unrun : &state->unsanitized;
    struct bytes unsanitized[FILES_PER_STEP];
    struct arena memory = {0};
    struct buf text = {0};
    size_t files = 0, count = 0;
    bool ok = true;
    for (size_t size = 0; ok && list->next < list->seeds.count && files < FILES_PER_STEP &&
                          size < BATCH_BYTES_ENOUGH;
         size += text.size, files++) {
        const struct seed *seed = list->seeds.items[list->next++];
        state->bytes_done += seed->size + BYTES_PER_FILE;
        ok = file_read(seed->path, "seed", INPUT_LIMIT, &text, worker->err);
        seed_cut(worker, &text);
        if (list == &state->unrun) batch_add(&worker->batch, buf_bytes(&text), NO_LINEAGE);
        if (resume_must_sanitize(worker, buf_bytes(&text)))
            unsanitized[count++] = arena_bytes(&memory, buf_bytes(&text));
    }
    ok = ok && worker_run(worker, (struct trial){.as_they_are = true, .stored = true}) &&
         sanitize_inputs(worker, unsanitized, count);
    if (!deadline_due(campaign_deadline(worker->campaign)))
        worker->campaign->seeds.put_off -= files;
    buf_free(&text);
    arena_free(&memory);
    return ok;
}

static bool step(struct worker *worker, void *memory) {
    struct resuming *state = memory;
    while (state->bytes_done < state->bytes && !deadline_due(campaign_deadline(worker->campaign))) {
        double now = clock_now();
        if (!state->bytes_done) state->began = now;
        if (!is_due(worker, state)) break;
        if (!run_some(worker, state)) return false;
        state->spent += clock_now() - now;
    }
    return true;
}

const struct stage resume_stage = {.name = "resume",
                                   .timing = EVERY_ROUND,
                                   .step = step,
                                   .state_size = sizeof(struct resuming),
                                   .release = release};
