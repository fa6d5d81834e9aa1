/* With no sanitizer to guard a block's ends, a short input needs no block of its own. Zeros follow
 * it, and a copy of a fixed size has no branch to mispredict. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef int8_t __attribute__((vector_size(16), aligned(1), may_alias)) input_chunk;

/* This many bytes must be readable at `data`, whatever the size. */
enum { SHORT_INPUT = 64, SHORT_CHUNKS = SHORT_INPUT / sizeof(input_chunk) };

static _Alignas(64) input_chunk short_input[SHORT_CHUNKS + 1];

static inline input_chunk short_input_chunk(const uint8_t *data, uint32_t size, unsigned index) {
    const input_chunk places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return ((const input_chunk *)data)[index] &
           (places + (int8_t)(index * sizeof places) < (int8_t)size);
}

static inline uint8_t *short_input_copy(const uint8_t *data, uint32_t size) {
#pragma GCC unroll 4
    for (unsigned i = 0; i < SHORT_CHUNKS; i++) short_input[i] = short_input_chunk(data, size, i);
    return (uint8_t *)short_input;
}

static inline bool short_input_changed(const uint8_t *data, uint32_t size) {
    union {
        input_chunk bytes;
        uint64_t words[2];
    } differences = {{0}};
#pragma GCC unroll 4
    for (unsigned i = 0; i < SHORT_CHUNKS; i++)
        differences.bytes |= short_input[i] ^ short_input_chunk(data, size, i);
    return differences.words[0] | differences.words[1];
}
