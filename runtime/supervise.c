/* The server's side of a run: waiting for the worker, seeing its signals, and leaving no process
 * behind. The server is a subreaper, so even a descendant in a session of its own comes to it. */
#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/runtime.h"

enum { MOST_CHILDREN = 512 };

struct children {
    pid_t pids[MOST_CHILDREN];
    size_t count;
};

/* Started by the program's own initialisation, and so no run's leftovers. */
static struct children spared;

static void list_children(struct children *children) {
    static char text[MOST_CHILDREN * 8];
    int fd = open("/proc/thread-self/children", O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, sizeof text);
    if (fd >= 0) close(fd);
    children->count = 0;
    pid_t pid = 0;
    for (ssize_t i = 0; i < size && children->count < MOST_CHILDREN; i++) {
        if (text[i] != ' ') {
            pid = pid * 10 + (text[i] - '0');
        } else if (pid > 0) {
            children->pids[children->count++] = pid;
            pid = 0;
        }
    }
}

void harrier_become_reaper(void) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    list_children(&spared);
}

bool harrier_has_threads(void) {
    static struct stat tasks; /* a link for each thread, and the two of any folder */
    return stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink > 3;
}

static bool is_spared(pid_t pid) {
    for (size_t i = 0; i < spared.count; i++)
        if (spared.pids[i] == pid) return true;
    return false;
}

static bool kill_children(void) {
    static struct children children;
    bool killed = false;
    list_children(&children);
    for (size_t i = 0; i < children.count; i++)
        if (!is_spared(children.pids[i])) killed |= kill(children.pids[i], SIGKILL) == 0;
    return killed;
}

/* Takes the next event of any descendant, and lets a traced one go on. */
static pid_t next_event(int options, int *status, struct message *ending) {
    pid_t pid;
    do pid = (pid_t)syscall(SYS_wait4, -1, status, __WALL | options, NULL);
    while (pid < 0 && errno == EINTR);
    if (pid > 0 && WIFSTOPPED(*status)) {
        int delivered = *status >> 16 ? 0 : WSTOPSIG(*status);
        if (signal_is_fault(delivered) && !ending->fault) ending->fault = (uint8_t)delivered;
        syscall(SYS_ptrace, PTRACE_CONT, pid, 0L, (long)delivered);
    }
    return pid;
}

void harrier_supervise(int worker, bool watch_signals, struct message *ending) {
    if (watch_signals) {
        long options =
            PTRACE_O_EXITKILL | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;
        /* Where tracing is forbidden, the run goes on unwatched. */
        syscall(SYS_ptrace, PTRACE_SEIZE, worker, 0L, options);
        harrier_results->traced_worker = worker;
    }
    int status = 0;
    for (pid_t pid; (pid = next_event(0, &status, ending)) > 0;) {
        if (WIFSTOPPED(status)) continue;
        if (pid == worker) break;
        if (WIFSIGNALED(status) && signal_is_fault(WTERMSIG(status)))
            ending->descendant_fault = (uint8_t)WTERMSIG(status);
    }
    ending->detail = (uint32_t)status;
    for (pid_t pid; (pid = next_event(WNOHANG, &status, ending)) >= 0;) {
        if (pid > 0) continue;
        if (!kill_children()) break;
        next_event(0, &status, ending);
    }
}
