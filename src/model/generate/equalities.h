/* Removes a system's equalities by giving some unknowns a formula in terms of the others. */
#pragma once

#include "model/generate/trapezoid.h"

struct substitution {
    struct system *system;
    /* For each of the first unknowns: how much it takes part in the constraints. May be empty. */
    u32_vec involvement;
    VEC(struct formula) formulas; /* each may use the unknowns of later ones */
    struct table ids;             /* from an unknown to its formula */
};

/* From now on, formulas go to the least involved unknowns, such as a checksum. The others stay
 * free, so that the boundaries between them can be drawn exactly. */
void substitution_weigh(struct substitution *substitution);
/* Makes `sum` zero. It may add unknowns to the system. */
void substitution_add(struct substitution *substitution, struct linear sum, struct rng *rng);
/* In terms of the unknowns that have no formula. */
struct linear substitution_apply(const struct substitution *substitution, struct linear sum);
void substitution_free(struct substitution *substitution);

/* Scaled by a positive number, so that its factors are integers with no common divisor. */
struct linear linear_reduce(struct number_pool *pool, struct linear sum);
bool system_is_integral(const struct system *system, struct linear sum);
