/* Between the runtime and the tracer that only a traced twin is linked with. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Shared with the engine. The tracer appends at `used` and keeps that current, so a run that
 * crashes or calls exit() still leaves its trace. A run starts at a multiple of 16, with at least
 * half of the capacity free; what it adds becomes run_detail.trace. */
struct trace_area {
    uint64_t used, capacity;
    _Alignas(16) uint8_t data[];
};

struct traced_run {
    struct trace_area *area;
    unsigned mode;        /* exec_request.trace_mode, never 0 */
    const uint8_t *input; /* the copy that a harness gets; NULL for a program with a main */
    size_t size;
    const char *path; /* for a program with a main: the file, also when it is on standard input */
};

/* Called around each run. There is no call of the second if the process ends first. */
void harrier_trace_begin(const struct traced_run *run);
void harrier_trace_end(void);
