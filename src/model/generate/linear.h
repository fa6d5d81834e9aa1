/* Sums of unknowns, each times a number. They are immutable, and live in a number pool. */
#pragma once

#include "model/number.h"

struct linear_part {
    uint32_t unknown;
    number factor; /* never zero */
};

struct linear {
    number constant;
    const struct linear_part *parts; /* by rising unknown */
    size_t count;
};

static inline struct linear linear_constant(number value) {
    return (struct linear){.constant = value};
}
struct linear linear_unknown(struct number_pool *pool, uint32_t unknown);
/* a + factor * b */
struct linear linear_add(struct number_pool *pool, struct linear a, number factor, struct linear b);
struct linear linear_scale(struct number_pool *pool, number factor, struct linear sum);
struct linear linear_subtract(struct number_pool *pool, struct linear a, struct linear b);
struct linear linear_without(struct number_pool *pool, struct linear sum, uint32_t unknown);
struct linear linear_copy(struct number_pool *pool, struct linear sum);
number linear_factor(struct linear sum, uint32_t unknown);

static inline number linear_value(struct number_pool *pool, struct linear sum,
                                  const number *values) {
    number total = sum.constant;
    for (size_t i = 0; i < sum.count; i++)
        total = number_add(
            pool, total, number_multiply(pool, sum.parts[i].factor, values[sum.parts[i].unknown]));
    return total;
}
