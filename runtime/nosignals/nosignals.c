/* Preloaded into a program, this keeps it from handling its own faults: each way to install a
 * handler for one reports success and does nothing. A crash then ends the process, as a fuzzer, a
 * debugger or a core dump needs it to. */
#include <dlfcn.h>
#include <signal.h>
#include <string.h>

#include "runtime/protocol.h"

#define EXPORTED __attribute__((visibility("default")))

typedef int sigaction_function(int, const struct sigaction *, struct sigaction *);
typedef sighandler_t signal_function(int, sighandler_t);

/* Harrier's own handler only records the stack, and then lets the signal act. */
static int is_refused(int number, sighandler_t handler) {
    Dl_info owner;
    if (!signal_is_fault(number) || handler == SIG_DFL) return 0;
    return !dladdr((void *)handler, &owner) || !strstr(owner.dli_fname, "libharrier-preload");
}

EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *before) {
    sigaction_function *real = (sigaction_function *)dlsym(RTLD_NEXT, "sigaction");
    return real(number, action && is_refused(number, action->sa_handler) ? NULL : action, before);
}

/* The C library has signal() under several names, which differ in what the handler inherits. */
#define REPLACE_SIGNAL(name)                                                                       \
    EXPORTED sighandler_t name(int number, sighandler_t handler);                                  \
    sighandler_t name(int number, sighandler_t handler) {                                          \
        if (is_refused(number, handler)) return SIG_DFL;                                           \
        return ((signal_function *)dlsym(RTLD_NEXT, #name))(number, handler);                      \
    }

// NOLINTBEGIN(readability-redundant-declaration)
REPLACE_SIGNAL(signal)
REPLACE_SIGNAL(bsd_signal)
REPLACE_SIGNAL(sysv_signal)
REPLACE_SIGNAL(__sysv_signal)
REPLACE_SIGNAL(sigset)
// NOLINTEND(readability-redundant-declaration)
