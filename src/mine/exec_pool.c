#include "mine/exec_pool.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>

/* Most questions come one at a time, and so would keep no more busy. */
enum { MOST_THREADS = 3 };

/* A thread, since an executor belongs to the one that opened it. */
struct pool_thread {
    const struct exec_pool *pool;
    pthread_t thread;
    sem_t start, done;
    const struct bytes *inputs; /* NULL to end the thread */
    size_t count;
    struct outcome *outcomes;
    bool ok;
    harrier_error error;
};

struct exec_pool {
    const struct target *target;
    struct exec_options options;
    struct exec_request request;
    struct executor *own;
    struct pool_thread helpers[MOST_THREADS];
    size_t helper_count;
};

static void wait_for(sem_t *semaphore) {
    while (sem_wait(semaphore) && errno == EINTR) continue;
}

static void *serve(void *context) {
    struct pool_thread *helper = context;
    struct executor *executor =
        exec_open(helper->pool->target, helper->pool->options, &helper->error);
    helper->ok = executor;
    for (sem_post(&helper->done); wait_for(&helper->start), helper->inputs; sem_post(&helper->done))
        helper->ok = exec_run(executor, helper->inputs, helper->count, helper->pool->request,
                              helper->outcomes, &helper->error);
    if (executor) exec_close(executor);
    return NULL;
}

static void end_helper(struct pool_thread *helper) {
    helper->inputs = NULL;
    sem_post(&helper->start);
    pthread_join(helper->thread, NULL);
    sem_destroy(&helper->start);
    sem_destroy(&helper->done);
}

/* The work is the same with fewer helpers, so failing to get one is no error. */
static bool add_helper(struct exec_pool *pool) {
    struct pool_thread *helper = &pool->helpers[pool->helper_count];
    helper->pool = pool;
    sem_init(&helper->start, 0, 0);
    sem_init(&helper->done, 0, 0);
    if (pthread_create(&helper->thread, NULL, serve, helper)) return false;
    wait_for(&helper->done);
    if (!helper->ok) end_helper(helper);
    pool->helper_count += helper->ok;
    return helper->ok;
}

struct exec_pool *exec_pool_open(const struct target *target, struct exec_options options,
                                 unsigned jobs, harrier_error *err) {
    struct executor *own = exec_open(target, options, err);
    if (!own) return NULL;
    struct exec_pool *pool = mem_new(1, sizeof *pool);
    pool->target = target;
    pool->options = options;
    pool->own = own;
    if (exec_facts(own)->method == METHOD_BATCH) return pool;
    while (pool->helper_count + 1 < jobs && pool->helper_count < MOST_THREADS && add_helper(pool))
        continue;
    return pool;
}

void exec_pool_close(struct exec_pool *pool) {
    for (size_t i = 0; i < pool->helper_count; i++) end_helper(&pool->helpers[i]);
    exec_close(pool->own);
    free(pool);
}

struct executor *exec_pool_first(const struct exec_pool *pool) {
    return pool->own;
}

bool exec_pool_run(struct exec_pool *pool, const struct bytes *inputs, size_t count,
                   struct exec_request request, struct outcome *outcomes, harrier_error *err) {
    size_t share = count / (pool->helper_count + 1), busy = share ? pool->helper_count : 0;
    pool->request = request;
    for (size_t i = 0; i < busy; i++) {
        count -= share;
        pool->helpers[i].inputs = inputs + count;
        pool->helpers[i].outcomes = outcomes + count;
        pool->helpers[i].count = share;
        sem_post(&pool->helpers[i].start);
    }
    bool ok = exec_run(pool->own, inputs, count, request, outcomes, err);
    for (size_t i = 0; i < busy; i++) {
        wait_for(&pool->helpers[i].done);
        if (ok && !pool->helpers[i].ok) *err = pool->helpers[i].error;
        ok &= pool->helpers[i].ok;
    }
    return ok;
}
