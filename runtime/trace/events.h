/* The one event format: what a traced twin or the Python tracer says about a run.
 *
 * A trace is a row of events in the machine's byte order. Each is a 16-byte head, then `size` bytes
 * of payload, then padding to a multiple of 16. It starts when the input is first looked at, with
 * an EVENT_ENTER for each call then open, and may stop anywhere. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum trace_mode {
    TRACE_OFF,
    /* For fuzzing: EVENT_COMPARE, EVENT_SWITCH and EVENT_TEXT alone, on any operands. Repeats
     * and loop counters are left out. The `value` of the first two is the offset of the byte that
     * was read last, or NO_OFFSET. It ends at TRACE_COMPARES_LIMIT, or once nothing new comes. */
    TRACE_COMPARES,
    /* For mining: calls, blocks, look-ups in constant tables, and comparisons of the input. */
    TRACE_FULL,
    /* TRACE_COMPARES, but a process that only computes for long is ended, since that is slow. */
    TRACE_FIRST_COMPARES,
    /* TRACE_COMPARES, and an EVENT_WORD for each short string that is copied, from the run's start.
     */
    TRACE_WORDS
};

enum { TRACE_COMPARES_LIMIT = 16384, TRACE_TEXT_LIMIT = 64, TRACE_CASES_LIMIT = 256 };

#define NO_OFFSET UINT32_MAX

enum event_kind {
    EVENT_ENTER = 1, /* `site` is the call's, and `value` the function */
    EVENT_EXIT,
    EVENT_BLOCK,  /* control has come to `site`: a basic block, or a line */
    EVENT_LOOKUP, /* `value` was loaded from a constant table, such as a generated parser's */
    /* Payload: two uint64_t, zero-extended from `width` bytes. The first is the input's byte if
     * `offset` is known. */
    EVENT_COMPARE,
    EVENT_SWITCH, /* the same, but the first is followed by every case */
    /* Payload: `value` bytes that the program had (from `offset`, if known), then the bytes that it
     * compared them with. */
    EVENT_TEXT,
    EVENT_SET, /* the byte at `offset` was looked for among the payload's bytes */
    EVENT_WORD /* the payload was copied, as a name is when an interpreter interns it */
};

enum event_flag {
    EVENT_CONSTANT = 1, /* the second operand is a constant of the program */
    EVENT_MATCHED = 2,  /* EVENT_TEXT and EVENT_SET: equal, or found */
    EVENT_INDIRECT = 4, /* EVENT_COMPARE: the operand was computed from the byte, as by isdigit */
    EVENT_TABLE = 128   /* TRACE_COMPARES: the second operand was loaded from the program's data */
};

struct trace_event {
    uint8_t kind : 4, width : 4; /* the first byte is kind + 16 * width */
    uint8_t flags;
    uint16_t size;
    uint32_t site;   /* in a twin, sites and functions are offsets from the program's start */
    uint32_t offset; /* in the input, or NO_OFFSET */
    uint32_t value;
};

static inline size_t event_length(size_t payload_size) {
    return sizeof(struct trace_event) + (payload_size + 15) / 16 * 16;
}
static inline const uint8_t *event_payload(const struct trace_event *event) {
    return (const uint8_t *)(event + 1);
}
static inline const uint64_t *event_operands(const struct trace_event *event) {
    return (const uint64_t *)(const void *)(event + 1);
}

/* The event at `*at`, which moves past it; NULL at the end. A target can scribble on its trace, so
 * what does not fit ends it. `trace` is aligned to 8 bytes. */
static inline const struct trace_event *event_next(const uint8_t *trace, size_t size, size_t *at) {
    if (size - *at < sizeof(struct trace_event)) return NULL;
    const struct trace_event *event = (const void *)(trace + *at);
    bool has_operands = event->kind == EVENT_COMPARE || event->kind == EVENT_SWITCH;
    if (size - *at < event_length(event->size) || (has_operands && event->size < 16) ||
        (event->kind == EVENT_TEXT && event->value > event->size))
        return NULL;
    *at += event_length(event->size);
    return event;
}
