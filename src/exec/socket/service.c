#include "exec/socket/service.h"

#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/shm.h>
#include <unistd.h>

#include "exec/shared_memory.h"

/* A server that sleeps this long without listening where it should is given up on; sooner if it
 * listens elsewhere. */
static const double SILENT_SECONDS = 8, ELSEWHERE_SECONDS = 2;
/* One that listens is ready when it waits for input. One whose wait cannot be seen is ready when it
 * has been idle this long; longer, if that may be a pause in its start. One that has been busy this
 * long will never be idle. */
static const double UNSEEN_WAIT_SECONDS = 0.1, PAUSED_SECONDS = 5, RESTLESS_SECONDS = 2;
/* A thread that polls so often without sleeping never will. */
enum { RESTLESS_RINGS = 20000 };
enum { LONGEST_ENDING_MS = 1000 };
static const double FIRST_PAUSE = 100e-6;

static bool prepare_layer(struct service *service, harrier_error *err) {
    struct executor *executor = service->executor;
    const struct program_traits *traits = launch_traits(executor->launch);
    const char *name = executor->target->argv[0];
    if (traits->harness)
        return fail(err, "%s is a harness, not a server; leave out --tcp, --udp or --unix", name);
    if (traits->elf && !traits->dynamic)
        return fail(err,
                    "%s is linked statically, so Harrier cannot keep it from other hosts; link it "
                    "dynamically",
                    name);
    int id;
    char text[16];
    if (!(service->board = shared_memory_new(sizeof *service->board, &id, err))) return false;
    snprintf(text, sizeof text, "%d", id);
    launch_set_variable(executor->launch, BOARD_VARIABLE, text);
    service->reservation = place_reserve(&executor->target->socket, service->board, err);
    service->moved = service->board->moved;
    return service->reservation >= 0 &&
           launch_preload(executor->launch, "libharrier-socket.so", err);
}

bool service_open(struct service *service, struct executor *executor, harrier_error *err) {
    *service = (struct service){executor, .pause = FIRST_PAUSE};
    return prepare_layer(service, err) && (service->fork_server = server_new(executor, err));
}

void service_close(struct service *service) {
    server_free(service->executor, service->fork_server);
    if (service->board) shmdt(service->board);
    if (service->reservation > 0) close(service->reservation);
    tasks_free(&service->tasks);
    exchange_free(&service->exchange);
    vec_free(&service->messages);
}

int service_stop(struct service *service) {
    struct message ended = {0};
    if (service->pid) server_end_worker(service->executor, service->fork_server, &ended);
    service->pid = 0;
    return (int)ended.detail;
}

/* Deals with what the fork server has to say, if anything. True if that is the worker's end. */
static bool hear_of_end(struct service *service, int *wait_status) {
    struct server *server = service->fork_server;
    struct message message;
    if (poll(&(struct pollfd){server->socket, .events = POLLIN}, 1, 0) <= 0) return false;
    enum reception reception = server_receive(server, &message);
    if (reception == NOTHING_YET) return false;
    if (reception == RECEIVED && message.kind == MESSAGE_BORN) {
        executor_trace(service->executor, server->results->worker);
        send(server->socket, "", 1, MSG_NOSIGNAL);
        return false;
    }
    *wait_status =
        reception == RECEIVED ? (int)message.detail : server_stop(service->executor, server);
    executor_untrace(service->executor);
    service->pid = 0;
    return true;
}

bool service_has_ended(struct service *service, int *wait_status) {
    if (tasks_have(&service->tasks, service->pid)) return false;
    /* The fork server hears of it a moment later, and later still if there is a tracer. While other
     * tasks live, the process may have lost only its first thread. */
    bool is_over = service->tasks.all.count <= service->tasks.supervises;
    if (is_over || service->executor->tracer)
        poll(&(struct pollfd){service->fork_server->socket, .events = POLLIN}, 1,
             is_over ? LONGEST_ENDING_MS : TICK_MS);
    return hear_of_end(service, wait_status);
}

/* How long a server has been in one state, as it starts. */
struct start_watch {
    double started, checked, listening_since, asleep_since;
    double cpu_when_listening;
    unsigned bell_when_listening;
};

static bool is_restless(struct service *service, const struct start_watch *watch) {
    service->polls_busily |= service->board->bell - watch->bell_when_listening > RESTLESS_RINGS;
    return service->restless || service->polls_busily ||
           service->executor->stopwatch.charged - watch->cpu_when_listening > RESTLESS_SECONDS;
}

static bool is_ready(struct service *service, struct start_watch *watch) {
    const struct board_news *news = &service->board->news;
    bool listening = news->listens_on, waited = news->waited;
    bool asleep = tasks_asleep(&service->tasks);
    double now = clock_now();
    if (!asleep || (listening && watch->listening_since == 0)) watch->asleep_since = now;
    if (!listening) return false;
    if (watch->listening_since == 0) {
        watch->listening_since = now;
        watch->cpu_when_listening = service->executor->stopwatch.charged;
        watch->bell_when_listening = service->board->bell;
    }
    if (asleep)
        return waited ||
               now - watch->asleep_since > (news->slept ? PAUSED_SECONDS : UNSEEN_WAIT_SECONDS);
    if (!waited || !is_restless(service, watch)) return false;
    if (!service->restless && service->executor->options.build == BUILD_GIVEN &&
        !service->executor->options.isolate)
        notice(service->executor->target->notices,
               "%s is never idle, so Harrier must guess when it has done with a message",
               service->executor->target->argv[0]);
    tasks_excuse_running(&service->tasks);
    return service->restless = true;
}

static bool may_yet_start(struct service *service, struct start_watch *watch, harrier_error *err) {
    struct executor *executor = service->executor;
    const char *name = executor->target->argv[0];
    double now = clock_now();
    if (now - watch->checked < TICK_MS * 1e-3) return true;
    watch->checked = now;
    enum limit limit = executor_check_start(executor, service->fork_server->pid, watch->started);
    if (limit == OVER_MEMORY)
        return fail(err, "%s takes over %zu MB before any input; raise -m", name,
                    executor->target->memory_mb);
    if (limit == PAST_DEADLINE) return fail_system(err, "interrupted while %s was starting", name);
    double patience = service->board->news.binding_count ? ELSEWHERE_SECONDS : SILENT_SECONDS;
    /* Timers wake a server now and then, so all of its sleep is added up. */
    bool given_up = !service->board->news.listens_on && executor->stopwatch.asleep > patience;
    return (!limit && !given_up) || service_fail_deaf(service, now - watch->started, err);
}

static bool await_ready(struct service *service, harrier_error *err) {
    double now = clock_now(), pause = FIRST_PAUSE;
    struct start_watch watch = {now, now, .asleep_since = now};
    service->executor->stopwatch = (struct stopwatch){0};
    for (;; pause = fmin(pause * 1.25, TICK_MS * 1e-3)) {
        int wait_status;
        unsigned bell = service->board->bell;
        bool ready = is_ready(service, &watch);
        if (hear_of_end(service, &wait_status))
            return service_fail_ended(service, wait_status, err);
        if (ready) return true;
        if (!may_yet_start(service, &watch, err)) return false;
        if (service_await_bell(service, bell, pause)) pause = FIRST_PAUSE;
    }
}

static bool begin_life(struct service *service, harrier_error *err) {
    struct server *server = service->fork_server;
    struct board *board = service->board;
    if (!server->pid && !server_start(service->executor, server, err))
        return board->news.unguarded && service_fail_ended(service, 0, err);
    tasks_watch(&service->tasks, server->pid, !server->own_worker);
    memset(&board->news, 0, sizeof board->news);
    service_set_patience(service);
    server->orders->task = TASK_RUN;
    server->orders->serial++;
    service->pid = server->pid; /* until the worker's is known */
    send(server->socket, "", 1, MSG_NOSIGNAL);
    if (!await_ready(service, err)) return service_stop(service), false;
    service->pid = server->results->worker;
    vec_each (task, &service->tasks.all)
        service->idles_on_locks |= task_wait_of(task->id) == WAITS_FOR_LOCK;
    service->endpoint = place_endpoint(board, service->moved);
    return true;
}

bool service_start(struct service *service, harrier_error *err) {
    /* All copies of a server make, change and remove one file for a Unix socket. */
    static pthread_mutex_t socket_file = PTHREAD_MUTEX_INITIALIZER;
    const struct server_socket *socket = &service->executor->target->socket;
    const char *folder = launch_cwd(service->executor->launch);
    service_stop(service);
    if (socket->path) pthread_mutex_lock(&socket_file);
    bool ok = begin_life(service, err);
    place_remove_file(socket, folder);
    if (socket->path) pthread_mutex_unlock(&socket_file);
    return ok;
}
