#include "exec/server.h"

#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/file.h"

_Static_assert((int)SLOT_LIMIT == (int)BATCH_LIMIT && (int)DATA_CAPACITY >= (int)INPUT_LIMIT,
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

static const double LOST_ORDERS_SECONDS = 0.25;

struct answer {
    struct message message;
    enum limit limit;
    uint32_t done;     /* how many inputs were finished */
    bool begun, ended; /* a worker took the orders; its process is over */
};

static size_t write_inputs(struct orders *orders, const struct bytes *inputs, size_t count) {
    uint32_t end = 0, slot = 0;
    for (; slot < count && (!slot || end + inputs[slot].size <= BATCH_BYTES); slot++) {
        struct bytes input = inputs[slot];
        orders->inputs[slot] = (struct span){end, (uint32_t)input.size};
        if (input.size) memcpy(orders->data + end, input.data, input.size);
        end += (uint32_t)input.size;
    }
    return orders->count = slot;
}

static void clear_results(struct results *results) {
    results->done = results->crash_signal = results->frame_count = 0;
    results->traced_worker = results->exec_errno = 0;
    results->slots[0] = (struct result){0};
    *(struct trace_area *)results->data = (struct trace_area){.capacity = TRACE_CAPACITY};
}

/* Takes the server down, with a message as if its worker had ended in the same way. */
static void lose_server(struct server *server, struct message *message) {
    *message = (struct message){.kind = MESSAGE_ENDED, .value = server->results->serial};
    message->detail = (uint32_t)server_stop(server);
}

/* Has the worker killed, and waits to hear of it. */
static void end_worker(struct server *server, struct message *message) {
    for (unsigned tick = 0; tick < GRACE_TICKS; tick++) {
        kill(server->pid, SIGNAL_KILL_WORKER);
        enum reception reception = server_receive(server, message);
        if (reception == SERVER_GONE) break;
        if (reception == RECEIVED && message->kind == MESSAGE_ENDED) return;
    }
    lose_server(server, message);
}

/* `watched` ends as the slot that was running when a limit was passed. */
static enum limit await_answer(struct executor *executor, struct server *server,
                               struct message *message, uint32_t *watched) {
    const struct results *results = server->results;
    for (double ordered = clock_now(), started = ordered, doubted = 0;;) {
        enum reception reception = server_receive(server, message);
        if (reception == SERVER_GONE) lose_server(server, message);
        /* An idle worker may have died before these orders were given. */
        bool stale = reception == RECEIVED && message->value != server->orders->serial;
        if (reception != NOTHING_YET && !stale) return WITHIN_LIMITS;
        /* It may even have taken them as it died. A server that has them says so at once. */
        if (stale) doubted = clock_now();
        if (doubted > 0 && results->serial != server->orders->serial &&
            clock_now() - doubted > LOST_ORDERS_SECONDS) {
            lose_server(server, message);
            return WITHIN_LIMITS;
        }
        bool initialising = server->orders->late_initialize &&
                            results->initialised_worker != results->worker &&
                            clock_now() - ordered < START_SECONDS;
        if (results->done != *watched || initialising) {
            *watched = results->done;
            started = clock_now();
        }
        enum limit limit = executor_check_limits(executor, results->worker, started);
        if (limit == WITHIN_LIMITS) continue;
        end_worker(server, message);
        return limit;
    }
}

/* Hands over the orders as they stand, and waits until they are done or the worker has ended. */
static bool give_orders(struct executor *executor, struct server *server, struct answer *answer,
                        harrier_error *err) {
    struct orders *orders = server->orders;
    if (!server->pid && !server_start(executor, server, err)) return false;
    clear_results(server->results);
    orders->serial++;
    send(server->socket, "", 1, MSG_NOSIGNAL); /* A failure shows in the answer. */
    uint32_t watched = 0;
    answer->limit = await_answer(executor, server, &answer->message, &watched);
    /* A worker that claims to be done with nothing would get the same orders for ever. */
    if (answer->message.kind == MESSAGE_DONE && !server->results->done)
        end_worker(server, &answer->message);
    answer->ended = answer->message.kind != MESSAGE_DONE;
    answer->begun = answer->message.value == orders->serial || server->results->done;
    answer->done = (uint32_t)min_size(server->results->done, orders->count);
    /* A worker that got further as it was killed was not hung. */
    if (answer->limit == OVER_TIME && answer->done != watched) answer->limit = PAST_DEADLINE;
    server->has_worker = !answer->ended;
    server->batches = answer->ended ? 0 : server->batches + 1;
    server->fruitless = answer->begun ? 0 : server->fruitless + 1;
    if (!answer->begun) server_stop(server);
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

static void take_stack(struct executor *executor, struct server *server, struct outcome *outcome) {
    const struct results *results = server->results;
    size_t count = min_size(results->frame_count, FRAME_LIMIT);
    if (!count) return;
    if (!server->maps.size && server->pid) {
        char path[32];
        harrier_error ignored;
        snprintf(path, sizeof path, "/proc/%d/maps", server->pid);
        file_read(path, "memory map", INPUT_LIMIT, &server->maps, &ignored);
    }
    struct run_detail *detail = executor_detail(executor, outcome);
    detail->frames =
        arena_copy(&executor->outcome_memory, results->frames, count * sizeof(uint64_t));
    detail->frame_count = count;
    detail->maps = arena_bytes(&executor->outcome_memory, buf_bytes(&server->maps));
    detail->fault_address = results->fault_address;
    detail->stack_pointer = results->stack_pointer;
}

/* Amends the outcome of a run by how its process ended. */
static void take_ending(struct executor *executor, struct server *server,
                        const struct answer *answer, struct outcome *outcome) {
    const struct message *message = &answer->message;
    int recorded = (int)server->results->crash_signal;
    if (outcome->ending == RUN_CRASHED && signal_is_fault(outcome->signal) &&
        signal_is_fault(recorded))
        outcome->signal = (uint8_t)recorded;
    if (outcome->ending != RUN_CRASHED && message->descendant_fault) {
        outcome->ending = RUN_CRASHED;
        outcome->signal = message->descendant_fault;
        executor_detail(executor, outcome)->in_descendant = true;
    } else if (message->fault && message->fault != outcome->signal) {
        executor_detail(executor, outcome)->handled_signal = message->fault;
    }
    take_stack(executor, server, outcome);
}

/* Fills the outcomes, and returns how many. */
static size_t take_results(struct executor *executor, struct server *server,
                           const struct answer *answer, struct outcome *outcomes) {
    const struct results *results = server->results;
    struct cursor cursor = {0};
    uint32_t done = answer->done;
    for (uint32_t slot = 0; slot < done; slot++) {
        struct result result = results->slots[slot];
        outcomes[slot] =
            (struct outcome){.ending = result.flags & RESULT_REJECTED ? RUN_REJECTED : RUN_ACCEPTED,
                             .discard = result.flags & RESULT_DISCARDED,
                             .detail = &no_detail};
        take_result(executor, results, result, &cursor, &outcomes[slot]);
    }
    if (!answer->ended || !answer->begun) return done;

    struct outcome end = executor_judge_end(executor, (int)answer->message.detail, answer->limit);
    if (end.ending == RUN_SKIPPED) return done;
    if (done == server->orders->count) {
        /* It died after the last input: in the leak check, or in freeing the input's copy. */
        if (end.ending == RUN_CRASHED) outcomes[done - 1] = end;
        take_ending(executor, server, answer, &outcomes[done - 1]);
        return done;
    }
    if (outcome_is_verdict(&end)) {
        struct result result = results->slots[done];
        if (result.flags & RESULT_REJECTED) end.ending = RUN_REJECTED;
        end.exited = executor->facts.harness && server->form == FORM_RUNTIME;
        result.bytes_end = 0;
        take_result(executor, results, result, &cursor, &end);
    }
    take_trace(executor, results, cursor.bytes, ((const struct trace_area *)results->data)->used,
               &end);
    take_ending(executor, server, answer, &end);
    outcomes[done] = end;
    return done + 1;
}

static void restart_worker(struct executor *executor) {
    struct server *server = executor->state;
    struct message ended;
    if (server->has_worker) end_worker(server, &ended);
    server->has_worker = false;
    server->batches = 0;
}

/* Memory that a harness keeps from input to input is no one input's fault. */
static void retire_swollen_worker(struct executor *executor, const struct server *server) {
    size_t limit = executor->target->memory_mb;
    if (limit && server->batches % BATCHES_PER_CHECK == BATCHES_PER_CHECK - 1 &&
        process_memory_mb(server->results->worker) > limit / 2)
        restart_worker(executor);
}

/* Traces lie in shared memory, which the next orders will overwrite. */
static void copy_traces(struct executor *executor, struct outcome *outcomes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (outcomes[i].detail->trace.size)
            executor_detail(executor, &outcomes[i])->trace =
                arena_bytes(&executor->outcome_memory, outcomes[i].detail->trace);
}

static bool run_job(struct executor *executor, struct job job, size_t *done, harrier_error *err) {
    static const enum wanted_coverage wanted[] = {[COVERAGE_NONE] = WANT_NO_COVERAGE,
                                                  [COVERAGE_NEW] = WANT_NEW_COVERAGE,
                                                  [COVERAGE_ALL] = WANT_ALL_COVERAGE};
    struct server *server = executor->state;
    struct orders *orders = server->orders;
    retire_swollen_worker(executor, server);
    orders->task = TASK_RUN;
    orders->coverage = wanted[job.request.coverage];
    orders->valid_runs = job.request.validity.test;
    orders->telling_edge = job.request.validity.edge;
    orders->trace_mode = job.request.trace_mode;
    if (server->form == FORM_RUNTIME && executor->facts.harness) {
        bool single = orders->one_run || job.request.output;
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
    *done = take_results(executor, server, &answer, job.outcomes);
    if (job.request.trace_mode && *done < job.count) copy_traces(executor, job.outcomes, *done);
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
        next += answer.done + answer.ended;
    }
    return true;
}

static void close_server(struct executor *executor) { server_free(executor->state); }

static enum server_form best_form(const struct executor *executor) {
    const struct program_traits *traits = launch_traits(executor->launch);
    /* Run alone, a harness would not say what it rejects. */
    if (executor->options.afresh && !traits->harness) return FORM_SPAWNER;
    if (traits->runtime) return FORM_RUNTIME;
    return traits->dynamic ? FORM_PRELOAD : FORM_SPAWNER;
}

bool server_open(struct executor *executor, harrier_error *err) {
    static const struct backend backend = {run_job, restart_worker, close_server};
    struct server *server = mem_new(1, sizeof *server);
    executor->backend = &backend;
    executor->state = server;
    if (!server_share_memory(server, err)) return false;
    struct orders *orders = server->orders;
    executor->seen = orders->seen;
    executor->seen_valid = orders->seen_valid;
    executor->seen_size = sizeof orders->seen;
    server->form = best_form(executor);
    const struct program_traits *traits = launch_traits(executor->launch);
    bool leaks = executor->target->leaks || (traits->leak_checker && !traits->asan);
    orders->version = PROTOCOL_VERSION;
    orders->one_run = executor->options.isolate || !executor->facts.harness;
    orders->run_exit_hooks = leaks;
    /* The leak checker traces the process itself. */
    orders->watch_signals = executor->options.watch_signals && orders->one_run && !leaks;
    snprintf(orders->input_path, sizeof orders->input_path, "%s",
             launch_input_path(executor->launch));
    return server_start(executor, server, err);
}
