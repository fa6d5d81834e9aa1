/* A harness that needs the thread which its initialisation starts. */
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include "harness.h"

static sem_t asked, answered;

static void *answer(void *unused) {
    while (sem_wait(&asked) == 0) sem_post(&answered);
    return unused;
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    pthread_t thread;
    usleep(600000); /* longer than the test gives an input */
    sem_init(&asked, 0, 0);
    sem_init(&answered, 0, 0);
    return pthread_create(&thread, NULL, answer, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    (void)data, (void)size;
    sem_post(&asked);
    return sem_wait(&answered);
}
