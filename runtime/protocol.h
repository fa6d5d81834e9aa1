/* Between the engine and the fork server in a target.
 *
 * The engine fills in the orders and sends one byte. The server forks a worker, unless one is alive
 * and takes the byte itself. A worker that finishes its orders and lives on answers MESSAGE_DONE;
 * when a worker ends, the server answers MESSAGE_ENDED. A server with threads, which a fork would
 * lose, is its own one worker. The target maps the orders read-only, and
 * the engine trusts nothing in the results. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "runtime/faults.h"
#include "runtime/tracer.h"

/* Holds "ORDERS RESULTS", the ids of the two System V segments. */
#define SERVER_VARIABLE "HARRIER_SERVER"
/* The same, for the preloaded library, which leaves a program with the runtime to serve itself. */
#define PRELOADED_SERVER_VARIABLE "HARRIER_PRELOADED_SERVER"
/* Where a UBSan that ignores log_path is to write. */
#define UBSAN_LOG_VARIABLE "HARRIER_UBSAN_LOG"
/* Every program that has the runtime holds MARK_PREFIX RUNTIME_MARK, and every harness the other.
 * The engine joins the parts only when it searches, so that it does not hold them itself. */
#define MARK_PREFIX "##HARRIER_"
#define RUNTIME_MARK "RUNTIME##"
#define HARNESS_MARK "HARNESS##"
/* Asks the server to kill its worker. */
#define SIGNAL_KILL_WORKER SIGUSR2

enum {
    PROTOCOL_VERSION = 4,
    CONTROL_FD = 210,
    SLOT_LIMIT = 1024,
    WARM_UP_LIMIT = 4,
    WARM_UP_CAPACITY = 1 << 20,
    /* Edges with inline counters are numbered from 0, and hashed ones after them. */
    INLINE_EDGE_LIMIT = 1 << 22,
    HASHED_EDGE_LIMIT = 1 << 22,
    EDGE_LIMIT = INLINE_EDGE_LIMIT + HASHED_EDGE_LIMIT,
    /* These are address space only, until they are used. */
    DATA_CAPACITY = 64 << 20,
    TRACE_CAPACITY = 128 << 20,
    /* A batch ends early past these, so that one more run always fits. */
    FEATURES_ENOUGH = 1 << 18,
    TRACE_ENOUGH = 16 << 20,
};

/* TASK_EXIT: the worker checks for leaks and runs the exit handlers. */
enum task { TASK_RUN, TASK_MUTATE, TASK_CROSS_OVER, TASK_FIX_UP, TASK_EXIT };

enum wanted_coverage { WANT_NO_COVERAGE, WANT_NEW_COVERAGE, WANT_ALL_COVERAGE };

/* Which runs are valid, and so have their coverage compared with that of other valid runs. */
enum valid_runs { NO_RUNS, ACCEPTED_RUNS, ACCEPTED_RUNS_WITH_EDGE, ACCEPTED_RUNS_WITHOUT_EDGE };

struct input_span {
    uint32_t start, size;
};

struct orders {
    uint32_t version; /* first in every version */
    /* Fixed for the server's life. */
    bool traced;           /* each worker waits for the engine's tracer */
    uint64_t malloc_limit; /* in bytes, for a harness; 0 for none */
    /* A harness that sets itself up lazily runs these inputs before it serves. */
    uint32_t warm_up_count, warm_up_sizes[WARM_UP_LIMIT];
    char input_path[4096];
    /* For each batch. */
    bool one_run; /* a worker exits after it */
    bool wants_path, wants_time;
    uint32_t serial, task, count, coverage, trace_mode, seed, max_size;
    struct input_span inputs[SLOT_LIMIT];
    uint32_t valid_runs, validity_edge;
    _Alignas(64) uint8_t seen[EDGE_LIMIT]; /* for each edge, a bit for each bucket */
    uint8_t seen_valid[EDGE_LIMIT];
    uint8_t data[DATA_CAPACITY];
    uint8_t warm_up[WARM_UP_LIMIT][WARM_UP_CAPACITY];
};

enum { RESULT_REJECTED = 1, RESULT_DISCARDED = 2, RESULT_UNBALANCED = 4, RESULT_FAILS_EDGE = 8 };

/* Each slot's part of `features`, `trace` or `data` begins where the slot before ended. */
struct result {
    uint32_t flags, features_end, bytes_end;
    uint32_t path, nanoseconds; /* if they were asked for */
};

struct results {
    volatile uint32_t serial; /* of the orders that a worker last began */
    volatile uint32_t done;   /* inputs finished, and so the slot in progress */
    volatile int32_t worker;
    int32_t exec_errno;
    uint32_t inline_edges;
    struct result slots[SLOT_LIMIT];
    uint32_t features[FEATURES_ENOUGH + EDGE_LIMIT];
    /* A struct trace_area, or the products of a task other than TASK_RUN. */
    _Alignas(64) uint8_t data[sizeof(struct trace_area) + TRACE_CAPACITY];
};

/* MESSAGE_BORN: a worker asks to be traced, and waits for a byte. */
enum message_kind { MESSAGE_HELLO, MESSAGE_DONE, MESSAGE_ENDED, MESSAGE_BORN };

enum {
    HAS_HARNESS = 1,
    HAS_MUTATOR = 2,
    HAS_CROSS_OVER = 4,
    HAS_FIX_UP = 8,
    HAS_THREADS = 16,
};

struct message {
    uint32_t kind;
    uint32_t value;          /* MESSAGE_HELLO: the version; otherwise the serial of the orders */
    uint32_t detail;         /* MESSAGE_HELLO: HAS_ flags; MESSAGE_ENDED: the wait status */
    uint32_t peak_memory_mb; /* MESSAGE_ENDED */
};

static inline bool fails_edge_test(enum valid_runs valid_runs, bool edge_taken) {
    return valid_runs == (edge_taken ? ACCEPTED_RUNS_WITHOUT_EDGE : ACCEPTED_RUNS_WITH_EDGE);
}

/* Which of the eight buckets a count other than 0 falls in. */
static inline unsigned bucket_of(uint8_t count) {
    if (count < 4) return count - 1U;
    return count < 8 ? 3 : count < 16 ? 4 : count < 32 ? 5 : count < 128 ? 6 : 7;
}
