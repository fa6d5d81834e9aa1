/* Makes an ordinary dynamic program a fork server, so that it is loaded and initialised once. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/runtime.h"

typedef int main_function(int argc, char **argv, char **environment);
typedef int start_function(main_function *main, int argc, char **argv, void (*init)(void),
                           void (*finish)(void), void (*loader_finish)(void), void *stack_end);

EXPORTED start_function __libc_start_main;

static main_function *programs_main;

/* The engine puts this library last in LD_PRELOAD. Whatever the program starts does without it. */
static void leave_preload_list(void) {
    char *list = getenv("LD_PRELOAD"), *separator = list ? strrchr(list, ':') : NULL;
    if (separator)
        *separator = '\0';
    else
        unsetenv("LD_PRELOAD");
}

/* Nearly every program opens a stream. The allocator sets itself up on first use, at the price of
 * many page faults, and here that is paid once for all workers. */
static void warm_allocator(void) {
    FILE *stream = fopen("/dev/null", "r");
    if (!stream) return;
    fgetc(stream);
    fclose(stream);
}

static int harrier_preloaded_main(int argc, char **argv, char **environment) {
    if (harrier_attach()) {
        leave_preload_list();
        warm_allocator();
        harrier_record_crashes();
        harrier_serve(0);
        harrier_detach();
    }
    return programs_main(argc, argv, environment);
}

int __libc_start_main(main_function *main, int argc, char **argv, void (*init)(void),
                      void (*finish)(void), void (*loader_finish)(void), void *stack_end) {
    start_function *start = (start_function *)dlsym(RTLD_NEXT, "__libc_start_main");
    programs_main = main;
    return start(harrier_preloaded_main, argc, argv, init, finish, loader_finish, stack_end);
}
