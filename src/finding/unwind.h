/* The stack of a thread that this thread traces, and that is stopped. */
#pragma once

#include <sys/types.h>

#include "finding/evidence.h"

/* Adds its frames; none if it cannot be read. */
void unwind_thread(pid_t thread, struct symbols *symbols, frame_vec *frames);

/* Sets the instruction and the stack pointer of `fault`. */
void unwind_read_registers(pid_t thread, struct fault *fault);
