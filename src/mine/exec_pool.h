/* Several executors of one program that share each batch, for a program that takes a fork a run. */
#pragma once

#include "exec/exec.h"

struct exec_pool;

/* Borrows the target. A harness gets one executor whatever `jobs` is. NULL on failure. */
struct exec_pool *exec_pool_open(const struct target *target, struct exec_options options,
                                 unsigned jobs, harrier_error *err);
void exec_pool_close(struct exec_pool *pool);
struct executor *exec_pool_first(const struct exec_pool *pool);

/* As exec_run. */
bool exec_pool_run(struct exec_pool *pool, const struct bytes *inputs, size_t count,
                   struct exec_request request, struct outcome *outcomes, harrier_error *err);
