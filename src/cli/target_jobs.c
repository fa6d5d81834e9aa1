#include "cli/target_jobs.h"

#include "cli/command.h"
#include "cli/output.h"

unsigned cli_target_jobs(const struct target *target, uint64_t given) {
    if (target->input_path && given > 1) cli_say("-f allows one input at a time, so -j is ignored");
    return target->input_path || (target->after_each && !given) ? 1 : cli_jobs(given);
}
