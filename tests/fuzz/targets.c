/* What a target says: its sanitizer's report, and its trace; and what is said to a server. */
#include "base/json.h"
#include "exec/conversation.h"
#include "finding/identity.h"
#include "finding/python_stack.h"
#include "finding/record.h"
#include "finding/sanitizer_report.h"
#include "mine/traces.h"
#include "readers.h"

bool fuzz_report(struct bytes input) {
    struct symbols *symbols = symbols_new(NULL);
    struct evidence evidence = {.errors = input};
    bool raised = python_read_exception(&evidence, input);
    if (raised) python_read_ending(&evidence, input);
    bool found = raised || sanitizer_report_read(&evidence, symbols);
    if (found) {
        struct identity identity = {0};
        identity_of(&evidence, &identity);
        require(identity_compare(&identity, &identity) == LIKENESS_SAME, evidence.kind);
        json_t *record = json_object();
        record_set_evidence(record, &evidence, symbols);
        struct buf text = {0};
        record_add_report(record, bytes_of(""), &text);
        require(!bytes_find(buf_bytes(&text), bytes_of("\033")), "an escape reaches the terminal");
        buf_free(&text);
        json_decref(record);
        identity_free(&identity);
    }
    evidence_free(&evidence);
    symbols_free(symbols);
    return found;
}

/* The lowest and the highest values of a byte stand for those of a word. */
static uint32_t widen(uint8_t byte) { return (uint32_t)(int8_t)byte; }

/* Raw bytes would seldom hold an offset inside the text, so an event is made from six of them, and
 * its payload from the text. */
static void add_event(struct buf *trace, const uint8_t *bytes, struct bytes text) {
    struct trace_event event = {.flags = bytes[1],
                                .size = bytes[2] % 40,
                                .site = bytes[3] % 8,
                                .offset = widen(bytes[4]),
                                .value = widen(bytes[5])};
    memcpy(&event, bytes, 1); /* the kind and the width */
    buf_add(trace, bytes_at(&event, sizeof event));
    for (size_t i = sizeof event; i < event_length(event.size); i++) {
        bool is_high_byte = i % 8 && (event.kind == EVENT_COMPARE || event.kind == EVENT_SWITCH);
        buf_add_byte(trace, is_high_byte ? 0 : text.data[(event.offset + i % 16) % text.size]);
    }
}

static const char *name_function(void *context, uint32_t function) {
    (void)context;
    return function % 2 ? "odd" : NULL;
}

/* The input starts with the text that the events are about. */
bool fuzz_events(struct bytes input) {
    enum { TEXT_SIZE = 12, EVENT_SIZE = 6 };
    if (input.size <= TEXT_SIZE) return false;
    struct buf trace = {0}, lines = {0};
    for (size_t at = 1 + TEXT_SIZE; at + EVENT_SIZE <= input.size; at += EVENT_SIZE)
        add_event(&trace, input.data + at, bytes_at(input.data + 1, TEXT_SIZE));
    struct subject *subject =
        subject_from((struct subject_source){.function_name = name_function, .close = free},
                     (struct subject_options){0});
    traces_describe(subject, buf_bytes(&trace), &lines);
    require(!bytes_find(buf_bytes(&lines), bytes_of("\033")), "an escape reaches the terminal");
    subject_close(subject);
    buf_free(&lines);
    buf_free(&trace);
    return true;
}

static bool read_conversations(struct bytes input, enum transport transport) {
    conversation_vec conversations = {0};
    message_vec messages = {0};
    struct buf again = {0};
    harrier_error err;
    struct server_socket socket = {transport, .port = 80};
    bool read = conversations_read("seed", input, &socket, &conversations, &err) || refused(&err);
    vec_each (conversation, &conversations) {
        again.size = 0;
        conversation_split(buf_bytes(conversation), &messages);
        vec_each (message, &messages) conversation_add(&again, *message);
        require(bytes_equal(buf_bytes(&again), buf_bytes(conversation)), "not in the stored form");
    }
    buf_free(&again);
    vec_free(&messages);
    conversations_free(&conversations);
    return read;
}

bool fuzz_conversation(struct bytes input) {
    bool over_tcp = read_conversations(input, TRANSPORT_TCP);
    return read_conversations(input, TRANSPORT_UDP) || over_tcp;
}
