#include "model/generate/linear.h"

struct linear linear_unknown(struct number_pool *pool, uint32_t unknown) {
    struct linear_part *part = arena_new(&pool->arena, 1, sizeof *part);
    *part = (struct linear_part){unknown, NUMBER_ONE};
    return (struct linear){NUMBER_ZERO, part, 1};
}

struct linear linear_add(struct number_pool *pool, struct linear a, number factor,
                         struct linear b) {
    a.constant = number_add(pool, a.constant, number_multiply(pool, factor, b.constant));
    if (!b.count) return a;
    struct linear_part *parts = arena_new(&pool->arena, a.count + b.count, sizeof *parts);
    size_t count = 0, from_a = 0;
    for (size_t from_b = 0; from_b < b.count; from_b++) {
        struct linear_part next = b.parts[from_b];
        next.factor = number_multiply(pool, factor, next.factor);
        while (from_a < a.count && a.parts[from_a].unknown < next.unknown)
            parts[count++] = a.parts[from_a++];
        if (from_a < a.count && a.parts[from_a].unknown == next.unknown)
            next.factor = number_add(pool, next.factor, a.parts[from_a++].factor);
        if (!number_is_zero(next.factor)) parts[count++] = next;
    }
    while (from_a < a.count) parts[count++] = a.parts[from_a++];
    return (struct linear){a.constant, parts, count};
}

struct linear linear_scale(struct number_pool *pool, number factor, struct linear sum) {
    return linear_add(pool, linear_constant(NUMBER_ZERO), factor, sum);
}

struct linear linear_subtract(struct number_pool *pool, struct linear a, struct linear b) {
    return linear_add(pool, a, number_of(-1), b);
}

struct linear linear_without(struct number_pool *pool, struct linear sum, uint32_t unknown) {
    struct linear_part part = {unknown, linear_factor(sum, unknown)};
    return linear_subtract(pool, sum, (struct linear){NUMBER_ZERO, &part, 1});
}

struct linear linear_copy(struct number_pool *pool, struct linear sum) {
    struct linear_part *parts = arena_new(&pool->arena, sum.count, sizeof *parts);
    for (size_t i = 0; i < sum.count; i++)
        parts[i] =
            (struct linear_part){sum.parts[i].unknown, number_copy(pool, sum.parts[i].factor)};
    return (struct linear){number_copy(pool, sum.constant), parts, sum.count};
}

number linear_factor(struct linear sum, uint32_t unknown) {
    for (size_t i = 0; i < sum.count; i++)
        if (sum.parts[i].unknown == unknown) return sum.parts[i].factor;
    return NUMBER_ZERO;
}
