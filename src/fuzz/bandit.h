/* Shares effort among mutators by what each has lately found for what it cost. */
#pragma once

#include "base/rng.h"

enum { MOST_ARMS = 48, BANDIT_SLOTS = 1024 };

struct bandit {
    size_t arm_count;
    float shares[MOST_ARMS]; /* before anything is known; 0 switches an arm off */
    float finds[MOST_ARMS];
    uint64_t cost[MOST_ARMS];
    uint8_t slots[BANDIT_SLOTS];
};

/* Deals the slots out again, and lets old results fade. Call it after changing `shares`. */
void bandit_update(struct bandit *bandit);

static inline unsigned bandit_pull(struct bandit *bandit, struct rng *rng) {
    return bandit->slots[rng_below(rng, BANDIT_SLOTS)];
}

static inline void bandit_charge(struct bandit *bandit, unsigned arm, size_t cost) {
    bandit->cost[arm] += cost;
}
