/* A parser for the language of sums.bnf, with two planted bugs. */
#include <harrier/target.h>
#include <stdbool.h>
#include <stdlib.h>

enum { MOST_DEPTH = 20, FATAL_DEPTH = 3 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct cursor {
    const uint8_t *text;
    size_t at, size;
};

static int peek(const struct cursor *in) { return in->at < in->size ? in->text[in->at] : -1; }

static bool skip(struct cursor *in, int byte) {
    if (peek(in) != byte) return false;
    in->at++;
    return true;
}

__attribute__((noinline)) static void shout(const struct cursor *in) {
    if (peek(in) == '!') abort();
}

__attribute__((noinline)) static void whisper(const struct cursor *in) {
    if (peek(in) == '?') __builtin_trap();
}

static bool sum(struct cursor *in, int depth);

static bool term(struct cursor *in, int depth) {
    if (skip(in, '(')) return depth < MOST_DEPTH && sum(in, depth + 1) && skip(in, ')');
    if (skip(in, 'x')) return true;
    if (depth == FATAL_DEPTH) shout(in), whisper(in);
    size_t start = in->at;
    while (peek(in) >= '0' && peek(in) <= '9') in->at++;
    return in->at > start;
}

static bool sum(struct cursor *in, int depth) {
    while (term(in, depth))
        if (!skip(in, '+')) return true;
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct cursor in = {data, 0, size};
    if ((!sum(&in, 0) || in.at < size) && harrier_reject) harrier_reject();
    return 0;
}
