#include "mine/crew.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>

/* Traces come in small batches, and so would keep no more busy. */
enum { MOST_HANDS = 3 };

/* A thread, since an executor belongs to the one that opened it. */
struct hand {
    const struct crew *crew;
    pthread_t thread;
    sem_t start, done;
    const struct bytes *inputs; /* NULL to end the thread */
    size_t count;
    struct outcome *outcomes;
    bool ok;
    harrier_error error;
};

struct crew {
    const struct target *target;
    struct exec_options options;
    struct exec_request request;
    struct executor *own;
    struct hand hands[MOST_HANDS];
    size_t hand_count;
};

static void wait_for(sem_t *semaphore) {
    while (sem_wait(semaphore) && errno == EINTR) continue;
}

static void *serve(void *context) {
    struct hand *hand = context;
    struct executor *executor = exec_open(hand->crew->target, hand->crew->options, &hand->error);
    hand->ok = executor;
    for (sem_post(&hand->done); wait_for(&hand->start), hand->inputs; sem_post(&hand->done))
        hand->ok = exec_run(executor, hand->inputs, hand->count, hand->crew->request,
                            hand->outcomes, &hand->error);
    if (executor) exec_close(executor);
    return NULL;
}

static void dismiss(struct hand *hand) {
    hand->inputs = NULL;
    sem_post(&hand->start);
    pthread_join(hand->thread, NULL);
    sem_destroy(&hand->start);
    sem_destroy(&hand->done);
}

/* The work is the same with fewer hands, so failing to get one is no error. */
static bool hire(struct crew *crew) {
    struct hand *hand = &crew->hands[crew->hand_count];
    hand->crew = crew;
    sem_init(&hand->start, 0, 0);
    sem_init(&hand->done, 0, 0);
    if (pthread_create(&hand->thread, NULL, serve, hand)) return false;
    wait_for(&hand->done);
    if (!hand->ok) dismiss(hand);
    crew->hand_count += hand->ok;
    return hand->ok;
}

struct crew *crew_open(const struct target *target, struct exec_options options, unsigned jobs,
                       harrier_error *err) {
    struct executor *own = exec_open(target, options, err);
    if (!own) return NULL;
    struct crew *crew = mem_new(1, sizeof *crew);
    crew->target = target;
    crew->options = options;
    crew->own = own;
    if (exec_facts(own)->method == METHOD_BATCH) return crew;
    while (crew->hand_count + 1 < jobs && crew->hand_count < MOST_HANDS && hire(crew)) continue;
    return crew;
}

void crew_close(struct crew *crew) {
    for (size_t i = 0; i < crew->hand_count; i++) dismiss(&crew->hands[i]);
    exec_close(crew->own);
    free(crew);
}

const struct exec_facts *crew_facts(const struct crew *crew) { return exec_facts(crew->own); }

bool crew_run(struct crew *crew, const struct bytes *inputs, size_t count,
              struct exec_request request, struct outcome *outcomes, harrier_error *err) {
    size_t share = count / (crew->hand_count + 1), busy = share ? crew->hand_count : 0;
    crew->request = request;
    for (size_t i = 0; i < busy; i++) {
        count -= share;
        crew->hands[i].inputs = inputs + count;
        crew->hands[i].outcomes = outcomes + count;
        crew->hands[i].count = share;
        sem_post(&crew->hands[i].start);
    }
    bool ok = exec_run(crew->own, inputs, count, request, outcomes, err);
    for (size_t i = 0; i < busy; i++) {
        wait_for(&crew->hands[i].done);
        if (ok && !crew->hands[i].ok) *err = crew->hands[i].error;
        ok &= crew->hands[i].ok;
    }
    return ok;
}
