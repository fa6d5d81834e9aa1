/* What the harnesses here share. */
#pragma once

#include <harrier/target.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define PLANTED __attribute__((noinline)) static

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerInitialize(int *argc, char ***argv);

static inline bool begins(const uint8_t *data, size_t size, const char *word) {
    return size >= strlen(word) && memcmp(data, word, strlen(word)) == 0;
}
