/* Memory that a target attaches by its System V id. */
#pragma once

#include "base/error.h"

/* Zeroed, and paid for only where it is touched. Release it with shmdt. NULL on failure. */
void *shared_memory_new(size_t size, int *id, harrier_error *err);
