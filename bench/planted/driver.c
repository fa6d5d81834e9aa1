/* Makes a target of a subject's parses(): a harness, one that never rejects (-DSILENT), or a
 * program that reads standard input (-DPROGRAM). */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <harrier/target.h>

#include "bugs.h"

/* The text has a NUL after it. */
bool subject_accepts(const char *text, size_t size);

#ifdef PROGRAM
int main(void) {
    static char text[1 << 16];
    size_t size = fread(text, 1, sizeof text - 1, stdin);
    return !planted_finish(subject_accepts(text, size));
}
#else
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    enum { SLACK = 8 }; /* Some parsers read a whole UTF-8 character before they look at it. */
    char *text = calloc(size + SLACK, 1);
    if (!text) return 0;
    bool valid = planted_finish(subject_accepts(memcpy(text, data, size), size));
    free(text);
#ifndef SILENT
    if (!valid) harrier_reject();
#endif
    (void)valid;
    return 0;
}
#endif
