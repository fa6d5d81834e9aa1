/* The options of every command that runs a target. */
#pragma once

#include "cli/command.h"
#include "exec/exec.h"

struct target_settings {
    double timeout;
    uint64_t memory_mb;
    const char *log, *preload, *after_each, *input_path, *accept_exit, *reject_output;
    bool leaks;
};

/* Fills a struct target_settings. */
extern const struct cli_option target_options[];

/* `argv` is the target's command, and `usual_timeout` applies unless -t was given. The target
 * borrows from the settings and from `argv`. */
bool cli_target(const struct target_settings *settings, char **argv, double usual_timeout,
                struct target *target, harrier_error *err);
