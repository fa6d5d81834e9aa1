/* A fork server for a program that cannot be one itself: each worker executes it.
 * Its arguments are the program's path, the libraries to preload, and the program's argv. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/runtime.h"

int main(int argc, char **argv) {
    if (argc < 4 || !harrier_attach()) return 2;
    if (*argv[2]) setenv("LD_PRELOAD", argv[2], 1);
    harrier_serve(0);
    execv(argv[1], argv + 3);
    harrier_results->exec_errno = errno;
    return 127;
}
