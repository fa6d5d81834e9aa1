/* No parser at all, so that a run costs only what the fuzzer does. */
#include "subject.h"

static bool parses(const char *text, size_t size) {
    (void)text, (void)size;
    return true;
}
