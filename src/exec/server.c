#include "exec/server.h"

#include <sys/socket.h>
#include <sys/wait.h>

#include "base/file.h"
#include "exec/startup.h"
#include "exec/usage.h"

_Static_assert((int)SLOT_LIMIT == (int)LARGEST_BATCH && (int)DATA_CAPACITY >= (int)INPUT_LIMIT,
               "a batch must fit the orders");

_Static_assert((int)VALID_IF_ACCEPTED == (int)ACCEPTED_RUNS &&
                   (int)VALID_WITH_EDGE == (int)ACCEPTED_RUNS_WITH_EDGE &&
                   (int)VALID_WITHOUT_EDGE == (int)ACCEPTED_RUNS_WITHOUT_EDGE,
               "the test is passed on as it is");

enum {
    /* A server that loses this many orders in a row is beyond restarting. */
    MOST_FRUITLESS = 8,
    /* A killed worker's server has this many ticks to say so. */
    GRACE_TICKS = 500,
    /* A worker's memory is checked between batches this often. */
    BATCHES_PER_CHECK = 64,
    /* Beyond this a batch only makes the caches colder. */
    BATCH_BYTES = 1 << 20,
};

static const double LOST_ORDERS_SECONDS = 0.25, EXIT_SECONDS = 5;

struct answer {
    struct message message;
    enum limit limit;
    uint32_t done;     /* how many inputs were finished */
    uint32_t slot;     /* the one that passed the limit */
    bool first_batch;  /* of its worker */
    bool begun, ended; /* a worker took the orders; its process is over */
};

static void write_before(struct orders *orders, uint32_t end, struct bytes text) {
    if (text.size) memcpy(orders->data + end - text.size, text.data, text.size);
}

/* Inputs mostly lie side by side, and are then copied together. */
static size_t write_inputs(struct orders *orders, const struct bytes *inputs, size_t count) {
    uint32_t end = 0, slot = 0;
    struct bytes waiting = bytes_of("");
    for (; slot < count && (!slot || end + inputs[slot].size <= BATCH_BYTES); slot++) {
        struct bytes input = inputs[slot];
        if ((uintptr_t)input.data != (uintptr_t)waiting.data + waiting.size) {
            write_before(orders, end, waiting);
            waiting = (struct bytes){input.data, 0};
        }
        orders->inputs[slot] = (struct input_span){end, (uint32_t)input.size};
        waiting.size += input.size;
        end += (uint32_t)input.size;
    }
    write_before(orders, end, waiting);
    return orders->count = slot;
}

static void clear_results(struct results *results) {
    results->done = 0;
    results->exec_errno = 0;
    results->slots[0] = (struct result){0};
    *(struct trace_area *)results->data = (struct trace_area){.capacity = TRACE_CAPACITY};
}

/* Takes the server down, with a message as if its worker had ended in the same way. */
static void lose_server(struct executor *executor, struct server *server, struct message *message) {
    *message = (struct message){.kind = MESSAGE_ENDED, .value = server->results->serial};
    message->detail = (uint32_t)server_stop(executor, server);
}

void server_end_worker(struct executor *executor, struct server *server, struct message *message) {
    executor_untrace(executor);
    for (unsigned tick = 0; tick < GRACE_TICKS && !server->own_worker; tick++) {
        kill(server->pid, SIGNAL_KILL_WORKER);
        enum reception reception = server_receive(server, message);
        if (reception == SERVER_GONE) break;
        if (reception == RECEIVED && message->kind == MESSAGE_ENDED) return;
    }
    lose_server(executor, server, message);
}

static void await_answer(struct executor *executor, struct server *server, struct answer *answer) {
    const struct results *results = server->results;
    struct message *message = &answer->message;
    for (double started = clock_now(), doubted = 0;;) {
        enum reception reception = server_receive(server, message);
        if (reception == SERVER_GONE) lose_server(executor, server, message);
        if (reception == RECEIVED && message->kind == MESSAGE_BORN) {
            executor_trace(executor, results->worker);
            send(server->socket, "", 1, MSG_NOSIGNAL);
            continue;
        }
        /* An idle worker may have died before these orders were given. */
        bool stale = reception == RECEIVED && message->value != server->orders->serial;
        if (reception != NOTHING_YET && !stale) return;
        /* It may even have taken them as it died. A server that has them says so at once. */
        if (stale) doubted = clock_now();
        answer->first_batch |= stale;
        bool taken = results->serial == server->orders->serial;
        if (doubted > 0 && !taken && clock_now() - doubted > LOST_ORDERS_SECONDS) {
            lose_server(executor, server, message);
            return;
        }
        if (results->done != answer->slot) {
            answer->slot = results->done;
            started = clock_now();
        }
        /* Until the fork, it is the server that a busy machine keeps waiting. */
        pid_t pid = taken && results->worker > 1 ? results->worker : server->pid;
        answer->limit = executor_check_limits(executor, pid, started);
        if (answer->limit == WITHIN_LIMITS) continue;
        server_end_worker(executor, server, message);
        return;
    }
}

static void restart(struct executor *executor, bool whole) {
    struct server *server = executor->state;
    struct message ended;
    if (server->has_worker) server_end_worker(executor, server, &ended);
    if (whole) server_stop(executor, server);
    server->has_worker = false;
    server->batches = 0;
}

static bool make_ready(struct executor *executor, struct server *server, harrier_error *err) {
    if (executor->startup_version != startup_version(executor->startup)) restart(executor, true);
    return server->pid || server_start(executor, server, err);
}

/* Hands over the orders as they stand, and waits until they are done or the worker has ended. */
static bool give_orders(struct executor *executor, struct server *server, struct answer *answer,
                        harrier_error *err) {
    struct orders *orders = server->orders;
    *answer = (struct answer){.first_batch = !server->batches};
    clear_results(server->results);
    if (!server->has_worker && !server->own_worker) server->results->worker = 0;
    orders->serial++;
    send(server->socket, "", 1, MSG_NOSIGNAL); /* A failure shows in the answer. */
    await_answer(executor, server, answer);
    /* A worker that claims to be done with nothing would get the same orders for ever. */
    if (answer->message.kind == MESSAGE_DONE && !server->results->done)
        server_end_worker(executor, server, &answer->message);
    answer->ended = answer->message.kind != MESSAGE_DONE;
    if (answer->ended) executor_untrace(executor);
    answer->begun = answer->message.value == orders->serial || server->results->done;
    answer->done = (uint32_t)min_size(server->results->done, orders->count);
    server->has_worker = !answer->ended;
    server->batches = answer->ended ? 0 : server->batches + (orders->task == TASK_RUN);
    server->fruitless = answer->begun ? 0 : server->fruitless + 1;
    if (!answer->begun) server_stop(executor, server);
    if (server->fruitless < MOST_FRUITLESS) return true;
    return fail_system(err, "the fork server in %s keeps stopping; is something killing it?",
                       executor->target->argv[0]);
}

/* Where the next slot's features and bytes begin. */
struct cursor {
    uint32_t features, bytes;
};

static void take_features(struct executor *executor, const struct results *results, uint32_t start,
                          uint32_t end, struct outcome *outcome) {
    uint32_t *features = arena_copy(&executor->outcome_memory, results->features + start,
                                    (end - start) * sizeof *features);
    for (uint32_t i = 0; i < end - start; i++)
        if (features[i] >= EDGE_LIMIT * FEATURES_PER_EDGE) return;
    outcome->features = features;
    outcome->feature_count = end - start;
}

static void take_trace(struct executor *executor, const struct results *results, uint64_t start,
                       uint64_t end, struct outcome *outcome) {
    const struct trace_area *area = (const struct trace_area *)results->data;
    start = (start + 15) & ~(uint64_t)15;
    if (start < end && end <= TRACE_CAPACITY)
        executor_detail(executor, outcome)->trace = bytes_at(area->data + start, end - start);
}

static inline void take_result(struct executor *executor, const struct results *results,
                               struct result result, struct cursor *cursor,
                               struct outcome *outcome) {
    outcome->fails_edge = result.flags & RESULT_FAILS_EDGE;
    outcome->unbalanced = result.flags & RESULT_UNBALANCED;
    outcome->path = result.path;
    outcome->nanoseconds = result.nanoseconds;
    if (result.features_end > cursor->features &&
        result.features_end <= COUNT_OF(results->features)) {
        take_features(executor, results, cursor->features, result.features_end, outcome);
        cursor->features = result.features_end;
    }
    if (result.bytes_end > cursor->bytes) {
        take_trace(executor, results, cursor->bytes, result.bytes_end, outcome);
        cursor->bytes = result.bytes_end;
    }
}

static struct observation observe(const struct server *server, const struct answer *answer) {
    return (struct observation){.pid = server->results->worker,
                                .returned = true,
                                .ended = answer->ended && answer->begun,
                                .wait_status = (int)answer->message.detail,
                                .peak_memory_mb = answer->message.peak_memory_mb,
                                .limit = answer->limit};
}

/* Fills the outcomes, and returns how many. */
static size_t take_results(struct executor *executor, struct server *server,
                           const struct answer *answer, struct outcome *outcomes,
                           struct observation *last) {
    const struct results *results = server->results;
    struct cursor cursor = {0};
    /* What a worker finished as it was being stopped does not count. */
    uint32_t done = answer->limit && answer->slot < answer->done ? answer->slot : answer->done;
    for (uint32_t slot = 0; slot < done; slot++) {
        struct result result = results->slots[slot];
        outcomes[slot] =
            (struct outcome){.ending = result.flags & RESULT_REJECTED ? RUN_REJECTED : RUN_ACCEPTED,
                             .discard = result.flags & RESULT_DISCARDED,
                             .detail = &no_detail};
        take_result(executor, results, result, &cursor, &outcomes[slot]);
    }
    *last = observe(server, answer);
    /* If it ended after the last input, that was in an exit handler, or in the leak check. */
    last->returned = !last->ended || done == server->orders->count;
    last->first_run = answer->first_batch && done + !last->returned == 1;
    if (last->returned) return done;

    struct outcome *end = &outcomes[done];
    *end = (struct outcome){.detail = &no_detail};
    /* A slot is written as its run ends, which a program's does in an exit handler. */
    struct result result = results->slots[done];
    if (WIFEXITED(last->wait_status) && !answer->limit && !executor->faults->sanitizer_died) {
        if (result.flags & RESULT_REJECTED) end->ending = RUN_REJECTED;
        result.bytes_end = 0;
        take_result(executor, results, result, &cursor, end);
    }
    take_trace(executor, results, cursor.bytes, ((const struct trace_area *)results->data)->used,
               end);
    return done + 1;
}

/* Memory that a harness keeps from input to input is no one input's fault. */
static void retire_swollen_worker(struct executor *executor, const struct server *server) {
    size_t limit = executor->target->memory_mb;
    if (limit && server->batches % BATCHES_PER_CHECK == BATCHES_PER_CHECK - 1 &&
        usage_of(server->results->worker).memory_mb > limit / 2)
        restart(executor, false);
}

/* Traces lie in shared memory, which the next orders will overwrite. */
static void copy_traces(struct executor *executor, struct outcome *outcomes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (outcomes[i].detail->trace.size)
            executor_detail(executor, &outcomes[i])->trace =
                arena_bytes(&executor->outcome_memory, outcomes[i].detail->trace);
}

static bool run(struct executor *executor, struct job job, size_t *done, struct observation *last,
                harrier_error *err) {
    static const enum wanted_coverage wanted[] = {[COVERAGE_NONE] = WANT_NO_COVERAGE,
                                                  [COVERAGE_NEW] = WANT_NEW_COVERAGE,
                                                  [COVERAGE_ALL] = WANT_ALL_COVERAGE};
    struct server *server = executor->state;
    struct orders *orders = server->orders;
    retire_swollen_worker(executor, server);
    if (!make_ready(executor, server, err)) return false;
    orders->task = TASK_RUN;
    orders->one_run = executor->options.isolate;
    orders->coverage = wanted[job.request.coverage];
    orders->valid_runs = job.request.validity.test;
    orders->wants_path = job.request.path;
    orders->wants_time = job.request.time;
    orders->validity_edge = job.request.validity.edge;
    orders->trace_mode = job.request.trace_mode;
    if (server->form == FORM_RUNTIME && executor->facts.harness) {
        /* What start-up reported belongs to a process's first input. */
        bool single = orders->one_run || job.request.output ||
                      (!server->batches && executor->startup_reports.count);
        write_inputs(orders, job.inputs, single ? 1 : min_size(job.count, SLOT_LIMIT));
    } else {
        orders->count = 1;
        orders->inputs[0].size = (uint32_t)job.inputs[0].size;
        if (!launch_deliver(executor->launch, job.inputs[0], err)) return false;
    }
    struct answer answer;
    if (!give_orders(executor, server, &answer, err)) return false;
    if (server->form == FORM_SPAWNER && server->results->exec_errno) {
        process_explain_failure(executor->facts.program, server->results->exec_errno, err);
        return false;
    }
    *done = take_results(executor, server, &answer, job.outcomes, last);
    /* More orders may follow within this call. */
    bool settled = *done == job.count && !answer.limit && !executor->faults->events &&
                   (job.count == 1 || !answer.ended);
    if (job.request.trace_mode && !settled) copy_traces(executor, job.outcomes, *done);
    if (!executor->facts.edges_hashed && server->form == FORM_RUNTIME)
        executor->facts.edge_count = max_size(
            executor->facts.edge_count, min_size(server->results->inline_edges, INLINE_EDGE_LIMIT));
    return true;
}

bool server_transform(struct executor *executor, struct transform transform, struct bytes *inputs,
                      size_t count, harrier_error *err) {
    static const enum task tasks[] = {[TRANSFORM_MUTATE] = TASK_MUTATE,
                                      [TRANSFORM_CROSS_OVER] = TASK_CROSS_OVER,
                                      [TRANSFORM_FIX_UP] = TASK_FIX_UP};
    struct server *server = executor->state;
    struct orders *orders = server->orders;
    /* The inputs may be the products of the last transform. */
    struct arena earlier = server->products;
    server->products = (struct arena){0};
    for (size_t i = 0; i < count; i++) inputs[i] = arena_bytes(&server->products, inputs[i]);
    arena_free(&earlier);
    for (size_t next = 0; next < count && !deadline_due(executor->options.deadline);) {
        if (!make_ready(executor, server, err)) return false;
        observers_clear(executor);
        orders->task = tasks[transform.kind];
        orders->seed = transform.seed + (uint32_t)next;
        orders->max_size = (uint32_t)min_size(transform.max_size, INPUT_LIMIT);
        write_inputs(orders, inputs + next, min_size(count - next, SLOT_LIMIT));
        struct answer answer;
        if (!give_orders(executor, server, &answer, err)) return false;
        for (uint32_t slot = 0, start = 0; slot < answer.done; slot++) {
            uint32_t end = server->results->slots[slot].bytes_end;
            if (end < start || end > TRACE_CAPACITY || end - start > INPUT_LIMIT) break;
            inputs[next + slot] = arena_bytes(&server->products,
                                              bytes_at(server->results->data + start, end - start));
            start = end;
        }
        /* What the target's own function reported is no input's doing. */
        if (answer.ended || executor->faults->events) {
            struct observation seen = observe(server, &answer);
            observers_read(executor, false, &seen);
        }
        next += answer.done + answer.ended;
    }
    return true;
}

static bool finish(struct executor *executor, struct observation *end, harrier_error *err) {
    struct server *server = executor->state;
    struct answer answer;
    if (!server->has_worker) return true;
    server->orders->task = TASK_EXIT;
    /* The leak check reads all that the process has allocated. */
    executor->patience =
        executor->target->timeout > 0 ? executor->target->timeout + EXIT_SECONDS : 0;
    bool ok = give_orders(executor, server, &answer, err);
    executor->patience = 0;
    if (ok) *end = observe(server, &answer);
    return ok;
}

static void close_server(struct executor *executor) {
    restart(executor, false); /* which also ends what the worker has started */
    server_free(executor, executor->state);
}

static enum opening open_server(struct executor *executor, harrier_error *err) {
    struct server *server = executor->state = server_new(executor, err);
    if (!server) return NOT_OPENED;
    struct orders *orders = server->orders;
    executor->seen = orders->seen;
    executor->seen_valid = orders->seen_valid;
    executor->seen_size = sizeof orders->seen;
    return server_start(executor, server, err) ? OPENED : NOT_OPENED;
}

const struct backend server_backend = {open_server, run, restart, close_server, finish};
