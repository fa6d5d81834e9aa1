/* The beginning and the end of a run, and the writing of events. */
#include "runtime/trace/state.h"

struct tracer_state harrier_tracer;
_Thread_local bool harrier_trace_here;

/* A search goes through a whole table, but other loops would only fill the trace. */
enum { COMPARES_FOR_A_SITE = 24, COMPARES_FOR_A_TABLE = 400, LONGEST_COUNTER_STEP = 8 };

void harrier_trace_begin(const struct traced_run *run) {
    tracer.impatient = run->mode == TRACE_FIRST_COMPARES;
    tracer.lists_words = run->mode == TRACE_WORDS;
    tracer.mode = tracer.impatient || tracer.lists_words ? TRACE_COMPARES : run->mode;
    tracer.area = run->area;
    tracer.area_start = run->area->used;
    tracer.input = run->input;
    tracer.size = run->size;
    tracer.path = run->path;
    tracer.started = tracer.labelled = false;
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
    tracer.generation++;
    tracer.news_time = tracer.load_count;
    wake();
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
    if (!tracer.lists_words) tracer.area->used = tracer.area_start;
    tracer.event_count = 0;
    if (tracer.mode == TRACE_COMPARES) {
        tracer.generation++;
        tracer.news_time = tracer.load_count;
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
    if (tracer.mode == TRACE_COMPARES && event.kind != EVENT_WORD &&
        (event.kind < EVENT_COMPARE || event.kind > EVENT_TEXT))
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

static bool is_step(uint64_t from, uint64_t to) {
    return to - from + LONGEST_COUNTER_STEP <= 2 * (uint64_t)LONGEST_COUNTER_STEP;
}

/* One operand has stayed, and the other has moved by a little. */
static bool is_counting(const struct compare_site *site, uint64_t first, uint64_t second) {
    return (site->second == second && is_step(site->first, first)) ||
           (site->first == first && is_step(site->second, second));
}

bool harrier_trace_is_news(const struct trace_event *event, uint64_t first, uint64_t second) {
    struct compare_site *site = compare_site(event->site);
    if (site->generation != tracer.generation || site->site != event->site)
        *site = (struct compare_site){.generation = tracer.generation, .site = event->site};
    bool in_table = event->flags & EVENT_TABLE;
    bool counting = site->count && event->kind == EVENT_COMPARE && event->offset == NO_OFFSET &&
                    !in_table && is_counting(site, first, second);
    site->first = first;
    site->second = second;
    if (counting || site->count >= (in_table ? COMPARES_FOR_A_TABLE : COMPARES_FOR_A_SITE) ||
        tracer.event_count >= TRACE_COMPARES_LIMIT)
        return false;
    uint64_t hash = ((first * 65599 + second) * 0x9e3779b97f4a7c15U + event->site +
                     ((uint64_t)tracer.generation << 32)) *
                    0xbf58476d1ce4e5b9U;
    hash = (hash ^ hash >> 32) * 0x94d049bb133111ebU;
    uint16_t *latest = &tracer.seen[(hash >> 32) % SEEN_COMPARES],
             mark = (uint16_t)(hash >> 48 | 1);
    if (*latest == mark) return false;
    *latest = mark;
    site->count++;
    tracer.news_time = tracer.load_count;
    return true;
}
