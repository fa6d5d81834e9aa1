#include "semantics/suite.h"

#include "base/hash.h"
#include "exec/harness_edges.h"
#include "mine/markers.h"
#include "semantics/grower.h"
#include "syntax/generate.h"

enum {
    /* Short sentences are the likeliest to be clean. */
    SAMPLE_SPARE = 8,
    SAMPLE_DOUBLINGS = 4,
    /* A target that rejects less often than this is checking the size, say. */
    RUNS_PER_REJECTION = 8,
    /* In batches. What is grown before names are understood is dull, and is left out. */
    WARM_UP = 128,
    PATIENCE = 384,
    /* Both are cut by this where each run takes a process. */
    PROCESS_COST = 4
};

struct suite {
    const struct suite_request *request;
    harrier_error *err;
    struct executor *executor;
    struct rng rng;
    struct validity validity;
    struct outcome outcomes[BATCH_LIMIT];
    uint64_t runs, rejections;
    uint64_t batches, warm_up, last_emitted;
    struct table emitted;
    bool failed;
};

static const struct outcome *run(void *context, const struct bytes *inputs, size_t count) {
    struct suite *suite = context;
    struct interner *failing = suite->request->failing;
    struct exec_request request = {
        .coverage = exec_facts(suite->executor)->edge_count ? COVERAGE_ALL : COVERAGE_NONE,
        .validity = suite->validity};
    if (!exec_run(suite->executor, inputs, count, request, suite->outcomes, suite->err))
        return NULL;
    suite->runs += count;
    for (size_t i = 0; i < count; i++) {
        suite->rejections += suite->outcomes[i].ending == RUN_REJECTED;
        if (outcome_is_failure(&suite->outcomes[i]) && !failing->strings.count)
            intern(failing, inputs[i]);
    }
    return suite->outcomes;
}

static void make_samples(struct suite *suite, struct interner *samples) {
    const harrier_grammar *grammar = suite->request->grammar;
    harrier_generator *generator = generator_new(grammar);
    struct buf text = {0};
    for (size_t i = 0; i < MOST_MARKER_INPUTS; i++, text.size = 0) {
        size_t length = grammar->rules.items[grammar->start].min_length +
                        ((size_t)SAMPLE_SPARE << i % SAMPLE_DOUBLINGS);
        if (generator_add(generator, &suite->rng, grammar->start,
                          min_size(length, suite->request->max_length), &text))
            intern(samples, buf_bytes(&text));
    }
    buf_free(&text);
    generator_free(generator);
}

/* Finds how a clean run can be told: by the target's verdict, or else by an edge. */
static bool find_validity(struct suite *suite) {
    struct interner samples = {0};
    struct markers markers = {0};
    make_samples(suite, &samples);
    struct marker_request request = {samples.strings.items,
                                     samples.strings.count,
                                     .run = run,
                                     .context = suite,
                                     .batch_size = BATCH_LIMIT,
                                     .harness_edges = harness_edges(exec_facts(suite->executor))};
    bool ok = run(suite, request.inputs, min_size(request.count, BATCH_LIMIT));
    if (ok && suite->rejections <= suite->runs / RUNS_PER_REJECTION &&
        exec_facts(suite->executor)->edge_count)
        ok = markers_infer(&request, &markers);
    interner_free(&samples);
    suite->rejections = 0; /* those of garbage do not show that it tells of later errors */
    suite->validity =
        markers.clean.test ? markers.clean : (struct validity){.test = VALID_IF_ACCEPTED};
    return ok;
}

static void on_grown(void *context, struct bytes program) {
    struct suite *suite = context;
    const struct suite_request *request = suite->request;
    if (suite->failed || suite->batches < suite->warm_up ||
        suite->emitted.count == request->count || !table_add(&suite->emitted, hash_bytes(program)))
        return;
    suite->last_emitted = suite->batches;
    suite->failed = !request->emit(request->context, program, suite->err);
}

static bool grow(struct suite *suite) {
    const struct suite_request *request = suite->request;
    uint64_t cost = exec_facts(suite->executor)->method == METHOD_BATCH ? 1 : PROCESS_COST;
    struct grower *grower =
        grower_new(&(struct grower_options){request->grammar, suite->executor, request->max_length,
                                            .on_grown = on_grown, .context = suite});
    suite->last_emitted = suite->warm_up = WARM_UP / cost;
    while (!suite->failed && suite->emitted.count < request->count &&
           suite->batches++ < suite->last_emitted + PATIENCE / cost &&
           !deadline_due(request->deadline)) {
        struct bytes inputs[BATCH_LIMIT];
        size_t count = grower_propose(grower, &suite->rng, inputs, BATCH_LIMIT);
        if (!count) continue;
        if (!suite->failed && run(suite, inputs, count))
            grower_learn(grower, &suite->rng, suite->outcomes, suite->validity);
        else
            suite->failed = true;
    }
    grower_free(grower);
    return !suite->failed;
}

bool suite_make(const struct suite_request *request, harrier_error *err) {
    struct suite suite = {request, err, .rng = rng_from(request->seed, 0)};
    suite.executor =
        exec_open(request->target, (struct exec_options){.deadline = request->deadline}, err);
    bool ok = suite.executor && find_validity(&suite) && grow(&suite);
    if (ok && suite.validity.test == VALID_IF_ACCEPTED && !suite.rejections)
        notice(request->target->notices,
               "warning: the target rejected no sentence, so errors may have gone unseen; have it "
               "return -1 or exit with a status at an error, or give --reject-output");
    exec_close(suite.executor);
    table_free(&suite.emitted);
    return ok;
}
