/* Chance as an argument, so that a seed replays a run. The generator is wyrand. */
#pragma once

#include "base/mem.h"

struct rng {
    uint64_t state;
};

static inline uint64_t rng_next(struct rng *rng) {
    rng->state += 0xa0761d6478bd642fU;
    __uint128_t product = (__uint128_t)rng->state * (rng->state ^ 0xe7037ed1a0b428dbU);
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

/* Each `stream` of a seed is independent: number the work, and threads do not change the result. */
static inline struct rng rng_from(uint64_t seed, uint64_t stream) {
    struct rng rng = {seed};
    rng.state = rng_next(&rng) + stream * 0x9e3779b97f4a7c15U;
    rng.state = rng_next(&rng);
    return rng;
}

/* From 0 up to `limit`; 0 if that is 0. */
static inline size_t rng_below(struct rng *rng, size_t limit) {
    return (size_t)(((__uint128_t)rng_next(rng) * limit) >> 64);
}
/* Both ends are included. */
static inline size_t rng_between(struct rng *rng, size_t low, size_t high) {
    return low + rng_below(rng, high - low + 1);
}
static inline bool rng_one_in(struct rng *rng, size_t odds) { return rng_below(rng, odds) == 0; }
/* From 0 up to 1. */
static inline double rng_unit(struct rng *rng) { return (double)(rng_next(rng) >> 11) * 0x1p-53; }
