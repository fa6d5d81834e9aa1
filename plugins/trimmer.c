/* A shrinker has a loop of its own, so it runs as a coroutine that yields each candidate. */
#include "plugins/trimmer.h"

#include <ucontext.h>

#include "syntax/shrink.h"

enum {
    STACK_SIZE = 1 << 20,
    /* What is no sentence is cut by bytes: in halves, quarters and so on, down to this length. */
    SHORTEST_CUT = 2
};

struct trimmer {
    struct shrinker shrinker;
    struct buf input;
    bool is_sentence, running;
    struct bytes candidate;
    enum shrink_answer answer;
    ucontext_t engine, coroutine;
    char stack[STACK_SIZE];
};

struct trimmer *trimmer_new(const harrier_grammar *grammar) {
    struct trimmer *trimmer = mem_new(1, sizeof *trimmer);
    trimmer->shrinker = tree_shrinker(grammar);
    return trimmer;
}

static enum shrink_answer ask_engine(void *context, struct bytes candidate) {
    struct trimmer *trimmer = context;
    if (trimmer->answer == SHRINK_STOP) return SHRINK_STOP;
    if (!candidate.size || candidate.size >= trimmer->input.size) return SHRINK_DROP;
    trimmer->candidate = candidate;
    swapcontext(&trimmer->coroutine, &trimmer->engine);
    return trimmer->answer;
}

static void cut_bytes(struct trimmer *trimmer) {
    struct buf *input = &trimmer->input, shorter = {0};
    for (size_t cut = input->size / 2; cut >= SHORTEST_CUT; cut /= 2) {
        for (size_t at = 0; at + cut <= input->size && trimmer->answer != SHRINK_STOP;) {
            buf_set(&shorter, buf_bytes(input));
            buf_replace(&shorter, at, at + cut, bytes_of(""));
            if (ask_engine(trimmer, buf_bytes(&shorter)) == SHRINK_KEEP)
                buf_set(input, buf_bytes(&shorter));
            else
                at += cut;
        }
    }
    buf_free(&shorter);
}

/* makecontext passes only ints, so the pointer comes in halves. */
static void shrink(unsigned high, unsigned low) {
    struct trimmer *trimmer = (struct trimmer *)(uintptr_t)((uint64_t)high << 32 | low);
    if (trimmer->is_sentence)
        trimmer->shrinker.shrink(trimmer->shrinker.context, &trimmer->input,
                                 (struct shrink_test){ask_engine, trimmer});
    else
        cut_bytes(trimmer);
    trimmer->running = false;
}

static bool resume(struct trimmer *trimmer, enum shrink_answer answer) {
    trimmer->answer = answer;
    if (trimmer->running) swapcontext(&trimmer->engine, &trimmer->coroutine);
    return trimmer->running;
}

bool trimmer_start(struct trimmer *trimmer, struct bytes input, bool is_sentence) {
    resume(trimmer, SHRINK_STOP); /* the engine may have left the last one half done */
    buf_set(&trimmer->input, input);
    trimmer->is_sentence = is_sentence;
    trimmer->running = true;
    getcontext(&trimmer->coroutine);
    trimmer->coroutine.uc_stack = (stack_t){.ss_sp = trimmer->stack, .ss_size = STACK_SIZE};
    trimmer->coroutine.uc_link = &trimmer->engine;
    uint64_t address = (uintptr_t)trimmer;
    makecontext(&trimmer->coroutine, (void (*)(void))shrink, 2, (unsigned)(address >> 32),
                (unsigned)address);
    return resume(trimmer, SHRINK_DROP);
}

bool trimmer_answer(struct trimmer *trimmer, bool keep) {
    return resume(trimmer, keep ? SHRINK_KEEP : SHRINK_DROP);
}

struct bytes trimmer_candidate(const struct trimmer *trimmer) {
    return trimmer->candidate;
}

void trimmer_free(struct trimmer *trimmer) {
    resume(trimmer, SHRINK_STOP);
    buf_free(&trimmer->input);
    free(trimmer);
}
