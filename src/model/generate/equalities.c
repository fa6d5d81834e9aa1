#include "model/generate/equalities.h"

void substitution_free(struct substitution *substitution) {
    vec_free(&substitution->involvement);
    vec_free(&substitution->formulas);
    table_free(&substitution->ids);
}

struct linear linear_reduce(struct number_pool *pool, struct linear sum) {
    number common = NUMBER_ZERO;
    for (size_t i = 0; i < sum.count; i++) common = number_gcd(pool, common, sum.parts[i].factor);
    if (!sum.count || number_equal(common, NUMBER_ONE)) return sum;
    return linear_scale(pool, number_divide(pool, NUMBER_ONE, common), sum);
}

bool system_is_integral(const struct system *system, struct linear sum) {
    for (size_t i = 0; i < sum.count; i++)
        if (system->sorts.items[sum.parts[i].unknown] == SORT_REAL) return false;
    return true;
}

/* The oldest formula goes first, so that none is needed twice. */
struct linear substitution_apply(const struct substitution *substitution, struct linear sum) {
    struct number_pool *pool = &substitution->system->numbers;
    for (;;) {
        uint32_t oldest = NONE;
        for (size_t i = 0; i < sum.count; i++)
            oldest =
                (uint32_t)min_size(oldest, table_get(&substitution->ids, sum.parts[i].unknown));
        if (oldest == NONE) return sum;
        const struct formula *formula = &substitution->formulas.items[oldest];
        sum = linear_add(pool, linear_without(pool, sum, formula->unknown),
                         linear_factor(sum, formula->unknown), formula->sum);
    }
}

static void define(struct substitution *substitution, uint32_t unknown, struct linear sum) {
    table_put(&substitution->ids, unknown, (uint32_t)substitution->formulas.count);
    vec_push(&substitution->formulas, (struct formula){unknown, sum});
}

void substitution_weigh(struct substitution *substitution) {
    enum { EQUALITY_WEIGHT = 1, BOUNDARY_WEIGHT = 8 };
    const struct system *system = substitution->system;
    while (substitution->involvement.count < system->sorts.count)
        vec_push(&substitution->involvement, 0);
    vec_each (constraint, &system->constraints)
        for (size_t i = 0; constraint->sum.count > 1 && i < constraint->sum.count; i++)
            substitution->involvement.items[constraint->sum.parts[i].unknown] +=
                constraint->relation == EQUAL ? EQUALITY_WEIGHT : BOUNDARY_WEIGHT;
}

/* Unweighed, an input goes before a remainder, whose range is then drawn from directly. */
static uint32_t reluctance(const struct substitution *substitution, uint32_t unknown) {
    const u32_vec *involvement = &substitution->involvement;
    return unknown < involvement->count ? involvement->items[unknown]
                                        : unknown >= substitution->system->input_count;
}

/* A real if there is one, or else an integer with the smallest factor. */
static struct linear_part choose_part(const struct substitution *substitution, struct linear sum,
                                      struct rng *rng) {
    struct system *system = substitution->system;
    bool integral = system_is_integral(system, sum);
    struct linear_part best = {0};
    size_t ties = 0;
    for (const struct linear_part *part = sum.parts; part < sum.parts + sum.count; part++) {
        if (!integral && system->sorts.items[part->unknown] != SORT_REAL) continue;
        int64_t order = ties ? 0 : -1;
        if (ties && integral)
            order = number_compare(number_abs(&system->numbers, part->factor),
                                   number_abs(&system->numbers, best.factor));
        if (!order)
            order = (int64_t)reluctance(substitution, part->unknown) -
                    reluctance(substitution, best.unknown);
        if (order < 0) ties = 0;
        if (order <= 0 && rng_one_in(rng, ++ties)) best = *part;
    }
    return best;
}

/* One round of Euclid's algorithm on the factors: x becomes t - q1*y1 - q2*y2..., which leaves only
 * remainders as the factors of the others. The change maps integers one to one, so no solution is
 * lost, and divisibility ends up as the stride of a formula. */
static void shrink_factors(struct substitution *substitution, struct linear sum,
                           struct linear_part smallest) {
    struct system *system = substitution->system;
    struct number_pool *pool = &system->numbers;
    struct linear shift = linear_constant(NUMBER_ZERO);
    for (size_t i = 0; i < sum.count; i++)
        shift = linear_add(pool, shift, number_div(pool, sum.parts[i].factor, smallest.factor),
                           linear_unknown(pool, sum.parts[i].unknown));
    uint32_t fresh = system_add_unknown(system, SORT_INT, system_seed_value(system, shift));
    define(substitution, smallest.unknown,
           linear_subtract(pool, linear_unknown(pool, fresh),
                           linear_without(pool, shift, smallest.unknown)));
}

void substitution_add(struct substitution *substitution, struct linear sum, struct rng *rng) {
    struct system *system = substitution->system;
    struct number_pool *pool = &system->numbers;
    while ((sum = linear_reduce(pool, substitution_apply(substitution, sum))).count &&
           !pool->too_large) {
        struct linear_part part = choose_part(substitution, sum, rng);
        if (system->sorts.items[part.unknown] == SORT_REAL ||
            number_equal(number_abs(pool, part.factor), NUMBER_ONE)) {
            number scale = number_divide(pool, number_of(-1), part.factor);
            define(substitution, part.unknown,
                   linear_scale(pool, scale, linear_without(pool, sum, part.unknown)));
            return;
        }
        shrink_factors(substitution, sum, part);
    }
}
