/* Several executors of one program that share each batch, for a program that takes a fork a run. */
#pragma once

#include "exec/exec.h"

struct crew;

/* Borrows the target. A harness gets one executor whatever `jobs` is. NULL on failure. */
struct crew *crew_open(const struct target *target, struct exec_options options, unsigned jobs,
                       harrier_error *err);
void crew_close(struct crew *crew);
const struct exec_facts *crew_facts(const struct crew *crew);

/* As exec_run. */
bool crew_run(struct crew *crew, const struct bytes *inputs, size_t count,
              struct exec_request request, struct outcome *outcomes, harrier_error *err);
