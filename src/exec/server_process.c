/* Starting and stopping the fork server. */
#include <errno.h>
#include <stdio.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "exec/server.h"
#include "exec/shared_memory.h"

bool server_share_memory(struct server *server, harrier_error *err) {
    return (server->orders = shared_memory_new(sizeof *server->orders, &server->orders_id, err)) &&
           (server->results = shared_memory_new(sizeof *server->results, &server->results_id, err));
}

enum reception server_receive(const struct server *server, struct message *message) {
    ssize_t got = recv(server->socket, message, sizeof *message, 0);
    if (got == sizeof *message) return RECEIVED;
    return got < 0 && (errno == EAGAIN || errno == EINTR) ? NOTHING_YET : SERVER_GONE;
}

int server_stop(struct server *server) {
    int status = process_end(server->pid);
    if (server->socket > 0) close(server->socket);
    server->pid = server->socket = 0;
    server->has_worker = false;
    server->maps.size = 0;
    return status;
}

void server_free(struct server *server) {
    server_stop(server);
    if (server->orders) shmdt(server->orders);
    if (server->results) shmdt(server->results);
    buf_free(&server->maps);
    arena_free(&server->products);
    free(server);
}

static pid_t start_plan(struct executor *executor, struct process_plan plan, int socket,
                        harrier_error *err) {
    plan.fixed_addresses = !executor->options.afresh;
    plan.output_fd = executor->capture.output;
    plan.error_fd = executor->capture.errors;
    plan.passed[0].from = socket;
    plan.passed[0].to = CONTROL_FD;
    return process_start(&plan, err);
}

static pid_t start_preloaded(struct executor *executor, const char *preloads, int socket,
                             harrier_error *err) {
    char *library = support_path("libharrier-preload.so", err);
    if (!library) return -1;
    char *list = mem_format("%s%s%s", preloads, *preloads ? ":" : "", library);
    launch_set_variable(executor->launch, "LD_PRELOAD", list);
    pid_t pid = start_plan(executor, launch_plan(executor->launch), socket, err);
    free(list);
    free(library);
    return pid;
}

static pid_t start_spawner(struct executor *executor, char *preloads, int socket,
                           harrier_error *err) {
    char *spawner = support_path("harrier-spawner", err);
    if (!spawner) return -1;
    launch_set_variable(executor->launch, "LD_PRELOAD", NULL);
    struct process_plan plan = launch_plan(executor->launch);
    VEC(char *) argv = {0};
    vec_push(&argv, spawner);
    vec_push(&argv, (char *)plan.program);
    vec_push(&argv, preloads);
    for (char *const *word = plan.argv; *word; word++) vec_push(&argv, *word);
    vec_push(&argv, NULL);
    plan.program = spawner;
    plan.argv = argv.items;
    pid_t pid = start_plan(executor, plan, socket, err);
    vec_free(&argv);
    free(spawner);
    return pid;
}

static pid_t start_form(struct executor *executor, enum server_form form, int socket,
                        harrier_error *err) {
    struct launch *launch = executor->launch;
    const char *inherited = launch_variable(launch, "LD_PRELOAD");
    char *preloads = mem_string(inherited ? inherited : "");
    /* Symbols are then bound once, in the server, and not again in every worker. */
    launch_set_variable(launch, "LD_BIND_NOW", form == FORM_SPAWNER ? NULL : "1");
    pid_t pid = form == FORM_PRELOAD   ? start_preloaded(executor, preloads, socket, err)
                : form == FORM_SPAWNER ? start_spawner(executor, preloads, socket, err)
                                       : start_plan(executor, launch_plan(launch), socket, err);
    launch_set_variable(launch, "LD_PRELOAD", *preloads ? preloads : NULL);
    free(preloads);
    return pid;
}

static bool start_process(struct executor *executor, struct server *server, harrier_error *err) {
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) != 0)
        return fail_system_errno(err, "cannot make a channel to the target");
    struct timeval tick = {.tv_usec = TICK_MS * 1000};
    setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &tick, sizeof tick);
    server->socket = pair[0];
    char ids[32];
    snprintf(ids, sizeof ids, "%d %d", server->orders_id, server->results_id);
    launch_set_variable(executor->launch, SERVER_VARIABLE, ids);
    capture_clear(&executor->capture);
    server->pid = start_form(executor, server->form, pair[1], err);
    close(pair[1]);
    return server->pid > 0;
}

static bool await_hello(struct executor *executor, struct server *server, struct message *hello,
                        harrier_error *err) {
    const char *name = executor->target->argv[0];
    double started = clock_now();
    enum reception reception;
    while ((reception = server_receive(server, hello)) == NOTHING_YET) {
        if (executor_check_limits(executor, server->pid, clock_now()) == OVER_MEMORY)
            return fail(err, "%s takes over %zu MB before any input; raise -m", name,
                        executor->target->memory_mb);
        if (deadline_interrupted(executor->options.deadline))
            return fail_system(err, "interrupted while %s was starting", name);
        if (clock_now() - started > START_SECONDS + executor->target->timeout)
            return fail(err, "%s has not finished starting after %.0f s; run it by hand to see why",
                        name, clock_now() - started);
    }
    if (reception == SERVER_GONE) {
        process_await(server->pid, deadline_within((struct deadline){0}, 1));
        return executor_fail_start(executor, server_stop(server), err);
    }
    if (hello->kind == MESSAGE_HELLO && hello->value == PROTOCOL_VERSION) return true;
    return fail(err, "%s was built by another version of Harrier; build it again", name);
}

static void learn_facts(struct executor *executor, const struct server *server, uint32_t has) {
    struct exec_facts *facts = &executor->facts;
    facts->custom_mutator = has & HAS_MUTATOR;
    facts->custom_crossover = has & HAS_CROSS_OVER;
    facts->fix_up = has & HAS_FIX_UP;
    if (server->form != FORM_RUNTIME) {
        facts->method = server->form == FORM_PRELOAD ? METHOD_PRELOAD : METHOD_SPAWN;
        return;
    }
    uint32_t inline_edges = server->results->inline_edges;
    facts->method = server->orders->one_run ? METHOD_RUNTIME_FORK : METHOD_BATCH;
    facts->edge_count = inline_edges ? min_size(inline_edges, INLINE_EDGE_LIMIT) : EDGE_LIMIT;
    facts->edges_hashed = !inline_edges;
}

/* Whether each worker would behave as a process of its own does. */
static bool preloading_is_faithful(const struct executor *executor, const struct message *hello) {
    return !(hello->detail & HAS_THREADS) && !capture_size(executor->capture.output) &&
           !capture_size(executor->capture.errors);
}

/* The loader's own complaints, as of a missing library, are not the preloading's fault. */
static bool loader_failed(const harrier_error *err) {
    return strstr(err->message, "error while loading shared libraries");
}

bool server_start(struct executor *executor, struct server *server, harrier_error *err) {
    struct orders *orders = server->orders;
    for (;; server_stop(server)) {
        struct message hello = {0};
        if (!start_process(executor, server, err)) return false;
        bool greeted = await_hello(executor, server, &hello, err);
        if (server->form == FORM_PRELOAD &&
            (greeted ? !preloading_is_faithful(executor, &hello) : !loader_failed(err))) {
            server->form = FORM_SPAWNER;
        } else if (hello.detail & HAS_HARNESS && hello.detail & HAS_THREADS &&
                   !orders->late_initialize) {
            orders->late_initialize = true;
        } else {
            if (greeted) learn_facts(executor, server, hello.detail);
            return greeted;
        }
    }
}
