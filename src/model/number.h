/* Lustre's values: exact rationals of any size, with false and true as 0 and 1.
 *
 * A number is one word. An integer that fits in 63 bits is held in it, doubled; anything else is
 * an odd word that points at an immutable GMP rational in a pool. So the usual case costs an
 * overflow check, and the rare one is still exact. */
#pragma once

#include "base/arena.h"

typedef struct {
    int64_t word;
} number;

/* Where the results of arithmetic live. A zeroed one is empty. One thread at a time. */
struct number_pool {
    struct arena arena;
    struct number_scratch *scratch;
    size_t size, limit; /* in bytes, of all its numbers; a limit of 0 is none */
    bool too_large;     /* a result passed a limit, and 0 was returned in its place */
};

/* Repeated squaring would otherwise fill the memory within thirty steps. */
enum { NUMBER_BIT_LIMIT = 1 << 16 };

static inline bool number_pool_is_full(const struct number_pool *pool) {
    return pool->limit && pool->size > pool->limit;
}
/* Its numbers become invalid. */
void number_pool_reset(struct number_pool *pool);
void number_pool_free(struct number_pool *pool);

#define NUMBER_ZERO ((number){0})
#define NUMBER_ONE ((number){2})

/* `value` must fit in 63 bits. */
static inline number number_of(int64_t value) { return (number){value * 2}; }
static inline bool number_is_small(number value) { return !(value.word & 1); }
static inline bool numbers_are_small(number a, number b) { return !((a.word | b.word) & 1); }
/* For a small number only. */
static inline int64_t number_value(number small) { return small.word >> 1; }
static inline bool number_is_zero(number value) { return !value.word; }
static inline bool number_is_true(number value) { return value.word != 0; }

enum number_operation { BIG_ADD, BIG_SUBTRACT, BIG_MULTIPLY, BIG_DIVIDE };
number number_big(struct number_pool *pool, enum number_operation operation, number a, number b);
int number_compare_big(number a, number b);

static inline number number_add(struct number_pool *pool, number a, number b) {
    number sum;
    if (numbers_are_small(a, b) && !__builtin_add_overflow(a.word, b.word, &sum.word)) return sum;
    return number_big(pool, BIG_ADD, a, b);
}

static inline number number_subtract(struct number_pool *pool, number a, number b) {
    number rest;
    if (numbers_are_small(a, b) && !__builtin_sub_overflow(a.word, b.word, &rest.word)) return rest;
    return number_big(pool, BIG_SUBTRACT, a, b);
}

static inline number number_multiply(struct number_pool *pool, number a, number b) {
    number product;
    if (numbers_are_small(a, b) && !__builtin_mul_overflow(number_value(a), b.word, &product.word))
        return product;
    return number_big(pool, BIG_MULTIPLY, a, b);
}

static inline number number_negate(struct number_pool *pool, number value) {
    return number_subtract(pool, NUMBER_ZERO, value);
}

/* -1, 0 or 1. */
static inline int number_compare(number a, number b) {
    if (numbers_are_small(a, b)) return (a.word > b.word) - (a.word < b.word);
    return number_compare_big(a, b);
}

static inline bool number_equal(number a, number b) {
    return a.word == b.word || ((a.word & b.word & 1) && number_compare_big(a, b) == 0);
}

static inline int number_sign(number value) { return number_compare(value, NUMBER_ZERO); }

static inline number number_abs(struct number_pool *pool, number value) {
    return number_sign(value) < 0 ? number_negate(pool, value) : value;
}

/* Exact. Dividing by zero gives zero. */
number number_divide(struct number_pool *pool, number a, number b);
/* For integers. The remainder is never negative; by zero, the quotient is 0 and it is `a`. */
number number_div(struct number_pool *pool, number a, number b);
number number_mod(struct number_pool *pool, number a, number b);
number number_floor(struct number_pool *pool, number value);
number number_ceiling(struct number_pool *pool, number value);
/* The largest number of which both are whole multiples. They may be fractions. */
number number_gcd(struct number_pool *pool, number a, number b);
bool number_is_integer(number value);

/* The same value, living in `pool`. */
number number_copy(struct number_pool *pool, number value);
uint64_t number_hash(number value);
/* The low 64 bits of its floor, in two's complement. */
uint64_t number_bits(number value);
double number_to_double(number value);

/* Reads "-12", "1.25" or "5/4". */
bool number_parse(struct number_pool *pool, struct bytes text, number *value);
/* "N", or "N/D" unless it is an integer. */
void number_add_text(struct buf *out, number value);
/* Always "N/D". */
void number_add_fraction(struct buf *out, number value);
