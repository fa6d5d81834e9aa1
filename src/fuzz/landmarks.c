#include "fuzz/landmarks.h"

#include "base/hash.h"
#include "base/tokens.h"
#include "runtime/trace/events.h"

enum {
    SMALL_CALL = 6, /* blocks and calls */
    MOST_FROM_A_SITE = 40,
    LONGEST_SPELT = 9
};

static struct bytes wanted_text(const struct trace_event *event) {
    return bytes_at(event_payload(event) + event->value, event->size - event->value);
}

/* The way through a small function counts for each place that calls it, and for how the one before
 * it went. 0 for any other. */
static uint64_t leave_call(struct landmarks *landmarks) {
    if (!landmarks->calls.count) return 0;
    struct call_way call = vec_pop(&landmarks->calls);
    if (call.steps > SMALL_CALL || !landmarks->calls.count) return 0;
    uint64_t before = vec_last(&landmarks->calls).latest;
    vec_last(&landmarks->calls).latest = call.way;
    return hash_mix(before, call.way);
}

static uint64_t landmark_of(struct landmarks *landmarks, const struct trace_event *event) {
    switch (event->kind) {
    case EVENT_EXIT: return leave_call(landmarks);
    case EVENT_LOOKUP: return hash_mix(event->site, event->value);
    case EVENT_TEXT:
        if (!(event->flags & EVENT_CONSTANT)) return 0;
        return hash_mix(event->site,
                        event->flags & EVENT_MATCHED ? hash_bytes(wanted_text(event)) : 0);
    case EVENT_COMPARE:
        if (event_operands(event)[0] != event_operands(event)[1] || event->offset == NO_OFFSET)
            return 0;
        return hash_mix(event->site, event_operands(event)[1]);
    case EVENT_ENTER:
    case EVENT_BLOCK: break;
    default: return 0;
    }
    if (landmarks->calls.count) {
        struct call_way *call = &vec_last(&landmarks->calls);
        call->way = hash_mix(call->way, event->site);
        call->steps++;
    }
    if (event->kind == EVENT_ENTER)
        vec_push(&landmarks->calls, (struct call_way){.way = event->site});
    return event->site;
}

enum landmark_news landmarks_note(struct landmarks *landmarks, struct bytes trace,
                                  landmark_vec *fresh) {
    enum landmark_news news = NO_LANDMARK;
    const struct trace_event *event;
    landmarks->calls.count = 0;
    for (size_t at = 0; (event = event_next(trace.data, trace.size, &at));) {
        uint64_t landmark = landmark_of(landmarks, event);
        if (!landmark || !table_add(&landmarks->seen, landmark)) continue;
        if (fresh) vec_push(fresh, landmark);
        if (news != NEW_IN_CODE) news = event->kind == EVENT_LOOKUP ? NEW_IN_A_TABLE : NEW_IN_CODE;
    }
    return news;
}

bool landmarks_has_all(struct bytes trace, const landmark_vec *wanted) {
    struct landmarks own = {0};
    bool has_all = true;
    landmarks_note(&own, trace, NULL);
    vec_each (landmark, wanted) has_all &= table_get(&own.seen, *landmark) != NONE;
    landmarks_free(&own);
    return has_all;
}

void landmarks_free(struct landmarks *landmarks) {
    table_free(&landmarks->seen);
    vec_free(&landmarks->calls);
}

/* Wishes */

/* The input and the word as they would have been, had they been equal. */
static void wish_for_text(struct wishes *wishes, const struct interner *known, struct bytes input,
                          const struct trace_event *event) {
    struct bytes wanted = wanted_text(event);
    if (!(event->flags & EVENT_CONSTANT) ||
        !table_add(&wishes->seen, hash_mix(hash_bytes(wanted), event->site) + !event->value))
        return;
    struct buf word = {0};
    uint32_t count = table_get(&wishes->seen, event->site) + 1; /* NONE becomes 0 */
    if (count < MOST_FROM_A_SITE) {
        size_t start = min_size(event->offset, input.size);
        table_put(&wishes->seen, event->site, count);
        buf_set(&word, input);
        buf_replace(&word, start, min_size(start + event->value, input.size), wanted);
        intern(&wishes->texts, buf_bytes(&word));
        word.size = 0;
    }
    if (event->offset < input.size)
        buf_set(&word, bytes_slice(input, word_around(input, event->offset).start, event->offset));
    buf_add(&word, wanted);
    struct bytes whole = buf_bytes(&word);
    if (whole.size > 1 && (all_bytes(whole, is_letter) || looks_like_operator(whole)) &&
        interner_find(known, wanted) != NONE)
        intern(&wishes->words, whole);
    buf_free(&word);
}

/* A lexer may look for its keywords a letter at a time, and then by their length. */
static void wish_for_letter(struct wishes *wishes, struct bytes input,
                            const struct trace_event *event, uint8_t letter) {
    size_t start = word_around(input, event->offset).start, before = event->offset - start;
    /* The ends of a range are compared with too. */
    if ((event->kind != EVENT_SWITCH && event->flags & EVENT_CONSTANT &&
         strchr("azAZ_09", letter)) ||
        before >= LONGEST_SPELT ||
        !table_add(&wishes->seen, hash_mix(hash_mix(event->site, letter),
                                           event->flags & EVENT_CONSTANT ? 0 : before)))
        return;
    struct buf text = {0};
    buf_set(&text, bytes_at(input.data, event->offset));
    buf_add_byte(&text, letter);
    if (!start && before == 1 && input.data[0] != 'q' && is_letter(letter))
        intern(&wishes->words, buf_bytes(&text));
    for (; text.size <= (start ? event->offset + 2 : LONGEST_SPELT); buf_add_byte(&text, 'q'))
        intern(&wishes->texts, buf_bytes(&text));
    buf_free(&text);
}

/* The input with a member of the set in place of the byte that was none. */
static void wish_for_member(struct wishes *wishes, struct bytes input,
                            const struct trace_event *event) {
    if (event->flags & EVENT_MATCHED || !event->size || event->offset > input.size ||
        !table_add(&wishes->seen, hash_mix(event->site, EVENT_SET)))
        return;
    struct buf text = {0};
    buf_set(&text, bytes_at(input.data, event->offset));
    buf_add_byte(&text, event_payload(event)[0]);
    intern(&wishes->texts, buf_bytes(&text));
    buf_free(&text);
}

void wishes_note(struct wishes *wishes, const struct interner *known, struct bytes input,
                 struct bytes trace) {
    const struct trace_event *event;
    for (size_t at = 0; (event = event_next(trace.data, trace.size, &at));) {
        if (event->kind == EVENT_TEXT) wish_for_text(wishes, known, input, event);
        if (event->kind == EVENT_SET) wish_for_member(wishes, input, event);
        if ((event->kind != EVENT_COMPARE && event->kind != EVENT_SWITCH) ||
            event->offset >= input.size || event->flags & EVENT_INDIRECT ||
            input.data[event->offset] != 'q')
            continue;
        for (size_t i = 1; i < event->size / sizeof(uint64_t); i++) {
            uint64_t wanted = event_operands(event)[i];
            if (wanted <= 'z' && wanted != 'q' && is_identifier_byte((uint8_t)wanted))
                wish_for_letter(wishes, input, event, (uint8_t)wanted);
        }
    }
}

void wishes_free(struct wishes *wishes) {
    table_free(&wishes->seen);
    interner_free(&wishes->words);
    interner_free(&wishes->texts);
}
