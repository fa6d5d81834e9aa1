/* A resumed campaign starts from the plain build's runs of its corpus, which are several times
 * quicker. This gives the sanitized build those stored inputs that it is not known to have passed:
 * all of them, after a rebuild. The campaign is not conclusive until that is done. */
#include "base/file.h"
#include "fuzz/worker.h"

enum { FILES_PER_STEP = 16 };

/* It has this long at once, which is enough for most corpora, and then this part of the time. */
static const double FIRST_SECONDS = 0.5, SHARE = 0.1;
/* It takes more if it must, to be done after this part of a limited time. */
static const double PART_OF_TIME_LEFT = 0.7;

struct rechecking {
    double began, spent;
    size_t done;
};

static bool is_due(const struct worker *worker, const struct rechecking *state) {
    const struct fuzz_options *options = &worker->campaign->options;
    double past = clock_now() - state->began;
    if (options->runs || state->spent < FIRST_SECONDS + SHARE * past) return true;
    double all = (double)(state->done + worker->sanitizing.unchecked.count),
           allowed = (options->deadline.at - state->began) * PART_OF_TIME_LEFT;
    return options->deadline.at > 0 && (double)state->done * allowed < all * past;
}

/* The largest first, so that the pace can only quicken. */
static bool check_some(struct worker *worker, struct rechecking *state) {
    struct sanitizing *sanitizing = &worker->sanitizing;
    struct bytes inputs[FILES_PER_STEP];
    struct arena memory = {0};
    struct buf text = {0};
    size_t count = 0, checked = 0;
    bool ok = true;
    for (size_t size = 0;
         ok && sanitizing->unchecked.count && count < FILES_PER_STEP && size < BATCH_BYTES_ENOUGH;
         size += text.size) {
        ok = file_read(vec_pop(&sanitizing->unchecked)->path, "seed", INPUT_LIMIT, &text,
                       worker->err);
        inputs[count++] = arena_bytes(&memory, buf_bytes(&text));
    }
    worker->target->timeout = worker->campaign->options.target->timeout;
    ok = ok && sanitize_inputs(worker, inputs, count, &checked);
    worker->campaign->seeds.unchecked -= checked;
    state->done += count;
    buf_free(&text);
    arena_free(&memory);
    return ok;
}

static bool step(struct worker *worker, void *memory) {
    struct rechecking *state = memory;
    while (worker->sanitizing.unchecked.count &&
           !deadline_due(campaign_deadline(worker->campaign))) {
        double now = clock_now();
        if (!state->done) state->began = now;
        if (!is_due(worker, state)) break;
        if (!check_some(worker, state)) return false;
        state->spent += clock_now() - now;
    }
    return true;
}

const struct stage recheck_stage = {.name = "recheck",
                                    .timing = EVERY_ROUND,
                                    .step = step,
                                    .state_size = sizeof(struct rechecking)};
