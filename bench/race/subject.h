/* Each subject defines parses(). This makes a harness of that, for all three fuzzers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

__attribute__((weak)) void harrier_reject(void);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool parses(const char *text, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    bool valid = parses((const char *)data, size);
    if (!valid && harrier_reject) harrier_reject();
    return 0;
}

/* For parsers of C strings. NULL if the text has a NUL of its own. */
static inline char *terminated(const char *text, size_t size) {
    enum { SLACK = 8 }; /* Some read a whole UTF-8 character before they look at it. */
    char *copy = memchr(text, '\0', size) ? NULL : (char *)calloc(size + SLACK, 1);
    return copy ? (char *)memcpy(copy, text, size) : NULL;
}

#ifdef __cplusplus
}
#endif
