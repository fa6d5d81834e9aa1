/* A Python process that has imported a parser, and runs it on inputs for as long as it lives.
 *
 * They talk over a socket, in 32-bit numbers of the machine's byte order. A batch is a count and a
 * trace mode, then the size and the bytes of each input. A message from the worker is a kind, a
 * number and a size, then that many bytes. Each input gets its own answer, so it is known which one
 * hangs. */
#pragma once

#include "exec/exec.h"

enum python_message_kind {
    PYTHON_ACCEPTED, /* these two have the trace */
    PYTHON_REJECTED,
    PYTHON_READY,  /* the number is that of the blocks imported */
    PYTHON_FAILED, /* why the parser could not be imported */
    PYTHON_NAME,   /* of the function with that number */
    PYTHON_WORD    /* a constant string */
};

/* One more trace mode: calls and blocks, with an ordinary string for the input. It is far faster.
 */
enum { PYTHON_BLOCKS_ONLY = 255 };

struct python_message {
    uint32_t kind, number;
    struct bytes content; /* valid until the next message */
};

/* A zeroed one is not running. */
struct python_worker {
    pid_t pid;
    int channel;
    struct buf received;
    size_t read_at;
};

/* Of `limits` this uses the log, and python_worker_next the memory. */
bool python_worker_start(struct python_worker *worker, const char *spec, bool tracing,
                         const struct target *limits, harrier_error *err);
/* A worker that has died shows as such in python_worker_next. */
void python_worker_send(struct python_worker *worker, const struct bytes *inputs, size_t count,
                        unsigned mode);
/* If no message comes, the worker is ended, and `instead` says how: a hang if `timeout` seconds
 * passed (0 for no limit), a crash, or the verdict of an exit status. */
bool python_worker_next(struct python_worker *worker, const struct target *limits, double timeout,
                        struct deadline deadline, struct python_message *message,
                        struct outcome *instead);
void python_worker_end(struct python_worker *worker);
