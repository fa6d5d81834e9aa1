#include "finding/tracer.h"

#include <errno.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "finding/unwind.h"
#include "runtime/protocol.h"

/* A handler that has not returned after this many system calls has jumped away. */
enum { HANDLER_CALL_LIMIT = 200 };
/* A handler that returns to the same fault this often in a row is repairing nothing. */
enum { REFAULT_LIMIT = 32 };
/* How many returns are followed in search of a loop. Recursion could supply them without end. */
enum { CLIMB_LIMIT = 48 };
enum { SYSTEM_CALL_STOP = SIGTRAP | 0x80 };

struct tracee {
    pid_t id;
    bool started; /* the stop with which it was born is past */
};

struct tracer {
    struct process_plan plan;
    struct symbols *symbols;
    bool stack_at_exit;
    pthread_t thread;
    int done_fd;

    pthread_mutex_t lock; /* for changes to the tasks, and for other threads' reading of them */
    VEC(struct tracee) tasks;
    atomic_bool last_sample, ending;

    pid_t leader;
    harrier_error error;   /* if the leader is -1 */
    _Atomic pid_t faulted; /* the thread that had the fault */
    unsigned handler_calls, refaults;
    struct fault repaired;        /* the latest fault from which a handler returned */
    VEC(struct breakpoint) climb; /* the last is the one awaited; a child may have inherited any */
    struct trace trace;
};

void trace_free(struct trace *trace) {
    vec_free(&trace->frames);
    vec_each (sample, &trace->samples) vec_free(sample);
    vec_free(&trace->samples);
}

static void signal_task(pid_t task, int signal) { syscall(SYS_tkill, task, signal); }

void tracer_kill(struct tracer *tracer) {
    pthread_mutex_lock(&tracer->lock);
    tracer->ending = true;
    vec_each (task, &tracer->tasks) signal_task(task->id, SIGKILL);
    pthread_mutex_unlock(&tracer->lock);
}

/* Adds the task if it is new. */
static struct tracee *task_of(struct tracer *tracer, pid_t id) {
    vec_each (task, &tracer->tasks)
        if (task->id == id) return task;
    pthread_mutex_lock(&tracer->lock);
    vec_push(&tracer->tasks, (struct tracee){.id = id});
    if (tracer->ending) signal_task(id, SIGKILL);
    pthread_mutex_unlock(&tracer->lock);
    return &vec_last(&tracer->tasks);
}

static void forget_task(struct tracer *tracer, pid_t id) {
    pthread_mutex_lock(&tracer->lock);
    size_t kept = 0;
    vec_each (task, &tracer->tasks)
        if (task->id != id) tracer->tasks.items[kept++] = *task;
    tracer->tasks.count = kept;
    pthread_mutex_unlock(&tracer->lock);
}

static bool belongs_to_leader(const struct tracer *tracer, pid_t task) {
    return syscall(SYS_tgkill, tracer->leader, task, 0) == 0;
}

/* The stop comes before any handler, so the target cannot hide the fault. */
static void note_fault(struct tracer *tracer, pid_t task, const siginfo_t *signal) {
    struct trace *trace = &tracer->trace;
    if (trace->fault.signal) return;
    struct fault fault = {.signal = signal->si_signo};
    /* The kernel gives no address for one outside the address space, nor does a sender. */
    if (signal->si_code > 0 && signal->si_code != SI_KERNEL) {
        fault.address = (uint64_t)signal->si_addr;
        unwind_read_registers(task, &fault);
    }
    /* A handler that raises the signal again and returns has repaired nothing. */
    if (signal->si_code <= 0 && tracer->repaired.signal == fault.signal) fault = tracer->repaired;
    bool again = fault.instruction && fault.instruction == tracer->repaired.instruction &&
                 fault.address == tracer->repaired.address;
    tracer->refaults = again ? tracer->refaults + 1 : 0;
    trace->fault = fault;
    trace->handled = true; /* until the signal is seen to end the thread */
    trace->in_child = !belongs_to_leader(tracer, task);
    tracer->faulted = task;
    tracer->handler_calls = 0;
    trace->frames.count = 0;
    unwind_thread(task, tracer->symbols, &trace->frames);
    if (tracer->refaults == REFAULT_LIMIT) tracer_kill(tracer);
}

/* Garbage collectors and virtual machines fault on purpose, and return from the handler. */
static void note_system_call(struct tracer *tracer, pid_t task) {
    struct __ptrace_syscall_info call = {0};
    ptrace(PTRACE_GET_SYSCALL_INFO, task, sizeof call, &call);
    if (call.op != PTRACE_SYSCALL_INFO_ENTRY) return;
    tracer->handler_calls++;
    if (call.entry.nr != SYS_rt_sigreturn) return;
    tracer->repaired = tracer->trace.fault;
    tracer->trace.fault = (struct fault){0};
    tracer->trace.frames.count = 0;
    tracer->trace.handled = tracer->trace.in_child = false;
    tracer->trace.resumed = true;
    tracer->faulted = 0;
}

/* Lists a new task before its parent runs on, unless it has already come and gone. */
static void note_birth(struct tracer *tracer, pid_t child) {
    siginfo_t ignored;
    int flags = WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL | __WNOTHREAD;
    if (waitid(P_PID, (id_t)child, &ignored, flags) == 0) task_of(tracer, child);
}

static void note_event(struct tracer *tracer, pid_t task, int event) {
    unsigned long message = 0;
    ptrace(PTRACE_GETEVENTMSG, task, NULL, &message);
    if (event == PTRACE_EVENT_FORK || event == PTRACE_EVENT_VFORK || event == PTRACE_EVENT_CLONE)
        note_birth(tracer, (pid_t)message);
    /* A thread that executes a program takes over the id of its process. */
    if (event == PTRACE_EVENT_EXEC && (pid_t)message != task) forget_task(tracer, (pid_t)message);
    if (event != PTRACE_EVENT_EXIT || task != tracer->leader || tracer->ending) return;
    int status = (int)message;
    tracer->trace.last_memory_mb = process_memory_mb(task);
    if (!tracer->trace.fault.signal && (WIFSIGNALED(status) || tracer->stack_at_exit))
        unwind_thread(task, tracer->symbols, &tracer->trace.frames);
}

/* A loop spends most of its time in what it calls, so samples alone would seldom land in it. With
 * `climb`, another is taken when the innermost function returns, and so on up to the one that never
 * does. */
static void take_sample(struct tracer *tracer, pid_t task, bool climb) {
    frame_vec frames = {0};
    uint64_t returns_to = unwind_thread(task, tracer->symbols, &frames);
    vec_push(&tracer->trace.samples, frames);
    if (tracer->last_sample)
        tracer_kill(tracer);
    else if (climb && returns_to && tracer->climb.count < CLIMB_LIMIT)
        vec_push(&tracer->climb, breakpoint_set(task, returns_to));
}

static bool take_breakpoint(struct tracer *tracer, pid_t task) {
    for (size_t i = tracer->climb.count; i--;) {
        if (!breakpoint_take_hit(task, tracer->climb.items[i])) continue;
        take_sample(tracer, task, i + 1 == tracer->climb.count);
        return true;
    }
    return false;
}

static void resume(struct tracer *tracer, pid_t task, int signal) {
    bool in_handler = task == tracer->faulted && tracer->handler_calls < HANDLER_CALL_LIMIT;
    ptrace(in_handler ? PTRACE_SYSCALL : PTRACE_CONT, task, NULL, (long)signal);
}

static void answer_stop(struct tracer *tracer, pid_t id, int status) {
    const long options = PTRACE_O_EXITKILL | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
                         PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT |
                         PTRACE_O_TRACESYSGOOD;
    struct tracee *task = task_of(tracer, id);
    int signal = WSTOPSIG(status), event = status >> 16, passed = 0;
    siginfo_t details;
    if (!task->started) {
        task->started = true;
        if (id == tracer->leader) ptrace(PTRACE_SETOPTIONS, id, NULL, options);
    } else if (event) {
        note_event(tracer, id, event);
    } else if (signal == SYSTEM_CALL_STOP) {
        note_system_call(tracer, id);
    } else if (ptrace(PTRACE_GETSIGINFO, id, NULL, &details) != 0) {
        /* It obeys a signal to stop, such as SIGTSTP, as it would untraced. */
        take_sample(tracer, id, false);
        return;
    } else if (signal == SIGSTOP && details.si_pid == getpid()) {
        take_sample(tracer, id, !tracer->climb.count);
    } else if (signal != SIGTRAP || !take_breakpoint(tracer, id)) {
        if (signal_is_fault(signal)) note_fault(tracer, id, &details);
        passed = signal;
    }
    resume(tracer, id, passed);
}

static void note_end(struct tracer *tracer, pid_t task, int status) {
    forget_task(tracer, task);
    if (task == tracer->faulted && WIFSIGNALED(status) &&
        WTERMSIG(status) == tracer->trace.fault.signal && !tracer->handler_calls &&
        !tracer->refaults)
        tracer->trace.handled = false;
    if (task != tracer->leader) return;
    tracer->trace.wait_status = status;
    tracer_kill(tracer);
}

static void *trace_run(void *context) {
    struct tracer *tracer = context;
    tracer->leader = process_start(&tracer->plan, &tracer->error);
    if (tracer->leader > 0) {
        task_of(tracer, tracer->leader);
        for (;;) {
            int status;
            pid_t task = waitpid(-1, &status, __WALL | __WNOTHREAD);
            if (task < 0 && errno != EINTR) break;
            if (task > 0 && WIFSTOPPED(status)) answer_stop(tracer, task, status);
            if (task > 0 && !WIFSTOPPED(status)) note_end(tracer, task, status);
            if (task > 0 && tracer->ending && !tracer->tasks.count) break;
        }
        process_end(tracer->leader);
    }
    eventfd_write(tracer->done_fd, 1);
    return NULL;
}

struct tracer *tracer_start(const struct process_plan *plan, struct symbols *symbols,
                            bool stack_at_exit, harrier_error *err) {
    struct tracer *tracer = mem_new(1, sizeof *tracer);
    tracer->plan = *plan;
    tracer->plan.traced = true;
    tracer->symbols = symbols;
    tracer->stack_at_exit = stack_at_exit;
    pthread_mutex_init(&tracer->lock, NULL);
    tracer->done_fd = eventfd(0, EFD_CLOEXEC);
    if (tracer->done_fd >= 0 && !(errno = pthread_create(&tracer->thread, NULL, trace_run, tracer)))
        return tracer;
    error_set_errno(err, HARRIER_FAILED, "cannot start a thread to watch the target");
    if (tracer->done_fd >= 0) close(tracer->done_fd);
    free(tracer);
    return NULL;
}

int tracer_done_fd(const struct tracer *tracer) { return tracer->done_fd; }

void tracer_list_tasks(struct tracer *tracer, u32_vec *ids) {
    pthread_mutex_lock(&tracer->lock);
    vec_each (task, &tracer->tasks) vec_push(ids, (uint32_t)task->id);
    pthread_mutex_unlock(&tracer->lock);
}

bool tracer_has_fault(const struct tracer *tracer) { return tracer->faulted; }

size_t tracer_memory_mb(struct tracer *tracer) {
    pthread_mutex_lock(&tracer->lock);
    pid_t oldest = tracer->tasks.count ? tracer->tasks.items[0].id : 0;
    pthread_mutex_unlock(&tracer->lock);
    return oldest ? process_memory_mb(oldest) : 0;
}

/* stat = id " (" name ") " state ... */
static bool is_running(pid_t task) {
    char *path = mem_format("/proc/%d/task/%d/stat", task, task);
    struct buf stat = {0};
    harrier_error ignored;
    const char *name_end = file_read(path, "file", INPUT_LIMIT, &stat, &ignored)
                               ? strrchr(buf_text(&stat), ')')
                               : NULL;
    bool running = name_end && strncmp(name_end, ") R", strlen(") R")) == 0;
    buf_free(&stat);
    free(path);
    return running;
}

void tracer_sample(struct tracer *tracer, bool last) {
    tracer->last_sample = last;
    pthread_mutex_lock(&tracer->lock);
    /* If all are waiting, the older ones are most likely waiting for the newest. */
    pid_t chosen = tracer->tasks.count ? vec_last(&tracer->tasks).id : 0;
    vec_each (task, &tracer->tasks)
        if (tracer->tasks.count > 1 && is_running(task->id)) chosen = task->id;
    if (chosen) signal_task(chosen, SIGSTOP);
    pthread_mutex_unlock(&tracer->lock);
}

bool tracer_finish(struct tracer *tracer, struct trace *trace, harrier_error *err) {
    pthread_join(tracer->thread, NULL);
    bool started = tracer->leader > 0;
    if (!started) *err = tracer->error;
    *trace = tracer->trace;
    close(tracer->done_fd);
    vec_free(&tracer->tasks);
    vec_free(&tracer->climb);
    pthread_mutex_destroy(&tracer->lock);
    free(tracer);
    return started;
}
