#include "model/relay/service.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "exec/capture.h"
#include "exec/sanitizers.h"
#include "finding/tracer.h"
#include "finding/watcher.h"

enum { START_SECONDS = 30, FIRST_IDLE_SECONDS = 3 };
/* Most messages take microseconds, so there are a few looks before the first nap, and naps start
 * short. Yielding instead would lose a whole time slice on a busy machine. */
enum { QUICK_LOOKS = 4, LONGEST_NAP = 100 };
static const double NAP_UNIT = 10e-6, MEMORY_CHECK_SECONDS = 0.05;
/* Where a hang is, is told from this many stacks. */
enum { HANG_SAMPLES = 12, SAMPLE_MILLISECONDS = 3, LAST_SAMPLE_MILLISECONDS = 1000 };

struct service {
    const struct target *target;
    const struct endpoint *endpoint;
    struct deadline interrupt; /* a deadline does not cut a trace short */
    struct launch *launch;
    struct symbols *symbols;
    struct capture capture;
    struct counters counters;
    struct tracer *tracer; /* NULL while it is not running */
    bool started_before, spins;
    enum trouble limit; /* that it has passed */
    double memory_due;
    u32_vec tasks;
    struct buf output, errors;
};

struct service *service_new(const struct target *target, const struct endpoint *endpoint,
                            struct deadline deadline, harrier_error *err) {
    struct service *service = mem_new(1, sizeof *service);
    *service = (struct service){target,
                                endpoint,
                                {.interrupted = deadline.interrupted},
                                .launch = launch_new(target, false, err)};
    if (!service->launch || !launch_deliver(service->launch, bytes_of(""), err) ||
        !capture_open(&service->capture, err)) {
        service_free(service);
        return NULL;
    }
    service->symbols = symbols_new(launch_plan(service->launch).program);
    return service;
}

void service_free(struct service *service) {
    if (!service) return;
    service_stop(service);
    launch_free(service->launch);
    if (service->symbols) symbols_free(service->symbols);
    capture_close(&service->capture);
    counters_free(&service->counters);
    vec_free(&service->tasks);
    buf_free(&service->output);
    buf_free(&service->errors);
    free(service);
}

bool service_is_running(const struct service *service) { return service->tracer; }
bool service_spins(const struct service *service) { return service->spins; }
struct counters *service_counters(struct service *service) {
    return &service->counters;
}

static bool ends_within(const struct service *service, int milliseconds) {
    return poll(&(struct pollfd){tracer_done_fd(service->tracer), .events = POLLIN}, 1,
                milliseconds) > 0;
}

/* The caller frees `trace`. False if the program could not be executed. */
static bool finish(struct service *service, struct trace *trace, harrier_error *err) {
    tracer_kill(service->tracer);
    bool started = tracer_finish(service->tracer, trace, err);
    service->tracer = NULL;
    service->counters.regions.count = 0;
    return started;
}

void service_stop(struct service *service) {
    if (!service->tracer) return;
    struct trace trace;
    harrier_error ignored;
    finish(service, &trace, &ignored);
    trace_free(&trace);
}

/* stat = id " (" name ") " state ... */
static bool is_asleep(uint32_t task) {
    char path[64], stat[128] = {0};
    snprintf(path, sizeof path, "/proc/%u/task/%u/stat", task, task);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return false;
    const char *name_end = read(fd, stat, sizeof stat - 1) > 0 ? strrchr(stat, ')') : NULL;
    close(fd);
    return name_end && strncmp(name_end, ") S", strlen(") S")) == 0;
}

/* The number of its tasks if all are asleep, and otherwise 0. */
static size_t count_if_asleep(struct service *service) {
    service->tasks.count = 0;
    tracer_list_tasks(service->tracer, &service->tasks);
    vec_each (task, &service->tasks)
        if (!is_asleep(*task)) return 0;
    return service->tasks.count;
}

/* It looks twice, since a task may hand its work to a new one, or to one already looked at. */
static bool is_idle(struct service *service) {
    size_t count = count_if_asleep(service);
    return count && count_if_asleep(service) == count;
}

static bool is_over_memory(struct service *service) {
    if (!service->target->memory_mb || clock_now() < service->memory_due) return false;
    service->memory_due = clock_now() + MEMORY_CHECK_SECONDS;
    capture_trim(&service->capture);
    return tracer_memory_mb(service->tracer) > service->target->memory_mb;
}

/* Sets the limit, if it passes one. */
static bool settle_within(struct service *service, double seconds) {
    struct deadline patience = deadline_within((struct deadline){0}, seconds);
    for (size_t waits = 0; !service->limit; waits++) {
        if (is_over_memory(service)) service->limit = TROUBLE_MEMORY;
        if (is_idle(service)) return !service->limit && !tracer_has_fault(service->tracer);
        if (ends_within(service, 0) || deadline_interrupted(service->interrupt)) return false;
        if (service->spins && !tracer_has_fault(service->tracer)) return !service->limit;
        if (deadline_due(patience)) service->limit = TROUBLE_HANG;
        if (waits >= QUICK_LOOKS) clock_sleep(NAP_UNIT * (double)min_size(waits, LONGEST_NAP));
    }
    return false;
}

bool service_settle(struct service *service) {
    return settle_within(service, service->target->timeout);
}

static bool fail_to_start(struct service *service, harrier_error *err) {
    enum { MOST_SHOWN = 1000 };
    bool ended = ends_within(service, 0);
    struct trace trace;
    bool started = finish(service, &trace, err);
    int status = trace.wait_status;
    trace_free(&trace);
    if (!started) return false;
    const char *program = service->target->argv[0], *place = service->endpoint->name;
    if (!ended)
        error_set(err, HARRIER_BAD_INPUT,
                  "after %d s, %s still does not listen on %s; is that the right port?",
                  START_SECONDS, program, place);
    else if (WIFEXITED(status))
        error_set(
            err, HARRIER_BAD_INPUT,
            "%s exited with status %d instead of listening on %s; it must stay in the foreground",
            program, WEXITSTATUS(status), place);
    else
        error_set(err, HARRIER_BAD_INPUT, "%s was ended by signal %d before it listened on %s",
                  program, WTERMSIG(status), place);
    capture_read(service->capture.errors, &service->errors);
    if (service->errors.size) error_append(err, "\n%.*s", MOST_SHOWN, buf_text(&service->errors));
    return false;
}

static bool await_listening(struct service *service, harrier_error *err) {
    struct deadline patience = deadline_within((struct deadline){0}, START_SECONDS);
    /* Another machine's ports cannot be seen from here. */
    while (service->endpoint->loopback && !endpoint_is_taken(service->endpoint)) {
        if (deadline_interrupted(service->interrupt)) return true;
        if (ends_within(service, 1) || deadline_due(patience)) return fail_to_start(service, err);
    }
    if (settle_within(service, FIRST_IDLE_SECONDS)) return true;
    if (ends_within(service, 0)) return fail_to_start(service, err);
    if (service->limit != TROUBLE_HANG) return true;
    service->limit = TROUBLE_NONE;
    service->spins = true;
    notice(service->target->notices,
           "%s is never idle, so --wait paces the messages, and hangs go unseen",
           service->target->argv[0]);
    return true;
}

bool service_start(struct service *service, harrier_error *err) {
    if (service->tracer) return true;
    if (!service->started_before && service->endpoint->loopback &&
        endpoint_is_taken(service->endpoint))
        return fail(err, "something already listens on %s; stop it, or choose another port",
                    service->endpoint->name);
    service->started_before = true;
    service->limit = TROUBLE_NONE;
    capture_clear(&service->capture);
    int announced = memory_file(bytes_of(""), err);
    if (announced < 0) return false;
    struct process_plan plan = counters_plan(service->launch, announced);
    plan.output_fd = service->target->log ? service->capture.output : 0;
    plan.error_fd = service->capture.errors;
    service->tracer = tracer_start(&plan, service->symbols, false, err);
    bool ok = service->tracer && await_listening(service, err);
    if (ok) counters_attach(&service->counters, announced);
    if (ok) counters_collect(&service->counters); /* starting up is no trace's doing */
    close(announced);
    return ok;
}

static void sample_stacks(struct service *service) {
    for (size_t i = 1; i <= HANG_SAMPLES; i++) {
        tracer_sample(service->tracer, i == HANG_SAMPLES);
        ends_within(service, i == HANG_SAMPLES ? LAST_SAMPLE_MILLISECONDS : SAMPLE_MILLISECONDS);
    }
}

static void gather_evidence(struct service *service, struct evidence *evidence) {
    if (service->limit) sample_stacks(service);
    bool ended = ends_within(service, 0);
    struct trace trace;
    harrier_error ignored;
    finish(service, &trace, &ignored);
    if (!ended) trace.wait_status = 0; /* the signal was ours */
    capture_read(service->capture.errors, &service->errors);
    evidence->errors = arena_bytes(&evidence->arena, buf_bytes(&service->errors));
    evidence_from_trace(evidence, &trace, service->limit, service->symbols);
    trace_free(&trace);
}

bool service_review(struct service *service, struct evidence *evidence, harrier_error *err) {
    evidence_free(evidence);
    bool settled = service_settle(service);
    if (deadline_interrupted(service->interrupt)) return true;
    capture_read(service->capture.errors, &service->errors);
    if (!settled || sanitizers_find_report(buf_bytes(&service->errors)) != REPORT_NONE)
        gather_evidence(service, evidence);
    service->output.size = 0;
    if (service->target->log) capture_read(service->capture.output, &service->output);
    if (service->output.size || service->errors.size) capture_clear(&service->capture);
    return launch_finish_run(service->launch, "trace", buf_bytes(&service->output),
                             buf_bytes(&service->errors), err);
}
