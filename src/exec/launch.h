/* A target made ready to start: its program found, "@@" replaced, its environment built, and a
 * private file for the input. The executors share it with whoever watches a run under ptrace. */
#pragma once

#include "exec/exec.h"
#include "exec/process.h"

/* What the bytes of an executable show. */
struct program_traits {
    bool elf, dynamic;
    bool runtime; /* built by `harrier cc` */
    bool harness; /* and it has LLVMFuzzerTestOneInput for a main */
    bool afl, afl_persistent, afl_deferred;
    bool afl_harness; /* AFL++ gave it a main, which reads files and not standard input */
    bool sanitized, asan, leak_checker;
};

bool program_read_traits(const char *path, struct program_traits *traits, harrier_error *err);

struct launch;

/* `symbolize` lets sanitizers name the frames of their reports themselves, which is slow. */
struct launch *launch_new(const struct target *target, bool symbolize, harrier_error *err);
void launch_free(struct launch *launch);
const struct program_traits *launch_traits(const struct launch *launch);

/* Puts the input where the next process will read it. */
bool launch_deliver(struct launch *launch, struct bytes input, harrier_error *err);
/* A plan that runs the target once on the delivered input. The caller sets the output. */
struct process_plan launch_plan(const struct launch *launch);
/* Does what the target asks for after each run: adds to the log, under the heading `name`, and runs
 * the command. */
bool launch_finish_run(struct launch *launch, const char *name, struct bytes output,
                       struct bytes errors, harrier_error *err);
/* Makes later plans execute another file, with the same arguments. */
void launch_set_program(struct launch *launch, const char *path);
/* Sets a variable in the environment of later plans; a NULL value removes it. */
void launch_set_variable(struct launch *launch, const char *name, const char *value);
/* NULL if it is not set. */
const char *launch_variable(const struct launch *launch, const char *name);
const char *launch_input_path(const struct launch *launch);
/* A private folder that lasts as long as the launch. */
const char *launch_folder(const struct launch *launch);
