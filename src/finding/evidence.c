#include "finding/evidence.h"

#include <signal.h>

#include "finding/python_stack.h"
#include "finding/samples.h"
#include "finding/sanitizer_report.h"
#include "runtime/faults.h"

/* Linux maps nothing below this by default. */
enum { NULL_PAGE_END = 64 << 10 };
/* A fault this close to the stack pointer is the end of the stack. Above it lies the frame that
 * was just made, which may be large. */
enum { STACK_REACH_BELOW = 4 << 10, STACK_REACH_ABOVE = 1 << 20 };
/* The C and C++ libraries say why they abort in the last lines. */
enum { LAST_WORDS_LINES = 2, MESSAGE_LIMIT = 400 };
/* Rust prints a backtrace after the cause. */
enum { PANIC_REACH = 16 << 10 };
/* Of the failures of one run. */
enum { CHAIN_LIMIT = 64 };

void evidence_free(struct evidence *evidence) {
    if (evidence->next) evidence_free(evidence->next);
    free(evidence->next);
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

/* "thread 'main' panicked at PLACE:", and since Rust 1.73 the message on the next line. */
static bool read_panic(struct evidence *evidence, struct bytes printed) {
    static const char MARK[] = " panicked at ";
    struct bytes tail =
        bytes_slice(printed, printed.size - min_size(printed.size, PANIC_REACH), printed.size);
    const char *text = arena_copy(&evidence->arena, tail.data, tail.size), *last = NULL;
    for (const char *at = text; (at = strstr(at, MARK)); at++) last = at;
    if (!last || !strstr(text, "thread '")) return false;
    last += strlen(MARK);
    const char *end = last + strcspn(last, "\n");
    if (*end && end[-1] == ':') last = end + 1;
    evidence->kind = "panic";
    evidence->message =
        arena_copy(&evidence->arena, last, min_size(strcspn(last, "\n"), MESSAGE_LIMIT));
    return true;
}

static void read_last_words(struct evidence *evidence, struct bytes rest) {
    static const struct {
        const char *words, *kind;
    } causes[] = {
        {"Assertion ", "assertion-failure"},
        {"*** stack smashing detected", "stack-smashing"},
        {"*** buffer overflow detected", "buffer-overflow"},
        {"terminate called ", "uncaught-exception"},
        {"terminating with uncaught ", "uncaught-exception"},
        {"terminating due to uncaught ", "uncaught-exception"},
        {"double free or corruption (out)", "heap-corruption"},
        {"double free", "double-free"},
        {"free(): ", "heap-corruption"},
        {"malloc(): ", "heap-corruption"},
        {"realloc(): ", "heap-corruption"},
        {"munmap_chunk(): ", "heap-corruption"},
        {"corrupted size vs. prev_size", "heap-corruption"},
        {"corrupted double-linked list", "heap-corruption"},
    };
    if (!rest.size || read_panic(evidence, rest)) return;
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
    if (fault.signal == SIGABRT) read_last_words(evidence, evidence->errors);
    if ((fault.signal == SIGSEGV || fault.signal == SIGBUS) && fault.stack_pointer)
        classify_access(evidence, fault);
}

/* For the troubles that have one kind only: exits, hangs and memory. */
static void set_trouble(struct evidence *evidence, enum trouble trouble) {
    evidence->trouble = trouble;
    evidence->kind = trouble_name(trouble);
}

static void take_stack(struct evidence *evidence, struct raw_stack stack, struct symbols *symbols) {
    evidence->frames.count = 0;
    symbols_add_stack(symbols, stack.maps, stack.frames, stack.count, &evidence->frames);
}

/* A static program whose standard error is closed leaves no last words. */
static void read_abort_frames(struct evidence *evidence) {
    static const char *const causes[][2] = {{"__assert_fail", "assertion-failure"},
                                            {"__stack_chk_fail", "stack-smashing"},
                                            {"__chk_fail", "buffer-overflow"},
                                            {"malloc_printerr", "heap-corruption"}};
    vec_each (frame, &evidence->frames)
        for (size_t i = 0; i < COUNT_OF(causes); i++)
            if (strcmp(frame->function, causes[i][0]) == 0) evidence->kind = causes[i][1];
}

static void take_signal(struct evidence *evidence, const struct outcome *outcome) {
    const struct run_detail *detail = outcome->detail;
    struct fault fault = {.signal = outcome->signal};
    if (detail->has_fault_address && detail->stack.count)
        fault = (struct fault){outcome->signal, detail->fault_address, detail->stack.frames[0],
                               detail->stack_pointer};
    evidence->errors = detail->last_words;
    evidence_set_signal(evidence, fault);
    evidence->handled = detail->handled;
    evidence->refaulted = detail->refaulted;
    evidence->in_child = detail->in_descendant;
}

static void set_errors(struct evidence *evidence, struct bytes errors, struct bytes report) {
    uint8_t *both = arena_new(&evidence->arena, errors.size + report.size + 2, 1);
    size_t size = errors.size;
    if (size) memcpy(both, errors.data, size);
    if (size && report.size && both[size - 1] != '\n') both[size++] = '\n';
    if (report.size) memcpy(both + size, report.data, report.size);
    evidence->errors = bytes_at(both, size + report.size);
}

/* How the run ended, where no sanitizer says. */
static void take_ending(struct evidence *evidence, const struct outcome *outcome,
                        struct symbols *symbols) {
    const struct run_detail *detail = outcome->detail;
    if (outcome->ending == RUN_HUNG)
        set_trouble(evidence, TROUBLE_HANG);
    else if (outcome->ending == RUN_OUT_OF_MEMORY)
        set_trouble(evidence, TROUBLE_MEMORY);
    else if (outcome->ending == RUN_CRASHED && outcome->signal)
        take_signal(evidence, outcome);
    else if (outcome->ending == RUN_CRASHED)
        set_trouble(evidence, TROUBLE_CRASH);
    else if (outcome->exited)
        set_trouble(evidence, TROUBLE_EXIT);
    else
        return;
    take_stack(evidence, detail->stack, symbols);
    if (evidence_is(evidence, "SIGABRT")) read_abort_frames(evidence);
    if (outcome->ending == RUN_OUT_OF_MEMORY && detail->stack.count)
        evidence->message = arena_format(&evidence->arena, "one allocation of %zu MB",
                                         (size_t)(detail->fault_address >> 20));
    else if (evidence_is_slow(evidence))
        samples_locate(evidence, detail->samples, detail->sample_count, symbols);
    set_errors(evidence, detail->errors, detail->report);
}

/* Takes `failure`. */
static void add_to_chain(struct evidence *chain, struct evidence *failure) {
    size_t length = 0;
    for (; chain->next; length++) chain = chain->next;
    if (length == CHAIN_LIMIT)
        evidence_free(failure);
    else if (chain->trouble == TROUBLE_NONE)
        *chain = *failure;
    else
        chain->next = mem_copy(failure, sizeof *failure);
}

static void add_report(struct evidence *chain, const struct run_detail *detail, struct bytes report,
                       bool fatal, struct symbols *symbols) {
    struct evidence failure = {.errors = report};
    if (!sanitizer_report_read(&failure, symbols)) return;
    if (failure.signal == SIGABRT) read_last_words(&failure, detail->last_words);
    /* After a jump to nowhere, the tracer's stack is the better. */
    if (fatal && failure.signal && !evidence_has_place(&failure) && detail->stack.count)
        take_stack(&failure, detail->stack, symbols);
    set_errors(&failure, detail->errors, report);
    add_to_chain(chain, &failure);
}

/* Each place that leaks directly is a failure of its own. False unless the report lists any. */
static bool add_leaks(struct evidence *chain, const struct run_detail *detail,
                      struct symbols *symbols) {
    const struct bytes mark = bytes_of("\nDirect leak of "), report = detail->report;
    const uint8_t *at = bytes_find(report, mark), *end = at ? report.data + report.size : NULL;
    struct bytes heading = bytes_at(report.data, at ? (size_t)(at - report.data) : 0);
    struct buf single = {0};
    for (size_t count = 0; at && count < CHAIN_LIMIT; count++) {
        const uint8_t *blank =
            bytes_find(bytes_at(at + 1, (size_t)(end - at - 1)), bytes_of("\n\n"));
        const uint8_t *stop = blank ? blank + 1 : end;
        buf_set(&single, heading);
        buf_add(&single, bytes_at(at, (size_t)(stop - at)));
        add_report(chain, detail, buf_bytes(&single), false, symbols);
        at = bytes_find(bytes_at(stop, (size_t)(end - stop)), mark);
    }
    buf_free(&single);
    return chain->trouble != TROUBLE_NONE;
}

static void add_python_stacks(struct evidence *chain, const struct run_detail *detail) {
    struct evidence exception = {0};
    if (chain->trouble != TROUBLE_NONE) python_read_ending(chain, detail->python_stacks);
    if (!python_read_exception(&exception, detail->python_stacks)) return;
    set_errors(&exception, detail->errors, detail->python_stacks);
    add_to_chain(chain, &exception);
}

void evidence_from_outcome(struct evidence *evidence, const struct outcome *outcome,
                           struct symbols *symbols) {
    const struct run_detail *detail = outcome->detail;
    evidence_free(evidence);
    if (outcome->ending == RUN_SKIPPED) return;
    if (detail->report.size && !add_leaks(evidence, detail, symbols))
        add_report(evidence, detail, detail->report, true, symbols);
    if (evidence->trouble == TROUBLE_NONE) take_ending(evidence, outcome, symbols);
    if (detail->python_stacks.size) add_python_stacks(evidence, detail);
    /* The runtime runs such a harness again on memory that is read-only, to find the write. */
    vec_each (frame, &evidence->frames)
        if (evidence->signal == SIGSEGV && strcmp(frame->function, "harrier_crash_at_write") == 0)
            evidence->kind = "overwrites-const-input";
    for (size_t i = 0; i < min_size(detail->survived_count, CHAIN_LIMIT); i++)
        add_report(evidence, detail, detail->survived[i], false, symbols);
    for (struct evidence *each = evidence; each && detail->exchange.size; each = each->next)
        each->exchange = arena_bytes(&each->arena, detail->exchange);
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
