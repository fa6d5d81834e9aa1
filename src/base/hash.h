/* Fast hashes, for tables and ids. XXH3 is stable across versions and machines. */
#pragma once

#include "base/buf.h"

uint64_t hash_bytes(struct bytes content);

/* Folds `value` into `hash`; the order matters. */
static inline uint64_t hash_mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ (hash >> 29)) * 0xbf58476d1ce4e5b9U + value;
    hash = (hash ^ (hash >> 32)) * 0x94d049bb133111ebU + 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 31);
}
