/* What the tracer's files share. The compilers' hooks take no context, so the state is global.
 *
 * There is no compiler pass behind it. A shadow table labels memory that holds a byte of the input;
 * a store inherits the label of a recent load of the same value; and a comparison is credited to a
 * recent load of its operand. A label remembers its byte, so that a stale one is seen as such. */
#pragma once

#include <sys/types.h>

#include "runtime/trace/events.h"
#include "runtime/tracer.h"

enum label_kind {
    LABEL_NONE,
    LABEL_INPUT, /* the input, or a buffer that it was copied to whole */
    LABEL_COPY,  /* a byte of it, put in a variable */
    LABEL_CLASS  /* what a table has for a byte of it */
};

struct label {
    uint32_t value; /* an offset */
    uint16_t tag;   /* tells runs apart, and addresses that share a cell */
    uint8_t byte, kind;
};

struct load {
    const uint8_t *address;
    uint64_t content;
    uint64_t time; /* in loads */
    struct label label;
    uint8_t width;
    bool is_local; /* to the function that loaded it */
    /* Unoptimised code loads a value anew for each use, so what has been compared or stored is not
     * used again. A constant that happens to equal it may be, as when a token's kind is 32. */
    bool is_used;
};

struct open_call {
    uintptr_t stack;
    uint32_t site, function;
};

enum { HEAD_SIZE = 4096 };
enum { SHADOW_CELLS = 1 << 17, OPEN_CALLS = 1024, RECENT_LOADS = 4 };
enum { SEEN_COMPARES = 1 << 15, COMPARE_SITES = 1 << 12 };

/* For TRACE_COMPARES: what a comparison has had in this generation. */
struct compare_site {
    uint16_t generation, count;
    uint32_t site;
    uint64_t first, second;
};

struct tracer_state {
    unsigned mode; /* TRACE_OFF between runs */
    bool started;  /* the input has been looked at */
    bool labelled; /* the shadow table is in use */
    bool blind_to_locals;
    uint16_t run;
    struct trace_area *area;
    uint64_t area_start;
    uint32_t event_count;

    const uint8_t *input;
    size_t size;
    const char *path;
    uint8_t head[HEAD_SIZE]; /* of the file at `path` */
    bool has_whole_copy;

    const uint8_t *stored; /* a store's hook comes before it, so the next hook labels it */
    uint8_t stored_width;
    bool stored_locally;
    uint64_t load_count, branch_time, compare_time, store_time;
    struct load loads[2];            /* the latest of any kind, by time */
    struct load bytes[RECENT_LOADS]; /* the latest of the input's bytes, newest first */
    uintptr_t block_stack;           /* of the latest event, if that is a block */
    size_t depth;
    struct open_call calls[OPEN_CALLS];
    uint16_t generation; /* changes whenever the comparisons so far are to be forgotten */
    uint64_t news_time, wake_time;
    /* While the program computes, and neither reads the input nor comes to a new comparison, its
     * loads and stores are not followed. */
    bool dozing, impatient, lists_words;
    uint32_t blocks_dozed;
    uint16_t seen[SEEN_COMPARES];
    struct compare_site sites[COMPARE_SITES];
    struct label shadow[SHADOW_CELLS];
};

extern struct tracer_state harrier_tracer;
#define tracer harrier_tracer

/* Only the thread that began the run is traced. */
extern _Thread_local bool harrier_trace_here __attribute__((tls_model("initial-exec")));

static inline bool tracing(void) { return harrier_trace_here; }
static inline void wake(void) {
    tracer.dozing = false;
    tracer.blocks_dozed = 0;
    tracer.wake_time = tracer.load_count;
}
static inline bool mining(void) { return tracer.mode == TRACE_FULL && tracer.started; }

extern const char __executable_start[];

static inline uint32_t site_of(const void *address) {
    return (uint32_t)((uintptr_t)address - (uintptr_t)__executable_start);
}
static inline bool is_in_program(const void *address) {
    extern const char edata[];
    return (uintptr_t)address >= (uintptr_t)__executable_start &&
           (uintptr_t)address < (uintptr_t)edata;
}
static inline bool is_constant(const void *address) {
    extern const char etext[], __data_start[];
    return (uintptr_t)address >= (uintptr_t)etext && (uintptr_t)address < (uintptr_t)__data_start;
}
#define CALLER site_of(__builtin_return_address(0))

static inline struct label *shadow_cell(const void *address) {
    uintptr_t at = (uintptr_t)address;
    return &tracer.shadow[(at + at / SHADOW_CELLS * 40503) % SHADOW_CELLS];
}
static inline uint16_t shadow_tag(const void *address) {
    return (uint16_t)((uintptr_t)address / SHADOW_CELLS * 25173 + tracer.run);
}
static inline void shadow_put(const void *address, enum label_kind kind, uint32_t value,
                              uint8_t byte) {
    *shadow_cell(address) = (struct label){value, shadow_tag(address), byte, (uint8_t)kind};
}

/* The label of `address`, given that it holds `byte`. */
static inline struct label label_given(const uint8_t *address, uint8_t byte) {
    size_t offset = (uintptr_t)address - (uintptr_t)tracer.input;
    if (tracer.input && offset < tracer.size)
        return (struct label){.value = (uint32_t)offset, .byte = byte, .kind = LABEL_INPUT};
    if (!tracer.labelled) return (struct label){0};
    struct label label = *shadow_cell(address);
    return label.tag == shadow_tag(address) && label.byte == byte ? label : (struct label){0};
}
static inline bool label_is_byte(struct label label) {
    return label.kind == LABEL_INPUT || label.kind == LABEL_COPY;
}
/* Where in the input the byte at `address` came from, or NO_OFFSET. */
static inline uint32_t offset_of(const void *address) {
    struct label label = label_given(address, *(const uint8_t *)address);
    return label_is_byte(label) ? label.value : NO_OFFSET;
}

/* record.c */
void harrier_trace_start(void);
/* Returns where the payload goes, or NULL if the event is not wanted or there is no room. */
void *harrier_trace_add(struct trace_event event);
static inline struct compare_site *compare_site(uint32_t site) {
    return &tracer.sites[(site * 2654435761U >> 16) % COMPARE_SITES];
}
/* For TRACE_COMPARES: false if this run has had such a comparison, or enough of them. */
bool harrier_trace_is_news(const struct trace_event *event, uint64_t first, uint64_t second);

/* hooks.c */
void harrier_trace_label_store(void);
/* A library function has returned the byte at `offset`. */
void harrier_trace_got_byte(uint32_t offset, int byte);

static inline void settle_store(void) {
    if (tracer.stored) harrier_trace_label_store();
}

/* input.c. Code that is not traced, such as a C++ stream's, may have copied the whole input to
 * `address`, whose first byte is right. If so, labels the copy. */
void harrier_trace_adopt(const uint8_t *address);
void harrier_trace_read_head(void);

static inline void notice_copy(const uint8_t *address) {
    if (!tracer.has_whole_copy && *address == tracer.head[0] &&
        label_given(address, *address).kind != LABEL_INPUT)
        harrier_trace_adopt(address);
}

/* strings.c: `to` now holds `size` bytes that were at `from`, which may be gone. */
void harrier_trace_copied(const void *to, const void *from, size_t size);
/* `to` now holds the input from `offset`. */
void harrier_trace_filled(const void *to, size_t offset, size_t size);

/* Declares libc's function and begins ours. It is weak in case the program wraps it too. */
#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    __attribute__((weak)) type __wrap_##name(__VA_ARGS__)
