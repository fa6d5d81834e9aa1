/* The beginning and the end of a run, and the writing of events. */
#include "runtime/trace/state.h"

struct tracer_state harrier_tracer;
_Thread_local bool harrier_trace_here;

/* A loop's counter would otherwise fill a trace of comparisons. */
enum { COMPARES_FOR_A_SITE = 24, SITE_COUNTERS = SEEN_COMPARES / 4 };

void harrier_trace_begin(const struct traced_run *run) {
    tracer.mode = run->mode;
    tracer.area = run->area;
    tracer.area_start = run->area->used;
    tracer.input = run->input;
    tracer.size = run->size;
    tracer.path = run->path;
    tracer.started = tracer.labelled = tracer.has_restarted = false;
    tracer.furthest = tracer.furthest_time = 0;
    tracer.event_count = 0;
    tracer.depth = 0;
    tracer.stored = NULL;
    tracer.block_stack = 0;
    tracer.load_count = tracer.branch_time = tracer.compare_time = tracer.store_time = RECENT_LOADS;
    harrier_trace_read_head();
    tracer.loads[0] = tracer.loads[1] = (struct load){0};
    for (size_t i = 0; i < RECENT_LOADS; i++) tracer.bytes[i] = (struct load){0};
    if (++tracer.run == 0) /* Tags are about to repeat. */
        for (size_t i = 0; i < SHADOW_CELLS; i++) tracer.shadow[i].kind = LABEL_NONE;
    if (run->mode == TRACE_COMPARES)
        for (size_t i = 0; i < SEEN_COMPARES; i++) tracer.seen[i] = 0;
    harrier_trace_here = true;
}

void harrier_trace_end(void) {
    harrier_trace_here = false;
    tracer.mode = TRACE_OFF;
    tracer.stored = NULL;
}

void harrier_trace_start(void) {
    tracer.started = tracer.labelled = true;
    /* Comparisons so far were kept only in case the input could not be followed. */
    tracer.area->used = tracer.area_start;
    tracer.event_count = 0;
    if (tracer.mode == TRACE_COMPARES) {
        for (size_t i = 0; i < SEEN_COMPARES; i++) tracer.seen[i] = 0;
        return;
    }
    for (size_t i = 0; i < tracer.depth && i < OPEN_CALLS; i++)
        harrier_trace_add((struct trace_event){.kind = EVENT_ENTER,
                                               .site = tracer.calls[i].site,
                                               .offset = NO_OFFSET,
                                               .value = tracer.calls[i].function});
}

void *harrier_trace_add(struct trace_event event) {
    struct trace_area *area = tracer.area;
    size_t length = event_length(event.size);
    if (tracer.mode == TRACE_COMPARES && (event.kind < EVENT_COMPARE || event.kind > EVENT_TEXT))
        return NULL;
    if (area->used + length > area->capacity) {
        harrier_trace_end();
        return NULL;
    }
    struct trace_event *place = (void *)(area->data + area->used);
    *place = event;
    area->used += length;
    tracer.event_count++;
    tracer.block_stack = 0;
    return place + 1;
}

bool harrier_trace_is_news(uint32_t site, uint64_t operands) {
    if (tracer.event_count >= TRACE_COMPARES_LIMIT) return false;
    uint64_t hash = (operands * 0x9e3779b97f4a7c15U + site) * 0xbf58476d1ce4e5b9U;
    uint16_t *latest = &tracer.seen[SITE_COUNTERS + (hash >> 32) % (SEEN_COMPARES - SITE_COUNTERS)];
    uint16_t *count = &tracer.seen[(site * 2654435761U >> 16) % SITE_COUNTERS];
    uint16_t mark = (uint16_t)(hash >> 16 | 1);
    if (*latest == mark || *count >= COMPARES_FOR_A_SITE) return false;
    *latest = mark;
    ++*count;
    return true;
}
