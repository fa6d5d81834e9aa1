/* A program as a subject: verdicts come from the program itself, and traces from its twin. */
#include "exec/twin.h"
#include "mine/subject.h"
#include "mine/words.h"

/* The twin is unoptimised and full of hooks; being slow must not make it hang. */
enum { TWIN_SLOWNESS = 2 };

struct program {
    struct target twin_target;
    struct executor *plain, *twin;
    struct function_names functions;
};

static bool run(void *context, const struct bytes *inputs, size_t count, enum trace_mode mode,
                struct outcome *outcomes, harrier_error *err) {
    struct program *program = context;
    return exec_run(mode ? program->twin : program->plain, inputs, count,
                    (struct exec_request){.trace_mode = mode}, outcomes, err);
}

static const char *function_name(void *context, uint32_t function) {
    struct program *program = context;
    return function_names_get(&program->functions, function);
}

static void add_words(void *context, struct interner *words) {
    struct program *program = context;
    words_of_program(exec_facts(program->twin ? program->twin : program->plain)->program, words);
}

static void close_program(void *context) {
    struct program *program = context;
    if (program->twin) exec_close(program->twin);
    if (program->plain) exec_close(program->plain);
    function_names_free(&program->functions);
    free(program);
}

static void open_twin(struct program *program, const struct target *target,
                      struct exec_options options) {
    harrier_error why = {0};
    options.twin = true;
    program->twin_target = *target;
    program->twin_target.timeout *= TWIN_SLOWNESS;
    program->twin = exec_open(&program->twin_target, options, &why);
    if (program->twin)
        function_names_read(&program->functions, exec_facts(program->twin)->program);
    else
        notice(target->notices, "going on without traces: %s", why.message);
}

struct subject *subject_open(const struct target *target, struct subject_options options,
                             harrier_error *err) {
    struct program *program = mem_new(1, sizeof *program);
    /* The budget can change, so only an interrupt cuts a batch short. */
    struct exec_options exec = {.deadline.interrupted = options.budget.deadline.interrupted};
    program->plain = exec_open(target, exec, err);
    if (!program->plain) {
        close_program(program);
        return NULL;
    }
    if (twin_exists(exec_facts(program->plain)->program)) open_twin(program, target, exec);
    struct subject_source source = {program, run, program->twin ? function_name : NULL, add_words,
                                    close_program};
    return subject_from(source, options);
}
