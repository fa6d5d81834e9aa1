/* Sets of code points, as ranges. A zeroed one is empty. */
#pragma once

#include "base/vec.h"

enum { LAST_CODE_POINT = 0x10ffff, FIRST_SURROGATE = 0xd800, LAST_SURROGATE = 0xdfff };

struct char_range {
    uint32_t first, last;
};

typedef VEC(struct char_range) char_set;

/* Leaves the set untidy. */
void char_set_add(char_set *set, uint32_t first, uint32_t last);
void char_set_add_all(char_set *set, const char_set *more);
/* Sorts and joins the ranges, and drops the surrogates, which UTF-8 cannot encode. */
void char_set_tidy(char_set *set);
/* The result is tidy. */
void char_set_invert(char_set *set);
/* The ranges must be tidy. */
bool char_ranges_have(const struct char_range *ranges, size_t count, uint32_t code_point);
