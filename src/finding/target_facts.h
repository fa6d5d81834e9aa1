/* What a stored finding needs to know of its target. */
#pragma once

#include "exec/exec.h"

/* Changes when the program, its arguments, or a file that they name does. */
uint64_t target_fingerprint(const struct target *target);

/* Adds a shell command that runs the target on the file at `path`. A harness also takes a folder.
 * `undefined` says that it is UBSan that must stop the run. */
void target_add_command(const struct target *target, const char *path, bool undefined,
                        struct buf *out);
