#include "exec/shared_memory.h"

#include <sys/shm.h>

/* Marked for removal at once: Linux still lets the target attach it, and a kill leaks nothing. */
void *shared_memory_new(size_t size, int *id, harrier_error *err) {
    *id = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
    if (*id >= 0) {
        void *memory = shmat(*id, NULL, 0);
        shmctl(*id, IPC_RMID, NULL);
        if ((intptr_t)memory != -1) return memory;
    }
    error_set_errno(err, HARRIER_FAILED, "cannot share memory with the target");
    error_append(err, "; see the limits in `ipcs -l` and `ulimit -v`");
    return NULL;
}
