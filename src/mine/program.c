/* A target as a subject: verdicts come from the program itself, and traces from its twin. */
#include "exec/harness_edges.h"
#include "exec/python.h"
#include "exec/twin.h"
#include "mine/exec_pool.h"
#include "mine/subject.h"
#include "mine/words.h"

/* The twin is unoptimised and full of hooks; being slow must not make it hang. */
enum { TWIN_SLOWNESS = 3 };
/* A parser that hangs mostly does so on many inputs, and waiting for each would take the budget.
 * After this many, a run is given no longer than a multiple of what the others have taken. */
enum { PATIENT_HANGS = 2, USUAL_RUNS_IN_A_TIMEOUT = 20 };
static const double SHORTEST_TIMEOUT = 0.02;

struct program_subject {
    struct target target, twin_target;
    struct exec_options options;
    size_t hangs, timed_runs;
    double seconds; /* that those runs took */
    struct exec_pool *plain;
    struct executor *twin; /* opened when it is first needed */
    bool may_have_twin;
    struct function_names functions;
};

static void adapt_timeout(struct program_subject *program, const struct outcome *outcomes,
                          size_t count, double seconds) {
    size_t hangs = 0;
    for (size_t i = 0; i < count; i++) hangs += outcomes[i].ending == RUN_HUNG;
    program->hangs += hangs;
    if (!hangs) program->timed_runs += count, program->seconds += seconds;
    if (!hangs || program->hangs < PATIENT_HANGS || !program->timed_runs) return;
    double enough =
        SHORTEST_TIMEOUT + USUAL_RUNS_IN_A_TIMEOUT * program->seconds / (double)program->timed_runs;
    if (enough < program->target.timeout) program->target.timeout = enough;
}

static struct executor *open_twin(struct program_subject *program) {
    if (!program->may_have_twin) return program->twin;
    program->may_have_twin = false;
    harrier_error why = {0};
    struct exec_options options = program->options;
    options.build = BUILD_TWIN;
    program->twin_target.timeout *= TWIN_SLOWNESS;
    if (!(program->twin = exec_open(&program->twin_target, options, &why)))
        notice(program->target.notices, "going on without traces: %s", why.message);
    else if (!python_symbols(program->twin))
        function_names_read(&program->functions, exec_facts(program->twin)->program);
    return program->twin;
}

static bool run(void *context, const struct bytes *inputs, size_t count, enum trace_mode mode,
                struct outcome *outcomes, harrier_error *err) {
    struct program_subject *program = context;
    if (mode == TRACE_FULL) {
        for (size_t i = 0; i < count; i++) outcomes[i].ending = RUN_SKIPPED;
        return !open_twin(program) ||
               exec_run(program->twin, inputs, count, (struct exec_request){.trace_mode = mode},
                        outcomes, err);
    }
    double started = clock_now();
    struct exec_request request = {.coverage = mode == TRACE_EDGES ? COVERAGE_ALL : COVERAGE_NONE};
    if (!exec_pool_run(program->plain, inputs, count, request, outcomes, err)) return false;
    adapt_timeout(program, outcomes, count, clock_now() - started);
    return true;
}

static const char *function_name(void *context, uint32_t function) {
    struct program_subject *program = context;
    const struct python_symbols *python = program->twin ? python_symbols(program->twin) : NULL;
    if (!python) return function_names_get(&program->functions, function);
    uint32_t index = table_get(&python->functions, function);
    return index == NONE ? NULL : (const char *)python->names.strings.items[index].data;
}

static void add_words(void *context, struct interner *words) {
    struct program_subject *program = context;
    /* The twin has more: optimisation turns short strings into numbers. */
    words_of_target(open_twin(program) ? program->twin : exec_pool_first(program->plain), words);
}

static void close_program(void *context) {
    struct program_subject *program = context;
    exec_close(program->twin);
    exec_pool_close(program->plain);
    function_names_free(&program->functions);
    free(program);
}

struct subject *subject_open(const struct target *target, struct subject_options options,
                             harrier_error *err) {
    struct program_subject *program = mem_new(1, sizeof *program);
    /* The budget can change, so only an interrupt cuts a batch short. */
    *program = (struct program_subject){
        *target, *target, .options.deadline.interrupted = options.budget.deadline.interrupted};
    if (!(program->plain = exec_pool_open(&program->target, program->options, options.jobs, err))) {
        free(program);
        return NULL;
    }
    const struct exec_facts *facts = exec_facts(exec_pool_first(program->plain));
    program->may_have_twin =
        !options.untraced && (target_is_python(target) || build_exists(facts->program, BUILD_TWIN));
    struct subject_source source = {program,
                                    run,
                                    program->may_have_twin ? function_name : NULL,
                                    add_words,
                                    close_program,
                                    target_is_python(target),
                                    facts->edge_count,
                                    harness_edges(facts)};
    return subject_from(source, options);
}
