/* The unknowns are put in a random order, reals last, and projected away from the last to the
 * first. Each leaves constraints on the earlier ones under which its own bounds cannot cross. With
 * few bounds that is exact (Fourier-Motzkin). With many, it keeps only the part of the space where
 * the bound that is tightest at the seed stays so, which is Greve and Gacek's trapezoid. */
#include "model/generate/trapezoid.h"

#include "base/hash.h"
#include "model/generate/equalities.h"

/* Beyond this many pairs of a lower and an upper bound, exactness would multiply the constraints.
 */
enum { MOST_EXACT_PAIRS = 12 };
/* After this many fresh starts, gaps between integers are left for the sampler to stumble on. */
enum { MOST_RESTARTS = 16 };
/* Some are shaped by chance alone, which reaches what the usual shape does not. */
enum { UNWEIGHED_ODDS = 4 };

struct projection {
    struct system *system;
    struct number_pool *pool;
    struct rng *rng;
    bool one_sided, may_restart;
    struct substitution *substitution;
    u32_vec order;
    uint32_t *ranks;
    VEC(struct constraint) constraints;
    u32_vec *owned;      /* for each unknown: the constraints in which it is the last */
    struct table shapes; /* finds a constraint that differs only in its constant */
};

static uint64_t shape_of(struct constraint constraint) {
    uint64_t hash =
        constraint.relation == UNEQUAL ? hash_mix(1, number_hash(constraint.sum.constant)) : 0;
    for (size_t i = 0; i < constraint.sum.count; i++)
        hash = hash_mix(hash_mix(hash, constraint.sum.parts[i].unknown),
                        number_hash(constraint.sum.parts[i].factor));
    return hash;
}

/* Over integers, 2x > 3 is x >= 2. */
static struct constraint tighten(struct projection *projection, struct constraint constraint) {
    struct number_pool *pool = projection->pool;
    if (constraint.relation == UNEQUAL && projection->one_sided) {
        int side = number_sign(system_seed_value(projection->system, constraint.sum));
        constraint =
            (struct constraint){linear_scale(pool, number_of(side), constraint.sum), ABOVE};
    }
    constraint.sum = linear_reduce(pool, constraint.sum);
    if (constraint.relation == UNEQUAL || !system_is_integral(projection->system, constraint.sum))
        return constraint;
    number *constant = &constraint.sum.constant;
    *constant = constraint.relation == ABOVE
                    ? number_subtract(pool, number_ceiling(pool, *constant), NUMBER_ONE)
                    : number_floor(pool, *constant);
    constraint.relation = AT_LEAST;
    return constraint;
}

static void add_constraint(struct projection *projection, struct constraint constraint) {
    constraint = tighten(projection, constraint);
    if (!constraint.sum.count) return;
    uint64_t shape = shape_of(constraint);
    uint32_t id = table_get(&projection->shapes, shape);
    if (id != NONE) {
        struct constraint *old = &projection->constraints.items[id];
        int order = number_compare(constraint.sum.constant, old->sum.constant);
        if (order < 0 || (order == 0 && constraint.relation == ABOVE)) *old = constraint;
        return;
    }
    uint32_t last = constraint.sum.parts[0].unknown;
    for (size_t i = 1; i < constraint.sum.count; i++)
        if (projection->ranks[constraint.sum.parts[i].unknown] > projection->ranks[last])
            last = constraint.sum.parts[i].unknown;
    id = (uint32_t)projection->constraints.count;
    table_put(&projection->shapes, shape, id);
    vec_push(&projection->owned[last], id);
    vec_push(&projection->constraints, constraint);
}

/* A constraint, and the size of the factor that the unknown being projected has in it. */
struct bound {
    struct linear sum;
    number weight;
    bool strict;
};

typedef VEC(struct bound) bound_vec;

/* The unknown cancels: in the sum of two opposite bounds, or the difference of two alike. */
static struct linear cancel(struct number_pool *pool, struct bound a, int sign, struct bound b) {
    return linear_add(pool, linear_scale(pool, b.weight, a.sum),
                      number_multiply(pool, number_of(sign), a.weight), b.sum);
}

/* Leaves only the bound that is tightest at the seed, and requires that it stay the tightest. */
static void keep_tightest(struct projection *projection, bound_vec *bounds) {
    struct bound tightest = bounds->items[0];
    vec_each (bound, bounds) {
        struct linear lead = cancel(projection->pool, *bound, -1, tightest);
        int order = number_sign(system_seed_value(projection->system, lead));
        if (order < 0 || (order == 0 && bound->strict)) tightest = *bound;
    }
    vec_each (bound, bounds)
        add_constraint(projection,
                       (struct constraint){cancel(projection->pool, *bound, -1, tightest),
                                           bound->strict && !tightest.strict ? ABOVE : AT_LEAST});
    bounds->items[0] = tightest;
    bounds->count = 1;
}

/* Between two fractions there may be no integer, unless they are far enough apart (the Omega test's
 * dark shadow). If at the seed they are not, the distance from one of them is pinned instead. That
 * is a new equality, so this returns false and the projection starts again. */
static bool keep_apart(struct projection *projection, enum sort sort, struct bound lower,
                       struct bound upper) {
    struct number_pool *pool = projection->pool;
    struct linear gap = cancel(pool, lower, 1, upper);
    if (sort != SORT_REAL) {
        number needed = number_multiply(pool, number_subtract(pool, lower.weight, NUMBER_ONE),
                                        number_subtract(pool, upper.weight, NUMBER_ONE));
        if (number_compare(system_seed_value(projection->system, gap), needed) >= 0) {
            gap = linear_subtract(pool, gap, linear_constant(needed));
        } else if (projection->may_restart) {
            number distance = system_seed_value(projection->system, lower.sum);
            substitution_add(projection->substitution,
                             linear_subtract(pool, lower.sum, linear_constant(distance)),
                             projection->rng);
            return false;
        }
    }
    add_constraint(projection,
                   (struct constraint){gap, lower.strict || upper.strict ? ABOVE : AT_LEAST});
    return true;
}

static bool project(struct projection *projection, uint32_t unknown, bound_vec *lower,
                    bound_vec *upper) {
    lower->count = upper->count = 0;
    vec_each (id, &projection->owned[unknown]) {
        struct constraint constraint = projection->constraints.items[*id];
        if (constraint.relation == UNEQUAL) continue;
        number factor = linear_factor(constraint.sum, unknown);
        bound_vec *side = number_sign(factor) > 0 ? lower : upper;
        vec_push(side, (struct bound){constraint.sum, number_abs(projection->pool, factor),
                                      constraint.relation == ABOVE});
    }
    if (min_size(lower->count, upper->count) > 1 && lower->count * upper->count > MOST_EXACT_PAIRS)
        keep_tightest(projection, rng_one_in(projection->rng, 2) ? lower : upper);
    vec_each (low, lower) {
        vec_each (high, upper) {
            if (!keep_apart(projection, projection->system->sorts.items[unknown], *low, *high))
                return false;
        }
    }
    return true;
}

enum tier { TIER_INTEGER, TIER_QUOTIENT, TIER_REAL };

/* Drawn after the inputs, a quotient merely follows from them. */
static enum tier tier_of(const struct projection *projection, uint32_t unknown) {
    if (projection->system->sorts.items[unknown] == SORT_REAL) return TIER_REAL;
    bool weighed = projection->substitution->involvement.count;
    return weighed && unknown >= projection->system->input_count ? TIER_QUOTIENT : TIER_INTEGER;
}

static void choose_order(struct projection *projection) {
    const struct system *system = projection->system;
    u32_vec *order = &projection->order;
    for (enum tier tier = TIER_INTEGER; tier <= TIER_REAL; tier++) {
        size_t start = order->count;
        for (uint32_t unknown = 0; unknown < system->sorts.count; unknown++) {
            if (tier_of(projection, unknown) != tier ||
                table_get(&projection->substitution->ids, unknown) != NONE)
                continue;
            vec_push(order, unknown);
            size_t place = rng_between(projection->rng, start, order->count - 1);
            vec_last(order) = order->items[place];
            order->items[place] = unknown;
        }
    }
    projection->ranks = mem_new(system->sorts.count, sizeof *projection->ranks);
    projection->owned = mem_new(system->sorts.count, sizeof *projection->owned);
    for (uint32_t rank = 0; rank < order->count; rank++)
        projection->ranks[order->items[rank]] = rank;
}

static bool project_all(struct projection *projection) {
    const struct substitution *substitution = projection->substitution;
    choose_order(projection);
    vec_each (constraint, &projection->system->constraints) {
        if (constraint->relation != EQUAL)
            add_constraint(projection,
                           (struct constraint){substitution_apply(substitution, constraint->sum),
                                               constraint->relation});
    }
    bound_vec lower = {0}, upper = {0};
    bool ok = true;
    for (size_t rank = projection->order.count; ok && rank-- > 0;)
        ok = project(projection, projection->order.items[rank], &lower, &upper);
    vec_free(&lower);
    vec_free(&upper);
    return ok;
}

static uint32_t plain_width(const struct draw *draw) {
    if (draw->sort != SORT_INT || draw->limit_count || !draw->low.present || !draw->high.present ||
        !numbers_are_small(draw->low.value, draw->high.value))
        return 0;
    int64_t gap = number_value(draw->high.value) - number_value(draw->low.value);
    return gap >= 0 && gap <= UINT16_MAX ? (uint32_t)gap + 1 : 0;
}

static struct draw write_draw(struct projection *projection, uint32_t unknown,
                              struct number_pool *pool) {
    const u32_vec *owned = &projection->owned[unknown];
    struct draw draw = {unknown, projection->system->sorts.items[unknown],
                        .seed = number_copy(pool, projection->system->seeds.items[unknown])};
    VEC(struct limit) limits = {0};
    vec_each (id, owned) {
        struct constraint constraint = projection->constraints.items[*id];
        struct limit limit = {
            number_copy(pool, linear_factor(constraint.sum, unknown)),
            linear_copy(pool, linear_without(projection->pool, constraint.sum, unknown)),
            constraint.relation};
        if (limit.rest.count || limit.relation == UNEQUAL)
            vec_push(&limits, limit);
        else
            limit_apply(&limit, draw.sort, limit.rest.constant, pool, &draw.low, &draw.high);
    }
    draw.limit_count = limits.count;
    draw.width = plain_width(&draw);
    if (limits.count)
        draw.limits = arena_copy(&pool->arena, limits.items, limits.count * sizeof *limits.items);
    vec_free(&limits);
    return draw;
}

static struct trapezoid write_trapezoid(struct projection *projection, struct number_pool *pool) {
    const struct substitution *substitution = projection->substitution;
    struct trapezoid made = {projection->system->sorts.count, .draw_count = projection->order.count,
                             .formula_count = substitution->formulas.count};
    made.draws = arena_new(&pool->arena, made.draw_count, sizeof *made.draws);
    made.formulas = arena_new(&pool->arena, made.formula_count, sizeof *made.formulas);
    for (size_t i = 0; i < made.draw_count; i++)
        made.draws[i] = write_draw(projection, projection->order.items[i], pool);
    for (size_t i = 0; i < made.formula_count; i++) {
        struct formula formula = substitution->formulas.items[made.formula_count - 1 - i];
        made.formulas[i] = (struct formula){formula.unknown, linear_copy(pool, formula.sum)};
    }
    return made;
}

static void projection_free(struct projection *projection) {
    vec_each (unknown, &projection->order) vec_free(&projection->owned[*unknown]);

    vec_free(&projection->order);
    free(projection->ranks);
    vec_free(&projection->constraints);
    free(projection->owned);
    table_free(&projection->shapes);
}

struct trapezoid trapezoid_solve(struct system *system, bool one_sided, struct rng *rng,
                                 struct number_pool *pool) {
    size_t unknowns = system->sorts.count;
    struct substitution substitution = {.system = system};
    if (!rng_one_in(rng, UNWEIGHED_ODDS)) substitution_weigh(&substitution);
    vec_each (constraint, &system->constraints)
        if (constraint->relation == EQUAL) substitution_add(&substitution, constraint->sum, rng);
    struct trapezoid made = {0};
    bool solved = false;
    for (size_t restarts = 0; !solved; restarts++) {
        struct projection projection = {
            system,    &system->numbers,         rng,
            one_sided, restarts < MOST_RESTARTS, .substitution = &substitution};
        if ((solved = project_all(&projection))) made = write_trapezoid(&projection, pool);
        projection_free(&projection);
    }
    substitution_free(&substitution);
    system->sorts.count = system->seeds.count = unknowns;
    return made;
}
