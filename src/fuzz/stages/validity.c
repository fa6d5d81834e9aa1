/* A target that rejects nothing still shows which inputs were valid; see mine/markers.h. The
 * question is put again as the runs grow, since a larger corpus answers it better. */
#include "exec/harness_edges.h"
#include "fuzz/worker.h"
#include "mine/markers.h"

enum {
    /* Before this many runs, or this many nanoseconds, too few inputs are valid. */
    FIRST_SEARCH = 8000,
    FIRST_SEARCH_WORK = 1500000000,
    /* A target that rejects less often than this is checking the size, say, and not the syntax. */
    RUNS_PER_REJECTION = 8,
    /* After the same answer twice, the wait is so many times longer. */
    PATIENCE = 3,
    /* Each input is run in nine forms, so in a slow target the search takes fewer. */
    FEWEST_INPUTS = 96,
    RUNS_PER_INPUT = 300,
    /* Short inputs are likelier to be valid, but a binary format has none that short. */
    TINY_INPUT = 24,
    SHORT_INPUT = 128,
    FOLLOWERS = 24
};

struct validity_state {
    uint64_t due; /* in runs */
    struct markers markers;
};

/* The latest first, since they have got furthest. Those that were kept for counts alone are mostly
 * long repeats, and come last. */
static void add_inputs(const struct worker *worker, bool valid, size_t longest, size_t most,
                       struct interner *inputs) {
    for (size_t pass = 0; pass < 2; pass++) {
        for (size_t i = worker->queue.parents.count; i-- && inputs->strings.count < most;) {
            const struct entry *entry = queue_entry(&worker->queue, i);
            if (entry->valid == valid && entry->text.size > 1 && entry->text.size <= longest &&
                (pass || entry->new_edges))
                intern(inputs, entry->text);
        }
    }
}

/* The last to take a new edge of the harness may be the first valid one. Those that were kept just
 * after it are then its mutants. */
static void add_latest_in_harness(const struct worker *worker, struct range harness,
                                  struct interner *inputs) {
    size_t count = worker->queue.parents.count, latest = count;
    for (size_t i = 0; i < count; i++) {
        const struct entry *entry = queue_entry(&worker->queue, i);
        for (uint32_t at = 0; at < entry->feature_count && entry->new_edges; at++)
            if (feature_slot(entry->features[at]) - harness.start < harness.end - harness.start)
                latest = i;
    }
    for (; latest < count && inputs->strings.count < FOLLOWERS; latest++)
        if (queue_entry(&worker->queue, latest)->text.size <= SHORT_INPUT)
            intern(inputs, queue_entry(&worker->queue, latest)->text);
}

static const struct outcome *run(void *context, const struct bytes *inputs, size_t count) {
    struct worker *worker = context;
    if (!worker_keep(worker)) return NULL;
    for (size_t i = 0; i < count; i++) batch_add(&worker->batch, inputs[i], NO_LINEAGE);
    return trial_run(worker, (struct trial){.all_coverage = true}) ? worker->outcomes : NULL;
}

static bool infer(struct worker *worker, struct markers *markers) {
    struct interner inputs = {0};
    size_t most = MOST_MARKER_INPUTS;
    if (worker->work > worker->runs * (FIRST_SEARCH_WORK / FIRST_SEARCH) / 4)
        most = min_size(most, max_size(FEWEST_INPUTS, worker->runs / RUNS_PER_INPUT));
    struct range harness = harness_edges(exec_facts(worker->explorer));
    add_latest_in_harness(worker, harness, &inputs);
    add_inputs(worker, true, SHORT_INPUT, most / 3, &inputs);
    add_inputs(worker, true, LONGEST_MARKER_INPUT, most / 8, &inputs);
    add_inputs(worker, false, TINY_INPUT, most * 3 / 4, &inputs);
    add_inputs(worker, false, SHORT_INPUT, most * 7 / 8, &inputs);
    add_inputs(worker, false, LONGEST_MARKER_INPUT, most, &inputs);
    struct marker_request request = {inputs.strings.items,
                                     inputs.strings.count,
                                     .max_length = worker->max_length,
                                     .run = run,
                                     .context = worker,
                                     .batch_size = worker->batch.capacity,
                                     .harness_edges = harness};
    bool ok = markers_infer(&request, markers) && worker_keep(worker);
    interner_free(&inputs);
    return ok;
}

/* The stored inputs are run again, to find the valid among them. */
static bool adopt(struct worker *worker, struct validity validity) {
    struct campaign *campaign = worker->campaign;
    if (!worker->validity.test) {
        campaign->learning.unjudged = campaign->runs;
        campaign->learning.unjudged_accepted = campaign->accepted;
    }
    campaign->validity = worker->validity = validity;
    if (validity.test == VALID_NEVER) return true;
    struct seeds stored = {0};
    bool ok =
        seeds_add(&stored, corpus_folder(campaign->corpus), true, (struct notices){0}, worker->err);
    seeds_drop_untaken(&stored, &campaign->seeds);
    ok = ok && worker_run_seeds(worker, &stored, true);
    seeds_free(&stored);
    return ok;
}

static bool step(struct worker *worker, void *memory) {
    struct validity_state *state = memory;
    struct validity known = worker->validity;
    /* An earlier campaign's answer stands until the runs have doubled. */
    if (known.test && !state->due) state->due = run_record_earlier(worker->campaign->record).runs;
    if (known.test == VALID_IF_ACCEPTED || worker->runs < state->due ||
        (worker->runs < FIRST_SEARCH && worker->work < FIRST_SEARCH_WORK))
        return true;
    state->due = 2 * worker->runs;
    if (worker->rejections > worker->runs / RUNS_PER_REJECTION)
        return adopt(worker, (struct validity){.test = VALID_IF_ACCEPTED});
    state->markers.clean = known;
    if (!infer(worker, &state->markers)) return false;
    struct validity found = state->markers.clean;
    if (found.test != known.test || found.edge != known.edge) return adopt(worker, found);
    if (found.test || worker_is_binary(worker)) state->due *= PATIENCE;
    return true;
}

const struct stage validity_stage = {.name = "validity",
                                     .needs = NEEDS_COVERAGE | NEEDS_FIRST_JOB | NEEDS_NO_FRAMING,
                                     .timing = EVERY_ROUND,
                                     .step = step,
                                     .state_size = sizeof(struct validity_state)};
