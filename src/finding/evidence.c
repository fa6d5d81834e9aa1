#include "finding/evidence.h"

#include <signal.h>

#include "finding/sanitizer_report.h"
#include "runtime/protocol.h"

/* Linux maps nothing below this by default. */
enum { NULL_PAGE_END = 64 << 10 };
/* A fault this close to the stack pointer is the end of the stack. Above it lies the frame that
 * was just made, which may be large. */
enum { STACK_REACH_BELOW = 4 << 10, STACK_REACH_ABOVE = 1 << 20 };
/* The C and C++ libraries say why they abort in the last lines. */
enum { LAST_WORDS_LINES = 2, MESSAGE_LIMIT = 400 };

void evidence_free(struct evidence *evidence) {
    vec_free(&evidence->frames);
    for (size_t i = 0; i < SIDE_STACK_LIMIT; i++) vec_free(&evidence->sides[i].frames);
    vec_free(&evidence->passing);
    arena_free(&evidence->arena);
    *evidence = (struct evidence){0};
}

const char *trouble_name(enum trouble trouble) {
    static const char *const names[] = {"none", "crash",         "killed", "exit",
                                        "hang", "out-of-memory", "other"};
    return names[trouble];
}

static void read_last_words(struct evidence *evidence) {
    static const struct {
        const char *words, *kind;
    } causes[] = {
        {"Assertion ", "assertion-failure"},
        {"*** stack smashing detected", "stack-smashing"},
        {"*** buffer overflow detected", "buffer-overflow"},
        {"terminate called ", "uncaught-exception"},
        {"double free or corruption (out)", "heap-corruption"},
        {"double free", "double-free"},
        {"free(): ", "heap-corruption"},
        {"malloc(): ", "heap-corruption"},
        {"realloc(): ", "heap-corruption"},
        {"munmap_chunk(): ", "heap-corruption"},
        {"corrupted size vs. prev_size", "heap-corruption"},
        {"corrupted double-linked list", "heap-corruption"},
    };
    struct bytes rest = evidence->errors;
    for (int lines = 0; lines < LAST_WORDS_LINES && rest.size; lines++) {
        rest.size -= rest.data[rest.size - 1] == '\n';
        const uint8_t *newline = memrchr(rest.data, '\n', rest.size);
        size_t start = newline ? (size_t)(newline + 1 - rest.data) : 0;
        struct bytes line = bytes_slice(rest, start, rest.size);
        for (size_t i = 0; i < COUNT_OF(causes); i++) {
            const uint8_t *words = bytes_find(line, bytes_of(causes[i].words));
            if (!words) continue;
            size_t length = (size_t)(line.data + line.size - words);
            evidence->kind = causes[i].kind;
            evidence->message =
                arena_copy(&evidence->arena, words, min_size(length, MESSAGE_LIMIT));
            return;
        }
        /* Only an exception's what() comes between the cause and the end. */
        if (!bytes_starts_with(line, bytes_of("  what():"))) return;
        rest.size = start;
    }
}

static void classify_access(struct evidence *evidence, struct fault fault) {
    evidence->has_address = true;
    evidence->address = fault.address;
    if (fault.address == fault.instruction)
        evidence->access = ACCESS_EXECUTE;
    else if (fault.address + STACK_REACH_BELOW - fault.stack_pointer <
             STACK_REACH_BELOW + STACK_REACH_ABOVE)
        evidence->kind = "stack-overflow";
}

void evidence_set_signal(struct evidence *evidence, struct fault fault) {
    const char *name = sigabbrev_np(fault.signal);
    evidence->signal = fault.signal;
    evidence->kind = name ? arena_format(&evidence->arena, "SIG%s", name)
                          : arena_format(&evidence->arena, "signal-%d", fault.signal);
    evidence->trouble = signal_is_fault(fault.signal) ? TROUBLE_CRASH : TROUBLE_KILLED;
    if (fault.signal == SIGABRT) read_last_words(evidence);
    if ((fault.signal == SIGSEGV || fault.signal == SIGBUS) && fault.stack_pointer)
        classify_access(evidence, fault);
}

void evidence_set_trouble(struct evidence *evidence, enum trouble trouble) {
    evidence->trouble = trouble;
    evidence->kind = trouble_name(trouble);
}

static void take_death(struct evidence *evidence, const struct outcome *outcome) {
    const struct run_detail *detail = outcome->detail;
    struct fault fault = {.signal = outcome->signal};
    if (detail->frame_count)
        fault = (struct fault){outcome->signal, detail->fault_address, detail->frames[0],
                               detail->stack_pointer};
    evidence_set_signal(evidence, fault);
    evidence->in_child = detail->in_descendant;
    if (!outcome->signal) evidence_set_trouble(evidence, TROUBLE_CRASH);
}

void evidence_from_outcome(struct evidence *evidence, const struct outcome *outcome,
                           struct symbols *symbols) {
    const struct run_detail *detail = outcome->detail;
    evidence_free(evidence);
    evidence->errors = detail->errors;
    bool died = outcome->ending == RUN_CRASHED || outcome->ending == RUN_OUT_OF_MEMORY;
    if (died && sanitizer_report_read(evidence, symbols)) return;
    if (outcome->ending == RUN_HUNG) {
        evidence_set_trouble(evidence, TROUBLE_HANG);
    } else if (outcome->ending == RUN_OUT_OF_MEMORY) {
        evidence_set_trouble(evidence, TROUBLE_MEMORY);
    } else if (detail->handled_signal) {
        /* Any frames are of what the handler did next. */
        evidence_set_signal(evidence, (struct fault){.signal = detail->handled_signal});
        evidence->handled = true;
    } else if (died || outcome->exited) {
        if (died) take_death(evidence, outcome);
        if (!died) evidence_set_trouble(evidence, TROUBLE_EXIT);
        symbols_add_stack(symbols, detail->maps, detail->frames, detail->frame_count,
                          &evidence->frames);
    }
}

bool evidence_has_place(const struct evidence *evidence) {
    /* After a jump to nowhere, the function that jumped is missing from the stack. */
    return first_own_frame(&evidence->frames) && *evidence->frames.items[0].module;
}

bool evidence_near_null(const struct evidence *evidence) {
    return evidence->has_address && evidence->address < NULL_PAGE_END;
}

const struct frame *evidence_culprit(const struct evidence *evidence) {
    const frame_vec *frames = &evidence->frames;
    if (!evidence_is(evidence, "stack-overflow")) return first_own_frame(frames);
    /* The innermost call that the recursion makes again and again. */
    vec_each (frame, frames)
        for (const struct frame *outer = frame + 1; outer < frames->items + frames->count; outer++)
            if (frame->own && outer->offset == frame->offset &&
                strcmp(outer->function, frame->function) == 0)
                return frame;
    return first_own_frame(frames);
}
