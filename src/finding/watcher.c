#include "finding/watcher.h"

#include <poll.h>
#include <sys/wait.h>

#include "exec/capture.h"
#include "exec/launch.h"
#include "finding/sanitizer_report.h"
#include "finding/tracer.h"

/* Stacks are sampled over the second half of a limit, about this often. */
enum { SAMPLES = 24 };
enum { TICK_MS = 2 };
/* How long a thread gets to stop for its last sample. */
static const double LAST_SAMPLE_SECONDS = 1;

struct watcher {
    struct launch *launch;
    struct capture capture;
    struct symbols *symbols;
};

struct watcher *watcher_new(const struct target *target, struct symbols *symbols,
                            harrier_error *err) {
    struct watcher *watcher = mem_new(1, sizeof *watcher);
    watcher->symbols = symbols;
    watcher->launch = launch_new(target, false, err);
    if (!watcher->launch || !capture_open(&watcher->capture, err)) {
        watcher_free(watcher);
        return NULL;
    }
    /* The leak checker needs ptrace for itself, and fails loudly without it. */
    char *options =
        mem_format("%s:detect_leaks=0", launch_variable(watcher->launch, "LSAN_OPTIONS"));
    launch_set_variable(watcher->launch, "LSAN_OPTIONS", options);
    free(options);
    return watcher;
}

void watcher_free(struct watcher *watcher) {
    if (!watcher) return;
    launch_free(watcher->launch);
    capture_close(&watcher->capture);
    free(watcher);
}

static bool ends_within(const struct tracer *tracer, int milliseconds) {
    return poll(&(struct pollfd){.fd = tracer_done_fd(tracer), .events = POLLIN}, 1, milliseconds) >
           0;
}

/* Returns the limit that the run reached, if any. */
static enum trouble supervise(struct watcher *watcher, struct tracer *tracer,
                              struct watch_limits limits) {
    double started = clock_now(), next_sample = 0.5;
    while (!ends_within(tracer, TICK_MS)) {
        capture_trim(&watcher->capture);
        if (deadline_interrupted(limits.deadline)) tracer_kill(tracer);
        double time = limits.seconds > 0 ? (clock_now() - started) / limits.seconds : 0;
        double memory =
            limits.memory_mb ? (double)tracer_memory_mb(tracer) / (double)limits.memory_mb : 0;
        double share = memory > time ? memory : time;
        if (share < next_sample) continue;
        bool reached = time >= 1 || memory > 1;
        tracer_sample(tracer, reached);
        next_sample = share + 0.5 / SAMPLES < 1 ? share + 0.5 / SAMPLES : 1;
        if (!reached) continue;
        ends_within(tracer, (int)(LAST_SAMPLE_SECONDS * 1000));
        tracer_kill(tracer);
        return memory > 1 ? TROUBLE_MEMORY : TROUBLE_HANG;
    }
    return TROUBLE_NONE;
}

static const struct frame *from_outermost(const frame_vec *frames, size_t depth) {
    return &frames->items[frames->count - 1 - depth];
}

static size_t shared_depth(const frame_vec *a, const frame_vec *b, size_t most) {
    size_t depth = 0;
    while (depth < min_size(most, b->count) &&
           strcmp(from_outermost(a, depth)->function, from_outermost(b, depth)->function) == 0)
        depth++;
    return depth;
}

static void add_passing(struct evidence *evidence, const struct frame *frame) {
    vec_each (name, &evidence->passing)
        if (strcmp(*name, frame->function) == 0) return;
    if (frame->own) vec_push(&evidence->passing, frame->function);
}

/* The loop is in the innermost function that every sample has below it. */
static void take_samples(struct evidence *evidence, const struct trace *trace) {
    const frame_vec *last = NULL;
    vec_each (sample, &trace->samples)
        if (first_own_frame(sample)) last = sample;
    if (!last) return;
    size_t depth = last->count;
    vec_each (sample, &trace->samples) {
        /* Samples of other threads, or cut off by deep recursion, share nothing. */
        size_t shared = shared_depth(last, sample, depth);
        if (shared && first_own_frame(sample)) depth = shared;
    }
    size_t start = last->count - depth;
    for (size_t i = start; i < last->count; i++) vec_push(&evidence->frames, last->items[i]);
    if (!first_own_frame(&evidence->frames)) {
        evidence->frames.count = depth = 0;
        vec_each (frame, last) vec_push(&evidence->frames, *frame);
    }
    vec_each (sample, &trace->samples) {
        size_t kept = sample->count < STACK_DEPTH_LIMIT ? shared_depth(last, sample, depth) : 0;
        for (size_t i = 0; i + kept < sample->count; i++) add_passing(evidence, &sample->items[i]);
    }
}

static bool is_inside_harness(const frame_vec *frames) {
    vec_each (frame, frames)
        if (strcmp(frame->function, "LLVMFuzzerTestOneInput") == 0) return true;
    return false;
}

static void take_frames(struct evidence *evidence, const struct trace *trace) {
    evidence->frames.count = 0;
    vec_each (frame, &trace->frames) vec_push(&evidence->frames, *frame);
}

void evidence_from_trace(struct evidence *evidence, const struct trace *trace, enum trouble limit,
                         struct symbols *symbols) {
    if (sanitizer_report_read(evidence, symbols)) {
        if (!evidence_has_place(evidence) && trace->frames.count) take_frames(evidence, trace);
    } else if (trace->fault.signal) {
        evidence_set_signal(evidence, trace->fault);
        evidence->handled = trace->handled;
        evidence->in_child = trace->in_child;
        take_frames(evidence, trace);
    } else if (limit != TROUBLE_NONE) {
        evidence_set_trouble(evidence, limit);
        take_samples(evidence, trace);
    } else if (WIFSIGNALED(trace->wait_status)) {
        evidence_set_signal(evidence, (struct fault){.signal = WTERMSIG(trace->wait_status)});
        take_frames(evidence, trace);
    } else if (is_inside_harness(&trace->frames)) {
        evidence_set_trouble(evidence, TROUBLE_EXIT);
        take_frames(evidence, trace);
    } else {
        evidence->resumed = trace->resumed;
    }
}

bool watcher_run(struct watcher *watcher, struct bytes input, struct watch_limits limits,
                 struct evidence *evidence, harrier_error *err) {
    evidence_free(evidence);
    if (!launch_deliver(watcher->launch, input, err)) return false;
    capture_clear(&watcher->capture);
    struct process_plan plan = launch_plan(watcher->launch);
    plan.error_fd = watcher->capture.errors;
    bool harness = launch_traits(watcher->launch)->harness;
    struct tracer *tracer = tracer_start(&plan, watcher->symbols, harness, err);
    if (!tracer) return false;
    enum trouble limit = supervise(watcher, tracer, limits);
    struct trace trace;
    bool ok = tracer_finish(tracer, &trace, err);
    if (limit == TROUBLE_NONE && limits.memory_mb && trace.last_memory_mb >= limits.memory_mb &&
        WIFEXITED(trace.wait_status))
        limit = TROUBLE_MEMORY;
    if (ok && !deadline_interrupted(limits.deadline)) {
        struct buf errors = {0};
        capture_read(watcher->capture.errors, &errors);
        evidence->errors = arena_bytes(&evidence->arena, buf_bytes(&errors));
        buf_free(&errors);
        evidence_from_trace(evidence, &trace, limit, watcher->symbols);
    }
    trace_free(&trace);
    return ok && launch_finish_run(watcher->launch, "", bytes_of(""), bytes_of(""), err);
}
