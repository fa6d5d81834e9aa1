/* Work spread over threads. */
#pragma once

#include "base/error.h"

/* The cores that this process may use. */
unsigned parallel_cores(void);

typedef bool parallel_work(void *context, unsigned job, harrier_error *err);

/* Calls `work` once for each job from 0, all at once, and waits for them. Job 0 runs on the calling
 * thread. If any fails, `err` is the error of the lowest. Jobs share out their items themselves. */
bool parallel_run(unsigned jobs, parallel_work *work, void *context, harrier_error *err);
