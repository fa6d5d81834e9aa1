/* What make_tables.c writes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The code points with some property. Membership flips at each of a series of code points, and
 * unicode_flips has the distances between them, in seven bits a byte, lowest first. */
struct unicode_table {
    const char *name; /* such as "gc=Lu" or "ID_Start" */
    uint32_t start, end;
};

struct unicode_case {
    uint32_t code_point, lower, upper;
};

extern const uint8_t unicode_flips[];
extern const struct unicode_table unicode_tables[];
extern const size_t unicode_table_count;
/* In ascending order. */
extern const struct unicode_case unicode_cases[];
extern const size_t unicode_case_count;
