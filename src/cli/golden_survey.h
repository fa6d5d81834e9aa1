/* What `golden record` and `golden check` share. */
#pragma once

#include "cli/target_options.h"
#include "golden/survey.h"

/* Fills in the target, the jobs, the deadline and the progress. The survey borrows `target`. */
bool cli_survey(const struct target_settings *settings, char **argv, uint64_t jobs,
                struct target *target, struct survey *survey, harrier_error *err);
