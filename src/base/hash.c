#include "base/hash.h"

/* Inlined, so that the mutator plug-ins need no library for it. */
#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_bytes(struct bytes content) {
    return XXH3_64bits(content.size ? content.data : (const uint8_t *)"", content.size);
}
