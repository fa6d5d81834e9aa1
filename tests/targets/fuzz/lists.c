/* A parser with no bugs, for the language of lists.bnf. */
#include "harness.h"

enum { MOST_DEPTH = 20 };

struct reader {
    const uint8_t *at, *end;
};

static bool take(struct reader *in, const char *word) {
    if (!begins(in->at, (size_t)(in->end - in->at), word)) return false;
    in->at += strlen(word);
    return true;
}

static bool number(struct reader *in) {
    const uint8_t *start = in->at;
    while (in->at < in->end && *in->at >= '0' && *in->at <= '9') in->at++;
    return in->at > start;
}

static bool value(struct reader *in, int depth) {
    if (depth > MOST_DEPTH) return false;
    if (take(in, "not ")) return value(in, depth + 1);
    if (!take(in, "[")) return take(in, "yes") || take(in, "no") || number(in);
    if (take(in, "]")) return true;
    do
        if (!value(in, depth + 1)) return false;
    while (take(in, ","));
    return take(in, "]");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct reader in = {data, data + size};
    if ((!value(&in, 0) || in.at != in.end) && harrier_reject) harrier_reject();
    return 0;
}
