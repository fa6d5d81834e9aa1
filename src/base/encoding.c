#include "base/encoding.h"

struct bytes without_byte_order_mark(struct bytes text) {
    struct bytes mark = bytes_of("\xef\xbb\xbf");
    return bytes_starts_with(text, mark) ? bytes_slice(text, mark.size, text.size) : text;
}

/* Every format begins in ASCII, which the wide encodings pad with NULs. */
static const char *wide_encoding(struct bytes text) {
    uint8_t start[4] = {1, 1, 1, 1};
    if (text.size) memcpy(start, text.data, min_size(text.size, sizeof start));
    bool little_mark = start[0] == 0xff && start[1] == 0xfe;
    bool big_mark = start[0] == 0xfe && start[1] == 0xff;
    bool little_32 = (little_mark || (start[0] && !start[1])) && !start[2] && !start[3];
    if (little_32 || (!start[0] && !start[1] && start[3])) return "UTF-32";
    bool little_16 = start[0] && !start[1] && start[2] && !start[3];
    bool big_16 = !start[0] && start[1] && !start[2] && start[3];
    return little_mark || big_mark || little_16 || big_16 ? "UTF-16" : NULL;
}

bool encoding_check(struct bytes text, const char *name, const char *what, harrier_error *err) {
    const char *wide = wide_encoding(text);
    return !wide || fail(err, "%s: this %s is in %s; save it as UTF-8", name, what, wide);
}
