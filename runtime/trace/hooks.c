/* The hooks that clang and gcc call: for calls, blocks, loads, stores and comparisons. */
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/trace/state.h"

#define HOOK(name, ...)                                                                            \
    void name(__VA_ARGS__);                                                                        \
    __attribute__((visibility("default"))) void name(__VA_ARGS__)
#define INLINE static inline __attribute__((always_inline))
/* It must be the same in every hook that one function calls. On AArch64 a frame's address is at its
 * far end, and so depends on the hook's own size. */
#if !defined(__aarch64__)
#define STACK ((uintptr_t)__builtin_frame_address(0))
#elif defined(__clang__)
#define STACK ((uintptr_t)__builtin_sponentry())
#else
#define STACK ((uintptr_t)__builtin_dwarf_cfa())
#endif

/* How many other loads may come between a byte's load and its use: `c == table[i]` has three. */
enum { LOADS_BEFORE_USE = 4 };
/* After so many with no new comparison, the program is only working through its data. */
enum { QUIET_LOADS = 300000 };
/* And after so many with none of the input either, it is computing. */
enum { IDLE_LOADS = 600 };
/* They take about as long as a new process. */
enum { MOST_BLOCKS_DOZED = 20000 };

/* Calls and blocks */

static void add_exit(void) {
    tracer.depth--;
    if (mining()) harrier_trace_add((struct trace_event){.kind = EVENT_EXIT, .offset = NO_OFFSET});
}

/* Ends the calls that longjmp or an exception has left. */
INLINE void unwind_to(uintptr_t stack) {
    while (tracer.depth && tracer.depth <= OPEN_CALLS &&
           tracer.calls[tracer.depth - 1].stack < stack)
        add_exit();
}

HOOK(__cyg_profile_func_enter, void *function, void *caller) {
    if (!tracing()) return;
    settle_store();
    unwind_to(STACK + 1);
    struct open_call call = {STACK, site_of(caller), site_of(function)};
    if (tracer.depth < OPEN_CALLS) tracer.calls[tracer.depth] = call;
    tracer.depth++;
    if (!mining()) return;
    /* The first block's hook comes before this one. */
    if (tracer.block_stack == call.stack) tracer.area->used -= sizeof(struct trace_event);
    harrier_trace_add((struct trace_event){
        .kind = EVENT_ENTER, .site = call.site, .offset = NO_OFFSET, .value = call.function});
}

HOOK(__cyg_profile_func_exit, void *function, void *caller) {
    (void)function, (void)caller;
    if (!tracing()) return;
    settle_store();
    unwind_to(STACK);
    if (tracer.depth) add_exit();
    /* A byte that was loaded last of all is probably being returned, as by peek(). */
    if (tracer.bytes[0].time == tracer.load_count && tracer.bytes[0].time > tracer.compare_time)
        tracer.branch_time = tracer.load_count - 1;
}

static void give_up(void) { syscall(SYS_exit_group, 0); }

HOOK(__sanitizer_cov_trace_pc, void) {
    if (!tracing()) return;
    if (tracer.dozing && tracer.impatient && ++tracer.blocks_dozed > MOST_BLOCKS_DOZED) give_up();
    if (!tracer.started || tracer.dozing) return;
    unwind_to(STACK);
    settle_store();

    /* gcc has a block after the hook for a function's exit. */
    bool is_deeper =
        tracer.depth && tracer.depth <= OPEN_CALLS && tracer.calls[tracer.depth - 1].stack > STACK;
    if (is_deeper && tracer.blind_to_locals) return;
    tracer.branch_time = tracer.load_count;
    if (tracer.mode == TRACE_COMPARES) {
        bool is_quiet = tracer.load_count - tracer.news_time > QUIET_LOADS;
        if (is_quiet && tracer.impatient) give_up();
        if (is_quiet) harrier_trace_end();
        tracer.dozing = tracer.load_count - tracer.news_time > IDLE_LOADS &&
                        tracer.load_count - tracer.wake_time > IDLE_LOADS;
        return;
    }
    if (harrier_trace_add(
            (struct trace_event){.kind = EVENT_BLOCK, .site = CALLER, .offset = NO_OFFSET}) &&
        is_deeper)
        tracer.block_stack = STACK;
}

/* Loads and stores */

INLINE uint64_t content_of(const uint8_t *address, size_t width) {
    typedef uint16_t __attribute__((aligned(1), may_alias)) any16;
    typedef uint32_t __attribute__((aligned(1), may_alias)) any32;
    typedef uint64_t __attribute__((aligned(1), may_alias)) any64;
    switch (width) {
    case 1: return *address;
    case 2: return *(const any16 *)address;
    case 4: return *(const any32 *)address;
    default: return *(const any64 *)address;
    }
}

/* Is it `byte`, widened with or without its sign? */
INLINE bool is_widened(uint64_t content, size_t width, uint8_t byte) {
    uint64_t mask = width >= 8 ? UINT64_MAX : ((uint64_t)1 << width * 8) - 1;
    return content == byte || content == ((uint64_t)(int8_t)byte & mask);
}

static void loaded_byte(struct load load) {
    if (!tracer.started) harrier_trace_start();
    wake();
    for (size_t i = RECENT_LOADS - 1; i > 0; i--) tracer.bytes[i] = tracer.bytes[i - 1];
    tracer.bytes[0] = load;
}

void harrier_trace_got_byte(uint32_t offset, int byte) {
    struct label label = {.value = offset, .byte = (uint8_t)byte, .kind = LABEL_INPUT};
    loaded_byte((struct load){NULL, label.byte, ++tracer.load_count, label, .width = 1});
}

/* Of the load at that time, or of all if it is 0. Under gcc a value lives on in a local. */
INLINE void use_up(uint64_t time) {
    if (tracer.blind_to_locals) return;
    for (size_t i = 0; i < 2; i++) tracer.loads[i].is_used |= !time || tracer.loads[i].time == time;
    for (size_t i = 0; i < RECENT_LOADS; i++)
        tracer.bytes[i].is_used |= !time || tracer.bytes[i].time == time;
}

/* The recent load of the input's that gave this value, or NULL. */
INLINE const struct load *byte_behind(uint64_t content, size_t width) {
    const struct load *best = NULL;
    for (const struct load *load = tracer.bytes; load < tracer.bytes + RECENT_LOADS; load++) {
        /* gcc has no hooks for local variables, so there a byte can turn up much later. */
        bool may_linger = tracer.blind_to_locals && load->label.byte >= '\t' &&
                          load->label.value + 1 >= tracer.bytes[0].label.value;
        if (!load->label.kind || (tracer.load_count - load->time > LOADS_BEFORE_USE && !may_linger))
            break;
        if (load->is_used) continue;
        /* Of two equal bytes, as an opening quote and its match, the later is being tested. */
        if ((is_widened(content, width, load->label.byte) || content == load->content) &&
            (!best || (load->label.value > best->label.value && !tracer.blind_to_locals)))
            best = load;
    }
    return best;
}

/* The latest or the last but one of all loads, if it gave this value; or NULL. */
INLINE const struct load *load_behind(uint64_t content) {
    for (uint64_t age = 0; age < 2; age++) {
        const struct load *load = &tracer.loads[(tracer.load_count - age) % 2];
        if (load->address && load->content == content && !load->is_used) return load;
    }
    return NULL;
}

INLINE bool is_local(const uint8_t *address, uintptr_t stack) {
    return (uintptr_t)address >= stack &&
           (tracer.depth < 2 || tracer.depth > OPEN_CALLS ||
            (uintptr_t)address < tracer.calls[tracer.depth - 2].stack);
}

/* Unoptimised code loads an index, and at once what the table has there. */
INLINE bool is_lookup(const struct load *load) {
    uint64_t index_time = tracer.bytes[0].time;
    return index_time + 1 == load->time && index_time > tracer.branch_time &&
           index_time > tracer.store_time && !load->is_local && load->width <= 4 &&
           !tracer.blind_to_locals;
}

INLINE void on_load(uint32_t site, const uint8_t *address, uint8_t width, uintptr_t stack) {
    if (!tracing()) return;
    if (width == 1) notice_copy(address);
    if (!tracer.labelled && (uintptr_t)address - (uintptr_t)tracer.input >= tracer.size) return;
    settle_store();
    uint64_t content = content_of(address, width);
    struct label label = label_given(address, (uint8_t)content);
    if (label.kind == LABEL_COPY && !is_widened(content, width, label.byte)) label.kind = 0;
    if (label.kind == LABEL_INPUT && width > 1 && !content) label.kind = 0; /* reused memory */
    struct load load = {address, content, ++tracer.load_count,
                        label,   width,   .is_local = is_local(address, stack)};
    if (!label.kind && is_lookup(&load))
        load.label = (struct label){.value = tracer.bytes[0].label.value, .kind = LABEL_CLASS};
    tracer.loads[load.time % 2] = load;
    if (label_is_byte(label)) {
        loaded_byte(load);
    } else if (mining() && width <= 4 && is_constant(address)) {
        harrier_trace_add((struct trace_event){
            .kind = EVENT_LOOKUP, .site = site, .offset = NO_OFFSET, .value = (uint32_t)content});
    }
}

/* Is the input being copied byte by byte from its start, as by a loop around getchar? */
static bool continues_input(const uint8_t *address, uint32_t offset) {
    struct label *before = shadow_cell(address - 1);
    if (!offset) return false;
    if (before->tag != shadow_tag(address - 1) || before->value != offset - 1) return false;
    if (offset == 1 && before->kind == LABEL_COPY) before->kind = LABEL_INPUT;
    return before->kind == LABEL_INPUT;
}

/* The load of the input's byte that a stored value is a copy of, or NULL. `source` is the latest
 * load of any kind that gave the value. */
static const struct load *byte_stored(uint64_t content, uint8_t width, const struct load *source) {
    if (source && source->width == width && !label_is_byte(source->label)) return NULL;
    const struct load *byte = byte_behind(content, width);
    /* toupper and tolower are not traced. */
    bool is_letter = content < 0x80 && (content | 0x20) - 'a' < 26;
    if (byte || source || !is_letter || tracer.blind_to_locals) return byte;
    return byte_behind(content ^ 0x20, width);
}

void harrier_trace_label_store(void) {
    const uint8_t *address = tracer.stored;
    uint8_t width = tracer.stored_width;
    tracer.stored = NULL;
    uint64_t content = content_of(address, width);
    /* A counter that happens to equal a byte is no copy of it. */
    const struct load *latest = &tracer.loads[tracer.load_count % 2];
    bool is_count = latest->address == address && !label_is_byte(latest->label) && !latest->is_used;
    const struct load *source = is_count ? NULL : load_behind(content);
    if (source && source->address == address) source = NULL;
    const struct load *byte = is_count ? NULL : byte_stored(content, width, source);
    if (byte && content) {
        bool is_whole = width == 1 && continues_input(address, byte->label.value);
        shadow_put(address, is_whole ? LABEL_INPUT : LABEL_COPY, byte->label.value,
                   (uint8_t)content);
        if (is_whole && byte->label.value + 1 == tracer.size)
            shadow_put(address + 1, LABEL_INPUT, (uint32_t)tracer.size, 0);
    } else if (source && source->label.kind == LABEL_CLASS && !source->is_local &&
               tracer.stored_locally) {
        shadow_put(address, LABEL_CLASS, source->label.value, (uint8_t)content);
    } else {
        shadow_cell(address)->kind = LABEL_NONE;
    }
    /* In `if ((c = *p) == 0)` the value goes on to a comparison. */
    for (size_t i = 0; i < 2; i++)
        if (tracer.loads[i].address == address || (&tracer.loads[i] == source && !byte))
            use_up(tracer.loads[i].time);
}

INLINE void on_store(const uint8_t *address, uint8_t width, uintptr_t stack) {
    if (tracer.dozing || !tracing() || !tracer.started) return;
    settle_store();
    tracer.stored = address;
    tracer.stored_width = width;
    tracer.stored_locally = is_local(address, stack);
    tracer.store_time = tracer.load_count;
}

INLINE bool sleeps_through_load(const uint8_t *address, uint8_t width) {
    return tracer.dozing && width > 1 &&
           (uintptr_t)address - (uintptr_t)tracer.input >= tracer.size;
}

#define ACCESS_HOOKS(width)                                                                        \
    __attribute__((noinline)) static void follow_load##width(uint32_t site, void *address,         \
                                                             uintptr_t stack) {                    \
        on_load(site, address, width, stack);                                                      \
    }                                                                                              \
    HOOK(__sanitizer_cov_load##width, void *address) {                                             \
        if (!sleeps_through_load(address, width)) follow_load##width(CALLER, address, STACK);      \
    }                                                                                              \
    HOOK(__sanitizer_cov_store##width, void *address) { on_store(address, width, STACK); }         \
    HOOK(__asan_load##width##_noabort, void *address) {                                            \
        tracer.blind_to_locals = true;                                                             \
        if (!sleeps_through_load(address, width)) follow_load##width(CALLER, address, STACK);      \
    }                                                                                              \
    HOOK(__asan_store##width##_noabort, void *address) { on_store(address, width, STACK); }

ACCESS_HOOKS(1)
ACCESS_HOOKS(2)
ACCESS_HOOKS(4)
ACCESS_HOOKS(8)

/* Comparisons */

/* If no load gave the operand, it was computed from them. */
INLINE void use_operand(uint64_t operand, size_t width) {
    const struct load *load = load_behind(operand);
    if (!load) load = byte_behind(operand, width);
    use_up(load ? load->time : 0);
}

/* Says in `event` what the first operand has to do with the input. False if it is of no interest.
 */
INLINE bool credit(struct trace_event *event, uint64_t operand, bool is_equal) {
    const struct load *byte = byte_behind(operand, event->width);
    const struct load *source = load_behind(operand);
    if (!is_equal && source && source->width == event->width && !label_is_byte(source->label) &&
        byte && source->time > byte->time)
        byte = NULL;
    if (!byte) {
        const struct load *latest = source ? source : &tracer.loads[tracer.load_count % 2];
        if (latest->label.kind == LABEL_CLASS && !latest->is_used)
            byte = latest;
        else if (tracer.bytes[0].time > tracer.branch_time)
            byte = &tracer.bytes[0];
        if (byte) event->flags |= EVENT_INDIRECT;
    }
    event->offset = byte ? byte->label.value : NO_OFFSET;
    tracer.compare_time = tracer.load_count;
    return byte || tracer.mode == TRACE_COMPARES;
}

static bool is_from_table(uint64_t operand) {
    const struct load *load = load_behind(operand);
    return tracer.mode == TRACE_COMPARES && load && is_in_program(load->address) &&
           !label_is_byte(load->label);
}

/* For TRACE_COMPARES: completes the event, and says whether it is wanted. */
static bool is_wanted(struct trace_event *event, uint64_t first, uint64_t second) {
    if (event->flags & EVENT_INDIRECT) event->offset = NO_OFFSET;
    event->value = tracer.bytes[0].label.kind ? tracer.bytes[0].label.value : NO_OFFSET;
    return harrier_trace_is_news(event, first, second);
}

static void on_compare(uint32_t site, uint8_t width, uint64_t first, uint64_t second,
                       uint8_t flags) {
    if (!tracing() || (!tracer.started && tracer.mode != TRACE_COMPARES)) return;
    settle_store();
    const struct load *one = flags ? NULL : byte_behind(first, width);
    const struct load *two = flags ? NULL : byte_behind(second, width);
    bool second_matters_more = two && (!one || two->label.value > one->label.value);
    bool first_in_table = !flags && is_from_table(first);
    if (first_in_table || (!flags && is_from_table(second))) {
        flags = EVENT_TABLE;
        second_matters_more = first_in_table;
    }
    if (second_matters_more) {
        uint64_t other = first;
        first = second;
        second = other;
    }
    struct trace_event event = {
        .kind = EVENT_COMPARE, .width = width & 15U, .flags = flags, .size = 16, .site = site};
    bool is_variable = !(flags & EVENT_CONSTANT);
    bool matters = credit(&event, first, is_variable && first == second);
    use_operand(first, width);
    if (is_variable) use_operand(second, width);
    if (!matters) return;
    if (tracer.mode == TRACE_COMPARES && !is_wanted(&event, first, second)) return;
    uint64_t *operands = harrier_trace_add(event);
    if (!operands) return;
    operands[0] = first;
    operands[1] = second;
}

INLINE bool sleeps_through_compare(uint32_t site) {
    if (!tracer.dozing) return false;
    const struct compare_site *known = compare_site(site);
    if (known->generation == tracer.generation) return true;
    if (tracing()) wake();
    return false;
}

#define COMPARE_HOOKS(width, type)                                                                 \
    HOOK(__sanitizer_cov_trace_cmp##width, type first, type second) {                              \
        if (!sleeps_through_compare(CALLER)) on_compare(CALLER, width, first, second, 0);          \
    }                                                                                              \
    HOOK(__sanitizer_cov_trace_const_cmp##width, type constant, type other) {                      \
        if (!sleeps_through_compare(CALLER))                                                       \
            on_compare(CALLER, width, other, constant, EVENT_CONSTANT);                            \
    }

COMPARE_HOOKS(1, uint8_t)
COMPARE_HOOKS(2, uint16_t)
COMPARE_HOOKS(4, uint32_t)
COMPARE_HOOKS(8, uint64_t)

/* `cases` is their count, the operand's bits, and then the cases. */
HOOK(__sanitizer_cov_trace_switch, uint64_t operand, const uint64_t *cases) {
    if (sleeps_through_compare(CALLER)) return;
    if (!tracing() || (!tracer.started && tracer.mode != TRACE_COMPARES) || !cases[0]) return;
    settle_store();
    size_t count = cases[0] < TRACE_CASES_LIMIT ? cases[0] : TRACE_CASES_LIMIT;
    uint64_t mask = cases[1] >= 64 ? UINT64_MAX : ((uint64_t)1 << cases[1]) - 1;
    struct trace_event event = {.kind = EVENT_SWITCH,
                                .width = cases[1] / 8 & 15U,
                                .flags = EVENT_CONSTANT,
                                .size = (uint16_t)(8 + 8 * count),
                                .site = CALLER};
    bool matters = credit(&event, operand & mask, false);
    use_up(0);
    if (!matters) return;
    if (tracer.mode == TRACE_COMPARES && !is_wanted(&event, operand, 0)) return;
    uint64_t *operands = harrier_trace_add(event);
    if (!operands) return;
    operands[0] = operand & mask;
    for (size_t i = 0; i < count; i++) operands[i + 1] = cases[i + 2] & mask;
}

/* What the compilers also call, and nothing is learned from. */
#define IGNORED(name)                                                                              \
    void name(void);                                                                               \
    __attribute__((weak, visibility("default"))) void name(void) {}

IGNORED(__sanitizer_cov_load16)
IGNORED(__sanitizer_cov_store16)
IGNORED(__sanitizer_cov_trace_cmpf)
IGNORED(__sanitizer_cov_trace_cmpd)
IGNORED(__asan_load16_noabort)
IGNORED(__asan_store16_noabort)
IGNORED(__asan_loadN_noabort)
IGNORED(__asan_storeN_noabort)
IGNORED(__asan_handle_no_return)
IGNORED(__asan_before_dynamic_init)
IGNORED(__asan_after_dynamic_init)
IGNORED(__tsan_init)
IGNORED(__tsan_vptr_update)
IGNORED(__tsan_vptr_read)
IGNORED(__tsan_func_entry)
IGNORED(__tsan_func_exit)
IGNORED(__tsan_ignore_thread_begin)
IGNORED(__tsan_ignore_thread_end)
