/* LLVMFuzzerMutate, which custom mutators call for a plain change to some bytes. */
#include <string.h>

#include "runtime/runtime.h"

OPTIONAL size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
EXPORTED void harrier_seed_mutations(unsigned seed);

static uint64_t state;

void harrier_seed_mutations(unsigned seed) { state = seed; }

static size_t below(size_t limit) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)((state >> 32) * limit >> 32);
}

static size_t short_length(size_t most) { return 1 + below(below(4) && most > 2 ? 2 : most); }

static size_t insert(uint8_t *data, size_t size, size_t max_size) {
    size_t room = max_size - size, length = short_length(room < 16 ? room : 16),
           at = below(size + 1);
    memmove(data + at + length, data + at, size - at);
    memset(data + at, (int)below(256), length);
    return size + length;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size) {
    static const uint8_t boundaries[] = {0, 1, 0x7f, 0x80, 0xff};
    if (size > max_size) size = max_size;
    if (size < max_size && (!size || !below(4))) return insert(data, size, max_size);
    if (!size) return 0;
    size_t at = below(size), length = short_length(size - at);
    switch (below(size > 1 ? 6 : 4)) {
    case 0: data[at] ^= (uint8_t)(1U << below(8)); break;
    case 1: data[at] = (uint8_t)below(256); break;
    case 2: data[at] = (uint8_t)(data[at] + below(33) - 16); break;
    case 3: data[at] = boundaries[below(sizeof boundaries)]; break;
    case 4: memmove(data + below(size - length + 1), data + at, length); break;
    default:
        length -= length == size;
        memmove(data + at, data + at + length, size - at - length);
        return size - length;
    }
    return size;
}
