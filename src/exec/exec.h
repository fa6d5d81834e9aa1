/* The one way to run a target: inputs go in, outcomes come out. A crash is data, not an error.
 *
 * Behind it, the first that the target allows of: batches through Harrier's runtime, AFL's fork
 * server, a preloaded fork server, and plain spawn. The target always works on a copy of the input.
 * No process outlives its executor, even if Harrier is killed. */
#pragma once

#include "base/buf.h"
#include "base/clock.h"
#include "base/error.h"

enum { BATCH_LIMIT = 256 };

/* What to run, and how. Zero is a sound default for all but `argv`. Everything is borrowed. */
struct target {
    char *const *argv;         /* "@@" anywhere becomes the input's path; else it is on stdin */
    char *const *environment;  /* more "NAME=VALUE"s, ending in NULL */
    double timeout;            /* seconds for one input; 0 for none */
    size_t memory_mb;          /* resident; 0 for no limit */
    const char *log;           /* a file to which each run's output is added */
    const char *preload;       /* libraries, separated by spaces or colons */
    const char *after_each;    /* a shell command */
    const char *input_path;    /* a fixed place for the input; allows one executor at a time */
    const char *reject_output; /* an extended regular expression */
    bool flipped_exits[256];   /* statuses with the other verdict than usual (0 accepts) */
    bool leaks;                /* check for leaks when a process ends */
    struct notices notices;
};

enum exec_coverage {
    COVERAGE_NONE,
    COVERAGE_NEW, /* features only for runs that have one not yet marked as seen */
    COVERAGE_ALL
};

/* Which accepted runs count as valid. Where a target accepts everything, an edge may tell. */
struct validity {
    enum { VALID_NEVER, VALID_IF_ACCEPTED, VALID_WITH_EDGE, VALID_WITHOUT_EDGE } test;
    uint32_t edge;
};

/* What the caller wants to know of the runs of one exec_run. A zeroed one asks for verdicts. */
struct exec_request {
    enum exec_coverage coverage;
    struct validity validity;
    bool output;         /* standard output and error of every run; ends batching */
    unsigned trace_mode; /* for the traced twin: passed on to the tracer; 0 records nothing */
    const char *name;    /* for the log; by default an input goes by its SHA-1 */
};

struct exec_options {
    bool isolate;       /* a process for each input, even for a harness */
    bool afresh;        /* start the program anew for each input, and at random addresses */
    bool twin;          /* run the traced twin; see exec/twin.h */
    bool watch_signals; /* see faults that are handled, or are a descendant's (not with leaks) */
    struct deadline deadline; /* when due, runs end at once as RUN_SKIPPED */
};

enum ending {
    RUN_ACCEPTED,
    RUN_REJECTED,
    RUN_CRASHED, /* a signal or a sanitizer's report, leaks included */
    RUN_HUNG,
    RUN_OUT_OF_MEMORY,
    RUN_SKIPPED /* the deadline came first */
};

/* An edge, and roughly how often it was taken: 1, 2, 3, 4-7, 8-15, 16-31, 32-127 or more times. */
enum { FEATURES_PER_EDGE = 8 };

/* What it points at is valid until the executor's next run. */
struct outcome {
    enum ending ending;
    uint8_t status;  /* the exit status, if the process exited */
    uint8_t signal;  /* the signal that ended it, or 0 */
    bool exited;     /* a harness called exit(); `ending` is the verdict of `status` */
    bool discard;    /* a harness returned -1 */
    bool unbalanced; /* under a leak checker, it allocated more blocks than it freed */
    bool fails_edge; /* the test of exec_request.validity */
    uint32_t feature_count;
    const uint32_t *features;        /* edge * FEATURES_PER_EDGE + bucket, in no set order */
    const struct run_detail *detail; /* never NULL */
};

/* The parts of an outcome that most runs lack. */
struct run_detail {
    /* Both when asked for; `errors` also whenever the run went wrong. After a batch it may begin
     * with what earlier inputs printed. Sanitizer reports in it are not symbolised. */
    struct bytes output, errors;
    bool output_cut; /* past OUTPUT_LIMIT only the head and the tail are kept */
    struct bytes trace;
    /* After a fatal signal that no sanitizer handled, under Harrier's runtime or preloaded fork
     * server: raw return addresses from the fault outwards. Address randomisation is off where the
     * system allows, so they compare between runs. Also after a harness's exit(). It may be empty.
     */
    const uint64_t *frames;
    size_t frame_count;
    struct bytes maps; /* with frames: the text of the fork server's /proc/PID/maps */
    uint64_t fault_address, stack_pointer;
    /* With watch_signals: a fault that the target got and survived, or handled and then exited. */
    uint8_t handled_signal;
    bool in_descendant; /* with watch_signals: `signal` killed a process that the target started */
};

enum { OUTPUT_LIMIT = 16 << 20 };

enum exec_method { METHOD_BATCH, METHOD_RUNTIME_FORK, METHOD_AFL, METHOD_PRELOAD, METHOD_SPAWN };

struct exec_facts {
    enum exec_method method;
    const char *program; /* the absolute path of what runs */
    size_t edge_count;   /* 0 without instrumentation; an upper bound under gcc */
    bool edges_hashed;   /* as under gcc: `edge_count` is far above the true number */
    bool harness;        /* it has LLVMFuzzerTestOneInput */
    bool custom_mutator, custom_crossover, fix_up;
    bool sanitized, leak_checker;
};

/* An executor belongs to the thread that opened it. Use one for each job. */
struct executor;

/* Starts the target. If it cannot start, that is an error that says why. */
struct executor *exec_open(const struct target *target, struct exec_options options,
                           harrier_error *err);
void exec_close(struct executor *executor);
const struct exec_facts *exec_facts(const struct executor *executor);

/* Runs `count` inputs in order and fills as many outcomes; more than BATCH_LIMIT are handed over in
 * parts. After a death it goes on with the next input. False only if running itself failed. */
bool exec_run(struct executor *executor, const struct bytes *inputs, size_t count,
              struct exec_request request, struct outcome *outcomes, harrier_error *err);

/* The target's own LLVMFuzzerCustomMutator, LLVMFuzzerCustomCrossOver (of each input with the next)
 * and harrier_fixup; exec_facts says which it has. */
enum transform_kind { TRANSFORM_MUTATE, TRANSFORM_CROSS_OVER, TRANSFORM_FIX_UP };

struct transform {
    enum transform_kind kind;
    uint32_t seed;
    size_t max_size;
};

/* Points each input at its product, which is valid until the next transform. An input on which the
 * target's function dies stays as it is. */
bool exec_transform(struct executor *executor, struct transform transform, struct bytes *inputs,
                    size_t count, harrier_error *err);

/* From now on these do not count as new; in a valid run, only if they are from one. Returns how
 * many no run had shown. */
size_t exec_mark_seen(struct executor *executor, bool valid, const uint32_t *features,
                      size_t count);
/* Copies those that still count as new to `unseen`, which may be `features`. Returns how many. */
size_t exec_list_unseen(const struct executor *executor, bool valid, const uint32_t *features,
                        size_t count, uint32_t *unseen);

/* The next run starts in a fresh process. */
void exec_restart(struct executor *executor);

static inline bool outcome_is_valid(const struct outcome *outcome, struct validity validity) {
    return validity.test != VALID_NEVER && outcome->ending == RUN_ACCEPTED && !outcome->fails_edge;
}

static inline bool outcome_is_verdict(const struct outcome *outcome) {
    return outcome->ending == RUN_ACCEPTED || outcome->ending == RUN_REJECTED;
}
