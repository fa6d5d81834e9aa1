#include "exec/exec.h"

#include <sys/wait.h>

#include "base/digest.h"
#include "base/file.h"
#include "exec/backend.h"
#include "exec/sanitizers.h"
#include "exec/twin.h"

const struct run_detail no_detail;

static bool compile_regex(struct executor *executor, harrier_error *err) {
    const char *pattern = executor->target->reject_output;
    if (!pattern) return true;
    int problem = regcomp(&executor->rejecting, pattern, REG_EXTENDED | REG_NEWLINE | REG_NOSUB);
    executor->has_regex = !problem;
    if (!problem) return true;
    char cause[128];
    regerror(problem, &executor->rejecting, cause, sizeof cause);
    return fail(err, "'%s' is not an extended regular expression: %s", pattern, cause);
}

static bool use_twin(struct executor *executor, harrier_error *err) {
    char *path = path_join(launch_folder(executor->launch), "twin");
    bool ok =
        twin_extract(launch_plan(executor->launch).program, path, executor->target->notices, err);
    if (ok) launch_set_program(executor->launch, path);
    free(path);
    return ok;
}

static bool start(struct executor *executor, harrier_error *err) {
    if (!compile_regex(executor, err) || !capture_open(&executor->capture, err)) return false;
    executor->launch = launch_new(executor->target, false, err);
    if (!executor->launch || (executor->options.twin && !use_twin(executor, err))) return false;
    const struct program_traits *traits = launch_traits(executor->launch);
    executor->facts = (struct exec_facts){
        .program = launch_plan(executor->launch).program,
        .harness = traits->harness,
        .sanitized = traits->sanitized && !executor->options.twin,
        .leak_checker = traits->leak_checker && !executor->options.twin,
    };
    if (traits->afl && !traits->runtime && !executor->options.afresh) {
        if (afl_open(executor, err)) return true;
        notice(executor->target->notices, "%s; it will run without coverage", err->message);
        capture_clear(&executor->capture);
    }
    return server_open(executor, err);
}

/* Any small program will do to carry the libraries. */
static char *const FIXER_ARGV[] = {"true", NULL};

static void find_fixer(struct executor *executor) {
    const struct target *target = executor->target;
    enum exec_method method = executor->facts.method;
    if (!target->preload || target->argv == FIXER_ARGV || executor->options.isolate ||
        (method != METHOD_AFL && method != METHOD_SPAWN))
        return;
    executor->fixer_target =
        (struct target){.argv = FIXER_ARGV, .timeout = target->timeout, .preload = target->preload};
    harrier_error ignored;
    executor->fixer =
        exec_open(&executor->fixer_target,
                  (struct exec_options){.deadline = executor->options.deadline}, &ignored);
    executor->facts.fix_up = executor->fixer && executor->fixer->facts.fix_up;
}

struct executor *exec_open(const struct target *target, struct exec_options options,
                           harrier_error *err) {
    struct executor *executor = mem_new(1, sizeof *executor);
    executor->target = target;
    executor->options = options;
    if (!start(executor, err)) {
        exec_close(executor);
        return NULL;
    }
    find_fixer(executor);
    return executor;
}

void exec_close(struct executor *executor) {
    if (!executor) return;
    if (executor->backend) executor->backend->close(executor);
    exec_close(executor->fixer);
    if (executor->has_regex) regfree(&executor->rejecting);
    launch_free(executor->launch);
    capture_close(&executor->capture);
    arena_free(&executor->outcome_memory);
    buf_free(&executor->stream);
    free(executor);
}

const struct exec_facts *exec_facts(const struct executor *executor) { return &executor->facts; }

void exec_restart(struct executor *executor) { executor->backend->restart(executor); }

bool exec_transform(struct executor *executor, struct transform transform, struct bytes *inputs,
                    size_t count, harrier_error *err) {
    const struct exec_facts *facts = &executor->facts;
    if (!facts->custom_mutator && !facts->custom_crossover && !facts->fix_up) return true;
    return server_transform(executor->fixer ? executor->fixer : executor, transform, inputs, count,
                            err);
}

static uint8_t bucket_bit(uint32_t feature) { return (uint8_t)(1U << feature % FEATURES_PER_EDGE); }

size_t exec_mark_seen(struct executor *executor, bool valid, const uint32_t *features,
                      size_t count) {
    size_t fresh = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t edge = features[i] / FEATURES_PER_EDGE;
        if (edge >= executor->seen_size) continue;
        fresh += !(executor->seen[edge] & bucket_bit(features[i]));
        executor->seen[edge] |= bucket_bit(features[i]);
        if (valid) executor->seen_valid[edge] |= bucket_bit(features[i]);
    }
    return fresh;
}

size_t exec_list_unseen(const struct executor *executor, bool valid, const uint32_t *features,
                        size_t count, uint32_t *unseen) {
    const uint8_t *seen = valid ? executor->seen_valid : executor->seen;
    size_t listed = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t edge = features[i] / FEATURES_PER_EDGE;
        if (edge < executor->seen_size && !(seen[edge] & bucket_bit(features[i])))
            unseen[listed++] = features[i];
    }
    return listed;
}

enum limit executor_check_limits(struct executor *executor, pid_t pid, double started) {
    const struct target *target = executor->target;
    capture_trim(&executor->capture);
    if (target->memory_mb && process_memory_mb(pid) > target->memory_mb) return OVER_MEMORY;
    if (target->timeout > 0 && clock_now() - started >= target->timeout) return OVER_TIME;
    return deadline_due(executor->options.deadline) ? PAST_DEADLINE : WITHIN_LIMITS;
}

struct outcome executor_judge_end(const struct executor *executor, int wait_status,
                                  enum limit limit) {
    static const enum ending past_limit[] = {
        [OVER_TIME] = RUN_HUNG, [OVER_MEMORY] = RUN_OUT_OF_MEMORY, [PAST_DEADLINE] = RUN_SKIPPED};
    struct outcome outcome = {.detail = &no_detail};
    if (WIFEXITED(wait_status)) {
        outcome.status = (uint8_t)WEXITSTATUS(wait_status);
        bool accepted = !outcome.status != executor->target->flipped_exits[outcome.status];
        outcome.ending = accepted ? RUN_ACCEPTED : RUN_REJECTED;
    } else if (limit != WITHIN_LIMITS && WTERMSIG(wait_status) == SIGKILL) {
        outcome.ending = past_limit[limit];
    } else {
        outcome.ending = RUN_CRASHED;
        outcome.signal = (uint8_t)WTERMSIG(wait_status);
    }
    return outcome;
}

struct run_detail *executor_detail(struct executor *executor, struct outcome *outcome) {
    if (outcome->detail == &no_detail)
        outcome->detail = arena_new(&executor->outcome_memory, 1, sizeof *outcome->detail);
    return (struct run_detail *)outcome->detail;
}

bool executor_fail_start(struct executor *executor, int wait_status, harrier_error *err) {
    enum { SHOWN_BYTES = 1200 };
    error_set(err, HARRIER_BAD_INPUT, "%s cannot start: ", executor->target->argv[0]);
    if (WIFEXITED(wait_status))
        error_append(err, "it exited with status %d", WEXITSTATUS(wait_status));
    else
        error_append(err, "it was ended by SIG%s", sigabbrev_np(WTERMSIG(wait_status)));
    error_append(err, " before it was given any input. Run it by hand to see why.");
    struct buf *printed = &executor->stream;
    capture_read(executor->capture.errors, printed);
    while (printed->size && printed->data[printed->size - 1] == '\n') printed->size--;
    if (printed->size) error_append(err, " It printed:\n%.*s", SHOWN_BYTES, buf_text(printed));
    return false;
}

static struct bytes take_stream(struct executor *executor, int fd, struct outcome *outcome) {
    if (!capture_read(fd, &executor->stream)) executor_detail(executor, outcome)->output_cut = true;
    return executor->stream.size
               ? arena_bytes(&executor->outcome_memory, buf_bytes(&executor->stream))
               : bytes_of("");
}

static bool matches(const regex_t *regex, struct bytes text) {
    /* Each stretch between NULs in turn; the text ends with one too. */
    for (size_t at = 0; at < text.size; at += strlen((const char *)text.data + at) + 1)
        if (regexec(regex, (const char *)text.data + at, 0, NULL, 0) == 0) return true;
    return false;
}

/* What was printed may overrule how the process ended. */
static void read_output(struct executor *executor, struct outcome *outcome, bool both) {
    struct bytes errors = take_stream(executor, executor->capture.errors, outcome);
    struct bytes output =
        both ? take_stream(executor, executor->capture.output, outcome) : bytes_of("");
    if (!errors.size && !output.size) return;
    struct run_detail *detail = executor_detail(executor, outcome);
    detail->errors = errors;
    detail->output = output;
    enum sanitizer_report report = sanitizers_find_report(errors);
    if (report != REPORT_NONE) {
        outcome->ending = report == REPORT_ERROR ? RUN_CRASHED : RUN_OUT_OF_MEMORY;
        outcome->exited = false;
    } else if (outcome->ending == RUN_ACCEPTED && executor->has_regex &&
               (matches(&executor->rejecting, output) || matches(&executor->rejecting, errors))) {
        outcome->ending = RUN_REJECTED;
    }
}

static bool finish_run(struct executor *executor, struct job job, harrier_error *err) {
    const struct target *target = executor->target;
    if (!target->log && !target->after_each) return true;
    const struct run_detail *detail = job.outcomes[0].detail;
    struct digest digest = digest_of(job.inputs[0]);
    const char *name = job.request.name ? job.request.name : digest.hex;
    return launch_finish_run(executor->launch, name, detail->output, detail->errors, err);
}

static bool run_part(struct executor *executor, struct job job, size_t *done, harrier_error *err) {
    capture_clear(&executor->capture);
    if (!executor->backend->run(executor, job, done, err)) return false;
    if (!*done) return true;
    struct outcome *last = &job.outcomes[*done - 1];
    if (last->ending == RUN_SKIPPED) return true;
    bool batched =
        executor->facts.method == METHOD_BATCH && outcome_is_verdict(last) && !last->exited;
    if (job.request.output || !batched) read_output(executor, last, job.request.output);
    return finish_run(executor, job, err);
}

bool exec_run(struct executor *executor, const struct bytes *inputs, size_t count,
              struct exec_request request, struct outcome *outcomes, harrier_error *err) {
    const struct target *target = executor->target;
    request.output |= target->log || target->after_each || target->reject_output;
    arena_reset(&executor->outcome_memory);
    size_t next = 0;
    for (size_t done; next < count && !deadline_due(executor->options.deadline); next += done) {
        if (inputs[next].size > INPUT_LIMIT)
            return fail(err, "an input is over the limit of %d MiB", INPUT_LIMIT >> 20);
        struct job job = {inputs + next, outcomes + next, count - next, request};
        if (!run_part(executor, job, &done, err)) return false;
    }
    for (; next < count; next++)
        outcomes[next] = (struct outcome){.ending = RUN_SKIPPED, .detail = &no_detail};
    return true;
}
