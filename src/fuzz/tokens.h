/* What looks like a word or a bracket in most languages. */
#pragma once

#include "base/buf.h"

struct range {
    size_t start, end;
};

static inline struct bytes slice(struct bytes text, struct range range) {
    return bytes_slice(text, range.start, range.end);
}

static inline bool range_holds(struct range outer, struct range inner) {
    return outer.start <= inner.start && inner.end <= outer.end;
}

static inline bool same_range(struct range a, struct range b) {
    return a.start == b.start && a.end == b.end;
}

static inline bool is_digit(uint8_t byte) { return byte >= '0' && byte <= '9'; }

static inline bool is_wordy(uint8_t byte) {
    return is_digit(byte) || byte == '_' || byte >= 0x80 ||
           ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

static inline int depth_change(uint8_t byte) {
    return byte == '(' || byte == '[' || byte == '{'   ? 1
           : byte == ')' || byte == ']' || byte == '}' ? -1
                                                       : 0;
}
