/* Inputs end in a hash of the rest, which no mutation keeps right. Built with CUSTOM, the harness's
 * own mutator mends it; otherwise harrier_fixup does. */
#include "harness.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

enum { HASH_BYTES = 8 };

/* Byte by byte and with no comparison, so that the operands give nothing away. */
static unsigned hash_into(uint8_t *hash, const uint8_t *data, size_t size) {
    uint64_t state = 0xcbf29ce484222325U;
    unsigned difference = 0;
    for (size_t i = 0; i < size; i++) state = (state ^ data[i]) * 0x100000001b3U;
    for (size_t i = 0; i < HASH_BYTES; i++, state >>= 8) {
        difference |= hash[i] ^ (uint8_t)state;
        hash[i] = (uint8_t)state;
    }
    return difference;
}

#ifdef CUSTOM
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    (void)seed;
    size = LLVMFuzzerMutate(data, size > HASH_BYTES ? size - HASH_BYTES : 0, max_size - HASH_BYTES);
    hash_into(data + size, data, size);
    return size + HASH_BYTES;
}
#else
size_t harrier_fixup(uint8_t *data, size_t size, size_t max_size) {
    (void)max_size;
    if (size >= HASH_BYTES) hash_into(data + size - HASH_BYTES, data, size - HASH_BYTES);
    return size;
}
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static volatile int depth;
    uint8_t hash[HASH_BYTES];
    if (size < HASH_BYTES + 2) return 0;
    memcpy(hash, data + size - HASH_BYTES, HASH_BYTES);
    if (hash_into(hash, data, size - HASH_BYTES) || data[0] != 'o') return 0;
    depth++;
    if (data[1] == 'k') abort();
    return 0;
}
