/* How many copies of a target may run at once. */
#pragma once

#include "exec/exec.h"

/* As cli_jobs, but one job for a target with a fixed input path, and one by default for a target
 * that needs cleaning up after. */
unsigned cli_target_jobs(const struct target *target, uint64_t given);
