#include "triage/tmin.h"

#include "base/hash.h"
#include "exec/process.h"
#include "finding/minimise.h"
#include "finding/record.h"
#include "finding/reduce.h"

/* A flaky bug gets this many chances to show. */
enum { FIRST_REPLAYS = 5 };

struct same_path {
    struct executor *executor;
    struct reduce_budget *budget;
    uint64_t wanted;
    bool failed;
    harrier_error *err;
};

static uint64_t path_of(struct same_path *test, struct bytes input) {
    struct outcome outcome;
    test->failed = !exec_run(test->executor, &input, 1,
                             (struct exec_request){.coverage = COVERAGE_ALL}, &outcome, test->err);
    if (test->failed) return 0;
    /* A sum, since the features come in no set order. */
    uint64_t path = outcome.ending;
    for (size_t i = 0; i < outcome.feature_count; i++) path += hash_mix(1, outcome.features[i]);
    return path;
}

static enum shrink_answer takes_same_path(void *context, struct bytes candidate) {
    struct same_path *test = context;
    struct reduce_budget *budget = test->budget;
    if (!budget->runs || deadline_due(budget->deadline)) return SHRINK_STOP;
    budget->runs--;
    bool same = path_of(test, candidate) == test->wanted;
    if (same && budget->progress) budget->progress(budget->context, candidate.size);
    return test->failed ? SHRINK_STOP : same ? SHRINK_KEEP : SHRINK_DROP;
}

static bool keep_coverage(const struct tmin_options *options, struct reduce_budget *budget,
                          struct buf *input, harrier_error *err) {
    struct same_path test = {.budget = budget, .err = err};
    struct exec_options how = {.isolate = true, .deadline = options->deadline};
    if (!(test.executor = exec_open(options->target, how, err))) return false;
    bool instrumented = exec_facts(test.executor)->edge_count;
    if (instrumented) test.wanted = path_of(&test, buf_bytes(input));
    if (instrumented && !test.failed)
        minimise(input, options->shrinker, (struct shrink_test){takes_same_path, &test});
    exec_close(test.executor);
    if (instrumented) return !test.failed;
    return fail(
        err,
        "the input does not crash or hang %s, so there is no bug to keep; check the command "
        "and its @@, or build the target with `harrier cc` to keep its coverage instead",
        options->target->argv[0]);
}

static bool find_bug(struct replayer *replayer, struct bytes input, struct evidence *evidence,
                     harrier_error *err) {
    bool ok = true;
    for (int i = 0; ok && i < FIRST_REPLAYS && evidence->trouble == TROUBLE_NONE; i++)
        ok = replay(replayer, REPLAY_FOR_LEAKS, input, evidence, err);
    if (!ok || evidence->trouble == TROUBLE_NONE || evidence->sanitizer) return ok;
    struct evidence watched = {0};
    ok = replay(replayer, REPLAY_WATCHED, input, &watched, err);
    bool better = watched.trouble != TROUBLE_NONE;
    evidence_free(better ? evidence : &watched);
    if (better) *evidence = watched;
    return ok;
}

bool tmin_run(const struct tmin_options *options, struct buf *input, struct tmin_result *result,
              harrier_error *err) {
    *result = (struct tmin_result){0};
    char *program = program_find(options->target->argv[0], err);
    if (!program) return false;
    struct symbols *symbols = symbols_new(program);
    struct replayer *replayer = replayer_new(options->target, symbols, options->deadline);
    replayer_keep_log(replayer, options->target->log);
    struct reduce_budget budget = {options->runs, options->deadline, options->progress,
                                   options->context, false};
    struct evidence evidence = {0};
    bool ok = find_bug(replayer, buf_bytes(input), &evidence, err);
    if (ok && evidence.trouble != TROUBLE_NONE) {
        ok = reduce_input(replayer, options->shrinker, &budget, input, &evidence, err);
        if (ok) record_set_evidence(result->record = json_object(), &evidence, symbols);
    } else if (ok && !deadline_interrupted(options->deadline)) {
        ok = keep_coverage(options, &budget, input, err);
    }
    result->complete = budget.runs && !deadline_due(options->deadline);
    evidence_free(&evidence);
    replayer_free(replayer);
    symbols_free(symbols);
    free(program);
    return ok;
}
