/* The stack of a thread that this thread traces, and that is stopped. */
#pragma once

#include <sys/types.h>

#include "finding/evidence.h"

/* Adds its frames; none if it cannot be read. Returns where the innermost will return to, or 0. */
uint64_t unwind_thread(pid_t thread, struct symbols *symbols, frame_vec *frames);

/* Sets the instruction and the stack pointer of `fault`. */
void unwind_read_registers(pid_t thread, struct fault *fault);

/* A zeroed one is not set. */
struct breakpoint {
    uint64_t address;
    long covered; /* the word that it replaces */
};

struct breakpoint breakpoint_set(pid_t thread, uint64_t address);
/* Whether the thread's SIGTRAP came from it. If so it is gone, and the thread can go on. */
bool breakpoint_take_hit(pid_t thread, struct breakpoint breakpoint);
